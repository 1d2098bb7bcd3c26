"""How often the bars of `rhoflow limit` hold for deep models, on three rows.

    nice python bench/deep_limit_coverage.py [PROBLEM ...] [--seeds 20]

The truths are NumPy's. Where the limit is an integral they are Gauss-Hermite sums, and for two layers of
"maximal-update" the mean of many networks that are eight times as wide as the limit's.
"""

import argparse
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import h5py
import numpy as np
from scipy.special import ndtri

PROGRAM = Path(__file__).resolve().parents[1] / "build/rhoflow"
ROWS, TARGETS = np.array([-0.8, 0.3, 1.0]), np.array([-1.2, 0.2, 1.5])
POINTS = np.r_[ROWS, -1.3, 0.6]
TIMES = [0.5, 1.0, 1.5]
SETTINGS = (
    "data.file=rows.csv",
    "data.target=y",
    "data.bias=false",
    "flow.activation=tanh",
    "output.points_file=points.csv",
    f"output.times={TIMES}",
    f"solver.until={TIMES[-1]}",
    "limit.first_width=32",
)
Weights = list[np.ndarray]
Field = Callable[[Weights], tuple[np.ndarray, Weights]]


def residual(function: np.ndarray) -> np.ndarray:
    """Over the number of rows, and 0 at the points that are not rows."""
    return np.r_[TARGETS - function[: len(ROWS)], np.zeros(len(POINTS) - len(ROWS))] / len(ROWS)


def follow(field: Field, weights: Weights, steps: int = 8) -> np.ndarray:
    """f at each of the times, by the classical Runge-Kutta method."""

    def moved(velocity: Weights, time: float) -> Weights:
        return [each + time * change for each, change in zip(weights, velocity, strict=True)]

    frames = []
    for step in np.diff([0, *TIMES]) / steps:
        for _ in range(steps):
            stages = [field(weights)[1]]
            for share in (0.5, 0.5, 1):
                stages.append(field(moved(stages[-1], share * step))[1])
            weights = moved([a + 2 * (b + c) + d for a, b, c, d in zip(*stages, strict=True)], step / 6)
        frames.append(field(weights)[0])
    return np.array(frames)


