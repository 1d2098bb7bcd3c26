"""Runs that must stop by themselves, and at the right place."""

import h5py
import numpy as np
import pytest
from outputs import datasets

UNTIL_REST = "solver.until=stationary"


def last(path, *datasets):
    with h5py.File(path) as file:
        assert file["status"][()] in (b"stationary", b"finished")
        assert np.isfinite(file["time"]).all() and file["kernels/time"][-1] == file["time"][-1]
        return [file[name][-1] for name in datasets]


def test_spurious_minimum(rhoflow):
    output = rhoflow.run(
        "solver.stationary_tolerance=1e-9", "output.kernel_points=4", case="spurious-minimum"
    )
    loss, inner = last(output, "diagnostics/loss", "measure/inner")
    assert loss == pytest.approx(0.025080581, abs=1e-9)
    np.testing.assert_allclose(inner[-1], [0.2245158] * 5 + [-0.6015119], atol=1e-7)


def test_slide(rhoflow):
    loss, steps, kinks = last(
        rhoflow.run(UNTIL_REST, case="slide"), "diagnostics/loss", "solver/steps", "diagnostics/kinks"
    )
    assert (loss, kinks) == (pytest.approx(2.25, abs=1e-12), 1)
    assert steps < 500


def test_random_labels(rhoflow):
    loss, steps = last(
        rhoflow.run(UNTIL_REST, "solver.check=false", case="random-labels"),
        "diagnostics/loss",
        "solver/steps",
    )
    assert loss < 1e-10 and steps < 1000


# The second J is the one that every tolerance from 1e-3 to 1e-7 gives.
@pytest.mark.parametrize(("decay", "objective"), [(1e-2, 0.0310672575), (1e-3, 0.003639236)])
def test_weight_decay_ends_at_kernel_ridge(rhoflow, decay, objective):
    with h5py.File(rhoflow.run(f"flow.weight_decay={decay}", case="weight-decay")) as file:
        assert file["status"][()] == b"stationary"
        assert file["diagnostics/objective"][-1] == pytest.approx(objective, abs=1e-8)
        assert (np.diff(file["diagnostics/objective"]) <= 0).all()
        kernel, y = file["kernels/K_outer"][-1], file["data/targets"][:]
        ridge = kernel @ np.linalg.solve(kernel + len(y) * decay * np.eye(len(y)), y)
        assert np.linalg.norm(file["function/train"][-1] - ridge) < 1e-5 * np.linalg.norm(ridge)


@pytest.mark.parametrize("samples", ["50", "inf"])
@pytest.mark.parametrize("count", [2, 3, 20, 500])
def test_tiny_starts_cross_their_plateaus(rhoflow, count, samples):
    if samples == "inf" and count > 3:
        pytest.skip("with spare particles the population converges only as a power of t")
    settings = ["particles.scale=1e-7", f"particles.count={count}", f"data.samples={samples}"]
    settings += ["output.kernel_points=4"]
    loss, time = last(rhoflow.run(UNTIL_REST, *settings), "diagnostics/loss", "time")
    with h5py.File(rhoflow.run(f"solver.until={20 * time}", *settings, output="longer.h5")) as file:
        assert loss < 0.2 * file["diagnostics/loss"][0]
        assert loss == pytest.approx(file["diagnostics/loss"][-1], rel=1e-6)


@pytest.mark.parametrize(("a", "b"), [(1e4, 1), (1e-4, 1), (1, 1e4), (1, 1e-4), (1e-4, 1e4)])
def test_units_change_neither_the_answer_nor_the_verdict(rhoflow, root, a, b):
    case = root / "tests/cases/unbalanced"
    data = np.loadtxt(case / "data.csv", delimiter=",", skiprows=1)
    start = np.loadtxt(case / "particles.csv", delimiter=",", skiprows=1)
    np.save(rhoflow.folder / "data.npy", data * [a, a, a, b])
    header = "inner_1,inner_2,inner_3,outer"
    np.savetxt(
        rhoflow.folder / "start.csv", start * np.sqrt(b / a), delimiter=",", header=header, comments=""
    )
    wanted = ("function/train", "time")
    function, time = last(rhoflow.run(UNTIL_REST, case="unbalanced", output="plain.h5"), *wanted)
    scaled = rhoflow.run(
        UNTIL_REST, "data.file=data.npy", "particles.file=start.csv", f"flow.weight_decay={0.05 * a * b}"
    )
    scaled_function, scaled_time = last(scaled, *wanted)
    np.testing.assert_allclose(scaled_function / b, function, atol=1e-6)
    assert scaled_time * a * b == pytest.approx(time, rel=0.05)


