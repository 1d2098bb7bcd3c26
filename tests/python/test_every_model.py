"""What every model takes: a loss as a formula, a starting law, observables, schedules and solver.steps."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.special import ndtri

import rhoflow

ROWS = {
    "data.dim": 3,
    "data.samples": 12,
    "data.test_samples": 0,
    "output.frames": 4,
    "output.kernel_frames": 2,
}
DEEP = {"network.hidden": [5, 4], "flow.activation": "tanh", "network.bias": 0.5}
MODELS = {
    "two-layer": {"particles.count": 8},
    "perceptron": DEEP,
    "resnet": {
        "network.kind": "resnet",
        "network.blocks": 2,
        "particles.count": 4,
        "flow.activation": "tanh",
    },
}
HUBER = "abs(r) < 0.3 ? r^2 / 2 : 0.3 * (abs(r) - 0.15)"


def run(keys, **given):
    return rhoflow.run(ROWS | keys, output=False, **given)


def state(source, frame=-1):
    return np.concatenate([each.ravel() for each in source.weights(source.time[frame]).values()])


def tanh_velocity(source, residual):
    inputs, targets = source["data/inputs"], source["data/targets"]

    def velocity(w):
        values = np.tanh(w[:, :-1] @ inputs.T)
        r = residual(targets, w[:, -1] @ values / len(w)) / len(targets)
        return np.column_stack([w[:, -1:] * ((1 - values**2) * r) @ inputs, values @ r])

    return velocity


@pytest.mark.parametrize(
    ("loss", "residual"),
    [
        ("log(cosh(r))", lambda y, f: np.tanh(y - f)),
        (HUBER, lambda y, f: np.clip(y - f, -0.3, 0.3)),
        ("exp(-margin)", lambda y, f: y * np.exp(-y * f)),
        (lambda margin: np.maximum(1 - margin, 0) ** 2, lambda y, f: 2 * y * np.maximum(1 - y * f, 0)),
    ],
)
def test_a_loss_of_ones_own_gives_its_gradient_flow(loss, residual):
    found = run({"particles.count": 8, "flow.activation": "tanh", "flow.loss": loss, "solver.until": 5})
    start, velocity = np.column_stack([found.inner[0], found.outer[0]]), tanh_velocity(found, residual)
    exact = solve_ivp(
        lambda _, w: velocity(w.reshape(8, 4)).ravel(), (0, 5), start.ravel(), rtol=1e-9, atol=1e-9
    )
    assert found.outer[-1] == pytest.approx(exact.y[:, -1].reshape(8, 4)[:, -1], abs=1e-4)
    assert found.verify()


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("name", "formula"), [("squared", "r^2 / 2"), ("logistic", "softplus(-margin)")])
def test_a_formula_that_restates_a_named_loss_gives_its_run(model, name, formula):
    named, own = (run(MODELS[model] | {"flow.loss": loss, "solver.until": 5}) for loss in (name, formula))
    assert own["function/train"] == pytest.approx(named["function/train"], abs=1e-4)
    assert own.curvature(count=1).greatest == pytest.approx(named.curvature(count=1).greatest, rel=1e-3)


@pytest.mark.parametrize("loss", [HUBER, "1 - exp(-r^2)", "max(0, 1 - margin)", "abs(r)"])
def test_relu_with_a_loss_of_ones_own_agrees_with_short_fixed_steps(loss):
    keys = {"particles.count": 8, "flow.loss": loss, "solver.until": 5}
    flow, steps = (
        run(keys | {"solver.tolerance": 1e-4}),
        run(keys | {"solver.method": "euler", "solver.step": 2e-4}),
    )
    assert flow.status == "finished"
    assert flow["function/train"][-1] == pytest.approx(steps["function/train"][-1], abs=2e-3)


def test_a_loss_in_code_is_stored_as_its_table(program):
    keys = ROWS | {"particles.count": 8, "solver.until": 1, "flow.loss": lambda r: np.sqrt(1 + r * r) - 1}
    rhoflow.run(keys, output="a.h5")
    program("resume", "a.h5", "--until", 2)
    program("verify", "a.h5")
    formula = run({"particles.count": 8, "solver.until": 2, "flow.loss": "sqrt(1 + r^2) - 1"})
    assert rhoflow.open("a.h5").diagnostics["loss"][-1] == pytest.approx(
        formula.diagnostics["loss"][-1], rel=1e-4
    )


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"flow.loss": "sqared"}, "did you mean squared"),
        ({"flow.loss": "r * margin"}, "not in both"),
        ({"flow.loss": "(margin < 0)"}, "jumps"),
        ({"flow.loss": "log(r)"}, "not a number at r ="),
        ({"flow.loss": "log(cosh(r))", "data.formula": "1e4 * x1"}, "data.standardize"),
        ({"flow.loss": "abs(r)", "solver.until": "stationary"}, "no solver lands"),
        ({"flow.loss": "exp(-margin)", "solver.until": "stationary"}, "grow for ever"),
        ({"solver.schedule": "1 - t", "solver.step": 0.1}, "must not be negative"),
        ({"solver.schedule": "x"}, "solver.schedule needs solver.step"),
        ({"flow.temperature": "1 / t", "solver.step": 0.1}, "infinite at t = 0"),
        ({"solver.steps": 5, "solver.step": 0.1, "solver.until": 1}, "excludes"),
        ({"solver.steps": 5, "solver.method": "dopri5"}, "needs fixed steps"),
        ({"particles.init": "own"}, "give it as start="),
        (DEEP | {"flow.activation": "relu", "solver.until": "stationary"}, "no solver lands"),
    ],
)
def test_what_cannot_be_is_refused(keys, words):
    with pytest.raises(rhoflow.InputError, match=words):
        run(keys)


@pytest.mark.parametrize("momentum", [0, 0.8])
def test_a_schedule_multiplies_each_step_as_pytorchs_does(momentum):
    keys = {"particles.count": 8, "flow.activation": "tanh", "solver.momentum": momentum, "solver.step": 0.25}
    found = run(keys | {"solver.steps": 12, "solver.schedule": "min(t, 1) * (1 - t / 3)"})
    assert found.time[-1] == 3 and found["solver/steps"][-1] == 12
    w, buffer = np.column_stack([found.inner[0], found.outer[0]]), 0
    for time in 0.25 * np.arange(12):
        buffer = momentum * buffer + tanh_velocity(found, np.subtract)(w)
        w = w + 0.25 * min(time, 1) * (1 - time / 3) * buffer
    assert found.outer[-1] == pytest.approx(w[:, -1], abs=1e-12)


def test_a_count_of_steps_follows_a_swept_step_and_can_be_extended():
    sweep = rhoflow.sweep(
        ROWS | MODELS["two-layer"] | {"solver.steps": 6}, over={"solver.step": [0.1, 0.2]}, output=False
    )
    assert sweep.table["time"] == pytest.approx([0.6, 1.2]) and list(sweep.table["steps"]) == [6, 6]
    longer, whole = (
        rhoflow.resume(sweep[1], until=2),
        run(MODELS["two-layer"] | {"solver.steps": 10, "solver.step": 0.2}),
    )
    assert longer.outer[-1] == pytest.approx(whole.outer[-1], abs=1e-14)


@pytest.mark.parametrize(
    "model", [{"particles.count": 1000}, {"network.hidden": [1000], "flow.activation": "tanh"}]
)
def test_noise_has_the_variance_of_the_scheduled_step_temperature_and_rate(model):
    """Zero inputs exert no force."""
    keys = {
        "data.inputs": "zero",
        "solver.step": 0.1,
        "solver.steps": 10,
        "flow.inner_rate": 3,
        "flow.train": "inner",
    }
    found = run(model | keys | {"flow.temperature": "2 * t", "solver.schedule": "1 + t"})
    change, time = state(found) - state(found, 0), 0.1 * np.arange(10)
    assert change[:3000].var() == pytest.approx((2 * 3 * 2 * time * 0.1 * (1 + time)).sum(), rel=0.08)
    assert not change[3000:].any()


@pytest.mark.parametrize("model", ["perceptron", "resnet"])
@pytest.mark.parametrize(
    ("keys", "inner", "outer"),
    [
        ({"flow.train": "inner"}, 1, 0),
        ({"flow.train": "outer"}, 0, 1),
        ({"flow.inner_rate": 3, "flow.outer_rate": 0.5}, 3, 0.5),
    ],
)
def test_the_rates_of_a_deep_model_multiply_its_velocity_and_its_kernel(model, keys, inner, outer):
    base = MODELS[model] | {"flow.weight_decay": 0.2}
    plain, paced = (run(base | more | {"solver.step": 0.1, "solver.steps": 1}) for more in ({}, keys))
    for name, start in plain.weights(0).items():
        rate = outer if name.startswith(("layers/3", "blocks/outer")) else inner
        assert paced.weights()[name] - start == pytest.approx(
            rate * (plain.weights()[name] - start), abs=1e-14
        )
    parts = plain["kernels/K_layers"][0]
    assert paced["kernels/K"][0] == pytest.approx(inner * parts[:-1].sum(0) + outer * parts[-1])
    assert run(base | keys | {"solver.until": 2}).verify("descent", "dissipation", "layers")


def test_a_smooth_perceptron_rests_where_two_layers_do():
    keys = {
        "flow.activation": "tanh",
        "flow.weight_decay": 0.1,
        "solver.until": "stationary",
        "output.frames": None,
    }
    deep = run(keys | {"network.hidden": [8], "network.parameterisation": "mean-field"}, start=ndtri)
    shallow = run(keys | {"particles.count": 8}, start=ndtri)
    assert deep.status == "stationary"
    assert deep["function/train"][-1] == pytest.approx(shallow["function/train"][-1], abs=1e-5)


def test_the_lazy_limit_takes_layer_rates():
    """A linear network's two layers have one kernel, so only the sum of their rates counts."""
    keys = ROWS | {"network.hidden": [4], "network.parameterisation": "ntk", "flow.activation": "linear"}
    keys |= {"solver.until": 1, "output.frames": None, "output.times": [0.25]}
    paced = rhoflow.limit(
        keys | {"flow.inner_rate": 7.5, "flow.outer_rate": 0.5}, accuracy=1e-6, output=False
    )
    plain = rhoflow.limit(keys, accuracy=1e-6, output=False)
    assert paced.function[1] == pytest.approx(plain.function[2], abs=1e-10)


