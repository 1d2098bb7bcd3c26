"""The measurements behind docs/gallery.md. The tests make them small, and flow_pictures.py in full."""

import itertools
import json
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from flows.model import Array, Run, rms
from scipy import linalg, optimize

ROOT = Path(__file__).resolve().parents[3]
PROGRAM = Path(os.environ.get("RHOFLOW_PROGRAM", ROOT / "build/rhoflow")).resolve()
# Frames that cost next to nothing.
ENDS_ONLY = ("output.frames=2", "output.kernel_points=0")


class Lab:
    """Runs an example, with `key=value` overrides, in a scratch folder."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.counter = folder, itertools.count()

    def __call__(self, example: str, *settings: str) -> Run:
        output = self.folder / f"{example}-{next(self.counter)}.h5"
        overrides = [word for setting in settings for word in ("--set", setting)]
        command = [str(PROGRAM), "run", str(ROOT / f"examples/{example}.toml"), "-o", str(output), *overrides]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return Run(output)

    def optimum(self, example: str) -> dict[str, Any]:
        output = self.folder / f"{example}-{next(self.counter)}.h5"
        command = [PROGRAM, "optimum", ROOT / f"examples/{example}.toml", "-o", output, "--json"]
        return dict(json.loads(subprocess.run(command, capture_output=True, check=True).stdout))


def slope(x: Sequence[float], y: Sequence[float] | Array) -> float:
    """Of the least-squares line on logarithmic axes."""
    return float(np.polyfit(np.log(x), np.log(y), 1)[0])


def neuron_weights(run: Run) -> Array:
    """μ |θ| |Θ| of each neuron in each frame."""
    return run.mass * np.abs(run["measure/outer"]) * np.linalg.norm(run["measure/inner"], axis=2)


def error_map(lab: Lab, scaling: str, widths: Sequence[int], samples: Sequence[int]) -> Array:
    """The last test loss, with a row for each width. Both scalings start at θ = 0, and run equally long in
    units of their first kernel."""

    def test_loss(width: int, rows: int) -> float:
        until = 1e6 / (width if scaling == "conventional" else 1)
        keys = (f"particles.scaling={scaling}", "particles.outer=gaussian", "output.linearised=false")
        sizes = (f"particles.count={width}", f"data.samples={rows}", f"solver.until={until}")
        return float(lab("quenching", *keys, *sizes, *ENDS_ONLY)["diagnostics/test_loss"][-1])

    return np.array([[test_loss(width, rows) for rows in samples] for width in widths])


def laziness(lab: Lab, scales: Sequence[float], *settings: str) -> dict[str, Array]:
    """At rest: each kernel's relative drift, and the distance from the linearised flow at test inputs."""
    runs = [lab("lazy", f"particles.output_scale={scale}", *settings) for scale in scales]

    def drift(kernels: Array) -> float:
        return rms(kernels[-1] - kernels[0]) / rms(kernels[0])

    drifts = {name: np.array([drift(run[f"kernels/{name}"]) for run in runs]) for name in ("K_outer", "K")}
    return drifts | {"gap": np.array([run["linearised/test_gap"][-1] for run in runs])}


def model_a_errors(run: Run) -> Array:
    """In each frame, the relative distance of θ from the matrix exponential's."""
    features, count = run.features(run.weights[0], run.x), len(run.mass)
    system = np.zeros((count + 1, count + 1))
    system[:-1, :-1] = -features.T @ features * run.mass / len(features) - run.flow["weight_decay"] * np.eye(
        count
    )
    system[:-1, -1] = features.T @ run["data/targets"] / len(features)
    start = np.r_[run["measure/outer"][0], 1]
    exact = np.array([(linalg.expm(run.rates[-1] * time * system) @ start)[:-1] for time in run.time])
    return np.linalg.norm(run["measure/outer"] - exact, axis=1) / np.linalg.norm(exact, axis=1)


