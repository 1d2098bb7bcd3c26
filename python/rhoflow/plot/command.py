"""`rhoflow plot`"""

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

import matplotlib
from matplotlib import pyplot

from .. import _simulate
from .._core import InputError
from .._output import MissingDataset
from . import animation, page

BAD_INPUT, STOPPED_SHORT = 2, 3


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see --help")


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        "rhoflow plot",
        description="Draw a run, a limit or a sweep. Several go on the same axes, with the runs' distance "
        "from their limit.",
    )
    add = parser.add_argument
    add(
        "files",
        type=Path,
        nargs="+",
        metavar="FILE",
        help="the output of run or limit, or the folder of a sweep",
    )
    add(
        "-o",
        "--output",
        type=Path,
        metavar="PATH",
        help="a .png, .pdf or .svg picture, or a .gif, .html or .mp4 animation (default: FILE as .png, "
        "or for several the first with -compared.png)",
    )
    add("--panel", action="append", metavar="NAME", help="draw only this panel; may be repeated")
    add("--list", action="store_true", help="list the panels that FILE has the data for")
    add("--time", type=float, metavar="T", help="draw up to the frame nearest to this time")
    add("--linear-time", action="store_true", help="make every axis of time linear")
    add("--dpi", type=float, metavar="N", default=110, help="dots per inch (default: 110)")
    add("--fps", type=int, metavar="N", default=10, help="an animation's frames per second (default: 10)")
    add("--show", action="store_true", help="open a window, and write a file only if -o names one")
    return parser


def _parse(words: Sequence[str] | None) -> argparse.Namespace:
    parser = make_parser()
    arguments = parser.parse_args(words)
    if not 10 <= arguments.dpi <= 1200:
        parser.error(f"--dpi must be from 10 to 1200, not {arguments.dpi:g}")
    return arguments


def _print_path(path: Path) -> None:
    """As its bytes, which need not be UTF-8."""
    sys.stdout.flush()
    sys.stdout.buffer.write(os.fsencode(path) + b"\n")


def _plot(arguments: argparse.Namespace) -> None:
    sources = [_simulate.open(file) for file in arguments.files]
    source = sources[0] if len(sources) == 1 else sources
    if arguments.list:
        print(*page.panels(source), sep="\n")
        return
    first = arguments.files[0]
    named = first / "summary" if first.is_dir() else first
    output = arguments.output or named.with_name(named.stem + "-compared" * (len(sources) > 1) + ".png")
    if output.exists() and any(output.samefile(file) for file in arguments.files):
        raise InputError(f"{output}: it is the run itself; choose another output")
    formats = page.FORMATS + animation.FORMATS
    if output.suffix.lower() not in formats:
        raise InputError(
            f"{output}: the extension chooses the format, and must be one of {' '.join(formats)}"
        )
    if not arguments.show:
        matplotlib.use("agg")
    elif pyplot.get_backend().lower() == "agg":
        raise InputError("--show needs a display, and Tk or Qt for Python; write a file with -o")

    if output.suffix.lower() in animation.FORMATS:
        if arguments.panel or arguments.time is not None or arguments.show or len(sources) > 1:
            raise InputError(f"{output}: an animation takes one file, and no --panel, --time or --show")
        animation.animate(
            sources[0], output, fps=arguments.fps, dpi=arguments.dpi, linear_time=arguments.linear_time
        )
        _print_path(output)
        return
    figure = page.draw(source, arguments.panel, time=arguments.time, linear_time=arguments.linear_time)
    if arguments.output or not arguments.show:
        page.save(figure, output, arguments.dpi)
        _print_path(output)
    if arguments.show:
        pyplot.show()


def main(words: Sequence[str] | None = None) -> int:
    try:
        _plot(_parse(words))
    except (InputError, OSError) as error:
        print(f"rhoflow: {error}", file=sys.stderr)
        return BAD_INPUT if isinstance(error, InputError) else STOPPED_SHORT
    except MissingDataset as error:
        print(f"rhoflow: {error.args[0]}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0