@pytest.mark.parametrize(("model", "size"), [("two-layer", 4), ("perceptron", 4), ("resnet", 8)])
def test_a_starting_law_and_observables_serve_every_model_and_its_limit(model, size):
    given = {
        "start": lambda u: u - 0.25,
        "observe": {"mean": lambda w, mass: mass @ w, "one": lambda w, mass: mass.sum()},
    }
    keys = MODELS[model] | {"solver.until": 0.1, "output.frames": 2}
    found = run(keys, **given)
    assert found.observed["mean"].shape == (2, size) and found.observed["one"] == pytest.approx(1)
    keys = {key: value for key, value in keys.items() if key != "particles.count"}
    limit = rhoflow.limit(
        ROWS | keys | {"limit.first_width": 32, "limit.replicates": 4}, accuracy=0.5, output=False, **given
    )
    assert limit["limit/observed/mean"][0] == pytest.approx(np.full(size, 0.25), abs=5e-3)
    assert limit["limit/observed/mean_error"].shape == (2, size)


@pytest.mark.parametrize("samples", [12, np.inf])
def test_a_limits_observables_see_the_whole_gaussian_law(samples):
    """Without them ReLU's limit integrates the radius out, which gives 0.39, or uses orbits."""
    keys = ROWS | {
        "data.samples": samples,
        "data.test_samples": None,
        "teacher.count": 1,
        "solver.until": 0.01,
    }
    observe = {"sizes": lambda w, mass: mass @ np.abs(w[:, :3])}
    value, error = rhoflow.limit(keys, accuracy=0.1, observe=observe, output=False).estimate("sizes")
    assert value[0] == pytest.approx(np.full(3, np.sqrt(2 / np.pi / 3)), abs=0.02) and error.max() < 0.02


