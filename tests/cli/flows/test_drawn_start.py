"""A start that is drawn from the teacher, with other activations and outer weights, in runs and limits."""

import h5py
import numpy as np
import pytest
from limits import SIGMAS, limit, readings
from scipy import integrate, special

INNER, OUTER = np.array([[1.0, 0], [0.6, 0.8], [0, -1]]), np.array([2, -1, 0.5])
SHARES = np.abs(OUTER) / np.abs(OUTER).sum()
KEYS = "teacher.file=teacher.csv", "particles.init=teacher", "data.samples=6", "output.kernel_points=6"
COUNT = 4000


@pytest.fixture(autouse=True)
def teacher(tmp_path):
    np.savetxt(tmp_path / "teacher.csv", np.c_[INNER, OUTER], header="inner_1 inner_2 outer", comments="")


def start(rhoflow, *settings):
    keys = *KEYS, f"particles.count={COUNT}", "solver.until=0", *settings
    with h5py.File(rhoflow.run(*keys, output="start.h5")) as run:
        return run["measure/inner"][0], run["measure/outer"][0], run["measure/mass"][:]


@pytest.mark.parametrize("name", ["relu", "tanh"])
@pytest.mark.parametrize("target", ["teacher.activation=erf", "teacher.hermite=[2, 3]"])
def test_f_starts_as_the_teachers_weights_with_the_students_activation(rhoflow, name, target):
    keys = f"flow.activation={name}", target
    file = limit(rhoflow, 1e-9, *KEYS, *keys, "solver.until=0")
    points = file["limit/points"][:]
    truth = SIGMAS[name][0](points @ INNER.T) @ OUTER
    np.testing.assert_allclose(file["limit/function"][0], truth, rtol=0, atol=1e-13)
    drawn = readings(*start(rhoflow, *keys), points, name)["f"]
    assert np.linalg.norm(drawn - truth) < 0.1 * np.linalg.norm(truth)


@pytest.mark.parametrize(
    ("setting", "mean", "square", "each_mass"),
    [
        ("particles.outer=sign", 0, 1, 1 / COUNT),
        ("particles.outer=positive", 1, 1, 1 / COUNT),
        ("particles.outer=gaussian", 0, 1, 1 / COUNT),
        ("particles.paired=true", 0, 3.5**2, 1 / COUNT),
        ("particles.scaling=conventional", 0, 1 / COUNT, 1),
    ],
)
def test_the_keys_set_the_outer_weights_and_the_masses(rhoflow, setting, mean, square, each_mass):
    inner, outer, mass = start(rhoflow, "flow.activation=tanh", setting)
    is_copy = (inner[:, None] == INNER).all(2)
    assert is_copy.any(1).all() and is_copy.mean(0) == pytest.approx(SHARES, abs=0.04)
    assert abs(outer.mean() - mean) < 0.06 * square**0.5 and np.mean(outer**2) == pytest.approx(square, 0.1)
    assert (mass == each_mass).all()
    if "paired" in setting:
        assert np.array_equal(inner[::2], inner[1::2]) and np.array_equal(outer[::2], -outer[1::2])


NODES, WEIGHTS = special.roots_hermitenorm(100)


@pytest.mark.parametrize(
    ("setting", "values", "chances"),
    [
        ("particles.outer=sign", [1, -1], [1, 1]),
        ("particles.outer=positive", [1], [1]),
        ("particles.paired=true", [3.5, -3.5], [1, 1]),
        ("particles.outer=gaussian", NODES, WEIGHTS),
    ],
)
def test_the_limit_is_the_flow_of_the_product_law(rhoflow, setting, values, chances):
    keys = *KEYS, "flow.activation=tanh", setting, "solver.until=2", "output.frames=3"
    file = limit(rhoflow, 2e-3, *keys)
    inputs, targets = file["data/inputs"][:], file["data/targets"][:]
    mass = np.outer(SHARES, chances).ravel() / np.sum(chances)

    def velocity(_, state):
        inner, outer = state.reshape(-1, 3)[:, :2], state[2::3]
        sigma = np.tanh(inner @ inputs.T)
        residual = (targets - (mass * outer) @ sigma) / len(targets)
        return np.c_[outer[:, None] * ((1 - sigma**2) * residual) @ inputs, sigma @ residual].ravel()

    first = np.c_[np.repeat(INNER, len(values), axis=0), np.tile(values, 3)].ravel()
    end = integrate.solve_ivp(velocity, (0, 2), first, rtol=1e-9, atol=1e-9).y[:, -1].reshape(-1, 3)
    truth = readings(end[:, :2], end[:, 2], mass, file["limit/points"][:], "tanh")["f"]
    assert np.all(np.abs(file["limit/function"][-1] - truth) <= 1.5 * file["limit/function_error"][-1] + 1e-8)
