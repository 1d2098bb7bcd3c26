"""Runs that are killed, stopped, starved of disk or looked at, and files that are not what they should be."""

import shutil
import signal
import subprocess
import tarfile

import breakage
import h5py
import numpy as np
import pytest
from outputs import ENDLESS, datasets, info, limit_files_to, wait_for

BRIEF = ["particles.count=40", "solver.until=30", "output.frames=10", "output.kernel_points=8"]


def stop_early(rhoflow, *settings):
    """Stops after one attempt at a step, and then after 20 more."""
    output = rhoflow.run(*settings, "solver.max_seconds=1e-9", status=3)
    for _ in range(20):
        rhoflow("resume", output, status=3)
    return output


@pytest.mark.parametrize("name", breakage.RUNS)
def test_a_killed_run_resumes_to_the_same_bytes(tmp_path, name):
    breakage.kill_at_random(tmp_path, breakage.RUNS[name], kills=2, seed=len(name))


def test_a_kill_before_any_write_loses_nothing(tmp_path):
    assert breakage.kill_before_writes(tmp_path, breakage.SHORTEST, stride=29) > 15


def test_a_run_made_of_many_budgets_equals_an_unbroken_one(rhoflow):
    output = stop_early(rhoflow, *BRIEF)
    with h5py.File(output) as file:
        assert file["status"][()] == b"budget" and np.isfinite(file["time"]).all()
    rhoflow("resume", output, "--max-seconds", "inf")
    np.testing.assert_equal(datasets(output), datasets(rhoflow.run(*BRIEF, output="unbroken.h5")))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_the_run_and_says_how_to_resume(rhoflow, number):
    process = rhoflow.start(*rhoflow.run_words(*ENDLESS, output="my run.h5"))
    wait_for(rhoflow.folder / "my run.h5.checkpoint")
    process.send_signal(number)
    assert "rhoflow resume 'my run.h5'" in process.communicate(timeout=20)[1]
    assert process.returncode == 128 + number
    stopped = info(rhoflow, "my run.h5")
    assert stopped["status"] == "interrupted"
    assert "note" not in rhoflow("resume", "my run.h5", "--max-seconds", 0.05, status=3).stderr
    assert info(rhoflow, "my run.h5")["steps"] > stopped["steps"]


def test_a_run_in_progress_admits_readers_and_no_second_writer(rhoflow):
    words = rhoflow.run_words(*ENDLESS)
    process = rhoflow.start(*words)
    wait_for(rhoflow.folder / "out.h5")
    try:
        with h5py.File(rhoflow.folder / "out.h5") as viewer:
            assert info(rhoflow)["reason"] == "in progress"
            for second in ([*words, "--force"], [*words, "--continue"], ["resume", "out.h5"]):
                assert "another run is writing" in rhoflow(*second, status=2).stderr
            assert process.poll() is None
            process.kill()
            process.communicate()
            assert "gone" in info(rhoflow)["reason"]
            rhoflow("resume", "out.h5", "--max-seconds", 0.01, status=3)
            assert viewer["time"][0] == 0
    finally:
        process.kill()


def test_resuming_needs_no_input_files(rhoflow, root):
    shutil.copytree(root / "tests/cases/unbalanced", rhoflow.folder / "case")
    words = ["run", "case/run.toml", "-o", "out.h5", "--continue"]
    rhoflow(*words, "--set", "solver.max_seconds=1e-9", status=3)
    assert (
        "flow.weight_decay is 0.05 there" in rhoflow(*words, "--set", "flow.weight_decay=0", status=2).stderr
    )
    with (rhoflow.folder / "case/data.csv").open("a") as data:
        data.write("1,2,3,4\n")
    assert "its data differs" in rhoflow(*words, status=2).stderr
    (rhoflow.folder / "case/data.csv").unlink()
    rhoflow(*words)
    assert info(rhoflow)["diagnostics"]["loss"] == pytest.approx(0.3308282, abs=1e-5)
    assert "nothing was left to do" in rhoflow(*words).stdout


