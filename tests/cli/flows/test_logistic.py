"""The logistic loss: its labels, its solver at large margins, and its records."""

import numpy as np
import pytest
from flows.model import Run
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, special

LOGISTIC = ("flow.loss=logistic", "particles.count=8", "solver.until=20", "output.frames=4")
INPUTS = np.random.default_rng(1).normal(size=(12, 2))
SIGNS = np.where(INPUTS[:, 0] > 0, 1, -1)


def write(path, labels, header="a,b,kind\n"):
    path.write_text(
        header + "".join(f"{a},{b},{label}\n" for (a, b), label in zip(INPUTS, labels, strict=True))
    )


@pytest.mark.parametrize("header", ["a,b,kind\n", ""])
@pytest.mark.parametrize("classes", [("-1", "1"), ("0", "1"), ("cat", "dog")])
def test_any_two_labels_become_signs(rhoflow, classes, header):
    labels = [classes[int(sign > 0)] for sign in SIGNS]
    write(rhoflow.folder / "train.csv", labels, header)
    write(rhoflow.folder / "test.csv", [classes[int(sign < 0)] for sign in SIGNS], header)
    made = Run(
        rhoflow.run(*LOGISTIC, "data.file=train.csv", "data.test_file=test.csv", "data.standardize=true")
    )
    assert_array_equal(made.y, SIGNS)
    assert_array_equal(made["data/test_targets"], -SIGNS)
    assert tuple(name.decode() for name in made["data/classes"]) == classes
    assert made["classification/accuracy"][-1] + made["classification/test_accuracy"][-1] == 1
    np.save(rhoflow.folder / "new.npy", INPUTS)
    assert_allclose(
        np.array(rhoflow("predict", made.path, "new.npy").stdout.split()[1:], float),
        made["function/train"][-1],
    )


def test_classes_choose_rows_and_their_signs(rhoflow):
    write(rhoflow.folder / "train.csv", ["red", "green", "blue"] * 4)
    keys = (*LOGISTIC, "data.file=train.csv")
    assert "data.classes" in rhoflow(*rhoflow.run_words(*keys), status=2).stderr
    assert '"green"' in rhoflow(*rhoflow.run_words(*keys, 'data.classes=["red", "gren"]'), status=2).stderr
    made = Run(rhoflow.run(*keys, 'data.classes=["red", "blue"]'))
    assert_array_equal(made.y, [-1, 1] * 4)
    assert_array_equal(made["data/rows"], [0, 2, 3, 5, 6, 8, 9, 11])


def test_missing_and_unknown_labels_are_refused(rhoflow):
    write(rhoflow.folder / "train.csv", ["cat", "dog"] * 6)
    write(rhoflow.folder / "gap.csv", ["cat", "dog"] * 5 + ["NA", "dog"])
    write(rhoflow.folder / "test.csv", ["cat", "fox"] * 6)
    assert "line 12" in rhoflow(*rhoflow.run_words(*LOGISTIC, "data.file=gap.csv"), status=2).stderr
    assert (
        '"fox"'
        in rhoflow(
            *rhoflow.run_words(*LOGISTIC, "data.file=train.csv", "data.test_file=test.csv"), status=2
        ).stderr
    )
    assert "is text" in rhoflow(*rhoflow.run_words("data.file=train.csv"), status=2).stderr


def test_one_neuron_keeps_its_accuracy_at_huge_margins(rhoflow):
    """With x = y = 1, df/dt = 2f/(1 + e^f), so the time to reach f is a quadrature."""
    (rhoflow.folder / "row.csv").write_text("x,y\n1,1\n")
    (rhoflow.folder / "start.csv").write_text("inner_1,outer\n1,1\n")
    keys = ("data.file=row.csv", "particles.file=start.csv", "solver.until=1e60", "output.frames=12")
    made = Run(rhoflow.run("flow.loss=logistic", *keys))
    f = made["function/train"][2:, 0]
    times = [integrate.quad(lambda z: (1 + np.exp(z)) / (2 * z), 1, end, epsrel=1e-10)[0] for end in f]
    assert_allclose(times, made.time[2:], rtol=1e-4)
    assert_allclose(made["diagnostics/loss"][2:], np.logaddexp(0, -f), rtol=1e-12)
    assert made["diagnostics/loss"][-1] < 1e-60


@pytest.mark.parametrize("rows", [12, 300])
def test_characteristics_follow_gradient_descent(run, passed, rows):
    keys = (*LOGISTIC, f"data.samples={rows}", "output.kernel_points=12")
    made = run(*keys, "solver.method=characteristics")
    descent = run(*keys, "solver.method=euler", "solver.step=5e-4", output="euler.h5")
    assert_allclose(made["function/train"][-1], descent["function/train"][-1], atol=3e-4)
    assert passed(made) == {"balance", "signs", "descent", "dissipation", "order", "stored"}

    last = made.weights[-1]
    margins = made.y * made.f(last, made.x)
    norm = made.mass @ (np.abs(last[:, -1]) * np.linalg.norm(last[:, :-1], axis=1))
    assert_allclose(made["classification/normalised_margin"][-1], margins.min() / norm)
    assert made["classification/accuracy"][-1] == np.mean(margins > 0)
    features = np.maximum(made.x @ made["field/directions"].T, 0) / rows
    assert_allclose(made["field/V"], made.y @ features, atol=1e-14)
    assert_allclose(made["field/potential"][-1], made.y * special.expit(-margins) @ features, atol=1e-14)


def test_a_start_with_huge_wrong_margins_recovers(run):
    made = run(*LOGISTIC, "particles.scale=100", "particles.count=40", "solver.until=1e6")
    assert made["classification/margin"][0] < -800
    assert_allclose(made["diagnostics/loss"][0], made.loss(made.weights[0]))
    assert made["classification/accuracy"][-1] == 1


def test_a_row_that_no_particle_reaches_does_not_hold_the_steps_back(lab):
    made = lab("margin", "data.seed=5", "particles.count=60", "solver.until=1e12", "output.frames=6")
    assert made["diagnostics/loss"][-1] == pytest.approx(np.log(2) / 40, rel=1e-8)
    assert made["solver/steps"][-1] < 500
