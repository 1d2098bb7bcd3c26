"""The field that moves the particles, at one time."""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import real_array
from ._job import Job
from ._records import Array

T = TypeVar("T")


class Velocity(NamedTuple):
    """The velocity of some particles.

    Attributes:
        inner: dΘ/dt.
        outer: dθ/dt.
    """

    inner: Array
    outer: Array


def _directions(value: ArrayLike) -> tuple[Array, tuple[int, ...]]:
    """As rows, and the shape that has one number for each."""
    array = np.atleast_1d(real_array("directions", value))
    rows = np.ascontiguousarray(array, np.float64).reshape(
        np.prod(array.shape[:-1], dtype=int), array.shape[-1]
    )
    return rows, array.shape[:-1]


class Field:
    """The field that moves the particles at one time, from `Trajectory.field`.

    Args:
        directions: In any method, inner weights Θ in the flow's units, as `inner` is, so with a bias they
            have one more component than the inputs. Each lies along the last axis of the array: one direction
            gives a number, and a grid of them gives a grid. For a limit of orbits they are (u, s) and any
            bias, though `V` and `potential` take neurons too.
    """

    def __init__(self, instant: _core.Instant, threads: int | None = None) -> None:
        self._instant = instant
        self._threads = threads
        self._lock = threading.Lock()

    def __repr__(self) -> str:
        return f"<rhoflow.Field at t = {self.time:g}>"

    @property
    def time(self) -> float:
        """The time of the run at which this is the field."""
        return self._instant.time

    def V(self, directions: ArrayLike) -> Array:
        """The target's potential V(Θ) = E[y σ(x·Θ)]."""
        rows, shape = _directions(directions)
        return self._call(_core.target_potential, rows).reshape(shape)[()]

    def U(self, directions: ArrayLike, other: ArrayLike | None = None) -> Array:
        """The interaction U(Θ, Θ′) = −E[σ(x·Θ) σ(x·Θ′)], for every pair.

        Args:
            other: The directions Θ′; by default `directions`.
        """
        rows, shape = _directions(directions)
        other_rows, other_shape = (rows, shape) if other is None else _directions(other)
        return self._call(_core.interaction, rows, other_rows).reshape(shape + other_shape)[()]

    def potential(self, directions: ArrayLike) -> Array:
        """The potential Φ(Θ) = E[r σ(x·Θ)], with the residual r of this time."""
        rows, shape = _directions(directions)
        return self._call(_core.potential, rows).reshape(shape)[()]

    def velocity(self, inner: ArrayLike | None = None, outer: ArrayLike | None = None) -> Velocity:
        """The velocity of the run's own particles, or of massless ones anywhere, without any thermal noise.

        Args:
            inner: The directions Θ of massless particles. By default the run's particles are taken, and those
                on a kink slide along it.
            outer: Their outer weights θ. By default θ = ‖Θ‖, as in ρ₊; give −‖Θ‖ for ρ₋.
        """
        if inner is None:
            if outer is not None:
                raise _core.InputError("outer needs inner, the directions that it goes with")
            return Velocity(*self._call(_core.velocity, None, None))
        rows, shape = _directions(inner)
        weights = None
        if outer is not None:
            weights = real_array("outer", outer).astype(np.float64)
            if weights.shape not in ((), shape):
                raise _core.InputError(
                    f"outer must be a number or have the shape {shape}, not {weights.shape}"
                )
            weights = np.broadcast_to(weights, shape).flatten()
        shift, rise = self._call(_core.velocity, rows, weights)
        return Velocity(shift.reshape(*shape, rows.shape[1]), rise.reshape(shape)[()])

    def _call(self, function: Callable[..., T], *arguments: Any) -> T:
        with self._lock:
            return Job(self._threads).call(function, self._instant, *arguments)
