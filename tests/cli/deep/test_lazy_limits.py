"""The limit of "ntk" perceptrons, against its kernels and its linear flow in NumPy."""

import numpy as np
import pytest
from deep.conftest import BASE, ONE_TARGET
from deep.reference import ACTIVATIONS
from deep.test_limits import LAZY, given, limit
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp
from scipy.linalg import expm


def lazy_kernels(name, inputs, gain, bias):
    """Σ and Θ of two hidden layers: by the arc-cosine formulas, or else by a tensor product."""
    first_bias, *biases = np.broadcast_to(bias, 3)
    covariance = tangent = gain**2 * inputs @ inputs.T / inputs.shape[1] + first_bias**2
    for bias in biases:
        size = np.sqrt(np.diag(covariance))
        cosine = np.clip(covariance / np.outer(size, size), -1, 1)
        cosine[cosine > 1 - 1e-14] = 1
        if name == "relu":
            slopes = np.arccos(-cosine) / (2 * np.pi)
            values = np.outer(size, size) * (cosine * slopes + np.sqrt(1 - cosine**2) / (2 * np.pi))
        else:
            x = np.linspace(-9, 9, 151)
            mass = np.exp(-(x**2) / 2) / np.exp(-(x**2) / 2).sum()
            heights = cosine[..., None, None] * x[:, None] + np.sqrt(1 - cosine**2)[..., None, None] * x
            u, v = ACTIVATIONS[name](np.outer(size, x) + 1e-30j), size[:, None, None] * heights
            v = ACTIVATIONS[name](v + 1e-30j) @ mass
            values = np.einsum("ia,ija,a->ij", u.real, v.real, mass)
            slopes = np.einsum("ia,ija,a->ij", u.imag, v.imag, mass) * 1e60
        covariance = gain**2 * values + bias**2
        tangent = covariance + gain**2 * slopes * tangent
    return covariance, tangent


def lazy_moments(kernels, targets, time):
    """The mean and variance of f at each input, of which the first are trained on."""
    covariance, tangent = kernels
    count, rows = len(tangent), len(targets)
    rates = np.pad(tangent[:, :rows], ((0, 0), (0, count - rows))) / rows
    kept = np.eye(count) - rates @ np.linalg.pinv(rates * (np.arange(count) < rows)[:, None], rcond=1e-11)
    if np.isfinite(time):
        kept = expm(-time * rates)
    return (np.eye(count) - kept)[:, :rows] @ targets, np.diag(kept @ covariance @ kept.T)


@pytest.mark.parametrize(
    ("keys", "known"),
    [
        ((), (0.8140169302145, 2.0361176310537, -0.2194325874186, 0.0771148831281)),
        (
            ("flow.activation=erf", "network.gain=1.5"),
            (0.5468769302363, 2.3114022949928, -0.3393017272575, 0.2134259032436),
        ),
    ],
)
def test_the_lazy_limit_has_the_values_of_neural_tangents(rhoflow, keys, known):
    rows = [[1, 0], [0.6, 0.8], [-1, 2]]
    data = given(rhoflow, rows, [1, -1, 0.5], [*rows, [0, 1]])
    network = (*LAZY, "network.hidden=[9, 9, 9]", "network.bias=0.1")
    found = limit(rhoflow, 1e-11, *data, *network, *keys, "solver.until=2")
    kernels = [found[f"limit/{name}"][0, 1] for name in ("nngp", "ntk")]
    assert_allclose(
        [*kernels, found["limit/function"][-1, 3], found["limit/variance"][-1, 3]], known, 0, 1e-11
    )


