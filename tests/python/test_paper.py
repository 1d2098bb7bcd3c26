"""examples/paper/figures.py, on runs that end early."""

import gzip
import runpy
import struct
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot

import rhoflow


def write_idx(path, array):
    header = struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape)
    Path(path).write_bytes(gzip.compress(header + array.astype(np.uint8).tobytes()))


def test_the_three_figures_and_their_tables(root, monkeypatch, capsys):
    random = np.random.default_rng(0)
    write_idx("images.gz", random.integers(0, 256, (200, 3, 3)))
    write_idx("labels.gz", random.integers(0, 10, 200))
    settings = ["solver.until=0.01", "output.frames=2", "output.kernel_points=20"]
    words = ["--mnist", "images.gz", "labels.gz", *(f"--set={each}" for each in settings)]
    monkeypatch.setattr(sys, "argv", ["figures.py", *words])
    runpy.run_path(root / "examples/paper/figures.py", run_name="__main__")

    assert sorted(path.name for path in Path("output/paper").glob("*.png")) == [
        f"figure{k}.png" for k in "345"
    ]
    assert [len(pyplot.figure(number).axes) for number in pyplot.get_fignums()] == [4, 4, 2]
    run = rhoflow.open("output/paper/figure5")[1]
    assert run["data/inputs"].shape == (200, 9)
    spectra = run.spectrum("K")[:, :18]
    assert np.array_equal(pyplot.gcf().axes[1].lines[-1].get_ydata(), spectra[-1])
    last_row = capsys.readouterr().out.strip().splitlines()[-1].split("|")
    assert float(last_row[-2]) == pytest.approx(np.median(spectra[-1] / spectra[0]), rel=0.01)
