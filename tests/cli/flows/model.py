"""The other flows in plain NumPy, which shares no code with rhoflow."""

import tomllib
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray
from scipy import special

Array = NDArray[np.float64]


def bell(z: Array) -> Array:
    return np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)


def smoothed_relu(z: Array, spread: Array) -> Array:
    """E max(z + spread·N(0, 1), 0)."""
    reach = np.clip(z / np.maximum(spread, 1e-150), -40, 40)
    return z * special.ndtr(reach) + spread * bell(reach)


def rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))


def biased_products(a: Array, b: Array) -> Array:
    """E σ(x·a) σ(x·b) for x = (N(0, I), 1), by quadrature along a, over the side where it is active."""
    a_length, b_length = (np.linalg.norm(each[:, :-1], axis=1) for each in (a, b))
    along = (a[:, :-1] / a_length[:, None]) @ b[:, :-1].T
    across = np.sqrt(np.maximum(b_length**2 - along**2, 0))
    nodes, weights = special.roots_legendre(200)
    low = np.clip(-a[:, -1] / a_length, -10, 10)[:, None]
    z, weights = low + (10 - low) * (nodes + 1) / 2, weights * (10 - low) / 2
    own = (a_length[:, None] * z + a[:, -1:]) * bell(z) * weights
    other = smoothed_relu(along[:, :, None] * z[:, None] + b[:, -1:], across[:, :, None])
    return np.einsum("ak,abk->ab", own, other)


class Run:
    """A run's file, and the model of its keys. A row of `weights` is a particle's Θ, then its θ."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.stored: dict[str, Any] = {}
        with h5py.File(path) as file:
            file.visititems(self._keep)
        self.keys = tomllib.loads(self["config"].decode())
        self.flow = self.keys["flow"]
        self.time, self.mass = self["time"], self["measure/mass"]
        self.weights = np.dstack([self["measure/inner"], self["measure/outer"]])
        self.x, self.y = self.stored.get("data/inputs"), self.stored.get("data/targets")
        dim, train = self.weights.shape[2] - 1, self.flow["train"]
        inner_rate = self.flow.get("inner_rate", 0) * (train != "outer")
        self.rates = np.array([inner_rate] * dim + [self.flow.get("outer_rate", 0)])

    def _keep(self, name: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset):
            self.stored[name] = item[()]

    def __getitem__(self, name: str) -> Any:
        return self.stored[name]

    def features(self, weights: Array, x: Any) -> Array:
        z = x @ weights[:, :-1].T
        match self.flow["activation"]:
            case "tanh":
                return np.tanh(z)
            case "erf":
                return special.erf(z)
            case "softplus":
                return np.logaddexp(0, z)
            case "blob":
                return smoothed_relu(z, self.flow["blob_width"] * np.linalg.norm(x, axis=1, keepdims=True))
        return np.maximum(z, 0)

    def f(self, weights: Array, x: Any) -> Array:
        return self.features(weights, x) @ (self.mass * weights[:, -1])

    def loss_of(self, f: Array, y: Any) -> float:
        return float(
            np.mean(np.logaddexp(0, -y * f) if self.flow["loss"] == "logistic" else (y - f) ** 2 / 2)
        )

    def residual_of(self, f: Array) -> Array:
        y = self["data/targets"]
        return y * special.expit(-y * f) if self.flow["loss"] == "logistic" else y - f

    def loss(self, weights: Array) -> float:
        if self.x is not None:
            return self.loss_of(self.f(weights, self.x), self.y)
        inner = np.r_[self["teacher/inner"], weights[:, :-1]]
        outer = np.r_[self["teacher/mass"] * self["teacher/outer"], -self.mass * weights[:, -1]]
        return float(outer @ biased_products(inner, inner) @ outer / 2)

    def objective(self, weights: Array) -> float:
        squares = self.mass @ weights**2 @ (self.rates > 0)
        paths = weights[:, -1] * np.abs(weights[:, :-1]).sum(1)
        path_norm = np.sqrt(self.mass.sum() * (self.mass @ paths**2))
        penalty = self.flow["weight_decay"] / 2 * squares + self.flow["path_penalty"] * path_norm
        return self.loss(weights) + float(penalty)

    def differences(self, function: Any, weights: Array, step: float = 1e-6) -> Array:
        """The derivatives of `function` in each weight, along the first two axes."""
        nudges = step * np.eye(weights.size).reshape(-1, *weights.shape)
        slopes = np.array([function(weights + each) - function(weights - each) for each in nudges]) / (
            2 * step
        )
        return slopes.reshape(weights.shape + slopes.shape[1:])

    def velocity(self, weights: Array) -> Array:
        return -self.rates * self.differences(self.objective, weights) / self.mass[:, None]

    def jacobian(self, weights: Array, x: Any) -> Array:
        """∂f/∂w, with a row for each weight."""
        return self.differences(lambda each: self.f(each, x), weights).reshape(weights.size, -1)

    @property
    def mobility(self) -> Array:
        """What multiplies −∂J/∂w, for each weight."""
        return (self.rates / self.mass[:, None]).ravel()

    def relu_velocity(self, weights: Array, x: Any, y: Any) -> Array:
        """By the chain rule, for ReLU and the squared loss, on any rows."""
        residual = (y - self.f(weights, x)) / len(y)
        features = self.features(weights, x)
        inner = weights[:, -1:] * (((features > 0).T * residual) @ x)
        return self.rates * (np.c_[inner, residual @ features] - self.flow["weight_decay"] * weights)
