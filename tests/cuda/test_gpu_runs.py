"""Refusals, failures, resuming and studies with solver.device = "gpu"."""

import subprocess

import numpy as np
import pytest
from outputs import datasets, info

GPU = "solver.device=gpu"
SMALL = [
    "particles.count=21",
    "data.samples=9",
    "output.frames=5",
    "output.kernel_points=4",
    "solver.until=1",
]
ADAM = [*SMALL, "solver.method=adam", "solver.step=0.07"]
SMOOTH = [*SMALL, "flow.activation=tanh", "solver.tolerance=1e-2"]
LIMIT = """
data = {samples = 5, dim = 2}
solver = {method = "euler", step = 0.25, until = 1}
output = {frames = 2, kernel_points = 3}
"""


def outputs_in(program):
    return sorted(path.name for path in program.folder.glob("*.h5*"))


@pytest.mark.parametrize("command", [["run"], ["limit", "--accuracy", 0.1], ["sweep", "--over", "seed=1,2"]])
def test_without_a_gpu_nothing_is_begun(rhoflow, monkeypatch, command):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    (rhoflow.folder / "run.toml").write_text('solver.device = "gpu"\n')
    refusal = rhoflow(command[0], "run.toml", *command[1:], "-o", "out.h5", status=2).stderr
    assert 'solver.device is "gpu", but' in refusal and not outputs_in(rhoflow)


def test_the_program_needs_no_library_of_cudas(rhoflow):
    assert "libcu" not in subprocess.check_output(["ldd", rhoflow.path], text=True).replace("libcurl", "")


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (("STAND_IN_BYTES", "2e4"), "of the GPU's memory"),
        (("STAND_IN_SKEW", "1.000001"), "cannot be trusted"),
    ],
)
def test_a_small_or_wrong_gpu_is_refused_and_replaces_nothing(stand_in, monkeypatch, fault, words):
    before = stand_in.run(*ADAM).read_bytes()
    monkeypatch.setenv(*fault)
    assert words in stand_in(*stand_in.run_words(*ADAM, GPU), "--force", status=2).stderr
    assert outputs_in(stand_in) == ["out.h5"] and (stand_in.folder / "out.h5").read_bytes() == before


@pytest.mark.parametrize(
    "settings",
    [
        ("flow.activation=tanh", "solver.method=implicit"),
        ("data.samples=inf", "solver.method=implicit"),
        ("flow.train=outer", "solver.method=exponential"),
        ("flow.train=outer", "solver.method=exponential", "data.samples=inf"),
        ("data.samples=inf", "data.formula=x1*x2", "flow.activation=tanh"),
    ],
)
def test_what_steps_on_the_host_agrees_with_the_cpu(gpu, rhoflow, agree, settings):
    keys = *SMALL, "solver.tolerance=1e-2", *settings
    agree(gpu.run(*keys, GPU), rhoflow.run(*keys, output="cpu.h5"), 1e-8)


def test_the_spectral_solver_agrees_with_the_cpu(gpu, rhoflow, agree):
    words = ["limit", "run.toml", "--accuracy", 1e-3]
    (gpu.folder / "run.toml").write_text(
        'data = {samples = inf, dim = 2}\nsolver = {method = "spectral", until = 1}\n'
    )
    gpu(*words, "--set", GPU, "-o", "gpu.h5")
    rhoflow(*words, "-o", "cpu.h5")
    agree(gpu.folder / "gpu.h5", gpu.folder / "cpu.h5", 0, but=["limit/levels/seconds"])


@pytest.mark.parametrize(("settings", "share"), [(ADAM, 0.9), ([*SMALL, "solver.tolerance=1e-2"], 0.55)])
def test_a_failure_keeps_the_frames_and_resumes_to_the_bit(stand_in, monkeypatch, settings, share):
    unbroken = datasets(stand_in.run(*settings, GPU, output="unbroken.h5"))
    monkeypatch.setenv("STAND_IN_LIFE", str(share * stand_in.reports()[0]["launches"]))
    assert "rhoflow resume" in stand_in(*stand_in.run_words(*settings, GPU), status=3).stderr
    failed = datasets(stand_in.folder / "out.h5")
    kept = np.isfinite(failed["time"]).sum()
    assert failed["status"] == b"failed" and b"GPU failed" in failed["solver/reason"] and 1 <= kept < 5
    np.testing.assert_equal(failed["measure/inner"][:kept], unbroken["measure/inner"][:kept])
    monkeypatch.delenv("STAND_IN_LIFE")
    stand_in("resume", "out.h5")
    np.testing.assert_equal(datasets(stand_in.folder / "out.h5"), unbroken)


