"""Seeded studies of what default runs vouch for. Prints the figures of docs/validation/evidence.md.

python bench/accuracy.py [frames | large | deep | rest] [--count N] [--first SEED] [--verbose]

frames: the measured error of every frame, against a run at a far tighter tolerance.
large:  the same for smooth runs that are large enough for single precision and a cheap companion.
deep:   the same for small ReLU perceptrons and ResNets.
rest:   how far f moves when a run that came to rest is extended.
"""

import argparse
import collections
import os
import subprocess
import tempfile
import tomllib
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import h5py
import numpy as np
from programs import PROGRAM, Array
from scipy.special import erf

SPARE = ["output.kernel_points=0", "data.test_samples=0"]
ACTIVATIONS = {
    "relu": lambda z: np.maximum(z, 0),
    "tanh": np.tanh,
    "erf": erf,
    "softplus": lambda z: np.logaddexp(0, z),
}
EXTENSIONS = (1e3, 1e8)
PATIENCE = 4  # Seconds for a run to come to rest.


def rms(values: Array) -> Array:
    return np.asarray(np.sqrt(np.mean(values**2, axis=-1)))


@dataclass
class Result:
    status: str
    reason: str
    time: Array
    error: Array
    reliable_until: float
    tolerance: float  # That was asked for, or the default.
    last_tolerance: float  # After any refinement.
    is_single: bool
    targets: Array
    functions: list[Array]  # Frames × points, on the rows and on points of our own.


