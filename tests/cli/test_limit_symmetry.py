"""`rhoflow limit` on the population, where particles are orbits."""

import re

import h5py
import numpy as np
import pytest
from limits import limit, neurons, readings
from scipy import stats

BRIEF = ("data.samples=inf", "output.kernel_points=8", "output.kernel_frames=2")
AXES = (*BRIEF, "teacher.kind=axes")
CUBE = (*BRIEF, "data.dim=inf", "data.inputs=boolean")
STAIRCASE = (*CUBE, "data.formula=x1 + x1*x2 + x1*x2*x3")
ERFS = ("teacher.count=2", "teacher.activation=erf", "flow.activation=erf", "particles.outer=sign")


def at(*times):
    return f"solver.until={times[-1]}", f"output.times={list(times)}"


def shares(a, b, name):
    """The differences of two limits, over their bars."""
    value, error = (name, f"limit/{name.split('/')[-1]}_error")
    return abs(a[value][:] - b[value][:]) / (a[error][:] + b[error][:] + 1e-13)


# From an independent reduced solver in JAX, on product Gauss rules. Each is good to its last digit.
@pytest.mark.parametrize(
    ("settings", "accuracy", "losses"),
    [
        (
            (*AXES, "teacher.count=1", "data.dim=100", *at(1, 3, 10)),
            1e-8,
            "0.1542131597 0.0345654072 0.0061935258",
        ),
        (
            (*AXES, "teacher.count=1", "data.dim=1000", *at(1, 3, 10)),
            1e-8,
            "0.1551775617 0.0356481499 0.0065765136",
        ),
        (
            (*AXES, "teacher.count=1", "teacher.hermite=[4]", "data.dim=64", *at(5, 10)),
            1e-5,
            "11.980592 11.6032",
        ),
        ((*AXES, *ERFS, "data.dim=50", *at(1, 3)), 1e-4, "0.20413 0.04853"),
        (
            (*STAIRCASE, "flow.activation=tanh(z + 0.5)", "particles.outer=sign", *at(2, 5, 10, 30)),
            1e-6,
            "1.0283391 0.5070752 0.2481084 0.1721751",
        ),
        (
            (*STAIRCASE, "flow.activation=silu", "particles.outer=gaussian", *at(2, 5)),
            1e-6,
            "0.8137721 0.512747",
        ),
    ],
)
def test_known_losses(rhoflow, settings, accuracy, losses):
    file = limit(rhoflow, accuracy, *settings)
    truth = np.array(losses.split(), dtype=float)
    last_digits = [10.0 ** -len(each.split(".")[1]) for each in losses.split()]
    assert np.all(abs(file["limit/loss"][1:] - truth) <= file["limit/loss_error"][1:] + last_digits)
    assert np.all(file["limit/loss_error"][:] <= 4 * accuracy * file["limit/loss"][0])
    assert "By symmetry" in rhoflow("info", "out.h5").stdout


@pytest.mark.parametrize("seed", [0, 1])
def test_an_escape_from_far_out_in_the_tails_is_not_missed(rhoflow, seed):
    file = limit(rhoflow, 1e-2, *BRIEF, f"seed={seed}", case="rare-escape")
    frames = [list(file["time"]).index(time) for time in (25, 30, 35)]
    gaps = abs(file["limit/loss"][frames] - [11.99400, 11.7953, 11.3277])
    assert np.all(gaps <= file["limit/loss_error"][frames] + [1e-5, 1e-4, 5e-4])
    assert file["limit/loss_error"][-1] < 0.02
    assert re.search(r"needs a width of roughly \de\+07", file["limit/remarks"][()].decode())


def test_neurons_that_would_all_miss_that_escape_are_refused(rhoflow):
    assert "would all miss" in limit(
        rhoflow, 1e-2, *BRIEF, "limit.symmetry=false", case="rare-escape", status=2
    )


def test_an_escape_that_doubles_cannot_follow_is_refused(rhoflow):
    settings = "teacher.count=1", "teacher.hermite=[6]", "data.dim=100000", "solver.until=1000"
    assert "rarer than" in limit(rhoflow, 1e-2, *AXES, *settings, status=2)


