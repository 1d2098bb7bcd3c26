"""The datasets of a run or a limit."""

import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np

from . import _core, _notebook
from ._arrays import KEY_OF, GivenArray, input_rows
from ._job import Job, hdf5_lock
from ._memory import MemorySource
from ._own import Code
from ._records import Array, NotOffered, Particles, PathLike
from ._source import Source

_PICKLED_NAME = "unpickled.h5"


class MissingDataset(KeyError):
    """Its message names the file."""


def _unpickled(kind: type["Output"], files: dict[str, bytes]) -> "Output":
    scratch = tempfile.TemporaryDirectory(prefix="rhoflow-")
    for name, content in files.items():
        Path(scratch.name, name).write_bytes(content)
    output = kind(Path(scratch.name, _PICKLED_NAME))
    output._scratch = scratch
    return output


class Output:
    """The datasets of one `Run` or `Limit`, on the disk or in memory.

    `output["field/V"]` is any dataset, as a read-only NumPy array, and `"field/V" in output` says whether it
    is there. A large array is read when it is first used, and is then mapped into memory from an unnamed copy
    in TMPDIR. An array that you hold never changes. An output can be pickled.

    Attributes:
        path: The absolute path of the file; for an output in memory, the name "(in memory)".
    """

    def __init__(self, path: PathLike | _core.InMemory) -> None:
        self._source: Source | MemorySource
        # A folder that holds the file for as long as this lives.
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self._runnable_config: str | None = None
        self._code = Code()
        if isinstance(path, _core.InMemory):
            self.path = path.name
            self._source = MemorySource(path)
            return
        with hdf5_lock:
            self._check(Path(path))
        self.path = Path(path).absolute()
        self._source = Source(self.path)
        if self._source.has_group("arrays"):
            with hdf5_lock:
                self._runnable_config = _core.runnable_config(self.path)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles as its path or else as its file's bytes, so that a pool of processes can return one."""
        if not self.in_memory and self._scratch is None:
            return type(self), (self.path,)
        with tempfile.TemporaryDirectory() as folder:
            self.save(Path(folder, _PICKLED_NAME))
            return _unpickled, (type(self), {file.name: file.read_bytes() for file in Path(folder).iterdir()})

    def __getitem__(self, dataset: str) -> Any:
        name = self._existing(dataset)
        return (
            self._runnable_config if name == "config" and self._runnable_config else self._source.whole(name)
        )

    def __contains__(self, dataset: str) -> bool:
        return dataset.strip("/") in self._source

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def _repr_html_(self) -> str | None:
        try:
            summary = self.summary()
        except _core.InputError:  # Its file has gone or changed, and repr() does not need it.
            return None
        title = f"rhoflow.{type(self).__name__} {self.path.name}"
        return _notebook.lines(title, summary) + _notebook.folded("Keys", self["config"])

    @property
    def in_memory(self) -> bool:
        """Whether it was made with `output=False`."""
        return isinstance(self._source, MemorySource)

    def summary(self) -> str:
        """What `rhoflow info` prints, up to the keys."""
        return Job().call(_core.summarise, self._for_library())

    def save(self, output: PathLike, *, force: bool = False) -> None:
        """Writes a copy of the file. In memory, that is the file which `output=path` would have given.

        Args:
            output: The path to write.
            force: Replace a file that is there, which is otherwise refused.
        """
        Job().call(_core.save, self._for_library(), Path(output), force)

    def keys(self) -> list[str]:
        """The paths of all the datasets."""
        return sorted(self._source.names())

    def row(self, dataset: str, index: int) -> Array:
        """One `index` of the first axis of `dataset`, for which only that much is read from the disk."""
        return np.asarray(self._source.row(self._existing(dataset), index))

    def shape(self, dataset: str) -> tuple[int, ...]:
        """The shape of `dataset`, for which none of it is read."""
        return self._source.shape(self._existing(dataset))

    def group(self, name: str) -> dict[str, Array]:
        """The datasets that lie directly in the group `name`, by their own names."""
        parts = {path: path.rpartition("/") for path in self.keys()}
        return {last: self[path] for path, (group, _, last) in parts.items() if group == name.strip("/")}

    @property
    def time(self) -> Array:
        """The time of each complete frame."""
        return self._array("time")

    @property
    def status(self) -> str:
        """How the work stands: running, finished, stationary, interrupted, budget, failed or inexact."""
        return str(self["status"])

    @property
    def config(self) -> dict[str, Any]:
        """The keys that applied, with their defaults filled in. `run` takes them again as they are."""
        config = tomllib.loads(self["config"])
        for name in self._array_names() if self.in_memory else []:
            values = self[f"arrays/{name}"]
            section, key = KEY_OF[name].split(".")
            config[section][key] = GivenArray(
                values.astype(np.uint8) if f"arrays/{name}_are_bytes" in self else values,
                list(self[f"arrays/{name}_names"]) if f"arrays/{name}_names" in self else [],
            )
        return config

    @property
    def teacher(self) -> Particles | None:
        """The teacher's neurons, or None if no teacher labelled the data."""
        if "teacher/inner" not in self:
            return None
        return Particles(*(self[f"teacher/{name}"] for name in Particles._fields))

    def _check(self, path: Path) -> None:
        """Raises the library's error for a file of another kind."""
        raise NotImplementedError

    def _existing(self, dataset: str) -> str:
        if dataset not in self:
            raise MissingDataset(f"{self.path}: it has no dataset {dataset}")
        return dataset.strip("/")

    def _array_names(self) -> list[str]:
        return [name for name in KEY_OF if f"arrays/{name}" in self]

    def _input_rows(self, inputs: Any) -> Array:
        """An array or a DataFrame as the columns of the training data."""

        if "data/columns" not in self:
            raise NotOffered(f"{self.path}: that needs a function f, and a MeanField has none")

        def order_of(names: list[str]) -> list[int]:
            with hdf5_lock:
                return _core.input_columns(self._for_library(), names)

        return input_rows(inputs, self["data/columns"], order_of)

    def _array(self, dataset: str) -> Array:
        return np.asarray(self[dataset])

    def _with_code(self, code: Code) -> Self:
        self._code = code
        return self

    def _for_library(self) -> _core.InMemory | _core.WithCode:
        """An output in memory has its code already."""
        where = self._source.for_library()
        return _core.WithCode(where, self._code.own) if isinstance(where, Path) else where
