"""One step of gradient descent on shapes drawn at random, in single precision, beside JAX and PyTorch.

Prints a Markdown table. `step.py SEED` draws other shapes.
"""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from peers.flow import Flow
from peers.process import results_of
from programs import QUICK, Solution, solve, write_start

ACTIVATIONS = ["relu", "leaky-relu", "abs", "linear", "tanh", "erf", "sigmoid", "softplus", "gelu", "silu"]
SHAPES, STEP, CHECKED_STEPS = 10 if QUICK else 30, 1e-3, 3
# Of multiplications in a step, so that the table takes minutes.
MOST_WORK = 2e9
TIMED_SECONDS = 0.15


@dataclass
class Shape:
    rows: int
    dim: int
    particles: int
    batch: int
    activation: str
    loss: str

    def keys(self) -> list[str]:
        method = ["solver.method=euler"]
        if self.batch < self.rows:
            method = ["solver.method=sgd", f"solver.batch={self.batch}"]
        return [
            *(f"data.samples={self.rows}", f"data.dim={self.dim}", f"particles.count={self.particles}"),
            *(f"flow.activation={self.activation}", f"flow.loss={self.loss}", "data.test_samples=0"),
            *(*method, f"solver.step={STEP}", "solver.precision=single"),
        ]


def draw(seed: int) -> Iterator[Shape]:
    """Sizes are log-uniform. Each activation comes three times: on each loss, and then with small batches."""
    random = np.random.default_rng(seed)
    for index in range(SHAPES):
        rows = dim = particles = 10**9
        while rows * dim * particles > MOST_WORK:
            sizes = np.exp(random.uniform(np.log([100, 2, 8]), np.log([20_000, 800, 8000])))
            rows, dim, particles = map(int, sizes)
        batch = int(random.integers(8, 65)) if index % 3 == 2 else rows
        loss = "logistic" if index % 3 == 1 or index % 6 == 5 else "squared"
        yield Shape(rows, dim, particles, batch, ACTIVATIONS[index % len(ACTIVATIONS)], loss)


def own_run(shape: Shape, steps: int, repeats: int = 1) -> Solution:
    solution = solve(os.devnull, *shape.keys(), f"solver.until={steps * STEP}", repeats=repeats)
    assert solution is not None
    return solution


def own_seconds(shape: Shape) -> float:
    """From the difference of two runs, since each also takes the loss on all the rows at both ends."""
    idle, steps = own_run(shape, 1, repeats=3).seconds, 2
    while (seconds := own_run(shape, steps).seconds - idle) < max(TIMED_SECONDS, idle) / 2:
        steps *= 3
    return min(seconds, own_run(shape, steps, repeats=2).seconds - idle) / (steps - 1)


def peer_seconds(peer: Any, cases: list[tuple[Shape, Flow, list[float]]]) -> Iterator[float]:
    for shape, flow, expected in cases:
        train = peer.training(flow, shape.activation, shape.loss, shape.batch, STEP)
        function = train(CHECKED_STEPS)()
        if shape.batch == shape.rows:
            np.testing.assert_allclose(function, expected, atol=1e-5)

        def seconds(steps: int, train: Any = train) -> float:
            began = time.perf_counter()
            train(steps)
            return (time.perf_counter() - began) / steps

        steps = max(2, round(TIMED_SECONDS / seconds(CHECKED_STEPS)))
        yield min(seconds(steps) for _ in range(2))


def main(seed: int, scratch: Path) -> None:
    cases, ours = [], []
    for shape in draw(seed):
        flow = Flow.read(write_start(Path(os.devnull), [*shape.keys(), "output.kernel_points=1"], scratch))
        cases.append((shape, flow, own_run(shape, CHECKED_STEPS).function))
        ours.append(own_seconds(shape))
    theirs = [list(results_of(peer, peer_seconds, cases, single=True)) for peer in ("JAX", "PyTorch")]
    ratios = np.min(theirs, axis=0) / ours
    print("| Rows | Batch | d | Particles | Activation | Loss | rhoflow, ms | JAX | PyTorch | Ratio |")
    print("|---" * 10 + "|")
    for k in np.argsort(ratios):
        shape = cases[k][0]
        cells = [f"{size:,}" for size in (shape.rows, shape.batch, shape.dim, shape.particles)]
        cells += [shape.activation, shape.loss, *(f"{times[k] * 1e3:.3g}" for times in (ours, *theirs))]
        print(f"| {' | '.join(cells)} | {ratios[k]:.2f}× |")
    print(f"\nLeast {min(ratios):.2f}, most {max(ratios):.1f}, median {np.median(ratios):.2f}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(int(sys.argv[1]) if sys.argv[1:] else 0, Path(folder, "start.h5"))
