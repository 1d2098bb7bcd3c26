"""`rhoflow limit` beyond the plain flow: other starts, activations and methods, and rest."""

import re
import runpy

import h5py
import numpy as np
import pytest

BRIEF = ("output.kernel_frames=2", "data.test_samples=0", "output.kernel_points=8", "limit.first_width=32")
LINE = ("data.dim=1", "data.samples=6", "data.noise=0.5", "solver.until=2", "output.frames=4")
EULER = ("solver.method=euler", "solver.step=0.25")


def limit(rhoflow, accuracy, *settings, case=None, example=None, output="out.h5", status=0):
    words = rhoflow.run_words(*BRIEF, *settings, case=case, output=output)[1:]
    done = rhoflow("limit", example or words[0], *words[1:], "--accuracy", accuracy, status=status)
    return h5py.File(rhoflow.folder / output) if status == 0 else done.stderr


def assert_holds(file, truth, slack=0):
    """Bars of 95% miss now and then, but not by their own size again."""
    for name, values in truth.items():
        bars = file[f"limit/{name}_error"][:] + slack * abs(values).max() + 1e-8
        assert np.all(abs(file[f"limit/{name}"][:] - values) <= 2 * bars), name


@pytest.fixture
def quadrature(root):
    return runpy.run_path(str(root / "bench/tensor_product.py"))["Quadrature"]


def test_the_tanh_example_matches_a_tensor_product_quadrature(rhoflow, root, quadrature):
    file = limit(rhoflow, 1e-3, "output.frames=6", example=root / "examples/tanh-limit.toml")
    truth = quadrature(file).curves()
    assert_holds(file, truth)
    errors, bars = (
        abs(file["limit/fresh_function"] - truth["fresh_function"]),
        file["limit/fresh_function_error"],
    )
    assert np.mean(errors[1:] <= bars[1:]) >= 0.9
    assert np.sqrt(np.mean(np.square(bars))) <= 1e-3 * np.sqrt(2 * truth["loss"][0])


@pytest.mark.parametrize(
    "settings",
    [
        ("flow.activation=softplus", "particles.scale=1.5", "flow.weight_decay=0.1"),
        (
            "flow.activation=tanh",
            "particles.init=sphere",
            "particles.outer=gaussian",
            "particles.outer_scale=2",
        ),
        ("particles.outer=sign", "particles.outer_scale=0.5", *EULER),
        ("particles.scale=1.5", "flow.activation=abs", "solver.momentum=0.5", *EULER),
        ("flow.activation=tanh", "particles.outer=positive"),
        # Neither of these is scale-free, though ReLU is.
        ("solver.method=adam", "solver.step=0.1", "solver.epsilon=0.05"),
        ("flow.path_penalty=0.05", *EULER),
    ],
    ids=" ".join,
)
def test_other_flows_match_a_tensor_product_quadrature(rhoflow, quadrature, settings):
    file = limit(rhoflow, 2e-3, *LINE, *settings)
    assert_holds(file, quadrature(file).curves())


def test_small_eigenvalues_that_come_from_stragglers_are_not_claimed(rhoflow, quadrature):
    settings = "flow.activation=tanh", "solver.until=1000", "solver.tolerance=1e-4"
    file = limit(rhoflow, 1e-2, *LINE, *settings)
    assert_holds(file, quadrature(file, nodes=300).curves())


def test_a_gaussian_start_has_its_kernel_in_more_dimensions(rhoflow):
    """Williams's arcsine kernel and its derivative, for erf and Θ ~ N(0, s I)."""
    start = "particles.scale=2", "particles.outer=gaussian", "particles.outer_scale=0.5"
    file = limit(
        rhoflow, 1, *start, "data.dim=3", "flow.activation=erf", "solver.until=0", "limit.first_width=512"
    )
    gram = file["limit/points"][:] @ file["limit/points"][:].T
    twice = 2 * 4 / 3 * gram
    sides = np.outer(1 + np.diag(twice), 1 + np.diag(twice))
    kernel = 2 / np.pi * np.arcsin(twice / np.sqrt(sides)) + 0.25 * gram * 4 / np.pi / np.sqrt(
        sides - twice**2
    )
    truth = np.linalg.eigvalsh(kernel)[::-1]
    assert_holds(file, {"K_eigenvalues": truth})
    assert np.all(file["limit/K_eigenvalues_error"][0] < 0.2 * truth)


def test_a_temperature_matches_many_independent_particles(rhoflow, quadrature):
    file = limit(rhoflow, 2e-2, *LINE, *EULER, "flow.temperature=0.3", "flow.weight_decay=0.2")
    assert_holds(file, quadrature(file, nodes=12, copies=2000).curves(), slack=1e-3)
    # Replicates that shared their noise would hardly scatter.
    levels = file["limit/levels"]
    assert levels["scatter"][-1] > 0.3 * levels["error"][-1]


def test_the_limit_of_sgd_is_that_of_the_seeds_own_batches(rhoflow):
    settings = *LINE, "solver.method=sgd", "solver.step=0.25", "solver.batch=2", "seed=3"
    file = limit(rhoflow, 1e-6, *settings)
    # On a line, four particles are an exact quadrature of a balanced ReLU start.
    with h5py.File(
        rhoflow.run(*settings, "particles.init=quadrature", "particles.count=4", output="a.h5")
    ) as run:
        np.testing.assert_allclose(file["limit/loss"], run["diagnostics/loss"], rtol=1e-12)


