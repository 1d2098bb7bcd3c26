"""Run by scripts/test-install with an installed package's Python, in a folder that holds teacher.h5."""

import importlib.metadata
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np

import rhoflow

package = Path(rhoflow.__file__).parent
assert package.is_relative_to(sys.prefix)
assert (package / "py.typed").exists() and (package / "_core.pyi").exists()
assert rhoflow.__version__ == importlib.metadata.version("rhoflow")
assert Path("teacher.png").read_bytes().startswith(b"\x89PNG")

with h5py.File("teacher.h5") as file:
    run = rhoflow.run(rhoflow.open("teacher.h5").config, output="again.h5")
    assert np.array_equal(run.inner, file["measure/inner"])
assert run.verify()

if sys.argv[1] == "wheel":
    # Anything else that it takes from this machine would be missing on another.
    allowed = (
        "libc.",
        "libm.",
        "libgcc_s.",
        "libstdc++.",
        "libz.",
        "libpthread.",
        "libdl.",
        "librt.",
        "libresolv.",
    )
    for binary in [*package.glob("_core*.so"), package / "bin/rhoflow"]:
        found = subprocess.run(["ldd", binary], capture_output=True, text=True, check=True).stdout
        outside = [line.split()[0] for line in found.splitlines() if "=>" in line and sys.prefix not in line]
        assert all(name.startswith(allowed) for name in outside), outside
