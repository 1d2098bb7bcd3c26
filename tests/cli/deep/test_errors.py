"""The measured error and the default tolerance of deep networks, whose solver steps over the kinks."""

import numpy as np
import pytest
from outputs import datasets


# Tolerances of 1.2e-4 and 3e-4 take the same wrong side of a kink, which changes f by a hundredth.
@pytest.mark.parametrize("keys", [[], ["solver.tolerance=1.2e-4"]])
def test_a_wrong_turn_at_a_kink_is_noticed(rhoflow, keys):
    done = rhoflow(*rhoflow.run_words(*keys, case="deep-error"))
    run = datasets(rhoflow.folder / "out.h5")
    assert run["diagnostics/test_loss"][-1] == pytest.approx(0.017903, abs=5e-6)
    assert run["solver/reliable_until"] == 10
    assert ("made again" in done.stderr) == bool(keys) and "too long" not in done.stderr


@pytest.mark.parametrize(
    ("keys", "tolerance"),
    [
        (["network.hidden=[16, 16]", "solver.until=1"], 1e-5),
        (["network.hidden=[16, 16]", "solver.until=1000", "flow.weight_decay=0.01"], 1e-4),
        (["network.hidden=[400, 400]", "solver.until=1e-3"], 1e-5),
        (["network.hidden=[400, 400]", "solver.until=1000"], 1e-3),
    ],
)
def test_the_default_tolerance_follows_the_cost(rhoflow, keys, tolerance):
    words = rhoflow.run_words(*keys, "solver.max_seconds=1e-9", "output.kernel_points=2", "output.frames=2")
    assert ("would take too long" in rhoflow(*words, status=3).stderr) == (tolerance > 1e-5)
    assert datasets(rhoflow.folder / "out.h5")["solver/tolerance"] == tolerance
    rhoflow(*words, "--continue", status=3)


def test_a_run_goes_on_at_the_looser_default_that_it_began_with(rhoflow):
    keys = "network.hidden=[4, 4]", "solver.until=1", "output.kernel_points=2"
    whole = rhoflow.run(*keys, "solver.tolerance=1e-4", output="whole.h5")
    part = rhoflow.run(*keys, "solver.tolerance=1e-4", "solver.max_seconds=1e-9", status=3)
    rhoflow(*rhoflow.run_words(*keys), "--continue")
    np.testing.assert_equal(datasets(part), datasets(whole))
