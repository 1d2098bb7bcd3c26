"""Formulas, Boolean inputs, variances, mixtures, groups of labels and positive outer weights."""

import numpy as np
import pytest
from flows.model import Run, rms
from numpy.testing import assert_allclose, assert_array_equal

LARGE = ("data.samples=8000", "data.test_samples=8000", "solver.until=0", "output.kernel_points=4")
MIXTURE = (
    "data.inputs=mixture",
    "data.mixture.weights=[1, 3, 0]",
    "data.mixture.means=[[2, 0, -1], -0.5, 9]",
    "data.mixture.variances=[0.25, [1, 4, 0], 1]",
    "data.mixture.labels=[1, -1, 1]",
)
KINDS = {
    "formula": ("data.inputs=boolean", "data.formula=x1 + x1*x2 - 2*x3", "data.noise=0.1"),
    "mixture": (*MIXTURE, "flow.loss=logistic"),
    "random": ("data.labels=random", "data.variances=[4, 1, 0.01]"),
}


def both_sets(made):
    return [(made.x, made.y), (made["data/test_inputs"], made["data/test_targets"])]


def test_a_formula_labels_boolean_rows(run):
    made = run(*LARGE, "data.inputs=boolean", "data.formula=x1 + x1*x2 - 2*x1*x2*x3")
    assert "teacher/inner" not in made.stored
    for x, y in both_sets(made):
        assert set(np.unique(x)) == {-1, 1}
        assert_allclose(np.c_[x, y**0].T @ x / len(x), np.eye(4, 3), atol=0.05)
        assert_array_equal(y, x[:, 0] + x[:, 0] * x[:, 1] - 2 * x.prod(1))
    assert not np.array_equal(made.x, made["data/test_inputs"])


def test_a_formula_sees_the_users_units(run):
    made = run("data.formula=sin(x1)*x3^2", "data.variances=9", "data.standardize=true", "data.bias=true")
    x = made.x[:, :3] * made["data/scale"] + made["data/shift"]
    y = made.y * made["data/target_scale"] + made["data/target_shift"]
    assert_allclose(y, np.sin(x[:, 0]) * x[:, 2] ** 2, atol=1e-12)


def test_variances_stretch_the_standard_rows_and_give_the_dimension(rhoflow):
    plain = Run(rhoflow.run("data.dim=3", "solver.until=0", output="plain.h5"))
    made = Run(rhoflow.run("data.variances=[4, 1, 0]", "solver.until=0"))
    assert_array_equal(made.x, plain.x * [2, 1, 0])
    assert_allclose(made.y, np.maximum(made.x @ made["teacher/inner"].T, 0) @ made["teacher/outer"])


def test_each_gaussian_of_a_mixture_has_its_weight_mean_variances_and_label(run):
    for x, y in both_sets(run(*LARGE, *MIXTURE)):
        assert np.mean(y == 1) == pytest.approx(0.25, abs=0.02)
        for label, mean, variances in [(1, [2, 0, -1], [0.25] * 3), (-1, [-0.5] * 3, [1, 4, 0])]:
            assert_allclose(x[y == label].mean(0), mean, atol=0.1)
            assert_allclose(x[y == label].var(0), variances, rtol=0.12)


def test_a_mixture_without_labels_takes_a_formula(run):
    made = run(*MIXTURE[:-1], "data.formula=x1*x2")
    assert_array_equal(made.y, made.x[:, 0] * made.x[:, 1])


@pytest.mark.parametrize("kind", ["formula", "mixture"])
def test_fresh_batches_have_the_law_of_the_rows(run, kind):
    keys = (
        *KINDS[kind],
        "data.samples=20000",
        "output.kernel_points=4",
        "solver.step=0.1",
        "solver.until=0.1",
    )
    fresh = run(*keys, "solver.method=sgd", "solver.sampling=fresh", "solver.batch=20000").weights
    whole = run(*keys, "solver.method=euler").weights
    assert 0 < rms(fresh[-1] - whole[-1]) < 0.15 * rms(whole[-1] - whole[0])


