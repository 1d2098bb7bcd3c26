"""The limits of perceptrons and of the ResNet."""

import json
import runpy

import h5py
import numpy as np
import pytest
from deep.conftest import BASE, ONE_TARGET
from deep.test_flows import TWO_TARGETS
from numpy.testing import assert_allclose, assert_array_equal
from outputs import datasets
from scipy.special import ndtri
from scipy.stats import qmc

LAZY = ("network.hidden=[1, 1]", "network.parameterisation=ntk")
NARROW = ("limit.first_width=32", "limit.replicates=4")
FEATURES = ("network.hidden=[2, 3]", "flow.activation=tanh", *NARROW)
ADAM = ("solver.method=adam", "solver.step=0.25")
RESNET = ("network.kind=resnet", "network.state_dim=1", "flow.activation=linear")
RESNET_LIMIT = 1.5838469871


def limit(rhoflow, accuracy, *settings, words=("--force",), output="out.h5", status=0):
    """Its datasets, or its message if it has none."""
    if any(key.startswith("output.times") for key in settings):
        settings = [key for key in settings if not key.startswith("output.frames")]
    command = ["limit", *rhoflow.run_words(*settings, output=output)[1:], "--accuracy", accuracy, *words]
    done = rhoflow(*command, status=status)
    return done.stderr if status else datasets(rhoflow.folder / output)


def given(rhoflow, inputs, targets, points=None):
    """The keys that train on these rows as they are."""
    np.savetxt(rhoflow.folder / "x.csv", inputs, delimiter=",")
    np.savetxt(rhoflow.folder / "y.csv", targets, delimiter=",")
    keys = ("data.file=x.csv", "data.target_file=y.csv", "data.bias=false", "output.frames=2")
    if points is None:
        return keys
    np.savetxt(rhoflow.folder / "points.csv", points, delimiter=",")
    return (*keys, "output.points_file=points.csv")


def test_a_tied_classifier_has_an_accuracy_between_0_and_1(rhoflow):
    keys = ("network.kind=resnet", "flow.activation=tanh", "flow.loss=logistic", "solver.until=0.5")
    found = limit(rhoflow, 0.1, "data.samples=6", "output.frames=3", *keys)
    assert (abs(found["classification/accuracy"] - 0.5) <= 0.5).all()
    assert (found["limit/classification_accuracy_error"] <= 1).all()


def test_very_unequal_widths_are_forecast_and_not_begun(rhoflow):
    keys = ("network.hidden=[2000, 2]", "flow.activation=tanh", "data.samples=20", "limit.max_seconds=60")
    said = limit(rhoflow, 0.05, *keys, status=3)
    assert "width 256 would take about" in said and "network.hidden" in said


@pytest.mark.parametrize(
    ("hidden", "known"),
    [
        ("[1]", [0.40227735, 0.66186408, 0.90658829, 0.99422849]),
        ("[1, 1]", [0.56238294, 0.84858474, 0.98733770, 0.99992729]),
    ],
)
def test_the_maximal_update_limit_of_a_linear_network(rhoflow, hidden, known):
    keys = (
        f"network.hidden={hidden}",
        "flow.activation=linear",
        "solver.until=2",
        "output.times=[0.25, 0.5, 1]",
    )
    found = limit(rhoflow, 1e-3, *given(rhoflow, [1], [1]), *keys)
    errors, bars = abs(found["limit/function"][1:, 0] - known), found["limit/function_error"][1:, 0]
    assert errors.max() <= bars.max() <= 1e-3


def test_the_kernels_of_a_linear_limit_follow_its_function(rhoflow):
    """With one hidden layer f′ = 2√(1 + f²) (1 − f), so each layer's part of K is √(1 + f²)."""
    keys = ("network.hidden=[1]", "flow.activation=linear", "solver.until=1", "output.times=[0.25, 0.5]")
    found = limit(rhoflow, 1e-4, *given(rhoflow, [1], [1]), *keys)
    part = np.hypot(1, found["limit/function"])
    assert_allclose(found["kernels/K_layers"][:, :, 0, 0], np.hstack([part, part]), 1e-4)
    assert_allclose(found["features/kernel_movement"], part - 1, 0, 1e-4)


