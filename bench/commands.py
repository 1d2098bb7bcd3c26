"""Every command on a small and a large random run, from the command line and from Python. Prints a table.

    python bench/commands.py [SEED]

Python's calls are those of the C++ library, so its column stands for both.
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from programs import PROGRAM

import rhoflow


def seconds(call: Callable[[], object]) -> float:
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def program(*words: object) -> None:
    subprocess.run([PROGRAM, *map(str, words)], check=True, capture_output=True)


def timings(keys: dict[str, object], inputs: np.ndarray) -> dict[str, tuple[float, float]]:
    np.save("x.npy", inputs)
    words = [f"--set={key}={value}" for key, value in keys.items()]
    found = {
        "run": (
            seconds(partial(program, "run", os.devnull, "-o", "a.h5", "--force", *words)),
            seconds(partial(rhoflow.run, keys, output="b.h5", force=True)),
        )
    }
    run = rhoflow.open("b.h5")
    calls: dict[str, tuple[list[str], Callable[[], object]]] = {
        "info": ([], run.summary),
        "verify": ([], run.verify),
        "curvature": ([], run.curvature),
        "predict": (["x.npy"], partial(run.predict, inputs)),
        "export": (["a.csv", "--force"], partial(run.export, "b.csv", force=True)),
        "compare": ([], run.compare),
        "plot": (["-o", "a.png"], lambda: run.plot().savefig("b.png")),
    }
    for name, (more, call) in calls.items():
        found[name] = seconds(partial(program, name, "a.h5", *more)), seconds(call)
    return found


def main(seed: int) -> None:
    random, columns, titles = np.random.default_rng(seed), [], []
    for scale, activation in ((1, "relu"), (15, "tanh")):
        rows, count = (scale * int(random.integers(*span)) for span in ((60, 120), (40, 80)))
        dim = int(random.integers(4, 8) * scale**0.5)
        keys = {
            "data.samples": rows,
            "data.dim": dim,
            "particles.count": count,
            "flow.activation": activation,
        }
        columns.append(timings(keys | {"seed": seed}, random.normal(size=(1000, dim))))
        titles.append(f"{rows} × {dim}, {count} {activation} | In Python")
    print(f"| Seconds | {' | '.join(titles)} |\n" + "|---" * 5 + "|")
    for name in columns[0]:
        print(f"| `{name}` | {' | '.join(f'{each:.2g}' for column in columns for each in column[name])} |")


if __name__ == "__main__":
    warnings.simplefilter("ignore", rhoflow.Note)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(int(sys.argv[1]) if sys.argv[1:] else 0)
