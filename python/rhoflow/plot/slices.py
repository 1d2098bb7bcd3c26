"""f on a line or a plane of inputs, in the user's units."""

import numpy as np
from matplotlib.tri import LinearTriInterpolator, Triangulation

from .._limit import Estimate, Limit
from .._records import Array
from .._run import Run
from .._trajectory import Trajectory
from .reading import can_predict, signals
from .style import literal


def user_inputs(source: Trajectory, inputs: Array) -> Array:
    scale = source["data/scale"]
    return np.asarray(inputs[:, : len(scale)] * scale + source["data/shift"])


def user_targets(source: Trajectory, targets: Array) -> Array:
    return np.asarray(targets * source["data/target_scale"] + source["data/target_shift"])


def input_names(source: Trajectory) -> list[str]:
    return [literal(f"x{name}" if name.isdigit() else name) for name in source["data/columns"]]


def predict(source: Trajectory, inputs: Array, time: float) -> Estimate:
    """The errors are NaN for a run."""
    if isinstance(source, Limit):
        return source.predict(inputs, time=time)
    assert isinstance(source, Run)
    values = source.predict(inputs, time=time)
    return Estimate(values, np.full(values.shape, np.nan))


def stored_function(limit: Trajectory) -> tuple[Array, Array, Array]:
    """All the points of a limit, with f and its bars there in each frame."""
    kinds = ["", "fresh_"] if "limit/fresh_function" in limit else [""]
    points = np.vstack([limit[f"limit/{kind}points"] for kind in kinds])
    values, errors = (
        np.hstack([limit[f"limit/{kind}{name}"] for kind in kinds]) for name in ("function", "function_error")
    )
    return user_inputs(limit, points), user_targets(limit, values), errors * limit["data/target_scale"]


class Slice:
    """The coordinates on which f depends: the inputs, or for orbits those along the target's directions."""

    def __init__(self, source: Trajectory) -> None:
        self.source, self.labels = source, input_names(source)
        self._basis: Array | None = source["orbits/basis"] if signals(source) else None
        if self._basis is not None:
            self.labels = [
                self.labels[np.abs(row).argmax()] if row.max() == 1 else f"x along direction {k + 1}"
                for k, row in enumerate(self._basis)
            ]

    def can_draw(self) -> bool:
        count = len(self.labels)
        if count > 2 or can_predict(self.source):
            return count <= 2
        if not isinstance(self.source, Limit):
            return False
        points = stored_function(self.source)[0]
        spans = np.linalg.matrix_rank(points - points[0]) == count
        return bool(spans) and (count == 1 or len(self.source.outputs) == 1)

    def places(self, inputs: Array) -> Array:
        return inputs if self._basis is None else inputs @ self._basis.T

    def function(self, places: Array, frame: int) -> Estimate:
        """For orbits the rest of each input has its typical length."""
        places = places.reshape(len(places), -1)
        if not can_predict(self.source):
            return self._between_points(places, frame)
        if self._basis is not None:
            places = places @ self._basis
            if np.isfinite(count := self.source["orbits/rest"]):
                column = (self._basis**2).sum(axis=0).argmin()
                rest = (np.arange(places.shape[1]) == column) - self._basis[:, column] @ self._basis
                places += np.sqrt(count) * rest / np.linalg.norm(rest)
        return predict(self.source, places, self.source.time[frame])

    def _between_points(self, places: Array, frame: int) -> Estimate:
        """A limit without a measure would have to be made again. This is NaN outside its points."""
        points, *stored = stored_function(self.source)
        points, first = np.unique(points, axis=0, return_index=True)

        def between(values: Array) -> Array:
            if points.shape[1] == 1:
                return np.interp(places[:, 0], points[:, 0], values, np.nan, np.nan)
            return np.ma.filled(LinearTriInterpolator(Triangulation(*points.T), values)(*places.T), np.nan)

        return Estimate(*(np.apply_along_axis(between, 0, each[frame, first]) for each in stored))