def test_inputs_outside_the_span_of_the_rows_keep_their_law(rhoflow):
    """Two rows in five dimensions. The reference is a quadrature of the mean-field flow in all five."""
    random = np.random.default_rng(6)
    inputs, points = 2 * random.normal(size=(2, 5)), 2 * random.normal(size=(3, 5))
    keys = (
        *given(rhoflow, inputs, [1, -2], points),
        "network.hidden=[1]",
        "flow.activation=tanh",
        "solver.until=2",
    )
    found = limit(rhoflow, 3e-3, *keys)
    every = np.r_[inputs, points, found["limit/fresh_points"]]
    nodes = ndtri(qmc.Sobol(6, seed=0).random(1 << 14))
    inner, outer = nodes[:, :5] @ every.T / np.sqrt(5), nodes[:, 5]
    for step in [2 / 40] * 40:
        heights, weights = inner, outer
        for share in (0.5, 1):
            residual = ([1, -2] - weights @ np.tanh(heights[:, :2]) / len(nodes)) / 2
            pull = weights[:, None] * residual / np.cosh(heights[:, :2]) ** 2
            weights = outer + share * step * np.tanh(heights[:, :2]) @ residual
            heights = inner + share * step * pull @ inputs @ every.T / 5
        inner, outer = heights, weights
    own = np.r_[found["limit/function"][-1], found["limit/fresh_function"][-1]]
    assert np.sqrt(np.mean((own - outer @ np.tanh(inner[:, 2:]) / len(nodes)) ** 2)) < 5e-3
    features = np.tanh(inner[:, 2:5])
    assert_allclose(found["features/kernels"][-1, 0], features.T @ features / len(nodes), 0, 0.015)


def test_chaotic_training_of_a_deep_network_is_named_and_no_more_time_is_advised(rhoflow):
    keys = ("network.hidden=[1]", "flow.activation=tanh", "solver.method=euler", "solver.step=2")
    rows = "data.dim=1", "data.samples=4", "data.labels=random", "data.bias=true", "output.frames=10"
    said = limit(rhoflow, 0.01, *rows, *keys, "solver.steps=400", "limit.replicates=4", status=3)
    assert "chaotic" in said and "max_seconds" not in said and "--continue" not in said


def test_the_maximal_update_limit_keeps_the_ratio_of_the_widths(rhoflow):
    # f starts at the same rate whatever the widths, but a narrower first layer then learns faster.
    keys = (*given(rhoflow, [1], [3]), "flow.activation=linear", "solver.until=0.25")
    found = limit(rhoflow, 0.01, *keys, "network.hidden=[10, 75]", *NARROW)
    value, error = found["limit/function"][-1, 0], found["limit/function_error"][-1, 0]
    assert abs(value - linear_limit(7.5, 3, 0.25)) <= error < abs(value - linear_limit(1, 3, 0.25)) / 2


def linear_limit(ratio, target, time, size=24, steps=400):
    """Two linear layers at x = 1, with m₂/m₁ = `ratio`. Their Gaussian matrix acts as shifts on ladders."""
    shift = np.eye(size, k=1)
    # The columns and the rows are the ladder that begins at u, and then the one that begins at a.
    middle = np.block(
        [
            [np.sqrt(ratio) * np.eye(size) + shift, np.zeros((size, size))],
            [np.zeros((size, size)), np.eye(size) + np.sqrt(ratio) * shift.T],
        ]
    )
    state = np.r_[np.eye(2 * size)[0], middle.ravel() / np.sqrt(ratio), np.eye(2 * size)[size]]

    def field(state):
        u, w, a = state[: 2 * size], state[2 * size : -2 * size].reshape(middle.shape), state[-2 * size :]
        return a @ w @ u, (target - a @ w @ u) * np.r_[ratio * w.T @ a, np.outer(a, u).ravel(), w @ u]

    for _ in range(steps):
        state = state + time / steps * field(state + time / steps / 2 * field(state)[1])[1]
    return field(state)[0]


def test_the_limit_of_a_linear_resnet(rhoflow):
    found = limit(
        rhoflow,
        2e-7,
        *given(rhoflow, [1], [2]),
        *RESNET,
        "solver.until=0.25",
        "solver.tolerance=1e-6",
        *NARROW,
    )
    assert abs(found["limit/function"][-1, 0] - RESNET_LIMIT) <= found["limit/function_error"][-1, 0] < 1e-6


def test_a_resnets_limit_reaches_a_fine_accuracy_with_its_features(rhoflow):
    keys = (*given(rhoflow, [1], [2]), "network.kind=resnet", "network.state_dim=1", "flow.activation=tanh")
    fine, coarse = (limit(rhoflow, accuracy, *keys, "solver.until=0.25") for accuracy in (3e-5, 1e-3))
    assert fine["limit/levels/width"][-1] <= 2**15
    for name, bars in [("limit/function", "function"), ("features/movement", "features_movement")]:
        assert (abs(fine[name] - coarse[name]) <= 1.5 * coarse[f"limit/{bars}_error"] + 1e-12).all()


