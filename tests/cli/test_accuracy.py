"""The error that a run measures, against runs at far tighter tolerances, and what it does about it."""

import csv

import h5py
import numpy as np
import pytest
from breakage import REFINED
from outputs import datasets, info

SPARE = ["output.kernel_points=4", "data.test_samples=0"]
ACTIVATIONS = {
    "relu": lambda z: np.maximum(z, 0),
    "tanh": np.tanh,
    "softplus": lambda z: np.logaddexp(0, z),
    "softsign": lambda z: z / (1 + abs(z)),
}


def true_errors(path, reference, activation="relu"):
    """On the rows, and on Gaussian points that the run has never seen."""
    runs = datasets(path), datasets(reference)
    fresh = np.random.default_rng(0).standard_normal((2000, runs[0]["measure/inner"].shape[2]))
    errors = []
    if "data/inputs" in runs[0] and (runs[0]["data/inputs"][:, -1] == 1).all():
        fresh[:, -1] = 1
    for x in [fresh, *([runs[0]["data/inputs"]] if "data/inputs" in runs[0] else [])]:
        own, true = (
            np.einsum(
                "tj,tjn->tn",
                run["measure/outer"] * run["measure/mass"],
                ACTIVATIONS[activation](run["measure/inner"] @ x.T),
            )
            for run in runs
        )
        # From a small start, the first loss is half the target's mean square.
        target = (
            np.mean(runs[0]["data/targets"] ** 2)
            if "data/targets" in runs[0]
            else 2 * runs[0]["diagnostics/loss"][0]
        )
        errors.append(np.sqrt(np.mean((own - true) ** 2, 1) / np.maximum(np.mean(true**2, 1), target)))
    return np.max(errors, 0)


def run_case(rhoflow, root, name, *settings, output="out.h5", status=0):
    overrides = [f"--set={each}" for each in [*settings, "output.kernel_points=4"]]
    return rhoflow(
        "run", root / f"tests/cases/small-start/{name}.toml", "-o", output, *overrides, status=status
    )


@pytest.mark.parametrize(
    ("activation", "settings"),
    [
        ("relu", ["data.samples=20", "solver.until=100"]),
        ("relu", ["data.samples=inf", "particles.scale=0.01", "solver.until=1000"]),
        ("tanh", ["data.samples=20", "particles.scale=1e-4", "solver.until=1000"]),
        # The frames set every step, so another tolerance would take the same ones.
        ("relu", ["data.samples=20", "solver.until=3", "solver.tolerance=1e-2", "output.frames=60"]),
        ("relu", ["data.samples=20", "solver.until=30", "solver.tolerance=1e-3", "output.frames=400"]),
    ],
)
def test_the_stated_error_is_the_true_one(rhoflow, activation, settings):
    settings = [*SPARE, "particles.count=16", f"flow.activation={activation}", *settings]
    output = rhoflow.run(*settings)
    reference = rhoflow.run(*settings, "solver.tolerance=1e-9", "solver.check=false", output="tight.h5")
    found, true = datasets(output), true_errors(output, reference, activation)
    ratios = (found["diagnostics/error"] / true.clip(1e-300))[true > true.max() / 10]
    assert np.mean((ratios > 0.2) & (ratios < 5)) >= 0.9
    assert 1 / 3 < np.median(ratios) < 3 and found["solver/reliable_until"] == found["time"][-1]


# The teacher is 0 on every row of this case, and the error counts against an f that shrinks fortyfold.
@pytest.mark.parametrize("setting", ["solver.tolerance=0.1", "solver.tolerance=0.03", "data.noise=0.1"])
def test_a_very_loose_tolerance_does_not_fool_the_check(rhoflow, setting):
    output = rhoflow.run(setting, case="loose-tolerance")
    keys = setting, "solver.method=dopri5", "solver.tolerance=1e-9", "solver.check=false"
    reference = rhoflow.run(*keys, case="loose-tolerance", output="tight.h5")
    true = true_errors(output, reference, "softsign").max()
    assert true < 0.03 and datasets(output)["diagnostics/error"].max() == pytest.approx(true, rel=0.5)


