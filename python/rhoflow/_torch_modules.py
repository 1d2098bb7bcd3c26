"""The modules that PyTorch lacks."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import nn

from ._records import Array


class Erf(nn.Module):
    def forward(self, z: torch.Tensor) -> torch.Tensor:
        return torch.erf(z)


class Abs(nn.Module):
    def forward(self, z: torch.Tensor) -> torch.Tensor:
        return torch.abs(z)


UNITS = ("shift", "scale", "target_shift", "target_scale")


class ResNet(nn.Module):
    """z ↦ z + Σ_j a_j σ(w_j·z) / LM in each block, where `inner` holds w and `outer` a, as L × M × D.

    The buffers take inputs and outputs between the user's units and the flow's. The flow is gradient flow on
    the parameters for `rate` times the loss.
    """

    shift: torch.Tensor
    scale: torch.Tensor
    target_shift: torch.Tensor
    target_scale: torch.Tensor

    def __init__(
        self,
        inner: Array,
        outer: Array,
        activation: nn.Module,
        units: Mapping[str, Array],
        data_keys: Mapping[str, Any],
    ) -> None:
        """`units` are the datasets of /data with those names, and `data_keys` the keys that gave them."""
        super().__init__()
        self.inner, self.outer = nn.Parameter(torch.tensor(inner)), nn.Parameter(torch.tensor(outer))
        self.activation = activation
        self.data_keys = dict(data_keys)
        for name in UNITS:
            self.register_buffer(name, torch.tensor(units[name]).reshape(-1))

    @property
    def rate(self) -> int:
        """η = LM"""
        return int(self.inner.shape[0] * self.inner.shape[1])

    def extra_repr(self) -> str:
        return "blocks={}, particles={}, state_dim={}".format(*self.inner.shape)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.function(self.inner, self.outer, x)

    def function(self, inners: torch.Tensor, outers: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
        """f with these weights in place of its own."""
        z = (x - self.shift) / self.scale
        z = nn.functional.pad(z, (0, int(self.data_keys["bias"])), value=1)
        z = nn.functional.pad(z, (0, self.inner.shape[2] - z.shape[-1]))
        for inner, outer in zip(inners, outers, strict=True):
            z = z + self.activation(z @ inner.T) @ outer / self.rate
        return z[..., -len(self.target_scale) :] * self.target_scale + self.target_shift
