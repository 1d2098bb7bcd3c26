"""`rhoflow limit`, with particles and with the spectral solver."""

import re
import runpy
import signal

import h5py
import numpy as np
import pytest

CIRCLE_LOSS, ITS_ROUNDING = 0.00522334966, 5e-12
BRIEF = ("output.frames=4", "output.kernel_frames=2", "output.kernel_points=24")
PLANE = ("data.samples=inf", "data.dim=2", "solver.until=1")
SPECTRAL = "solver.method=spectral"


def words(rhoflow, accuracy, *settings, case=None, output="out.h5"):
    return [
        "limit",
        *rhoflow.run_words(*BRIEF, *settings, case=case, output=output)[1:],
        "--accuracy",
        accuracy,
    ]


def read(rhoflow, output="out.h5"):
    """Every dataset of the file, by its path."""
    found = {}
    with h5py.File(rhoflow.folder / output) as file:
        file.visititems(lambda name, item: found.update({name: item[()]} if hasattr(item, "shape") else {}))
    return found


@pytest.mark.parametrize("method", ["auto", "spectral"])
def test_the_circle_case_has_its_known_loss(rhoflow, method):
    done = rhoflow(*words(rhoflow, 1e-7, f"solver.method={method}", case="circle"))
    file = read(rhoflow)
    assert file["status"] == b"finished"
    assert abs(file["limit/loss"][-1] - CIRCLE_LOSS) <= file["limit/loss_error"][-1] + ITS_ROUNDING
    assert file["limit/loss_error"][-1] < 1e-7
    target = np.sqrt(2 * file["limit/loss"][0])
    error = np.sqrt(np.mean(file["limit/function_error"] ** 2, axis=1)).max() / target
    assert error == pytest.approx(file["limit/levels/error"][-1])
    assert error <= 1e-7
    assert file["limit/rate"] > 1.7
    assert "about" in done.stderr


@pytest.mark.parametrize(
    ("accuracy", "settings"),
    [
        (
            1e-6,
            ("flow.weight_decay=0.1", "particles.scale=0.7", "particles.output_scale=2", "data.noise=0.3"),
        ),
        (1e-6, ("teacher.hermite=[0,1,2,4]", "particles.init=sphere", "particles.scale=1.5")),
        (1e-6, ("flow.inner_rate=0.5", "flow.outer_rate=0.5", "flow.weight_decay=0.1")),
        (1e-6, ("teacher.activation=erf",)),
        (1e-4, ("data.formula=x1*x2 + sin(x1)",)),
    ],
)
def test_particles_and_the_spectral_solver_agree_within_their_errors(rhoflow, accuracy, settings):
    rhoflow(*words(rhoflow, accuracy, *PLANE, *settings, "limit.replicates=16"))
    rhoflow(*words(rhoflow, 1e-8, *PLANE, *settings, SPECTRAL, output="grid.h5"))
    particles, grid = read(rhoflow), read(rhoflow, "grid.h5")
    for name in ("loss", "objective", "function", "H_eigenvalues", "K_eigenvalues"):
        difference = abs(particles[f"limit/{name}"] - grid[f"limit/{name}"])
        assert np.all(difference <= 2 * (particles[f"limit/{name}_error"] + grid[f"limit/{name}_error"])), (
            name
        )
        assert difference.max() < 1e-3 * abs(grid[f"limit/{name}"]).max()


@pytest.mark.parametrize("target", ["teacher.activation=abs", "data.formula=abs(x1)"])
def test_the_spectral_solver_takes_any_target_within_its_bars(rhoflow, target):
    """|x1| is two ReLU neurons, for which the solver has closed forms of its own."""
    (rhoflow.folder / "two.csv").write_text("inner_1,inner_2,outer\n1,0,1\n-1,0,1\n")
    rhoflow(*words(rhoflow, 1e-8, *PLANE, SPECTRAL, "teacher.file=two.csv", output="exact.h5"))
    rhoflow(*words(rhoflow, 1e-2, *PLANE, SPECTRAL, "teacher.kind=axes", "teacher.count=1", target))
    found, exact = read(rhoflow), read(rhoflow, "exact.h5")
    for name in ("limit/loss", "limit/function"):
        assert np.all(abs(found[name] - exact[name]) <= found[name + "_error"] + exact[name + "_error"]), name


def test_the_densities_start_uniform_and_give_the_function(rhoflow):
    rhoflow(*words(rhoflow, 1e-8, *PLANE, SPECTRAL, "particles.scale=2"))
    file = read(rhoflow)
    angle, plus, minus = (file[f"density/{name}"] for name in ("angle", "plus", "minus"))
    np.testing.assert_allclose([plus[0], minus[0]], 1 / np.pi, rtol=1e-14)
    features = np.maximum(file["limit/points"] @ [np.cos(angle), np.sin(angle)], 0)
    np.testing.assert_allclose((plus - minus) @ features.T * angle[1], file["limit/function"], atol=2e-4)