@pytest.mark.parametrize(
    "settings",
    [
        ("data.dim=6", "teacher.count=1"),
        ("data.dim=20", "teacher.count=2", "flow.weight_decay=0.1", "data.noise=0.3"),
        ("data.dim=6", "teacher.count=4", "flow.inner_rate=2", "particles.output_scale=2"),
        ("data.dim=6", "teacher.count=1", "data.bias=true", "teacher.bias=0.5"),
        ("data.dim=20", "teacher.count=1", "flow.activation=erf", "particles.outer=gaussian"),
        (
            "data.dim=6",
            "teacher.count=1",
            "teacher.hermite=[2]",
            "flow.spherical=true",
            "particles.init=sphere",
        ),
        ("data.dim=6", "teacher.count=1", "flow.activation=abs", "particles.outer=positive"),
        ("data.dim=6", "teacher.count=1", "flow.train=outer", "flow.activation=softplus"),
        ("data.dim=6", "teacher.count=1", "flow.train=inner", "solver.method=euler", "solver.step=0.25"),
        ("data.dim=6", "data.formula=x2*x5 + sin(x2)", "particles.scale=0.7"),
    ],
    ids=" ".join,
)
def test_orbits_and_neurons_agree(rhoflow, settings):
    settings = *BRIEF, *settings, "solver.until=1", "output.frames=3", "solver.tolerance=1e-4"
    orbits = limit(rhoflow, 1, *settings, "limit.first_width=32", "limit.replicates=6")
    plain = limit(rhoflow, 1, *settings, "limit.first_width=32", "limit.symmetry=false", output="plain.h5")
    assert "orbits" in orbits
    assert "orbits" not in plain
    np.testing.assert_allclose(orbits["time"], plain["time"], rtol=1e-12)
    for name in (
        "limit/loss",
        "limit/objective",
        "limit/function",
        "kernels/H",
        "kernels/K",
        "diagnostics/speed",
    ):
        found = shares(orbits, plain, name)
        assert np.mean(found <= 1) >= (0.85 if found.size > 10 else 0.6), name
        assert found.max() <= 2.5, name
    assert plain["limit/levels/error"][-1] < 0.2


@pytest.mark.parametrize(
    ("activation", "settings"),
    [
        ("relu", ("data.dim=30", "teacher.count=1")),
        ("relu", ("data.dim=4", "teacher.count=2")),
        ("relu", ("data.dim=24", "teacher.count=1", "data.bias=true")),
        ("tanh", ("data.dim=12", "teacher.count=1", "flow.spherical=true")),
        ("min(max(z, -1), 2)", ("data.dim=40", "teacher.count=1", "particles.init=sphere")),
    ],
)
def test_the_neurons_of_the_orbits_give_the_stored_function_and_kernels(rhoflow, activation, settings):
    keys = *BRIEF, *settings, f"flow.activation={activation}", "solver.until=2", "output.frames=3"
    file = limit(rhoflow, 1, *keys, "limit.first_width=32", "solver.tolerance=1e-4")
    assert file["measure/mass"][:].sum() == pytest.approx(1)
    drawn = neurons(file, -1, copies=1024)
    found = readings(*drawn, file["limit/points"][:], activation, "flow.spherical=true" in settings)
    for name, stored in [("f", "limit/function"), ("H", "kernels/H"), ("K", "kernels/K")]:
        # The reader's own sampling errs by about 0.4%.
        assert np.linalg.norm(found[name] - file[stored][-1]) < 0.015 * np.linalg.norm(found[name]), name


def test_the_first_kernel_is_the_arccosine_kernel_to_many_digits(rhoflow):
    file = limit(rhoflow, 1e-7, *BRIEF, "data.dim=50", "teacher.count=1", "solver.until=0.01")
    points = file["limit/points"][:]
    lengths = np.outer(*[np.linalg.norm(points, axis=1)] * 2)
    cosine = np.clip(points @ points.T / lengths, -1, 1)
    np.fill_diagonal(cosine, 1)
    open_share = 1 - np.arccos(cosine) / np.pi
    outer = lengths * (np.sqrt(1 - cosine**2) / np.pi + open_share * cosine) / (2 * 50)
    for name, truth in [("K", outer + lengths * cosine * open_share / 2), ("H", outer * 52 / 50)]:
        assert np.all(abs(file[f"kernels/{name}"][0] - truth) <= 2 * file[f"limit/{name}_error"][0] + 1e-8), (
            name
        )
        assert abs(file[f"kernels/{name}"][0] - truth).max() < 1e-5


