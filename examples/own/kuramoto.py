"""Kuramoto's noisy oscillators, which lock together below the temperature ½ and drift apart above it."""

from typing import Any

import jax.numpy as jnp
import numpy as np

import rhoflow
import rhoflow.plot


def coupling(w: Any, w2: Any) -> Any:
    """cos(w − w2), in a form that takes the sine and cosine of each particle and not of each pair."""
    return jnp.cos(w) @ jnp.cos(w2) + jnp.sin(w) @ jnp.sin(w2)


model = rhoflow.MeanField(None, coupling, start=lambda u: 3 * u - 1.5, size=1)
observe = {"order": lambda w, mass: abs(mass @ np.exp(1j * w[:, 0]))}
keys = {"flow.temperature": 0.25, "solver.step": 0.05, "solver.until": 6, "limit.first_width": 64}
limit = rhoflow.limit(keys, accuracy=0.07, model=model, observe=observe, output=False)

# The root of r = I₁(r/T) / I₀(r/T).
value, error = limit.estimate("observed/order")
print(f"order parameter: {value[-1]:.3f} ± {error[-1]:.3f}, and exactly 0.8314620")
assert abs(value[-1] - 0.8314620) <= error[-1]

rhoflow.plot.save(rhoflow.plot.draw(limit, ["loss", "observed_order", "particles"]), "kuramoto.png")
