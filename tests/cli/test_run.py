"""`run`, `info` and `example`, read back with h5py and checked with NumPy."""

import json
import os
import pty
import subprocess
import tomllib

import h5py
import numpy as np
import pytest


def relu(values):
    return np.maximum(values, 0)


def test_the_file_has_the_documented_layout(rhoflow):
    with h5py.File(rhoflow.run("particles.count=30", "data.dim=2", "output.kernel_points=20")) as file:
        assert dict(file.attrs).items() >= {"format": "rhoflow", "format_version": 1}.items()
        assert file["status"][()] == b"finished"
        shapes = {
            "time": (50,),
            "data/inputs": (50, 2),
            "data/targets": (50,),
            "data/test_inputs": (1000, 2),
            "teacher/inner": (4, 2),
            "measure/inner": (50, 30, 2),
            "measure/outer": (50, 30),
            "measure/mass": (30,),
            "measure/sign": (30,),
            "function/train": (50, 50),
            "field/directions": (360, 2),
            "field/V": (360,),
            "field/potential": (50, 360),
            "kernels/points": (20, 2),
            "kernels/time": (5,),
            "kernels/K_eigenvalues": (50, 20),
            "history/loss": (4096,),
        }
        shapes |= {f"kernels/{name}": (5, 20, 20) for name in ("H", "K", "K_inner", "K_outer")}
        shapes |= {
            f"diagnostics/{name}": (50,) for name in ("loss", "objective", "speed", "growth", "turning")
        }
        assert {path: file[path].shape for path in shapes} == shapes
        assert all(file[path].dtype == np.float64 and file[path].chunks is None for path in shapes)

        x, y, time = file["data/inputs"][:], file["data/targets"][:], file["time"][:]
        rate = np.sqrt(np.mean(y**2) * np.mean(np.sum(x**2, axis=1)))
        np.testing.assert_allclose(time, [0, *np.geomspace(0.01 / rate, 100, 49)], rtol=1e-12)
        assert file["kernels/time"][:].tolist() == time[[0, 12, 24, 36, 49]].tolist()
        history = file["history/time"][:]
        steps = int(file["solver/steps"][-1])
        assert history[steps] == 100 and np.isnan(history[steps + 1 :]).all()
        np.testing.assert_allclose(
            np.diff(history[: steps + 1]), file["history/step"][1 : steps + 1], rtol=1e-9
        )


def test_stored_values_are_what_numpy_computes_from_the_particles(rhoflow):
    with h5py.File(rhoflow.run("solver.method=bosh3", "solver.until=2", "flow.weight_decay=0.1")) as file:
        x, y, mass = file["data/inputs"][:], file["data/targets"][:], file["measure/mass"][:]
        inner, outer = file["measure/inner"][-1], file["measure/outer"][-1]
        activations = relu(x @ inner.T)
        residual = y - activations @ (mass * outer)
        test = file["data/test_targets"][:] - relu(file["data/test_inputs"][:] @ inner.T) @ (mass * outer)
        squares = np.sum(inner**2, axis=1)
        ridges = relu(file["field/directions"][:] @ x.T) / len(y)
        gates = np.sign(activations)
        kernel = (activations * mass) @ activations.T + (gates * mass * outer**2) @ gates.T * (x @ x.T)
        expected = {
            "function/train": y - residual,
            "diagnostics/loss": np.mean(residual**2) / 2,
            "diagnostics/objective": np.mean(residual**2) / 2 + 0.05 * mass @ (squares + outer**2),
            "diagnostics/test_loss": np.mean(test**2) / 2,
            "diagnostics/imbalance": np.max(np.abs(outer**2 - squares) / (outer**2 + squares)),
            "field/potential": ridges @ residual,
            "kernels/K": kernel,
            "kernels/H": (activations * mass * squares) @ activations.T,
            "kernels/K_eigenvalues": np.linalg.eigvalsh(kernel)[::-1],
        }
        for path, value in expected.items():
            np.testing.assert_allclose(file[path][-1], value, rtol=1e-9, atol=1e-13, err_msg=path)
        np.testing.assert_allclose(file["field/V"], ridges @ y, atol=1e-14)


