"""`optimum` on 30 random small problems, against Clarabel on the convex programme over all gate patterns.

It needs `pip install cvxpy`, and then: PYTHONPATH=tests/cli python bench/optimum_convex.py [PROBLEMS]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import cvxpy as cp
import numpy as np
from optima import SIGMAS, degenerate_rows
from programs import PROGRAM, Array
from scipy import optimize

# The solver's own error, beyond which a bracket counts as excluding its answer.
SOLVER_ERROR = 1e-8


def patterns(inputs: Array) -> list[list[int]]:
    """The sides of the rows in every cell of their arrangement."""
    found: list[list[int]] = [[]]
    for count in range(1, len(inputs) + 1):
        rows = inputs[:count]
        needed = -rows.any(1).astype(float)
        found = [
            signs
            for signs in (
                [*earlier, sign] for earlier in found for sign in ((1, -1) if rows[-1].any() else (1,))
            )
            if optimize.linprog(0 * rows[0], -np.c_[signs] * rows, needed, bounds=(None, None)).success
        ]
    return found


def truth(inputs: Array, y: Array, activation: str, loss: str, decay: float) -> float:
    """A neuron of each sign in each cell, where σ is linear."""
    signs = np.array(patterns(inputs), dtype=float)
    slopes = SIGMAS[activation](signs) * signs
    plus, minus = (cp.Variable((len(signs), inputs.shape[1])) for _ in range(2))
    f = cp.sum(cp.multiply(slopes, (plus - minus) @ inputs.T), axis=0)
    cost = cp.sum(cp.norm(plus, axis=1) + cp.norm(minus, axis=1))
    constraints = [cp.multiply(signs, each @ inputs.T) >= 0 for each in (plus, minus)]

    def least(objective: cp.Expression) -> float:
        tolerances = dict.fromkeys(["tol_gap_abs", "tol_gap_rel", "tol_feas"], 1e-12)
        return float(cp.Problem(cp.Minimize(objective), constraints).solve(cp.CLARABEL, **tolerances))

    if decay == 0:
        constraints.append(f == y if loss == "squared" else cp.multiply(y, f) >= 1)
        return least(cost) if loss == "squared" else 1 / least(cost)
    if loss == "squared":
        return least(cp.sum_squares(y - f) / (2 * len(y)) + decay * cost)
    # Clarabel stalls near 1e-7 on exponential cones, so it takes Newton's steps on the logistic loss.
    last = 0 * y
    for _ in range(12):
        p = 1 / (1 + np.exp(y * last))
        expansion = p * (1 - p) @ cp.square(f - last) / 2 - y * p @ (f - last)
        least(expansion / len(y) + decay * cost)
        last = f.value
    return float(np.mean(np.logaddexp(0, -y * last)) + decay * cost.value)


def bracket(folder: Path, inputs: Array, y: Array, activation: str, loss: str, decay: float) -> dict:
    np.savetxt(folder / "rows.csv", np.c_[inputs, y], delimiter=",")
    flow = f'activation = "{activation}", loss = "{loss}", weight_decay = {decay}, leak = 0.2'
    (folder / "run.toml").write_text(f'data = {{ file = "rows.csv", bias = false }}\nflow = {{ {flow} }}\n')
    command = [
        PROGRAM,
        "optimum",
        "run.toml",
        "--gap",
        "1e-9",
        "--json",
        "--quiet",
        "-o",
        "out.h5",
        "--force",
    ]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def main(problems: int) -> None:
    print("| Rows | n × d | σ | Loss | Quantity | Solver | lower/it − 1 | upper/it − 1 | Certified |")
    print("|---" * 9 + "|")
    excluded = certified = 0
    for seed in range(problems):
        random = np.random.default_rng(seed)
        count, dim = random.integers(6, 11), random.integers(2, 5)
        kind, activation = (
            ("generic", "degenerate", "parallel")[seed % 3],
            random.choice([*SIGMAS][:3] + 2 * ["relu"]),
        )
        loss, decay = ("squared", "logistic")[seed % 2], 0 if seed % 5 < 2 else 10 ** random.uniform(-3, -1.3)
        inputs = (
            degenerate_rows(random, count, dim) if kind == "degenerate" else random.normal(size=(count, dim))
        )
        if kind == "parallel":
            inputs[-3:] = inputs[0], 0.5 * inputs[1], -4 * inputs[2]
        y = random.normal(size=count)
        if decay == 0:
            # A teacher's values can be fitted, and its signs separated, where it is not 0.
            y = SIGMAS[activation](inputs @ random.normal(size=(dim, 12))) @ random.normal(size=12)
            inputs, y = inputs[(y != 0) | (loss == "squared")], y[(y != 0) | (loss == "squared")]
        if loss == "logistic":
            y = np.sign(y if decay == 0 else y - np.median(y) + 1e-9)
            if abs(y.sum()) == len(y):
                inputs, y = np.r_[inputs, random.normal(size=(1, dim))], np.r_[y, -y[0]]
        with tempfile.TemporaryDirectory() as folder:
            found = bracket(Path(folder), inputs, y, activation, loss, decay)
        value = truth(inputs, y, activation, loss, decay)
        below, above = found["lower"] / value - 1, found["upper"] / value - 1
        excluded += below > SOLVER_ERROR or above < -SOLVER_ERROR
        certified += found["certified"]
        cells = kind, f"{len(y)} × {dim}", activation, loss, found["quantity"], f"{value:.10g}"
        print(f"| {' | '.join(cells)} | {below:.1e} | {above:.1e} | {found['certified']} |", flush=True)
    print(f"\n{certified} of {problems} are certified to 1e-9, and {excluded} exclude the solver's answer.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 30)
