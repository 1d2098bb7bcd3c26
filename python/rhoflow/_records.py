"""Plain values that calls take and return."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _notebook
from ._core import InputError

Array = NDArray[np.float64]
PathLike = str | os.PathLike[str]


class NotOffered(InputError, AttributeError):
    """For what an output of its kind lacks. As an AttributeError it keeps hasattr and editors working."""


class Particles(NamedTuple):
    """A two-layer network f(x) = Σ μ θ σ(x·Θ), in the flow's units.

    Attributes:
        inner: Θ, with a row for each particle.
        outer: θ of each particle.
        mass: μ of each particle.
    """

    inner: Array
    outer: Array
    mass: Array


@dataclass(frozen=True)
class Frame:
    """What a callback sees of a stored frame. The arrays are copies, which it may keep.

    Attributes:
        index: The number of the frame, from 0.
        time: Its time.
        loss: The training loss.
        steps: The number of accepted steps so far.
        weights: Every array of weights, as `Trajectory.weights` gives them.
        refinement: 0 at first. A run that misses its tolerance starts again from frame 0 with this one
            higher, and the new frames replace all the earlier ones.
    """

    index: int
    time: float
    loss: float
    steps: int
    weights: dict[str, Array]
    refinement: int = 0
    _mass: Array | None = field(default=None, repr=False)

    @property
    def inner(self) -> Array:
        """The inner weights Θ, if the network has two layers."""
        return self._particles().inner

    @property
    def outer(self) -> Array:
        """The outer weights θ, if the network has two layers."""
        return self._particles().outer

    @property
    def mass(self) -> Array:
        """The masses μ, if the model has two layers or is your own."""
        return self._particles().mass if self._mass is None else self._mass

    def _particles(self) -> Particles:
        if self._mass is None or "measure/inner" not in self.weights:
            raise NotOffered("inner, outer and mass need a run of two layers; use frame.weights")
        return Particles(self.weights["measure/inner"], self.weights["measure/outer"], self._mass)


class Check(NamedTuple):
    """One law of the flow, measured on a run.

    Attributes:
        name: Such as "balance".
        status: "pass" if `value` is at most `threshold`, "skipped" if the law's hypotheses do not hold, and
            else "fail".
        value: The departure from the law; NaN where it would mean nothing.
        threshold: The largest departure that passes; NaN if the check is skipped.
        reason: Why it was skipped, or why it failed.
        note: What else was found, such as the ranks of the kernels.
    """

    name: str
    status: Literal["pass", "fail", "skipped"]
    value: float
    threshold: float
    reason: str
    note: str


@dataclass(frozen=True, repr=False)
class Curvature:
    """The extreme eigenvalues of the Hessian of J in the flow's own metric, from `Run.curvature`.

    Attributes:
        time: The time at which they were taken.
        least: The least eigenvalues, ascending. A repeated one is listed as often as it occurs.
        greatest: The greatest eigenvalues, descending.
        error: Each listed value is within this of an eigenvalue.
        directions: The number of eigenvalues that there are.
        verdict: "strict minimum", "saddle", "flat", "undecided" or "not at rest".
        margin: How far the least eigenvalue must be from 0 for its sign to count.
        way_down: A change of each array of weights along which J falls: the eigenvector of a least eigenvalue
            below −`margin`, or a way across a kink. Otherwise None.
        conclusion: The verdict and its grounds, as a sentence.
        summary: What `rhoflow curvature` prints.
    """

    way_down: dict[str, Array] | None
    time: float
    least: Array
    greatest: Array
    verdict: Literal["strict minimum", "saddle", "flat", "undecided", "not at rest"]
    margin: float
    error: float
    directions: int
    conclusion: str
    summary: str

    @classmethod
    def _from_library(cls, parts: list[tuple[str, list[int], Array]], *others: Any) -> "Curvature":
        return cls({name: values.reshape(shape) for name, shape, values in parts} or None, *others)

    def __repr__(self) -> str:
        return self.summary.rstrip()

    def _repr_html_(self) -> str:
        return _notebook.lines(f"Curvature: {self.verdict}", self.summary)


@dataclass(frozen=True, repr=False)
class Verification:
    """What `verify` found. It is true if no check failed, and `verification["balance"]` is one `Check`.

    Attributes:
        checks: Every check, in the printed order.
        curvature: The `Curvature` of the last frame if that is at rest, and otherwise None.
        max_potential: The largest |Φ| that a search of the unit sphere found in the last frame.
        is_global_minimum: Whether the particles minimise J over all widths; None where `max_potential` does
            not settle that.
        conclusion: What `max_potential` proves, as a sentence.
        summary: What `rhoflow verify` prints.
        excess: For a stationary run with weight decay, a proved bound on how far J is above the least J of
            any width. Otherwise NaN.
    """

    checks: list[Check]
    curvature: Curvature | None
    max_potential: float
    is_global_minimum: bool | None
    conclusion: str
    summary: str
    excess: float

    @property
    def passed(self) -> bool:
        """Whether no check failed."""
        return all(check.status != "fail" for check in self.checks)

    def __bool__(self) -> bool:
        return self.passed

    def __iter__(self) -> Iterator[Check]:
        return iter(self.checks)

    def __getitem__(self, name: str) -> Check:
        return {check.name: check for check in self.checks}[name]

    def __repr__(self) -> str:
        return self.summary.rstrip()

    def _repr_html_(self) -> str:
        return _notebook.lines(f"Verification: {'passed' if self.passed else 'failed'}", self.summary)


class Score(NamedTuple):
    """How one predictor does, from `Run.compare`.

    Attributes:
        predictor: "K_0", "H_0" or "K_outer_0" for a kernel of the start; "K", "H" or "K_outer" for a learned
            one; or "network".
        train_loss, test_loss: Half the mean square error, in the flow's units.
        rank: The rank of the kernel on the training rows; None for the network.
        reason: Why the losses are NaN, if they are.
    """

    predictor: str
    train_loss: float
    test_loss: float
    rank: int | None
    reason: str
