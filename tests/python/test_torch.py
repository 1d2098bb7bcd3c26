"""Networks to and from PyTorch."""

import copy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rhoflow

torch = pytest.importorskip("torch")
nn = torch.nn
prune = pytest.importorskip("torch.nn.utils.prune")

pytestmark = pytest.mark.filterwarnings("ignore::rhoflow.Note")

X = np.random.default_rng(0).normal(size=(20, 3)) * [1, 2, 0.5] + 1
Y = 3 + np.abs(X[:, 0]) - X[:, 1]
SHORT = {"solver.until": 0.5, "output.frames": 3}


def network(activation, bias=True):
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(3, 6, bias=bias), activation, nn.Linear(6, 1, bias=False)).double()


def values(model, inputs=X):
    return model(torch.tensor(inputs)).detach().numpy()[:, 0]


def train(keys=SHORT, **arrays):
    return rhoflow.run(keys, inputs=X, targets=Y, output=False, **arrays)


MODULES = [
    nn.ReLU(),
    nn.LeakyReLU(0.2),
    nn.Identity(),
    nn.Tanh(),
    nn.Softplus(),
    nn.GELU(),
    nn.SiLU(),
    nn.Sigmoid(),
]
FORMULAS = [
    nn.ELU(0.7), nn.SELU(), nn.CELU(1.5), nn.Hardtanh(-0.4, 0.7), nn.GELU("tanh"), nn.ReLU6(), nn.Softplus(2),
    nn.Hardsigmoid(), nn.Hardswish(), nn.Mish(), nn.Softsign(), nn.LogSigmoid(), nn.Tanhshrink(),
    nn.Softshrink(0.2),
]  # fmt: skip


@pytest.mark.parametrize(
    ("activation", "bias"), [(nn.ReLU(), False), *((each, True) for each in MODULES)], ids=str
)
def test_a_round_trip(activation, bias):
    model = network(activation, bias)
    run = train(particles=model)
    assert_allclose(run.predict(X, time=0), values(model), atol=1e-12, rtol=0)
    back = run.to_torch(0).state_dict()
    assert back.keys() == model.state_dict().keys()
    assert all(torch.equal(back[name], weights) for name, weights in model.state_dict().items())
    assert_allclose(
        train(particles=run.to_torch(0.3)).predict(X, time=0), run.predict(X, time=0.3), atol=1e-12, rtol=0
    )


@pytest.mark.parametrize("name", ["relu", "leaky-relu", "abs", "erf", "softplus"])
@pytest.mark.parametrize("bias", [True, False])
def test_a_frame_computes_f_in_the_users_units(name, bias):
    run = train(
        SHORT | {"flow.activation": name, "data.standardize": True, "data.bias": bias, "particles.count": 8}
    )
    state = torch.get_rng_state()
    assert_allclose(values(run.to_torch(), 10 * X), run.predict(10 * X), atol=1e-12, rtol=0)
    assert torch.equal(torch.get_rng_state(), state)


def assert_follows_descent(model, argument="particles", inputs=X):
    """Ten steps of the module's own, on whichever of its parameters are not frozen."""
    keys = SHORT | {"solver.method": "euler", "solver.step": 0.05}
    run = rhoflow.run(keys, inputs=inputs, targets=Y, output=False, **{argument: model})
    model = copy.deepcopy(model)
    trained = [weights for weights in model.parameters() if weights.requires_grad]
    for _ in range(10):
        loss = ((model(torch.tensor(inputs))[:, 0] - torch.tensor(Y)) ** 2).mean() / 2
        with torch.no_grad():
            for weights, gradient in zip(trained, torch.autograd.grad(loss, trained), strict=True):
                weights -= 0.05 * gradient
    # PyTorch rounds Hardsigmoid's slope of 1/6 to single precision.
    error = 1e-7 if isinstance(model[1], nn.Hardsigmoid) else 1e-12
    assert_allclose(run.predict(inputs), values(model, inputs), atol=error, rtol=0)
    assert_allclose(values(run.to_torch(), inputs), values(model, inputs), atol=error, rtol=0)
    return run


@pytest.mark.parametrize("activation", MODULES + FORMULAS, ids=str)
def test_the_flow_is_gradient_descent_on_the_networks_own_parameters(activation):
    back = assert_follows_descent(network(activation)).to_torch()[1]
    heights = torch.linspace(-9, 9, 181, dtype=torch.float64)
    assert type(back) is type(activation)
    assert_allclose(back(heights), activation(heights), atol=1e-12, rtol=0)


def test_an_output_bias_of_zero_is_trained_too():
    model = network(nn.Tanh())
    model[2].bias = nn.Parameter(torch.zeros(1, dtype=torch.float64))
    assert assert_follows_descent(model).model == "perceptron"


@pytest.mark.parametrize("layer", [0, 2])
def test_a_frozen_layer_stays_as_it_is(layer):
    model = network(nn.Tanh())
    model[layer].requires_grad_(False)
    assert_follows_descent(model)
    with pytest.raises(rhoflow.InputError, match=r"flow\.train must be"):
        train({"flow.train": "both"}, particles=model)
    with pytest.raises(rhoflow.InputError, match="frozen"):
        train(network=model)


ARGUMENTS = pytest.mark.parametrize("argument", ["particles", "network"])


class Named(nn.Sequential):
    """It computes as its base does."""


@ARGUMENTS
def test_parts_that_do_nothing_are_passed_over(argument):
    first, activation, last = network(nn.ReLU(inplace=True))
    model = Named(nn.Dropout(0), first, nn.Sequential(activation, nn.Dropout().eval()), last, nn.Identity())
    assert_follows_descent(model, argument)