def rhoflow(*words: object) -> None:
    command = [PROGRAM, *map(str, words), "--quiet", "--threads=1"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode in (0, 3), done.stderr


def simulate(output: Path, *settings: str) -> Path:
    rhoflow("run", os.devnull, "-o", output, "--force", *(f"--set={each}" for each in settings))
    return output


def function(file: h5py.File, sigma: Callable[[Array], Array], x: Array) -> Array:
    """f at each row of x in each frame, from the stored weights."""
    if "measure" in file:
        inner, outer, mass = (file[f"measure/{name}"][:] for name in ("inner", "outer", "mass"))
        return np.array([sigma(x @ a.T) @ (b * mass) for a, b in zip(inner, outer, strict=True)])
    if "blocks" in file:
        inner, outer = (file[f"blocks/{name}"][:].swapaxes(0, 1) for name in ("inner", "outer"))
        blocks, _, particles, state = inner.shape
        z = np.pad(x, [(0, 0), (0, state - x.shape[1])])
        for w, a in zip(inner, outer, strict=True):
            z = z + sigma(z @ w.swapaxes(1, 2)) @ a / (blocks * particles)
        return z[..., -1]
    h = x
    for layer, c in enumerate(file["network/multipliers"], 1):
        h = (h if layer == 1 else sigma(h)) @ (c * file[f"layers/{layer}/weights"][:].swapaxes(1, 2))
    return h[..., 0]


def read(path: Path, activation: str) -> Result:
    with h5py.File(path) as file:
        fresh = np.random.default_rng(1).standard_normal((2000, file["kernels/points"].shape[1]))
        if "data/inputs" in file:
            rows, targets = file["data/inputs"][:], file["data/targets"][:]
            points = [rows, rows.mean(0) + rows.std(0) * fresh]
        else:
            points = [fresh]
            heights = fresh @ file["teacher/inner"][:].T
            if "teacher/degree" in file:
                bases = (np.polynomial.HermiteE.basis(int(k)) for k in file["teacher/degree"])
                features = np.array([basis(z) for basis, z in zip(bases, heights.T, strict=True)]).T
            else:
                features = np.maximum(heights, 0)
            targets = features @ (file["teacher/outer"][:] * file["teacher/mass"][:])
        return Result(
            file["status"][()].decode(),
            file["solver/reason"][()].decode(),
            file["time"][:],
            file["diagnostics/error"][:],
            file["solver/reliable_until"][()],
            tomllib.loads(file["config"][()].decode())["solver"]["tolerance"],
            file["solver/tolerance"][()],
            file["solver/precision"][()] == b"single",
            targets,
            [function(file, ACTIVATIONS[activation], x) for x in points],
        )


def random_problem(seed: int) -> tuple[str, list[str]]:
    """Even seeds are small starts, on the population or with a smooth activation."""
    draw = np.random.default_rng(seed)
    is_small = seed % 2 == 0
    kind = draw.choice(["population", "smooth"] if is_small else ["relu"] * 3 + ["population", "smooth"])
    activation = draw.choice(["tanh", "erf", "softplus"]) if kind == "smooth" else "relu"
    settings = [
        f"seed={seed}",
        f"data.seed={seed}",
        f"data.dim={draw.choice([2, 3, 5, 10])}",
        f"teacher.count={draw.choice([1, 2, 4, 8])}",
        f"particles.count={draw.choice([8, 20, 60])}",
        f"particles.scale={10.0 ** draw.integers(-6, -2) if is_small else draw.choice([0.03, 0.3, 1, 3])}",
        f"flow.activation={activation}",
        f"flow.weight_decay={draw.choice([0, 0, 1e-3, 1e-2])}",
        f"solver.until={draw.choice([100, 1000, 10_000] if is_small else [10, 100, 1000])}",
    ]
    if kind == "population":
        degrees = [f"teacher.hermite=[{draw.choice([2, 4])}]"] if draw.random() < 0.2 else []
        return activation, [*settings, "data.samples=inf", *degrees]
    labels = draw.choice(["teacher", "teacher", "random"])
    return activation, [*settings, f"data.samples={draw.choice([10, 30, 100])}", f"data.labels={labels}"]


def large_problem(seed: int) -> tuple[str, list[str]]:
    """Every third seed is a perceptron. Half start small, and so pass a plateau that amplifies errors."""
    draw = np.random.default_rng(seed)
    activation = draw.choice(["tanh", "erf", "softplus"])
    rows = draw.choice([150, 300, 700])
    settings = [
        f"seed={seed}",
        f"data.seed={seed}",
        f"data.dim={draw.choice([3, 10, 20])}",
        f"data.samples={rows}",
        f"data.labels={draw.choice(['teacher', 'teacher', 'random'])}",
        f"flow.activation={activation}",
        f"flow.weight_decay={draw.choice([0, 0, 1e-2])}",
        f"solver.until={draw.choice([10, 30, 100])}",
        "output.frames=20",
    ]
    if seed % 3 == 0:
        return activation, [*settings, f"network.hidden={[round(2600 / rows**0.5)] * 2}"]
    scale = draw.choice([1e-4, 1e-2, 1, 3])
    return activation, [*settings, f"particles.count={260_000 // rows}", f"particles.scale={scale}"]


def deep_problem(seed: int) -> tuple[str, list[str]]:
    """Every third seed is a ResNet. With few rows each kink is large, and so is a wrong turn at one."""
    draw = np.random.default_rng(seed)
    settings = [
        f"seed={seed}",
        f"data.seed={seed}",
        f"data.dim={draw.choice([2, 3, 5])}",
        f"data.samples={draw.choice([5, 10, 20])}",
        f"data.labels={draw.choice(['teacher'] * 3 + ['random'])}",
        f"solver.until={draw.choice([3, 10, 5])}",
    ]
    if seed % 3 == 0:
        sizes = f"network.blocks={draw.choice([2, 4, 8])}", f"particles.count={draw.choice([4, 8])}"
        return "relu", [*settings, "network.kind=resnet", *sizes]
    widths = [int(draw.choice([4, 8, 16]))] * draw.choice([2, 2, 3])
    scaling = draw.choice(["maximal-update"] * 3 + ["ntk", "standard"])
    return "relu", [*settings, f"network.hidden={widths}", f"network.parameterisation={scaling}"]


def reference_tolerance(run: Result, activation: str, settings: list[str]) -> float:
    # Across the kinks of a deep network each digit costs ten times the steps.
    if activation == "relu" and any(each.startswith("network.") for each in settings):
        return min(run.tolerance / 100, run.last_tolerance / 10)
    if run.is_single:
        return run.last_tolerance / 1000
    has_kinks = activation == "relu" and "data.samples=inf" not in settings
    return max(min(1e-8 if has_kinks else 1e-10, run.last_tolerance / 100), 1e-14)


def true_errors(run: Result, reference: Result) -> Array:
    size = rms(run.targets) or 1e-3 * rms(run.functions[0][0]) or 1  # A teacher may be 0 on every row.
    pairs = zip(run.functions, reference.functions, strict=True)
    return np.max([rms(own - true) / np.maximum(rms(true), size) for own, true in pairs], axis=0)


def study_frames(
    problem: Callable[[int], tuple[str, list[str]]], seeds: range, folder: Path, is_verbose: bool
) -> None:
    ends: collections.Counter[str] = collections.Counter()
    vouched, ratios = [], []
    for seed in seeds:
        activation, settings = problem(seed)
        run = read(simulate(folder / "run.h5", *settings, *SPARE), activation)
        tight = reference_tolerance(run, activation, settings)
        stored = folder / f"reference-{zlib.crc32(str(settings).encode()):08x}-{tight:.0e}.h5"
        if not stored.exists():
            simulate(stored, *settings, *SPARE, f"solver.tolerance={tight}", "solver.check=false")
        true = true_errors(run, read(stored, activation))
        holds = run.time <= run.reliable_until
        matters = np.maximum(true, run.error) > run.tolerance / 10
        ends[run.status + (", refined" if run.last_tolerance < run.tolerance else "")] += 1
        ends[f"with a default tolerance of {run.tolerance:g}"] += 1
        ends["in single precision"] += run.is_single
        vouched.append(true[holds] / run.tolerance)
        ratios.append(run.error[matters] / true[matters].clip(1e-300))
        if is_verbose:
            spread = np.percentile(ratios[-1], [0, 50, 100]) if matters.any() else []
            words = (
                f"{seed} {run.status} {run.last_tolerance:.0e} worst {vouched[-1].max():.2g}; {matters.sum()}"
            )
            print(words, " ".join(f"{each:.2g}" for each in spread), *settings[2:], flush=True)
    errors, ratio = np.concatenate(vouched), np.concatenate(ratios)
    print_table(
        {
            **{f"Runs: {end}": count for end, count in sorted(ends.items())},
            "Frames that were vouched for": len(errors),
            "Their largest true error, in tolerances": f"{errors.max():.3g}",
            "Runs that vouched for a frame over the bound": sum(each.max() > 10 for each in vouched),
            "Those over three times the bound": sum(each.max() > 30 for each in vouched),
            "Frames with a stated or true error over a tenth of the tolerance": len(ratio),
            "Of them, stated within a factor of five": f"{np.mean((ratio > 0.2) & (ratio < 5)):.1%}",
            "Of them, understated by more": f"{np.mean(ratio <= 0.2):.1%}",
        }
    )


def with_offsets(seed: int, settings: list[str], table: Path) -> list[str]:
    """The same flow on a table whose columns look like years or kelvins."""
    draw = np.random.default_rng([seed, 1])
    inputs = draw.standard_normal((draw.choice([8, 20]), draw.choice([1, 2, 4])))
    targets = np.tanh(inputs.sum(1)) + draw.choice([0, 0.2]) * draw.standard_normal(len(inputs))
    columns = np.c_[inputs, targets]
    np.save(table, 5 * columns + draw.choice([0, 30, 300, 2000], columns.shape[1]))
    return [f"data.file={table}", *(each for each in settings if not each.startswith(("data.", "teacher.")))]


def study_rest(seeds: range, folder: Path, is_verbose: bool) -> None:
    ends: collections.Counter[str] = collections.Counter()
    moves, factors = [], []
    for seed in seeds:
        activation, settings = random_problem(seed)
        if seed % 4 == 3:
            settings = with_offsets(seed, settings, folder / "table.npy")
        output = simulate(
            folder / "run.h5", *settings, *SPARE, "solver.until=stationary", f"solver.max_seconds={PATIENCE}"
        )
        run = read(output, activation)
        ends[{"failed": "undecided", "budget": f"not ended in {PATIENCE} s"}.get(run.status, run.status)] += 1
        move = np.nan
        if run.status == "stationary":
            for factor in EXTENSIONS:
                until = factor * max(run.time[-1], run.time[1:2].sum())
                rhoflow("resume", output, "--until", until, "--max-seconds", PATIENCE / 5)
            longer = read(output, activation)
            factors.append(longer.time[-1] / until * EXTENSIONS[-1])
            later = longer.time >= run.time[-1]
            pairs = zip(longer.functions, run.functions, strict=True)
            move = max(rms(late[later] - early[-1]).max() for late, early in pairs) / run.targets.std()
            moves.append(move)
        if is_verbose:
            print(f"{seed} {run.status} moved {move:.1g} {run.reason}", *settings[2:], flush=True)
    print_table(
        {
            **{f"Runs: {end}": count for end, count in sorted(ends.items())},
            "Least and median factor of extension": f"{min(factors):.2g}, {np.median(factors):.2g}",
            "The largest move of f on extension, over the target's spread": f"{max(moves):.2g}",
            "Moves over 1e-4": sum(move > 1e-4 for move in moves),
        }
    )


def print_table(rows: dict[str, object]) -> None:
    print("| | |\n|---|---|")
    for name, value in rows.items():
        print(f"| {name} | {value} |")


def main() -> None:
    studies = {
        "frames": (partial(study_frames, random_problem), 300),
        "large": (partial(study_frames, large_problem), 40),
        "deep": (partial(study_frames, deep_problem), 400),
        "rest": (study_rest, 200),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", nargs="?", choices=studies)
    parser.add_argument("--count", type=int)
    parser.add_argument("--first", type=int, default=2000)
    parser.add_argument("--keep", type=Path, help="a folder in which references are kept and found again")
    parser.add_argument("--verbose", action="store_true")
    arguments = parser.parse_args()
    for name in [arguments.study] if arguments.study else studies:
        study, count = studies[name]
        seeds = range(arguments.first, arguments.first + (arguments.count or count))
        with tempfile.TemporaryDirectory() as folder:
            study(seeds, arguments.keep or Path(folder), arguments.verbose)


if __name__ == "__main__":
    main()
