"""How often the error bars of `rhoflow limit` hold, and how wide they are, over many seeds.

    python bench/limit_coverage.py [PROBLEM ...] [--seeds 40] [--accuracy E] [--set key=value ...]

The truth is the spectral solver's on the circle, and elsewhere the mean of four much wider runs.
"""

import argparse
import subprocess
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import h5py
import numpy as np

PROGRAM = Path(__file__).resolve().parents[1] / "build/rhoflow"
OUTPUT = ("output.frames=8", "output.kernel_frames=2", "output.kernel_points=50", "data.test_samples=0")
CURVES = ("function", "loss", "H_eigenvalues", "K_eigenvalues")
Curves = dict[str, np.ndarray]


@dataclass(frozen=True)
class Problem:
    settings: tuple[str, ...]
    accuracy: float
    true_width: int | None = None  # None for the spectral solver.


PROBLEMS = {
    "circle": Problem(("data.samples=inf", "data.dim=2", "solver.until=5"), 1e-5),
    "teacher": Problem(("solver.until=10", "solver.tolerance=1e-4"), 1e-2, 32768),
    "random-labels": Problem(
        ("data.labels=random", "solver.until=10", "solver.tolerance=1e-4"), 1.5e-2, 32768
    ),
    "small-start": Problem(
        ("data.dim=3", "data.samples=20", "particles.scale=0.1", "flow.weight_decay=0.01", "solver.until=30"),
        1e-2,
        16384,
    ),
    "hermite": Problem(
        ("data.samples=inf", "data.dim=4", "teacher.hermite=[1,2,4]", "solver.until=2"), 1e-3, 8192
    ),
}


@dataclass(frozen=True)
class Result:
    coverage: float  # The share of all numbers, over all seeds, whose bar holds the truth.
    width: float  # The root mean square of the bars, over that of the true errors.


class Study:
    def __init__(self, problem: Problem, folder: Path, program: Path = PROGRAM) -> None:
        self.problem, self.folder, self.program = problem, folder, program
        (folder / "run.toml").touch()

    def call(self, command: list[str], *settings: str) -> h5py.File:
        words = [word for each in (*OUTPUT, *self.problem.settings, *settings) for word in ("--set", each)]
        line = [self.program, *command, "run.toml", "-o", "out.h5", "--force", "--quiet", *words]
        done = subprocess.run(line, cwd=self.folder, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(done.stderr)
        return h5py.File(self.folder / "out.h5")

    def limit(self, accuracy: float, *settings: str) -> tuple[Curves, Curves]:
        with self.call(["limit", "--accuracy", str(accuracy)], *settings) as file:
            return tuple({name: file[f"limit/{name}{end}"][:] for name in CURVES} for end in ("", "_error"))

    def wide_run(self, seed: int) -> Curves:
        start = (f"particles.count={self.problem.true_width}", "particles.init=quadrature", f"seed={seed}")
        with self.call(["run"], *start, "solver.tolerance=1e-5") as file:
            points, mass = file["kernels/points"][:], file["measure/mass"][:]
            frames = zip(file["measure/inner"], file["measure/outer"], strict=True)
            return {
                "function": np.array(
                    [np.maximum(points @ inner.T, 0) @ (mass * outer) for inner, outer in frames]
                ),
                "loss": file["diagnostics/loss"][:],
                "H_eigenvalues": file["kernels/H_eigenvalues"][[0, -1]] * (1 + 2 / points.shape[1]),
                "K_eigenvalues": file["kernels/K_eigenvalues"][[0, -1]],
            }

    def truth(self) -> Curves:
        if self.problem.true_width is None:
            return self.limit(self.problem.accuracy / 1000, "solver.method=spectral")[0]
        runs = [self.wide_run(seed) for seed in range(4)]
        return {name: np.mean([run[name] for run in runs], axis=0) for name in CURVES}

    def measure(self, seeds: int) -> dict[str, Result]:
        truth = self.truth()
        limits = [self.limit(self.problem.accuracy, f"seed={seed}") for seed in range(seeds)]
        results = {}
        for name in CURVES:
            # At t = 0, f and the loss are exact, and would flatter the coverage.
            frames = slice(0 if name.endswith("eigenvalues") else 1, None)
            errors = np.array([abs(values[name] - truth[name])[frames] for values, _ in limits])
            bars = np.array([bars[name][frames] for _, bars in limits])
            results[name] = Result(np.mean(errors <= bars), np.linalg.norm(bars) / np.linalg.norm(errors))
        return results


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("problems", nargs="*", metavar="PROBLEM", help=", ".join(PROBLEMS))
    parser.add_argument("--seeds", type=int, default=40)
    parser.add_argument("--accuracy", type=float)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--program", type=Path, default=PROGRAM)
    arguments = parser.parse_args()
    if unknown := set(arguments.problems) - set(PROBLEMS):
        parser.error(f"no problem is named {', '.join(sorted(unknown))}")

    print(f"| Problem | Accuracy | {' | '.join(CURVES)} |\n{'|---' * (2 + len(CURVES))}|")
    for name in arguments.problems or PROBLEMS:
        problem = PROBLEMS[name]
        problem = replace(
            problem,
            settings=(*problem.settings, *arguments.set),
            accuracy=arguments.accuracy or problem.accuracy,
        )
        with tempfile.TemporaryDirectory() as folder:
            results = Study(problem, Path(folder), arguments.program.resolve()).measure(arguments.seeds)
        cells = (f"{result.coverage:.1%}, {result.width:.1f}x" for result in results.values())
        print(f"| {name} | {problem.accuracy:g} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
