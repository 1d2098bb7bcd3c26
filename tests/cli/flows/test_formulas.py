"""The language of formulas, against Python's own arithmetic."""

import os

import h5py
import numpy as np
import pytest
from outputs import datasets

SMALL = ("particles.count=2", "solver.until=0.01", "output.frames=2", "data.dim=2", "data.test_samples=0")


@pytest.mark.parametrize(
    ("formula", "meaning"),
    [
        ("-1 < x1 < 1", None),
        ("1 >= x1 > x2 >= -1", None),
        ("x2 + 2*(-1 <= x1 < (0 < x2 < 1) <= 1)", None),
        ("max(0 < x1 < 1, 0.5, -1 < min(x1, x2) < 0)", None),
        ("(x1 > 0) == (x2 > 0) == 0", None),
        ("(x1 > 0) != (x2 > 0)", None),
        ("0 < x1 < 1 || 0 > x2 > -1 ? 0 < x2 < 1 : 3", "0 < x2 < 1 if 0 < x1 < 1 or 0 > x2 > -1 else 3"),
        ("x1 - -0.5*x2", None),
        ("--x1**2 - +x2 + - -1e-1*2**-+x1", None),
    ],
)
def test_a_formula_means_what_it_does_in_python(rhoflow, formula, meaning):
    run = datasets(rhoflow.run(*SMALL, f"data.formula={formula}"))
    expected = [eval(meaning or formula, {"x1": a, "x2": b}) for a, b in run["data/inputs"].tolist()]
    assert len(set(expected)) > 1
    np.testing.assert_allclose(run["data/targets"], np.array(expected, float), atol=1e-14, rtol=0)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("data.formula=x1 > 0 == x2 > 0", "a chain of comparisons"),
        ("data.formula=0 < x1 > x2", "a chain of comparisons"),
        ("data.formula=x1 != x2 != 0", "a chain of comparisons"),
        ("data.formula=chain(x1, 9, x2)", "is unknown"),
        (f"data.formula={'sin(' * 1000}x1{')' * 1000}", "nested more than 200 deep"),
        (f"flow.activation={'sin(' * 1000}z{')' * 1000}", "nested more than 200 deep"),
    ],
    ids=lambda text: text[:40],
)
def test_a_formula_without_one_meaning_or_of_great_depth_is_refused(rhoflow, setting, message):
    assert message in rhoflow(*rhoflow.run_words(*SMALL, setting), status=2).stderr


def test_the_implicit_solver_takes_a_formula_for_its_loss(rhoflow):
    """Freed memory is overwritten, so that reading it shows."""
    settings = "data.samples=9", "particles.count=12", "flow.activation=tanh", "solver.method=implicit"
    ends = []
    for loss in ("squared", "r^2/2"):
        words = rhoflow.run_words(*settings, f"flow.loss={loss}")
        rhoflow(
            *words,
            "--force",
            env=os.environ | {"MALLOC_PERTURB_": "165", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"},
        )
        with h5py.File(rhoflow.folder / "out.h5") as file:
            ends.append(file["measure/inner"][-1])
    np.testing.assert_allclose(*ends, atol=1e-6)


@pytest.mark.parametrize("count", range(1, 6))
def test_a_fitted_formula_has_the_coefficient_1_on_each_term(rhoflow, count):
    formula = " + ".join(f"{k}*x{k}" for k in range(1, count + 1))
    settings = "data.samples=inf", "flow.activation=linear", "particles.count=20", "output.frames=2"
    with h5py.File(rhoflow.run(*settings, f"data.formula={formula}")) as file:
        np.testing.assert_allclose(file["terms/coefficient"][-1], 1, atol=1e-4)