@pytest.mark.parametrize("harm", ["remove", "truncate", "flip", "swap"])
def test_without_its_checkpoint_a_run_goes_on_from_its_last_frame(rhoflow, harm):
    output = stop_early(rhoflow, *BRIEF)
    checkpoint = rhoflow.folder / "out.h5.checkpoint"
    saved = bytearray(checkpoint.read_bytes())
    if harm == "remove":
        checkpoint.unlink()
    elif harm == "swap":
        rhoflow.run(*BRIEF, "seed=1", "solver.max_seconds=1e-9", output="other.h5", status=3)
        shutil.copy(rhoflow.folder / "other.h5.checkpoint", checkpoint)
    else:
        saved[len(saved) // 2] ^= 1
        checkpoint.write_bytes(saved if harm == "flip" else saved[:1000])
    assert "goes on from its last frame" in rhoflow("resume", output, "--max-seconds", "inf").stderr
    unbroken = rhoflow.run(*BRIEF, output="unbroken.h5")
    np.testing.assert_allclose(
        datasets(output)["function/train"][-1], datasets(unbroken)["function/train"][-1], atol=1e-4
    )


def test_extending_keeps_the_frames(rhoflow):
    output = rhoflow.run(case="slide")
    before = datasets(output)
    assert "at least 2" in rhoflow("resume", output, "--until", 1, status=2).stderr
    rhoflow("resume", output, "--until", 6)
    longer = datasets(output)
    assert longer["time"][-1] == longer["kernels/time"][-1] == 6 and (np.diff(longer["time"]) > 0).all()
    np.testing.assert_array_equal(longer["measure/inner"][:50], before["measure/inner"])
    np.testing.assert_allclose(
        longer["measure/outer"][:, 0] ** -2, 1 + 3 * np.exp(-longer["time"]), rtol=1e-4
    )
    rhoflow("resume", output, "--until", "stationary")
    assert info(rhoflow)["status"] == "stationary"


def test_a_write_that_fails_keeps_the_frames_and_can_be_resumed(rhoflow):
    # This run needs a larger file once it has filled its first 64 frames.
    settings = [
        *breakage.RUNS["doubling frames"],
        "particles.count=500",
        "data.samples=600",
        "solver.tolerance=1e-3",
        "output.kernel_points=4",
    ]
    whole = rhoflow.run(*settings, output="whole.h5")
    done = rhoflow(*rhoflow.run_words(*settings), status=3, **limit_files_to(whole.stat().st_size))
    assert "File too large" in done.stderr and "rhoflow resume" in done.stderr and "HDF5" not in done.stderr
    assert (info(rhoflow)["status"], info(rhoflow)["frames"]) == ("failed", 64)
    rhoflow("resume", "out.h5")
    assert (rhoflow.folder / "out.h5").read_bytes() == whole.read_bytes()


def test_force_keeps_the_old_file_if_the_new_one_cannot_be_written(rhoflow):
    old = rhoflow.run(case="slide").read_bytes()
    rhoflow(*rhoflow.run_words(), "--force", status=3, **limit_files_to(5000))
    assert (rhoflow.folder / "out.h5").read_bytes() == old
    assert [path.name for path in rhoflow.folder.glob("out*")] == ["out.h5"]


def test_a_folder_that_cannot_be_written(rhoflow):
    (rhoflow.folder / "plain").touch()
    assert "cannot write plain/out.h5" in rhoflow(*rhoflow.run_words(output="plain/out.h5"), status=3).stderr


@pytest.mark.parametrize("command", ["info", "resume"])
def test_a_wrong_file_gets_a_clear_message(rhoflow, command):
    good = rhoflow.run(case="slide")

    def refusal(name):
        message = rhoflow(command, name, *(["--until", 9] if command == "resume" else []), status=2).stderr
        assert message.count("\n") == 1 and name in message
        return message

    assert "No such file" in refusal("absent.h5")
    (rhoflow.folder / "text.h5").write_text("hello")
    assert "not an HDF5 file" in refusal("text.h5")
    for size in (20, 3000, good.stat().st_size - 1):
        (rhoflow.folder / "cut.h5").write_bytes(good.read_bytes()[:size])
        assert "truncated" in refusal("cut.h5")
    h5py.File(rhoflow.folder / "foreign.h5", "w").close()
    assert "not one that rhoflow wrote" in refusal("foreign.h5")
    with h5py.File(shutil.copy(good, rhoflow.folder / "newer.h5"), "r+") as file:
        file.attrs["format_version"] = 2
    assert "upgrade rhoflow" in refusal("newer.h5")
    with h5py.File(shutil.copy(good, rhoflow.folder / "gutted.h5"), "r+") as file:
        del file["measure/outer"]
    assert "/measure/outer is missing" in refusal("gutted.h5")


def test_h5dump_reads_every_dataset(rhoflow):
    dump = subprocess.run(["h5dump", rhoflow.run(case="slide")], capture_output=True, check=True)
    assert b'DATASET "K_eigenvalues"' in dump.stdout and dump.stderr == b""


def test_a_file_of_format_1_opens_whole(rhoflow, root):
    stored = root / "tests/cli/version-1.h5"
    before = datasets(stored)
    shutil.copy(stored, rhoflow.folder / "out.h5")
    assert info(rhoflow)["diagnostics"]["loss"] == before["diagnostics/loss"][-1]
    rhoflow("verify", "out.h5")
    rhoflow("resume", "out.h5", "--until", 3)
    after = datasets(rhoflow.folder / "out.h5")
    assert after.keys() >= before.keys() and after["time"][-1] == 3
    for name in ("time", "measure/inner", "measure/outer", "kernels/K_eigenvalues", "data/inputs"):
        np.testing.assert_array_equal(after[name][: len(before[name])], before[name])


def test_a_chain_of_comparisons_keeps_the_meaning_that_its_file_was_made_with(rhoflow):
    def activation(opening, closing):
        return f"({opening}z > 0{closing} == 1) * ({opening}-1 < z{closing} < 0.5 ? 2 : 1) * z"

    output = rhoflow.run(*BRIEF, "solver.until=1", f"flow.activation={activation('(', ')')}")
    with h5py.File(output, "r+") as file:
        text = file["config"][()].decode()
        assert activation("(", ")") in text
        file["config"][()] = text.replace(activation("(", ")"), activation(" ", " ")).encode()
        file.attrs["creator"] = "rhoflow 0.2.0"
    rhoflow("verify", "out.h5")
    rhoflow("resume", "out.h5", "--until", 2)
    rhoflow("verify", "out.h5")


def test_a_run_that_the_first_release_left_unfinished_resumes(rhoflow, root):
    with tarfile.open(root / "tests/cli/version-1-unfinished.tar.gz") as archive:
        for name in ("out.h5", "out.h5.checkpoint"):
            (rhoflow.folder / name).write_bytes(archive.extractfile(name).read())
    before = datasets(rhoflow.folder / "out.h5")
    assert "of another version" in rhoflow("resume", "out.h5", "--max-seconds", 100).stderr
    after = datasets(rhoflow.folder / "out.h5")
    assert (before["status"], after["status"]) == (b"budget", b"finished")
    np.testing.assert_array_equal(after["measure/inner"][: len(before["time"])], before["measure/inner"])
    keys = ["data.dim=3", "data.samples=8", "particles.count=6", "solver.until=5", "solver.tolerance=1e-8"]
    unbroken = datasets(rhoflow.run(*keys, output="unbroken.h5"))
    np.testing.assert_allclose(after["function/train"][-1], unbroken["function/train"][-1], atol=1e-4)
