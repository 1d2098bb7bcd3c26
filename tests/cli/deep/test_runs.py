"""What a deep run shares with any other: its files, threads, ranks and commands."""

import json
import os

import h5py
import numpy as np
import pytest
from deep.test_flows import CASES, KINDS, PERCEPTRON, TWO_TARGETS
from numpy.testing import assert_allclose, assert_array_equal
from outputs import datasets, info

# Past 250,000 weights they are stored only in the kernel frames.
WIDE = ("network.hidden=[520, 500]", "flow.activation=tanh", "output.frames=7", "output.kernel_frames=3")
STEPS = ("solver.method=sgd", "solver.batch=4", "solver.step=0.1")


def predictions(rhoflow, *words):
    header, *lines = rhoflow("predict", "out.h5", *words).stdout.splitlines()
    return header.split(","), np.loadtxt(lines, delimiter=",", ndmin=2)


def test_several_targets_need_no_other_key(rhoflow, deep, table):
    run = deep(*TWO_TARGETS, "particles.count=7", "data.standardize=true", "data.test_file=rows.csv")
    assert (run.kind, run["layers/1/weights"].shape, run["function/train"].shape) == (
        "perceptron",
        (4, 7, 3),
        (4, 11, 2),
    )
    targets = np.c_[table["u"], table["v"]]
    assert_allclose(run.targets, (targets - targets.mean(0)) / targets.std(0))
    assert_allclose(run["diagnostics/test_loss"], run["diagnostics/loss"])
    names, values = predictions(rhoflow, "rows.csv")
    assert names == ["u", "v"]
    assert_allclose(values, run["function/train"][-1] * targets.std(0) + targets.mean(0))
    assert info(rhoflow)["outputs"] == 2


def test_targets_apart_or_by_position_give_the_same_run(rhoflow, deep, table):
    expected = deep(*TWO_TARGETS, "particles.count=7", output="named.h5")["function/train"][-1]
    for name, columns in {"x": "ab", "y": "uv", "mixed": "vaub"}.items():
        np.savetxt(rhoflow.folder / f"{name}.csv", np.array([table[c] for c in columns]).T, delimiter=",")
    apart = (
        "data.file=x.csv",
        "data.target_file=y.csv",
        "data.test_file=x.csv",
        "data.test_target_file=y.csv",
    )
    for keys in (apart, ("data.file=mixed.csv", "data.target=[3, 1]", "data.test_file=mixed.csv")):
        (rhoflow.folder / "out.h5").unlink(missing_ok=True)
        run = datasets(rhoflow.run(*keys, "particles.count=7", "solver.until=1", "output.frames=4"))
        assert_array_equal(run["function/train"][-1], expected)
        assert_array_equal(run["data/test_targets"], run["data/targets"])
        assert_allclose(predictions(rhoflow, keys[0].split("=")[1])[1], expected)


@pytest.mark.parametrize("keys", [(), ("flow.loss=squared", 'data.classes=["ash", "elm", "oak"]')])
def test_more_than_two_classes_each_get_an_output(rhoflow, deep, table, keys):
    run = deep(*KINDS, *keys, "particles.count=30", "flow.activation=tanh", "solver.until=30")
    names, values = predictions(rhoflow, "rows.csv")
    assert names == ["ash", "elm", "oak"]
    assert_array_equal(np.array(names)[run.targets.argmax(1)], table["kind"])
    assert run["classification/accuracy"][-1] == np.mean(np.array(names)[values.argmax(1)] == table["kind"])


@pytest.mark.parametrize(
    "keys", [("data.samples=700", "network.hidden=[40, 30]"), ("data.samples=300", *WIDE)]
)
def test_threads_change_no_bit(rhoflow, keys):
    keys = (*keys, "solver.method=euler", "solver.step=0.1", "solver.until=0.2", "output.kernel_points=9")
    for threads in (1, 3):
        rhoflow(
            *rhoflow.run_words(*keys, output=f"{threads}.h5"),
            env=os.environ | {"OMP_NUM_THREADS": str(threads)},
        )
    assert (rhoflow.folder / "1.h5").read_bytes() == (rhoflow.folder / "3.h5").read_bytes()


@pytest.mark.usefixtures("with_mpi")
@pytest.mark.parametrize("keys", [CASES["resnet"], (*CASES["maximal-update"], *STEPS, "solver.batch=2")])
def test_ranks_share_the_rows(rhoflow, deep, keys):
    alone, shared = deep(*keys, output="alone.h5"), deep(*keys, program=rhoflow.on(3))
    for name in ("function/train", "kernels/K", "diagnostics/speed", alone.names[0]):
        assert_allclose(shared[name], alone[name], atol=1e-9)
    rhoflow.on(2)("resume", "out.h5", "--until", 2)
    rhoflow("verify", "out.h5")


def test_large_weights_are_thinned_and_every_time_is_still_there(rhoflow, deep):
    keys = (*WIDE, "solver.tolerance=1e-7")
    run = deep(*keys)
    assert len(run["time"]) == 7 and len(run["layers/2/weights"]) == 3
    assert_array_equal(run["kernels/time"], run["time"][[0, 3, 6]])
    at = run["time"][5]
    assert_allclose(
        predictions(rhoflow, "rows.csv", "--time", at)[1][:, 0], run["function/train"][5], atol=1e-6
    )

    rhoflow("resume", "out.h5", "--until", 3)
    longer = datasets(run.path)
    assert_array_equal(longer["layers/2/weights"][:3], run["layers/2/weights"])
    assert longer["solver/reliable_until"] == longer["kernels/time"][-1] == 3
    rhoflow("verify", "out.h5")


