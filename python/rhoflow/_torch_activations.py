"""PyTorch's activations as the keys of a run, and back."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from torch import nn

from ._core import InputError
from ._torch_modules import Abs, Erf

# Past its threshold Softplus gives z. That is right to 2e-9 from PyTorch's default, and to rounding from 40.
_LEAST_THRESHOLD = 20
_softplus = partial(nn.Softplus, threshold=40)

# Each value of flow.activation that has a module. A field in braces is an attribute of the module.
_MODULES: dict[str, Callable[..., nn.Module]] = {
    "relu": nn.ReLU,
    "leaky-relu": nn.LeakyReLU,
    "linear": nn.Identity,
    "abs": Abs,
    "tanh": nn.Tanh,
    "erf": Erf,
    "softplus": _softplus,
    "gelu": nn.GELU,
    "silu": nn.SiLU,
    "sigmoid": nn.Sigmoid,
    "softplus({beta}*z)/{beta}": _softplus,
    "z*sigmoid(sqrt(8/pi)*(z + 0.044715*z^3))": partial(nn.GELU, approximate="tanh"),
    "z > 0 ? z : {alpha}*expm1(z)": nn.ELU,
    "z > 0 ? z : {alpha}*expm1(z/{alpha})": nn.CELU,
    "1.0507009873554805*(z > 0 ? z : 1.6732632423543772*expm1(z))": nn.SELU,
    "min(relu(z), 6)": nn.ReLU6,
    "min(max(z, {min_val}), {max_val})": nn.Hardtanh,
    "min(relu(z + 3), 6)/6": nn.Hardsigmoid,
    "z*min(relu(z + 3), 6)/6": nn.Hardswish,
    "z*tanh(softplus(z))": nn.Mish,
    "z/(1 + abs(z))": nn.Softsign,
    "-softplus(-z)": nn.LogSigmoid,
    "z - tanh(z)": nn.Tanhshrink,
    "relu(z - {lambd}) - relu(-z - {lambd})": nn.Softshrink,
}
_FIELD = re.compile(r"\{(\w+)\}")
# What tells modules of one class apart, unless it is a field.
_SETTINGS = ("beta", "approximate", "min_val", "max_val")


def is_plain(module: nn.Module, kind: type[nn.Module]) -> bool:
    """Whether it is of this class, or of a subclass that computes in the same way."""
    return isinstance(module, kind) and all(
        getattr(type(module), method) is getattr(kind, method) and method not in vars(module)
        for method in ("forward", "__call__")
    )


def activation_keys(module: nn.Module) -> dict[str, Any]:
    """Those of the section [flow]."""
    for text, make in _MODULES.items():
        usual, fields = make(), _FIELD.findall(text)
        if (
            is_plain(module, type(usual))
            and all(getattr(module, s, 0) == getattr(usual, s, 0) for s in _SETTINGS if s not in fields)
            and getattr(module, "threshold", _LEAST_THRESHOLD) >= _LEAST_THRESHOLD
        ):
            keys = {"activation": text.format(**{field: float(getattr(module, field)) for field in fields})}
            return keys | ({"leak": module.negative_slope} if isinstance(module, nn.LeakyReLU) else {})
    known = dict.fromkeys(type(make()).__name__ for make in _MODULES.values())
    raise InputError(f"{module} is none of the activations {', '.join(known)}, as PyTorch defines them")


def activation_module(flow: Mapping[str, Any]) -> nn.Module:
    """The reverse of `activation_keys`."""
    name = flow["activation"]
    if name == "leaky-relu":
        return nn.LeakyReLU(flow["leak"])
    for text, make in _MODULES.items():
        pattern = r"(-?\d+(?:\.\d+)?(?:e[-+]\d+)?)".join(map(re.escape, _FIELD.split(text)[::2]))
        if found := re.fullmatch(pattern, name):
            values = set(zip(_FIELD.findall(text), map(float, found.groups()), strict=True))
            if len(dict(values)) == len(values):  # A field that occurs twice has one value.
                return make(**dict(values))
    raise InputError(f'the activation "{name}" has no module in PyTorch')
