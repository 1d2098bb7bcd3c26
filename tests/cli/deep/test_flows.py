"""Perceptrons and ResNets against the plain reference, and against what is known of them."""

import json

import h5py
import numpy as np
import pytest
from deep.reference import Stored, derivatives
from numpy.testing import assert_allclose
from outputs import datasets
from scipy.integrate import solve_ivp

TWO_TARGETS = ('data.target=["u", "v"]', 'data.ignore=["sign", "kind"]')
SIGNS = ("data.target=sign", 'data.ignore=["u", "v", "kind"]', "flow.loss=logistic")
KINDS = ("data.target=kind", 'data.ignore=["u", "v", "sign"]', "flow.loss=softmax")
PERCEPTRON = ("network.kind=perceptron", "network.hidden=[4, 3]")
RESNET = ("network.kind=resnet", "network.blocks=3", "particles.count=2")
CASES = {
    "standard": (*PERCEPTRON, "network.parameterisation=standard", "network.bias=0.5", *TWO_TARGETS),
    "ntk": (*PERCEPTRON, "network.parameterisation=ntk", "flow.activation=erf", *SIGNS),
    "maximal-update": (*PERCEPTRON, "network.richness=2", "network.bias=0.3", "flow.activation=tanh", *KINDS),
    "mean-field": (
        *PERCEPTRON,
        "network.parameterisation=mean-field",
        "network.bias=1",
        "flow.activation=tanh",
    ),
    "resnet": (*RESNET, "flow.activation=tanh", *TWO_TARGETS),
    "relu resnet": (*RESNET, "network.state_dim=3", *KINDS),
    "formula": ("network.hidden=[3]", "flow.activation=z^2"),
}
SMOOTH = ["ntk", "maximal-update", "resnet"]


def verdicts(rhoflow, path, status=0):
    checks = json.loads(rhoflow("verify", path, "--json", status=status).stdout)["checks"]
    return {check["name"]: check["status"] for check in checks}


@pytest.mark.parametrize("name", CASES)
def test_a_step_the_kernels_and_the_hessian_match_the_reference(rhoflow, deep, name):
    run = deep(
        *CASES[name], "flow.weight_decay=0.1", "solver.method=euler", "solver.step=0.01", "solver.until=0.01"
    )
    start, end = run.weights(0), run.weights(-1)
    assert_allclose((end - start) / 0.01, run.velocity(start), atol=1e-11)
    assert_allclose(run["diagnostics/objective"][-1], run.objective(end), rtol=1e-13)
    assert_allclose(run["function/train"][-1].ravel(), run.function(end, run.inputs).ravel(), atol=1e-13)

    parts = run.kernel_parts(end, run["kernels/points"])
    assert_allclose(run["kernels/K_layers"][-1], parts, atol=1e-12 * parts.max())
    assert_allclose(run["kernels/K"][-1], parts.sum(0), atol=1e-12 * parts.max())

    roots, step = np.sqrt(run.rates), 1e-6
    gradient = lambda weights: roots * derivatives(run.objective, weights)  # noqa: E731
    hessian = [
        (gradient(end + step * unit) - gradient(end - step * unit)) / (2 * step) for unit in np.diag(roots)
    ]
    values = np.linalg.eigvalsh(hessian)
    found = json.loads(rhoflow("curvature", run.path, "--count", 2, "--json").stdout)
    assert_allclose(found["least"] + found["greatest"], values[[0, 1, -1, -2]], atol=1e-7 * values[-1])


