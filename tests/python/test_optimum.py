"""`optimum`, and the same bound in `verify`."""

import json
import signal

import numpy as np
import pytest
from optima import SIGMAS, closed_forms, degenerate_rows, keys_of, largest_potential
from scipy import optimize

import rhoflow

HARD = "data.dim=50", "data.samples=120", "data.labels=random", "flow.weight_decay=0.01"


def solve(keys, inputs, targets, gap=1e-8):
    return rhoflow.optimum(keys, gap=gap, inputs=inputs, targets=targets, output=False, threads=1)


def network(run, inputs, activation):
    """f and the Barron norm."""
    inner, outer, mass = run.particles()
    return SIGMAS[activation](inputs @ inner.T) @ (mass * outer), mass * abs(outer) @ np.linalg.norm(
        inner, axis=1
    )


@pytest.mark.parametrize("case", list(closed_forms()), ids=lambda case: case[0])
def test_closed_forms(case):
    _, keys, inputs, targets, truth = case
    best = solve(keys, inputs, targets, gap=1e-10)
    assert best.certified and best.gap <= 1e-10
    # The rows are orthonormal only to rounding.
    assert best.lower <= truth * (1 + 1e-14) and truth * (1 - 1e-14) <= best.upper


@pytest.mark.parametrize("activation", ["relu", "leaky-relu", "abs", "linear"])
@pytest.mark.parametrize("loss", ["squared", "logistic"])
def test_the_bracket_against_every_face_of_degenerate_rows(activation, loss):
    random, decay = np.random.default_rng(len(activation + loss)), 0.02
    inputs, y = degenerate_rows(random, 8, 3), random.permutation([1.0, -1] * 4)
    best = solve(keys_of(activation, loss, decay), inputs, y)
    f, norm = network(best.run, inputs, activation)
    r = y - f if loss == "squared" else y / (1 + np.exp(y * f))
    q = r * min(1, decay / largest_potential(inputs, r / 8, activation))
    if loss == "squared":
        primal, dual = np.mean(r**2) / 2, np.mean(q * y - q**2 / 2)
    else:
        p = q * y
        primal, dual = np.mean(np.logaddexp(0, -y * f)), -np.mean(p * np.log(p) + (1 - p) * np.log1p(-p))
    assert best.certified and best.quantity == "objective"
    assert best.upper == pytest.approx(primal + decay * norm, rel=1e-13)
    assert best.lower == pytest.approx(dual, rel=1e-7)


@pytest.mark.parametrize("loss", ["squared", "logistic"])
def test_norms_and_margins_against_a_linear_programme_on_the_circle(loss):
    random = np.random.default_rng(1)
    inputs = random.normal(size=(9, 2))
    inputs[-2:] = 2 * inputs[0], -inputs[1]
    y = np.sin(3 * np.arctan2(*inputs.T)) * np.linalg.norm(inputs, axis=1)
    y = y if loss == "squared" else np.sign(y)
    angles = np.r_[np.linspace(0, 2 * np.pi, 2000), np.arctan2(*inputs.T), np.arctan2(*-inputs.T)]
    features = np.maximum(inputs @ [np.cos(angles), -np.sin(angles)], 0)
    features, best = np.c_[features, -features], solve(keys_of(loss=loss), inputs, y)
    f, norm = network(best.run, inputs, "relu")
    if loss == "squared":
        least = optimize.linprog(np.ones(features.shape[1]), A_eq=features, b_eq=y).fun
        assert best.lower <= least and best.upper == pytest.approx(least, rel=2e-6)
        assert f == pytest.approx(y, abs=1e-12) and norm == pytest.approx(best.upper, rel=1e-9)
    else:
        margin = 1 / optimize.linprog(np.ones(features.shape[1]), -y[:, None] * features, -np.ones(9)).fun
        assert margin <= best.upper and best.lower == pytest.approx(margin, rel=2e-6)
        assert norm == pytest.approx(1) and (y * f).min() == pytest.approx(best.lower, rel=1e-12)
    assert best.certified


@pytest.mark.parametrize(
    ("of_inputs", "of_targets", "tilt"), [(2.0**-60, 2.0**40, 0), (1, 1, 1e-9), (1, 1, 1e-12)]
)
def test_units_and_nearly_parallel_rows_leave_the_bracket_as_it_is(of_inputs, of_targets, tilt):
    random = np.random.default_rng(5)
    inputs, y = degenerate_rows(random, 20, 3), random.normal(size=20)
    plain = solve(keys_of(decay=0.01), inputs, y)
    moved = of_inputs * (inputs + tilt * random.normal(size=inputs.shape))
    best = solve(keys_of(decay=0.01 * of_inputs * of_targets), moved, of_targets * y)
    assert best.certified and best.upper / of_targets**2 == pytest.approx(plain.upper, rel=3e-8)


