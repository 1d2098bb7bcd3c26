"""One evaluation of the velocity, beside NumPy on the same cores. Prints a Markdown table."""

import timeit
from collections.abc import Callable

import numpy as np
from programs import Array, velocity_seconds

PROBLEMS = [(50, 5, 512), (200, 5, 65_536), (2000, 16, 8192), (200, 784, 4096), (np.inf, 5, 4096)]

Velocity = Callable[[], tuple[Array, Array]]


def sampled(x: Array, y: Array, inner: Array, outer: Array) -> Velocity:
    def velocity() -> tuple[Array, Array]:
        activations = np.maximum(inner @ x.T, 0)
        residual = (y - outer @ activations / len(outer)) / len(y)
        gradients = (activations > 0) @ (residual[:, None] * x)
        return outer[:, None] * gradients, activations @ residual

    return velocity


def population(teacher: Array, inner: Array, outer: Array) -> Velocity:
    def velocity() -> tuple[Array, Array]:
        sources = np.vstack([teacher, inner])
        norms = np.linalg.norm(sources, axis=1)
        units = sources / norms[:, None]
        weights = norms * np.concatenate([np.ones(len(teacher)), -outer / len(outer)])
        own = units[len(teacher) :]
        cosines = np.clip(own @ units.T, -1, 1)
        sines = np.sqrt(1 - cosines**2) @ weights
        gradients = (np.arccos(-cosines) @ (weights[:, None] * units) + sines[:, None] * own) / (2 * np.pi)
        return outer[:, None] * gradients, np.einsum("jk,jk->j", gradients, inner)

    return velocity


def numpy_seconds(samples: float, dim: int, particles: int) -> float:
    random = np.random.default_rng(0)
    inner, outer = random.normal(size=(particles, dim)), random.normal(size=particles)
    if np.isinf(samples):
        velocity = population(random.normal(size=(4, dim)), inner, outer)
    else:
        rows = int(samples)
        velocity = sampled(random.normal(size=(rows, dim)), random.normal(size=rows), inner, outer)
    calls, _ = timeit.Timer(velocity).autorange()
    return min(timeit.repeat(velocity, number=calls, repeat=5)) / calls


def main() -> None:
    print(f"| n | d | m | rhoflow, ms | NumPy {np.__version__}, ms | Ratio | Gain over one thread |")
    print("|---|---|---|---|---|---|---|")
    for problem in PROBLEMS:
        ours, alone = velocity_seconds(*problem), velocity_seconds(*problem, threads=1)
        theirs = numpy_seconds(*problem)
        sizes = " | ".join(f"{size:,}" for size in problem)
        print(
            f"| {sizes} | {ours * 1e3:.3g} | {theirs * 1e3:.3g} | {theirs / ours:.1f} | {alone / ours:.2f} |"
        )


if __name__ == "__main__":
    main()
