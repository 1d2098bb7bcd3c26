"""A module of PyTorch as a run's start or teacher: the array of a file, and the keys that go with it."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from torch import nn

from ._arrays import GivenArray, particle_table
from ._core import InputError
from ._records import Array
from ._torch_reading import Network, Perceptron, Residual, read_module, values_of

# A start acts on the inputs as they are given.
_AS_GIVEN: dict[str, Any] = {"data.standardize": False, "data.input_scale": 1}


def _require_sizes(inputs: int, outputs: int, units: tuple[Array, ...]) -> None:
    if (inputs, outputs) != (len(units[0]), len(units[-1])):
        raise InputError(
            f"network: it takes {inputs} inputs to {outputs} outputs, and the data needs {len(units[0])} "
            f"to {len(units[-1])}"
        )


def _require_units(own: list[Array], units: tuple[Array, ...]) -> None:
    _require_sizes(len(own[0]), len(own[-1]), units)
    # A mean is known only to the rounding of its column's scale, and a module may be in single precision.
    sizes = [np.abs(units[0]) + units[1], units[1], np.abs(units[2]) + units[3], units[3]]
    if any((np.abs(a - b) > 1e-7 * size).any() for a, b, size in zip(own, units, sizes, strict=True)):
        raise InputError(
            "network: it was standardised for other training rows, and would give another f with these; "
            "standardise the arrays yourself, in both runs"
        )


def _keys_of(network: Network) -> dict[str, Any]:
    return {f"flow.{name}": value for name, value in network.flow.items()} | {"data.dim": network.inputs}


def _usual_keys(network: Perceptron) -> dict[str, Any]:
    return {"network.flatten": True} if network.flattens else {}


def _with_bias(layer: nn.Linear) -> Array:
    """As the weights of the inputs and of a constant 1."""
    return np.column_stack([values_of(part) for part in (layer.weight, layer.bias) if part is not None])


def _has_two_layers(network: Perceptron) -> bool:
    return len(network.layers) == 2 and len(network.layers[1].weight) == 1


def _neurons(network: Perceptron) -> tuple[Array, Array, Array]:
    """Each has mass 1, so that the flow is gradient flow on the module's own parameters."""
    hidden, last = network.layers
    return _with_bias(hidden), values_of(last.weight)[0], np.ones(len(hidden.weight))


def _teacher(network: Network) -> GivenArray:
    if not (isinstance(network, Perceptron) and _has_two_layers(network)) or (
        network.layers[1].bias is not None and network.layers[1].bias.item() != 0
    ):
        raise InputError(
            "it must be Sequential(Linear, an activation, Linear), with one output and bias=False in its "
            "last layer"
        )
    keys = _keys_of(network) | ({} if network.layers[0].bias is None else {"data.bias": True})
    keys["teacher.activation"] = keys.pop("flow.activation")
    return particle_table("teacher", _neurons(network), keys)


def _particles(network: Perceptron) -> GivenArray:
    keys = _keys_of(network) | _AS_GIVEN | {"data.bias": network.layers[0].bias is not None}
    *inner, outer = [part.requires_grad for part in network.parameters]
    if set(inner) == {not outer}:
        keys["flow.train"] = "outer" if outer else "inner"
    else:
        _require_none_frozen(network)
    return replace(particle_table("particles", _neurons(network), keys), usual_keys=_usual_keys(network))


def _require_none_frozen(network: Network) -> None:
    """A module that is frozen throughout has only been set up for inference."""
    if len({part.requires_grad for part in network.parameters}) > 1:
        raise InputError("some of its parameters are frozen, and the flow would train them all")


def _perceptron(network: Perceptron) -> GivenArray:
    first, *others = layers = network.layers
    has_biases = any(layer.bias is not None for layer in others)
    has_constant = first.bias is not None and not has_biases
    keys = _keys_of(network) | _AS_GIVEN
    keys |= {
        "data.bias": has_constant,
        "network.kind": "perceptron",
        "network.hidden": [len(layer.weight) for layer in layers[:-1]],
    }
    usual = _usual_keys(network) | {"network.parameterisation": "standard"}
    (usual if has_biases else keys)["network.bias"] = int(has_biases)
    if has_biases:
        keys["network.unbiased"] = [k for k, layer in enumerate(layers, 1) if layer.bias is None]
    arrays = map(values_of, network.parameters) if has_biases else map(_with_bias, layers)
    check = partial(_require_sizes, network.inputs, len(layers[-1].weight))
    return GivenArray(np.concatenate([array.ravel() for array in arrays]), (), keys, usual, check)


def _resnet(network: Residual) -> GivenArray:
    module = network.module
    blocks, particles, state = module.inner.shape
    keys = _keys_of(network) | {
        **{f"data.{name}": value for name, value in module.data_keys.items()},
        "network.kind": "resnet",
        "network.blocks": blocks,
        "network.state_dim": state,
        "particles.count": particles,
    }
    weights = np.append(values_of(module.inner), values_of(module.outer) / module.rate)
    return GivenArray(weights, (), keys, {}, partial(_require_units, list(network.units.values())))


def module_array(argument: str, module: nn.Module) -> tuple[str, GivenArray]:
    """Also the name that it goes by: particles that two layers cannot hold are the start of a deep model."""
    try:
        network = read_module(module, is_trained=argument != "teacher")
        if argument == "teacher":
            return argument, _teacher(network)
        if (
            argument == "particles"
            and isinstance(network, Perceptron)
            and _has_two_layers(network)
            and network.layers[1].bias is None
        ):
            return argument, _particles(network)
        _require_none_frozen(network)
        return "network", _perceptron(network) if isinstance(network, Perceptron) else _resnet(network)
    except InputError as error:
        raise InputError(f"{argument}: {error}") from None
