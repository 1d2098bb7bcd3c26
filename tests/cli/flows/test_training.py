"""sgd, adam and Langevin dynamics, step by step."""

import itertools

import numpy as np
import pytest
from flows.model import Run, rms
from numpy.testing import assert_allclose, assert_array_equal

STEPS = ("solver.step=0.1", "flow.weight_decay=0.05", "flow.outer_rate=2")
METHODS = [
    ("solver.method=sgd", "solver.batch=5"),
    ("solver.method=sgd", "solver.sampling=fresh", "flow.activation=tanh"),
    ("solver.method=adam", "solver.batch=4", "solver.sampling=replacement"),
    ("flow.temperature=0.01",),
]


def test_adam_is_kingma_and_bas(run):
    made = run(*STEPS, "solver.method=adam", "solver.beta2=0.99")
    weights, mean, square = made.weights[0], 0, 0
    for step in range(1, 31):
        gradient = -made.relu_velocity(weights, made.x, made.y) / made.rates
        mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient**2
        weights = weights - 0.1 * made.rates * mean / (1 - 0.9**step) / (
            np.sqrt(square / (1 - 0.99**step)) + 1e-8
        )
    assert_allclose(made.weights[-1], weights, atol=1e-10)


def test_sgd_takes_each_row_once_in_each_pass(rhoflow):
    keys = ("solver.method=sgd", "solver.batch=2", "data.samples=6", "particles.count=8", "solver.until=0.6")
    made = Run(rhoflow.run(*STEPS, *keys, "output.times=[0.1, 0.2, 0.3, 0.4, 0.5]"))
    pairs, batches = [list(pair) for pair in itertools.combinations(range(6), 2)], []
    for before, after in itertools.pairwise(made.weights):
        errors = [rms(before + 0.1 * made.relu_velocity(before, made.x[p], made.y[p]) - after) for p in pairs]
        assert min(errors) < 1e-14
        batches += pairs[np.argmin(errors)]
    assert sorted(batches[:6]) == sorted(batches[6:]) == list(range(6))
    assert batches[:6] != batches[6:]


@pytest.mark.parametrize(
    "keys",
    [
        ("data.samples=inf", "data.bias=true", "teacher.bias=1"),
        ("solver.sampling=replacement", "flow.loss=logistic"),
    ],
)
def test_large_batches_approach_gradient_descent(run, keys):
    keys = (*STEPS, *keys, "solver.until=1", "output.kernel_points=4")
    descent = run(*keys, "solver.method=euler").weights
    errors = [
        rms(run(*keys, "solver.method=sgd", f"solver.batch={size}").weights[-1] - descent[-1])
        for size in (16, 16384)
    ]
    assert errors[1] < min(errors[0] / 10, 0.01 * rms(descent[-1] - descent[0]))


@pytest.mark.parametrize("method", METHODS)
def test_frames_threads_and_extension_leave_the_path_alone(rhoflow, method):
    keys = (*STEPS, *method, "particles.count=600", "output.kernel_points=4")
    whole = Run(rhoflow.run(*keys, "solver.until=2", "output.times=[0.5, 0.6]", output="whole.h5"))
    for until in (1, 1.03):
        name = f"{until}.h5"
        rhoflow(
            *rhoflow.run_words(*keys, f"solver.until={until}", "output.times=[0.52]", output=name),
            "--threads",
            3,
        )
        rhoflow("resume", name, "--until", 2)
        parts = Run(rhoflow.folder / name)
        assert_array_equal(parts.weights[-1], whole.weights[-1])
    assert_allclose(parts.weights[1], 0.8 * whole.weights[1] + 0.2 * whole.weights[2], atol=1e-14)


def test_the_seed_of_the_noise_is_kept_with_a_particle_file(rhoflow, run):
    rhoflow("export", run().path, "start.csv")
    keys = (
        *STEPS,
        "data.dim=3",
        "particles.file=start.csv",
        "flow.temperature=0.1",
        "solver.until=1",
        "output.frames=2",
    )
    first, second = (Run(rhoflow.run(*keys, f"seed={seed}", output=f"{seed}.h5")) for seed in (1, 2))
    assert second.keys["seed"] == 2
    assert rms(first.weights[-1] - second.weights[-1]) > 0.3


def test_noise_follows_the_rates_and_spares_a_frozen_layer(lab):
    made = lab(
        "langevin",
        "flow.train=inner",
        "flow.inner_rate=3",
        "solver.until=0.002",
        "solver.step=0.002",
        "particles.count=20000",
        "output.frames=2",
    )
    assert_array_equal(made["measure/outer"][1], made["measure/outer"][0])
    kicks = made["measure/inner"][1] - (1 - 3 * 2 * 0.002) * made["measure/inner"][0]
    assert_allclose(np.cov(kicks.T) / (2 * 0.1 * 3 * 0.002), np.eye(2), atol=0.04)


def test_the_path_penalty_lowers_the_path_norm(run, passed):
    free = run(*STEPS, "solver.method=adam")["representation/path_norm"][-1]
    made = run(*STEPS, "solver.method=adam", "flow.path_penalty=0.1")
    assert made["representation/path_norm"][-1] < 0.8 * free
    assert_allclose(made["diagnostics/objective"][-1], made.objective(made.weights[-1]))
    assert_allclose(
        made["diagnostics/speed"][0] ** 2,
        np.sum(made.velocity(made.weights[0]).ravel() ** 2 / made.mobility),
        rtol=1e-6,
    )
    assert passed(made) == {"stored"}


def test_diverging_sgd_stops_with_finite_frames(rhoflow):
    done = rhoflow(*rhoflow.run_words("solver.method=sgd", "solver.step=10", "solver.until=1e4"), status=3)
    assert "lower solver.step" in done.stderr
    assert np.isfinite(Run(rhoflow.folder / "out.h5").weights).all()
