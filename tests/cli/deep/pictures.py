"""Runs the deep examples of docs/gallery.md, draws their pictures, and prints their figures.

RHOFLOW_DATA=FOLDER PYTHONPATH=build/python .venv/bin/python tests/cli/deep/pictures.py [NAME...]
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import rhoflow
from rhoflow.plot import draw, save

ROOT = Path(__file__).resolve().parents[3]
PANELS = {
    "mnist": ["accuracy", "fit", "movement", "spectrum_layers"],
    "modular": ["loss", "accuracy", "spectrum_features"],
    "spirals": ["function", "paths", "output_paths", "particles"],
}


def main() -> None:
    for name in sys.argv[1:] or PANELS:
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