@pytest.mark.parametrize(
    "keys",
    [
        ("data.samples=1013", "network.hidden=[131, 1031]", "network.bias=0.5"),
        ("data.samples=17001", "network.hidden=[7, 9]", "network.bias=0.5"),
        ("data.samples=203", "network.kind=resnet", "network.blocks=5", "particles.count=37"),
    ],
    ids=["tiles", "groups", "resnet"],
)
def test_many_panels_of_odd_sizes_add_up(rhoflow, keys):
    step = ("solver.method=euler", "solver.step=1", "solver.until=1", "output.frames=2", "solver.check=false")
    rest = ("flow.activation=tanh", "flow.weight_decay=0.1", "output.kernel_points=2", "data.test_samples=0")
    run = Stored(rhoflow.run(*keys, *step, *rest))
    start = run.weights(0)
    direction = np.random.default_rng(0).normal(size=len(start))
    slope = np.imag(run.objective(start + 1e-30j * direction)) / 1e-30
    assert_allclose((start - run.weights(-1)) / run.rates @ direction, slope, rtol=1e-11)
    assert_allclose(run["function/train"][0], run.function(start, run.inputs)[:, 0], atol=1e-13)


@pytest.mark.parametrize("name", SMOOTH)
def test_a_whole_run_matches_scipy_and_knows_its_error(rhoflow, deep, name):
    run = deep(*CASES[name], "flow.weight_decay=0.05", "solver.tolerance=1e-7")
    path = solve_ivp(
        lambda _, w: run.velocity(w), (0, 1), run.weights(0), method="DOP853", rtol=1e-10, atol=1e-11
    )
    assert_allclose(
        run["function/train"][-1].ravel(), run.function(path.y[:, -1], run.inputs).ravel(), atol=1e-6
    )
    assert run["solver/reliable_until"] == 1
    assert verdicts(rhoflow, run.path) == {"balance": "skipped"} | dict.fromkeys(
        ["accuracy", "descent", "dissipation", "layers", "stored"], "pass"
    )


@pytest.mark.parametrize("name", ["standard", "relu resnet"])
def test_every_neuron_of_a_homogeneous_network_keeps_its_balance(rhoflow, deep, name):
    run = deep(*CASES[name], "flow.weight_decay=0.3", "solver.tolerance=1e-4")
    if run.kind == "resnet":
        excess = (run["blocks/outer"] ** 2 - run["blocks/inner"] ** 2).sum(-1).reshape(4, -1)
    else:
        incoming = (run["layers/2/weights"] ** 2).sum(2) + run["layers/2/biases"] ** 2
        excess = incoming - (run["layers/3/weights"] ** 2).sum(1)
    assert_allclose(excess, np.outer(np.exp(-0.6 * run["time"]), excess[0]), atol=1e-3)
    assert set(verdicts(rhoflow, run.path).values()) == {"pass"}


def test_verify_sees_a_neuron_that_was_rescaled(rhoflow, deep):
    run = deep(*PERCEPTRON)
    with h5py.File(run.path, "r+") as file:
        file["layers/1/weights"][-1, 0] *= 2
        file["layers/2/weights"][-1, :, 0] /= 2
    found = verdicts(rhoflow, run.path, status=1)
    assert (found["balance"], found["stored"]) == ("fail", "fail")


@pytest.mark.parametrize(
    "name, multipliers, rates, deviation",
    [
        ("standard", [1, 1, 1], [1, 1, 1], 1.5 / 10),
        ("ntk", [1.5 / np.sqrt(3), 1.5 / 10, 1.5 / 8], [1, 1, 1], 1),
        ("maximal-update", [1.5 / np.sqrt(3), 1.5 / 10, 1.5 / (2 * 64)], [256] * 3, 1),
        ("mean-field", [1, 1 / 100, 1 / 64], [100, 6400, 64], np.sqrt(3)),
    ],
)
def test_the_parameterisations(deep, name, multipliers, rates, deviation):
    keys = ("network.hidden=[100, 64]", "network.gain=1.5", "network.richness=2", "solver.until=0")
    run = deep(*keys, f"network.parameterisation={name}")
    assert_allclose(run["network/multipliers"], multipliers)
    assert_allclose(run["network/rates"], rates)
    second = run["layers/2/weights"][0]
    assert second.std() == pytest.approx(deviation, rel=0.15)
    if name == "mean-field":
        first = run["layers/1/weights"][0]
        assert_allclose(second @ np.linalg.pinv(first.T) @ first.T, second, atol=1e-12)