def normal_grid(nodes: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Two independent normal numbers, and their masses."""
    places, masses = np.polynomial.hermite_e.hermegauss(nodes)
    return np.repeat(places, nodes), np.tile(places, nodes), np.outer(masses, masses).ravel() / (2 * np.pi)


def one_layer() -> np.ndarray:
    inner, outer, mass = normal_grid(60)

    def field(weights: Weights) -> tuple[np.ndarray, Weights]:
        hidden = np.tanh(np.outer(weights[0], POINTS))
        function = (mass * weights[1]) @ hidden
        r = residual(function)
        return function, [weights[1] * ((1 - hidden**2) @ (r * POINTS)), hidden @ r]

    return follow(field, [inner, outer])


def two_layers(first_mass: np.ndarray, second_mass: np.ndarray, is_relu: bool = False) -> Field:
    """Nested expectations. The maximal update has the same flow, from a middle layer of size √m."""

    def activate(heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values = heights.clip(0) if is_relu else np.tanh(heights)
        return values, heights > 0 if is_relu else 1 - values**2

    def field(weights: Weights) -> tuple[np.ndarray, Weights]:
        inner, middle, outer = weights
        first, first_slopes = activate(np.outer(inner, POINTS))
        second, second_slopes = activate(middle @ (first_mass[:, None] * first))
        function = (second_mass * outer) @ second
        r = residual(function)
        back = outer[:, None] * second_slopes * r
        further = middle.T @ (second_mass[:, None] * back) * first_slopes
        return function, [further @ POINTS, back @ first.T, second @ r]

    return field


def adam(field: Field, weights: Weights, step: float = 0.25) -> np.ndarray:
    """f at each of the times, with Adam's usual constants."""
    frames, means, squares = [], [0 * each for each in weights], [0 * each for each in weights]
    for count in range(1, round(TIMES[-1] / step) + 1):
        for each, velocity, mean, square in zip(weights, field(weights)[1], means, squares, strict=True):
            mean += 0.1 * (velocity - mean)
            square += 0.001 * (velocity**2 - square)
            each += step * mean / (1 - 0.9**count) / (np.sqrt(square / (1 - 0.999**count)) + 1e-8)
        frames += [field(weights)[0]] * (count * step in TIMES)
    return np.array(frames)


def mean_field() -> np.ndarray:
    inner, first_mass = np.polynomial.hermite_e.hermegauss(60)
    labels, outer, second_mass = normal_grid(36)
    field = two_layers(first_mass / np.sqrt(2 * np.pi), second_mass)
    return follow(field, [inner, np.outer(labels, inner), outer])


def maximal_update(
    train: Callable[[Field, Weights], np.ndarray], is_relu: bool = False, width: int = 2048, pairs: int = 12
) -> np.ndarray:
    """The inner and outer weights are evenly spaced quantiles, which leaves only the middle layer's noise."""
    random, field = np.random.default_rng(0), two_layers(*[np.full(width, 1 / width)] * 2, is_relu)
    quantiles = ndtri((np.arange(width) + 0.5) / width)
    quantiles /= quantiles.std()
    runs = []
    for _ in range(pairs):
        middle = np.sqrt(width) * random.normal(size=(width, width))
        runs += [train(field, [quantiles.copy(), middle.copy(), sign * quantiles]) for sign in (1, -1)]
    return np.asarray(np.mean(runs, axis=0))


def resnet(depths: tuple[int, ...] = (6, 9, 12, 18)) -> np.ndarray:
    """With a state of one component, extrapolated to 1/L = 0."""
    inner, outer, mass = normal_grid(32)

    def field(weights: Weights) -> tuple[np.ndarray, Weights]:
        states, hidden, depth = [POINTS], [], len(weights[0])
        for w, a in zip(*weights, strict=True):
            hidden.append(np.tanh(np.outer(w, states[-1])))
            states.append(states[-1] + (mass * a) @ hidden[-1] / depth)
        adjoint, velocity = residual(states[-1]), [np.empty_like(each) for each in weights]
        for k in reversed(range(depth)):
            back = weights[1][k][:, None] * (1 - hidden[k] ** 2) * adjoint
            velocity[0][k], velocity[1][k] = back @ states[k], hidden[k] @ adjoint
            adjoint = adjoint + (mass * weights[0][k]) @ back / depth
        return states[-1], velocity

    runs = [follow(field, [np.tile(inner, (k, 1)), np.tile(outer, (k, 1))], steps=4).ravel() for k in depths]
    constant = np.polynomial.polynomial.polyfit(1 / np.array(depths), runs, len(depths) - 1)[0]
    return np.asarray(constant.reshape(len(TIMES), -1))


@dataclass(frozen=True)
class Problem:
    settings: tuple[str, ...]
    accuracy: float
    truth: Callable[[], np.ndarray]

    def limit(self, folder: Path, seed: int, program: Path = PROGRAM) -> tuple[np.ndarray, np.ndarray]:
        """f at each of the times, and its bars."""
        (folder / "run.toml").touch()
        np.savetxt(folder / "rows.csv", np.c_[ROWS, TARGETS], delimiter=",", header="x,y", comments="")
        np.savetxt(folder / "points.csv", POINTS, header="x", comments="")
        words = [word for each in (*SETTINGS, *self.settings, f"seed={seed}") for word in ("--set", each)]
        line = ["limit", "run.toml", "--accuracy", str(self.accuracy), "-o", "out.h5", "--force", "--quiet"]
        subprocess.run([program, *line, *words], cwd=folder, check=True)
        with h5py.File(folder / "out.h5") as file:
            return file["limit/function"][1:], file["limit/function_error"][1:]


PROBLEMS = {
    "one-layer": Problem(("network.hidden=[1]",), 2e-3, one_layer),
    "maximal-update": Problem(
        ("network.hidden=[1,1]",), 2e-2, partial(maximal_update, partial(follow, steps=2))
    ),
    "relu": Problem(
        ("network.hidden=[1,1]", "flow.activation=relu", "network.gain=1"),
        2e-2,
        partial(maximal_update, partial(follow, steps=3), is_relu=True),
    ),
    "adam": Problem(
        ("network.hidden=[1,1]", "solver.method=adam", "solver.step=0.25"),
        2e-2,
        partial(maximal_update, adam),
    ),
    "mean-field": Problem(("network.hidden=[1,1]", "network.parameterisation=mean-field"), 1e-2, mean_field),
    "resnet": Problem(("network.kind=resnet", "network.state_dim=1"), 3e-3, resnet),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("problems", nargs="*", metavar="PROBLEM", help=", ".join(PROBLEMS))
    parser.add_argument("--seeds", type=int, default=20)
    arguments = parser.parse_args()
    print("| Problem | Accuracy | Bars of f that hold | At the worst point and time | Bars over errors |")
    print("|---|---|---|---|---|")
    for name in arguments.problems or PROBLEMS:
        problem = PROBLEMS[name]
        with tempfile.TemporaryDirectory() as folder:
            limits = np.array([problem.limit(Path(folder), seed) for seed in range(arguments.seeds)])
        errors, bars = abs(limits[:, 0] - problem.truth()), limits[:, 1]
        held = np.mean(errors <= bars, axis=0)
        ratio = np.linalg.norm(bars) / np.linalg.norm(errors)
        print(f"| `{name}` | {problem.accuracy:g} | {held.mean():.1%} | {held.min():.0%} | {ratio:.1f}× |")


if __name__ == "__main__":
    main()
