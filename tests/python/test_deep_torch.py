"""Deep networks to and from PyTorch, and whole runs against its autograd."""

import copy
import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rhoflow

torch = pytest.importorskip("torch")
nn = torch.nn

pytestmark = pytest.mark.filterwarnings("ignore::rhoflow.Note")

X = np.random.default_rng(0).normal(size=(14, 3)) * [1, 2, 0.5] + 1
Y = np.column_stack([3 + np.abs(X[:, 0]), X[:, 1] * X[:, 2]])
LABELS = np.arange(14) % 2
SHORT = {"solver.until": 0.5, "output.frames": 3, "output.kernel_points": 2}
RESNET = {"network.kind": "resnet", "network.blocks": 3, "particles.count": 4, "flow.activation": "tanh"}


def perceptron(activation=nn.Tanh, biases=(True, True, True), widths=(3, 5, 4, 2)):
    torch.manual_seed(0)
    layers = [nn.Linear(*sizes) for sizes in zip(widths, widths[1:], biases, strict=False)]
    return nn.Sequential(*[part for layer in layers for part in (layer, activation())][:-1]).double()


def train(keys=SHORT, inputs=X, targets=Y, **arrays):
    return rhoflow.run(keys, inputs=inputs, targets=targets, output=False, **arrays)


def resnet(**data):
    return train(SHORT | RESNET | {"data": data}).to_torch()


def assert_same_f(run, model, time=None):
    assert_allclose(run.predict(X, time=time), model(torch.tensor(X)).detach().squeeze(), atol=1e-12, rtol=0)


@pytest.mark.parametrize("biases", list(itertools.product([True, False], repeat=3)))
def test_a_round_trip(biases):
    model = perceptron(lambda: nn.LeakyReLU(0.2), biases)
    run = train(network=model)
    assert_same_f(run, model, 0)
    back = run.to_torch(0).state_dict()
    assert back.keys() == model.state_dict().keys()
    assert all(torch.equal(back[name], weights) for name, weights in model.state_dict().items())


def test_a_start_keeps_its_f_in_another_parameterisation_and_as_particles():
    model = perceptron()
    run = train(SHORT | {"network": {"parameterisation": "maximal-update", "bias": 0.3}}, network=model)
    assert run["network/rates"][0] == 4
    assert_same_f(run, model, 0)
    shallow = perceptron(widths=(3, 5, 1))
    assert_same_f(train(targets=Y[:, 0], particles=shallow), shallow, 0)
    nested = nn.Sequential(nn.Flatten(), nn.Sequential(nn.Linear(3, 2)), nn.Linear(2, 2)).double()
    assert_same_f(train(network=nested), nested, 0)


@pytest.mark.parametrize(
    "keys",
    [
        {"network.hidden": [5, 4]},
        {"network.hidden": [5, 4], "network.parameterisation": "mean-field", "network.bias": 0.5},
        {"network.hidden": [5], "network.parameterisation": "ntk", "data.bias": False},
        RESNET,
        RESNET | {"data.bias": False, "network.state_dim": 3, "data.input_scale": 0.5},
    ],
    ids=str,
)
@pytest.mark.parametrize("targets", [Y, Y[:, 0]], ids=["two", "one"])
def test_a_module_computes_f_in_the_users_units_and_is_a_start_again(keys, targets):
    run = train(SHORT | keys | {"data.standardize": True}, targets=targets)
    model = run.to_torch(0.3)
    assert_same_f(run, model, 0.3)
    assert_same_f(train(targets=targets, network=model), model, 0)


def state_of(model):
    return nn.utils.parameters_to_vector(model.parameters()).detach()


def velocity(model, state, loss, decay=0):
    nn.utils.vector_to_parameters(state, model.parameters())
    f = model(torch.tensor(X))
    if loss == "softmax":
        value = nn.functional.cross_entropy(f, torch.tensor(LABELS))
    else:
        value = ((f - torch.tensor(Y)) ** 2).sum(dim=1).mean() / 2
    found = torch.autograd.grad(getattr(model, "rate", 1) * value, list(model.parameters()))
    return -torch.cat([gradient.ravel() for gradient in found]) - decay * state


def without_output_bias():
    return perceptron(nn.SiLU, (True, True, False))


def without_first_bias():
    return perceptron(biases=(False, True, True))


