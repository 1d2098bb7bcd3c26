"""A whole default run on the smooth population, beside a Hermite series in JAX. Prints a Markdown table.

The peer takes the fewest terms, and then the loosest tolerance, at which f is as accurate as rhoflow's.
"""

import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from peers.flow import Flow, Weights
from peers.process import results_of
from programs import Array, run_to

UNTIL = 100
SHAPES = [(128, 128), (20, 400)]


def read(path: Path) -> tuple[Flow, Weights]:
    with h5py.File(path) as file:
        inner, outer = file["measure/inner"], file["measure/outer"]
        weights = file["teacher/outer"][:] * file["teacher/mass"][:]
        return Flow(file["teacher/inner"][:], weights, (inner[0], outer[0])), (inner[-1], outer[-1])


def function(weights: Weights) -> Array:
    points = np.random.default_rng(0).standard_normal((weights[0].shape[1], 1000))
    return weights[1] @ np.tanh(weights[0] @ points) / len(weights[1])


def error(weights: Weights, truth: Array) -> float:
    return float(np.linalg.norm(function(weights) - truth) / np.linalg.norm(truth))


def peer_trials(peer: Any, flow: Flow, truth: Array, goal: float) -> Iterator[tuple[float, int]]:
    """The seconds and terms of the first run that is accurate enough."""
    for terms in (16, 24, 32, 48, 64, 96, 128):
        integrate = peer.hermite_flow(flow, terms)
        integrate(flow.start, 1e-3, 1e-3)
        before = np.inf
        for tolerance in (1e-4, 1e-5, 1e-6, 1e-7, 1e-8):
            began = time.perf_counter()
            end = integrate(flow.start, UNTIL, tolerance)
            seconds, now = time.perf_counter() - began, error(end, truth)
            if now <= goal:
                yield seconds, terms
                return
            # The series is then what limits it.
            if not now < before / 2:
                break
            before = now


def main(output: Path) -> None:
    print("| d | Particles | Error | rhoflow, s | JAX, s | Terms | Ratio |\n" + "|---" * 7 + "|")
    for dim, count in SHAPES:
        keys = ["data.samples=inf", "flow.activation=tanh", f"data.dim={dim}", f"particles.count={count}"]
        run_to(output, os.devnull, [*keys, "solver.tolerance=1e-9", "solver.check=false", "output.frames=2"])
        truth = function(read(output)[1])
        ours = run_to(output, os.devnull, keys).seconds
        flow, end = read(output)
        # The peer is held to the tolerance, however much better rhoflow does.
        goal = max(error(end, truth), 1e-5)
        found = (
            trial
            for single in (True, False)
            for trial in results_of("JAX", peer_trials, flow, truth, goal, single=single)
        )
        theirs, terms = next(found)
        print(
            f"| {dim} | {count} | {goal:.0e} | {ours:.3g} | {theirs:.3g} | {terms} | {theirs / ours:.1f}× |",
            flush=True,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch, "run.h5"))
