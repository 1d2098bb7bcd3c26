"""Whole commands for deep limits, beside the released program and beside float32 JAX. Prints Markdown tables.

JAX gets the cheapest width, step and number of networks whose error in the worst frame is half of rhoflow's
bar. Its variance, the bias of its width and that of its steps are measured on narrow networks and scaled.
"""

import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import jax
import jax.numpy as jnp
import numpy as np
from limit import RELEASED, rms, seek, worst_bar
from programs import PROGRAM, Array, real_problems

TEN_ROWS = [
    "data.samples=10",
    "network.hidden=[1,1,1]",
    "flow.activation=tanh",
    "solver.method=euler",
    "solver.step=0.1",
    "solver.until=5",
]
UNTIL, FINEST_STEPS = 10, 1600
ACTIVATIONS = {"tanh": (jnp.tanh, 1.0), "relu": (jax.nn.relu, 2**0.5)}


@partial(jax.jit, static_argnames=("name", "width", "steps", "stages"))
def train(
    key: Any, rows: Any, targets: Any, fresh: Any, *, name: str, width: int, steps: int, stages: int
) -> Any:
    """f on the rows and the fresh points after each step, by Euler's or the midpoint method."""
    activation, gain = ACTIVATIONS[name]

    def function(weights: Any, inputs: Any) -> Any:
        for layer in weights[:-1]:
            inputs = activation(gain / inputs.shape[1] ** 0.5 * (inputs @ layer))
        return gain / width * (inputs @ weights[-1])

    def loss(weights: Any) -> Any:
        values = function(weights, rows)
        return ((values - targets) ** 2).mean() / 2, values

    def moved(weights: Any, at: Any, step: float) -> Any:
        gradient, values = jax.grad(loss, has_aux=True)(at)
        return [each - step * width * slope for each, slope in zip(weights, gradient, strict=True)], values

    def advance(weights: Any, _: None) -> Any:
        after, values = moved(weights, weights, UNTIL / steps / stages)
        after = moved(weights, after, UNTIL / steps)[0] if stages == 2 else after
        return after, jnp.concatenate([values, function(weights, fresh)])

    shapes = [(rows.shape[1], width), (width, width), (width,)]
    start = [
        jax.random.normal(part, shape) for part, shape in zip(jax.random.split(key, 3), shapes, strict=True)
    ]
    return jax.lax.scan(advance, start, length=steps + 1)[1]


def seconds_of(call: Callable[[], Any]) -> float:
    call()
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def cheapest_in_jax(name: str, path: Path) -> tuple[float, str]:
    with h5py.File(path) as file:
        data = [jnp.float32(file[key][:]) for key in ("data/inputs", "data/targets", "limit/fresh_points")]
        times = file["time"][:]
        limit = np.hstack([file["limit/function"][:], file["limit/fresh_function"][:]])
    goal, count = worst_bar(path) / 2, len(data[1])

    def run(seed: int, width: int, steps: int, stages: int) -> Array:
        path = np.asarray(
            train(jax.random.key(seed), *data, name=name, width=width, steps=steps, stages=stages)
        )
        grid = np.linspace(0, UNTIL, steps + 1)
        return np.array([np.interp(times, grid, values) for values in path.T]).T

    def squares(errors: Array) -> Array:
        """In each frame, on the rows and at the fresh points."""
        return np.hstack([(part**2).mean(axis=1) for part in np.split(errors, [count], axis=1)])

    narrow = 64
    ensemble = np.array([run(seed, narrow, 200, 2) for seed in range(48)])
    finest = [run(seed, narrow, FINEST_STEPS, 2) for seed in range(3)]
    of_steps = {
        (steps, stages): np.mean(
            [run(seed, narrow, steps, stages) - fine for seed, fine in enumerate(finest)], 0
        )
        for steps, stages in [(100, 2), (200, 2), (400, 2), (100, 1), (200, 1), (400, 1), (800, 1)]
    }
    variance = narrow * squares(ensemble.std(axis=0, ddof=1))
    of_width = narrow * (ensemble.mean(axis=0) - of_steps[200, 2] - limit)
    choices = []
    for width in (128, 256, 512, 1024, 2048, 4096):
        timed = {steps: seconds_of(partial(run, 0, width, steps, 1)) for steps in (4, 16)}
        per_step = (timed[16] - timed[4]) / 12
        for (steps, stages), bias in of_steps.items():
            room = goal**2 - squares(bias + of_width / width)
            if (room > 0).all():
                networks = int(np.ceil((variance / width / room).max()))
                words = f"{networks} of width {width}, {steps} {'midpoint ' * (stages == 2)}steps"
                choices.append((networks * steps * stages * per_step, words))
    return min(choices, default=(np.inf, "none"))


def released_to(goal: float, keys: list[str], path: Path) -> tuple[float, float]:
    """Its accuracy is an rms over the frames, so it is asked for more until the worst frame holds."""
    accuracy = goal
    while True:
        seconds = seek(RELEASED, keys, accuracy, path)
        with h5py.File(path) as file:
            bar = worst_bar(path) / rms(file["data/targets"][:])
        if bar <= goal:
            return seconds, bar
        accuracy *= 0.85


def main(folder: Path) -> None:
    own, released = folder / "own.h5", folder / "released.h5"
    print("| Problem | Accuracy | rhoflow | Peer | Ratio |\n|---|---|---|---|---|")
    for seed in (0, 1, 2):
        keys = [*TEN_ROWS, f"seed={seed}", f"data.seed={seed}"]
        ours, cells = seek(PROGRAM, keys, 0.025, own), " | "
        if seed == 0:
            theirs, bar = released_to(0.025, keys, released)
            cells = f"0.2.0: {theirs:.3g} s, to {bar:.2g} | {theirs / ours:.0f}×"
        print(f"| Ten rows, seed {seed} | 0.025 | {ours:.2g} s | {cells} |")
        print(f"| Ten rows, seed {seed} | 0.005 | {seek(PROGRAM, keys, 5e-3, own):.2g} s | | |", flush=True)
    images = [*real_problems(Path(os.environ["RHOFLOW_DATA"]))["MNIST"], "network.hidden=[1,1]"]
    for name in ACTIVATIONS:
        ours = seek(PROGRAM, [*images, f"flow.activation={name}", f"solver.until={UNTIL}"], 0.02, own)
        theirs, how = cheapest_in_jax(name, own)
        cells = f"{ours:.3g} s | JAX: {theirs:.3g} s ({how}) | {theirs / ours:.1f}×"
        print(f"| 200 images, {name} | 0.02 | {cells} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
