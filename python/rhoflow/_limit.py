"""The output of `limit`."""

import os
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._config import Keys, flattened, settings
from ._job import Job
from ._records import Array, NotOffered, PathLike
from ._trajectory import Trajectory, noted


class Estimate(NamedTuple):
    """A quantity at infinite width, with its error bar.

    Attributes:
        value: The estimate.
        error: The half-width of its 95% interval, which covers both the finite width and the time stepping.
    """

    value: Array
    error: Array


def _short(name: str) -> str:
    """What a dataset is called under /limit."""
    short = re.sub("^(kernels|diagnostics|limit)/", "", name.strip("/"))
    return short if short.startswith("observed/") else short.replace("/", "_")


class _OnlyRuns:
    """Stands for a member of `Run` that has no meaning for a limit."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, limit: "Limit | None", owner: type) -> "_OnlyRuns":
        if limit is None:
            return self
        raise NotOffered(f"{limit.path}: it holds an infinite-width limit, and {self._name} needs a run")


class Limit(Trajectory):
    """The infinite-width limit of a run, from `limit` or `open`. It has all of `Trajectory` too.

    Its particles are those of all its replicates, in turn, and their masses can differ by many decades. If it
    has `orbits/basis`, each stands for a whole orbit of neurons. At rest its last time is infinite.

    Args:
        time, threads: In any method, as for `Trajectory`.
    """

    bounds = _OnlyRuns()
    compare = _OnlyRuns()
    curvature = _OnlyRuns()
    to_torch = _OnlyRuns()

    def __repr__(self) -> str:
        loss, error = self.estimate("loss")
        end = f"loss {loss[-1]:.6g} ± {error[-1]:.2g} at t = {self.time[-1]:g}"
        return f"<rhoflow.Limit {self.path.name}: {self.status}; {end}>"

    def estimate(self, name: str) -> Estimate:
        """Any dataset that the limit recorded, with its error bars. They are NaN if it has none.

        Whatever needs a kernel has a row for each of `kernel_time`, and the rest for each of `time`.

        Args:
            name: A path, such as "overlaps/rms". In /limit, /kernels and /diagnostics the last part is
                enough, as in "function", "K" and "loss". So is the name of an observable.
        """
        if self._path_of(name) is None and f"observed/{name}" in self:
            name = f"observed/{name}"
        value = self._recorded(name)
        if (bars := f"limit/{_short(name)}_error") in self:
            return Estimate(value, self._array(bars))
        # The spectral solver has one bar a frame for both densities.
        if _short(name) in ("density_plus", "density_minus") and "density/error" in self:
            return Estimate(value, np.broadcast_to(self["density/error"][:, None], value.shape))
        return Estimate(value, np.full(value.shape, np.nan))

    @property
    def diagnostics(self) -> dict[str, Array]:
        """The losses, and the other datasets of /diagnostics. `estimate` gives their bars."""
        losses = [name for name in ("loss", "objective", "test_loss") if f"limit/{name}" in self]
        return {name: self._recorded(name) for name in losses} | super().diagnostics

    @property
    def remarks(self) -> list[str]:
        """What a reader of the numbers should know, such as the symmetry that was used."""
        return str(self["limit/remarks"]).splitlines() if "limit/remarks" in self else []

    @property
    def reason(self) -> str:
        """Why the search for the limit stopped."""
        return str(self["limit/reason"])

    @property
    def loss(self) -> Array:
        """The loss in each frame."""
        return self.estimate("loss").value

    @property
    def loss_error(self) -> Array:
        """The half-width of the 95% interval of `loss`."""
        return self.estimate("loss").error

    @property
    def points(self) -> Array:
        """The inputs at which `function` is evaluated, as the flow sees them."""
        return self._array("limit/points")

    @property
    def function(self) -> Array:
        """f at `points`: frames × points, × outputs if there are several."""
        return self.estimate("function").value

    @property
    def function_error(self) -> Array:
        """The half-width of the 95% interval of `function`."""
        return self.estimate("function").error

    @property
    def levels(self) -> dict[str, Array]:
        """The table of the widths that were tried and their errors, by column. The last is the answer."""
        return self.group("limit/levels")

    def frame_at(self, time: float | None = None) -> int:
        """The index of the frame that is nearest to `time`."""
        time, end = self._time_of(time), self.time[-1]
        # The end, as it is printed to six digits, is still the end.
        if not 0 <= time <= end * (1 + 1e-5):
            raise _core.InputError(
                f"{self.path}: time must lie between 0 and {end:g}, where the limit ends, not {time:g}"
            )
        return len(self.time) - 1 if time >= end else int(np.abs(self.time - time).argmin())

    def kernel(
        self,
        name: str = "K",
        time: float | None = None,
        points: ArrayLike | None = None,
        other: ArrayLike | None = None,
        *,
        threads: int | None = None,
    ) -> Estimate:
        """A kernel at `time`, with its error bars. It needs the measure, unless it is a stored matrix.

        Args:
            name, points, other: As for `Run.kernel`.
        """
        self._check_kernel(name)
        time, sides = self._time_of(time), self._kernel_sides(points, other)
        if points is None and other is None:
            value, error = (self._stored_kernel(name, time, at) for at in ("kernels/{}", "limit/{}_error"))
            if value is not None and error is not None:
                return Estimate(value, error)
        return Estimate(*Job(threads).call(_core.limit_kernel, self._for_library(), name, time, *sides))

    def predict(
        self,
        inputs: ArrayLike | PathLike,
        *,
        time: float | None = None,
        keys: Keys | None = None,
        threads: int | None = None,
    ) -> Estimate:
        """f at any inputs, in your own units, with its error bars.

        It comes from the measure. A limit that has none repeats its last levels at each call, and takes about
        as long as they did, so give it all the inputs at once.

        Args:
            inputs, keys: As for `Run.predict`.
        """
        path = self._for_library()
        if isinstance(inputs, str | os.PathLike):
            rows = noted(*Job().call(_core.read_inputs, path, Path(inputs), settings(flattened(keys or {}))))
        else:
            rows = self._input_rows(inputs)
        found = Job(threads).call(_core.predict_limit, path, rows, time)
        return Estimate(*(each.reshape(-1, *self.shape("data/target")) for each in found))

    def _check(self, path: Path) -> None:
        if not _core.holds_limit(path):
            raise _core.InputError(f"{path}: it holds a run, not an infinite-width limit")

    def _path_of(self, name: str) -> str | None:
        """Every kind of limit, from every version, has the losses, f and any spectra under /limit."""
        short = _short(name)
        places = [name.strip("/"), f"limit/{short}", f"kernels/{short}", f"diagnostics/{short}"]
        places += ["limit/kernel_time"] * (name == "kernels/time")
        return next((place for place in places if place in self), None)

    def _recorded(self, dataset: str) -> Array:
        return self._array(self._path_of(dataset) or dataset)

    def _require_particles(self, what: str, remedy: str = "") -> None:
        self._require_two_layers(what)
        if "measure/inner" not in self:
            raise NotOffered(
                f"{self.path}: {what} needs the measure, and this limit stores none. One does once `limit` "
                "has ended with particles, if output.max_gigabytes allows it"
            )