LOSSES = pytest.mark.parametrize(
    ("loss", "targets"), [("squared", Y), ("softmax", LABELS)], ids=["squared", "softmax"]
)


@pytest.mark.parametrize("make", [perceptron, without_output_bias, without_first_bias, resnet])
@LOSSES
@pytest.mark.parametrize("method", ["euler", "adam"])
def test_discrete_training_follows_autograd(make, loss, targets, method):
    model = make()
    keys = {"flow": {"loss": loss, "weight_decay": 0.1}, "solver.method": method, "solver.step": 0.025}
    run = train(SHORT | keys, targets=targets, network=model)
    # torch.optim would take seconds to import its compiler.
    state, mean, square = state_of(model), 0, 0
    for step in range(1, 21):
        change = velocity(model, state, loss, 0.1)
        if method == "adam":
            mean, square = 0.9 * mean + 0.1 * change, 0.999 * square + 0.001 * change**2
            change = mean / (1 - 0.9**step) / ((square / (1 - 0.999**step)).sqrt() + 1e-8)
        state = state + 0.025 * change
    assert_allclose(state_of(run.to_torch()), state, atol=1e-11, rtol=0)


@pytest.mark.parametrize("make", [perceptron, resnet])
@LOSSES
def test_the_flow_is_a_fine_runge_kutta_on_autograd(make, loss, targets):
    model = make()
    run = train(SHORT | {"flow.loss": loss, "solver.tolerance": 1e-10}, targets=targets, network=model)
    state, step = state_of(model), 0.5 / 100
    for _ in range(100):
        slopes = [velocity(model, state, loss)]
        for share in (0.5, 0.5, 1):
            slopes.append(velocity(model, state + share * step * slopes[-1], loss))
        state = state + step / 6 * (slopes[0] + 2 * slopes[1] + 2 * slopes[2] + slopes[3])
    assert_allclose(state_of(run.to_torch()), state, atol=1e-8, rtol=0)


def test_a_file_gives_the_keys_and_rows_for_its_own_module():
    train(SHORT | RESNET | {"data.standardize": True}).save("a.h5")
    run = rhoflow.open("a.h5")
    assert_same_f(rhoflow.run(run.config, network=run.to_torch(), output=False), run.to_torch(), 0)


def test_a_sweep_over_starts():
    models = [perceptron(), perceptron()]
    nn.init.ones_(models[1][0].weight)
    sweep = rhoflow.sweep(SHORT, over={"network": models}, inputs=X, targets=Y, output=False)
    for run, model in zip(sweep, models, strict=True):
        assert_same_f(run, model, 0)


def frozen():
    model = perceptron()
    model[0].requires_grad_(False)
    return model


SQUARE = nn.Linear(3, 3)


@pytest.mark.parametrize(
    ("model", "keys", "message"),
    [
        (perceptron().append(nn.Softmax(1)), {}, "leave out a last Softmax"),
        (
            perceptron(biases=(True, True, False)),
            {"network.unbiased": [1]},
            r"network.unbiased must be \[3\]",
        ),
        (nn.Sequential(*perceptron()[:3], nn.ReLU(), nn.Linear(4, 2)), {}, "the same each time"),
        (perceptron(nn.Dropout), {}, "Dropout.* is random"),
        (nn.Sequential(SQUARE, SQUARE, nn.Linear(3, 2)), {}, "share their weights"),
        (frozen(), {}, "frozen"),
        # As many weights as 3 inputs and 2 outputs would have.
        (perceptron(biases=(False, False), widths=(4, 5, 1)), {}, "takes 4 inputs to 1 outputs"),
        (perceptron(), {"network.hidden": [4, 5]}, r"network.hidden must be \[5, 4\]"),
        (perceptron(), {"data.standardize": True}, "data.standardize must be false"),
    ],
)
def test_a_start_whose_flow_would_change_is_refused(model, keys, message):
    with pytest.raises(rhoflow.InputError, match=message):
        train(keys, network=copy.deepcopy(model))


def test_a_standardised_resnet_needs_its_own_rows():
    model = resnet(standardize=True)
    with pytest.raises(rhoflow.InputError, match="standardised for other training rows"):
        train(inputs=X + 0.01, network=model)
    with pytest.raises(rhoflow.InputError, match=r"data\.rows cannot vary"):
        rhoflow.sweep(SHORT, over={"data.rows": [14, 5]}, inputs=X, targets=Y, network=model, output=False)
