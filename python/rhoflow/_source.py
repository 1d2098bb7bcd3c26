"""Reads the datasets of a file as it was when it was opened, or says that it no longer can."""

import io
import mmap
import os
import tempfile
import weakref
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import h5py
import numpy as np

from . import _core
from ._job import hdf5_lock

_LARGEST_EAGER_BYTES = 1 << 18
_PIECE_BYTES = 1 << 18
_LARGEST_HELD_FILE = 1 << 23
# The datasets that are NaN after the complete frames, and the axes that they count along.
_CLOCKS = {"time": ("time", "frame"), "kernels/time": ("kernel_frame",)}


@dataclass(frozen=True)
class Extent:
    """A large dataset, which is left on the disk until it is used."""

    offset: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]

    @property
    def nbytes(self) -> int:
        return int(np.prod(self.shape)) * self.dtype.itemsize

    def head(self, count: int) -> "Extent":
        return Extent(self.offset, self.dtype, (min(count, self.shape[0]), *self.shape[1:]))

    def row(self, index: int) -> "Extent":
        first = Extent(self.offset, self.dtype, self.shape[1:])
        return Extent(self.offset + range(self.shape[0])[index] * first.nbytes, self.dtype, first.shape)


def _read_all(file: BinaryIO) -> tuple[dict[str, Any], dict[str, str]]:
    """Every dataset or its extent, and the name of its first axis."""
    values: dict[str, Any] = {}
    first_axes: dict[str, str] = {}

    def read(name: str, dataset: Any) -> None:
        if not isinstance(dataset, h5py.Dataset):
            return
        if dataset.ndim > 0 and "DIMENSION_LIST" in dataset.attrs:
            first_axes[name] = dataset.dims[0].keys()[0]
        if h5py.check_string_dtype(dataset.dtype):
            values[name] = dataset.asstr(errors="replace")[()]
        elif (
            dataset.nbytes > _LARGEST_EAGER_BYTES
            and name not in _CLOCKS
            and (offset := dataset.id.get_offset()) is not None
        ):
            values[name] = Extent(offset, dataset.dtype, dataset.shape)
        else:
            values[name] = dataset[()]
        if isinstance(values[name], np.ndarray):
            values[name].flags.writeable = False

    # Through a file object HDF5 takes no lock, and shares nothing with the caller's own h5py.File.
    with hdf5_lock, file, h5py.File(file, "r") as root:
        # A frame's time is written after its data, so it is read before.
        for name in _CLOCKS:
            read(name, root.get(name))
        root.visititems(lambda name, node: None if name in values else read(name, node))
    return values, first_axes | {clock: axes[0] for clock, axes in _CLOCKS.items() if clock in values}


def _head(value: Any, count: int) -> Any:
    return value.head(count) if isinstance(value, Extent) else value[:count]


