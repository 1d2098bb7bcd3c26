"""The `rhoflow` command of an installed package. It lies outside the package, to start without NumPy."""

import importlib.util
import os
import signal
import sys
from pathlib import Path


def main() -> int:
    if sys.argv[1:2] == ["plot"]:
        from rhoflow.plot.command import main as plot

        return plot(sys.argv[2:])
    package = importlib.util.find_spec("rhoflow")
    assert package is not None and package.submodule_search_locations is not None
    # An editable install has two folders, of which one holds what was compiled.
    programs = [Path(folder, "bin/rhoflow") for folder in package.submodule_search_locations]
    # Python ignores SIGPIPE, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(max(programs, key=Path.exists), sys.argv)
