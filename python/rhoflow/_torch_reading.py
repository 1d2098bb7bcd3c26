"""Reads a module of PyTorch as a network that rhoflow can run, and checks that the two are the same.

Each network's `function` computes f from what was read. It calls `forward` itself, which no hook can alter.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import nn

from ._core import InputError
from ._records import Array
from ._torch_activations import activation_keys, activation_module, is_plain
from ._torch_modules import UNITS, ResNet

_DROPOUTS = (nn.Dropout, nn.AlphaDropout, nn.Dropout1d)
_HOOKS = (
    "_forward_pre_hooks",
    "_forward_hooks",
    "_backward_pre_hooks",
    "_backward_hooks",
    "_post_accumulate_grad_hooks",
)
_CHECKED_ROWS = 8
# The check is in double precision, but a teacher's weights may be computed from others in single.
_TOLERANCE = 1e-6
# Paired neurons cancel, and leave an f of rounding errors.
_FLOOR = 1e-12


def values_of(tensor: torch.Tensor) -> Array:
    return np.asarray(tensor.detach().cpu().double())


@dataclass(frozen=True)
class Perceptron:
    """Linear layers with one σ between them, whose keys are `flow`."""

    layers: list[nn.Linear]
    flow: dict[str, Any]
    flattens: bool

    @property
    def inputs(self) -> int:
        return int(self.layers[0].weight.shape[1])

    @property
    def parameters(self) -> list[torch.Tensor]:
        return [part for layer in self.layers for part in (layer.weight, layer.bias) if part is not None]

    def function(self, parameters: Sequence[torch.Tensor], signal: torch.Tensor) -> torch.Tensor:
        activation, rest = activation_module(self.flow).forward, iter(parameters)
        for place, layer in enumerate(self.layers):
            signal = activation(signal) if place > 0 else signal
            signal = nn.functional.linear(signal, next(rest), None if layer.bias is None else next(rest))
        return signal


@dataclass(frozen=True)
class Residual:
    """A ResNet that `to_torch` gave."""

    module: ResNet
    flow: dict[str, Any]

    @property
    def inputs(self) -> int:
        return len(self.module.scale)

    @property
    def parameters(self) -> list[torch.Tensor]:
        return [self.module.inner, self.module.outer]

    @property
    def units(self) -> dict[str, Array]:
        return {name: values_of(getattr(self.module, name)) for name in UNITS}

    def function(self, parameters: Sequence[torch.Tensor], signal: torch.Tensor) -> torch.Tensor:
        inner, outer = map(values_of, parameters)
        plain = ResNet(inner, outer, activation_module(self.flow).forward, self.units, self.module.data_keys)
        return plain.function(parameters[0], parameters[1], signal)


Network = Perceptron | Residual


def _parts(module: nn.Module) -> Iterator[nn.Module]:
    """Those that do something, in order."""
    if is_plain(module, nn.Sequential):
        for part in module:
            yield from _parts(part)
    elif any(is_plain(module, kind) for kind in _DROPOUTS):
        if module.training and module.p > 0:
            raise InputError(f"its {module} is random, and the flow is not; call eval() to turn it off")
    elif not is_plain(module, nn.Identity):
        yield module


def _perceptron(module: nn.Module) -> Perceptron:
    parts = list(_parts(module))
    for part in parts:
        for kind in (nn.Sequential, nn.Linear, ResNet):
            if isinstance(part, kind) and not is_plain(part, kind):
                raise InputError(
                    f"its {type(part).__name__} does not compute as a plain {kind.__name__} does"
                )
    flattens = (
        bool(parts) and is_plain(parts[0], nn.Flatten) and (parts[0].start_dim, parts[0].end_dim) == (1, -1)
    )
    parts = parts[flattens:]
    places = [place for place, part in enumerate(parts) if isinstance(part, nn.Linear)]
    if len(places) < 2 or places[0] != 0 or places[-1] != len(parts) - 1:
        raise InputError(
            "it must be a Sequential(Linear, an activation, ..., Linear), or a ResNet from to_torch; leave "
            "out a last Softmax or Sigmoid, which flow.loss applies"
        )
    found = []
    for before, after in pairwise(places):
        between = parts[before + 1 : after] or [nn.Identity()]
        found += [activation_keys(part) for part in between]
        if len(between) > 1 or found[-1] != found[0]:
            raise InputError("it must have one activation between layers, and the same each time")
        if parts[before].weight.shape[0] != parts[after].weight.shape[1]:
            raise InputError(f"{parts[after]} cannot follow {parts[before]}")
    return Perceptron([parts[place] for place in places], found[0], flattens)


def _require_no_hooks(module: nn.Module) -> None:
    """A hook may act only later in the run, as one that clips does, so no check of the start would see it."""
    for name, part in [*module.named_modules(), *module.named_parameters()]:
        if any(getattr(part, hooks, None) for hooks in _HOOKS):
            raise InputError(
                f"{f'its part {name}' if name else 'it'} has a hook, such as prune and weight_norm add, "
                "which the flow cannot follow; remove the hook"
            )


def _require_free_weights(network: Network) -> None:
    parameters = network.parameters
    if not all(isinstance(part, nn.Parameter) and part.is_floating_point() for part in parameters):
        raise InputError(
            "some of its weights are not real parameters of their own, as under weight_norm, and the flow "
            "would train the weights themselves; remove the parametrization"
        )
    if len({part.data_ptr() for part in parameters}) < len(parameters):
        raise InputError("two of its layers share their weights, and the flow would part them")


def _response(
    function: Callable[[torch.Tensor], torch.Tensor], rows: Array, parameters: Sequence[torch.Tensor]
) -> list[Array]:
    """f on the rows, and the gradient of a fixed combination of its values."""
    output = function(torch.tensor(rows))
    mix = torch.tensor(np.random.default_rng(1).normal(size=output.shape))
    gradients = torch.autograd.grad(output, parameters, mix, allow_unused=True) if parameters else ()
    return [np.empty(0) if part is None else values_of(part) for part in (output, *gradients)]


def _require_same_response(module: nn.Module, network: Network, is_trained: bool) -> None:
    """Both sides work on copies in double precision, so the module is left as it is."""

    def copy_of(tensor: torch.Tensor) -> torch.Tensor:
        return torch.tensor(values_of(tensor), requires_grad=True)

    named = dict([*module.named_parameters(), *module.named_buffers()])
    state = {name: copy_of(tensor) for name, tensor in named.items()}
    copies = {id(named[name]): tensor for name, tensor in state.items()}
    weights = [copies[id(part)] if id(part) in copies else copy_of(part) for part in network.parameters]
    trained = weights if is_trained else []
    rows = np.random.default_rng(0).normal(size=(_CHECKED_ROWS, network.inputs))
    own = _response(lambda x: torch.func.functional_call(module, state, x), rows, trained)
    read = _response(lambda x: network.function(weights, x), rows, trained)
    for place, (a, b) in enumerate(zip(own, read, strict=True)):
        if a.shape != b.shape or (np.abs(a - b) > _TOLERANCE * np.abs(b).max(initial=0) + _FLOOR).any():
            raise InputError(
                f"its {'gradient' if place else 'output'} is not that of its layers and their activation, so "
                "the flow would train another network; remove any global hook or overridden method"
            )


def read_module(module: nn.Module, is_trained: bool = True) -> Network:
    """Raises InputError, for the caller to add the argument's name. Of a teacher only f matters."""
    if not isinstance(module, nn.Module):
        raise InputError(f"a {type(module).__name__} is not a module of PyTorch")
    _require_no_hooks(module)
    network = (
        Residual(module, activation_keys(module.activation))
        if is_plain(module, ResNet)
        else _perceptron(module)
    )
    if is_trained:
        _require_free_weights(network)
    with torch.inference_mode(False), torch.enable_grad():
        _require_same_response(module, network, is_trained)
    return network
