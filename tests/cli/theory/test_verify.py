"""Sound runs pass, with values that NumPy confirms, and checks are skipped for the right reasons."""

import h5py
import numpy as np
import pytest

SMALL = ("data.samples=12", "particles.count=16", "data.test_samples=10", "output.kernel_points=16")
REST = "solver.until=stationary"
POPULATION = ("data.samples=inf", "particles.count=3", "output.kernel_points=16")
ALONG = {"balance", "signs", "descent", "dissipation", "order", "stored"}
AT_REST = {"stationary", "projection", "residual"}
DECAYED = ALONG - {"dissipation"} | {"stationary", "ridge"}
FROZEN = {"descent", "stored", "stationary"}


def passed(checks):
    """Those of the theory. Accuracy has tests of its own."""
    return {name for name, check in checks.items() if check.get("status") == "pass"} - {"accuracy"}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ((*SMALL, "solver.until=1"), ALONG),
        ((*SMALL, REST, "particles.scale=1e-7"), ALONG | AT_REST),
        ((*SMALL, REST, "particles.scale=10"), ALONG | AT_REST),
        ((*SMALL, REST, "data.dim=1"), ALONG | AT_REST),
        ((*SMALL, REST, "flow.weight_decay=10"), DECAYED),
        ((*SMALL, REST, "flow.train=outer"), FROZEN | AT_REST | {"dissipation"}),
        ((*SMALL, REST, "flow.train=inner"), FROZEN | {"dissipation", "residual"}),
        ((*SMALL, REST, "flow.train=inner", "flow.weight_decay=0.02"), FROZEN | {"ridge"}),
        ((*SMALL, "solver.until=3", "solver.method=bosh3"), ALONG),
        ((*SMALL, "solver.until=3", "solver.method=euler", "solver.step=0.1"), {"dissipation", "stored"}),
        ((*POPULATION, REST), ALONG | AT_REST),
        ((*POPULATION, REST, "flow.weight_decay=0.02"), DECAYED),
        ((*POPULATION, REST, "flow.weight_decay=0.02", "flow.train=inner"), FROZEN | {"ridge"}),
    ],
)
def test_a_sound_run_passes_just_the_checks_that_apply(rhoflow, verify, settings, expected):
    checks = verify(rhoflow.run(*settings))
    # Whether K is regular, as the rate needs, depends on the run.
    assert passed(checks) - {"rate"} == expected
    assert all(check["reason"] for check in checks.values() if check.get("status") == "skipped")


@pytest.mark.parametrize("seed", [0, 3])
def test_a_hermite_population_passes(rhoflow, verify, seed):
    assert (
        passed(
            verify(rhoflow.run(*POPULATION, "teacher.hermite=[2]", "teacher.count=1", f"seed={seed}", REST))
        )
        == ALONG | AT_REST
    )


def test_real_data_passes(rhoflow, verify, real_data):
    settings = f"data.file={real_data / 'auto-mpg.csv'}", 'data.ignore=["name"]', "data.standardize=true"
    assert passed(verify(rhoflow.run(*settings, *SMALL[1:], "solver.until=5"))) == ALONG


def test_units_change_no_verdict_and_no_threshold(rhoflow, verify, table):
    random = np.random.default_rng(0)
    x, y = random.normal(size=(15, 2)), random.normal(size=15)
    reports = []
    for a, b in [(1, 1), (1e4, 1e-4), (1e-4, 1e-4), (1e4, 1e4)]:
        data = table("data.csv", u=a * x[:, 0], v=a * x[:, 1], y=b * y)
        settings = (
            f"data.file={data}",
            "data.bias=false",
            "particles.count=3",
            f"particles.scale={(b / a) ** 0.5}",
        )
        reports.append(verify(rhoflow.run(*settings, REST, output=f"{a}-{b}.h5")))
        assert passed(reports[-1]) == ALONG | AT_REST
        for name in ("projection", "balance"):
            assert reports[-1][name]["threshold"] == pytest.approx(reports[0][name]["threshold"], rel=1e-2)


