"""`rhoflow sweep`."""

import csv
import signal
import time

import h5py
import pytest

SMALL = ("data.samples=10", "particles.count=16", "solver.until=1", "output.frames=3")


def words(rhoflow, *axes, settings=(), folder="grid"):
    over = (word for axis in axes for word in ("--over", axis))
    return ["sweep", *rhoflow.run_words(*SMALL, *settings, output=folder)[1:], *over]


def table(rhoflow, folder="grid"):
    with (rhoflow.folder / folder / "summary.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def test_each_row_is_the_run_of_its_values_on_any_number_of_threads(rhoflow):
    axes = ("particles.count=8,32", "flow.weight_decay=0,0.1", "seed=1,2")
    rhoflow(*words(rhoflow, *axes), "--threads", 1)
    rhoflow(*words(rhoflow, *axes, folder="threads"), "--threads", 3)
    rows = table(rhoflow)
    assert rows == table(rhoflow, "threads")
    assert len({row["loss"] for row in rows}) == 8
    assert [rows[6][key] for key in ("particles.count", "flow.weight_decay", "seed")] == ["32", "0.1", "1"]
    with h5py.File(rhoflow.run(*SMALL, "particles.count=32", "flow.weight_decay=0.1", "seed=1")) as alone:
        assert float(rows[6]["objective"]) == alone["diagnostics/objective"][-1]


def test_finished_members_are_skipped_and_the_grid_can_grow(rhoflow):
    rhoflow(*words(rhoflow, "seed=1,2"))
    rows = table(rhoflow)
    first = rhoflow.folder / "grid" / rows[0]["file"]
    written = first.stat().st_mtime_ns
    assert "3 of 3 members complete, 2 of them from before" in rhoflow(*words(rhoflow, "seed=0,1,2")).stdout
    assert table(rhoflow)[1:] == rows
    assert first.stat().st_mtime_ns == written
    assert "0 of them from before" in rhoflow(*words(rhoflow, "seed=1,2"), "--force").stdout


def test_a_file_of_another_run_is_neither_reported_nor_replaced(rhoflow):
    rhoflow(*words(rhoflow, "seed=1"))
    file = rhoflow.folder / "grid/seed=1.h5"
    before = file.read_bytes()
    (rhoflow.folder / "grid/summary.csv").unlink()
    rhoflow(*words(rhoflow, "seed=1", settings=["particles.scale=2"]), status=3)
    (row,) = table(rhoflow)
    assert (row["status"], row["loss"]) == ("failed", "nan")
    assert "different run" in row["reason"]
    assert file.read_bytes() == before


@pytest.mark.parametrize(
    ("axis", "setting", "flags"),
    [
        ("seed=1,2", "particles.scale=2", []),
        ("seed=1,2,3", "particles.scale=2", []),
        ("seed=1,2", "teacher.file=gone.csv", ["--force"]),
        ("seed=7", "teacher.file=gone.csv", []),
    ],
)
def test_a_refused_sweep_keeps_the_earlier_table(rhoflow, axis, setting, flags):
    rhoflow(*words(rhoflow, "seed=1,2"))
    rows = table(rhoflow)
    refused = rhoflow(*words(rhoflow, axis, settings=[setting]), *flags, status=3)
    assert "still that of the earlier sweep" in refused.stderr
    assert table(rhoflow) == rows


def test_a_failed_member_does_not_stop_the_others(rhoflow):
    rhoflow(
        *words(rhoflow, "solver.step=100,0.5", settings=["solver.method=euler", "solver.until=1000"]),
        status=3,
    )
    diverged, fine = table(rhoflow)
    assert (diverged["status"], fine["status"]) == ("failed", "finished")
    assert "diverged" in diverged["reason"]


def test_values_stay_text_in_the_table_and_in_file_names(rhoflow):
    (rhoflow.folder / "=a,b.csv").write_text("inner_1,outer\n1,1\n")
    rhoflow(*words(rhoflow, 'teacher.file==1+1,../../gone.csv,../..?gone.csv,"=a,b.csv"'), status=3)
    rows = table(rhoflow)
    assert [row["status"] for row in rows] == ["failed", "failed", "failed", "finished"]
    assert rows[0]["teacher.file"] == "'=1+1"
    assert len({row["file"] for row in rows}) == 4
    assert {path.name for path in (rhoflow.folder / "grid").iterdir()} == {"summary.csv", rows[3]["file"]}


def test_lists_are_single_values_and_hermite_runs_read_back(rhoflow):
    line = words(rhoflow, "teacher.hermite=[1,2],[2]", settings=["data.samples=inf"])
    rhoflow(*line)
    assert "2 of them from before" in rhoflow(*line).stdout
    with h5py.File(rhoflow.folder / "grid" / table(rhoflow)[0]["file"]) as file:
        assert list(file["teacher/degree"]) == [1, 2, 1, 2]


def test_an_interrupted_sweep_goes_on_to_the_same_table(rhoflow):
    slow = ["solver.method=euler", "solver.step=5e-6"]
    rhoflow(*words(rhoflow, "seed=1,2", settings=slow, folder="unbroken"))
    line = [*words(rhoflow, "seed=1,2", settings=slow), "--threads", 1]
    with rhoflow.start(*line) as process:
        while process.poll() is None and not (rhoflow.folder / "grid/seed=1.h5").exists():
            time.sleep(0.002)
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert process.returncode == 128 + signal.SIGINT
    assert table(rhoflow)[1]["status"] == "interrupted"
    rhoflow(*line)
    assert table(rhoflow) == table(rhoflow, "unbroken")


def test_a_table_that_is_not_a_sweeps_is_kept(rhoflow):
    (rhoflow.folder / "summary.csv").write_text("mine\n")
    assert "not a sweep's table" in rhoflow(*words(rhoflow, "seed=1", folder="."), status=2).stderr
    assert (rhoflow.folder / "summary.csv").read_text() == "mine\n"


@pytest.mark.parametrize(
    ("axes", "cause"),
    [
        (["particle.count=1,2"], "did you mean particles.count"),
        (["particles.count=8,-1"], "not -1"),
        (["seed"], "key=a,b,c"),
        (["seed=1,,2"], "empty value"),
        (["particles.scale=0.001,1e-3"], "twice"),
        (["seed=1", "seed=2"], "twice"),
        (["solver.method=auto,euler"], "solver.step"),
    ],
)
def test_a_bad_axis_is_refused_before_any_work(rhoflow, axes, cause):
    (line,) = rhoflow(*words(rhoflow, *axes), status=2).stderr.splitlines()
    assert cause in line
    assert not (rhoflow.folder / "grid").exists()


def limit_words(rhoflow, accuracy, *axes):
    settings = ["data.samples=inf", "teacher.count=1", "teacher.kind=axes", "output.kernel_points=4"]
    return [*words(rhoflow, *axes, settings=settings), "--limit", "--accuracy", accuracy]


def test_each_row_of_a_sweep_of_limits_has_its_loss_within_its_bar(rhoflow):
    """The losses of one ReLU teacher at t = 1 are from a solver of the reduced PDE in NumPy."""
    rhoflow(*limit_words(rhoflow, 1e-4, "data.dim=100,1000,inf"))
    rows = table(rhoflow)
    assert [row["status"] for row in rows] == 3 * ["finished"]
    for row, loss in zip(rows, [0.1542131597, 0.1551775617], strict=False):
        assert abs(float(row["loss"]) - loss) <= float(row["loss_error"]) < 1e-4
    with h5py.File(rhoflow.folder / "grid" / rows[2]["file"]) as file:
        assert float(rows[2]["error"]) == file["limit/levels/error"][-1]
        assert float(rows[2]["width"]) == file["limit/levels/width"][-1]


def test_limits_are_skipped_or_taken_on_to_a_finer_accuracy(rhoflow):
    rhoflow(*limit_words(rhoflow, 1e-2, "data.dim=8"))
    assert "2 of 2 members complete, 1 of them" in rhoflow(*limit_words(rhoflow, 1e-2, "data.dim=8,9")).stdout
    assert "0 of them" in rhoflow(*limit_words(rhoflow, 1e-8, "data.dim=8,9"), "--continue").stdout
    assert all(float(row["error"]) <= 1e-8 for row in table(rhoflow))
    assert "0 of them" in rhoflow(*limit_words(rhoflow, 1e-2, "data.dim=8"), "--force").stdout
    assert float(table(rhoflow)[0]["error"]) > 1e-8


def test_runs_and_limits_do_not_replace_each_other(rhoflow):
    rhoflow(*limit_words(rhoflow, 1e-2, "data.dim=8"))
    before = {path: path.read_bytes() for path in (rhoflow.folder / "grid").iterdir()}
    assert "limit" in rhoflow(*limit_words(rhoflow, 1e-2, "data.dim=8")[:-3], status=3).stderr
    assert before == {path: path.read_bytes() for path in (rhoflow.folder / "grid").iterdir()}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--limit"], "--limit requires --accuracy"),
        (["--accuracy", 0.1], "--accuracy requires --limit"),
        (["--limit", "--accuracy", 0], "--accuracy must be a number from"),
    ],
)
def test_a_sweep_of_limits_needs_an_accuracy(rhoflow, options, message):
    assert message in rhoflow(*words(rhoflow, "seed=1"), *options, status=2).stderr
    assert not (rhoflow.folder / "grid").exists()
