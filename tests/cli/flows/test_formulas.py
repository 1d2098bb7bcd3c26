"""The language of formulas, against Python's own arithmetic."""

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
