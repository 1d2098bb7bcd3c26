"""The processor time of a run of a user's model, over that of its own jitted gradients alone.

    PYTHONPATH=build/python python bench/own_model.py [STEPS]

Each problem takes the same steps of gradient descent twice: by `rhoflow.run`, in memory with 5 frames, and by
a Python loop over one jitted `value_and_grad` of the whole objective. Both are compiled beforehand, and the
two alternate three times. The times are the least of those.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import ndtri

import rhoflow

STEP = 0.05


def dense(w: Any, x: Any) -> Any:
    return w[-1] * jnp.tanh(w[:-1] @ x)


def gated(w: Any, x: Any) -> Any:
    return w[-1] * (w[:20] @ x) * jax.nn.sigmoid(w[20:40] @ x)


def pooled(w: Any, x: Any) -> Any:
    return w[4] * jnp.tanh(w[0] * x[:-2] + w[1] * x[1:-1] + w[2] * x[2:] + w[3]).mean()


def repulsion(w: Any, w2: Any) -> Any:
    return -jnp.exp(-((w - w2) ** 2).sum() / 2)


def well(w: Any) -> Any:
    return -(w @ w) / 2


Problem = tuple[rhoflow.Neuron | rhoflow.MeanField, int, dict[str, Any], Callable[[Any], Any]]


def of_neuron(function: Callable[..., Any], size: int, count: int, rows: int, dim: int) -> Problem:
    inputs = np.random.default_rng(0).normal(size=(rows, dim)) / np.sqrt(dim)
    targets = np.sin(3 * inputs[:, 0])

    def loss(w: Any, x: Any, y: Any) -> Any:
        outputs = jax.vmap(jax.vmap(function, (None, 0)), (0, None))(w, x).mean(0)
        return ((y - outputs) ** 2).mean() / 2

    gradient, x, y = jax.jit(jax.value_and_grad(loss)), jnp.asarray(inputs), jnp.asarray(targets)
    arrays = {"inputs": inputs, "targets": targets}
    return rhoflow.Neuron(function, ndtri, size), count, arrays, lambda w: gradient(w, x, y)


def of_mean_field(size: int, count: int) -> Problem:
    # With the sources held fixed, the backward pass has half the work.
    def energy(w: Any) -> Any:
        pairs = jax.vmap(jax.vmap(repulsion, (None, 0)), (0, None))(w, jax.lax.stop_gradient(w))
        return -jax.vmap(well)(w).mean() - pairs.mean()

    return rhoflow.MeanField(well, repulsion, ndtri, size), count, {}, jax.jit(jax.value_and_grad(energy))


def compare(problem: Problem, steps: int) -> tuple[float, float]:
    model, count, arrays, gradient = problem
    keys = {"particles.count": count, "solver.step": STEP, "output.frames": 5}

    def by_rhoflow(steps: int) -> Any:
        return rhoflow.run(keys | {"solver.steps": steps}, model=model, output=False, **arrays)[
            "measure/weights"
        ]

    def by_hand(w: Any, steps: int) -> Any:
        for _ in range(steps):
            w = w - STEP * count * gradient(w)[1]
        return np.asarray(w)

    start = jnp.asarray(by_rhoflow(1)[0])
    by_hand(start, 1)
    seconds = []
    for _ in range(3):
        first, own, second = time.process_time(), by_rhoflow(steps)[-1], time.process_time()
        plain = by_hand(start, steps)
        seconds.append((second - first, time.process_time() - second))
        np.testing.assert_allclose(own, plain, atol=1e-10)
    return tuple(np.min(seconds, axis=0))


def main() -> None:
    jax.config.update("jax_enable_x64", True)
    steps = int(sys.argv[1]) if sys.argv[1:] else 30
    problems = {
        "tanh, m = 2,048, n = 2,000, d = 50": of_neuron(dense, 51, 2048, 2000, 50),
        "gated, m = 2,048, n = 2,000, d = 20": of_neuron(gated, 41, 2048, 2000, 20),
        "convolution, m = 512, n = 500, d = 16": of_neuron(pooled, 5, 512, 500, 16),
        "Gaussian U, m = 2,048, size 2": of_mean_field(2, 2048),
    }
    print(f"{'':40}{'rhoflow':>9}{'JAX':>9}{'ratio':>7}")
    for name, problem in problems.items():
        own, plain = compare(problem, steps)
        print(f"{name:40}{own:8.2f}s{plain:8.2f}s{own / plain:7.2f}", flush=True)


if __name__ == "__main__":
    main()