def test_the_check_leaves_the_run_alone_and_can_be_turned_off(rhoflow):
    settings = [*SPARE, "particles.count=16", "solver.until=10"]
    checked, plain = (
        datasets(rhoflow.run(*settings)),
        datasets(rhoflow.run(*settings, "solver.check=false", output="plain.h5")),
    )
    np.testing.assert_array_equal(checked["measure/inner"], plain["measure/inner"])
    stepped = datasets(rhoflow.run(*settings, "solver.method=euler", "solver.step=0.1", output="euler.h5"))
    for unmeasured in (plain, stepped):
        assert np.isnan(unmeasured["diagnostics/error"]).all() and np.isnan(
            unmeasured["solver/reliable_until"]
        )


def test_a_run_that_misses_its_tolerance_refines_until_it_holds(rhoflow):
    settings = [*SPARE, *REFINED]
    done = rhoflow(*rhoflow.run_words(*settings))
    assert "made again" in done.stderr and "within the bound" in done.stdout
    reference = rhoflow.run(*settings, "solver.tolerance=1e-11", "solver.check=false", output="tight.h5")
    rough = rhoflow.run(*settings, "solver.check=false", output="rough.h5")
    assert true_errors(rough, reference, "softplus").max() > 3e-4
    assert true_errors(rhoflow.folder / "out.h5", reference, "softplus").max() < 1e-4
    assert sorted(path.name for path in rhoflow.folder.glob("out*")) == ["out.h5"]


def test_an_extension_answers_for_the_errors_made_before_it(rhoflow):
    output = rhoflow.run(*SPARE, *REFINED, "solver.until=10")
    assert datasets(output)["solver/tolerance"] == 1e-5
    rhoflow("resume", output, "--until", 1000)
    times = ",".join(map(str, datasets(output)["time"]))
    settings = [each for each in REFINED if "frames" not in each]
    reference = rhoflow.run(
        *SPARE,
        *settings,
        f"output.times=[{times}]",
        "solver.tolerance=1e-11",
        "solver.check=false",
        output="tight.h5",
    )
    assert true_errors(output, reference, "softplus").max() < 1e-4


# In each, particles gather on one direction until only rounding tells them apart, and later part again. The
# first two reach the same loss at most tolerances, but not the same f.
@pytest.mark.parametrize(("name", "loss"), [("converges", 3.28e-4), ("hermite", 19.265), ("sensitive", None)])
def test_where_rounding_decides_the_run_says_so(rhoflow, root, name, loss):
    done = run_case(rhoflow, root, name, status=3)
    found = info(rhoflow)
    assert found["status"] == "inexact" and found["frames"] == 50 and 100 < found["reliable_until"] < 1e4
    assert (
        f"reliable only until t = {found['reliable_until']:.6g}" in done.stderr and "rounding" in done.stderr
    )
    assert "resume" not in done.stderr
    if loss:
        assert found["diagnostics"]["loss"] == pytest.approx(loss, rel=0.05 if name == "converges" else 0.005)
    run_case(rhoflow, root, name, "solver.tolerance=1e-11", "solver.check=false", output="tight.h5")
    errors = true_errors(rhoflow.folder / "out.h5", rhoflow.folder / "tight.h5")
    assert errors[datasets(rhoflow.folder / "out.h5")["time"] <= found["reliable_until"]].max() < 3e-4


