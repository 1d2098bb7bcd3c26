"""A deep network in PyTorch, by autograd."""

from collections.abc import Callable

import torch
from programs import Array

from peers.deep import Network
from peers.with_torch import tensor


def descent(network: Network, step: float) -> Callable[[int], Array]:
    activation = {"relu": torch.relu, "tanh": torch.tanh}[network.activation]
    signal, targets = tensor(network.first_signal()), tensor(network.targets)

    def descend(steps: int) -> Array:
        weights = [tensor(each, requires_grad=True) for each in network.weights]
        for _ in range(steps):
            with torch.enable_grad():
                loss = ((network.function(weights, signal, activation) - targets) ** 2).mean() / 2
            gradients = torch.autograd.grad(loss, weights)
            for each, gradient in zip(weights, gradients, strict=True):
                each.add_(gradient, alpha=-step * network.rate)
        return network.function(weights, signal, activation).numpy(force=True)

    return descend
