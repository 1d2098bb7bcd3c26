"""Whether the verdicts of `rhoflow curvature` on kinks survive a direct search of J.

    nice python bench/verdicts.py [--runs 2000] [--beside OTHER_RHOFLOW]

Small seeded runs, two-layer and deep, with and without weight decay, are taken to rest. The search has its
own J, in NumPy. `--beside` judges the same files with another build.
"""

import argparse
import json
import subprocess
import tempfile
import tomllib
from collections import Counter
from pathlib import Path

import h5py
import numpy as np
from programs import PROGRAM, Array
from scipy import linalg

VERDICTS = ["strict minimum", "flat", "saddle", "undecided", "not at rest"]
# Of the search, in the flow's metric. The weights are of order 1.
RADIUS = 1e-4
# A fall counts as a descent if it is that of a curvature below this.
LEAST_CURVATURE = {"strict minimum": -1e-5, "flat": -1e-3, "saddle": -1e-5, "undecided": -1e-3}


def keys_of(seed: int) -> dict[str, object]:
    random = np.random.default_rng(seed)

    def pick(*values: object) -> object:
        return values[random.integers(len(values))]

    keys = {
        "seed": seed,
        "data.seed": seed,
        "data.dim": pick(2, 2, 3, 4),
        "data.samples": pick(3, 5, 7, 10),
        "data.labels": pick("teacher", "random"),
        "data.test_samples": 0,
        "flow.activation": pick("relu", "relu", "relu", "leaky-relu", "abs"),
        "flow.weight_decay": pick(0, 0, 0.003, 0.01, 0.03, 0.1),
        "output.frames": 2,
        "output.kernel_points": 0,
        "solver.check": False,
    }
    if seed % 7 == 0 and keys["flow.weight_decay"] != 0:
        keys["flow.loss"] = "logistic"
    if seed % 3 == 0:
        return keys | {
            "particles.count": pick(1, 2, 3, 5),
            "particles.outer": pick("balanced", "balanced", "gaussian"),
            "data.bias": pick(False, True),
            "flow.train": pick("both", "both", "both", "inner"),
            "solver.until": "stationary",
            "solver.stationary_tolerance": pick(1e-5, 1e-7),
        }
    # No method lands on a deep network's kinks, so most of these slide along them for ever.
    keys |= {"solver.until": 2000} | pick(
        {"solver.tolerance": 1e-3}, *[{"solver.method": "euler", "solver.step": 0.2}] * 3
    )
    if random.random() < 0.25:
        return keys | {"network.kind": "resnet", "network.blocks": pick(1, 2), "particles.count": pick(1, 2)}
    hidden = pick([2], [3], [4], [2, 2], [3, 2], [3, 3], [2, 2, 2])
    return keys | {"network.hidden": hidden, "network.bias": pick(0, 0, 0.5)}