def test_a_run_goes_on_with_the_other_kind_of_device(gpu, rhoflow, agree, monkeypatch):
    output = gpu.run(*ADAM, GPU, "solver.max_seconds=1e-9", status=3)
    for program, device in [(rhoflow, "cpu"), (gpu, "gpu")]:
        assert "note" not in program("resume", output, "--device", device, status=3).stderr
    assert info(rhoflow)["steps"] >= 2

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert "--device cpu" in rhoflow("resume", output, status=2).stderr
    assert "--device must be" in rhoflow("resume", output, "--device", "tpu", status=2).stderr
    rhoflow(*rhoflow.run_words(*ADAM), "--continue")
    agree(output, rhoflow.run(*ADAM, output="cpu.h5"))


def test_auto_keeps_its_method_on_the_other_kind_of_device(stand_in, rhoflow):
    keys = ["data.dim=20", "data.samples=100", "particles.count=1000", "output.kernel_points=2"]
    output = stand_in.run(*keys, GPU, "solver.max_seconds=1e-9", status=3)
    assert "note" not in rhoflow("resume", output, "--device", "cpu", status=3).stderr


def test_a_gpus_file_is_read_without_one(gpu, rhoflow, monkeypatch):
    output = gpu.run(*SMOOTH, GPU)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    rhoflow("verify", output)
    (rhoflow.folder / "points.csv").write_text("1,2,3,4,5\n")
    rhoflow("predict", output, "points.csv", "--time", 0.77)


def test_limits_and_sweeps(gpu, rhoflow, agree):
    (gpu.folder / "run.toml").write_text(LIMIT)
    for program, device in [(gpu, "gpu"), (rhoflow, "cpu")]:
        words = ["run.toml", "--set", f"solver.device={device}"]
        program("limit", *words, "--accuracy", 0.1, "-o", f"{device}.h5")
        program("sweep", *words, "--over", "particles.count=3,8", "-o", device)
    agree(gpu.folder / "gpu.h5", gpu.folder / "cpu.h5", 1e-8, but=["limit/levels/seconds"])
    members = sorted((gpu.folder / "gpu").glob("*.h5"))
    assert len(members) == 2
    for member in members:
        agree(member, gpu.folder / "cpu" / member.name)
    if hasattr(gpu, "reports"):
        assert all(report["launches"] > 100 for report in gpu.reports())


def test_the_runs_of_a_sweep_need_no_more_memory_than_one(stand_in):
    keys = [*ADAM, GPU, "solver.step=0.02"]
    stand_in.run(*keys)
    stand_in("sweep", *stand_in.run_words(*keys, output="all")[1:], "--over", "seed=1,2,3", "--threads", 3)
    alone, swept = stand_in.reports()
    assert swept["peak"] == alone["peak"] and swept["launches"] > 2 * alone["launches"]


def test_a_limit_outlives_a_failure(stand_in, monkeypatch):
    (stand_in.folder / "run.toml").write_text(LIMIT)
    words = ["limit", "run.toml", "--set", GPU, "--accuracy", 0.1, "-o", "out.h5"]
    monkeypatch.setenv("STAND_IN_LIFE", "200")
    assert "GPU failed" in stand_in(*words, status=3).stderr
    monkeypatch.delenv("STAND_IN_LIFE")
    stand_in(*words, "--continue", "--set", "solver.device=cpu")


@pytest.mark.usefixtures("with_mpi")
def test_the_failure_of_one_ranks_gpu_stops_them_all(stand_in):
    ranks = stand_in.on(2)
    ranks.launcher += ["sh", "-c", 'STAND_IN_LIFE=$((9000 - 8850 * OMPI_COMM_WORLD_RANK)) exec "$@"', "sh"]
    assert "GPU failed" in ranks(*ranks.run_words(*ADAM, GPU), status=3).stderr
    stand_in("resume", "out.h5")