def test_a_resnets_error_falls_as_one_over_its_depth(rhoflow):
    keys = (
        *given(rhoflow, [1], [2]),
        *RESNET,
        "solver.until=0.25",
        "solver.tolerance=1e-8",
        "particles.count=2",
    )
    errors = []
    for depth in (16, 32, 64):
        # These two particles have the second moments of the Gaussian start, and nothing else counts.
        weights = np.r_[np.tile([1, 1], depth), np.tile([1, -1], depth) / (2 * depth)]
        np.savetxt(rhoflow.folder / "start.csv", weights)
        run = rhoflow.run(*keys, f"network.blocks={depth}", "network.file=start.csv", output=f"{depth}.h5")
        errors.append(datasets(run)["function/train"][-1, 0] - RESNET_LIMIT)
    assert_allclose(np.divide(errors[:-1], errors[1:]), 2, rtol=0.03)


@pytest.mark.parametrize(("name", "seeds"), [("one-layer", 60), ("mean-field", 1), ("resnet", 1)])
def test_the_bars_hold_a_nonlinear_truth(rhoflow, root, name, seeds):
    problem = runpy.run_path(str(root / "bench/deep_limit_coverage.py"))["PROBLEMS"][name]
    # The numbers of one limit err together, so one seed in twenty would fail alone.
    values, bars = np.stack([problem.limit(rhoflow.folder, seed, rhoflow.path) for seed in range(seeds)], 1)
    assert np.mean(abs(values - problem.truth()) <= bars) >= 0.9


def test_the_limit_of_adam_is_that_of_wide_networks(rhoflow, root):
    study = runpy.run_path(str(root / "bench/deep_limit_coverage.py"))
    values, bars = study["PROBLEMS"]["adam"].limit(rhoflow.folder, 0, rhoflow.path)
    wide = study["maximal_update"](study["adam"], width=512, pairs=8)
    assert np.linalg.norm(values - wide) < 1.5 * np.linalg.norm(bars) < 0.1 * np.linalg.norm(wide)


@pytest.mark.parametrize("keys", [LAZY, FEATURES, ("network.kind=resnet", *NARROW)])
def test_info_and_continuing_serve_every_kind(rhoflow, table, keys):
    keys = (*BASE, *TWO_TARGETS, *keys, "flow.activation=tanh", "solver.tolerance=1e-3")
    first = limit(rhoflow, 1, *keys)
    # The closed form has nothing to refine.
    accuracy = max(0.9 * first["limit/levels/error"][-1], 1e-9)
    unbroken = limit(rhoflow, accuracy, *keys, output="unbroken.h5")
    continued = limit(rhoflow, accuracy, *keys, words=["--continue"])
    assert continued["limit/function"].shape == (4, 6, 2)
    assert continued.keys() == unbroken.keys()
    assert_allclose(continued["limit/function"], unbroken["limit/function"], 0, 1e-12)
    told = json.loads(rhoflow("info", "out.h5", "--json").stdout)
    assert (told["status"], told["loss"]) == ("finished", continued["limit/loss"][-1])
    with h5py.File(rhoflow.folder / "out.h5") as file:
        assert file.attrs["model"] == ("resnet" if "network.kind=resnet" in keys else "perceptron")


def test_ranks_and_threads_change_no_number(rhoflow, table, with_mpi):
    keys = (*BASE, *ONE_TARGET, *FEATURES, "network.bias=0.5", "solver.method=sgd", "solver.step=0.25")
    alone = limit(rhoflow, 1, *keys, "solver.batch=4", words=["--threads", 3])
    shared = limit(rhoflow.on(2), 1, *keys, "solver.batch=4")
    assert_array_equal(alone["limit/function_error"], shared["limit/function_error"])


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ((*FEATURES, "network.parameterisation=standard"), "parameterisation has no infinite-width limit"),
        ((*FEATURES, "flow.activation=z^2"), "run away"),
        ((*FEATURES, *ADAM, "flow.weight_decay=0.1"), "grows with the width"),
        ((*LAZY, *ADAM), "grows with the width"),
        (
            (*FEATURES, *ADAM, "network.parameterisation=mean-field", "network.hidden=[8, 8]"),
            "first gradients vanish",
        ),
        ((*FEATURES, "solver.until=stationary", "flow.activation=relu"), "no solver lands on these kinks"),
        ((*FEATURES, "network.file=rows.csv"), "fixes the width"),
        ((*LAZY, "flow.loss=logistic"), "f stays random"),
    ],
)
def test_what_has_no_limit_is_refused(rhoflow, table, keys, cause):
    assert cause in limit(rhoflow, 0.1, *BASE, *ONE_TARGET, *keys, status=2)
    assert not (rhoflow.folder / "out.h5").exists()
