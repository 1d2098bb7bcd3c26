"""What a limit's file holds beside its curves, and the commands that read it."""

import io
import json
import shutil

import h5py
import numpy as np
import pytest
from limits import limit, neurons, readings

SMALL = ("data.samples=10", "data.dim=3", "data.test_samples=40", "solver.until=4", "output.frames=5")
ORBITS = ("data.samples=inf", "data.dim=9", "teacher.count=1", "output.kernel_points=10", "solver.until=4")


def table(text):
    return np.loadtxt(io.StringIO(text), delimiter=",", skiprows=1, ndmin=2)


def checks(rhoflow, file="out.h5", status=0):
    return {
        check["name"]: check
        for check in json.loads(rhoflow("verify", file, "--json", status=status).stdout)["checks"]
    }


@pytest.mark.parametrize("activation", ["relu", "tanh"])
def test_the_measure_gives_the_stored_function_and_kernels(rhoflow, activation):
    # Off the rows, since on them a sliding particle has a gate of its own.
    np.savetxt(rhoflow.folder / "points.csv", np.random.default_rng(0).normal(size=(7, 3)), delimiter=",")
    file = limit(rhoflow, 0.02, *SMALL, f"flow.activation={activation}", "output.points_file=points.csv")
    assert file["measure/mass"][:].sum() == pytest.approx(1, abs=0.02)
    for slot, frame in [(0, 0), (-1, -1)]:
        found = readings(*neurons(file, frame), file["limit/points"][:], activation)
        np.testing.assert_allclose(found["f"], file["limit/function"][frame], atol=1e-12)
        for name in "HK":
            np.testing.assert_allclose(found[name], file[f"kernels/{name}"][slot], atol=1e-12)


@pytest.mark.parametrize(
    "settings",
    [
        ("flow.loss=logistic", "output.sharpness=true"),
        ("data.formula=x1 + x1*x2", "output.linearised=true"),
        ("network.hidden=[1, 1]", "network.parameterisation=maximal-update", "flow.activation=tanh"),
    ],
    ids=" ".join,
)
def test_a_limit_has_what_a_wide_run_records_within_its_bars(rhoflow, settings):
    is_deep = "network" in settings[0]
    file = limit(rhoflow, 0.2 if is_deep else 0.03, *SMALL, *settings, "limit.first_width=32")
    wide = ("network.hidden=[700, 700]",) if is_deep else ("particles.count=20000",)
    run = h5py.File(
        rhoflow.run(*SMALL, *settings, *wide, "solver.tolerance=1e-3", "solver.check=false", output="wide.h5")
    )
    paths = []
    run.visititems(
        lambda path, item: (
            paths.append(path)
            if getattr(item, "ndim", 0) and "description" in item.attrs and "CLASS" not in item.attrs
            else None
        )
    )
    of_one_run = ("solver/", "history/", "layers/", "network/", "diagnostics/error")
    without_limit = ("integrity/", "representation/path_norm") if is_deep else ()
    assert [
        path for path in paths if path not in file and not path.startswith(of_one_run + without_limit)
    ] == []

    compared = 0
    for path in paths:
        group, _, name = path.partition("/")
        bars = f"limit/{name if group in ('kernels', 'diagnostics') else path.replace('/', '_')}_error"
        # So wide a run steps over the kinks, and its histograms are noisy.
        if bars not in file or np.isnan(file[path][-1]).any() or name == "kinks" or group == "density":
            continue
        gap, size = np.linalg.norm(file[path][-1] - run[path][-1]), np.linalg.norm(run[path][-1])
        # The run's own width and its steps leave an error too.
        assert gap <= 2 * np.linalg.norm(file[bars][-1]) + (0.25 if is_deep else 0.1) * size + 0.005, path
        compared += 1
    assert compared >= 12


@pytest.mark.parametrize("settings", [SMALL, (*ORBITS, "output.frames=5")], ids=["neurons", "orbits"])
def test_predict_export_and_verify_read_the_measure(rhoflow, settings):
    file = limit(rhoflow, 0.02, *settings)
    points = file["limit/points"][:]
    np.savetxt(rhoflow.folder / "new.csv", points, delimiter=",", fmt="%.17g")
    values, errors = table(rhoflow("predict", "out.h5", "new.csv").stdout).T
    np.testing.assert_allclose(values, file["limit/function"][-1], atol=1e-9)
    assert 0.5 < np.linalg.norm(errors) / np.linalg.norm(file["limit/function_error"][-1]) < 4

    between = limit(rhoflow, 5e-3, *settings[:-1], "output.times=[2.5]", "seed=1", output="between.h5")
    values, errors = table(rhoflow("predict", "out.h5", "new.csv", "--time", 2.5).stdout).T
    assert (
        np.mean(abs(values - between["limit/function"][1]) <= errors + between["limit/function_error"][1])
        >= 0.8
    )

    rhoflow("export", "out.h5", "last.csv")
    exported = table((rhoflow.folder / "last.csv").read_text())
    np.testing.assert_array_equal(
        exported, np.c_[file["measure/inner"][-1], file["measure/outer"][-1], file["measure/mass"]]
    )
    rhoflow("export", "out.h5", "all.vtkhdf")

    found = checks(rhoflow)
    assert [
        found[name]["status"] for name in ("accuracy", "balance", "signs", "descent", "order", "stored")
    ] == ["pass"] * 6
    assert "needs a run" in rhoflow("resume", "out.h5", status=2).stderr


