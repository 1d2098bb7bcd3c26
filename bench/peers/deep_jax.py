"""A deep network in jitted JAX, with Diffrax's adaptive methods."""

from collections.abc import Callable, Iterator
from typing import Any

import diffrax
import jax
import numpy as np
from programs import Array

from peers.deep import Network


def _flow(network: Network) -> tuple[Callable[..., Any], Callable[..., Any], Any, Any]:
    activation = {"relu": jax.nn.relu, "tanh": jax.numpy.tanh}[network.activation]
    # As arguments and not constants, which XLA would be slow to fold.
    rows = jax.device_put((network.first_signal(), network.targets))

    def function(weights: Any, rows: Any) -> Any:
        return network.function(weights, rows[0], activation)

    velocity = jax.grad(
        lambda weights, rows: -network.rate / 2 * ((function(weights, rows) - rows[1]) ** 2).mean()
    )
    return function, velocity, jax.device_put(network.weights), rows


def descent(network: Network, step: float) -> Callable[[int], Array]:
    function, velocity, start, rows = _flow(network)

    @jax.jit
    def descend(steps: int, start: Any, rows: Any) -> Any:
        def advance(_: int, weights: Any) -> Any:
            return jax.tree.map(lambda w, v: w + step * v, weights, velocity(weights, rows))

        return function(jax.lax.fori_loop(0, steps, advance, start), rows)

    return lambda steps: np.asarray(descend(steps, start, rows))


def integrators(network: Network, until: float) -> Iterator[Callable[[float], Array]]:
    function, velocity, start, rows = _flow(network)
    term = diffrax.ODETerm(lambda _, weights, rows: velocity(weights, rows))
    for method in (diffrax.Tsit5(), diffrax.Bosh3()):

        def integrate(tolerance: float, start: Any, rows: Any, method: Any = method) -> Any:
            control = diffrax.PIDController(rtol=tolerance, atol=tolerance)
            path = diffrax.diffeqsolve(
                term,
                method,
                0,
                until,
                None,
                start,
                rows,
                stepsize_controller=control,
                max_steps=8000,
                throw=False,
            )
            return function(jax.tree.map(lambda values: values[-1], path.ys), rows)

        compiled = jax.jit(integrate).lower(np.float64(1), start, rows).compile()
        yield lambda tolerance, call=compiled: np.asarray(call(np.float64(tolerance), start, rows))