def approximation_errors(lab: Lab, widths: Sequence[int], seeds: int, *settings: str) -> tuple[Array, float]:
    """E (f − f*)² for each width and seed, and the constant C of its mean C/m: the variance of one neuron."""
    runs = [
        [
            lab("barron", f"particles.count={m}", f"seed={m + seed * 10**6}", *settings)
            for seed in range(seeds)
        ]
        for m in widths
    ]
    inner = runs[0][0]["teacher/inner"]
    cosines = np.clip(inner @ inner.T, -1, 1)
    mean_square = np.mean(np.sqrt(1 - cosines**2) + np.arccos(-cosines) * cosines) / (2 * np.pi)
    return np.array([[2 * run["diagnostics/loss"][0] for run in row] for row in runs]), float(
        0.5 - mean_square
    )


def best_margin(run: Run) -> float:
    """The largest normalised margin on the run's own directions: one over the least Σ |weight| that gives
    every row a margin of 1, which is a linear programme."""
    neurons = run.weights[-1]
    margins = (
        run["data/targets"][:, None] * run.features(neurons, run.x) / np.linalg.norm(neurons[:, :-1], axis=1)
    )
    return float(
        1 / optimize.linprog(np.ones(2 * len(neurons)), np.c_[-margins, margins], -np.ones(len(margins))).fun
    )


def distances_from_flow(lab: Lab, example: str, key: str, values: Sequence[float], *settings: str) -> Array:
    """The relative distance of the last f from that of the ReLU flow, for each value of the key."""
    flow = lab("blob", "flow.activation=relu", "solver.tolerance=1e-8", *ENDS_ONLY, *settings)[
        "function/train"
    ][-1]
    runs = [
        lab(example, f"{key}={value}", "solver.tolerance=1e-7", *ENDS_ONLY, *settings) for value in values
    ]
    return np.array([rms(run["function/train"][-1] - flow) / rms(flow) for run in runs])


def langevin_variances(run: Run) -> tuple[Array, Array]:
    """The mean square of each component in each frame, and what Ornstein and Uhlenbeck's formula predicts."""
    measured, decay = np.mean(run.weights**2, axis=1), run.flow["weight_decay"]
    fade = np.exp(-2 * decay * np.outer(run.time, run.rates))
    return measured, fade * measured[0] + (1 - fade) * run.flow["temperature"] / decay


VELOCITIES = {
    "tanh": ("flow.activation=tanh",),
    "erf": ("flow.activation=erf", "flow.train=inner"),
    "softplus": ("flow.activation=softplus", "particles.scaling=conventional"),
    "blob": ("flow.activation=blob", "flow.blob_width=0.3"),
    "logistic": ("flow.loss=logistic",),
    "logistic, tanh": ("flow.loss=logistic", "flow.activation=tanh", "data.bias=true"),
    "layer rates": ("flow.inner_rate=0.3", "flow.outer_rate=4"),
    "output scale": ("particles.output_scale=7",),
    "path penalty": ("flow.path_penalty=0.2", "particles.scaling=conventional", "flow.outer_rate=2"),
    "biased population": ("data.samples=inf", "data.bias=true", "teacher.bias=1"),
}


def one_step(lab: Lab, *settings: str) -> Run:
    """One short step of gradient descent, which shows the velocity."""
    small = ("particles.count=5", "particles.outer=gaussian", "data.dim=3", "flow.weight_decay=0.1")
    return lab("gradient-descent", *small, "solver.until=0.01", "output.frames=2", *settings)


def velocity_error(run: Run) -> float:
    """Relative to finite differences of the objective."""
    expected = run.velocity(run.weights[0])
    return rms((run.weights[1] - run.weights[0]) / run.time[1] - expected) / rms(expected)


def sampling_errors(lab: Lab, samples: Sequence[int], *settings: str) -> Array:
    """The relative distance at the end between f of the biased population's run and f of a sample's."""
    keys = ("solver.method=euler", "solver.step=0.25", "data.test_samples=0", *ENDS_ONLY, *settings)
    population = lab("biased-population", *keys)
    inputs = np.c_[
        np.random.default_rng(0).normal(size=(4000, population.weights.shape[2] - 2)), np.ones(4000)
    ]
    expected = population.f(population.weights[-1], inputs)
    runs = (lab("biased-population", f"data.samples={rows}", *keys) for rows in samples)
    return np.array([rms(run.f(run.weights[-1], inputs) - expected) / rms(expected) for run in runs])
