"""Starts, rates, activations and model A, with everything that reads their files."""

import numpy as np
import pytest
from flows import studies
from flows.model import Run, biased_products, rms
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, linalg, stats

ALONG = {"descent", "dissipation", "rate", "stored"}
REST = "solver.until=stationary"


def test_the_conventional_start(run):
    start = ("particles.scaling=conventional", "particles.count=20000", "solver.until=0")
    made = run(*start)
    assert_array_equal(made.mass, 1)
    assert_allclose(np.var(made.weights[0], axis=0), [1 / 3, 1 / 3, 1 / 3, 1 / 20000], rtol=0.04)
    assert_array_equal(run(*start, "particles.outer_scale=0")["measure/outer"], 0)


def test_outer_signs_give_the_kernel_of_lemma_5_2(run):
    keys = (
        "particles.outer=sign",
        f"particles.scale={3**0.5}",
        "particles.count=100000",
        "data.inputs=sphere",
    )
    made = run(*keys, "solver.until=0")
    t = np.clip(made.x @ made.x.T, -1, 1)
    assert_array_equal(np.abs(made["measure/outer"]), 1)
    assert_allclose(
        made["kernels/K"][0], np.arccos(-t) / np.pi * t + np.sqrt(1 - t**2) / (2 * np.pi), atol=0.015
    )


@pytest.mark.parametrize("outer", ["balanced", "sign", "gaussian"])
def test_a_paired_start_has_no_output(run, outer):
    made = run(
        "particles.paired=true", f"particles.outer={outer}", "flow.activation=softplus", "solver.until=0"
    )
    assert np.abs(made["function/train"]).max() < 1e-15 < np.abs(made["measure/outer"]).min()


@pytest.mark.parametrize(
    ("settings", "laws"),
    [
        (("flow.inner_rate=0.2", "flow.outer_rate=3"), {"balance"}),
        (("flow.inner_rate=3", "flow.outer_rate=3", "flow.weight_decay=0.1"), {"balance", "signs", "order"}),
        (("flow.inner_rate=3", "flow.train=inner", "flow.weight_decay=0.1"), set()),
        (("flow.inner_rate=0.2", "flow.weight_decay=0.1"), set()),
        (("particles.scaling=conventional", "particles.outer_scale=0"), {"balance"}),
        (("flow.outer_rate=2", "data.dim=40", "flow.loss=logistic"), {"balance"}),
    ],
)
def test_rates_and_scalings_follow_gradient_descent(run, passed, settings, laws):
    flow = run(*settings, "solver.until=1", "solver.tolerance=1e-6")
    descent = run(*settings, "solver.until=1", "solver.method=euler", "solver.step=2e-5", output="euler.h5")
    assert rms(flow.weights[-1] - descent.weights[-1]) < 1e-4 * rms(flow.weights[-1])
    assert passed(flow) - ALONG == laws


def test_the_balance_law_with_rates(run):
    made = run(
        "flow.inner_rate=0.2",
        "flow.outer_rate=3",
        "solver.method=dopri5",
        "data.samples=inf",
        "solver.tolerance=1e-10",
    )
    excess = made["measure/outer"] ** 2 / 3 - (made["measure/inner"] ** 2).sum(2) / 0.2
    assert_allclose(excess[-1], excess[0], rtol=1e-8)
    assert made["diagnostics/imbalance"].max() < 1e-8


def test_slow_rates_are_not_taken_for_rest(run):
    plain = run(REST, "flow.weight_decay=0.05")
    slow = run(
        REST, "flow.weight_decay=0.05", "flow.inner_rate=1e-8", "flow.outer_rate=1e-8", output="slow.h5"
    )
    assert_allclose(slow["function/train"][-1], plain["function/train"][-1], atol=1e-5)
    assert 0.3 < slow.time[-1] / plain.time[-1] / 1e8 < 3


@pytest.mark.parametrize("activation", ["tanh", "erf", "softplus", "blob"])
def test_every_record_follows_the_activation(rhoflow, run, passed, activation):
    made = run(
        f"flow.activation={activation}", "flow.outer_rate=2", "solver.tolerance=1e-9", "data.samples=9"
    )
    last, test_inputs = made.weights[-1], made["data/test_inputs"]
    solution = integrate.solve_ivp(
        lambda _, w: made.velocity(w.reshape(last.shape)).ravel(),
        (0, 3),
        made.weights[0].ravel(),
        rtol=1e-7,
        atol=1e-8,
    )
    assert_allclose(last.ravel(), solution.y[:, -1], atol=1e-5)

    jacobian = made.jacobian(last, made.x)
    assert_allclose(made["kernels/K"][-1], (jacobian.T * made.mobility) @ jacobian, atol=1e-8)
    features = made.features(np.c_[made["field/directions"], made["field/V"]], made.x)
    assert_allclose(made["field/V"], made.y @ features / 9, atol=1e-14)
    assert_allclose(made["field/potential"][-1], (made.y - made.f(last, made.x)) @ features / 9, atol=1e-14)
    assert_allclose(
        made["diagnostics/test_loss"][-1], made.loss_of(made.f(last, test_inputs), made["data/test_targets"])
    )
    assert_allclose(
        made["diagnostics/speed"][-1] ** 2,
        np.sum(made.velocity(last).ravel() ** 2 / made.mobility),
        rtol=1e-6,
    )
    assert np.isnan(made["diagnostics/imbalance"]).all()
    np.save(rhoflow.folder / "new.npy", test_inputs)
    assert_allclose(
        np.array(rhoflow("predict", made.path, "new.npy").stdout.split()[1:], float),
        made.f(last, test_inputs),
    )
    assert passed(made) == ALONG


