"""JAX and Diffrax: each solve is one compiled loop."""

from collections.abc import Callable
from functools import partial
from typing import Any

import diffrax
import jax
import jax.numpy as jnp
import numpy as np

from .flow import Flow, Integrator, Training, Weights


def sampled_gradients(x: Any, y: Any, inner: Any, outer: Any, rows: int) -> Any:
    def of_rows(x_part: Any, y_part: Any) -> Any:
        heights = inner @ x_part.T
        residual = (y_part - outer @ jnp.maximum(heights, 0) / len(outer)) / len(y)
        return (heights > 0).astype(x.dtype) @ (residual[:, None] * x_part)

    if len(y) <= rows or len(y) % rows:
        return of_rows(x, y)
    parts = x.reshape(-1, rows, x.shape[1]), y.reshape(-1, rows)
    return jax.lax.scan(lambda total, part: (total + of_rows(*part), None), jnp.zeros_like(inner), parts)[0]


def population_gradients(x: Any, y: Any, inner: Any, outer: Any, rows: int) -> Any:
    del rows
    sources = jnp.vstack([x, inner])
    norms = jnp.linalg.norm(sources, axis=1)
    units = sources / norms[:, None]
    weights = norms * jnp.concatenate([y, -outer / len(outer)]) / (2 * np.pi)
    own = units[len(y) :]
    cosines = jnp.clip(-own @ units.T, -1, 1)
    return (
        jnp.arccos(cosines) @ (weights[:, None] * units) + (jnp.sqrt(1 - cosines**2) @ weights)[:, None] * own
    )


def velocity_of(flow: Flow, rows: int = 200) -> Callable[[Any], Any]:
    """Long samples are scanned `rows` at a time, which keeps the activations in the cache."""
    gradients = population_gradients if flow.is_population else sampled_gradients

    def velocity(weights: Any) -> Any:
        inner, outer = weights
        pull = gradients(jnp.asarray(flow.x), jnp.asarray(flow.y), inner, outer, rows)
        return outer[:, None] * pull - flow.decay * inner, (pull * inner).sum(axis=1) - flow.decay * outer

    return velocity


def velocities(flow: Flow) -> list[Callable[[], Weights]]:
    start = jax.device_put(flow.start)

    def evaluate(velocity: Callable[[Any], Any]) -> Any:
        return jax.block_until_ready(velocity(start))

    return [partial(evaluate, jax.jit(velocity_of(flow, rows))) for rows in (25, 200, len(flow.y))]


def compiled(integrate: Callable[..., Any]) -> Integrator:
    jitted = jax.jit(integrate)
    return lambda start, duration, setting: jax.device_get(jitted(start, float(duration), float(setting)))


def descent(flow: Flow) -> Integrator:
    velocity = velocity_of(flow)

    def integrate(start: Any, duration: Any, step: Any) -> Any:
        def update(_: Any, weights: Any) -> Any:
            return jax.tree.map(lambda part, change: part + step * change, weights, velocity(weights))

        return jax.lax.fori_loop(0, jnp.round(duration / step).astype(int), update, start)

    return compiled(integrate)


def adaptive(flow: Flow, velocity: Callable[[Any], Any] | None = None) -> dict[str, Integrator]:
    velocity = velocity or velocity_of(flow)

    def integrate(pair: Any, start: Any, duration: Any, tolerance: Any) -> Any:
        solution = diffrax.diffeqsolve(
            diffrax.ODETerm(lambda _t, weights, _args: velocity(weights)),
            pair,
            t0=0.0,
            t1=duration,
            dt0=None,
            y0=start,
            stepsize_controller=diffrax.PIDController(rtol=tolerance, atol=tolerance),
            adjoint=diffrax.ForwardMode(),
            max_steps=None,
        )
        return jax.tree.map(lambda part: part[-1], solution.ys)

    pairs = diffrax.Bosh3(), diffrax.Tsit5()
    return {type(pair).__name__: compiled(partial(integrate, pair)) for pair in pairs}


def hermite_flow(flow: Flow, terms: int) -> Integrator:
    """tanh neurons and a ReLU teacher on the Gaussian, by autodiff of Mehler's series of the loss."""
    nodes, fine = np.linspace(-9, 9, 4 * terms + 41), np.linspace(-12, 12, 48_001)

    def basis(points: Any) -> Any:
        norms = np.sqrt(np.cumprod([1.0, *range(1, terms)]))
        weights = np.exp(-(points**2) / 2)
        return (
            np.polynomial.hermite_e.hermevander(points, terms - 1)
            / norms
            * (weights / weights.sum())[:, None]
        )

    lengths = np.linalg.norm(flow.x, axis=1)
    teacher = np.outer(flow.y * lengths, np.maximum(fine, 0) @ basis(fine))

    def overlap(first: Any, second: Any, cosines: Any) -> Any:
        total = 0
        for n in reversed(range(1, terms, 2)):  # tanh is odd.
            total = total * cosines**2 + first[:, n, None] * second[:, n]
        return (total * cosines).sum()

    def loss(weights: Any) -> Any:
        inner, outer = weights
        norms = jnp.linalg.norm(inner, axis=1, keepdims=True)
        units, series = inner / norms, outer[:, None] / len(outer) * (jnp.tanh(norms * nodes) @ basis(nodes))
        return overlap(series, series, units @ units.T) / 2 - overlap(
            series, teacher, units @ (flow.x.T / lengths)
        )

    return adaptive(flow, jax.grad(lambda weights: -len(weights[1]) * loss(weights)))["Tsit5"]


ACTIVATIONS: dict[str, Callable[..., Any]] = {
    "relu": jax.nn.relu,
    "leaky-relu": jax.nn.leaky_relu,
    "abs": jnp.abs,
    "linear": lambda z: z,
    "tanh": jnp.tanh,
    "erf": jax.lax.erf,
    "sigmoid": jax.nn.sigmoid,
    "softplus": jax.nn.softplus,
    "gelu": partial(jax.nn.gelu, approximate=False),
    "silu": jax.nn.silu,
}


def training(flow: Flow, activation: str, loss: str, batch: int, step: float) -> Training:
    """By `jax.grad`, with the whole loop compiled."""

    def function(weights: Any, x: Any) -> Any:
        return ACTIVATIONS[activation](x @ weights[0].T) @ weights[1] / len(weights[1])

    def mean_loss(weights: Any, x: Any, y: Any) -> Any:
        values = function(weights, x)
        return ((y - values) ** 2 / 2 if loss == "squared" else jax.nn.softplus(-y * values)).mean()

    @jax.jit
    def descend(steps: int, start: Any, x: Any, y: Any, batches: Any) -> Any:
        def update(number: Any, weights: Any) -> Any:
            rows = batches[number % len(batches)]
            gradient = jax.grad(mean_loss)(weights, *((x[rows], y[rows]) if batch < len(y) else (x, y)))
            return jax.tree.map(lambda part, slope: part - step * len(start[1]) * slope, weights, gradient)

        return jax.lax.fori_loop(0, steps, update, start)

    arrays = jax.device_put((flow.start, flow.x, flow.y, flow.batches(batch)))

    def train(steps: int) -> Callable[[], Any]:
        return partial(jax.jit(function), jax.block_until_ready(descend(steps, *arrays)), arrays[1])

    return train