def test_h_is_the_gaussian_starts_unless_the_sphere_is_asked_for(rhoflow):
    for start in ("gaussian", "sphere"):
        rhoflow(*words(rhoflow, 1e-2, *PLANE, f"particles.init={start}", output=f"{start}.h5"))
    gaussian, sphere = read(rhoflow, "gaussian.h5"), read(rhoflow, "sphere.h5")
    np.testing.assert_allclose(gaussian["limit/H_eigenvalues"], 2 * sphere["limit/H_eigenvalues"], atol=1e-13)
    with h5py.File(rhoflow.run(*BRIEF, *PLANE, "particles.count=100000")) as wide:
        np.testing.assert_allclose(
            wide["kernels/H_eigenvalues"][-1, :3], gaussian["limit/H_eigenvalues"][-1, :3], rtol=0.04
        )


def test_eigenvalues_past_the_widths_rank_are_not_claimed_to_be_zero(rhoflow):
    rhoflow(*words(rhoflow, 0.1, *PLANE, "output.kernel_points=100", "limit.first_width=32"))
    rhoflow(*words(rhoflow, 1e-6, *PLANE, "output.kernel_points=100", SPECTRAL, output="grid.h5"))
    narrow, truth = read(rhoflow), read(rhoflow, "grid.h5")["limit/K_eigenvalues"][0, 70:]
    assert abs(narrow["limit/K_eigenvalues"][0, 70:]).max() < 1e-3 * truth.min()
    assert np.all(narrow["limit/K_eigenvalues_error"][0, 70:] > truth)


@pytest.mark.parametrize(
    ("settings", "accuracy", "true_width"),
    [
        (("data.samples=inf", "data.dim=2", "solver.until=3"), 1e-4, None),
        (("data.samples=12", "data.labels=random", "solver.until=3", "solver.tolerance=1e-3"), 3e-2, 8192),
    ],
)
def test_the_bars_hold_and_are_not_too_wide(rhoflow, root, monkeypatch, settings, accuracy, true_width):
    monkeypatch.syspath_prepend(root / "bench")
    bench = runpy.run_path(str(root / "bench/limit_coverage.py"))
    problem = bench["Problem"](
        (*settings, "output.kernel_points=12", "limit.first_width=32"), accuracy, true_width
    )
    results = bench["Study"](problem, rhoflow.folder, rhoflow.path).measure(seeds=12)
    assert min(result.coverage for result in results.values()) >= 0.9
    assert results["function"].width < 5


def test_a_density_too_sharp_for_the_grid_stops_the_spectral_solver(rhoflow):
    done = rhoflow(
        *words(rhoflow, 1e-6, SPECTRAL, "solver.until=100", "limit.max_grid=256", case="circle"), status=3
    )
    assert "too sharp for a grid of 256 angles after t = " in done.stderr
    assert list(rhoflow.folder.iterdir()) == []


def test_the_budget_ends_with_the_accuracy_reached_and_continue_goes_on(rhoflow):
    done = rhoflow(*words(rhoflow, 1e-12, *PLANE, "limit.max_seconds=1"), status=3)
    first = read(rhoflow)
    assert first["status"] == b"budget"
    assert f"reached an accuracy of {first['limit/levels/error'][-1]:.3g}" in done.stderr
    rhoflow(*words(rhoflow, first["limit/levels/error"][-1] / 1.2, *PLANE), "--continue")
    second = read(rhoflow)
    assert second["status"] == b"finished"
    kept = len(first["limit/levels/seconds"]) - 1
    np.testing.assert_array_equal(second["limit/levels/seconds"][:kept], first["limit/levels/seconds"][:kept])


def test_a_signal_keeps_the_last_level(rhoflow):
    with rhoflow.start(*words(rhoflow, 1e-12, *PLANE)) as process:
        next(line for line in process.stderr if line.startswith("  error"))
        process.send_signal(signal.SIGTERM)
        assert "--continue" in process.stderr.read()
    assert process.returncode == 128 + signal.SIGTERM
    assert read(rhoflow)["status"] == b"interrupted"


@pytest.mark.parametrize("method", ["auto", "spectral"])
def test_an_existing_file_is_kept_unless_forced_or_the_same(rhoflow, method):
    same = words(rhoflow, 1e-3, *PLANE, f"solver.method={method}")
    rhoflow(*same)
    before = (rhoflow.folder / "out.h5").read_bytes()
    assert "--force" in rhoflow(*same, status=2).stderr
    other = [*same, "--set", "flow.weight_decay=0.5"]
    assert "flow.weight_decay is 0 there" in rhoflow(*other, "--continue", status=2).stderr
    rhoflow(*same, "--continue")
    assert (rhoflow.folder / "out.h5").read_bytes() == before
    rhoflow(*other, "--force")
    assert b"weight_decay = 0.5" in read(rhoflow)["config"]


@pytest.mark.parametrize(
    ("kept", "dropped"),
    [
        ("network.kind=two-layer", "particles.outer=sign"),
        ("network.kind=perceptron", "network.hidden=[1, 1]"),
        ("seed=0", "network.kind=resnet"),
    ],
)
def test_continue_sees_a_key_that_was_dropped(rhoflow, kept, dropped):
    keys = ("data.samples=4", "solver.until=0.01", "flow.activation=tanh", "limit.first_width=32", kept)
    rhoflow(*words(rhoflow, 1, *keys, dropped))
    refusal = rhoflow(*words(rhoflow, 1, *keys), "--continue", status=2).stderr
    assert f"different run ({dropped.partition('=')[0]} is" in refusal


