"""The error of f at t = 10 from quadrature and from independent starts: python bench/quadrature.py [SEEDS]

50 rows and a four-neuron teacher. Errors are relative root mean squares over the seeds, against the mean of
two quadrature runs of 65,536 particles.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from limit_coverage import Problem, Study

WIDTHS = (64, 256, 1024, 4096)
STARTS = ("gaussian", "quadrature")


def function(study: Study, width: int, start: str, seed: int) -> np.ndarray:
    settings = (f"particles.count={width}", f"particles.init={start}", f"seed={seed}")
    with study.call(["run"], *settings, "output.frames=2", "output.kernel_points=0") as file:
        return file["function/train"][-1]


def errors(study: Study, seeds: int) -> dict[str, np.ndarray]:
    truth = np.mean([function(study, 65536, "quadrature", seeds + k) for k in range(2)], axis=0)

    def error(width: int, start: str) -> float:
        runs = np.array([function(study, width, start, seed) for seed in range(seeds)])
        return np.sqrt(np.mean((runs - truth) ** 2) / np.mean(truth**2))

    return {start: np.array([error(width, start) for width in WIDTHS]) for start in STARTS}


def main() -> None:
    seeds = int(sys.argv[1]) if len(sys.argv) > 1 else 12
    print(f"| d | Start | {' | '.join(f'm = {width}' for width in WIDTHS)} | Rate |")
    print("|---" * (3 + len(WIDTHS)) + "|")
    for dim, tolerance in ((2, 1e-6), (5, 1e-4)):
        problem = Problem((f"data.dim={dim}", "solver.until=10", f"solver.tolerance={tolerance}"), accuracy=0)
        with tempfile.TemporaryDirectory() as folder:
            found = errors(Study(problem, Path(folder)), seeds)
        for start, row in found.items():
            rate = np.polyfit(np.log(WIDTHS), np.log(row), 1)[0]
            print(f"| {dim} | {start} | {' | '.join(f'{error:.1e}' for error in row)} | {rate:.2f} |")
        gains = found["gaussian"] / found["quadrature"]
        print(f"| {dim} | gain | {' | '.join(f'{gain:.1f}' for gain in gains)} | |", flush=True)


if __name__ == "__main__":
    main()
