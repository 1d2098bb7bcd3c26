"""The output of `sweep`."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._core import InputError
from ._records import PathLike
from ._run import Run

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def _column(cells: list[str]) -> NDArray[Any]:
    try:
        return np.array(cells, dtype=float)
    except ValueError:
        return np.array(cells)


class Sweep:
    """A grid of runs. `table` is its summary by column, and `sweep[k]` opens the run in row k."""

    def __init__(self, path: PathLike) -> None:
        """`path` is the sweep's folder, or the summary.csv in it."""
        summary = Path(path, "summary.csv") if Path(path).is_dir() else Path(path)
        try:
            with summary.open(newline="", encoding="utf-8", errors="replace") as file:
                header, *rows = list(csv.reader(file)) or [[]]
        except (OSError, csv.Error) as error:
            raise InputError(
                f"{summary}: cannot read a sweep's table: {getattr(error, 'strerror', error)}"
            ) from None
        if not {"status", "loss", "file"} <= {*header[1:]} or {len(row) for row in rows} != {len(header)}:
            raise InputError(f"{summary}: it is not the table of a sweep")
        self.path = summary.parent.absolute()
        self.over = header[: header.index("status")]
        self.table = {name: _column([row[k] for row in rows]) for k, name in enumerate(header)}

    def __repr__(self) -> str:
        complete = np.isin(self.table["status"], ["finished", "stationary"]).sum()
        return f"<rhoflow.Sweep {self.path.name}: {complete} of {len(self)} runs complete>"

    def __len__(self) -> int:
        return len(self.table["file"])

    def __getitem__(self, row: int) -> Run:
        return Run(self.path / self.table["file"][row])

    def __iter__(self) -> Iterator[Run]:
        return (self[row] for row in range(len(self)))

    def plot(self, panel: str | None = None, *, ax: "Axes | None" = None) -> "Figure":
        """The overview, or one of its panels on `ax`. `rhoflow.plot.panels(sweep)` lists them."""
        from .plot import draw

        return draw(self, panel, ax=ax)
