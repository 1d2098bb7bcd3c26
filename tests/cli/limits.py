"""Takes limits for the tests, and computes from their measures as a reader would."""

import h5py
import numpy as np
from scipy.special import erf

SIGMAS = {
    "relu": (lambda z: np.maximum(z, 0), lambda z: (z > 0) * 1.0),
    "tanh": (np.tanh, lambda z: 1 - np.tanh(z) ** 2),
    "erf": (erf, lambda z: 2 / np.sqrt(np.pi) * np.exp(-z * z)),
    "min(max(z, -1), 2)": (lambda z: np.clip(z, -1, 2), lambda z: ((z > -1) & (z < 2)) * 1.0),
}


def limit(rhoflow, accuracy, *settings, case=None, output="out.h5", status=0):
    """The file; or with another exit status, what the command said."""
    words = rhoflow.run_words(*settings, case=case, output=output)[1:]
    done = rhoflow("limit", *words, "--accuracy", accuracy, "--force", status=status)
    return h5py.File(rhoflow.folder / output) if status == 0 else done.stderr


def neurons(file, frame, copies=64):
    """The measure of a frame as single neurons. An orbit becomes `copies` of its neurons, drawn at random."""
    inner, outer, mass = file["measure/inner"][frame], file["measure/outer"][frame], file["measure/mass"][:]
    if "orbits" not in file:
        return inner, outer, mass
    basis = file["orbits/basis"][:]
    signals = len(basis)
    # Copies go where the weight is, so that each has about as much.
    weight = mass * ((inner**2).sum(axis=1) + outer**2)
    pairs = np.ceil(copies / 2 * len(mass) * weight / weight.sum()).astype(int)
    inner, outer, mass = (np.repeat(each, pairs, axis=0) for each in (inner, outer, mass / (2 * pairs)))
    rest = np.random.default_rng(0).normal(size=(len(inner), basis.shape[1]))
    rest -= rest @ basis.T @ basis
    rest *= inner[:, [signals]] / np.linalg.norm(rest, axis=1, keepdims=True)
    halves = [np.c_[inner[:, :signals] @ basis + sign * rest, inner[:, signals + 1 :]] for sign in (1, -1)]
    return np.vstack(halves), np.tile(outer, 2), np.tile(mass, 2)


def readings(inner, outer, mass, points, activation="relu", spherical=False):
    """f, H and K at the points."""
    sigma, slope = SIGMAS[activation]
    heights = inner @ points.T
    values, gates = sigma(heights), slope(heights)
    squares = (inner**2).sum(axis=1)

    def gram(features, weights):
        return features.T @ (weights[:, None] * features)

    of_inner = gram(gates, mass * outer**2) * (points @ points.T)
    if spherical:
        of_inner -= gram(gates * heights, mass * outer**2 / squares)
    return {
        "f": (mass * outer) @ values,
        "H": gram(values, mass * squares),
        "K": of_inner + gram(values, mass),
    }