def test_a_smooth_field_spans_panels_and_blocks(run):
    made = run(
        "flow.activation=tanh",
        "teacher.activation=tanh",
        "data.samples=301",
        "particles.count=523",
        "solver.method=euler",
        "solver.step=3",
        "output.kernel_points=4",
    )
    start = made.weights[0]
    assert_allclose(made.y, np.tanh(made.x @ made["teacher/inner"].T) @ made["teacher/outer"], atol=1e-14)
    residual, features = (made.y - made.f(start, made.x)) / 301, made.features(start, made.x)
    velocity = np.c_[start[:, -1:] * (((1 - features**2).T * residual) @ made.x), residual @ features]
    assert_allclose(made.weights[1], start + 3 * velocity, atol=1e-13)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (("flow.activation=softplus", "flow.weight_decay=0.05"), {"ridge"}),
        (("flow.activation=tanh", "flow.weight_decay=0.05", "flow.train=inner"), set()),
        (("flow.activation=erf", "flow.train=outer", "flow.outer_rate=50"), {"projection", "residual"}),
        (("flow.inner_rate=30", "flow.outer_rate=100"), {"projection", "residual", "balance"}),
        (("flow.loss=logistic", "flow.weight_decay=0.02"), {"ridge", "balance", "signs", "order"}),
        (
            ("data.samples=inf", "data.bias=true", "particles.count=3", "flow.weight_decay=0.05"),
            {"ridge", "balance", "signs", "order"},
        ),
    ],
)
def test_other_flows_come_to_rest(run, passed, settings, expected):
    assert passed(run(REST, "output.kernel_points=12", *settings)) - ALONG == expected | {"stationary"}


def test_only_relu_has_knots(rhoflow, run):
    rhoflow("export", run("data.dim=1", "flow.activation=tanh").path, "out.csv")
    assert (rhoflow.folder / "out.csv").read_text().splitlines()[0] == "inner_1,outer,mass"


@pytest.mark.parametrize(
    "settings",
    [
        ("particles.count=30", "flow.weight_decay=0.01", "flow.outer_rate=3"),
        ("particles.count=6", "particles.paired=true"),
        ("particles.count=30", "flow.activation=tanh", "data.dim=1"),
    ],
)
def test_model_a_is_the_matrix_exponential(run, settings):
    made = run("flow.train=outer", "solver.until=1000", *settings)
    assert made["solver/method"] == b"exponential"
    assert studies.model_a_errors(made).max() < 1e-10


@pytest.mark.parametrize("bias", ["false", "true"])
def test_model_a_on_the_population(run, bias):
    keys = (
        "flow.train=outer",
        "data.samples=inf",
        f"data.bias={bias}",
        "flow.weight_decay=0.01",
        "solver.until=50",
    )
    stepped = run(*keys, "solver.method=dopri5", "solver.tolerance=1e-11", output="stepped.h5")
    assert_allclose(run(*keys).weights, stepped.weights, atol=1e-9)


@pytest.mark.parametrize(
    ("settings", "accuracy"),
    [
        (("flow.inner_rate=0.5",), 1e-7),
        (("flow.weight_decay=0.1", "flow.activation=softplus"), 1e-7),
        (("flow.weight_decay=0.1", "flow.train=outer", "flow.outer_rate=2"), 1e-7),
        (("flow.weight_decay=0.1", "flow.train=inner"), 1e-7),
        (("flow.weight_decay=0.02", "flow.loss=logistic"), 1e-5),
        (("flow.loss=logistic", "solver.until=1e4"), 1e-5),
    ],
)
def test_the_linearised_baseline(run, settings, accuracy):
    made = run("output.linearised=true", "solver.until=30", *settings)
    start, rows = made.weights[0], np.r_[made.x, made["data/test_inputs"]]
    first, jacobian = made.f(start, rows), made.jacobian(start, rows)
    decay = made.flow["weight_decay"] * np.tile(made.rates, len(start))

    def velocity(_, change):
        residual = made.residual_of(first[:12] + change @ jacobian[:, :12])
        return made.mobility * (jacobian[:, :12] @ residual) / 12 - decay * (start.ravel() + change)

    span = (0, made.time[-1])
    changes = integrate.solve_ivp(velocity, span, 0 * decay, "LSODA", made.time, rtol=1e-11, atol=1e-12).y
    expected = first + changes.T @ jacobian
    assert_allclose(made["linearised/function"], expected[:, :12], atol=accuracy)
    assert_allclose(
        made["linearised/test_loss"][-1],
        made.loss_of(expected[-1, 12:], made["data/test_targets"]),
        atol=accuracy,
    )
    assert_allclose(
        made["linearised/gap"][-1],
        rms(expected[-1, :12] - made["function/train"][-1]) / rms(made.y),
        atol=accuracy,
    )