def test_a_search_that_rounding_stalls_ends_and_says_what_its_network_misses():
    x = np.array([-2, -1, 0.5, 1.5, 3])
    with pytest.warns(rhoflow.StoppedShort, match="rounding allows no narrower"):
        solve(
            {"solver.max_seconds": 20},
            1e8 * x[:, None],
            np.maximum(1e8 * x + 1, 0) - 2 * np.maximum(1 - 1e8 * x, 0),
        )
    y = np.array([1, 0, 0.3, 2, 1])
    with pytest.warns(rhoflow.StoppedShort, match="misses a target by") as caught:
        best = solve({}, 1e10 * x[:, None], y)
    assert f"by {abs(best.run.predict(1e10 * x[:, None]) - y).max():.2g}," in str(caught[-1].message)


def test_nothing_is_learnt_under_a_large_decay_or_from_zero_targets(rows):
    inputs, targets = rows
    best = solve(keys_of(decay=1e3), inputs, targets)
    assert best.lower <= np.mean(targets**2) / 2 <= best.upper and best.certified
    assert not best.run.predict(inputs).any()
    for decay in (0, 0.1):
        best = solve(keys_of(decay=decay), inputs, 0 * targets)
        assert (best.lower, best.upper, best.certified) == (0, 0, True)


@pytest.mark.parametrize("dim", [3, 4])
def test_verify_finds_the_exact_peak_and_bounds_the_excess(dim):
    random = np.random.default_rng(dim)
    inputs, y, keys = degenerate_rows(random, 9, dim), random.normal(size=9), keys_of(decay=0.02)
    least = solve(keys, inputs, y)
    narrow = {"particles.count": 2, "solver.until": "stationary"}
    run = rhoflow.run(keys | narrow, inputs=inputs, targets=y, output=False)
    found, residual = run.verify(), y - run.predict(inputs)
    assert found.max_potential == pytest.approx(largest_potential(inputs, residual / 9, "relu"), rel=1e-9)
    assert found.is_global_minimum is False and "at least" not in found.summary
    assert 0 < run.diagnostics["objective"][-1] - least.lower <= found.excess
    found = least.run.verify()
    assert found and found.is_global_minimum and found.excess < 1e-7 * least.upper


def test_the_file_is_an_ordinary_run_and_threads_change_nothing(program, root):
    words = "optimum", root / "examples/vanishing-decay.toml", "--json"
    one, three = (json.loads(program(*words, "--threads", count).stdout) for count in (1, 3))
    assert one["certified"] and (one["lower"], one["upper"]) == (three["lower"], three["upper"])
    assert "it exists" in program(*words, "-o", one["file"], status=2).stderr
    for command in ("info", "verify", "curvature", "bounds"):
        program(command, one["file"])
    program("resume", one["file"], "--until", 10)
    objective = rhoflow.open(one["file"]).diagnostics["objective"]
    assert one["lower"] <= objective[-1] and objective[0] <= one["upper"]


def test_a_proof_that_is_out_of_reach_leaves_a_wider_bracket():
    # On orthonormal rows the optimum is known, and 2⁶⁰ cells have the same sign of y.
    targets = np.resize([1.0, -1], 120)
    truth = 2 * (0.002 * np.sqrt(60) - 120 * 0.002**2 / 2)
    with pytest.warns(rhoflow.StoppedShort):
        best = solve(keys_of(decay=0.002) | {"solver.max_seconds": 0.3}, np.eye(120), targets, gap=1e-12)
    assert not best.certified and truth / 2 < best.lower <= truth <= best.upper
    assert best.lower <= best.estimate <= best.upper


def test_ctrl_c_leaves_the_best_so_far(program, tmp_path):
    (tmp_path / "hard.toml").write_text("\n".join(HARD).replace("random", '"random"'))
    with program.start("optimum", "hard.toml", "-o", "hard.h5") as process:
        assert "proof" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert "interrupted: proved a relative gap" in process.stderr.read()
    assert process.returncode == 130
    assert rhoflow.open("hard.h5").diagnostics["objective"][-1] < 0.5


@pytest.mark.parametrize(
    ("keys", "inputs", "targets", "message"),
    [
        (keys_of(), [[1, 0], [0, 1], [2, 0]], [1, 1, 1], "rows 1 and 3 are parallel"),
        (keys_of(), [[1, 0], [0, 0]], [1, 1], "row 2 is zero"),
        (keys_of("abs"), [[1, 2], [-1, -2]], [1, 2], "opposite rows"),
        (keys_of("linear", "logistic"), [[1, 0], [0, 1], [-1, -1], [2, 1]], [1, 1, 1, -1], "f is linear"),
        (keys_of(loss="logistic"), [[1, 1], [3, 3]], [1, -1], "no network separates"),
        (keys_of("tanh"), [[1], [2]], [1, 2], "homogeneous"),
        ({"flow.train": "outer"}, [[1], [2]], [1, 2], "flow.train"),
        ({"network.hidden": [2, 2]}, [[1], [2]], [1, 2], "only the two-layer model"),
    ],
)
def test_refusals_name_their_cause(keys, inputs, targets, message):
    with pytest.raises(rhoflow.InputError, match=message):
        solve(keys, inputs, targets)


@pytest.mark.parametrize("gap", [0, 1, np.nan])
def test_a_gap_must_be_a_share(gap):
    with pytest.raises(rhoflow.InputError, match="gap must be"):
        rhoflow.optimum(gap=gap)
