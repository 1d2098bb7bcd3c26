"""`limit` beside the released program, and beside one wide random network in JAX. Prints a Markdown table."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
from peers.flow import Flow, Peer
from peers.process import results_of
from programs import PROGRAM, QUICK, ROOT, Array, real_problems, write_start

RELEASED = ROOT / "build-released/build/rhoflow"
WIDTH, SEEDS, STEPS = 2048, 4, 2000
RELU = ["teacher.count=1", "solver.until=10"]
HERMITE = ["teacher.count=1", "teacher.hermite=[4]", "data.dim=1024", "solver.until=35"]
STAIRCASE = ["data.dim=inf", "data.inputs=boolean", "data.formula=x1 + x1*x2 + x1*x2*x3", "solver.until=30"]
TANH = [
    "teacher.count=2",
    "teacher.activation=tanh",
    "flow.activation=tanh",
    "data.dim=500",
    "solver.until=10",
]
SYMMETRIC = [
    *(
        (f"One ReLU teacher, d = {dim:,}", 1e-8, [*RELU, f"data.dim={dim}"])
        for dim in (30, 100, 10**4, 10**6)
    ),
    ("He₄, d = 1,024", 1e-3, HERMITE),
    ("The staircase, d = ∞", 1e-6, [*STAIRCASE, "flow.activation=tanh(z + 0.5)", "particles.outer=sign"]),
    ("Two tanh teachers, d = 500", 1e-4, TANH),
]


def seek(program: Path, keys: list[str], accuracy: float, output: Path) -> float:
    command = [program, "limit", os.devnull, f"--accuracy={accuracy}", "--force", "-o", output]
    began = time.perf_counter()
    subprocess.run([*map(str, command), *(f"--set={key}" for key in keys)], check=True, capture_output=True)
    return time.perf_counter() - began


def random_networks(
    peer: Peer, flows: list[Flow], until: float, points: Array
) -> Iterator[tuple[float, Array]]:
    descend = peer.descent(flows[0])
    descend(flows[0].start, 1e-3, 1e-3)
    for flow in flows:
        began = time.perf_counter()
        end = descend(flow.start, until, until / STEPS)
        yield time.perf_counter() - began, replace(flow, x=points).function(end)


def wide_network_seconds(keys: list[str], until: float, points: Array, error: float, output: Path) -> float:
    """Its scatter falls as width^(−1/2), and its time grows as the width. Its steps' error is left out."""
    keys = [*keys, f"particles.count={WIDTH}"]
    flows = [
        Flow.read(write_start(Path(os.devnull), [*keys, f"seed={seed}"], output)) for seed in range(SEEDS)
    ]
    seconds, functions = zip(*results_of("JAX", random_networks, flows, until, points), strict=True)
    return float(min(seconds) * np.var(functions, axis=0, ddof=1).mean() / error**2)


def rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))


def worst_bar(path: Path) -> float:
    """The rms of f's bars in the worst frame, on the rows or at fresh points."""
    with h5py.File(path) as file:
        bars = (file[f"limit/{name}_error"][:] for name in ("function", "fresh_function"))
        return max(rms(frame) for frames in bars for frame in frames)


def beside_released(keys: list[str], accuracy: float, folder: Path) -> tuple[float, str]:
    """Its accuracy is an rms over the frames, so rhoflow is asked for the bar that it has in the worst."""
    own, released = folder / "own.h5", folder / "released.h5"
    theirs = seek(RELEASED, keys, accuracy, released)
    seek(PROGRAM, keys, 0.1, own)
    with h5py.File(own) as file:
        accuracy_per_bar = file["limit/levels/error"][-1] / worst_bar(own)
    ours = seek(PROGRAM, keys, accuracy_per_bar * worst_bar(released), own)
    return ours, f"{theirs:.3g} s, ± {worst_bar(released):.1e} | {theirs / ours:.1f}×"


def on_samples(folder: Path) -> None:
    cars = real_problems(Path(os.environ["RHOFLOW_DATA"]))["Auto MPG"]
    problems = [("The default", [], 100, 5e-4), ("Auto MPG", cars, 10, 1e-3)]
    print("| Problem | rhoflow | One network in JAX | Ratio | Released | Ratio |\n" + "|---" * 6 + "|")
    for title, settings, until, accuracy in problems[:1] if QUICK else problems:
        keys, own = [*settings, f"solver.until={until}"], folder / "own.h5"
        if QUICK:
            ours, released = seek(PROGRAM, keys, 4 * accuracy, own), " | "
        else:
            ours, released = beside_released(keys, accuracy, folder)
        with h5py.File(own) as file:
            # The bars are 95% half-widths.
            points, error = file["limit/fresh_points"][:], rms(file["limit/fresh_function_error"][-1]) / 2
        wide = wide_network_seconds(keys, until, points, error, folder / "start.h5")
        cells = f"{ours:.3g} s, ± {worst_bar(own):.1e} | {wide:.3g} s | {wide / ours:.0f}× | {released}"
        print(f"| {title} | {cells} |", flush=True)


def on_the_population(folder: Path) -> None:
    print("\n| Problem | Accuracy | rhoflow |\n|---|---|---|")
    for title, accuracy, keys in SYMMETRIC:
        seconds = seek(PROGRAM, ["data.samples=inf", *keys], accuracy, folder / "own.h5")
        print(f"| {title} | {accuracy:g} | {seconds:.2g} s |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        on_samples(Path(scratch))
        on_the_population(Path(scratch))