def test_a_thinned_run_goes_on_without_its_checkpoint(rhoflow, deep):
    whole = deep(*WIDE, *STEPS, output="whole.h5")
    words = rhoflow.run_words("solver.max_seconds=1e-9")
    words[1] = rhoflow.folder / "again.toml"
    words[1].write_text(rhoflow("info", "whole.h5").stdout.split("\n\n", 3)[-1].split("seed = 0", 1)[1])
    rhoflow(*words, status=3)
    (rhoflow.folder / "out.h5.checkpoint").unlink()
    rhoflow("resume", "out.h5", "--max-seconds", 100)
    assert_allclose(
        datasets(rhoflow.folder / "out.h5")["function/train"][-1], whole["function/train"][-1], atol=1e-12
    )


def test_exported_weights_start_the_same_function_in_another_parameterisation(rhoflow, deep):
    first = deep(*PERCEPTRON, "network.bias=0.2", output="first.h5")
    rhoflow("export", "first.h5", "weights.csv")
    second = deep(
        *PERCEPTRON, "network.bias=1", "network.parameterisation=standard", "network.file=weights.csv"
    )
    assert_allclose(second["function/train"][0], first["function/train"][-1], atol=1e-14)


def test_blank_lines_among_the_weights_hide_no_missing_one(rhoflow):
    keys = ["network.hidden=[1]", "data.dim=2", "network.parameterisation=standard", "solver.until=0.01"]
    keys += ["network.file=weights.csv"]
    (rhoflow.folder / "weights.csv").write_text("weight\n0.5\n-2\n\n3\n")
    found = datasets(rhoflow.run(*keys))
    assert [*found["layers/1/weights"][0, 0], *found["layers/2/weights"][0, 0]] == [0.5, -2, 3]
    for text, cause in [
        ("weight\n0.5\n\n3\n", "has 2 rows"),
        ("weight\n(1)\n2\n3\n", '"(1)" is not a number'),
    ]:
        (rhoflow.folder / "weights.csv").write_text(text)
        assert cause in rhoflow(*rhoflow.run_words(*keys, output="other.h5"), status=2).stderr


@pytest.mark.parametrize(
    "keys, cause",
    [
        (["network.kind=two-layer", "flow.loss=softmax"], "one output"),
        (["network.kind=resnet", "network.state_dim=2"], "must hold 5 inputs"),
        (["network.hidden=[4]", "solver.method=characteristics"], "does not go with"),
        (["network.hidden=[4]", "flow.spherical=true"], "only the two-layer model has that"),
        (["network.hidden=[1000000, 1000000]"], "of memory"),
        (["network.hidden=[4, 0]"], "whole number from 1"),
    ],
)
def test_refusals(rhoflow, keys, cause):
    assert cause in rhoflow(*rhoflow.run_words(*keys), status=2).stderr


def test_the_commands_of_two_layers_say_so(rhoflow, deep):
    deep(*PERCEPTRON)
    for words in (["compare", "out.h5"], ["predict", "out.h5", "rows.csv", "--method", "ridgeless"]):
        assert "two layers" in rhoflow(*words, status=2).stderr


def test_each_gaussian_of_a_mixture_can_be_a_class(rhoflow):
    means = np.array([[9, 0], [0, 9], [-9, -9]])
    keys = ("data.inputs=mixture", f"data.mixture.means={means.tolist()}", "data.mixture.labels=[7, 0, 2]")
    run = datasets(rhoflow.run(*keys, "flow.loss=softmax", "particles.count=4", "solver.until=0"))
    for prefix in ("data/", "data/test_"):
        nearest = np.linalg.norm(run[prefix + "inputs"][:, None] - means, axis=2).argmin(1)
        labels = run["data/classes"][run[prefix + "targets"].argmax(1)]
        assert_array_equal(labels.astype(int), np.array([7, 0, 2])[nearest])


@pytest.mark.parametrize("loss", ["logistic", "softmax"])
def test_descent_is_checked_against_a_loss_however_small(rhoflow, table, loss):
    keys = ["data.file=rows.csv", "data.target=sign", 'data.ignore=["u", "v", "kind"]', f"flow.loss={loss}"]
    keys += ["network.hidden=[8, 8]", "flow.activation=tanh", "solver.tolerance=1e-3", "solver.until=1e5"]
    path = rhoflow.run(*keys, "output.times=[5e4]", "output.kernel_points=2")
    rhoflow("verify", path, "--require", "descent")
    # On a clock that is too fast, the weights move further than their fall in J allows.
    with h5py.File(path, "r+") as file:
        assert file["diagnostics/loss"][-2] < 1e-4
        file["time"][-1] = 7e4
    checks = json.loads(rhoflow("verify", path, "--json", status=1).stdout)["checks"]
    assert {check["name"]: check["status"] for check in checks}["descent"] == "fail"
