"""Logarithmic repulsion and quadratic attraction in the plane. The particles end uniform on the unit disc."""

from typing import Any

import jax.numpy as jnp

import rhoflow
import rhoflow.plot


def pair(w: Any, w2: Any) -> Any:
    square = (w[0] - w2[0]) ** 2 + (w[1] - w2[1]) ** 2
    return (jnp.log(square) - square) / 2


def variance(w: Any, mass: Any) -> Any:
    return mass @ ((w - mass @ w) ** 2).sum(1)


model = rhoflow.MeanField(None, pair, start=lambda u: 4 * u - 2, size=2, self_interaction=False)
keys = {"solver.until": 6, "output.frames": 12, "limit.first_width": 64}
limit = rhoflow.limit(keys, accuracy=0.02, model=model, observe={"variance": variance}, output=False)

for name, exact in {"observed/variance": 1 / 2, "objective": 3 / 8}.items():
    value, error = limit.estimate(name)
    print(f"{name}: {value[-1]:.4f} ± {error[-1]:.4f}, and exactly {exact}")
    assert abs(value[-1] - exact) <= error[-1]

rhoflow.plot.save(rhoflow.plot.draw(limit, ["loss", "observed_variance", "particles"]), "disc.png")
