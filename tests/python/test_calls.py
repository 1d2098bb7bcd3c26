"""run, resume, limit, sweep and open, against the program and against formulas."""

import json
import pickle
import tracemalloc
from pathlib import Path

import h5py
import numpy as np
import pytest

import rhoflow


def settings(keys):
    return [f"{key}={value}" for key, value in keys.items()]


def test_a_run_has_the_bytes_of_the_programs(program, small, finished):
    assert finished.path.read_bytes() == program.run(*settings(small)).read_bytes()


def test_a_path_and_both_kinds_of_dictionary_agree(finished):
    Path("mine.toml").write_text(finished["config"])
    runs = [rhoflow.run("mine.toml"), rhoflow.run(Path("mine.toml")), rhoflow.run(finished.config)]
    assert [run.path.name for run in runs] == ["mine.h5", "mine-2.h5", "run.h5"]
    assert all(np.array_equal(run.inner, finished.inner) for run in runs)
    assert len(rhoflow.run("mine.toml", keys={"particles": {"count": np.int32(4)}}).mass) == 4


def test_results_follow_the_models_formulas(finished):
    inner, outer, mass = finished.particles()
    inputs, points = finished["data/inputs"], finished["kernels/points"]
    fitted = np.maximum(inputs @ inner.T, 0) @ (mass * outer)
    features = np.maximum(points @ inner.T, 0)
    assert finished.predict(inputs) == pytest.approx(fitted, abs=1e-13)
    assert finished.diagnostics["loss"][-1] == pytest.approx(
        np.mean((finished["data/targets"] - fitted) ** 2) / 2
    )
    assert finished.kernel("K_outer") == pytest.approx(features * mass @ features.T)
    assert finished.spectrum("K")[0] == pytest.approx(np.linalg.eigvalsh(finished.kernel("K", time=0))[::-1])
    assert finished.predict(inputs, time=0) == pytest.approx(finished["function/train"][0])
    assert finished.compare()["network"].test_loss == pytest.approx(finished.diagnostics["test_loss"][-1])


def test_verify_is_the_programs(program, finished):
    printed = json.loads(program("verify", finished.path, "--json").stdout)["checks"]
    found = finished.verify()
    assert found and [(c.name, c.status) for c in found] == [(c["name"], c["status"]) for c in printed]
    assert not finished.verify("ridge") and "balance" in repr(found)


def test_large_arrays_are_not_read_until_they_are_used(small):
    # A file of under 8 MB is held whole.
    path = rhoflow.run(small | {"particles.count": 40_000, "solver.until": 1e-3, "data.test_samples": 0}).path
    tracemalloc.start()
    run = rhoflow.open(path)
    one_path = np.array(run.inner[:, 7])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < run.inner.nbytes / 2
    assert run.inner.flags.aligned and not run.inner.flags.writeable
    with h5py.File(path) as file:
        assert np.array_equal(one_path, file["measure/inner"][:, 7])


def test_a_run_in_progress_shows_only_its_complete_frames(in_progress, finished):
    assert in_progress.status == "running"
    assert np.array_equal(in_progress.inner, finished.inner[:4])
    assert np.array_equal(in_progress.diagnostics["loss"], finished.diagnostics["loss"][:4])
    assert np.array_equal(in_progress.spectrum("H"), finished.spectrum("H")[:4])
    assert in_progress.kernel("K") == pytest.approx(finished.kernel("K", finished.time[3]), abs=1e-14)


def test_an_opened_run_does_not_mix_with_a_later_one(small):
    first = rhoflow.run(small, output="a.h5")
    assert pickle.loads(pickle.dumps(first)).time[-1] == 2
    assert rhoflow.resume(first, until=3).time[-1] == 3
    assert first.time[-1] == 2
    with pytest.raises(rhoflow.InputError, match="rewritten since it was opened"):
        first.verify()


def test_errors_have_the_programs_wording(program):
    Path("bad.toml").write_text("[particles]\ncuont = 3\n")
    with pytest.raises(ValueError, match="particles.count") as caught:
        rhoflow.run("bad.toml")
    assert f"rhoflow: {caught.value}\n" == program("run", "bad.toml", status=2).stderr


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda run: rhoflow.run({"particles.count": -1}), "^keys: particles.count must be"),
        (lambda run: rhoflow.run({"seed": 1j}), "seed takes a number"),
        (lambda run: rhoflow.run({"data.dim": 2, "data": {"dim": 3}}), "data.dim is given twice"),
        (lambda run: rhoflow.run(output=run.path), "it exists; replace it with force=True"),
        (lambda run: rhoflow.run(threads=0), "threads must be"),
        (lambda run: rhoflow.open("absent.h5"), "absent.h5"),
        (lambda run: rhoflow.open("."), "summary.csv"),
        (lambda run: rhoflow.example("techer"), "did you mean teacher"),
        (lambda run: rhoflow.sweep(over={"seed": 3}), "needs a list"),
        (lambda run: run.predict(np.ones((2, 3))), "have 3 columns, and the run has 5"),
        (lambda run: run.predict(np.ones(5), "ridge"), 'use method="ridgeless"'),
        (lambda run: run.particles(time=9), "time must lie between 0 and 2"),
        (lambda run: run.kernel("G"), "one of H, K"),
    ],
)
def test_bad_input_names_its_cause(finished, call, message):
    with pytest.raises(rhoflow.InputError, match=message):
        call(finished)


def test_notes_and_short_runs_are_warnings_at_the_callers_line(small):
    with pytest.warns(rhoflow.Note, match="solver.step has no effect") as caught:
        rhoflow.run(small | {"solver.step": 0.1})
    assert caught[0].filename == __file__
    with pytest.warns(rhoflow.StoppedShort, match="budget"):
        assert rhoflow.run(small | {"solver.max_seconds": 1e-9}).status == "budget"


def test_a_limit_agrees_with_a_wide_run(limit):
    keys = {"solver.method": "auto", "particles": {"count": 512, "init": "quadrature"}, "limit": None}
    wide = rhoflow.run({name: value for name, value in limit.config.items() if name != "limit"}, keys=keys)
    assert limit.status == "finished" and limit.levels["error"][-1] <= 1e-3
    assert limit.function[-1] == pytest.approx(wide.predict(limit.points), abs=2e-3)
    assert isinstance(rhoflow.open(limit.path), rhoflow.Limit)


def test_a_sweep_shares_its_members_with_the_programs(program, small, finished):
    sweep = rhoflow.sweep(small, over={"flow.train": ["both", "outer"], "seed": np.arange(2)}, output="grid")
    assert sweep.over == ["flow.train", "seed"] and list(sweep.table["seed"]) == [0, 1, 0, 1]
    assert [run.diagnostics["loss"][-1] for run in sweep] == list(sweep.table["loss"])
    assert np.array_equal(sweep[0].inner, finished.inner)
    Path("base.toml").write_text(finished["config"])
    again = program(
        "sweep", "base.toml", "-o", "grid", "--over", "flow.train=both,outer", "--over", "seed=0,1"
    )
    assert "4 of them from before" in again.stdout