@pytest.mark.parametrize(
    ("dataset", "place", "failures"),
    [
        ("measure/outer", (-1, -5), {"balance", "stored"}),
        ("limit/function", -1, {"stored"}),
        ("kernels/H", 0, {"stored"}),
    ],
)
def test_verify_fails_a_limit_that_was_changed(rhoflow, dataset, place, failures):
    limit(rhoflow, 0.02, *SMALL).close()
    shutil.copy(rhoflow.folder / "out.h5", rhoflow.folder / "bad.h5")
    with h5py.File(rhoflow.folder / "bad.h5", "r+") as file:
        file[dataset][place] *= 1.5
    assert failures <= {
        name for name, check in checks(rhoflow, "bad.h5", status=1).items() if check["status"] == "fail"
    }


@pytest.mark.parametrize(("gigabytes", "has_measure"), [(1.5e-3, True), (7e-4, False)])
def test_the_file_keeps_to_its_size(rhoflow, gigabytes, has_measure):
    file = limit(rhoflow, 3e-3, *SMALL, f"output.max_gigabytes={gigabytes}")
    assert (rhoflow.folder / "out.h5").stat().st_size <= gigabytes * 1e9
    assert ("measure" in file) == has_measure
    assert "output.max_gigabytes" in rhoflow("info", "out.h5").stdout.split("[data]")[0]
    rhoflow("verify", "out.h5")


def test_the_accuracy_holds_in_the_worst_frame(rhoflow):
    """Most of the default frames come before anything is learnt."""
    file = limit(rhoflow, 0.01, "flow.activation=tanh", "solver.until=30", "data.test_samples=0")
    sizes = np.sqrt(np.mean(file["limit/fresh_function_error"][:] ** 2, axis=1) / (2 * file["limit/loss"][0]))
    assert sizes.max() <= 0.01
    assert np.sqrt(np.mean(sizes**2)) < 0.6 * sizes.max()
    errors = file["limit/levels/error"][:]
    assert len(errors) > 1
    assert errors[-1] < errors[-2]


def test_a_limit_of_the_earlier_version_still_serves(rhoflow, root):
    shutil.copy(root / "tests/cli/limit-0.2.0.h5", rhoflow.folder / "out.h5")
    with h5py.File(rhoflow.folder / "out.h5") as file:
        points, function, bars = (
            file[f"limit/{name}"][:] for name in ("points", "function", "function_error")
        )
        (rhoflow.folder / "keys.toml").write_bytes(file["config"][()])
    assert "finished" in rhoflow("info", "out.h5").stdout
    np.savetxt(rhoflow.folder / "new.csv", points, delimiter=",", fmt="%.17g")
    values = table(rhoflow("predict", "out.h5", "new.csv").stdout)[:, 0]
    np.testing.assert_allclose(values, function[-1], atol=0.01 * bars[-1].max())
    assert "no measure" in rhoflow("export", "out.h5", "a.csv", status=2).stderr

    rhoflow("limit", "keys.toml", "-o", "out.h5", "--accuracy", 0.1, "--continue")
    with h5py.File(rhoflow.folder / "out.h5") as file:
        assert np.all(abs(file["limit/function"][:] - function) <= 2 * bars + 1e-12)
    assert checks(rhoflow)["balance"]["status"] == "pass"


@pytest.mark.parametrize(("init", "factor"), [("sphere", 1), ("quadrature", 1), ("gaussian", 5 / 3)])
def test_h_has_the_fourth_moment_of_its_start(rhoflow, init, factor):
    """At t = 0, H(x, x) = E |Θ|⁴ |x|²/2d."""
    settings = "data.dim=3", "data.samples=3", "solver.until=0.1", "output.frames=2", f"particles.init={init}"
    file = limit(rhoflow, 0.05, *settings)
    exact = factor * (file["kernels/points"][:] ** 2).sum(axis=1) / 6
    np.testing.assert_allclose(file["kernels/H"][0].diagonal(), exact, rtol=0.03)


def test_a_limit_at_a_temperature_has_a_sharpness(rhoflow):
    settings = "data.dim=2", "data.samples=8", "solver.step=0.05", "solver.until=0.1", "flow.activation=tanh"
    warm, cold = (
        limit(
            rhoflow,
            0.2,
            *settings,
            "output.sharpness=true",
            "output.frames=2",
            f"flow.temperature={heat}",
            output=f"{heat}.h5",
        )
        for heat in (1e-6, 0)
    )
    np.testing.assert_allclose(warm["curvature/sharpness"], cold["curvature/sharpness"], rtol=0.02)
