"""Sparse deconvolution: particles (x, r) carry the mass r² to the spikes that a Gaussian has blurred."""

from typing import Any

import jax.numpy as jnp
import numpy as np

import rhoflow
import rhoflow.plot

spikes, heights, penalty = np.array([-2.0, 0.2, 2.1]), np.array([1.0, 0.5, 0.8]), 0.05


def blur(x: Any) -> Any:
    return jnp.exp(-(x**2) / 0.25)


model = rhoflow.MeanField(
    V=lambda w: w[1] ** 2 * (blur(w[0] - spikes) @ heights - penalty),
    U=lambda w, w2: -((w[1] * w2[1]) ** 2) * blur(w[0] - w2[0]),
    start=lambda u: np.column_stack([6 * u[:, 0] - 3, np.full(len(u), 0.5)]),
    size=2,
)


def found(w: Any, mass: Any) -> Any:
    """The mass within 0.1 of each spike."""
    return (mass * w[:, 1] ** 2) @ (np.abs(w[:, :1] - spikes) < 0.1)


keys = {"particles.count": 64, "particles.init": "quadrature", "solver.until": 100}
run = rhoflow.run(keys, model=model, observe={"found": found}, output=False)
print(run.observed["found"][-1])
# The spikes are far apart, so the penalty on the total mass only lowers each by its own size.
assert np.allclose(run.observed["found"][-1], heights - penalty, atol=1e-3) and run.verify()

rhoflow.plot.save(rhoflow.plot.draw(run, ["loss", "particles", "observed_found"]), "deconvolution.png")
