"""Single precision, frames within steps, and passes that are set aside, against tighter runs in double."""

import numpy as np
import pytest
from outputs import datasets

SPARE = ["output.kernel_points=4", "data.test_samples=0", "output.frames=8"]
LARGE = ["data.samples=300", "data.dim=10", "solver.until=10", *SPARE]
MODELS = {
    "tanh": ["flow.activation=tanh", "particles.count=700"],
    "relu": ["solver.method=bosh3", "solver.tolerance=1e-4", "particles.count=3300", "solver.until=3"],
    "perceptron": ["flow.activation=gelu", "network.hidden=[150, 150]", "solver.until=2"],
}


def errors(run, truth):
    scale = np.maximum(np.linalg.norm(truth["function/train"], axis=1), np.linalg.norm(truth["data/targets"]))
    return np.linalg.norm(run["function/train"] - truth["function/train"], axis=1) / scale


@pytest.mark.parametrize("model", MODELS)
def test_a_large_run_takes_single_precision_and_knows_its_error(rhoflow, model):
    keys = [*LARGE, *MODELS[model]]
    run = datasets(rhoflow.run(*keys))
    tighter = f"solver.tolerance={run['solver/tolerance'] / 30}"
    truth = datasets(
        rhoflow.run(*keys, tighter, "solver.check=false", "solver.precision=double", output="t.h5")
    )
    assert (run["solver/precision"], truth["solver/precision"]) == (b"single", b"double")
    assert errors(run, truth).max() < min(3 * run["solver/tolerance"], 3 * run["diagnostics/error"].max())
    rhoflow("verify", "out.h5")


@pytest.mark.parametrize(
    "keys",
    [
        ["solver.tolerance=1e-7"],
        ["particles.count=20"],
        ["solver.method=euler", "solver.step=1"],
        ["particles.output_scale=1e4", "particles.paired=true"],
        ["particles.scale=1e-20"],
        ["solver.until=1e9"],
    ],
)
def test_auto_keeps_double_precision_where_rounding_might_show(rhoflow, keys):
    words = rhoflow.run_words(
        *LARGE, *MODELS["tanh"], "solver.tolerance=1e-5", *keys, "solver.max_seconds=1e-9"
    )
    rhoflow(*words, status=3)
    assert datasets(rhoflow.folder / "out.h5")["solver/precision"] == b"double"


def test_a_column_with_an_offset_gets_double_precision(rhoflow):
    rows = np.random.default_rng(0).standard_normal((400, 4))
    for offset, precision in ((0, b"single"), (2000, b"double")):
        np.savetxt(rhoflow.folder / "rows.csv", rows + np.array([offset, 0, 0, 0]), delimiter=",")
        keys = "data.file=rows.csv", "solver.tolerance=1e-5", "solver.until=10", "solver.max_seconds=1e-9"
        made = rhoflow.run(*MODELS["tanh"], *keys, output=f"{offset}.h5", status=3)
        assert datasets(made)["solver/precision"] == precision


def test_discrete_training_takes_single_precision_if_asked(rhoflow):
    keys = [*LARGE, "particles.count=50", "solver.method=sgd", "solver.step=0.1"]
    single, double = (
        datasets(rhoflow.run(*keys, f"solver.precision={each}", output=f"{each}.h5"))
        for each in ("single", "auto")
    )
    assert 1e-12 < errors(single, double).max() < 1e-5
    rhoflow("verify", "single.h5")


@pytest.mark.parametrize("key", ["solver.tolerance=1e-8", "solver.until=stationary"])
def test_single_precision_is_refused_where_it_cannot_serve(rhoflow, key):
    assert "solver.precision" in rhoflow(*rhoflow.run_words("solver.precision=single", key), status=2).stderr


@pytest.mark.parametrize("method", ["auto", "bosh3", "rkc"])
def test_frames_change_no_step_and_are_as_accurate_as_the_steps(rhoflow, method):
    keys = [*SPARE, "flow.activation=tanh", "particles.count=20", "solver.until=20", "solver.check=false"]
    few, many = (
        datasets(
            rhoflow.run(*keys, f"solver.method={method}", f"output.frames={frames}", output=f"{frames}.h5")
        )
        for frames in (2, 300)
    )
    np.testing.assert_array_equal(few["measure/inner"][-1], many["measure/inner"][-1])
    assert few["solver/steps"][-1] == many["solver/steps"][-1] < 300
    truth = datasets(
        rhoflow.run(*keys, "solver.method=implicit", "solver.tolerance=1e-9", "output.frames=300")
    )
    assert errors(many, truth).max() < (1e-5 if method == "auto" else 1e-4)
