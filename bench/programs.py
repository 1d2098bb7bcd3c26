"""Calls the benchmark programs, which `cmake --build build --target bench` makes."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"


def velocity_seconds(samples: float, dim: int, particles: int, threads: int | None = None) -> float:
    """The best time of one evaluation of the velocity."""
    environment = os.environ | ({"OMP_NUM_THREADS": str(threads)} if threads else {})
    command = [BUILD / "bench/velocity", str(samples), str(dim), str(particles)]
    return float(subprocess.check_output(command, env=environment))


@dataclass
class Solution:
    method: str
    seconds: float
    steps: int
    evaluations: int
    loss: float
    function: list[float]

    def error(self, truth: Array) -> float:
        return float(np.linalg.norm(self.function - truth) / np.linalg.norm(truth))


def solve(run_file: Path | str, *settings: str, repeats: int = 1) -> Solution | None:
    """The quickest of several runs of the solver alone, or None if `solver.max_seconds` ran out."""
    solutions = []
    for _ in range(repeats):
        done = subprocess.run(
            [BUILD / "bench/solve", run_file, *settings], stdout=subprocess.PIPE, check=False
        )
        if done.returncode == 3:
            return None
        done.check_returncode()
        solutions.append(Solution(**json.loads(done.stdout)))
        if solutions[0].seconds > 1:
            break
    return min(solutions, key=lambda solution: solution.seconds)