@ARGUMENTS
@pytest.mark.parametrize("inputs", [X, X.reshape(-1, 1, 3)], ids=["rows", "images"])
def test_a_leading_flatten_comes_back(argument, inputs):
    model = nn.Sequential(nn.Flatten(), *network(nn.Tanh()))
    assert_follows_descent(model, argument, inputs).save("a.h5")
    assert rhoflow.open("a.h5").to_torch().state_dict().keys() == model.state_dict().keys()


class Doubling(nn.Linear):
    def forward(self, x):
        return 2 * super().forward(x)


class Clipping(nn.Sequential):
    def __call__(self, x):
        return super().__call__(x).clamp(max=100)


class Skipping(nn.Sequential):
    def forward(self, x):
        return super().forward(x) + x[:, :1]


CHANGES = {
    "Linear's subclass": (lambda m: setattr(m[0], "__class__", Doubling), "Doubling does not compute"),
    "Sequential's subclass": (lambda m: setattr(m, "__class__", Skipping), "Skipping does not compute"),
    "__call__": (lambda m: setattr(m, "__class__", Clipping), "Clipping does not compute"),
    "forward": (lambda m: setattr(m[1], "forward", torch.sin), "none of the activations"),
    "prune": (lambda m: prune.l1_unstructured(m[0], "weight", 0.5), "part 0 has a hook"),
    "old weight_norm": (lambda m: nn.utils.weight_norm(m[0]), "part 0 has a hook"),
    "weight_norm": (lambda m: nn.utils.parametrizations.weight_norm(m[0]), "remove the parametrization"),
    "hook": (lambda m: m[1].register_forward_hook(lambda _, x, y: 2 * y), "part 1 has a hook"),
    "late hook": (lambda m: m.register_forward_hook(lambda _, x, y: y.clamp(max=100)), "it has a hook"),
    "gradient hook": (lambda m: m[0].weight.register_hook(lambda g: g.clamp(max=100)), "0.weight has a hook"),
    "frozen bias": (lambda m: m[0].bias.requires_grad_(False), "frozen"),
    "dropout": (lambda m: m.insert(2, nn.Dropout()), r"call eval\(\)"),
}


@ARGUMENTS
@pytest.mark.parametrize("name", CHANGES)
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_a_module_that_would_train_otherwise_is_refused(argument, name):
    model, (change, message) = network(nn.Tanh()), CHANGES[name]
    change(model)
    with pytest.raises(rhoflow.InputError, match=f"{argument}: .*{message}"):
        train(**{argument: model})


@ARGUMENTS
@pytest.mark.parametrize(
    ("change", "what"), [(lambda y: 1.01 * y, "output"), (lambda y: 2 * y - y.detach(), "gradient")]
)
def test_what_the_module_does_not_show_is_found_on_a_few_rows(argument, change, what):
    with (
        nn.modules.module.register_module_forward_hook(lambda _, x, y: change(y)),
        pytest.raises(rhoflow.InputError, match=f"its {what} is not that of its layers"),
    ):
        train(**{argument: network(nn.Tanh())})


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_the_check_leaves_the_module_and_the_random_numbers_alone(mode):
    with mode():
        model = network(nn.Softplus()).float()
        # Paired neurons, whose f is only rounding.
        model[0].weight[3:], model[0].bias[3:] = model[0].weight[:3], model[0].bias[:3]
        model[2].weight[:, 3:] = -model[2].weight[:, :3]
        state = torch.get_rng_state()
        assert_allclose(train(particles=model).predict(X, time=0), 0, atol=1e-14)
    assert torch.equal(torch.get_rng_state(), state)
    assert all(weights.grad is None and weights.dtype == torch.float32 for weights in model.parameters())


def test_a_teacher():
    teacher = network(nn.Tanh())
    run = rhoflow.run(SHORT, teacher=teacher, output=False)
    assert_allclose(run["data/targets"], values(teacher, run["data/inputs"][:, :3]), atol=1e-12, rtol=0)
    with pytest.raises(rhoflow.InputError, match="bias=False in its last layer"):
        rhoflow.run(SHORT, teacher=nn.Sequential(nn.Linear(3, 6), nn.ReLU(), nn.Linear(6, 1)), output=False)


@pytest.mark.parametrize(
    ("model", "keys", "message"),
    [
        (nn.Linear(3, 1), {}, r"must be a Sequential\(Linear, an activation, \.\.\., Linear\)"),
        (nn.Sequential(nn.Linear(3, 6), nn.ReLU(), nn.Linear(6, 2)), {}, "the data needs 3 to 1"),
        (network(nn.PReLU()), {}, "PReLU.* is none of the activations"),
        (network(nn.Softplus(threshold=2)), {}, "is none of the activations"),
        (network(nn.Tanh()), {"flow.activation": "relu"}, 'flow.activation must be "tanh" for the network'),
        (network(nn.ReLU()), {"data.standardize": True}, "data.standardize must be false"),
    ],
)
def test_a_start_whose_f_would_change_is_refused(model, keys, message):
    with pytest.raises(rhoflow.InputError, match=message):
        train(keys, particles=model)


def test_a_formula_has_no_module():
    with pytest.raises(rhoflow.InputError, match="has no module in PyTorch"):
        train(SHORT | {"flow.activation": "z^2", "particles.count": 2}).to_torch()


def test_the_package_does_not_import_it():
    call = "import rhoflow, sys; rhoflow.run(output=False); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", call], cwd=Path(rhoflow.__path__[0]).parent, check=True)
