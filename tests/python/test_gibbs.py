"""The limit at rest at a temperature, and the checks of a Langevin run."""

import shutil

import h5py
import numpy as np
import pytest
from optima import gibbs_state, keys_of

import rhoflow

AT_REST = {"solver.until": "stationary", "limit.replicates": 8}
LANGEVIN = {
    "data": {"dim": 3, "samples": 10, "test_samples": 0},
    "flow": {"weight_decay": 0.3, "temperature": 0.05},
    "output.kernel_points": 10,
}
STEPS = {"particles.count": 4000, "solver": {"step": 0.02, "until": 25}, "output.times": [10, 15]}


@pytest.mark.parametrize(
    ("dim", "activation", "loss"),
    [(1, "relu", "squared"), (1, "tanh", "squared"), (2, "relu", "logistic"), (1, "softplus", "squared")],
)
def test_against_a_grid(dim, activation, loss):
    random, setting = np.random.default_rng(dim), (activation, loss, 0.4, 0.2)
    inputs, y, new = random.normal(size=(4, dim)), np.array([1.0, -1, 1, -1]), random.normal(size=(5, dim))
    function, *energies = gibbs_state(inputs, y, *setting, new)
    state = rhoflow.limit(keys_of(*setting) | AT_REST, accuracy=1e-5, inputs=inputs, targets=y, output=False)
    assert state.time.tolist() == [np.inf] and state.verify("equipartition", "gibbs", "ridge")
    for name, truth in zip(("loss", "objective", "free_energy"), energies, strict=True):
        value, error = state.estimate(name)
        assert abs(value[0] - truth) <= min(2 * error[0] + 1e-9, 1e-5), name
    assert state.function[0] == pytest.approx(function(state.points), abs=1e-5)
    assert state.predict(new).value == pytest.approx(function(new), abs=2e-5)
    inner, outer, mass = state.particles()
    assert 0.2 * mass @ (outer**2 + (inner**2).sum(1)) == pytest.approx(energies[1] - energies[0], abs=1e-5)


def test_a_cold_state_nears_the_optimum():
    keys = {"data": {"dim": 2, "samples": 6}, "flow.weight_decay": 0.05}
    best = rhoflow.optimum(keys, output=False)
    state = rhoflow.limit(keys | AT_REST | {"flow.temperature": 1e-4}, accuracy=1e-3, output=False)
    # Each of the three weights holds about T/2, as it would in a quadratic well.
    assert 0.5e-4 < state.estimate("objective").value[0] - best.upper < 2.5e-4


@pytest.fixture(scope="module")
def settled(tmp_path_factory):
    return rhoflow.run(LANGEVIN | STEPS, output=tmp_path_factory.mktemp("langevin") / "run.h5")


def test_a_langevin_run_settles_into_the_state(settled):
    state = rhoflow.limit(LANGEVIN | AT_REST, accuracy=1e-3, output=False)
    assert settled.diagnostics["objective"][-1] == pytest.approx(state.diagnostics["objective"][0], rel=0.03)
    assert settled.predict(state.points) == pytest.approx(state.function[0], abs=0.02)
    with pytest.raises(rhoflow.InputError, match="only the state at t = inf"):
        state.predict(state.points, time=1)
    assert "distance" not in rhoflow.plot.panels([settled, state])
    assert settled.verify("equipartition", "gibbs")


def test_the_checks_notice_the_wrong_temperature(settled):
    shutil.copy(settled.path, "warm.h5")
    with h5py.File("warm.h5", "r+") as file:
        file["config"][()] = file["config"].asstr()[()].replace("temperature = 0.05", "temperature = 0.06")
    found = rhoflow.open("warm.h5").verify()
    assert found["equipartition"].status == found["gibbs"].status == "fail"


@pytest.mark.parametrize("keys", [{"solver.until": 1}, {"solver.until": 7, "particles.scale": 5}])
def test_a_run_that_has_not_settled_is_not_held_to_them(keys):
    run = rhoflow.run(LANGEVIN, keys={"particles.count": 500, "solver.step": 0.02} | keys, output=False)
    found = run.verify()
    assert found and "not settled" in found["gibbs"].reason


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"flow.weight_decay": 0}, "nothing then confines"),
        ({"flow.activation": "z^2"}, "cannot be normalised"),
        ({"data.dim": 8, "flow.weight_decay": 0.02, "flow.temperature": 1e-5}, "condenses"),
        ({"solver.momentum": 0.5}, "plain Langevin dynamics"),
        ({"flow.temperature": "1 / (1 + t)"}, "plain Langevin dynamics"),
        ({"flow.loss": "log(1 + 100 * r^2)"}, "not convex"),
        ({"network.hidden": [2, 2], "flow.activation": "tanh"}, "only the two-layer model"),
        ({"data.samples": np.inf, "data.test_samples": None}, "finite sample"),
    ],
)
def test_it_says_why_there_is_none(keys, message):
    with pytest.raises(rhoflow.InputError, match=message):
        rhoflow.limit(LANGEVIN | AT_REST, keys=keys, accuracy=1e-2, output=False)


def test_a_run_is_pointed_to_the_limit():
    with pytest.raises(rhoflow.InputError, match="limit command, which gives their Gibbs state"):
        rhoflow.run(LANGEVIN | {"solver.until": "stationary"}, output=False)


def test_the_state_is_ridge_regression_with_its_own_kernel(program):
    state = rhoflow.limit(LANGEVIN | AT_REST, accuracy=1e-2, output="state.h5")
    np.savetxt("points.csv", state.points, delimiter=",")
    lines = program("predict", "state.h5", "points.csv", "--method", "ridge").stdout.splitlines()
    assert np.array(lines[1:], float) == pytest.approx(state.function[0], abs=1e-2)


def test_a_state_verifies_though_its_targets_are_far_under_its_noise():
    keys = {
        "data": {"dim": 1, "samples": 3, "formula": "1e-8*x1"},
        "flow": {"temperature": 0.3, "weight_decay": 1},
    }
    assert rhoflow.limit(keys | AT_REST, accuracy=0.2, output=False).verify("ridge")
