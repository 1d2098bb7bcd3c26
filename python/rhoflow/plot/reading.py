"""What the panels read, in the same way from a run and from a limit."""

from typing import NamedTuple

import numpy as np

from .._limit import Limit
from .._records import Array
from .._trajectory import Trajectory


class Series(NamedTuple):
    """The errors are NaN where there are none. The last time of a limit at rest is infinite."""

    time: Array
    values: Array
    errors: Array

    def column(self, index: int) -> "Series":
        return Series(self.time, self.values[:, index], self.errors[:, index])


def has(source: Trajectory, dataset: str) -> bool:
    """Whether it is there, and not empty. It goes by its path in a run."""
    path = source._path_of(dataset) if isinstance(source, Limit) else dataset
    return path is not None and path in source and 0 not in source.shape(path)


def has_weights(source: Trajectory) -> bool:
    return not isinstance(source, Limit) or "measure/mass" in source


def can_predict(source: Trajectory) -> bool:
    """A file does not hold a user's model."""
    return has_weights(source) and source._can_predict()


def series(source: Trajectory, dataset: str, frame: int = -1) -> Series:
    """A dataset over time, up to a frame."""
    if isinstance(source, Limit):
        values, errors = source.estimate(dataset)
    else:
        values = source[dataset]
        errors = np.broadcast_to(np.nan, values.shape)
    time = source.time if len(values) == len(source.time) else source.kernel_time
    count = np.searchsorted(time, source.time[frame], side="right")
    return Series(time[:count], values[:count], errors[:count])


def signals(source: Trajectory) -> int:
    """The k directions of a limit whose particles are orbits (u, s), or else 0."""
    return source.shape("orbits/basis")[0] if "orbits/basis" in source else 0
