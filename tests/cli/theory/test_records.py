"""/stationarity, /field/max_potential and /representation, against NumPy."""

import itertools
import json

import h5py
import numpy as np
import pytest

BRIEF = ("solver.until=0.5", "output.frames=3")


@pytest.mark.parametrize("name", ["early", "narrow"])
def test_the_first_frame(shared_run, frame, name):
    first = frame(shared_run(name), 0)
    x, y, r = first.x, first.y, first.residual
    weights = first.mass * np.abs(first.outer) * np.linalg.norm(first.inner, axis=1)
    paths = np.abs(first.outer) * np.abs(first.inner).sum(1)
    kernel = first.kernel("K", x, x)
    projection = first.regress("K_outer", x, cutoff=1e-7, targets=r)
    expected = {
        "residual_H": np.sqrt(r @ first.kernel("H", x, x) @ r) / len(r),
        "residual_K": np.sqrt(r @ kernel @ r) / len(r),
        "rank_H": first.rank("H"),
        "rank_K": first.rank("K"),
        "projection_gap": np.linalg.norm(projection) / np.linalg.norm(y),
        "weight_plus": weights[first.outer > 0].sum(),
        "weight_minus": weights[first.outer < 0].sum(),
        "barron_norm": paths.mean(),
        "path_norm": np.sqrt((paths**2).mean()),
        "kernel_drift": 0,
        "alignment": y @ kernel @ y / np.linalg.norm(kernel) / (y @ y),
    }
    assert {key: first.recorded[key] for key in expected} == pytest.approx(expected, rel=1e-9)


def test_drift_and_alignment_on_a_subset_of_the_rows(rhoflow, frame):
    path = rhoflow.run("particles.count=30", "output.kernel_points=10", *BRIEF)
    last = frame(path)
    with h5py.File(path) as file:
        start, end, y = file["kernels/K"][0], file["kernels/K"][-1], last.teach(file["kernels/points"][:])
    assert last.recorded["kernel_drift"] == pytest.approx(np.linalg.norm(end - start) / np.linalg.norm(start))
    assert last.recorded["alignment"] == pytest.approx(y @ end @ y / np.linalg.norm(end) / (y @ y))
    assert np.isnan(last.recorded["projection_gap"])


def test_overlap_is_with_the_teacher_as_the_flow_sees_it(rhoflow, frame):
    last = frame(rhoflow.run("particles.count=30", "data.standardize=true", "data.bias=true", *BRIEF))
    raw = last.x[:, :-1] * last.data["scale"] + last.data["shift"]
    seen = np.linalg.lstsq(last.x, raw @ last.teacher["inner"][:, :-1].T)[0]
    lengths = np.linalg.norm(last.inner, axis=1)
    cosines = last.inner @ seen / np.outer(lengths, np.linalg.norm(seen, axis=0))
    expected = np.average(cosines.max(1), weights=np.abs(last.outer) * lengths)
    assert last.recorded["teacher_overlap"] == pytest.approx(expected)


def test_directions_counts_clusters_that_carry_weight(rhoflow, table, frame):
    angles = np.radians([0, 0.4, -0.4, 3, 90, 90.9, 200])
    sizes = np.array([2, 1, 1, 1, 1, 1, 0.05])
    start = table("start.csv", inner_1=sizes * np.cos(angles), inner_2=sizes * np.sin(angles), outer=sizes)
    assert frame(rhoflow.run("data.dim=2", f"particles.file={start}", *BRIEF), 0).recorded["directions"] == 3


def test_the_population_in_the_plane(shared_run, frame, circle):
    first = frame(shared_run("population"), 0)
    y = first.teach(circle)
    r, features = y - first.f(circle), first.features(circle)
    gap = np.linalg.norm(features @ np.linalg.lstsq(features, r)[0]) / np.linalg.norm(y)
    assert first.recorded["projection_gap"] == pytest.approx(gap, rel=1e-7)
    # Φ is the circular convolution of r with σ.
    potential = np.fft.irfft(np.fft.rfft(r) * np.fft.rfft(np.maximum(circle[:, 0], 0))) / len(r)
    assert first.recorded["max_potential"] == pytest.approx(np.abs(potential).max(), rel=1e-7)


def exact_peak(x, r):
    """A maximum lies inside a face of the arrangement of planes, along the pull projected on it."""
    best, dim = 0, x.shape[1]
    gates = np.array(list(itertools.product([0, 1], repeat=len(r))))
    for count in range(dim):
        for planes in itertools.combinations(range(len(r)), count):
            normals = x[list(planes)]
            pulls = (gates * r) @ x @ (np.eye(dim) - np.linalg.pinv(normals) @ normals)
            lengths = np.linalg.norm(pulls, axis=1)
            units = pulls[lengths > 1e-9] / lengths[lengths > 1e-9, None]
            best = max(best, np.abs(np.maximum(np.r_[units, -units] @ x.T, 0) @ r).max())
    return best / len(r)


@pytest.mark.parametrize("dim", [1, 2, 4])
def test_the_peak_is_that_of_an_exhaustive_search(rhoflow, frame, verify, dim):
    path = rhoflow.run(f"data.dim={dim}", "data.samples=8", "data.labels=random", "particles.count=6", *BRIEF)
    last, found = frame(path), verify(path)["potential"]
    peak = exact_peak(last.x, last.residual)
    assert found["exact"] == (dim <= 2)
    assert found["max"] == pytest.approx(peak, rel=1e-10)
    assert abs(np.maximum(last.x @ found["direction"], 0) @ last.residual) / 8 == pytest.approx(
        peak, rel=1e-10
    )
    assert (1 - 1e-10 if dim <= 2 else 0.5) < last.recorded["max_potential"] / peak < 1 + 1e-10


def test_the_peak_tells_a_global_minimum_from_a_local_one(rhoflow, verify, frame):
    settings = "data.dim=2", "data.samples=8", "flow.weight_decay=0.02", "solver.until=stationary"
    narrow = rhoflow.run(*settings, "particles.count=1", output="narrow.h5")
    wide = rhoflow.run(*settings, "particles.count=60", output="wide.h5")
    assert verify(narrow)["potential"]["global_minimum"] is False
    assert verify(wide)["potential"]["global_minimum"] is True
    assert frame(wide).recorded["objective"] < frame(narrow).recorded["objective"]
    assert frame(wide).recorded["max_potential"] == pytest.approx(0.02, rel=1e-4)


def test_the_records_do_not_depend_on_the_thread_count(rhoflow):
    reports = []
    for threads in (1, 3):
        words = rhoflow.run_words(
            "data.samples=300",
            "particles.count=2000",
            "output.kernel_points=64",
            "solver.until=1e-3",
            "output.frames=2",
            output=f"{threads}.h5",
        )
        rhoflow(*words, "--threads", threads)
        info = json.loads(rhoflow("info", f"{threads}.h5", "--json").stdout)
        reports.append([info[group] for group in ("stationarity", "field", "representation")])
    assert reports[0] == reports[1]
    assert reports[0][1]["max_potential"] > 0


def test_a_direction_above_the_weight_decay_is_found_at_rest(shared_run, verify, frame):
    path = shared_run("weight-decay")
    last, found = frame(path), verify(path)["potential"]
    witness = abs(np.maximum(last.x @ found["direction"], 0) @ last.residual) / len(last.y)
    assert witness > 0.01002
    assert found["global_minimum"] is False
    assert last.recorded["max_potential"] == pytest.approx(witness)