class Source:
    """An open file. `datasets` holds the small ones, and the extents of the others.

    A copy over a file changes it in place, and would change or remove the pages of a memory map. So nothing
    that is handed out refers to the file itself.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._maps: dict[str, Any] = {}
        # It also keeps the file's inode from going to a later file.
        self._descriptor = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)
        self._stamp = self._present_stamp()
        # Listing the datasets takes longer than a tiny run does, so a small file is held, and listed when
        # it is first used. Two readings agree unless a run is writing it.
        self._content = (
            os.pread(self._descriptor, self._stamp[0], 0) if self._stamp[0] <= _LARGEST_HELD_FILE else None
        )
        if self._content is None or self._content != os.pread(self._descriptor, self._stamp[0], 0):
            self._content = None
            self.names()

    def _opened(self) -> BinaryIO:
        return self._present_file() if self._content is None else io.BytesIO(self._content)

    @cached_property
    def _listing(self) -> tuple[dict[str, Any], dict[str, int]]:
        """The datasets, and the number of complete frames in those that have frames."""
        datasets, first_axes = _read_all(self._opened())
        self._content = None
        # A run in progress, or one that was killed, has room for frames that it has not reached.
        complete = {
            name: int((~np.isnan(datasets[clock])).cumprod().sum())
            for clock, axes in _CLOCKS.items()
            for name, axis in first_axes.items()
            if axis in axes and clock in datasets
        }
        return datasets | {name: _head(datasets[name], count) for name, count in complete.items()}, complete

    @property
    def datasets(self) -> dict[str, Any]:
        return self._listing[0]

    def has_group(self, name: str) -> bool:
        with hdf5_lock, self._opened() as file, h5py.File(file, "r") as root:
            return name in root

    def __contains__(self, dataset: str) -> bool:
        return dataset in self.datasets

    def names(self) -> list[str]:
        return list(self.datasets)

    def whole(self, dataset: str) -> Any:
        value = self.datasets[dataset]
        if isinstance(value, Extent) and dataset not in self._maps:
            self._maps[dataset] = self._mapped(value)
        return self._maps.get(dataset, value)

    def row(self, dataset: str, index: int) -> Any:
        value = self._maps.get(dataset, self.datasets[dataset])
        return self._read(value.row(index)) if isinstance(value, Extent) else value[index]

    def shape(self, dataset: str) -> tuple[int, ...]:
        return tuple(getattr(self.datasets[dataset], "shape", ()))

    def for_library(self) -> Path:
        """The library opens the file anew, and must find what these datasets came from."""
        if self._path.exists() and not os.path.samestat(self._path.stat(), os.fstat(self._descriptor)):
            raise self._rewritten()
        self.require_unchanged()
        return self._path

    def _mapped(self, extent: Extent) -> Any:
        """As a memory map of a private copy, so that it may be larger than the memory."""
        if extent.nbytes == 0:
            return self._read(extent)
        try:
            with tempfile.TemporaryFile() as copy:
                for start in range(0, extent.nbytes, _PIECE_BYTES):
                    size = min(_PIECE_BYTES, extent.nbytes - start)
                    copy.write(self._bytes(extent.offset + start, size))
                copy.flush()
                pages = mmap.mmap(copy.fileno(), 0, access=mmap.ACCESS_READ)
        except OSError as error:
            raise _core.StorageError(
                f"{self._path}: cannot copy {extent.nbytes} bytes of it to {tempfile.gettempdir()}: "
                f"{error.strerror}; name another folder in TMPDIR"
            ) from None
        self.require_unchanged()
        return np.frombuffer(pages, extent.dtype).reshape(extent.shape)

    def _read(self, extent: Extent) -> Any:
        """Into memory."""
        content = self._bytes(extent.offset, extent.nbytes)
        self.require_unchanged()
        return np.frombuffer(content, extent.dtype).reshape(extent.shape)

    def require_unchanged(self) -> None:
        """A run in progress may add to its file, but what was complete must be as it was."""
        stamp = self._present_stamp()
        if stamp == self._stamp:
            return
        try:
            now, _ = _read_all(self._present_file())
            now |= {name: _head(now[name], count) for name, count in self._listing[1].items()}
            large = [name for name, value in self.datasets.items() if isinstance(value, Extent)]
            is_same = all(now[name] == self.datasets[name] for name in ["config", *large]) and all(
                np.array_equal(now[name], self.datasets[name], equal_nan=True)
                for name in self._listing[1].keys() - large
            )
        except (OSError, KeyError, RuntimeError, TypeError, ValueError):
            is_same = False
        if not is_same:
            raise self._rewritten()
        self._stamp = stamp

    def _bytes(self, offset: int, size: int) -> bytes:
        pieces = []
        while size > 0:
            pieces.append(os.pread(self._descriptor, size, offset))
            if not pieces[-1]:
                raise self._rewritten()
            offset, size = offset + len(pieces[-1]), size - len(pieces[-1])
        return b"".join(pieces)

    def _present_file(self) -> BinaryIO:
        # The same file whatever its name is by now, with a position that no thread or fork shares.
        return Path(f"/proc/self/fd/{self._descriptor}").open("rb")

    def _present_stamp(self) -> tuple[int, int]:
        status = os.fstat(self._descriptor)
        return status.st_size, status.st_ctime_ns

    def _rewritten(self) -> _core.InputError:
        return _core.InputError(f"{self._path}: it has been rewritten since it was opened; open it again")
