"""PyTorch: gradients by hand rather than by autograd, and torch.compile where it gains."""

import os
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

from .flow import Flow, Integrator, Training, Weights

torch.set_grad_enabled(False)

CACHED_NUMBERS = 1 << 20
REAL = torch.float64 if os.environ["JAX_ENABLE_X64"] == "1" else torch.float32
tensor = partial(torch.tensor, dtype=REAL)


def of_rows(x: Any, y: Any, inner: Any, outer: Any) -> Any:
    values = torch.relu_(inner @ x.T)
    residual = y - outer @ values / len(outer)
    return values.sign_() @ (residual[:, None] * x)


def of_population(x: Any, y: Any, inner: Any, outer: Any) -> Any:
    sources = torch.vstack([x, inner])
    norms = torch.linalg.norm(sources, dim=1)
    units = sources / norms[:, None]
    weights = norms * torch.cat([y, -outer / len(outer)]) / (2 * np.pi)
    own = units[len(y) :]
    cosines = (-own @ units.T).clamp_(-1, 1)
    sines = (1 - cosines * cosines).sqrt_() @ weights
    return cosines.acos_() @ (weights[:, None] * units) + sines[:, None] * own


def variants(flow: Flow) -> list[Callable[[Any, Any], Any]]:
    kernel = of_population if flow.is_population else of_rows
    rows = (
        len(flow.y) if flow.is_population else max(32, flow.x.shape[1], CACHED_NUMBERS // len(flow.start[1]))
    )
    parts = list(zip(tensor(flow.x).split(rows), tensor(flow.y).split(rows), strict=True))
    share = 1 if flow.is_population else 1 / len(flow.y)

    def velocity(gradients: Callable[..., Any], inner: Any, outer: Any) -> Any:
        pull = gradients(*parts[0], inner, outer)
        for part in parts[1:]:
            pull += gradients(*part, inner, outer)
        rise = (pull * inner).sum(dim=1).mul_(share)
        pull *= share * outer[:, None]
        return (pull - flow.decay * inner, rise - flow.decay * outer) if flow.decay else (pull, rise)

    return [partial(velocity, gradients) for gradients in (kernel, torch.compile(kernel, dynamic=False))]


def velocities(flow: Flow) -> list[Callable[[], Weights]]:
    return [partial(velocity, *map(tensor, flow.start)) for velocity in variants(flow)]


def fastest_velocity(flow: Flow) -> Callable[[Any, Any], Any]:
    start = tuple(map(tensor, flow.start))
    return min(variants(flow), key=lambda velocity: min(timeit.repeat(lambda: velocity(*start), number=1)))


def descent(flow: Flow) -> Integrator:
    velocity = fastest_velocity(flow)

    def integrate(start: Weights, duration: float, step: float) -> Weights:
        inner, outer = map(tensor, start)
        for _ in range(round(duration / step)):
            pull, rise = velocity(inner, outer)
            inner.add_(pull, alpha=step)
            outer.add_(rise, alpha=step)
        return inner.numpy(force=True), outer.numpy(force=True)

    return integrate


ACTIVATIONS: dict[str, Callable[..., Any]] = {
    "leaky-relu": torch.nn.functional.leaky_relu,
    "abs": torch.abs,
    "linear": lambda z: z,
    "erf": torch.erf,
}


def training(flow: Flow, activation: str, loss: str, batch: int, step: float) -> Training:
    """By autograd."""
    sigma = ACTIVATIONS.get(activation) or getattr(torch.nn.functional, activation)
    x, y, batches = tensor(flow.x), tensor(flow.y), torch.tensor(flow.batches(batch))

    def function(weights: list[Any], rows: Any) -> Any:
        return sigma(rows @ weights[0].T) @ weights[1] / len(weights[1])

    def train(steps: int) -> Callable[[], Any]:
        weights = [tensor(part, requires_grad=True) for part in flow.start]
        for number in range(steps):
            rows = batches[number % len(batches)] if batch < len(y) else slice(None)
            with torch.enable_grad():
                values, targets = function(weights, x[rows]), y[rows]
                losses = (
                    (targets - values) ** 2 / 2
                    if loss == "squared"
                    else torch.nn.functional.softplus(-targets * values)
                )
                gradient = torch.autograd.grad(losses.mean(), weights)
            for part, slope in zip(weights, gradient, strict=True):
                part.sub_(slope, alpha=step * len(weights[1]))
        return partial(function, weights, x)

    return train
