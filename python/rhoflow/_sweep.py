"""The output of `sweep`."""

import csv
import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from . import _notebook, _pictures
from ._core import InMemory, InputError, StorageError
from ._limit import Limit
from ._own import Code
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


_MOST_SHOWN_ROWS = 60


class Sweep:
    """A grid of runs or of limits, from `sweep` or `open`.

    `sweep[k]` is the `Run` or the `Limit` in row k, and a loop gives each one.

    Attributes:
        table: The columns of summary.csv, by name, with a row for each member.
        over: The names of the swept keys, which are the first columns.
        path: The sweep's folder.
    """

    _code: Code | None = None

    def __init__(self, path: PathLike) -> None:
        """`path` is the sweep's folder, or the summary.csv in it."""
        summary = Path(path, "summary.csv") if Path(path).is_dir() else Path(path)
        self.path = summary.parent.absolute()
        self._runs: list[Run | Limit | None] | None = None
        try:
            self._take_table(summary.read_bytes().decode(errors="replace"), summary)
        except (OSError, csv.Error) as error:
            raise InputError(
                f"{summary}: cannot read a sweep's table: {getattr(error, 'strerror', error)}"
            ) from None

    @classmethod
    def _from_memory(cls, table: str, runs: Sequence[InMemory | None]) -> "Sweep":
        sweep = cls.__new__(cls)
        sweep.path = Path("(in memory)")
        sweep._take_table(table, sweep.path)
        sweep._runs = [None if run is None else sweep._kind(row)(run) for row, run in enumerate(runs)]
        return sweep

    def _with_code(self, code: Code) -> Self:
        self._code = code
        return self

    def __getstate__(self) -> dict[str, Any]:
        """Without the user's code, which need not pickle."""
        return {**vars(self), "_code": None}

    def _take_table(self, text: str, source: Path) -> None:
        header, *rows = list(csv.reader(io.StringIO(text, newline=""))) or [[]]
        if not {"status", "time", "loss", "file"} <= {*header[1:]} or {len(row) for row in rows} != {
            len(header)
        }:
            raise InputError(f"{source}: it is not the table of a sweep")
        self._text = text
        self.over = header[: header.index("status")]
        self.table = {name: _column([row[k] for row in rows]) for k, name in enumerate(header)}
        kinds = {self._kind(row) for row in range(len(self)) if not np.isnan(self.table["time"][row])}
        self._noun = "member" if len(kinds) > 1 else "limit" if "width" in header else "run"

    def _kind(self, row: int) -> type[Run | Limit]:
        return Run if "width" not in self.table or np.isnan(self.table["width"][row]) else Limit

    def __repr__(self) -> str:
        complete = np.isin(self.table["status"], ["finished", "stationary"]).sum()
        return f"<rhoflow.Sweep {self.path.name}: {complete} of {len(self)} {self._noun}s complete>"

    def _repr_html_(self) -> str:
        columns = {name: column[:_MOST_SHOWN_ROWS] for name, column in self.table.items() if name != "file"}
        cells = [
            [f"{cell:.6g}" if isinstance(cell, float) else str(cell) for cell in column]
            for column in columns.values()
        ]
        shown = f", of which the first {_MOST_SHOWN_ROWS} are shown" if len(self) > _MOST_SHOWN_ROWS else ""
        return _notebook.table(repr(self).strip("<>") + shown, columns, zip(*cells, strict=True))

    def __len__(self) -> int:
        return len(self.table["file"])

    def __getitem__(self, row: int) -> Any:
        # A member that wrote nothing has no time, though an earlier sweep's file may bear its name.
        if self._runs is None and not np.isnan(self.table["time"][row]):
            return self._kind(row)(self.path / self.table["file"][row])._with_code(self._code or Code())
        if self._runs is None or (run := self._runs[row]) is None:
            raise InputError(f"row {row} has no {self._noun}: {self.table['reason'][row]}")
        return run._with_code(self._code or Code())

    def __iter__(self) -> Iterator[Any]:
        return (self[row] for row in range(len(self)))

    def save(self, output: PathLike, *, force: bool = False) -> None:
        """Writes the members and their table, as `output=folder` would have.

        Args:
            output: The folder to write.
            force: Replace files that are there, which are otherwise refused.
        """
        rows = [row for row in range(len(self)) if not np.isnan(self.table["time"][row])]
        table, files = Path(output, "summary.csv"), [Path(output, self.table["file"][row]) for row in rows]
        for path in [table, *files]:
            if not force and path.exists():
                raise InputError(f"{path}: it exists; replace it with force=True")
        for row, path in zip(rows, files, strict=True):
            self[row].save(path, force=force)
        try:
            table.parent.mkdir(parents=True, exist_ok=True)
            table.write_bytes(self._text.encode(errors="surrogateescape"))
        except OSError as error:
            raise StorageError(f"cannot write {table}: {error.strerror}") from None

    def plot(
        self, panel: str | None = None, *, ax: "Axes | None" = None, linear_time: bool = False
    ) -> "Figure":
        """Draws the members' results against the swept keys, and returns the Matplotlib figure.

        Args:
            panel: One of `rhoflow.plot.panels(sweep)`; by default all of them.
            ax: The axes on which to draw that panel; by default a new figure.
            linear_time: Make the axis of time linear.
        """
        return _pictures.load().draw(self, panel, ax=ax, linear_time=linear_time)
