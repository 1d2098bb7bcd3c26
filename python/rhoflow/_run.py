"""The output of a run."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._bounds import Bounds, Complexity, PriorEstimate
from ._config import Keys, flattened, settings
from ._field import Field
from ._job import Job, Note, hdf5_lock, warn
from ._output import Output
from ._records import Array, Check, Curvature, OnlyTwoLayers, Particles, PathLike, Score, Verification

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from torch import nn

T = TypeVar("T")
KERNELS = ("H", "K", "K_inner", "K_outer")
_MOST_NAMED = 4


def _noted(values: Array, notes: list[str]) -> Array:
    for note in notes:
        warn(note, Note)
    return values


class Run(Output):
    """The complete frames of one run, from `run`, `resume` or `open`. It has all of `Output` too.

    Whatever needs two layers, such as `inner` or `field`, raises `InputError` for a deep model. A result from
    a time at which the run is no longer reliable comes with a `Note` warning.

    Args:
        time: In any method, a time up to the end of the run, which is the default. Between frames the run is
            integrated on from the frame before; only `frame_at` and `plot` take the nearest frame.
        threads: In any method, the number of threads, as for `run`.
    """

    # Read when a file is opened, since the file may change.
    _in_words: list[str] | None = None

    def __repr__(self) -> str:
        loss, accuracy, _ = self._words()
        targets = list(dict.fromkeys(np.atleast_1d(self["data/target"]).tolist()))
        shown = ", ".join([*map(repr, targets[:_MOST_NAMED]), *["…"] * (len(targets) > _MOST_NAMED)])
        return (
            f"<rhoflow.Run {self.path.name}: {self.status} at t = {self.time[-1]:g}, "
            f"loss {loss}; {len(self.time)} frames, {self._sizes_in_words()}; "
            f"{accuracy}; target{'s' * (len(targets) > 1)} {shown}>"
        )

    @property
    def model(self) -> str:
        """The kind of network: "two-layer", "perceptron" or "resnet"."""
        return str(self["network/kind"]) if "network/kind" in self else "two-layer"

    @property
    def outputs(self) -> list[str]:
        """The name of each output: that of its target, or the label of its class."""
        targets = np.atleast_1d(self["data/target"])
        return list(
            map(str, self["data/classes"] if len(targets) > 1 and "data/classes" in self else targets)
        )

    @property
    def reason(self) -> str:
        """Why the run stopped."""
        return str(self["solver/reason"])

    @property
    def error(self) -> Array:
        """Each frame's measured error: the rms error of f over its size. NaN where it was not measured."""
        return self.diagnostics.get("error", np.full(len(self.time), np.nan))

    @property
    def reliable_until(self) -> float:
        """The last time up to which every frame's error is within ten times the tolerance, and at most 0.03.

        It is NaN if no error was measured.
        """
        return float(self["solver/reliable_until"]) if "solver/reliable_until" in self else np.nan

    @property
    def inner(self) -> Array:
        """The inner weights Θ, in the flow's units: frames × particles × components."""
        return self._of_particles("inner")

    @property
    def outer(self) -> Array:
        """The outer weights θ: frames × particles."""
        return self._of_particles("outer")

    @property
    def mass(self) -> Array:
        """The mass μ of each particle, which never changes."""
        return self._of_particles("mass")

    @property
    def sign(self) -> Array:
        """For each particle, +1 if it starts in ρ₊ and −1 if it starts in ρ₋."""
        return self._of_particles("sign")

    @property
    def diagnostics(self) -> dict[str, Array]:
        """The datasets of /diagnostics, such as "loss" and "test_loss", each with a value for each frame."""
        return self.group("diagnostics")

    @property
    def kernel_time(self) -> Array:
        """The times of the frames that hold the kernel matrices."""
        return self._array("kernels/time")

    def loss_error(self, name: str = "loss") -> Array:
        """The most that the measured `error` can change a loss, in each frame.

        Args:
            name: "loss", "test_loss" or "objective".
        """
        if name not in ("loss", "test_loss", "objective"):
            raise _core.InputError(f'the losses are loss, test_loss and objective, not "{name}"')
        return Job().call(_core.loss_errors, self._for_library(), name)[: len(self.time)]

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
        """The particles at `time`, which can start another run. Only one frame is read from the disk."""
        self._require_two_layers("particles", "; use weights()")
        frame = self.frame_at(time)
        if time is not None and time != self.time[frame]:
            return Particles(*Job().call(_core.instant, self._for_library(), time).weights(), self.mass)
        return Particles(self.row("measure/inner", frame), self.row("measure/outer", frame), self.mass)

    def kernel(
        self,
        name: str = "K",
        time: float | None = None,
        points: ArrayLike | None = None,
        other: ArrayLike | None = None,
        *,
        threads: int | None = None,
    ) -> Array:
        """A kernel at `time`, as a matrix with a row for each of `points` and a column for each of `other`.

        Args:
            name: "H", "K", "K_inner" or "K_outer". A deep model has "K" and its parts "K_1", "K_2", …
            points: Inputs in your own units, as `predict` takes them; by default the run's kernel points.
            other: The inputs of the columns; by default `points`.
        """
        names = KERNELS if self.model == "two-layer" else ("K", *self._parts_of_kernel())
        if name not in names:
            raise _core.InputError(f'the kernel is one of {", ".join(names)}, not "{name}"')
        time = self._time_of(time)
        slots = np.flatnonzero(self.kernel_time == time)
        if points is None and other is None and len(slots) > 0:
            if f"kernels/{name}" in self:
                return self.row(f"kernels/{name}", slots[0])
            return np.asarray(self.row("kernels/K_layers", slots[0])[self._parts_of_kernel().index(name)])
        sides = [None if side is None else self._input_rows(side) for side in (points, other)]
        return _noted(*Job(threads).call(_core.kernel, self._for_library(), name, time, *sides))

    def field(self, time: float | None = None, *, threads: int | None = None) -> Field:
        """The `Field` at `time`: V, U, Φ and the velocity, at any directions."""
        self._require_two_layers("field")
        return Field(self._instant(time, threads), threads)

    def to_torch(self, time: float | None = None) -> "nn.Module":
        """The network at `time` as a PyTorch module in double precision, which computes `predict`.

        It takes and gives your own units: the multipliers and any standardising are folded into the layers.
        With two layers each takes √μ if σ is homogeneous, and otherwise the last takes μ. A ResNet's module
        has the parameters `inner` and `outer`, which are w and a, and the run is gradient flow on them for
        `module.rate` times the loss. Every named activation but "blob" has a module. A formula has one only
        if it came from a module.
        """
        from ._torch import to_resnet, to_sequential

        config = self.config
        if self.model == "resnet":
            return to_resnet(self.weights(time), self.__getitem__, config)
        if self.model == "perceptron":
            return to_sequential(self._at_time(_core.affine_layers, time), config)
        hidden, hidden_bias, output, bias = self._instant(time).layers()
        last = output[np.newaxis], np.array([bias] if bias != 0 else [])
        return to_sequential([(hidden, hidden_bias), last], config)

    def spectrum(self, name: str = "K") -> Array:
        """The eigenvalues of the kernel `name`, "H" or "K", descending: frames × kernel points."""
        if name not in ("H", "K"):
            raise _core.InputError(f'spectra are stored for H and K, not for "{name}"')
        if name == "H":
            self._require_two_layers("H")
        return self._array(f"kernels/{name}_eigenvalues")

    def predict(
        self,
        inputs: ArrayLike | PathLike,
        method: Literal["network", "ridge", "ridgeless"] = "network",
        *,
        time: float | None = None,
        ridge: float | None = None,
        cutoff: float | None = None,
        keys: Keys | None = None,
        threads: int | None = None,
    ) -> Array:
        """Predictions in your own units: a value for each row, or a column for each of `outputs`.

        Args:
            inputs: An array, a DataFrame or the path of a table, in your own units and without the bias.
                Columns are matched by name if these and the run's both have names, and otherwise by position.
            method: "network" gives f. "ridge" and "ridgeless" give regression on the training rows with the
                learned kernel, which is K_outer, or K_inner if the outer layer is frozen.
            ridge: The penalty κ of "ridge"; by default the run's weight decay.
            cutoff: "ridgeless" drops the eigenvalues up to this share of the largest; by default 1e-10.
            keys: How to read a table, such as `{"data.header": False}`.
        """
        path = self._for_library()
        options = method, self._time_of(time), ridge, cutoff, settings(flattened(keys or {}))
        if isinstance(inputs, str | os.PathLike):
            values = _noted(*Job(threads).call(_core.predict_table, path, Path(inputs), *options))
        else:
            values = _noted(*Job(threads).call(_core.predict, path, self._input_rows(inputs), *options))
        return values.reshape(-1, *self.shape("data/target"))

    def verify(self, *require: str, threads: int | None = None) -> Verification:
        """Checks the balance law and the other laws of the flow on the stored weights.

        Args:
            require: The names of checks that fail, rather than being skipped, if their hypotheses do not
                hold.
        """
        checks, found, *peak = Job(threads).call(_core.verify, self._for_library(), list(require))
        curvature = None if found is None else Curvature._from_library(*found)
        return Verification([Check(*cast(Any, check)) for check in checks], curvature, *cast(Any, peak))

    def curvature(
        self, time: float | None = None, count: int = 5, *, threads: int | None = None
    ) -> Curvature:
        """The extreme eigenvalues of the Hessian of J at `time`, and at rest a verdict on the minimum.

        Args:
            count: The number of eigenvalues to find at each end of the spectrum.
        """
        found, doubt = Job(threads).call(_core.curvature, self._for_library(), self._time_of(time), count)
        if doubt is not None:
            warn(doubt, Note)
        return Curvature._from_library(*found)

    def compare(
        self, *, time: float | None = None, ridge: float | None = None, threads: int | None = None
    ) -> dict[str, Score]:
        """Scores regression with the initial kernels, and with those of `time`, beside the network.

        The run needs test rows. The result has a `Score` under each predictor's name.

        Args:
            ridge: The penalty κ, of which 0 is ridgeless; by default the run's weight decay.
        """
        scores = Job(threads).call(_core.compare, self._for_library(), self._time_of(time), ridge)
        return {score[0]: Score(*score) for score in scores}

    def bounds(
        self,
        *,
        time: float | None = None,
        draws: int = 100,
        seed: int = 0,
        delta: float = 0.05,
        norm: float | None = None,
        threads: int | None = None,
    ) -> Bounds:
        """Measures the Rademacher complexity on the rows, and evaluates the bounds on generalisation.

        The run needs a finite sample and a homogeneous activation.

        Args:
            draws: The number of random sign patterns. If the rows have no more than this, each is taken once.
            seed: The seed of those signs.
            delta: The estimate for the path penalty holds with probability 1 − delta.
            norm: The target's Barron norm, if it is known; by default the teacher's, or else the network's.
        """
        self._require_two_layers("bounds")
        options = self._time_of(time), draws, seed, delta, norm
        plain, barron, euclidean, terms, text = Job(threads).call(_core.bounds, self._for_library(), *options)
        parts = Complexity(*barron), Complexity(*euclidean), PriorEstimate(*terms) if terms else None
        found = Bounds(*cast(Any, (*plain, *parts, text)))
        for note in found.notes:
            warn(note, Note)
        return found

    def export(self, output: PathLike, *, time: float | None = None, force: bool = False) -> None:
        """Writes the weights at `time` as a table that can start a run, or the whole run for ParaView.

        Args:
            output: A .csv file for the first, or a .vtkhdf file for the second.
            force: Replace a file that is there, which is otherwise refused.
        """
        if time is None and Path(output).suffix == ".csv":
            time = self._time_of(None)
        Job().call(_core.export, self._for_library(), Path(output), time, force)

    def plot(
        self, panel: str | None = None, *, ax: "Axes | None" = None, time: float | None = None
    ) -> "Figure":
        """Draws the run up to `time`, and returns the Matplotlib figure.

        Args:
            panel: One of `rhoflow.plot.panels(run)`; by default an overview of several.
            ax: The axes on which to draw that panel; by default a new figure.
        """
        from .plot import draw

        return draw(self, panel, ax=ax, time=time)

    def animate(self, output: PathLike, *, fps: int = 10) -> None:
        """Writes an animation of the particles' motion, with a picture for each frame.

        Args:
            output: A .gif or .html file, or with FFmpeg an .mp4 file.
            fps: The pictures per second.
        """
        from .plot import animate

        animate(self, output, fps=fps)

    def _check(self, path: Path) -> None:
        _core.check_run(path)
        self._in_words = _core.accuracy_in_words(path)

    def _words(self) -> list[str]:
        """The last loss, its accuracy, and the outline of a deep model."""
        self._in_words = self._in_words or _core.accuracy_in_words(self._for_library())
        return self._in_words

    def _sizes_in_words(self) -> str:
        return self._words()[2] or "m = {}, d = {}".format(*self.shape("measure/inner")[1:])

    def _require_two_layers(self, what: str, remedy: str = "") -> None:
        if self.model != "two-layer":
            raise OnlyTwoLayers(
                f"{self.path}: {what} needs a run of two layers, and it holds a {self.model}{remedy}"
            )

    def _of_particles(self, name: str) -> Array:
        self._require_two_layers(name, "; use weights()")
        return self._array(f"measure/{name}")

    def _parts_of_kernel(self) -> list[str]:
        return [f"K_{part + 1}" for part in range(self.shape("kernels/K_layers_trace")[1])]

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
