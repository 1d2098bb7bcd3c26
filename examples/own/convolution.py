"""A two-layer convolutional network with average pooling, and its limit of infinitely many channels."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax.scipy.special import ndtri

import rhoflow
import rhoflow.plot


def channel(w: Any, x: Any) -> Any:
    """A filter of three taps with a bias, pooled over the positions, times an outer weight."""
    heights = w[0] * x[:-2] + w[1] * x[1:-1] + w[2] * x[2:] + w[3]
    return w[4] * jnp.tanh(heights).mean()


signals = np.random.default_rng(0).normal(size=(32, 8))
roughness = np.abs(np.diff(signals)).mean(axis=1)

model = rhoflow.Neuron(channel, start=ndtri, size=5)
keys = {"solver.until": 60, "output.frames": 12, "output.kernel_frames": 0}
given: dict[str, Any] = {"model": model, "inputs": signals, "targets": roughness - 1, "output": False}

run = rhoflow.run(keys | {"particles.count": 64}, **given)
limit = rhoflow.limit(keys | {"limit.first_width": 64}, accuracy=0.1, **given)
print(f"run: {run.diagnostics['loss'][-1]:.4f}; limit: {limit.loss[-1]:.4f} ± {limit.loss_error[-1]:.4f}")
assert run.verify() and limit.verify()
assert limit.loss[-1] + limit.loss_error[-1] < limit.loss[0] / 2

rhoflow.plot.save(rhoflow.plot.draw(limit, ["loss", "fit", "particles"]), "convolution.png")
