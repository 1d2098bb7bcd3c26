"""The figures of docs/methods/optimum.md: closed forms, times and Gibbs states; and the gallery's margin.

PYTHONPATH=build/python:tests/cli .venv/bin/python bench/optimum.py [FUNCTION...]
"""

import sys
import time
import tomllib
import warnings
from pathlib import Path

import numpy as np
import optima

import rhoflow

FIFTY, THOUSAND = {"data.dim": 5, "data.samples": 50}, {"data.dim": 3, "data.samples": 1000}
RANDOM, NOISY, LOGISTIC = {"data.labels": "random"}, {"data.noise": 0.1}, {"flow.loss": "logistic"}
TIMED = {
    "50 rows, d = 5, a teacher, κ = 0.001": FIFTY | {"flow.weight_decay": 1e-3},
    "50 rows, d = 5, random labels, κ = 0.001": FIFTY | RANDOM | {"flow.weight_decay": 1e-3},
    "50 rows, d = 5, random labels, the least norm": FIFTY | RANDOM,
    "50 rows, d = 5, random labels, the margin": FIFTY | RANDOM | LOGISTIC,
    "1,000 rows, d = 3, a noisy teacher, κ = 0.001": THOUSAND | NOISY | {"flow.weight_decay": 1e-3},
    "1,000 rows, d = 3, random labels, κ = 0.001": THOUSAND | RANDOM | {"flow.weight_decay": 1e-3},
    "1,000 rows, d = 3, a teacher, the least norm": THOUSAND,
    "1,000 rows, d = 3, a teacher, the margin": THOUSAND | LOGISTIC,
    "200 rows, d = 50, a teacher, κ = 0.01, in 10 s": {
        "data": {"dim": 50, "samples": 200},
        "flow.weight_decay": 0.01,
        "solver.max_seconds": 10,
    },
}


def header(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")


def closed_forms() -> None:
    header("Closed form", "Value", "lower/value − 1", "upper/value − 1")
    for name, keys, inputs, targets, truth in optima.closed_forms():
        best = rhoflow.optimum(keys, gap=1e-10, inputs=inputs, targets=targets, output=False)
        print(f"| {name} | {truth:.10g} | {best.lower / truth - 1:.1e} | {best.upper / truth - 1:.1e} |")


def times() -> None:
    header("Problem", "Lower", "Upper", "Gap", "Estimate", "Neurons", "Seconds", "Processor seconds")
    for name, keys in TIMED.items():
        began = np.array([time.perf_counter(), time.process_time()])
        best = rhoflow.optimum(keys, output=False, progress=False)
        wall, processor = [time.perf_counter(), time.process_time()] - began
        print(
            f"| {name} | {best.lower:.7g} | {best.upper:.7g} | {best.gap:.1e} | {best.estimate:.7g} "
            f"| {len(best.run.particles().mass)} | {wall:.1f} | {processor:.1f} |",
            flush=True,
        )


def margin() -> None:
    """Why the flow of examples/margin.toml stops short of the largest margin."""
    keys = tomllib.loads((Path(__file__).parents[1] / "examples/margin.toml").read_text())
    inner, outer, mass = rhoflow.optimum(keys, output=False).run.particles()
    wide = rhoflow.run(keys, keys={"particles.count": 20_000, "solver.check": False}, output=False)
    del keys["particles"]
    from_best = rhoflow.run(keys, particles=(10 * inner, 10 * outer, mass), output=False)
    ends = [run["classification/normalised_margin"][-1] for run in (wide, from_best)]
    print(f"\n20,000 particles reach a margin of {ends[0]:.4f}, and the optimal neurons keep {ends[1]:.4f}.")
    own_inner, own_outer, _ = wide.particles()
    cosines = inner @ own_inner.T / np.outer(*(np.linalg.norm(each, axis=1) for each in (inner, own_inner)))
    nearest = np.where(np.outer(outer, own_outer) > 0, cosines, -1).max(1)
    print(
        "Degrees from each of those to the nearest particle of its sign:",
        np.degrees(np.arccos(nearest)).round(1),
    )


def gibbs() -> None:
    header("d", "σ", "Loss", "Largest error of f", "Of L", "Of J", "Of the free energy", "Processor seconds")
    for dim, activation, loss in [
        *((dim, name, "squared") for dim in (1, 2) for name in ("relu", "tanh")),
        (2, "relu", "logistic"),
    ]:
        inputs, setting = np.random.default_rng(dim).normal(size=(8, dim)), (activation, loss, 0.2, 0.1)
        targets = np.sin(2 * inputs.sum(1)) if loss == "squared" else np.sign(inputs[:, 0])
        function, *energies = optima.gibbs_state(inputs, targets, *setting, reach=18)
        keys, began = optima.keys_of(*setting) | {"solver.until": "stationary"}, time.process_time()
        state = rhoflow.limit(keys, accuracy=3e-6, inputs=inputs, targets=targets, output=False)
        found = [state.estimate(name).value[0] for name in ("loss", "objective", "free_energy")]
        errors = [
            np.abs(state.function[0] - function(state.points)).max(),
            *np.abs(np.subtract(found, energies)),
        ]
        cells = " | ".join(f"{error:.0e}" for error in errors)
        print(f"| {dim} | {activation} | {loss} | {cells} | {time.process_time() - began:.1f} |", flush=True)


def langevin() -> None:
    """The mean over late frames, which are one time of weight decay apart, with twice its standard error."""
    example, late = rhoflow.example("gibbs"), np.arange(100, 501, 20.0)
    state = rhoflow.limit(example, keys={"solver.until": "stationary"}, accuracy=3e-4, output=False)
    run = rhoflow.run(example, keys={"solver.until": late[-1], "output.times": list(late)}, output=False)
    header("Quantity", "Gibbs state", "Langevin run")
    for name in ("loss", "objective"):
        (value,), (error,), values = *state.estimate(name), run.diagnostics[name][1:]
        spread = 2 * values.std(ddof=1) / np.sqrt(len(late))
        print(f"| {name} | {value:.6f} ± {error:.6f} | {values.mean():.6f} ± {spread:.6f} |")
    values = np.array([run.predict(state.points, time=time) for time in late])
    distance = np.sqrt(np.mean((values.mean(0) - state.function[0]) ** 2))
    noise, size = np.sqrt(values.var(0, ddof=1).mean() / len(late)), np.sqrt(np.mean(state.function**2))
    print(f"\nf, of rms {size:.3f}, differs by {distance:.1e}, for a standard error of {noise:.1e}.")
    print(*(check for check in run.verify().checks if check.name in ("equipartition", "gibbs")), sep="\n")


if __name__ == "__main__":
    warnings.simplefilter("ignore", rhoflow.StoppedShort)
    warnings.simplefilter("ignore", rhoflow.Note)
    for study in (closed_forms, times, margin, gibbs, langevin):
        if study.__name__ in sys.argv[1:] or not sys.argv[1:]:
            study()