def test_a_residual_that_is_not_zero_is_orthogonal_to_the_features(shared_run, verify, frame):
    path = shared_run("narrow")
    checks, last = verify(path, "--require", "projection,residual"), frame(path)
    assert np.linalg.norm(last.residual) > 0.5 * np.linalg.norm(last.y)
    features = last.features(last.x)
    projection = features @ np.linalg.lstsq(features, last.y)[0]
    gap = np.linalg.norm(projection - last.f(last.x)) / np.linalg.norm(last.y)
    assert checks["projection"]["value"] == pytest.approx(gap, rel=1e-4)
    assert gap < 1e-5
    assert checks["residual"]["value"] < 1e-7


def test_the_residual_is_shown_before_it_vanishes(shared_run, verify, frame):
    path = shared_run("early")
    check, last = verify(path)["residual"], frame(path)
    with h5py.File(path) as file:
        kernels = file["kernels/K"][-1], last.kernel("H", last.x, last.x)
    values = [
        np.linalg.norm(k @ last.residual) / np.linalg.norm(k, 2) / np.linalg.norm(last.y) for k in kernels
    ]
    assert (check["status"], check["reason"]) == ("skipped", "the last frame is not stationary")
    assert min(abs(check["value"] / value - 1) for value in values) < 1e-8


def test_one_neuron_has_rank_one_under_h_and_more_under_k(rhoflow, verify, frame):
    path = rhoflow.run("particles.count=1", "teacher.count=1", "data.noise=0.1", REST)
    last = frame(path)
    rank = min(5, (last.x @ last.inner[0] >= 0).sum())
    assert (last.recorded["rank_H"], last.recorded["rank_K"]) == (1, rank) == (1, 5)
    assert "rank K - rank H = 5 - 1 = 4" in verify(path, "--require", "residual")["residual"]["note"]


def test_repeated_rows_with_conflicting_targets(rhoflow, verify, table, predict):
    x = np.tile(np.random.default_rng(1).normal(size=(4, 3)), (2, 1))
    y = np.array([1, -2, 3, 0.5, 2, -1, 0, 1.5])
    data = table("data.csv", a=x[:, 0], b=x[:, 1], c=x[:, 2], y=y)
    path = rhoflow.run(f"data.file={data}", "particles.count=30", REST)
    assert "rank 4;" in verify(path, "--require", "projection,residual")["projection"]["note"]
    values, remark = predict(path, x[:4], "--method", "ridgeless")
    assert values == pytest.approx((y[:4] + y[4:]) / 2, abs=1e-9)
    assert "rank 4," in remark


def test_the_drift_of_plain_runge_kutta_vanishes_with_the_tolerance(rhoflow, verify):
    drifts = []
    for tolerance in (1e-3, 1e-6):
        settings = *SMALL, "solver.until=5", "solver.method=dopri5", f"solver.tolerance={tolerance}"
        check = verify(rhoflow.run(*settings, output=f"{tolerance}.h5"))["balance"]
        assert "note" not in check
        drifts.append(check["value"])
    assert 1e-12 < drifts[1] < drifts[0] / 100


def test_a_required_check_that_is_skipped_fails(rhoflow, shared_run, verify):
    path = shared_run("early")
    check = verify(path, "--require", "ridge", "--require", "order", status=1)["ridge"]
    assert (check["status"], check["reason"]) == ("fail", "it is required, but the run has no weight decay")
    assert "did you mean ridge?" in rhoflow("verify", path, "--require", "rigde", status=2).stderr


def test_a_run_that_stopped_short_passes_and_so_does_its_resumption(rhoflow, verify):
    path = rhoflow.run(*SMALL, "solver.max_seconds=1e-9", status=3)
    assert "stored" in passed(verify(path))
    rhoflow("resume", path, "--max-seconds", 100)
    assert passed(verify(path)) >= ALONG


@pytest.mark.parametrize("decay", [0, 0.01])
def test_what_needs_too_large_a_matrix_is_skipped_or_done_without(rhoflow, verify, decay):
    sizes = "data.samples=2100", "particles.count=2100", "output.kernel_points=8", "output.frames=2"
    path = rhoflow.run(*sizes, f"flow.weight_decay={decay}", "solver.until=1e-9", "solver.method=bosh3")
    with h5py.File(path, "r+") as file:
        file["status"][()] = b"stationary"
    checks = verify(path, status=1)
    if decay:
        assert "needs no matrix" in checks["ridge"]["note"]
    else:
        assert (
            checks["projection"]["reason"]
            == "it needs a 2100 × 2100 matrix, and the largest allowed is 2048 × 2048"
        )
    assert checks["ridge" if decay else "residual"]["status"] == "fail"