def test_a_long_run_doubles_its_frames(rhoflow):
    with h5py.File(
        rhoflow.run(UNTIL_REST, "particles.count=8", "flow.train=outer", "particles.scale=1e-5")
    ) as file:
        time = file["time"][:]
        assert len(time) > 64
        np.testing.assert_allclose(time[2:-1] / time[1:-2], 10**0.2)
        assert (np.diff(file["diagnostics/loss"]) <= 1e-15).all() and file["kernels/K"][:].any(
            axis=(1, 2)
        ).all()


def test_a_teacher_that_cancels_leaves_a_tiny_start_its_digits(rhoflow):
    start = ["seed=73", "data.dim=1", "particles.count=8", "particles.scale=1e-7", "data.samples=inf"]
    (rhoflow.folder / "zero.csv").write_text("inner_1,outer\n1,0\n")
    (rhoflow.folder / "cancels.csv").write_text("inner_1,outer\n1,1\n-1,1\n1,-1\n-1,-1\n")
    ends = []
    for name in ("zero", "cancels"):
        output = rhoflow.run(*start, f"teacher.file={name}.csv", "solver.until=1e15", output=f"{name}.h5")
        with h5py.File(output) as file:
            ends.append(file["measure/outer"][-1])
    np.testing.assert_allclose(*ends, rtol=1e-6)


def widened(rhoflow, keys, dim):
    """The keys of tests/cases/refined-rest, with its rows and its start padded with zeros."""
    start = datasets(rhoflow.run(*keys, "solver.until=0", case="refined-rest", output="start.h5"))
    inputs, inner = (
        np.pad(each, [(0, 0), (0, dim - 3)]) for each in (start["data/inputs"], start["measure/inner"][0])
    )
    np.save(rhoflow.folder / "rows.npy", np.c_[inputs, start["data/targets"]])
    names = ",".join([*(f"inner_{k + 1}" for k in range(dim)), "outer"])
    weights = np.c_[inner, start["measure/outer"][0]]
    np.savetxt(rhoflow.folder / "start.csv", weights, delimiter=",", header=names, comments="")
    return ["data.file=rows.npy", "particles.file=start.csv", "flow.weight_decay=0.01", UNTIL_REST]


# Arrays of d = 5000 may be unmapped once they are freed, so that to read them is a segmentation fault.
@pytest.mark.parametrize(
    ("keys", "dim"),
    [([], 3), (["seed=26", "data.seed=26", "particles.scale=1e-5", "particles.count=4"], 5000)],
)
def test_a_refined_run_to_rest_stores_its_own_constants(rhoflow, monkeypatch, keys, dim):
    settings, runs = widened(rhoflow, keys, dim), []
    for filling in ("85", "170"):
        monkeypatch.setenv("MALLOC_PERTURB_", filling)  # glibc overwrites what is freed with this byte.
        runs.append(datasets(rhoflow.run(*settings, output=f"{filling}.h5")))
    np.testing.assert_equal(*runs)
    run = runs[0]
    assert run["status"] == b"stationary" and run["solver/tolerance"] < 1e-5
    directions, plane = run["field/directions"], run["density/plane"]
    np.testing.assert_allclose(np.linalg.norm(directions, axis=1), 1, rtol=1e-12)
    np.testing.assert_allclose(plane @ plane.T, np.eye(2), atol=1e-12)
    features = np.maximum(directions @ run["data/inputs"].T, 0)
    np.testing.assert_allclose(run["field/V"], (features * run["data/targets"]).mean(1), atol=1e-12)