class Landscape:
    """J around a run's last weights, for a batch of steps in the variables of the flow's metric."""

    def __init__(self, path: Path) -> None:
        with h5py.File(path) as file:
            self.kind, flow = file.attrs.get("model"), tomllib.loads(file["config"][()].decode())["flow"]
            self.x, self.y = file["data/inputs"][()], file["data/targets"][()].ravel()
            if "measure" in file:
                self.mass = file["measure/mass"][()]
                outer_rate = flow["train"] == "both"
                rates = {"measure/inner": 1 / self.mass[:, None], "measure/outer": outer_rate / self.mass}
            elif self.kind == "resnet":
                rates = dict.fromkeys(
                    ["blocks/inner", "blocks/outer"], np.prod(file["blocks/inner"].shape[1:3])
                )
            else:
                self.factors = np.c_[file["network/multipliers"], file["network/bias_multipliers"]]
                rates = {
                    name: rate
                    for k, rate in enumerate(file["network/rates"], 1)
                    for name in (f"layers/{k}/weights", f"layers/{k}/biases")
                    if name in file
                }
            arrays = {name: file[name][-1] for name in rates}
        self.leak = {"relu": 0, "abs": -1}.get(flow["activation"], flow.get("leak"))
        self.decay, self.loss = flow["weight_decay"], flow["loss"]
        self.shapes = {name: array.shape for name, array in arrays.items()}
        self.weights = np.concatenate([array.ravel() for array in arrays.values()])
        self.roots = np.sqrt(np.concatenate([(rates[name] + 0 * arrays[name]).ravel() for name in rates]))

    def named(self, batch: Array) -> dict[str, Array]:
        ends = np.cumsum([np.prod(shape) for shape in self.shapes.values()])
        pieces = zip(self.shapes.items(), np.split(batch, ends[:-1], axis=1), strict=True)
        return {name: piece.reshape(-1, *shape) for (name, shape), piece in pieces}

    def neurons(self) -> list[Array]:
        """The places of each hidden neuron's weights."""
        at = {name: each[0] for name, each in self.named(np.arange(len(self.weights))[None]).items()}
        if "measure/inner" in at:
            return list(np.c_[at["measure/inner"], at["measure/outer"]])
        if self.kind == "resnet":
            return list(np.concatenate(np.dstack([at["blocks/inner"], at["blocks/outer"]])))
        return [
            np.r_[row, at.get(f"layers/{k}/biases", row[:0])[j : j + 1], at[f"layers/{k + 1}/weights"][:, j]]
            for k in range(1, len(self.factors))
            for j, row in enumerate(at[f"layers/{k}/weights"])
        ]

    def forward(self, batch: Array) -> tuple[Array, Array]:
        """f on the rows, and all the hidden heights."""
        named, heights = self.named(batch), []

        def activate(z: Array) -> Array:
            heights.append(z.reshape(len(batch), z.shape[1] * z.shape[2]))
            return np.where(z.real > 0, z, self.leak * z)

        signal = self.x.T
        if "measure/inner" in named:
            signal = (self.mass * named["measure/outer"])[:, None] @ activate(named["measure/inner"] @ signal)
        elif self.kind == "resnet":
            inner, outer = (named[name].swapaxes(0, 1) for name in ("blocks/inner", "blocks/outer"))
            signal = np.pad(signal, ((0, inner.shape[3] - len(signal)), (0, 0)))
            for w, a in zip(inner, outer, strict=True):
                signal = signal + a.swapaxes(1, 2) @ activate(w @ signal) / (len(inner) * w.shape[1])
        else:
            for k, (factor, of_bias) in enumerate(self.factors, 1):
                signal = factor * named[f"layers/{k}/weights"] @ (activate(signal) if k > 1 else signal)
                signal += of_bias * named.get(f"layers/{k}/biases", np.zeros((1, 1)))[..., None]
        return signal[:, -1], np.hstack(heights)

    def objective(self, batch: Array) -> Array:
        trained = self.roots > 0
        penalty = self.decay / 2 * ((batch[:, trained] / self.roots[trained]) ** 2).sum(1)
        f = self.forward(batch)[0]
        losses = np.log(1 + np.exp(-self.y * f)) if self.loss == "logistic" else (f - self.y) ** 2 / 2
        return losses.mean(1) + penalty


def without_dying_weights(land: Landscape) -> Array:
    """The weights, with those that weight decay has made small put at 0 wherever that lowers J."""
    point = land.weights
    small = (np.abs(point) < 1e-2 * land.roots) & (point != 0) & (land.decay > 0)
    singles = np.flatnonzero(small)
    for places in [singles, *(each[small[each]] for each in land.neurons()), *singles]:
        trial = point.copy()
        trial[places] = 0
        if np.diff(land.objective(np.array([point, trial])))[0] < 0:
            point = trial
    return point


