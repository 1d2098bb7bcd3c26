"""Optima and Gibbs states by plain NumPy and SciPy, for the tests and for bench/optimum.py."""

import itertools

import numpy as np
from scipy import linalg, optimize

SIGMAS = {
    "relu": lambda z: np.maximum(z, 0),
    "leaky-relu": lambda z: np.maximum(z, 0.2 * z),
    "abs": np.abs,
    "linear": lambda z: z,
    "tanh": np.tanh,
    "softplus": lambda z: np.logaddexp(z, 0),
}


def keys_of(activation="relu", loss="squared", decay=0, temperature=0):
    """The rows are taken as they are."""
    flow = {"activation": activation, "loss": loss, "weight_decay": decay, "temperature": temperature}
    return {"data.bias": False, "flow": flow | ({"leak": 0.2} if activation == "leaky-relu" else {})}


def closed_forms():
    """Each has its name, keys, inputs, targets and optimum."""
    random = np.random.default_rng(0)
    for count, decay in ((6, 0.02), (12, 0.003)):
        inputs, targets = (
            linalg.qr(random.normal(size=(count + 2,) * 2))[0][:count],
            random.normal(size=count),
        )
        parts = np.linalg.norm([np.maximum(targets, 0), np.minimum(targets, 0)], axis=1)
        least = np.sum(decay * parts - count * decay**2 / 2)
        yield f"J* of {count} orthonormal rows", keys_of(decay=decay), inputs, targets, least
        yield f"the norm of {count} orthonormal rows", keys_of(), inputs, targets, parts.sum()
    cross = np.array([[1.0, 0], [-1, 0], [0, 1], [0, -1]])
    yield "the margin of ±e₁ against ±e₂", keys_of(loss="logistic"), cross, np.array([1.0, 1, -1, -1]), 0.25


def degenerate_rows(random, count, dim):
    """Small whole numbers, so that many planes share a line, with a multiple, an opposite and a zero row."""
    inputs = random.integers(-2, 3, (count, dim)).astype(float)
    inputs[-3:] = 2 * inputs[0], -inputs[1], 0 * inputs[2]
    return inputs


def largest_potential(inputs, weights, activation):
    """The largest |Σ w σ(x·u)|. On each face of the arrangement it lies along the projected gradient."""
    sigma, dim = SIGMAS[activation], inputs.shape[1]
    slopes = np.array(list(itertools.product([sigma(1.0), -sigma(-1.0)], repeat=len(inputs))))
    gradients, largest = slopes * weights @ inputs, 0
    for face in itertools.chain(*(itertools.combinations(inputs, size) for size in range(dim))):
        basis = linalg.null_space(np.reshape(face, (-1, dim))) if face else np.eye(dim)
        directions = gradients @ basis @ basis.T
        directions /= np.maximum(np.linalg.norm(directions, axis=1, keepdims=True), 1e-300)
        largest = max(largest, np.abs(sigma(np.r_[directions, -directions] @ inputs.T) @ weights).max())
    return largest


def gauss(count, ends):
    nodes, weights = np.polynomial.legendre.leggauss(count)
    halves = np.diff(ends)[:, None] / 2
    return (np.array(ends[:-1])[:, None] + halves * (1 + nodes)).ravel(), (halves * weights).ravel()


def gibbs_state(inputs, targets, activation, loss, decay, temperature, new=None, reach=14):
    """For d ≤ 2, on a grid of (Θ, θ) that reaches this many √(T/κ). Returns f as a function, L, J and the
    free energy. Nothing is integrated in closed form. The grid follows the kinks of the `new` inputs too."""
    sigma, (count, dim), reach = SIGMAS[activation], inputs.shape, reach * np.sqrt(temperature / decay)
    radii, of_radii = gauss(48, [0, reach])
    directions, of_directions = np.array([[1.0], [-1.0]]), np.ones(2)
    if dim == 2:
        rows = inputs if new is None else np.r_[inputs, new]
        kinks = np.sort((np.arctan2(*rows.T[::-1])[:, None] + [np.pi / 2, -np.pi / 2]).ravel() % (2 * np.pi))
        angles, of_directions = gauss(12, [*kinks, kinks[0] + 2 * np.pi])
        directions = np.c_[np.cos(angles), np.sin(angles)]
    inner = np.kron(directions, radii[:, None])
    outer = np.linspace(-reach, reach, 41)
    volumes = np.kron(of_directions, of_radii * radii ** (dim - 1))[:, None] * (outer[1] - outer[0])
    penalty, features = decay / 2 * ((inner**2).sum(1)[:, None] + outer**2), sigma(inner @ inputs.T)

    def law(residual):
        exponent = (np.outer(features @ residual / count, outer) - penalty) / temperature
        log_density = exponent - exponent.max() - np.log(np.sum(volumes * np.exp(exponent - exponent.max())))
        return volumes * np.exp(log_density), log_density

    def defect(residual):
        f = law(residual)[0] @ outer @ features
        return residual - (targets - f if loss == "squared" else targets / (1 + np.exp(targets * f)))

    solution = optimize.root(defect, np.zeros(count), tol=1e-12, options={"factor": 0.01})
    assert np.abs(solution.fun).max() < 1e-10
    mass, log_density = law(solution.x)
    f = mass @ outer @ features
    misfit = np.mean((targets - f) ** 2 / 2 if loss == "squared" else np.logaddexp(0, -targets * f))
    objective = misfit + np.sum(mass * penalty)
    free_energy = objective + temperature * np.sum(mass * log_density)
    return lambda points: sigma(points @ inner.T) @ (mass @ outer), misfit, objective, free_energy
