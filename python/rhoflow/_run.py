"""The output of a run."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, cast

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._bounds import Bounds, Complexity, PriorEstimate
from ._config import Keys, flattened, settings
from ._job import Job, Note, warn
from ._records import Array, Curvature, NotOffered, PathLike, Score
from ._trajectory import Trajectory, noted

if TYPE_CHECKING:
    from torch import nn

_MOST_NAMED = 4


class Run(Trajectory):
    """The complete frames of one run, from `run`, `resume` or `open`. It has all of `Trajectory` too.

    A result from a time at which the run is no longer reliable comes with a `Note` warning.

    Args:
        time, threads: In any method, as for `Trajectory`.
    """

    # Read when a file is opened, since the file may change.
    _in_words: list[str] | None = None

    def __repr__(self) -> str:
        loss, accuracy, _ = self._words()
        targets = list(dict.fromkeys(np.atleast_1d(self["data/target"]).tolist())) if self.outputs else []
        shown = ", ".join([*map(repr, targets[:_MOST_NAMED]), *["…"] * (len(targets) > _MOST_NAMED)])
        of_targets = f"; target{'s' * (len(targets) > 1)} {shown}" if targets else ""
        return (
            f"<rhoflow.Run {self.path.name}: {self.status} at t = {self.time[-1]:g}, "
            f"loss {loss}; {len(self.time)} frames, {self._sizes_in_words()}; "
            f"{accuracy}{of_targets}>"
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

    def loss_error(self, name: str = "loss") -> Array:
        """The most that the measured `error` can change a loss, in each frame.

        Args:
            name: "loss", "test_loss" or "objective".
        """
        if name not in ("loss", "test_loss", "objective"):
            raise _core.InputError(f'the losses are loss, test_loss and objective, not "{name}"')
        return Job().call(_core.loss_errors, self._for_library(), name)[: len(self.time)]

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
                A `Neuron` has "K".
            points: Inputs in your own units, as `predict` takes them; by default the run's kernel points.
            other: The inputs of the columns; by default `points`.
        """
        self._check_kernel(name)
        time, sides = self._time_of(time), self._kernel_sides(points, other)
        if points is None and other is None and (stored := self._stored_kernel(name, time)) is not None:
            return stored
        return noted(*Job(threads).call(_core.kernel, self._for_library(), name, time, *sides))

    def to_torch(self, time: float | None = None) -> "nn.Module":
        """The network at `time` as a PyTorch module in double precision, which computes `predict`.

        It takes and gives your own units: the multipliers and any standardising are folded into the layers.
        With two layers each takes √μ if σ is homogeneous, and otherwise the last takes μ. A ResNet's module
        has the parameters `inner` and `outer`, which are w and a, and the run is gradient flow on them for
        `module.rate` times the loss. Every named activation but "blob" has a module. A formula has one only
        if it came from a module.
        """
        from ._torch import to_resnet, to_sequential

        if "measure/weights" in self:
            raise NotOffered(f"{self.path}: to_torch needs a built-in model; use weights() with your own")
        config = self.config
        if self.model == "resnet":
            return to_resnet(self.weights(time), self.__getitem__, config)
        if self.model == "perceptron":
            return to_sequential(self._at_time(_core.affine_layers, time), config)
        hidden, hidden_bias, output, bias = self._instant(time).layers()
        last = output[np.newaxis], np.array([bias] if bias != 0 else [])
        return to_sequential([(hidden, hidden_bias), last], config)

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
            values = noted(*Job(threads).call(_core.predict_table, path, Path(inputs), *options))
        else:
            values = noted(*Job(threads).call(_core.predict, path, self._input_rows(inputs), *options))
        return values.reshape(-1, *self.shape("data/target"))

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

    def _check(self, path: Path) -> None:
        _core.check_run(path)
        self._in_words = _core.accuracy_in_words(path)

    def _words(self) -> list[str]:
        """The last loss, its accuracy, and the outline of a deep model."""
        self._in_words = self._in_words or _core.accuracy_in_words(self._for_library())
        return self._in_words

    def _sizes_in_words(self) -> str:
        return self._words()[2] or "m = {}, d = {}".format(*self.shape("measure/inner")[1:])
