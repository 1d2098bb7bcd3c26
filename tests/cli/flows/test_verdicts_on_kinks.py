"""The verdict of `curvature` where J has no Hessian, against J itself in NumPy."""

import json
import runpy
from collections import Counter

import numpy as np
import pytest
from deep.reference import Stored
from flows.model import Run


@pytest.fixture
def curvature(rhoflow):
    return lambda path: json.loads(rhoflow("curvature", path, "--json").stdout)


@pytest.fixture
def at_rest(rhoflow):
    """One particle (Θ₁, Θ₂, θ) of mass 1 on some rows (x₁, x₂, y), at t = 0."""

    def made(particle, rows, *keys):
        np.savetxt(rhoflow.folder / "rows.csv", rows, delimiter=",", header="x1,x2,y", comments="")
        (rhoflow.folder / "start.csv").write_text("inner_1,inner_2,outer\n" + ",".join(map(str, particle)))
        return Run(rhoflow.run("data.file=rows.csv", "particles.file=start.csv", "solver.until=0", *keys))

    return made


def fall_of_particles(made, found, length):
    down = np.c_[found["way_down"]["measure/inner"], found["way_down"]["measure/outer"]]
    return made.objective(made.weights[-1]) - made.objective(made.weights[-1] + length * down)


def test_a_dead_neuron_of_a_deep_network_can_grow(rhoflow, curvature):
    made = Stored(rhoflow.run(case="deep-saddle"))
    found, last = curvature(made.path), made.weights(-1)
    assert found["verdict"] == "saddle" and found["least"][0] == pytest.approx(-1.5177, abs=1e-3)
    down = np.concatenate([np.ravel(found["way_down"][name]) for name in made.names])
    assert down**2 @ (1 / made.rates) == pytest.approx(1)
    change = made.objective(last + 1e-3 * down) - made.objective(last)
    assert change == pytest.approx(found["least"][0] * 1e-6 / 2, rel=1e-3)
    assert "is a saddle" in rhoflow("verify", made.path).stdout


@pytest.mark.parametrize("tolerance", [1e-5, 1e-7, 1e-10])
def test_a_dying_particle_counts_as_dead(rhoflow, curvature, tolerance):
    found = curvature(rhoflow.run(f"solver.stationary_tolerance={tolerance}", case="dying-particle"))
    assert found["verdict"] == "saddle" and found["least"][0] == pytest.approx(-0.156, abs=5e-4)


@pytest.mark.parametrize("activation", ["relu", "max(z, 0) + min(z + 5, 0)"])
def test_a_kink_that_repels_makes_a_saddle(at_rest, curvature, activation):
    # The first row is fitted. The second has its gate shut, and its kink just ahead.
    made = at_rest([1, -1e-13, 1], [[1, 0, 1], [0, 1, 1]], f"flow.activation={activation}")
    found = curvature(made.path)
    assert found["verdict"] == "saddle" and "across a kink" in found["conclusion"]
    assert fall_of_particles(made, found, 1e-6) == pytest.approx(1e-6 / 2, rel=1e-4)


@pytest.mark.parametrize(("gap", "verdict"), [(1e-5, "undecided"), (1e-2, "flat")])
def test_a_kink_that_is_only_near_makes_no_saddle(at_rest, curvature, gap, verdict):
    assert curvature(at_rest([1, -gap, 1], [[1, 0, 1], [0, 1, 1]]).path)["verdict"] == verdict


def test_a_minimum_that_is_level_on_one_side_of_a_kink_is_not_strict(at_rest, curvature):
    made = at_rest([1, 0, 1], [[1, 0, 1], [0, 1, -1]])
    assert made.objective(np.array([[1, -0.1, 1]])) == made.objective(made.weights[-1])
    assert curvature(made.path)["verdict"] == "undecided"


@pytest.mark.parametrize(("target", "verdict"), [(1, "saddle"), (-1, "flat")])
def test_inner_weights_that_decay_alone_can_leave_in_any_direction(at_rest, curvature, target, verdict):
    keys = ("flow.train=inner", "flow.weight_decay=0.001")
    made = at_rest([-1e-3, -1e-3, 1], [[1, 0, target], [0, 1, -1]], *keys)
    found = curvature(made.path)
    assert found["verdict"] == verdict
    if verdict == "saddle":
        assert fall_of_particles(made, found, 0.01) > 0.004
    else:
        assert found["conclusion"] == "No weight is free to move."


def test_a_dead_neuron_of_a_users_activation_is_no_minimum(rhoflow, curvature):
    # ReLU6 is ReLU at these heights, and there this point is a saddle.
    path = rhoflow.run("flow.activation=min(max(z, 0), 6)", case="deep-saddle")
    assert curvature(path)["verdict"] == "undecided"


def test_a_direct_search_bears_out_the_verdicts(rhoflow, root, monkeypatch):
    monkeypatch.syspath_prepend(root / "bench")
    study = runpy.run_path(str(root / "bench/verdicts.py"))
    given = Counter()
    # Fixed steps and runs to rest are the quick ones.
    for seed in (each for each in range(40, 76) if "solver.tolerance" not in study["keys_of"](each)):
        path = study["run"](rhoflow.path, seed, rhoflow.folder)
        verdict = study["verdict_of"](rhoflow.path, path)
        given[verdict] += 1
        if verdict in ("strict minimum", "flat", "saddle"):
            least = study["least_curvature"](study["Landscape"](path))
            assert (least < study["LEAST_CURVATURE"][verdict]) == (verdict == "saddle"), seed
    assert min(given["strict minimum"], given["flat"], given["saddle"]) >= 3 > given["undecided"]
