"""Reads the datasets of a file, as it was when it was opened."""

import mmap
import os
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import h5py
import numpy as np

from . import _core
from ._job import hdf5_lock
from ._records import Array, Particles, PathLike

_LARGEST_EAGER_BYTES = 1 << 18


class MissingDataset(KeyError):
    """Its message names the file."""


def _read_all(file: BinaryIO, mapped: mmap.mmap) -> tuple[dict[str, Any], dict[str, str]]:
    """Every dataset, and the name of its first axis. Large ones are mapped into memory rather than read."""
    values: dict[str, Any] = {}
    first_axes: dict[str, str] = {}

    def read(name: str, dataset: Any) -> None:
        if not isinstance(dataset, h5py.Dataset):
            return
        if dataset.ndim > 0 and "DIMENSION_LIST" in dataset.attrs:
            first_axes[name] = dataset.dims[0].keys()[0]
        if h5py.check_string_dtype(dataset.dtype):
            values[name] = dataset.asstr(errors="replace")[()]
        elif dataset.nbytes > _LARGEST_EAGER_BYTES and (offset := dataset.id.get_offset()) is not None:
            values[name] = np.frombuffer(mapped, dataset.dtype, dataset.size, offset).reshape(dataset.shape)
        else:
            values[name] = dataset[()]
        if isinstance(values[name], np.ndarray):
            values[name].flags.writeable = False

    # Through a file object HDF5 takes no lock, and shares nothing with the caller's own h5py.File.
    with h5py.File(file, "r") as root:
        # A frame's time is written after its data, so it is read before.
        for name in ("time", "kernels/time"):
            read(name, root.get(name))
        root.visititems(lambda name, node: None if name in values else read(name, node))
    return values, first_axes


class Output:
    """What runs and limits share. `output["field/V"]` is any dataset, as a read-only NumPy array."""

    def __init__(self, path: PathLike) -> None:
        with hdf5_lock:
            self._check(Path(path))
            self.path = Path(path).absolute()
            with self.path.open("rb") as file:
                self._identity = os.fstat(file.fileno())
                # The map also keeps the file's inode from going to a later file.
                self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                self._datasets, first_axes = _read_all(file, self._map)
        # A run in progress, or one that was killed, has room for frames that it has not reached.
        for clock, axes in [("time", ("time", "frame")), ("kernels/time", ("kernel_frame",))]:
            if clock not in self:
                continue
            complete = int(np.isfinite(self[clock]).cumprod().sum())
            for name in {clock, *(name for name, axis in first_axes.items() if axis in axes)}:
                self._datasets[name] = self[name][:complete]

    def __reduce__(self) -> tuple[type["Output"], tuple[Path]]:
        """Pickles as its path, so that a pool of processes can return one."""
        return type(self), (self.path,)

    def __getitem__(self, dataset: str) -> Any:
        if dataset not in self:
            raise MissingDataset(f"{self.path}: it has no dataset {dataset}")
        return self._datasets[dataset.strip("/")]

    def __contains__(self, dataset: str) -> bool:
        return dataset.strip("/") in self._datasets

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def keys(self) -> list[str]:
        """The paths of the datasets."""
        return sorted(self._datasets)

    def group(self, name: str) -> dict[str, Array]:
        """The datasets directly in a group, by name."""
        parts = {path: path.rpartition("/") for path in self.keys()}
        return {last: self[path] for path, (group, _, last) in parts.items() if group == name.strip("/")}

    @property
    def time(self) -> Array:
        """The time of each complete frame."""
        return self._array("time")

    @property
    def status(self) -> str:
        """running, finished, stationary, interrupted, budget or failed."""
        return str(self["status"])

    @property
    def config(self) -> dict[str, Any]:
        """The keys that apply, with defaults filled in. They run again as they are."""
        return tomllib.loads(self["config"])

    @property
    def teacher(self) -> Particles | None:
        if "teacher/inner" not in self:
            return None
        return Particles(*(self[f"teacher/{name}"] for name in Particles._fields))

    def _check(self, path: Path) -> None:
        """Raises the library's error for a file of another kind."""
        raise NotImplementedError

    def _array(self, dataset: str) -> Array:
        return np.asarray(self[dataset])

    def _unchanged_path(self) -> Path:
        """For the library, which opens the file anew and must find what these arrays came from."""
        if self.path.exists() and not os.path.samestat(self.path.stat(), self._identity):
            raise _core.InputError(f"{self.path}: it has been rewritten since it was opened; open it again")
        return self.path