@pytest.mark.parametrize(
    ("formula", "teacher", "more"),
    [
        ("x1^3 - 3*x1", "teacher.hermite=[3]", ("flow.activation=tanh", "data.dim=30")),
        ("tanh(x1)", "teacher.activation=tanh", ("data.dim=inf", "data.bias=true")),
        ("max(x1, 0)", "teacher.activation=relu", ("data.dim=30",)),
    ],
)
def test_a_formula_gives_what_the_same_teacher_does(rhoflow, formula, teacher, more):
    common = *more, "solver.until=3", "output.frames=3"
    of_formula = limit(rhoflow, 1e-4, *BRIEF, *common, f"data.formula={formula}")
    of_teacher = limit(rhoflow, 1e-5, *AXES, *common, "teacher.count=1", teacher, output="teacher.h5")
    for name in ("limit/loss", "limit/function"):
        assert shares(of_formula, of_teacher, name).max() <= 1.5, name


def test_a_run_on_the_population_of_a_formula_is_that_of_many_rows(rhoflow):
    settings = "data.dim=3", "data.formula=x1*x3 + tanh(x3)", "particles.count=8", "data.bias=true"
    settings += "solver.until=2", "output.frames=3", "output.kernel_points=4", "flow.activation=softplus"
    with (
        h5py.File(rhoflow.run(*settings, "data.samples=inf")) as exact,
        h5py.File(
            rhoflow.run(*settings, "data.samples=100000", "data.test_samples=0", output="a.h5")
        ) as sampled,
    ):
        np.testing.assert_allclose(exact["measure/inner"][-1], sampled["measure/inner"][-1], atol=0.03)
        np.testing.assert_allclose(exact["terms/coefficient"], sampled["terms/coefficient"], atol=0.03)
        assert abs(exact["measure/inner"][-1] - exact["measure/inner"][0]).max() > 0.2
    rhoflow("verify", "out.h5")
    assert (
        "too rough"
        in rhoflow(
            *rhoflow.run_words("data.samples=inf", "data.formula=abs(x1)", output="b.h5"), status=2
        ).stderr
    )


# f starts at 0, so the first loss is E y²/2.
@pytest.mark.parametrize(
    ("formula", "mean_square", "widest_bar"),
    [
        ("x1 + cos(6*x2*x3)", 1.5 + 0.5 / np.sqrt(145), 0.1),
        ("x1 + (x2 > 1)", 1 + stats.norm.sf(1), 1e-3),
        ("x1*(1 + (x2 > 0.3))*x3", 1 + 3 * stats.norm.sf(0.3), 0.2),
        ("x2 + (0.2 < x1 < 0.4)", 1 + stats.norm.sf(0.2) - stats.norm.sf(0.4), 1e-3),
        ("exp(x1^2/5)", np.sqrt(5), 1e-4),
        ("x1 + sin(5*x2) + x3*x4*x5*x6", 2.5, 1e-12),
        ("x1^2 + 2 - cos(x2) + x1 - x3^2", 10 + (1 + np.exp(-2)) / 2 - 4 * np.exp(-0.5) - 1, 1e-12),
    ],
)
def test_the_bars_include_the_quadrature_of_a_formula(rhoflow, formula, mean_square, widest_bar):
    settings = *BRIEF, "data.dim=inf", "flow.activation=tanh", *at(0.5), f"data.formula={formula}"
    file = limit(rhoflow, 0.05, *settings)
    assert abs(file["limit/loss"][0] - mean_square / 2) <= file["limit/loss_error"][0] <= widest_bar


def test_a_formula_that_quadrature_cannot_resolve_is_named(rhoflow):
    settings = *BRIEF, "data.dim=inf", "flow.activation=tanh", *at(1)
    for formula in ["x1 + 1/x2", "sin(3*x1)*x2*x3*x4*x5*x6*x7*x8"]:
        assert "two quadrature rules" in limit(rhoflow, 0.1, *settings, f"data.formula={formula}", status=2)
    assert "too narrow" in limit(rhoflow, 0.1, *settings, "data.formula=(0.05 < x1 < 0.1)*x2*x3*x4", status=2)
    assert "too rough" in limit(rhoflow, 1e-5, *settings, "data.formula=x1*(x2 > 0.3)", status=3)