def test_fresh_batches_take_the_softmax_loss():
    """Two logits that start opposite move as one logistic output does, at twice the rate."""
    keys = {"solver.method": "sgd", "solver.sampling": "fresh", "solver.steps": 5, "flow.train": "outer"}
    keys |= {"network.hidden": [8], "network.parameterisation": "mean-field", "flow.activation": "tanh"}
    start = ndtri(np.random.default_rng(0).uniform(size=(8, 4)))
    one = run(keys | {"flow.loss": "logistic", "solver.step": 0.2}, start=lambda u: start)
    logits = np.column_stack([start[:, :3], -start[:, 3] / 2, start[:, 3] / 2])
    two = run(keys | {"flow.loss": "softmax", "solver.step": 0.1}, start=lambda u: logits)
    assert np.diff(two["function/train"][-1])[:, 0] == pytest.approx(one["function/train"][-1], abs=1e-12)


def test_a_limit_takes_layers_without_biases():
    keys = (
        ROWS
        | DEEP
        | {"network.hidden": [4], "network.unbiased": [1, 2], "solver.until": 0.5, "limit.first_width": 32}
    )
    without = rhoflow.limit(keys | {"network.bias": 0, "network.unbiased": None}, accuracy=0.02, output=False)
    limit = rhoflow.limit(keys, accuracy=0.02, output=False)
    assert np.all(np.abs(limit.loss - without.loss) <= limit.loss_error + without.loss_error)


def test_a_loss_whose_minimum_is_far_out_comes_to_rest():
    keys = {
        "particles.count": 16,
        "flow.activation": "tanh",
        "data.samples": 4,
        "flow.loss": "(10 - margin)^2",
    }
    found = rhoflow.run(keys | {"solver.until": "stationary"}, output=False)
    assert found["data/targets"] * found["function/train"][-1] == pytest.approx(10, abs=1e-3)


def test_a_deep_network_is_not_at_rest_on_the_plateau_after_a_tiny_start():
    keys = {"data.dim": 3, "data.samples": 4, "flow.activation": "tanh", "network.hidden": [8, 8, 8]}
    found = rhoflow.run(
        keys | {"network.gain": 0.01, "solver.until": "stationary", "solver.check": False}, output=False
    )
    assert found.status == "stationary" and found.diagnostics["loss"][-1] < 1e-8


def test_a_paired_start_on_zero_targets_knows_its_error():
    keys = {"data.formula": "0*x1", "particles.count": 4, "particles.paired": True, "flow.activation": "tanh"}
    found = run(keys | {"flow.loss": "r^2/2 + r/4", "solver.until": 2})
    assert found.status == "finished" and found.diagnostics["error"].max() < 1e-5