@pytest.mark.parametrize(("name", "sigma"), [("relu", lambda z: np.maximum(z, 0)), ("tanh", np.tanh)])
def test_a_start_drawn_from_the_teacher_has_every_neuron_with_its_own_mass(rhoflow, name, sigma):
    inner, outer = (
        np.random.default_rng(0).normal(size=(40, 2)),
        np.logspace(0, -5, 40) * np.tile([1, -1], 20),
    )
    np.savetxt(
        rhoflow.folder / "teacher.csv", np.c_[inner, outer], header="inner_1 inner_2 outer", comments=""
    )
    settings = "teacher.file=teacher.csv", f"teacher.activation={name}", f"flow.activation={name}"
    settings += "particles.init=teacher", "particles.output_scale=3", "data.input_scale=5", "solver.until=0"
    file = limit(rhoflow, 1e-9, *settings)
    truth = 3 * sigma(file["limit/points"][:] / 5 @ inner.T) @ outer
    np.testing.assert_allclose(file["limit/function"][0], truth, rtol=0, atol=1e-13)
    with h5py.File(
        rhoflow.run(*settings, "particles.count=10000", "output.kernel_points=0", output="a.h5")
    ) as run:
        targets = 3 * run["data/targets"][:]
        assert np.linalg.norm(run["function/train"][0] - targets) < 0.1 * np.linalg.norm(targets)


def test_random_features_rest_at_the_interpolant_of_the_arccosine_kernel(rhoflow):
    settings = "data.dim=2", "data.samples=4", "flow.train=outer", "solver.until=stationary"
    file = limit(rhoflow, 1e-2, *settings)
    rows, fresh = file["data/inputs"][:], file["limit/fresh_points"][:]

    def kernel(a):
        lengths = np.outer(np.linalg.norm(a, axis=1), np.linalg.norm(rows, axis=1))
        angle = np.arccos(np.clip(a @ rows.T / lengths, -1, 1))
        return lengths * (np.sin(angle) + (np.pi - angle) * np.cos(angle))

    truth = kernel(fresh) @ np.linalg.solve(kernel(rows), file["data/targets"])
    assert file["time"][-1] == np.inf
    bars = file["limit/fresh_function_error"][-1]
    assert np.linalg.norm(file["limit/fresh_function"][-1] - truth) < np.linalg.norm(bars)
    assert np.sqrt(np.mean(bars**2) / (2 * file["limit/loss"][0])) <= 1e-2


def test_the_teacher_example_rests_where_a_wide_run_does(rhoflow, root):
    settings = "data.samples=6", "data.dim=3", "solver.tolerance=1e-3"
    file = limit(rhoflow, 0.1, *settings, "limit.replicates=4", example=root / "examples/teacher.toml")
    wide = *settings, "solver.until=stationary", "particles.init=quadrature", "particles.count=2048"
    with h5py.File(rhoflow.run(*wide, "solver.check=false", output="wide.h5")) as run:
        features = np.maximum(file["limit/fresh_points"][:] @ run["measure/inner"][-1].T, 0)
        truth = features @ (run["measure/outer"][-1] * run["measure/mass"][:])
        np.testing.assert_allclose(file["time"][: len(run["time"]) - 1], run["time"][:-1])
    assert (
        np.mean(abs(file["limit/fresh_function"][-1] - truth) <= file["limit/fresh_function_error"][-1])
        >= 0.9
    )
    assert "at rest" in rhoflow("info", "out.h5").stdout


def test_passengers_find_what_every_replicate_misses(rhoflow):
    """The start of this case, but not called balanced, so that ReLU's own probes do not apply."""
    start = "particles.init=sphere", "particles.outer=sign", "particles.outer_scale=1e-6"
    file = limit(rhoflow, 0.5, *start, "limit.replicates=4", "solver.tolerance=1e-3", case="limit-bar")
    # Narrow runs agree with each other, on a loss that is wrong.
    assert file["limit/levels/bias"][0] > 10 * file["limit/levels/scatter"][0]
    assert abs(file["limit/loss"][-1] - 0.136167079) <= file["limit/loss_error"][-1]


def test_chaotic_training_is_said_to_have_no_limit(rhoflow):
    rows = "data.dim=1", "data.samples=4", "data.labels=random", "data.bias=true", "output.frames=4"
    training = "flow.activation=tanh", "solver.method=euler", "solver.step=2", "solver.until=800"
    said = limit(rhoflow, 0.01, *rows, *training, "limit.replicates=4", "limit.max_seconds=60", status=3)
    assert re.search(r"chaotic from t = \d\d+ on", said)


def test_a_rest_that_cannot_be_decided_ends_the_search(rhoflow):
    (rhoflow.folder / "rows.csv").write_text("a,b,y\n1e9,1e-9,1\n2e9,-1e-9,2\n1e9,-2e-9,-1\n")
    settings = "data.file=rows.csv", "data.bias=false", "solver.until=stationary", "solver.tolerance=1e-3"
    assert "rest cannot be decided" in limit(rhoflow, 0.1, *settings, status=3)
    assert not (rhoflow.folder / "out.h5").exists()


@pytest.mark.parametrize(
    ("settings", "has_limit"),
    [
        (("flow.activation=z^2",), False),
        (("flow.activation=z^2", "particles.init=sphere"), True),
        (("flow.activation=z^2", "particles.init=sphere", "particles.outer=gaussian"), False),
        (("flow.activation=z^2", "flow.train=inner"), True),
        (("flow.activation=z^3", "flow.train=inner"), False),
        (("flow.activation=min(z^2, 1e4)",), True),
    ],
)
def test_unbounded_starts_have_no_limit_if_large_particles_run_away(rhoflow, settings, has_limit):
    found = limit(rhoflow, 1, *LINE, "solver.until=0.01", *settings, status=0 if has_limit else 2)
    assert has_limit or "no infinite-width limit" in found
