"""A run's network as a module of PyTorch. Only a call that needs PyTorch imports this."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import nn

from ._records import Array
from ._torch_activations import activation_module
from ._torch_modules import UNITS, ResNet


def _linear(weight: Array, bias: Array) -> nn.Linear:
    with torch.random.fork_rng(devices=[]):  # A new layer draws on the caller's random numbers.
        layer = nn.Linear(weight.shape[1], weight.shape[0], bias=bias.size > 0, dtype=torch.float64)
    with torch.no_grad():
        layer.weight.copy_(torch.tensor(weight))
        if bias.size > 0:
            layer.bias.copy_(torch.tensor(bias))
    return layer


def to_sequential(layers: Sequence[tuple[Array, Array]], config: Mapping[str, Any]) -> nn.Sequential:
    """From each layer's weights and bias, which is empty if it has none."""
    parts = [part for layer in layers for part in (_linear(*layer), activation_module(config["flow"]))]
    flatten = [nn.Flatten()] if config.get("network", {}).get("flatten") else []
    return nn.Sequential(*flatten, *parts[:-1])


def to_resnet(
    weights: Mapping[str, Array], dataset: Callable[[str], Any], config: Mapping[str, Any]
) -> ResNet:
    return ResNet(
        weights["blocks/inner"],
        weights["blocks/outer"],
        activation_module(config["flow"]),
        {name: dataset(f"data/{name}") for name in UNITS},
        {name: config["data"][name] for name in ("bias", "standardize", "input_scale")},
    )