def test_one_hidden_layer_is_the_two_layer_model(rhoflow, deep):
    keys = ("flow.activation=tanh", "flow.weight_decay=0.1", "solver.tolerance=1e-10", "particles.count=5")
    run = deep(*keys, "network.kind=perceptron", "network.parameterisation=mean-field")
    start = np.c_[run["layers/1/weights"][0], run["layers/2/weights"][0, 0]]
    np.savetxt(
        rhoflow.folder / "start.csv",
        start,
        delimiter=",",
        header="inner_1,inner_2,inner_3,outer",
        comments="",
    )
    data = ("data.file=rows.csv", "data.target=u", 'data.ignore=["v", "sign", "kind"]', "solver.until=1")
    two = datasets(
        rhoflow.run(*data, *keys[:3], "output.kernel_points=6", "particles.file=start.csv", output="two.h5")
    )
    for name in ("function/train", "diagnostics/objective", "diagnostics/speed", "kernels/K"):
        assert_allclose(run[name][-1], two[name][-1], atol=1e-8)


def test_a_linear_chain_follows_the_logistic_curve(rhoflow):
    (rhoflow.folder / "one.csv").write_text("x,y\n1,2\n")
    (rhoflow.folder / "start.csv").write_text("weight\n0.1\n0.1\n")
    keys = ("network.hidden=[1]", "network.parameterisation=standard", "network.file=start.csv")
    more = ("data.file=one.csv", "data.bias=false", "flow.activation=linear", "solver.tolerance=1e-11")
    run = datasets(rhoflow.run(*keys, *more, "solver.until=1.5"))
    assert_allclose(run["function/train"][:, 0], 2 / (1 + 199 * np.exp(-4 * run["time"])), atol=1e-9)


def test_features_move_less_with_width_only_in_the_lazy_scaling(deep):
    widths, slopes = [24, 96, 384], {}
    for name in ("ntk", "maximal-update"):
        keys = (
            f"network.parameterisation={name}",
            "flow.activation=tanh",
            "solver.tolerance=1e-3",
            "solver.check=false",
        )
        moved = [
            np.mean(
                [
                    deep(*keys, f"network.hidden=[{m}, {m}]", f"seed={seed}")["features/movement"][-1]
                    for seed in range(4)
                ]
            )
            for m in widths
        ]
        slopes[name] = np.polyfit(np.log(widths), np.log(moved), 1)[0]
    assert slopes == pytest.approx({"ntk": -0.5, "maximal-update": 0}, abs=0.15)


def test_a_resnet_scatters_as_the_root_of_its_particles_in_all_blocks(deep):
    counts, scatter = [], []
    for blocks, particles in ((4, 4), (32, 8), (16, 256)):
        keys = (
            f"network.blocks={blocks}",
            f"particles.count={particles}",
            "flow.activation=tanh",
            "solver.check=false",
        )
        ends = [deep("network.kind=resnet", *keys, f"seed={seed}")["function/train"][-1] for seed in range(6)]
        counts.append(blocks * particles)
        scatter.append(np.sqrt(np.var(ends, axis=0).mean()))
    assert np.polyfit(np.log(counts), np.log(scatter), 1)[0] == pytest.approx(-0.5, abs=0.12)


def test_momentum(deep):
    keys = ["solver.method=euler", "solver.momentum=0.8", "solver.step=0.01", "solver.until=0.05"]
    run = deep(*CASES["maximal-update"], *keys)
    weights, change = run.weights(0), 0
    for _ in range(5):
        change = 0.8 * change + run.velocity(weights)
        weights = weights + 0.01 * change
    assert_allclose(run.weights(-1), weights, atol=1e-10)


def test_the_path_norm_sums_over_every_path(deep):
    run = deep(*PERCEPTRON, "network.parameterisation=ntk")
    first, second, last = (abs(run[f"layers/{k}/weights"][-1]) for k in (1, 2, 3))
    paths = np.einsum("ok,kj,ji->okji", last, second, first) * run["network/multipliers"].prod()
    assert run["representation/path_norm"][-1] == pytest.approx(paths.sum(), rel=1e-13)
