"""What a run and a limit both are: a network over time."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _pictures
from ._field import Field
from ._job import Job, Note, hdf5_lock, warn
from ._output import Output
from ._records import Array, Check, Curvature, NotOffered, Particles, PathLike, Verification

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

T = TypeVar("T")
KERNELS = ("H", "K", "K_inner", "K_outer")


def noted(values: Array, notes: list[str]) -> Array:
    for note in notes:
        warn(note, Note)
    return values


class Trajectory(Output):
    """What a `Run` and a `Limit` share: a network over time. It has all of `Output` too.

    Whatever needs two layers, such as `inner` or `field`, raises `InputError` for another model. So does
    whatever needs particles, for a limit that stores no measure.

    Args:
        time: In any method, a time up to the end, which is the default. Between frames the flow is
            integrated on from the frame before; only `frame_at` and `plot` take the nearest frame.
        threads: In any method, the number of threads, as for `run`.
    """

    @property
    def model(self) -> str:
        """The kind of model: "two-layer", "perceptron", "resnet", "neuron" or "mean-field"."""
        return str(self["network/kind"]) if "network/kind" in self else "two-layer"

    @property
    def outputs(self) -> list[str]:
        """The name of each output: that of its target, or the label of its class."""
        if "data/target" not in self:
            return []
        targets = np.atleast_1d(self["data/target"])
        return list(
            map(str, self["data/classes"] if len(targets) > 1 and "data/classes" in self else targets)
        )

    @property
    def inner(self) -> Array:
        """The inner weights Θ, in the flow's units: frames × particles × components, or (u, s) for orbits."""
        return self._of_particles("inner")

    @property
    def outer(self) -> Array:
        """The outer weights θ: frames × particles."""
        return self._of_particles("outer")

    @property
    def mass(self) -> Array:
        """The mass μ of each particle, which never changes."""
        return self._array("measure/mass") if "measure/weights" in self else self._of_particles("mass")

    @property
    def sign(self) -> Array:
        """For each particle, +1 if it starts in ρ₊ and −1 if it starts in ρ₋."""
        return self._of_particles("sign")

    @property
    def diagnostics(self) -> dict[str, Array]:
        """The datasets of /diagnostics, such as "loss" and "test_loss", each with a value for each frame."""
        return self.group("diagnostics")

    @property
    def observed(self) -> dict[str, Array]:
        """The results of your own observables, by name, each with a row for each frame."""
        # An array's axes lie beside it, and have a dot in their names.
        return {name: values for name, values in self.group("observed").items() if "." not in name}

    @property
    def kernel_time(self) -> Array:
        """The times of the frames that hold the kernel matrices."""
        return self._recorded("kernels/time")

    def frame_at(self, time: float | None = None) -> int:
        """The index of the frame that is nearest to `time`."""
        if time is None:
            return len(self.time) - 1
        with hdf5_lock:
            return min(_core.nearest_frame(self._for_library(), time), len(self.time) - 1)

    def weights(self, time: float | None = None, *, threads: int | None = None) -> dict[str, Array]:
        """Every array of weights at `time`, under the path of its dataset and in the flow's units.

        A perceptron's weights and biases are without their multipliers, which /network holds.
        """
        blocks = self._at_time(_core.weights, time, threads)
        return {path.lstrip("/"): values.reshape(self.shape(path)[1:]) for path, values in blocks}

    def particles(self, time: float | None = None) -> Particles:
        """The particles at `time`. Unless they are orbits they can start a run. Only one frame is read."""
        self._require_particles("particles", "; use weights()")
        frame = self.frame_at(time)
        if time is not None and time != self.time[frame]:
            return Particles(*Job().call(_core.instant, self._for_library(), time).weights(), self.mass)
        return Particles(self.row("measure/inner", frame), self.row("measure/outer", frame), self.mass)

    def field(self, time: float | None = None, *, threads: int | None = None) -> Field:
        """The `Field` at `time`: V, U, Φ and the velocity, at any directions."""
        self._require_particles("field")
        return Field(self._instant(time, threads), threads)

    def spectrum(self, name: str = "K") -> Array:
        """The eigenvalues of the kernel `name`, "H" or "K", descending: frames × kernel points.

        A limit or a `Neuron` has them only at `kernel_time`.
        """
        if name not in ("H", "K"):
            raise _core.InputError(f'spectra are stored for H and K, not for "{name}"')
        if name == "H":
            self._require_two_layers("H")
        self._check_kernel(name)
        return self._recorded(f"kernels/{name}_eigenvalues")

    def verify(self, *require: str, threads: int | None = None) -> Verification:
        """Checks the balance law and the other laws of the flow on the stored weights.

        For a limit it reports the worst replicate, and also checks the stored estimates against the measure.

        Args:
            require: The names of checks that fail, rather than being skipped, if their hypotheses do not
                hold.
        """
        checks, found, *peak = Job(threads).call(_core.verify, self._for_library(), list(require))
        curvature = None if found is None else Curvature._from_library(*found)
        return Verification([Check(*cast(Any, check)) for check in checks], curvature, *cast(Any, peak))

    def export(self, output: PathLike, *, time: float | None = None, force: bool = False) -> None:
        """Writes the weights at `time` as a table that can start a run, or all the frames for ParaView.

        Args:
            output: A .csv file for the first, or a .vtkhdf file for the second.
            force: Replace a file that is there, which is otherwise refused.
        """
        if time is None and Path(output).suffix == ".csv":
            time = self._time_of(None)
        Job().call(_core.export, self._for_library(), Path(output), time, force)

    def plot(
        self,
        panel: str | None = None,
        *,
        ax: "Axes | None" = None,
        time: float | None = None,
        linear_time: bool = False,
    ) -> "Figure":
        """Draws it up to `time`, and returns the Matplotlib figure. A limit's error bars are bands.

        Args:
            panel: One of `rhoflow.plot.panels(self)`; by default an overview of several.
            ax: The axes on which to draw that panel; by default a new figure.
            linear_time: Make every axis of time linear.
        """
        return _pictures.load().draw(self, panel, ax=ax, time=time, linear_time=linear_time)

    def animate(self, output: PathLike, *, fps: int = 10) -> None:
        """Writes an animation of the particles' motion, with a picture for each frame.

        Args:
            output: A .gif or .html file, or with FFmpeg an .mp4 file.
            fps: The pictures per second.
        """
        _pictures.load().animate(self, output, fps=fps)

    def _recorded(self, dataset: str) -> Array:
        """By its path in a run."""
        return self._array(dataset)

    def _require_two_layers(self, what: str, remedy: str = "") -> None:
        if self.model != "two-layer":
            raise NotOffered(
                f"{self.path}: {what} needs a {type(self).__name__.lower()} of two layers, "
                f"and it holds a {self.model}{remedy}"
            )

    def _require_particles(self, what: str, remedy: str = "") -> None:
        self._require_two_layers(what, remedy)

    def _can_predict(self) -> bool:
        return bool(self.outputs) and (self.model != "neuron" or self._code.model is not None)

    def _of_particles(self, name: str) -> Array:
        self._require_particles(name, "; use weights()")
        return self._array(f"measure/{name}")

    def _parts_of_kernel(self) -> list[str]:
        count = self.shape("kernels/K_layers_trace")[1] if "kernels/K_layers_trace" in self else 0
        return [f"K_{part + 1}" for part in range(count)]

    def _at_time(
        self, function: Callable[..., tuple[T, str | None]], time: float | None, threads: int | None = None
    ) -> T:
        found, doubt = Job(threads).call(function, self._for_library(), self._time_of(time))
        if doubt is not None:
            warn(doubt, Note)
        return found

    def _instant(self, time: float | None, threads: int | None = None) -> _core.Instant:
        instant = Job(threads).call(_core.instant, self._for_library(), self._time_of(time))
        if instant.doubt is not None:
            warn(instant.doubt, Note)
        return instant

    def _time_of(self, time: float | None) -> float:
        # The file of a run in progress may have later frames by now.
        return float(self.time[-1] if time is None else time)

    def _check_kernel(self, name: str) -> None:
        if not self.outputs:
            raise NotOffered(f"{self.path}: a kernel needs a function f, and a MeanField has none")
        names = KERNELS if self.model == "two-layer" else ("K", *self._parts_of_kernel())
        if name not in names:
            raise _core.InputError(f'the kernel is one of {", ".join(names)}, not "{name}"')

    def _kernel_sides(self, points: ArrayLike | None, other: ArrayLike | None) -> list[Array | None]:
        return [None if side is None else self._input_rows(side) for side in (points, other)]

    def _stored_kernel(self, name: str, time: float, dataset: str = "kernels/{}") -> Array | None:
        """Its matrix in the dataset of this pattern, if the file has one for that time."""
        is_part = name not in KERNELS
        dataset = dataset.format("K_layers" if is_part else name)
        if dataset not in self or time not in self.kernel_time:
            return None
        stored = self.row(dataset, np.flatnonzero(self.kernel_time == time)[0])
        return np.asarray(stored[self._parts_of_kernel().index(name)]) if is_part else stored
