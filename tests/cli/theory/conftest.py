"""The model in plain NumPy, which shares no code with rhoflow, and runs that several tests read."""

import json
import shutil

import h5py
import numpy as np
import pytest


class Frame:
    """One frame of a run's file, with gates of 0 and 1."""

    def __init__(self, path, index=-1):
        with h5py.File(path) as file:
            self.inner, self.outer = file["measure/inner"][index], file["measure/outer"][index]
            self.mass, self.time = file["measure/mass"][:], file["time"][index]
            self.data = {name: each[()] for name, each in file["data"].items()}
            self.teacher = {name: each[()] for name, each in file.get("teacher", {}).items()}
            self.recorded = {
                name: each[index]
                for group in ("stationarity", "representation", "diagnostics")
                for name, each in file[group].items()
            } | {"max_potential": file["field/max_potential"][index]}
        self.x, self.y = self.data.get("inputs"), self.data.get("targets")

    def features(self, x):
        return np.maximum(x @ self.inner.T, 0)

    def f(self, x):
        return self.features(x) @ (self.mass * self.outer)

    @property
    def residual(self):
        return self.y - self.f(self.x)

    def kernel(self, name, a, b):
        if name == "K":
            return self.kernel("K_inner", a, b) + self.kernel("K_outer", a, b)
        left, right = self.features(a), self.features(b)
        if name == "K_inner":
            return ((left > 0) * self.mass * self.outer**2) @ (right > 0).T * (a @ b.T)
        return (left * self.mass * ((self.inner**2).sum(1) if name == "H" else 1)) @ right.T

    def regress(self, name, x, ridge=0, cutoff=1e-10, targets=None):
        gram = self.kernel(name, self.x, self.x) + len(self.y) * ridge * np.eye(len(self.y))
        inverse = np.linalg.inv(gram) if ridge else np.linalg.pinv(gram, cutoff, hermitian=True)
        return self.kernel(name, x, self.x) @ (inverse @ (self.y if targets is None else targets))

    def rank(self, name, cutoff=1e-10):
        values = np.linalg.eigvalsh(self.kernel(name, self.x, self.x))
        return (values > cutoff * values[-1]).sum()

    def teach(self, x):
        return np.maximum(x @ self.teacher["inner"].T, 0) @ (self.teacher["mass"] * self.teacher["outer"])


@pytest.fixture
def frame():
    return Frame


@pytest.fixture(scope="session")
def circle():
    """Points whose plain mean integrates a function of degree 2 over N(0, I) in the plane, to about 1e-9."""
    angles = (np.arange(40_000) + 0.5) * 2 * np.pi / 40_000
    return np.sqrt(2) * np.c_[np.cos(angles), np.sin(angles)]


SMALL = ("data.samples=20", "particles.count=40", "data.test_samples=50")
REST = "solver.until=stationary"
RUNS = {
    "early": (*SMALL, "solver.until=2", "output.frames=8"),
    "narrow": ("data.labels=random", "particles.count=4", REST),
    "decayed": (*SMALL, "flow.weight_decay=0.02", REST),
    "population": ("data.samples=inf", "data.dim=2", "particles.count=2", "output.kernel_points=32", REST),
}


@pytest.fixture(scope="session")
def made_runs():
    return {}


@pytest.fixture
def shared_run(rhoflow, made_runs):
    """This test's own copy of one of RUNS, or of a case, which is simulated once."""

    def copy(name):
        if name not in made_runs:
            case = None if name in RUNS else name
            made_runs[name] = rhoflow.run(*RUNS.get(name, ()), case=case, output=f"made-{name}.h5")
        return shutil.copy(made_runs[name], rhoflow.folder / f"{name}.h5")

    return copy


@pytest.fixture
def verify(rhoflow):
    """The checks of `verify --json` by name, and its "potential"."""

    def checks(path, *words, status=0):
        report = json.loads(rhoflow("verify", path, "--json", *words, status=status).stdout)
        return {check["name"]: check for check in report["checks"]} | {"potential": report["potential"]}

    return checks


@pytest.fixture
def table(tmp_path):
    """Writes columns to a CSV file, and returns its name."""

    def write(name, **columns):
        values = np.column_stack(list(columns.values()))
        np.savetxt(tmp_path / name, values, "%.17g", ",", header=",".join(columns), comments="")
        return name

    return write


@pytest.fixture
def predict(rhoflow):
    """The predictions at an array of inputs, and what was said on standard error."""

    def values(path, inputs, *words):
        np.save(rhoflow.folder / "inputs.npy", inputs)
        done = rhoflow("predict", path, "inputs.npy", *words)
        return np.array(done.stdout.split()[1:], float), done.stderr

    return values