def test_every_command_shows_where_a_run_stops_being_reliable(rhoflow, root):
    words = [
        "sweep",
        root / "tests/cases/small-start/converges.toml",
        "--over",
        "output.kernel_points=4",
        "-o",
        "grid",
    ]
    rhoflow(*words, status=3)
    table = (rhoflow.folder / "grid/summary.csv").read_text()
    (row,) = csv.DictReader(table.splitlines())
    assert row["status"] == "inexact" and float(row["error"]) > 1e-4 and float(row["reliable_until"]) < 1e4
    rhoflow(*words, status=3)
    assert (rhoflow.folder / "grid/summary.csv").read_text() == table

    output = rhoflow.folder / "grid" / row["file"]
    (rhoflow.folder / "x.csv").write_text("1,2\n")
    assert "reliable only until" in rhoflow("predict", output, "x.csv").stderr
    assert "reliable" not in rhoflow("predict", output, "x.csv", "--time", 10).stderr
    assert "reliable only until" in rhoflow("info", output).stdout
    assert "nothing was left to do" in rhoflow("resume", output, status=3).stderr
    rhoflow("verify", output, status=1)


def test_a_summary_prints_only_digits_that_hold(rhoflow):
    lengths = []
    for tolerance in (1e-2, 1e-6):
        words = rhoflow.run_words(f"solver.tolerance={tolerance}", "output.frames=2", case="random-labels")
        printed = rhoflow(*words, "--force").stdout.split("loss ")[1].split(",")[0]
        assert abs(float(printed) - 0.18841079) <= 10.0 ** -len(printed.removeprefix("0."))
        lengths.append(len(printed))
    assert lengths[0] + 2 < lengths[1]


def test_random_labels_with_no_frames_between_are_as_accurate_as_asked(rhoflow, root):
    # Stepping over the kinks here ends 18 tolerances off, and measures only 7.
    run = datasets(rhoflow.run("solver.tolerance=1e-4", "output.frames=2", case="random-labels"))
    truth = np.loadtxt(root / "tests/cases/random-labels/expected-function.csv", skiprows=1)
    assert np.linalg.norm(run["function/train"][-1] - truth) < 1e-4 * np.linalg.norm(truth)


def test_a_very_large_run_has_a_looser_default(rhoflow):
    large = ["solver.method=bosh3", "solver.until=1e7", "solver.max_seconds=1e-9", *SPARE]
    assert "would take too long" in rhoflow(*rhoflow.run_words(*large), status=3).stderr
    with h5py.File(rhoflow.folder / "out.h5") as file:
        assert 1e-5 < file["solver/tolerance"][()] <= 1e-2
    assert "different run" not in rhoflow(*rhoflow.run_words(*large), "--continue", status=3).stderr
    asked = rhoflow.run(*large, "solver.tolerance=1e-5", output="asked.h5", status=3)
    assert datasets(asked)["solver/tolerance"] == 1e-5


def test_unstandardised_auto_mpg_says_what_to_change(rhoflow, real_data):
    words = rhoflow.run_words(
        f"data.file={real_data}/auto-mpg.csv", "data.ignore=name", "output.kernel_points=4"
    )
    done = rhoflow(*words, status=3)
    assert "set data.standardize = true" in done.stderr and "rhoflow resume" in done.stderr


def test_a_run_that_hands_over_to_characteristics_verifies(rhoflow):
    settings = [
        "data.samples=2000",
        "data.dim=10",
        "data.noise=1",
        "particles.count=64",
        "solver.tolerance=1e-4",
    ]
    rhoflow.run(*settings, *SPARE, "solver.until=200", "output.frames=6", "solver.check=false")
    assert info(rhoflow)["method"] == "characteristics"
    rhoflow("verify", "out.h5")


def test_the_exact_solver_is_right_on_a_row_that_a_lone_particle_reaches_late(rhoflow):
    # From t = 24 on the particle sees one row, which it did not see at the start.
    keys = "data.dim=2", "data.samples=8", "flow.weight_decay=0.02", "particles.count=1", "solver.until=51"
    keys += ("solver.check=false", "output.times=[20, 32]")
    exact = datasets(rhoflow.run(*keys, "solver.method=characteristics"))
    plain = datasets(rhoflow.run(*keys, "solver.method=euler", "solver.step=5e-4", output="plain.h5"))
    np.testing.assert_allclose(exact["function/train"], plain["function/train"], rtol=0, atol=1e-4)