@pytest.mark.parametrize("settings", [[], ["data.samples=inf"], ["data.samples=700", "data.dim=60"]])
def test_the_file_is_the_same_bytes_on_any_number_of_threads(rhoflow, settings):
    for threads in (1, 3):
        words = rhoflow.run_words("solver.until=1", "output.frames=4", *settings, output=f"{threads}.h5")
        rhoflow(*words, "--threads", threads)
    assert (rhoflow.folder / "1.h5").read_bytes() == (rhoflow.folder / "3.h5").read_bytes()


@pytest.mark.parametrize("case", [None, "unbalanced", "aligned"])
def test_the_stored_config_runs_again_as_it_is(rhoflow, case):
    first = rhoflow.run("solver.until=2", "output.kernel_points=8", case=case)
    with h5py.File(first) as file:
        (rhoflow.folder / "again.toml").write_bytes(file["config"][()])
    assert "note" not in rhoflow("run", "again.toml", "-o", "again.h5").stderr
    assert (rhoflow.folder / "again.h5").read_bytes() == first.read_bytes()


def test_frames_land_on_the_times_that_are_asked_for(rhoflow):
    with h5py.File(rhoflow.run("output.times=[1.1, 0.1, 0.1000000000001]", case="slide")) as file:
        assert file["time"][:].tolist() == [0, 0.1, 0.1000000000001, 1.1, 2]
        exact = np.sqrt(1 / (1 + 3 * np.exp(-file["time"][:])))
        np.testing.assert_allclose(file["measure/inner"][:, 0, 0], exact, atol=1e-5)


def test_history_is_thinned_when_full(rhoflow):
    with h5py.File(rhoflow.run("solver.method=euler", "solver.step=1e-4", case="slide")) as file:
        time = file["history/time"][:]
        np.testing.assert_allclose(time[np.isfinite(time)], np.arange(0, 20001, 8) * 1e-4, atol=1e-12)


def test_defaulted_frames_are_thinned_to_fit(rhoflow):
    done = rhoflow(
        *rhoflow.run_words("particles.count=4000", "solver.until=0.1", "output.max_gigabytes=0.004")
    )
    assert "thinned" in done.stderr
    assert 3e6 < (rhoflow.folder / "out.h5").stat().st_size <= 4e6


def test_output_names_never_overwrite(rhoflow, root):
    slide = root / "tests/cases/slide/run.toml"
    for _ in range(2):
        rhoflow("run", slide)
    assert sorted(path.name for path in (rhoflow.folder / "output").iterdir()) == ["run-2.h5", "run.h5"]
    kept = rhoflow.folder / "kept.h5"
    kept.write_text("precious")
    assert "--force" in rhoflow("run", slide, "-o", kept, status=2).stderr
    rhoflow("run", slide, "-o", kept, "--force", "--set", "data.file=absent.csv", status=2)
    assert kept.read_text() == "precious"
    rhoflow("run", slide, "-o", kept, "--force")
    assert h5py.is_hdf5(kept)
    assert "plain file" in rhoflow("run", slide, "-o", "output", "--force", status=2).stderr