def test_continue_sees_changed_data_and_a_file_that_is_not_a_limit(rhoflow):
    teacher = rhoflow.folder / "teacher.csv"
    teacher.write_text("inner_1,inner_2,outer\n1,0,1\n")
    line = [*words(rhoflow, 1e-3, *PLANE, f"teacher.file={teacher}"), "--continue"]
    rhoflow(*line)
    teacher.write_text("inner_1,inner_2,outer\n0,1,1\n")
    assert "its data differs" in rhoflow(*line, status=2).stderr
    (rhoflow.folder / "out.h5").unlink()
    rhoflow.run(*BRIEF, *PLANE)
    assert "not a limit" in rhoflow(*line, status=2).stderr


@pytest.mark.parametrize(
    ("accuracy", "settings", "cause"),
    [
        (0, (), "--accuracy"),
        ("nan", (), "--accuracy"),
        (0.1, ("particles.file=start.csv",), "particles.file"),
        (0.1, (SPECTRAL, *PLANE, "solver.until=stationary"), "solver.until"),
        (0.1, (SPECTRAL, *PLANE, "particles.outer=sign"), "particles.outer"),
        (0.1, ("output.kernel_points=0",), "output.kernel_points"),
        (0.1, ("output.max_gigabytes=1e-6",), "output.max_gigabytes"),
        (0.1, (SPECTRAL,), "data.samples = inf"),
        (0.1, (SPECTRAL, "data.samples=inf"), "dimension 2"),
        (0.1, (SPECTRAL, *PLANE, "flow.train=inner"), "flow.train"),
    ],
)
def test_a_run_without_a_limit_is_refused_by_name(rhoflow, accuracy, settings, cause):
    assert cause in rhoflow(*words(rhoflow, accuracy, *settings), status=2).stderr.splitlines()[-1]
    assert not (rhoflow.folder / "out.h5").exists()


def test_run_sends_the_spectral_method_to_limit(rhoflow):
    assert "limit command" in rhoflow(*rhoflow.run_words(*PLANE, SPECTRAL), status=2).stderr
    assert not (rhoflow.folder / "out.h5").exists()


def test_replicates_that_all_miss_a_narrow_set_of_directions_are_not_taken_for_the_truth(rhoflow):
    """Runs of width 4096 to 65,536 all end at the true loss, and those of width 256 or less at 0.1407."""
    settings = "limit.first_width=32", "limit.replicates=4", "solver.tolerance=1e-3", "output.kernel_frames=0"
    rhoflow(*words(rhoflow, 0.5, *settings, case="limit-bar"))
    file = read(rhoflow)
    assert file["limit/levels/width"][-1] <= 256
    assert file["limit/loss"][-1] > 0.14
    assert abs(file["limit/loss"][-1] - 0.136167079) <= file["limit/loss_error"][-1] < 0.05


def test_the_accuracy_holds_at_fresh_points_once_the_rows_are_fitted(rhoflow):
    settings = "data.samples=6", "data.dim=4", "output.times=[1000]", "solver.until=2000"
    settings += "solver.tolerance=1e-3", "data.test_samples=0", "output.kernel_frames=0"
    line = ["limit", *rhoflow.run_words(*settings, "limit.first_width=32")[1:], "--accuracy", 0.02]
    rhoflow(*line)
    file = read(rhoflow)
    wide = rhoflow.run(*settings, "particles.init=quadrature", "particles.count=8192", output="wide.h5")
    with h5py.File(wide) as run:
        features = np.maximum(run["measure/inner"][:] @ file["limit/fresh_points"].T, 0)
        truth = np.einsum("tj,tjp->tp", run["measure/outer"][:] * run["measure/mass"][:], features)

    def size(errors):
        return np.sqrt(np.mean(errors**2, axis=1).max() / (2 * file["limit/loss"][0]))

    assert file["limit/levels/error"][-1] == pytest.approx(size(file["limit/fresh_function_error"]))
    assert size(file["limit/function_error"]) < 0.1 * file["limit/levels/error"][-1]
    assert size(file["limit/fresh_function"] - truth) < file["limit/levels/error"][-1] <= 0.02


def test_the_whole_cost_is_forecast(rhoflow):
    said = rhoflow(*words(rhoflow, 1e-7, *PLANE, "limit.first_width=32")).stderr
    plans = re.findall(r"about (\S+) s, and about (\S+) s in all to reach the accuracy", said)
    assert float(plans[0][1]) > 3 * float(plans[0][0])


def test_a_first_level_that_cannot_finish_is_not_started(rhoflow):
    settings = "data.samples=inf", "limit.first_width=1000000", "limit.max_seconds=300"
    said = rhoflow(*words(rhoflow, 0.1, *settings), status=3).stderr
    assert "width 1048576 would take about" in said
    assert "limit.first_width" in said
