"""Runs the deep examples of docs/gallery.md, draws their pictures, and prints their figures.

RHOFLOW_DATA=FOLDER PYTHONPATH=build/python .venv/bin/python tests/cli/deep/pictures.py [NAME...]
"""

import math
import os
import sys
import tempfile
import time
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import rhoflow
from rhoflow.plot import draw, page, save, style

ROOT = Path(__file__).resolve().parents[3]
PANELS = {
    "mnist": ["accuracy", "fit", "movement", "spectrum_layers"],
    "modular": ["loss", "accuracy", "spectrum_features"],
    "spirals": ["function", "paths", "output_paths", "particles"],
}


def richness() -> None:
    over = {"network.richness": [0.1, 0.3, 1, 3], "network.hidden": [[32, 32], [256, 256], math.inf]}
    sweep = rhoflow.sweep(
        ROOT / "examples/deep/richness.toml", over=over, limit=True, accuracy=0.05, output=False
    )
    draw(sweep, ["final_movement", "final_alignment", "final_test_loss"])
    for name in ("movement", "alignment", "test_loss", "test_loss_error"):
        print(f"  {name} of the limit: {sweep.table[name][2::3]}")


def adam() -> None:
    steps, widths = np.array([1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1, 3]), [32, 128, 512]
    kinds = ["maximal-update", "standard"]
    over = {
        "network.parameterisation": kinds,
        "network.hidden": [[m, m] for m in widths],
        "solver.step": steps,
    }
    losses = rhoflow.sweep(ROOT / "examples/deep/adam.toml", over=over, output=False).table["loss"]
    *of_kinds, best = page.new_page(3)[1]
    for index, (kind, ax, table) in enumerate(zip(kinds, of_kinds, losses.reshape(2, 3, -1), strict=True)):
        for place, (width, row) in enumerate(zip(widths, table, strict=True)):
            ax.loglog(steps, row, marker=".", **style.line_style(place, 3, f"m = {width}"))
        ax.set_ylim(losses.min() / 2, 3)
        style.finish(ax, f'"{kind}"', "solver.step", "final loss")
        chosen = steps[np.nanargmin(table, axis=1)]
        best.loglog(widths, chosen, marker="o", **style.line_style(index, 2, kind))
        print(f"  {kind}: the best steps are {chosen}")
    style.log_axis_at(best, np.array(widths, dtype=float))
    style.finish(best, "The best step", "width m", "solver.step")


SWEEPS = {"richness": richness, "adam": adam}


def main() -> None:
    for name in sys.argv[1:] or [*PANELS, *SWEEPS]:
        if name in SWEEPS:
            SWEEPS[name]()
            save(plt.gcf(), ROOT / f"docs/pictures/deep-{name}.png", dpi=80)
            continue
        keys = {}
        if name == "mnist":
            keys["data.file"] = Path(os.environ["RHOFLOW_DATA"], "t10k-images-idx3-ubyte.gz")
            keys["data.target_file"] = Path(os.environ["RHOFLOW_DATA"], "t10k-labels-idx1-ubyte.gz")
        with tempfile.TemporaryDirectory() as folder:
            start, output = time.process_time(), Path(folder, "a.h5")
            run = rhoflow.run(ROOT / f"examples/deep/{name}.toml", keys=keys, output=output, threads=1)
            print(f"{name}: {time.process_time() - start:.0f} s of processor time; {run.status}")
            for dataset in ("classification/accuracy", "classification/test_accuracy"):
                best = run[dataset].argmax()
                print(f"  {dataset} ends at {run[dataset][-1]:.4f}, and peaks at t = {run.time[best]:.3g}")
            save(draw(run, PANELS[name]), ROOT / f"docs/pictures/deep-{name}.png", dpi=80)


if __name__ == "__main__":
    main()
