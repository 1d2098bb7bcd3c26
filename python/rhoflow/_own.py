"""The user's own models, and the code that goes with a run's keys."""

import contextlib
import numbers
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal

import numpy as np

from . import _core
from ._core import InputError
from ._derivatives import LIBRARIES, OfMeanField, OfNeuron, in_double_precision
from ._records import Array

StartingLaw = Callable[[Array], Any]
Observables = Mapping[str, Callable[[Array, Array], Any]]
Library = Literal["jax", "torch"]


def _require_function(name: str, value: object) -> None:
    if not callable(value):
        raise InputError(f"{name} must be a function, not a {type(value).__name__}")


class _Model:
    def __init__(self, start: StartingLaw, size: int, library: Library, name: str) -> None:
        _require_function("start", start)
        if not isinstance(size, numbers.Integral) or isinstance(size, bool) or not 1 <= size <= 1_000_000:
            raise InputError(f"size must be a whole number from 1 to 1000000, not {size!r}")
        if library not in LIBRARIES:
            raise InputError(f'library must be "jax" or "torch", not {library!r}')
        self.start: StartingLaw = start
        self.size: int = int(size)
        self.library: Library = library
        self.name: str = str(name)

    def __repr__(self) -> str:
        return f"<rhoflow.{type(self).__name__} {self.name} of size {self.size}, in {self.library}>"


def _name_of(*functions: object) -> str:
    names = [getattr(function, "__name__", "<lambda>") for function in functions]
    return ", ".join(name for name in names if name != "<lambda>") or "unnamed"


class Neuron(_Model):
    """A network of your own neurons: f(x) = Σ μ function(w, x), and dw/dt = E[r ∇_w function] − κw.

    Give it as `model=` to `run`, `limit`, `sweep`, `resume` or `open`. It is computed in double precision.

    Args:
        function: One neuron's output, from a particle w and one input x, in the operations of `library`. With
            several targets or the softmax loss it gives a number for each output. x has no bias input unless
            `data.bias` is true.
        start: Maps an m × size NumPy array of uniform numbers in (0, 1) to the m particles.
        size: How many numbers a particle has.
        library: "jax" or "torch", which batches and differentiates the function.
        name: What files call the model; by default the function's own name.
    """

    def __init__(
        self,
        function: Callable[[Any, Any], Any],
        start: StartingLaw,
        size: int,
        library: Library = "jax",
        *,
        name: str | None = None,
    ) -> None:
        _require_function("function", function)
        super().__init__(start, size, library, name or _name_of(function))
        self.function = function
        self._derivatives = OfNeuron(function, library)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.function, self.start, self.size, self.library), {"name": self.name}


class MeanField(_Model):
    """Particles in your own potentials: Φ(w) = V(w) + Σ μ′ U(w, w′), and dw/dt = ∇Φ(w) − κw.

    It has no data. Its loss is the energy −Σ μ V − ½ Σ Σ μ μ′ U, which may be negative.

    Args:
        V: The potential of one particle, or None for 0.
        U: The interaction of two particles, or None for 0. The flow descends J if it is symmetric.
        start, size, library, name: As for `Neuron`.
        self_interaction: Whether the sum has the term w′ = w. Turn it off if U or its gradient is
            singular there.
    """

    def __init__(
        self,
        V: Callable[[Any], Any] | None,
        U: Callable[[Any, Any], Any] | None,
        start: StartingLaw,
        size: int,
        library: Library = "jax",
        self_interaction: bool = True,
        *,
        name: str | None = None,
    ) -> None:
        for label, function in {"V": V, "U": U}.items():
            if function is not None:
                _require_function(label, function)
        super().__init__(start, size, library, name or _name_of(V, U))
        self.V, self.U, self.self_interaction = V, U, bool(self_interaction)
        self._derivatives = OfMeanField(V, U, library)

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = self.V, self.U, self.start, self.size, self.library, self.self_interaction
        return type(self), arguments, {"name": self.name}


Model = Neuron | MeanField


def _called(function: Callable[..., Any], *arrays: Array) -> Array:
    """On NumPy's arrays, which JAX takes too. PyTorch's functions refuse them, and then get tensors."""
    with in_double_precision():
        try:
            found = function(*arrays)
        except TypeError as error:
            if "torch" not in sys.modules or "Tensor" not in str(error):
                raise
            found = function(*map(sys.modules["torch"].from_numpy, arrays))
        values = np.asarray(found.detach() if hasattr(found, "detach") else found)
    if values.dtype.kind not in "biuf":
        raise ValueError(f"it must give real numbers, not {type(found).__name__} of {values.dtype}")
    return values.astype(np.float64, order="C")


class Code:
    """What one call was given. The library refers to it weakly, so each output that may need it holds it."""

    def __init__(
        self, model: Model | None = None, start: StartingLaw | None = None, observe: Observables | None = None
    ) -> None:
        if model is not None and not isinstance(model, Neuron | MeanField):
            raise InputError(
                f"model must be a rhoflow.Neuron or a rhoflow.MeanField, not a {type(model).__name__}"
            )
        if observe is not None and not (
            isinstance(observe, Mapping) and all(isinstance(n, str) for n in observe)
        ):
            raise InputError("observe must be a dictionary of names and functions")
        self.model, self.start, self.observe = model, start, dict(observe or {})
        for name, function in self.observe.items():
            _require_function(f'observe["{name}"]', function)
        if start is not None:
            _require_function("start", start)
        self._failure: BaseException | None = None
        kind = "" if model is None else "neuron" if isinstance(model, Neuron) else "mean-field"
        self.own = _core.own(self, kind, start is not None, list(self.observe))

    def draw(self, uniforms: Array) -> Array:
        shape = uniforms.shape
        law = self.start or (self.model and self.model.start)
        assert law
        particles = _called(law, uniforms)
        if particles.shape != shape and (shape[1], particles.shape) != (1, shape[:1]):
            raise ValueError(f"start(u) must have the shape of u, {shape}, and has {particles.shape}")
        return particles.reshape(shape)

    def measure(self, name: str, particles: Array, mass: Array) -> Array:
        return _called(self.observe[name], particles, mass)

    def keep_failure(self, error: BaseException) -> str:
        """Returns the words that the library passes on."""
        self._failure = error
        if self.model and self.model.library == "jax":
            if re.search("Tensor, not .*Tracer", str(error)):
                error.add_note('A function in PyTorch needs library="torch".')
            elif re.match("Tracer.*Conversion|Concretization", type(error).__name__):
                error.add_note("Use jax.numpy in place of numpy or math, and jnp.where in place of if.")
        return self._words()

    @contextlib.contextmanager
    def raising_own_errors(self) -> Iterator[None]:
        """Raises the user's own exception if it left no result, or is one such as SystemExit."""
        try:
            yield
        except (InputError, RuntimeError) as error:
            if self._failure is None or self._words() not in str(error):
                raise
            self._failure.add_note(str(error).partition(self._words())[0].rstrip(": "))
            raise self._failure from None
        if self._failure is not None and not isinstance(self._failure, Exception):
            raise self._failure

    def _words(self) -> str:
        first_line = str(self._failure).strip().partition("\n")[0]
        return f"{type(self._failure).__name__}: {first_line}"
