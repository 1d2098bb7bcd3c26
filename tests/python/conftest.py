"""Fixtures for the Python package. `rhoflow` is the module here, so the program is `program`."""

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot

import rhoflow as package

matplotlib.use("agg")

SMALL = {"particles.count": 20, "solver.until": 2, "output.frames": 6, "output.kernel_points": 12}


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    pyplot.close("all")


@pytest.fixture
def program(rhoflow):
    return rhoflow


@pytest.fixture
def small():
    """The keys of a run that takes a few milliseconds."""
    return dict(SMALL)


@pytest.fixture
def rows():
    inputs = np.random.default_rng(0).integers(-8, 8, (30, 3))
    return inputs, np.abs(inputs[:, 0]) - inputs[:, 1]


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    return package.run(SMALL, output=tmp_path_factory.mktemp("finished") / "run.h5")


@pytest.fixture(scope="session")
def limit(tmp_path_factory):
    keys = {"data.dim": 2, "data.samples": np.inf, "solver.method": "spectral", "particles.count": None}
    output = tmp_path_factory.mktemp("limit") / "limit.h5"
    return package.limit(SMALL | keys, accuracy=1e-3, output=output)


@pytest.fixture(scope="session")
def orbits(tmp_path_factory):
    """The limit of one ReLU teacher at d = 6."""
    keys = {"data": {"dim": 6, "samples": np.inf}, "teacher.count": 1, "particles.count": None}
    output = tmp_path_factory.mktemp("orbits") / "orbits.h5"
    return package.limit(SMALL | keys, accuracy=1e-4, output=output)


@pytest.fixture
def in_progress(tmp_path):
    """A copy of a run's file, taken while the run had reached only its fourth frame."""

    def copy(frame):
        if frame.index == 4:
            (tmp_path / "going.h5").write_bytes((tmp_path / "live.h5").read_bytes())

    package.run(SMALL | {"output.checkpoint_seconds": 0}, output=tmp_path / "live.h5", callback=copy)
    return package.open(tmp_path / "going.h5")