def test_the_dimension_free_flow_is_that_of_a_large_dimension(rhoflow):
    settings = *BRIEF, "teacher.count=2", "solver.until=3", "output.times=[1]"
    free = limit(rhoflow, 1e-7, *settings, "data.dim=inf")
    large = limit(rhoflow, 1e-3, *settings, "data.dim=100000", "teacher.kind=axes", output="large.h5")
    np.testing.assert_allclose(free["limit/loss"], large["limit/loss"], rtol=2e-3)
    assert free["limit/loss"][-1] < 0.5 * free["limit/loss"][0]


@pytest.mark.parametrize("inputs", ["boolean", "gaussian"])
def test_a_target_without_a_linear_part_is_never_learnt_at_infinite_dimension(rhoflow, inputs):
    settings = "data.formula=0.3*x1*x2 + 0.7*x2*x3", "solver.until=1000", f"data.inputs={inputs}"
    file = limit(rhoflow, 1e-6, *BRIEF, "data.dim=inf", *settings)
    np.testing.assert_allclose(file["limit/loss"], 0.29, rtol=1e-12)
    assert "no linear part" in rhoflow("info", "out.h5").stdout


def test_a_quadrature_that_is_exact_is_not_refined(rhoflow):
    file = limit(rhoflow, 1e-3, *AXES, "data.dim=inf", "teacher.count=1", "solver.until=1")
    assert len(file["limit/levels/width"]) == 2


def test_orbits_come_to_the_rest_that_weight_decay_gives(rhoflow):
    """All the weight ends on the teacher's neuron, where Φ = (1 − c)/2 = κ for f = c y."""
    settings = "data.dim=40", "teacher.count=1", "flow.weight_decay=0.1", "solver.until=stationary"
    file = limit(rhoflow, 1e-4, *AXES, *settings, "output.times=[1]", "solver.tolerance=1e-4")
    assert file["time"][-1] == np.inf
    truth = 0.8 * np.maximum(file["limit/points"][:, 0], 0)
    assert np.all(abs(file["limit/function"][-1] - truth) <= file["limit/function_error"][-1] + 1e-6)
    rhoflow("verify", "out.h5", "--require", "stationary", "--require", "balance")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (("data.dim=inf", "data.samples=10"), "data.samples = inf"),
        (("data.dim=inf", "limit.symmetry=false"), "single neurons"),
        (("data.dim=inf", "solver.method=sgd", "solver.step=0.1"), "single neurons"),
        (("data.dim=inf", "data.inputs=boolean"), '"axes"'),
        (("data.dim=5", "data.inputs=boolean"), "data.dim = inf"),
        (("data.dim=12", "data.formula=x1*x2*x3*x4*x5*x6*x7*x8*x9"), "may use 8 inputs"),
        (("data.formula=log(x1)",), "data.formula"),
    ],
)
def test_what_has_no_orbits_is_refused_by_name(rhoflow, settings, cause):
    assert cause in limit(rhoflow, 0.1, *BRIEF, *settings, status=2)


def test_a_run_has_no_infinite_dimension(rhoflow):
    assert "limit command" in rhoflow(*rhoflow.run_words("data.samples=inf", "data.dim=inf"), status=2).stderr


def test_the_stored_keys_make_the_same_limit_again(rhoflow):
    first = limit(rhoflow, 1e-3, *AXES, "teacher.count=1", "data.dim=40", *at(1))
    (rhoflow.folder / "stored.toml").write_bytes(first["config"][()])
    rhoflow("limit", "stored.toml", "--accuracy", 1e-3, "-o", "again.h5")
    with h5py.File(rhoflow.folder / "again.h5") as again:
        np.testing.assert_array_equal(again["limit/function"], first["limit/function"])


def test_biased_neurons_learn_an_odd_target_as_orbits_and_singly(rhoflow):
    keys = (*AXES, "teacher.count=1", "teacher.hermite=[3]", "data.bias=true", "data.dim=4", *at(2, 5))
    orbits = limit(rhoflow, 0.02, *keys)
    singles = limit(rhoflow, 0.05, *keys, "limit.symmetry=false", output="singles.h5")
    assert singles["limit/loss"][-1] + 3 * singles["limit/loss_error"][-1] < singles["limit/loss"][0]
    assert shares(orbits, singles, "limit/loss").max() < 1.5
