"""Batches and differentiates a user's function of single particles, with JAX or with PyTorch.

Every method takes and returns NumPy arrays of doubles. bindings/own.cpp calls them, on blocks of a run.
"""

import contextlib
import functools
import importlib
import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from ._core import InputError
from ._records import Array

Function = Callable[..., Any]


def in_double_precision() -> contextlib.AbstractContextManager[Any]:
    """JAX rounds to single precision unless it is told not to. This tells it, for this thread only."""
    jax = sys.modules.get("jax")
    return contextlib.nullcontext() if jax is None else jax.enable_x64(True)


def _imported(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise InputError(f'library="{name}" needs that package: pip install {name}') from error


class _Jax:
    def __init__(self) -> None:
        jax = _imported("jax")
        self.vmap, self.vjp, self.grad, self.compiled, self.numbers = (
            jax.vmap,
            jax.vjp,
            jax.grad,
            jax.jit,
            jax.numpy,
        )
        self._trace = jax.eval_shape

    def call(self, function: Function, *arrays: Any) -> Any:
        """JAX takes an index past the end as the last. NumPy refuses it, so its arrays are tried first."""
        try:
            with np.errstate(all="ignore"):
                self._trace(lambda: function(*(np.zeros(array.shape) for array in arrays)))
        except IndexError:
            raise
        except Exception:  # The function may need JAX's own arrays, and any fault shows again below.
            pass
        return function(*arrays)

    def take(self, array: Array) -> Any:
        return array

    def real(self, value: Any) -> Any:
        return self.numbers.asarray(value) * np.float64(1)


class _Torch:
    def __init__(self) -> None:
        torch = self.numbers = _imported("torch")
        self.vmap, self.vjp, self.grad, self.take = (
            torch.func.vmap,
            torch.func.vjp,
            torch.func.grad,
            torch.from_numpy,
        )

    def call(self, function: Function, *arrays: Any) -> Any:
        return function(*arrays)

    def compiled(self, function: Function, static_argnums: object = ()) -> Function:
        return function

    def real(self, value: Any) -> Any:
        torch = self.numbers
        value = value if torch.is_tensor(value) else torch.as_tensor(np.asarray(value))
        return value if value.is_complex() else value.double()


LIBRARIES = {"jax": _Jax, "torch": _Torch}


def _on_arrays(method: Function) -> Function:
    """Hands the method its library's arrays, and gives back NumPy's."""

    @functools.wraps(method)
    def wrapped(self: "_Derivatives", *arguments: Any) -> Any:
        with in_double_precision():
            given = (self.library.take(each) if isinstance(each, np.ndarray) else each for each in arguments)
            found = method(self, *given)
            return tuple(map(_as_numpy, found)) if isinstance(found, tuple) else _as_numpy(found)

    return wrapped


def _as_numpy(value: Any) -> Any:
    if callable(value):
        return value
    return np.ascontiguousarray(value.detach() if hasattr(value, "detach") else value, np.float64)


class _Derivatives:
    def __init__(self, library: str) -> None:
        self.library: Any = LIBRARIES[library]()

    def _numbers(self, what: str, value: Any, count: int) -> Any:
        """The `count` real numbers that the user's function has to give."""
        if value is None:
            raise ValueError(f"{what} returned None")
        value = self.library.real(value)
        if "complex" in str(value.dtype):
            raise ValueError(f"{what} must be real, not {value.dtype}")
        if math.prod(value.shape) != count:
            wanted = "one number" if count == 1 else f"a number for each of the {count} outputs"
            raise ValueError(f"{what} must give {wanted}, and gave the shape {tuple(value.shape)}")
        return value.reshape(count)


class OfNeuron(_Derivatives):
    def __init__(self, function: Function, library: str) -> None:
        super().__init__(library)
        vmap, vjp, grad, compiled = (
            getattr(self.library, name) for name in ("vmap", "vjp", "grad", "compiled")
        )

        def one(w: Any, x: Any, count: int) -> Any:
            return self._numbers("function(w, x)", self.library.call(function, w, x), count)

        def network(w: Any, mass: Any, x: Any, count: int) -> Any:
            """The outputs of each input in turn."""
            return mass @ vmap(lambda each: vmap(lambda row: one(each, row, count))(x).reshape(-1))(w)

        def forward(w: Any, mass: Any, x: Any, count: int) -> Any:
            return vjp(lambda moved: network(moved, mass, x, count), w)

        def gradients(w: Any, x: Any, weights: Any) -> Any:
            return forward(w, self.library.numbers.ones_like(w[:, 0]), x, len(weights) // len(x))[1](weights)[
                0
            ]

        def jacobian(w: Any, x: Any, seed: Any) -> Any:
            slope = grad(lambda each, row: one(each, row, len(seed)) @ seed)
            return vmap(lambda row: vmap(lambda each: slope(each, row))(w))(x)

        self._network, self._forward = (
            compiled(network, static_argnums=3),
            compiled(forward, static_argnums=3),
        )
        self._backward = compiled(lambda pull_back, mass, residuals: pull_back(residuals)[0] / mass[:, None])
        self._gradients, self._jacobian = compiled(gradients), compiled(jacobian)

    @_on_arrays
    def outputs(self, w: Any, mass: Any, x: Any, count: int) -> Any:
        return self._network(w, mass, x, count)

    @_on_arrays
    def gradients(self, w: Any, x: Any, weights: Any) -> Any:
        return self._gradients(w, x, weights)

    @_on_arrays
    def jacobian(self, w: Any, x: Any, seed: Any) -> Any:
        return self._jacobian(w, x, seed)

    @_on_arrays
    def forward(self, w: Any, mass: Any, x: Any, count: int) -> Any:
        """f, and the function that takes the residuals to the gradients."""
        function, pull_back = self._forward(w, mass, x, count)
        return function, functools.partial(self.backward, pull_back, mass)

    @_on_arrays
    def backward(self, pull_back: Any, mass: Any, residuals: Any) -> Any:
        return self._backward(pull_back, mass, residuals)


class OfMeanField(_Derivatives):
    """Each method gives a value and a gradient for each row of `at`."""

    def __init__(self, V: Function | None, U: Function | None, library: str) -> None:
        super().__init__(library)
        vmap, numbers = self.library.vmap, self.library.numbers

        def own(w: Any) -> Any:
            return self._numbers("V(w)", 0.0 if V is None else self.library.call(V, w), 1)[0]

        def pair(w: Any, w2: Any) -> Any:
            return self._numbers("U(w, w2)", 0.0 if U is None else self.library.call(U, w, w2), 1)[0]

        def summed(w: Any, sources: Any, mass: Any) -> Any:
            return mass @ vmap(lambda w2: pair(w, w2))(sources)

        def with_gradients(values: Function, at: Any) -> Any:
            found, pull_back = self.library.vjp(values, at)
            return found, pull_back(numbers.ones_like(found))[0]

        def interaction(at: Any, sources: Any, mass: Any) -> Any:
            return with_gradients(vmap(lambda w: summed(w, sources, mass)), at)

        # A NaN at w = w2 would reach the gradient even if it were masked. So in its own sum each particle is
        # replaced by a neighbour, with mass 0.
        def with_others(at: Any, mass: Any) -> Any:
            places, neighbours = numbers.arange(len(at)), numbers.roll(at, 1, 0)

            def row(w: Any, place: Any, neighbour: Any) -> Any:
                is_own = places == place
                return summed(
                    w, numbers.where(is_own[:, None], neighbour, at), numbers.where(is_own, 0.0, mass)
                )

            return with_gradients(lambda moved: vmap(row)(moved, places, neighbours), at)

        self._potential = self.library.compiled(lambda at: with_gradients(vmap(own), at))
        self._interaction, self._with_others = map(self.library.compiled, (interaction, with_others))

    @_on_arrays
    def potential(self, at: Any) -> Any:
        return self._potential(at)

    @_on_arrays
    def interaction(self, at: Any, sources: Any, mass: Any) -> Any:
        return self._interaction(at, sources, mass)

    @_on_arrays
    def interaction_with_others(self, at: Any, mass: Any) -> Any:
        return self._with_others(at, mass)