@pytest.mark.parametrize("kind", KINDS)
def test_the_stored_keys_extend_the_run_and_make_it_again(rhoflow, run, passed, kind):
    keys = (*KINDS[kind], "solver.method=sgd", "solver.sampling=fresh", "solver.step=0.1")
    whole, half = run(*keys, output="whole.h5"), run(*keys, "solver.until=1")
    rhoflow("resume", half.path, "--until", 3)
    assert_array_equal(Run(half.path).weights[-1], whole.weights[-1])
    assert "stored" in passed(whole)

    (rhoflow.folder / "again.toml").write_bytes(whole["config"])
    rhoflow("run", "again.toml", "-o", "again.h5")
    assert_array_equal(Run(rhoflow.folder / "again.h5").weights, whole.weights)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (("data.formula=x1 + x7",), ["data.formula", "x7", "data.dim"]),
        (("data.formula=log(x1)",), ["data.formula", "x1"]),
        (("data.formula=x1", "data.labels=random"), ["data.formula", "data.labels"]),
        (("data.formula=x1 > 0", "data.samples=inf"), ["data.formula"]),
        (("data.variances=2", "data.samples=inf"), ["data.variances", "data.samples"]),
        (("data.variances=[1, 2]", "data.dim=3"), ["data.variances", "data.dim"]),
        (("data.variances=[1, -2]",), ["data.variances"]),
        (("data.variances=[[1, 2], 3]",), ["data.variances"]),
        (("data.inputs=mixture",), ["data.mixture.means"]),
        ((*MIXTURE, "data.mixture.labels=[1, -1]"), ["data.mixture.labels"]),
        ((*MIXTURE, "data.mixture.means=[[1, 2], 0, 0]"), ["data.mixture.means", "data.mixture.variances"]),
        ((*MIXTURE, "data.mixture.means=[[], 0, 0]"), ["data.mixture.means"]),
        ((*MIXTURE, "data.mixture.weights=[0, 0, 0]"), ["data.mixture.weights"]),
        ((*MIXTURE, "data.mixture.labels=[1, 2, 1]", "flow.loss=logistic"), ["data.mixture.labels"]),
        (("particles.outer=positive", "particles.paired=true"), ["particles.outer", "particles.paired"]),
    ],
)
def test_bad_keys_are_named(rhoflow, settings, words):
    message = rhoflow(*rhoflow.run_words(*settings), status=2).stderr
    assert all(word in message for word in words), message
    assert not (rhoflow.folder / "out.h5").exists()


@pytest.mark.parametrize(("loss", "names"), [("logistic", "01234"), ("squared", "abcde")])
def test_classes_group_labels(rhoflow, loss, names):
    for file, order in [("train.csv", [0, 1, 2, 3, 4, 0]), ("test.csv", [3, 4, 2])]:
        (rhoflow.folder / file).write_text("x,label\n" + "".join(f"{k / 2},{names[k]}\n" for k in order))
    spelt = [name if name.isdigit() else f'"{name}"' for name in names]
    keys = ("data.file=train.csv", "data.test_file=test.csv", f"flow.loss={loss}", "solver.until=0")
    made = Run(rhoflow.run(*keys, "data.classes=[[{0}, {2}], [{1}, {3}]]".format(*spelt)))
    assert list(made.y) == [-1, 1, -1, 1, -1] and list(made["data/rows"]) == [0, 1, 2, 3, 5]
    assert list(made["data/test_targets"]) == [1, -1]
    assert [name.decode() for name in made["data/classes"]] == [", ".join(names[k:4:2]) for k in (0, 1)]

    words = rhoflow.run_words(*keys, "data.classes=[[{0}, {1}], {1}]".format(*spelt), output="twice.h5")
    assert "twice" in rhoflow(*words, status=2).stderr
    words = rhoflow.run_words(*keys, "data.classes=[[{0}, {2}], {3}]".format(*spelt), output="fewer.h5")
    assert f'leaves out "{names[1]}", "{names[4]}"' in rhoflow(*words).stderr


def test_outer_weights_can_all_be_positive(run):
    made = run("teacher.outer=positive", "particles.outer=positive", "particles.outer_scale=0.5")
    assert (made["teacher/outer"] == 1).all() and (made.weights[0, :, -1] == 0.5).all()