def least_curvature(land: Landscape, radius: float = RADIUS) -> float:
    """The least 2 ΔJ / radius² found on a sphere, beyond the slope that the run had left."""
    random, point = np.random.default_rng(0), without_dying_weights(land)
    axes = np.eye(len(point))
    here = land.objective(point[None])[0]

    def unit(vectors: Array) -> Array:
        return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)

    # A random step leaves a kink on which the weights slide, and J rises. So the search also keeps to them.
    on_kinks = np.abs(land.forward(point[None])[1][0]) < 1e-9
    complex_steps = point + 1e-30j * land.roots * axes
    normals = land.forward(complex_steps)[1].imag[:, on_kinks].T / 1e-30
    within = linalg.null_space(np.r_[normals, axes[land.roots == 0]], rcond=1e-5).T
    gradient = within @ land.objective(complex_steps).imag / 1e-30 @ within

    def rise(steps: Array) -> Array:
        return land.objective(point + radius * land.roots * steps) - here - radius * steps @ gradient

    spaces = [
        within,
        *(axes[each[land.roots[each] > 0]] for each in [*land.neurons(), np.arange(len(point))]),
    ]

    least = np.inf
    for basis in (each for each in spaces if len(each) > 0):
        starts = unit(random.normal(size=(600, len(basis))))
        if basis is within:
            pairs = (basis[:, None] + basis).reshape(-1, len(point))
            second = (rise(pairs) + rise(-pairs)).reshape(len(basis), -1)
            starts[:2] = np.outer(
                [1, -1], linalg.eigh(second - np.add.outer(*[np.diag(second) / 4] * 2))[1][:, 0]
            )
        best = starts[np.argsort(rise(starts @ basis))[:6]]
        for spread in np.geomspace(0.5, 1e-3, 30):
            trials = unit(best[:, None] + spread * random.normal(size=(len(best), 16, len(basis))))
            trials[:, 0] = best
            rises = rise(trials.reshape(-1, len(basis)) @ basis).reshape(len(best), -1)
            best = trials[np.arange(len(best)), rises.argmin(1)]
        least = min(least, rises.min())
    return 2 * (least + 1e-15 * here) / radius**2


def run(program: Path, seed: int, folder: Path) -> Path | None:
    """The file of a run, unless it failed."""
    path, run_file = folder / f"{seed}.h5", folder / f"{seed}.toml"
    run_file.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in keys_of(seed).items()))
    done = subprocess.run(
        [program, "run", run_file, "-o", path, "--threads", "1"], capture_output=True, check=False
    )
    return path if done.returncode == 0 else None


def verdict_of(program: Path, path: Path) -> str:
    words = [program, "curvature", path, "--count", "1", "--json", "--threads", "1"]
    return json.loads(subprocess.run(words, capture_output=True, check=True).stdout)["verdict"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1200)
    parser.add_argument("--beside", type=Path, nargs="*", default=[])
    options = parser.parse_args()
    given = {program: Counter() for program in [PROGRAM, *options.beside]}
    descents = {program: Counter() for program in given}
    for seed in range(options.runs):
        with tempfile.TemporaryDirectory() as scratch:
            if (path := run(PROGRAM, seed, Path(scratch))) is None:
                continue
            verdicts = {program: verdict_of(program, path) for program in given}
            land = Landscape(path)
        least = least_curvature(land) if set(verdicts.values()) != {"not at rest"} else 0
        group = f"{'Two layers' if seed % 3 == 0 else 'Deep'}, κ {'>' if land.decay > 0 else '='} 0"
        for program, verdict in verdicts.items():
            descends = least < LEAST_CURVATURE.get(verdict, -np.inf)
            given[program][group, verdict] += 1
            descents[program][group, verdict] += descends
            if program == PROGRAM and verdict in VERDICTS[:3] and descends != (verdict == "saddle"):
                print(f"seed {seed}: {verdict}, and the search finds a curvature of {least:.2g}", flush=True)
    for program, counts in given.items():
        print(f"\n{program}: verdicts, and in brackets those from which the search descends\n")
        print(f"| | {' | '.join(VERDICTS)} |\n|{'---|' * (len(VERDICTS) + 1)}")
        for group in sorted({group for group, _ in counts}, reverse=True):
            cells = (f"{counts[group, each]} ({descents[program][group, each]})" for each in VERDICTS)
            print(f"| {group} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
