"""A default run over its bare solve, on problems of every kind drawn at random. Prints a Markdown table.

    python bench/whole_run.py [SEED]

The bare run has two frames, no kernels and no check, at the default run's tolerance. Both are whole commands.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
from programs import QUICK, UNCHECKED, run_to

BARE = ["output.frames=2", "output.kernel_points=0", UNCHECKED]
SMOOTH = ["tanh", "erf", "gelu", "softplus", "silu"]
# Each kind's keys, and the multiplications in one velocity that make its run last some seconds.
KINDS = {
    "ReLU, few rows": ([], (20, 300), 2e6),
    "ReLU, many rows": (["solver.tolerance=1e-3"], (4000, 30_000), 2e8),
    "Smooth": (["flow.activation={smooth}"], (200, 10_000), 6e7),
    "Smooth, logistic": (["flow.activation={smooth}", "flow.loss=logistic"], (200, 10_000), 1e8),
    "SGD": (["solver.method=sgd", "solver.step=0.005", "solver.batch=64"], (2000, 20_000), 2e8),
    "ReLU population": (["data.samples=inf"], (1000, 3000), 0),
    "Smooth population": (["data.samples=inf", "flow.activation={smooth}"], (100, 400), 0),
    "ReLU perceptron": (["network.hidden=[{width}, {width}]"], (500, 4000), 4e7),
    "Smooth perceptron": (
        ["network.hidden=[{width}, {width}]", "flow.activation={smooth}"],
        (500, 4000),
        6e7,
    ),
    "ResNet": (["network.kind=resnet", "flow.activation=tanh", "network.blocks=24"], (300, 2000), 1e6),
}


def draw(seed: int) -> Iterator[tuple[str, list[str]]]:
    random = np.random.default_rng(seed)
    for kind, (keys, sizes, work) in list(KINDS.items()) * (1 if QUICK else 2):
        size, dim = (int(np.exp(random.uniform(*np.log(span)))) for span in (sizes, (3, 40)))
        words = {"smooth": random.choice(SMOOTH), "width": int(np.sqrt(work / size))}
        count = max(16, int(work / size / (dim + 10))) if work else size
        shape = [f"data.dim={dim}", *([f"data.samples={size}"] if work else [])]
        shape += [] if "perceptron" in kind else [f"particles.count={count}"]
        yield kind, [*(key.format(**words) for key in keys), *shape, f"seed={random.integers(1000)}"]


def main(seed: int, output: Path) -> None:
    print("| Kind | Sizes | Default, s | Bare, s | Ratio |\n|---|---|---|---|---|")
    ratios = []
    for kind, keys in draw(seed):
        whole = run_to(output, os.devnull, keys).seconds
        with h5py.File(output) as file:
            asked = [line for line in file["config"].asstr()[()].splitlines() if line.startswith("tolerance")]
        tolerance = [f"solver.{line.replace(' ', '')}" for line in asked]
        bare = run_to(output, os.devnull, [*keys, *tolerance, *BARE]).seconds
        ratios += [whole / bare] if whole >= 1 else []
        sizes = ", ".join(
            key.split(".", 1)[1] for key in keys if "." in key.split("=")[0] and "solver" not in key
        )
        print(f"| {kind} | {sizes} | {whole:.2f} | {bare:.2f} | {whole / bare:.1f}× |", flush=True)
    print(
        f"\nOf the {len(ratios)} of a second or more: median {np.median(ratios):.1f}, most {max(ratios):.1f}."
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(int(sys.argv[1]) if sys.argv[1:] else 0, Path(folder, "run.h5"))