@pytest.mark.parametrize(
    ("name", "rows", "dim", "until"),
    [("relu", 300, 6, 5), ("relu", 12, 3, "stationary"), ("tanh", 7, 3, "stationary"), ("z^2", 7, 2, 1)],
)
def test_the_lazy_limit_is_the_linear_flow_of_its_kernel(rhoflow, name, rows, dim, until):
    random = np.random.default_rng(1)
    inputs, targets = random.normal(size=(rows + 4, dim)), random.normal(size=(rows + 4, 2))
    inputs[1] = inputs[0]  # With another target, so that a loss is left at rest.
    np.savetxt(rhoflow.folder / "tx.csv", inputs[rows:], delimiter=",")
    np.savetxt(rhoflow.folder / "ty.csv", targets[rows:], delimiter=",")
    data = given(rhoflow, inputs[:rows], targets[:rows], inputs)[:3]
    files = ("output.points_file=points.csv", "data.test_file=tx.csv", "data.test_target_file=ty.csv")
    network = (*LAZY, f"flow.activation={name}", "network.gain=0.9", "network.bias=0.2")
    found = limit(rhoflow, 1e-8, *data, *files, *network, f"solver.until={until}", "output.times=[0.3]")
    kernels = lazy_kernels(name, inputs, 0.9, 0.2)
    assert_allclose([found["limit/nngp"], found["limit/ntk"]], kernels, 1e-10, 1e-11)
    assert found["time"][-1] == (np.inf if until == "stationary" else until)
    for frame, time in enumerate(found["time"]):
        mean, variance = lazy_moments(kernels, targets[:rows], time)
        assert_allclose(found["limit/function"][frame], mean, 0, 1e-9)
        assert_allclose(found["limit/variance"][frame], variance, 0, 1e-9)
        losses = ((targets - mean) ** 2).sum(1) / 2 + variance
        expected = losses[:rows].mean(), losses[rows:].mean()
        assert_allclose([found["limit/loss"][frame], found["limit/test_loss"][frame]], expected, 0, 1e-9)


def test_the_lazy_limit_leaves_out_the_biases_that_a_layer_lacks(rhoflow):
    inputs = np.random.default_rng(3).normal(size=(5, 2))
    keys = (*given(rhoflow, inputs, inputs[:, 0]), *LAZY, "network.bias=0.7", "network.unbiased=[2]")
    found = limit(rhoflow, 1e-8, *keys, "network.gain=1")
    assert_allclose([found["limit/nngp"], found["limit/ntk"]], lazy_kernels("relu", inputs, 1, [0.7, 0, 0.7]))


def lazy_decay_by_weights(kernels, targets, times, decay, step=None, momentum=0):
    """The mean and variance of f for three homogeneous layers, from the weights s W₀ + J₀ᵀα of each start."""
    covariance, tangent = kernels
    count, rows = len(tangent), len(targets)
    # A column for the targets, and one for each entry of f₀.
    wanted, first = np.c_[targets, np.zeros((rows, count))], np.c_[np.zeros(count), np.eye(count)]

    def function(state):
        return state[0] ** 3 * first + state[0] ** 2 * tangent[:, :rows] @ state[1:].reshape(rows, -1)

    def velocity(_, state):
        return np.r_[0, state[0] ** 2 * (wanted - function(state)[:rows]).ravel() / rows] - decay * state

    states, change = [np.eye(1 + wanted.size)[0]], 0
    if step is None:
        states = solve_ivp(velocity, (0, times[-1]), states[0], "DOP853", times, rtol=1e-13, atol=1e-15).y.T
    else:
        for _ in range(round(times[-1] / step)):
            change = momentum * change + step * velocity(0, states[-1])
            states.append(states[-1] + change)
        states = [states[round(time / step)] for time in times]
    maps = np.array([function(state) for state in states])
    return maps[:, :, 0], np.einsum("tij,jk,tik->ti", maps[:, :, 1:], covariance, maps[:, :, 1:])