@pytest.mark.parametrize(
    ("run_file", "table", "words"),
    [
        ("[data]\nfile = 'absent.csv'", "", ["absent.csv", "No such file"]),
        ("\n[solver]\nuntill = 3", "", ["run.toml:3", "solver.until"]),
        ("[data]\nfile = 't.csv'", "a,y\n1,2\nnan,3\n", ["t.csv", "3", '"a"', "nan"]),
        ("[data]\nfile = 't.csv'\ntarget = 'yy'", "a,y\n1,2\n", ["t.csv", '"yy"', 'nearest is "y"']),
        ("[data]\nfile = 't.csv'", "a,y\n1e200,2\n", ["run.toml:2", "1e+200", "standardize"]),
        ("[particles]\nfile = 't.csv'", "inner_1,outer\n1,2\n", ["run.toml:2", "t.csv has 1", "5 inputs"]),
        ("[particles]\ncount = 1e9\n[data]\ndim = 1000", "", ["TB of memory", "particles.count"]),
        ("[data]\nsamples = 1e8\ndim = 1e5", "", ["TB of memory", "data.samples"]),
        ("[output]\nframes = 100000", "", ["run.toml:2", "GB", "output.max_gigabytes", "output.frames"]),
        (
            "[output]\nframes = 1e5\nmax_gigabytes = inf\n[data]\ndim = 20000",
            "",
            ["TB", "free", "output.frames"],
        ),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(rhoflow, run_file, table, words):
    (rhoflow.folder / "run.toml").write_text(run_file)
    (rhoflow.folder / "t.csv").write_text(table)
    message = rhoflow("run", "run.toml", "-o", "out.h5", status=2).stderr
    assert message.count("\n") == 1
    assert [word for word in words if word not in message] == [], message
    assert sorted(path.name for path in rhoflow.folder.iterdir()) == ["run.toml", "t.csv"]


def test_a_failed_run_says_why_and_keeps_what_it_had(rhoflow):
    done = rhoflow(*rhoflow.run_words("solver.method=euler", "solver.step=10", "solver.until=1e4"), status=3)
    assert "diverged" in done.stderr and "solver.step" in done.stderr
    with h5py.File(rhoflow.folder / "out.h5") as file:
        assert file["status"][()] == b"failed"
        assert np.isfinite(file["time"]).all() and np.isfinite(file["measure/inner"]).all()
        assert file["kernels/time"][-1] == file["time"][-1] > 0


def test_a_terminal_gets_a_progress_bar(rhoflow):
    ours, theirs = pty.openpty()
    words = rhoflow.run_words(case="slide")
    subprocess.run([rhoflow.path, *words], cwd=rhoflow.folder, stderr=theirs, check=True)
    assert b"\r[" in os.read(ours, 4096)
    assert "\r" not in rhoflow(*words, "--force").stderr
    quiet = rhoflow(*words, "--force", "--quiet")
    assert quiet.stdout + quiet.stderr == ""


def test_info_reports_the_run(rhoflow):
    output = rhoflow.run(case="unbalanced")
    info = json.loads(rhoflow("info", output, "--json").stdout)
    assert (info["status"], info["method"], info["particles"]) == ("finished", "characteristics", 40)
    assert info["diagnostics"]["loss"] == pytest.approx(0.3308282, abs=1e-5)
    assert tomllib.loads(info["config"])["flow"]["weight_decay"] == 0.05
    assert "reached t = 10" in rhoflow("info", output).stdout


def test_examples_are_listed_and_printed(rhoflow, root):
    names = [line.split()[0] for line in rhoflow("example").stdout.splitlines()]
    files = [*root.glob("examples/*.toml"), *root.glob("examples/deep/*.toml")]
    assert sorted(names) == sorted(path.stem for path in files)
    assert rhoflow("example", "teacher").stdout == (root / "examples/teacher.toml").read_text()
    assert "did you mean teacher" in rhoflow("example", "techer", status=2).stderr


def test_usage(rhoflow):
    assert rhoflow("--version").stdout.startswith("rhoflow 0.")
    assert "--set" in rhoflow("run", "--help").stdout
    rhoflow(status=2)
    rhoflow("run", status=2)
    rhoflow("walk", status=2)


def test_auto_mpg(rhoflow, real_data):
    settings = [f"data.file={real_data}/auto-mpg.csv", "data.ignore=name", "data.test_fraction=0.2"]
    done = rhoflow(*rhoflow.run_words(*settings, "solver.until=0", output="raw.h5"))
    assert "data.standardize" in done.stderr and "a bias" in done.stderr
    with h5py.File(
        rhoflow.run(*settings, "data.standardize=true", "solver.until=20", "output.frames=3")
    ) as file:
        x, y = file["data/inputs"][:], file["data/targets"][:]
        assert x.shape == (314, 8)
        linear = np.linalg.lstsq(x, y, rcond=None)[0]
        missed = file["data/test_targets"][:] - file["data/test_inputs"][:] @ linear
        assert file["diagnostics/test_loss"][-1] < np.mean(missed**2) / 2


def test_mnist(rhoflow, real_data):
    output = rhoflow.run(
        f"data.file={real_data}/t10k-images-idx3-ubyte.gz",
        f"data.target_file={real_data}/t10k-labels-idx1-ubyte.gz",
        *(
            "data.rows=200",
            "particles.count=64",
            "solver.until=20",
            "solver.tolerance=1e-3",
            "output.frames=3",
        ),
    )
    with h5py.File(output) as file:
        assert file["data/inputs"].shape == (200, 784) and file["data/inputs"][:].max() == 1
        assert file["diagnostics/loss"][-1] < 0.01 * file["diagnostics/loss"][0]