def test_the_biased_population_where_neurons_are_degenerate(rhoflow):
    """With one input all neurons are parallel or opposite. Some have no slope, no bias or a twin."""
    inner = np.array(
        [[1, 0.5], [1, 0.5], [-2, -1], [-1, 0.3], [0, 1], [0, -1], [1, 0], [-1, 0], [1e-3, 1], [0, 0]]
    )
    particles = np.c_[inner, np.linspace(-1, 2, 10)]
    np.savetxt(
        rhoflow.folder / "start.csv", particles, "%.17g", ",", header="inner_1,inner_2,outer", comments=""
    )
    keys = ("data.samples=inf", "data.dim=1", "data.bias=true", "teacher.bias=1", "particles.file=start.csv")
    made = Run(
        rhoflow.run(*keys, "solver.method=euler", "solver.step=1", "solver.until=1", "output.frames=2")
    )

    z = (np.arange(400_000) + 0.5) / 25_000 - 8
    x, density = np.c_[z, np.ones_like(z)], np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi) / 25_000
    residual = np.maximum(x @ made["teacher/inner"].T, 0) @ made["teacher/outer"] - made.f(particles, x)
    gradients = ((x @ inner.T > 0).T * residual * density) @ x
    assert_allclose(made["diagnostics/loss"][0], density @ residual**2 / 2, rtol=1e-8)
    assert_allclose(
        made.weights[1] - particles,
        np.c_[particles[:, -1:] * gradients, (gradients * inner).sum(1)],
        atol=1e-8,
    )


def test_the_biased_population_records_its_potentials(run, passed):
    made = run("data.samples=inf", "data.bias=true", "teacher.bias=0.5", "output.kernel_points=8")
    directions, last = made["field/directions"], made.weights[-1]
    target = biased_products(directions, made["teacher/inner"]) @ made["teacher/outer"]
    assert_allclose(made["field/V"], target, atol=1e-7)
    assert_allclose(
        made["field/potential"][-1],
        target - biased_products(directions, last[:, :-1]) @ (made.mass * last[:, -1]),
        atol=1e-7,
    )
    assert_array_equal(made["kernels/points"][:, -1], 1)
    assert passed(made) == ALONG - {"rate"} | {"balance", "signs", "order"}


@pytest.mark.parametrize(
    "settings", [("flow.inner_rate=2",), ("data.bias=true", "teacher.bias=1", "flow.weight_decay=0.05")]
)
def test_the_linearised_population_matches_a_large_sample(run, settings):
    made = run(
        "data.samples=inf", "data.dim=2", "output.linearised=true", "output.kernel_points=0", *settings
    )
    start = made.weights[0]
    normal = stats.norm.ppf(stats.qmc.Sobol(2, seed=0).random_base2(17))
    x = np.c_[normal, np.ones(len(normal))][:, : start.shape[1] - 1]
    y = np.maximum(x @ made["teacher/inner"].T, 0) @ made["teacher/outer"]
    features = made.features(start, x)
    slopes = ((features > 0) * start[:, -1])[:, :, None] * x[:, None]
    jacobian = (np.dstack([slopes, features]) * made.mass[:, None]).reshape(len(x), -1)

    decay, size = made.flow["weight_decay"], start.size
    system = np.zeros((size + 1, size + 1))
    system[:-1, :-1] = -made.mobility[:, None] * (jacobian.T @ jacobian) / len(x) - decay * np.eye(size)
    system[:-1, -1] = made.mobility * ((y - made.f(start, x)) @ jacobian) / len(x) - decay * start.ravel()
    linearised = made.f(start, x) + jacobian @ linalg.expm(3 * system)[:-1, -1]
    assert_allclose(made["linearised/loss"][-1], made.loss_of(linearised, y), rtol=2e-3)
    assert_allclose(
        made["linearised/gap"][-1], rms(linearised - made.f(made.weights[-1], x)) / rms(y), rtol=2e-3
    )


@pytest.mark.parametrize("model", [[], ["network.hidden=[3]"]])
@pytest.mark.parametrize("activation", ["relu", "tanh"])
def test_the_summary_has_an_imbalance_only_with_a_balance_law(rhoflow, model, activation):
    done = rhoflow(*rhoflow.run_words(*model, f"flow.activation={activation}", "solver.until=0.1"))
    summary = done.stdout + done.stderr
    assert "speed" in summary and ("imbalance" in summary) == (activation == "relu")