@pytest.mark.parametrize(
    ("decay", "step", "momentum"),
    [(0.3, None, 0), (1e-3, None, 0), (0, 0.25, 0), (0.2, 0.25, 0), (0, 0.25, 0.8)],
)
def test_the_lazy_limit_takes_weight_decay_and_fixed_steps(rhoflow, decay, step, momentum):
    random = np.random.default_rng(4)
    inputs, targets = random.normal(size=(9, 3)), random.normal(size=9)
    np.savetxt(rhoflow.folder / "tx.csv", inputs[6:], delimiter=",")
    np.savetxt(rhoflow.folder / "ty.csv", targets[6:], delimiter=",")
    keys = [*given(rhoflow, inputs[:6], targets[:6], inputs), *LAZY, f"flow.weight_decay={decay}"]
    keys += [
        "data.test_file=tx.csv",
        "data.test_target_file=ty.csv",
        "output.times=[0.5, 2]",
        "solver.until=9",
    ]
    keys += ["solver.method=euler", f"solver.step={step}", f"solver.momentum={momentum}"] * bool(step)
    found = limit(rhoflow, 1e-9, *keys)
    kernels = lazy_kernels("relu", inputs, np.sqrt(2), 0)
    mean, variance = lazy_decay_by_weights(kernels, targets[:6], found["time"], decay, step, momentum)
    assert_allclose([found["limit/function"], found["limit/variance"]], [mean, variance], 0, 1e-9)
    losses = ((targets - mean) ** 2 + variance) / 2
    assert_allclose(found["limit/loss"], losses[:, :6].mean(1), 0, 1e-9)
    assert_allclose(found["limit/test_loss"], losses[:, 6:].mean(1), 0, 1e-9)


def test_wide_lazy_networks_with_weight_decay_agree_with_the_closed_form(rhoflow):
    """A bias that is too small to matter leaves no closed form, so real networks are run."""
    inputs = np.random.default_rng(5).normal(size=(4, 2))
    keys = (*given(rhoflow, inputs, 2 * inputs[:, 0] ** 2), *LAZY, "flow.weight_decay=0.2", "solver.until=3")
    exact, runs = limit(rhoflow, 1e-8, *keys), limit(rhoflow, 0.01, *keys, "network.bias=1e-9")
    assert exact["limit/levels/width"][-1] == 0 < runs["limit/levels/width"][-1]
    for name, bars in [
        ("limit/function", "function"),
        ("limit/loss", "loss"),
        ("kernels/K_layers", "K_layers"),
        ("features/kernels", "features_kernels"),
        ("features/movement", "features_movement"),
        ("features/alignment", "features_alignment"),
    ]:
        gaps, bars = exact[name][-1] - runs[name][-1], runs[f"limit/{bars}_error"][-1]
        assert np.linalg.norm(gaps) < 1.5 * np.linalg.norm(bars) < 0.5 * np.linalg.norm(exact[name][-1]), name


def test_the_features_of_lazy_networks_are_not_said_to_move(rhoflow):
    training = ("solver.method=sgd", "solver.step=0.25", "solver.batch=2", "solver.until=5")
    found = limit(
        rhoflow, 0.05, "data.samples=6", "output.frames=3", "flow.activation=tanh", *LAZY, *training
    )
    for name in ("movement", "kernel_movement"):
        assert (found[f"features/{name}"] <= found[f"limit/features_{name}_error"]).all()


def test_a_lazy_variance_that_dwarfs_the_mean_does_not_spoil_its_bar(rhoflow):
    random = np.random.default_rng(2)
    inputs, targets = random.normal(size=(6, 3)), random.normal(size=6)
    network = (*LAZY, f"network.hidden={[1] * 15}", "network.gain=8")
    found = limit(rhoflow, 1e-3, *given(rhoflow, inputs, targets), *network)
    assert found["limit/variance"][0].min() > 1e20
    assert_allclose(found["limit/function"][-1], targets, 0, 1e-12)
    assert found["limit/function_error"][-1].max() < 1e-9


def test_a_lazy_state_of_rest_that_rounding_hides_is_not_given(rhoflow):
    inputs = np.linspace(-1, 1, 60)
    keys = (*given(rhoflow, inputs, np.sign(inputs)), *LAZY, "flow.activation=tanh", "network.bias=0.1")
    assert "hides the state of rest" in limit(rhoflow, 0.1, *keys, "solver.until=stationary", status=3)
    assert not (rhoflow.folder / "out.h5").exists()
    assert "rounding allows no finer accuracy" in limit(rhoflow, 1e-9, *keys, "solver.until=1e9", status=3)


def test_only_the_limit_of_a_lazy_relu_network_comes_to_rest(rhoflow, table):
    words = rhoflow.run_words(*BASE, *ONE_TARGET, *LAZY, "solver.until=stationary")
    assert "no solver lands on these kinks" in rhoflow(*words, status=2).stderr
