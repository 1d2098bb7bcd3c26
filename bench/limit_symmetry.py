"""Whether the bars of limits that use symmetry hold, on random problems, against far finer limits.

    python bench/limit_symmetry.py [--problems 60] [--first 0] [--seconds 25]

The dimension runs from 10 to 10,000 and the target has one to four directions. Every other target is a sum
of Hermite polynomials of a degree from 2 to 6, and is run past its escape. A reference has other seeds, at
least four times the width, and as fine an accuracy as its seconds allow, down to a tenth. A limit has an
eighth of those seconds, and is judged by the bars that it has then, finished or not. The reference's own bars
are added in quadrature, which matters only where it is less than five times finer.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import h5py
import numpy as np
from programs import PROGRAM

CURVES = ("loss", "function")
OUTPUT = {"output.kernel_points": 32, "output.kernel_frames": 0, "data.samples": "inf"}
FRAMES = 6


def limit(folder: Path, keys: dict[str, object], accuracy: float) -> dict[str, np.ndarray] | None:
    words = [word for key, value in (OUTPUT | keys).items() for word in ("--set", f"{key}={value}")]
    (folder / "run.toml").touch()
    (folder / "out.h5").unlink(missing_ok=True)
    line = [PROGRAM, "limit", "run.toml", "-o", "out.h5", "--quiet", "--accuracy", str(accuracy), *words]
    done = subprocess.run(line, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 3):
        raise RuntimeError(done.stderr)
    if not (folder / "out.h5").exists():
        return None
    with h5py.File(folder / "out.h5") as file:
        names = [*CURVES, *(f"{name}_error" for name in CURVES), "levels/width", "levels/error"]
        return {name: file[f"limit/{name}"][:] for name in names} | {"finished": done.returncode == 0}


def until(time: float) -> dict[str, object]:
    return {"solver.until": time, "output.times": np.linspace(0, time, FRAMES)[1:-1].tolist()}


def past_escape(folder: Path, keys: dict[str, object]) -> float:
    """A time by which one such teacher's loss has fallen by a fiftieth, or the first too dear to try."""
    time = round(float(str(keys["data.dim"])) ** 0.5 / 2, 1)
    keys = keys | {"teacher.count": 1, "limit.max_seconds": 10}
    while time < 1e6:
        found = limit(folder, keys | until(time), 0.3)
        if found is None or found["loss"][-1] < 0.98 * found["loss"][0]:
            break
        time *= 1.5
    return time


def draw(folder: Path, index: int) -> tuple[dict[str, object], float]:
    rng = np.random.default_rng(index)
    count = index // 2 % 4 + 1
    keys: dict[str, object] = {
        "seed": index,
        "data.seed": index,
        "data.dim": round(10 ** rng.uniform(1, 4)),
        "teacher.count": count,
    }
    accuracy = [1e-3, 3e-3, 1e-2, 2e-2][count - 1]
    if index % 2 == 0:
        degree = int(rng.integers(2, 7))
        # ReLU has no odd Hermite coefficients past the first, unless its neurons have biases.
        keys |= {"teacher.hermite": [degree], "data.bias": "true" if degree % 2 else "false"}
        return keys | until(past_escape(folder, keys)), accuracy
    activation = str(rng.choice(["relu", "relu", "tanh", "erf", "softplus"]))
    keys |= {"flow.activation": activation, "teacher.activation": activation}
    keys |= {
        "flow.weight_decay": float(rng.choice([0, 0.01])),
        "particles.scale": float(rng.choice([0.5, 1])),
    }
    if rng.random() < 0.3:
        keys["particles.outer"] = str(rng.choice(["sign", "gaussian"]))
    return keys | until(float(10 ** rng.uniform(0.5, 1.7))), accuracy / 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=60)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=25)
    arguments = parser.parse_args()
    covered: dict[str, list[float]] = {name: [] for name in CURVES}
    worst, unfinished = 0.0, 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for index in range(arguments.first, arguments.first + arguments.problems):
            keys, accuracy = draw(folder, index)
            tries = (
                limit(folder, keys | {"limit.max_seconds": arguments.seconds / share}, accuracy)
                for share in (8, 3)
            )
            found = next(filter(None, tries), None)
            if found is None:
                print(f"{index}: no level {keys}", flush=True)
                continue
            unfinished += not found["finished"]
            finer = {"seed": 1000 + index, "limit.first_width": max(32, 4 * int(found["levels/width"][-1]))}
            finer |= {"limit.max_seconds": arguments.seconds, "limit.replicates": 4}
            goal = max(found["levels/error"][-1] / 10, 1e-9)
            tries = (
                limit(folder, keys | finer | {"limit.max_seconds": arguments.seconds * more}, goal)
                for more in (1, 3)
            )
            reference = next(filter(None, tries), None)
            if reference is None:
                print(f"{index}: no reference {keys}", flush=True)
                continue
            line = f"{index}: width {found['levels/width'][-1]:.0f}, error {found['levels/error'][-1]:.1e}, "
            line += (
                f"reference {reference['levels/error'][-1]:.1e}{'' if found['finished'] else ', unfinished'}"
            )
            for name in CURVES:
                gaps = abs(found[name] - reference[name])[1:]
                bars = np.hypot(found[f"{name}_error"], reference[f"{name}_error"])[1:]
                covered[name].append(float(np.mean(gaps <= bars)))
                # Of f, the rms in each frame.
                gaps, bars = (np.linalg.norm(each.reshape(len(each), -1), axis=1) for each in (gaps, bars))
                worst = max(worst, float((gaps / bars).max()))
                line += f"; {name} {covered[name][-1]:.0%}, {(gaps / bars).max():.2f} bars"
            print(
                line,
                {key: value for key, value in keys.items() if "seed" not in key and key != "output.times"},
                flush=True,
            )
    for name, shares in covered.items():
        print(f"{name}: the bars cover {np.mean(shares):.1%} of {len(shares)} problems' numbers")
    print(f"the worst frame is off by {worst:.2f} bars; {unfinished} limits did not finish")


if __name__ == "__main__":
    main()
