"""rhoflow's solvers against each other on finite samples. Prints Markdown tables.

python bench/solvers.py precision | crossover | width | real FOLDER
"""

import argparse
import os
from pathlib import Path

import numpy as np
from programs import RANDOM_LABELS, Array, Solution, real_problems, solve

PATIENCE = "solver.max_seconds=20"


def cell(solution: Solution | None, truth: Array) -> str:
    return f"{solution.error(truth):.0e} in {solution.seconds:.2g} s" if solution else "over 20 s"


def truth_of(*settings: str, tolerance: float) -> Array:
    reference = solve(os.devnull, *settings, "solver.method=characteristics", f"solver.tolerance={tolerance}")
    assert reference is not None
    return np.array(reference.function)


def precision() -> None:
    """Work and true error on tests/cases/random-labels, whose answer is known to 1e-7."""
    truth = np.loadtxt(RANDOM_LABELS / "expected-function.csv", skiprows=1)
    print("| Method | Tolerance or step | Steps | Evaluations | Error | Seconds |\n|---|---|---|---|---|---|")
    for method, key, values in [
        ("characteristics", "tolerance", [1e-3, 1e-4, 1e-5, 1e-6]),
        ("bosh3", "tolerance", [1e-4, 1e-5, 1e-6]),
        ("dopri5", "tolerance", [1e-4, 1e-5]),
        ("euler", "step", [1e-2, 1e-3, 1e-4]),
    ]:
        for value in values:
            run = solve(
                RANDOM_LABELS / "run.toml", f"solver.method={method}", f"solver.{key}={value}", repeats=5
            )
            assert run is not None
            work = f"{run.steps:,} | {run.evaluations:,}"
            print(
                f"| {method} | {value:.0e} | {work} | {run.error(truth):.1e} | {run.seconds:.2g} |",
                flush=True,
            )


def crossover() -> None:
    """Both sides of the size at which `auto` changes method, at the default tolerance."""
    print("| Rows | d | Labels | Until | characteristics | bosh3 at a tenth of it | auto picks |")
    print("|---|---|---|---|---|---|---|")
    for rows, dim, labels, until in [
        (1000, 10, "teacher", 20),
        (16_000, 10, "teacher", 20),
        (32_000, 5, "teacher", 100),
        (16_000, 10, "random", 20),
    ]:
        problem = [
            f"data.samples={rows}",
            f"data.dim={dim}",
            f"data.labels={labels}",
            f"solver.until={until}",
        ]
        problem += ["data.noise=0.3", "particles.count=256" if rows < 16_000 else "particles.count=128"]
        truth = truth_of(*problem, tolerance=1e-6)
        exact = solve(os.devnull, *problem, PATIENCE, "solver.method=characteristics")
        pair = solve(os.devnull, *problem, PATIENCE, "solver.method=bosh3", "solver.tolerance=1e-6")
        auto = solve(os.devnull, *problem, "particles.count=2")
        assert auto is not None
        cells = [f"{rows:,}", dim, labels, until, cell(exact, truth), cell(pair, truth), auto.method]
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def width() -> None:
    """Time against the number of particles."""
    print("| Particles | Sweeps | Seconds | Microseconds a particle |\n|---|---|---|---|")
    for count in (100, 1000, 10_000, 100_000):
        settings = [
            "data.labels=random",
            "solver.until=20",
            "solver.tolerance=1e-4",
            f"particles.count={count}",
        ]
        run = solve(os.devnull, *settings, repeats=3)
        assert run is not None
        print(
            f"| {count:,} | {run.evaluations} | {run.seconds:.2g} | {run.seconds / count * 1e6:.0f} |",
            flush=True,
        )


def real(folder: Path) -> None:
    """Auto MPG and 200 MNIST images, with 500 particles, to t = 1000 at tolerance 1e-4."""
    print("| Data | Steps | Error and time |\n|---|---|---|")
    for name, settings in real_problems(folder).items():
        run = solve(os.devnull, *settings, "solver.until=1000", "solver.tolerance=1e-4", repeats=3)
        assert run is not None
        truth = truth_of(*settings, "solver.until=1000", tolerance=1e-6)
        print(f"| {name} | {run.steps} | {cell(run, truth)} |", flush=True)


def main() -> None:
    tables = {"precision": precision, "crossover": crossover, "width": width}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=[*tables, "real"])
    parser.add_argument("folder", nargs="?", type=Path, default=Path(), help="holds the real data")
    arguments = parser.parse_args()
    if arguments.table == "real":
        real(arguments.folder)
    else:
        tables[arguments.table]()


if __name__ == "__main__":
    main()
