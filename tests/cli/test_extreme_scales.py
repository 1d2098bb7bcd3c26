"""Runs whose clock, weights or residuals span many decades."""

import h5py
import numpy as np
import pytest

BRIEF = ("output.kernel_points=2", "output.frames=6")


def last_function(path, inputs=None):
    with h5py.File(path) as file:
        inputs = file["data/inputs"][:] if inputs is None else inputs
        weights = file["measure/mass"][:] * file["measure/outer"][-1]
        return np.maximum(inputs @ file["measure/inner"][-1].T, 0) @ weights


def test_an_extension_may_begin_with_steps_that_the_clock_cannot_show(rhoflow):
    rows = np.random.default_rng(0).normal([3000, 0, 20], [500, 1, 5], size=(4, 3))
    np.savetxt(rhoflow.folder / "rows.csv", rows, delimiter=",")
    settings = *BRIEF, "data.file=rows.csv", "particles.count=12", "particles.scale=0.01"
    extended = rhoflow.run(*settings, "solver.until=1e5")
    rhoflow("resume", extended, "--until", 3e5)
    direct = rhoflow.run(*settings, "solver.until=3e5", output="direct.h5")
    np.testing.assert_allclose(last_function(extended), last_function(direct), rtol=1e-4)


@pytest.mark.parametrize("decay", [0, 0.01])
def test_huge_starts_finish_as_multiples_of_a_large_one(rhoflow, decay):
    """The target is negligible beside such starts, so by homogeneity they follow one path."""
    points, functions = np.random.default_rng(0).normal(size=(50, 5)), []
    for scale in (1e4, 3e4, 1e5, 1e6):
        settings = *BRIEF, "particles.count=20", f"particles.scale={scale}", f"flow.weight_decay={decay}"
        path = rhoflow.run(*settings, "solver.check=false", output=f"{scale}.h5")
        functions.append(last_function(path, points) / scale**2)
        with h5py.File(path) as file:
            assert file["solver/steps"][-1] < 5000
            assert abs(last_function(path) - file["data/targets"]).max() < 1e-13 * scale**2
    for function in functions[1:]:
        assert np.linalg.norm(function - functions[0]) < 1e-3 * np.linalg.norm(functions[0])


@pytest.mark.parametrize("extra", [[[-1, 0.01, 0.01, 1]], [[0, 0, 0, -1], [-2, 0.1, 0, -1]]])
def test_rows_that_no_particle_reaches_only_slow_the_logistic_clock(rhoflow, root, extra):
    alive = np.loadtxt(root / "tests/cases/dead-row/alive.csv", delimiter=",")
    margins = []
    for rows in (alive, np.r_[alive, extra]):
        np.savetxt(rhoflow.folder / "rows.csv", rows, delimiter=",")
        settings = *BRIEF, "data.file=rows.csv", f"solver.until={1e16 * len(rows) / 13}"
        path = rhoflow.run(*settings, case="dead-row", output=f"{len(rows)}.h5")
        margins.append(alive[:, 3] * last_function(path, alive[:, :3]))
    assert margins[1].min() == pytest.approx(36.985, abs=2e-3)
    np.testing.assert_allclose(margins[1], margins[0], rtol=1e-4)


@pytest.mark.parametrize(("step", "count", "until"), [(0.1, 7, 0.7), (0.3, 3, 0.9)])
def test_a_last_time_within_rounding_of_the_end_is_the_end(rhoflow, step, count, until):
    times = [step * k for k in range(count + 1)]
    assert times[-1] != until
    settings = "particles.count=4", "output.kernel_points=2", f"output.times={times}"
    with h5py.File(rhoflow.run(*settings, f"solver.until={until}")) as file:
        assert file["time"][:].tolist() == [*times[:-1], until]
    words = rhoflow.run_words(*settings, f"solver.until={until - 1e-9}", output="short.h5")
    assert "past solver.until" in rhoflow(*words, status=2).stderr


MOST = {"particles.count": 10**9, "network.blocks": 10**5, "network.state_dim": 10**6, "data.dim": 10**6}
MOST |= {"data.samples": 10**8, "data.test_samples": 10**8, "teacher.count": 10**9, "solver.batch": 10**8}


@pytest.mark.parametrize(
    ("settings", "largest"),
    [
        (["network.kind=resnet", "network.state_dim=50000"], ["network.blocks", "particles.count"]),
        (["network.kind=resnet"], ["network.blocks", "particles.count", "network.state_dim"]),
        (["network.kind=resnet"], ["network.blocks", "network.state_dim"]),
        # 2⁶⁴ weights, which an Index would take for none.
        (
            [
                "network.kind=resnet",
                "network.blocks=65536",
                "particles.count=536870912",
                "network.state_dim=262144",
            ],
            [],
        ),
        ([f"network.hidden={[10**6] * 2000}"], []),
        (
            ["network.kind=perceptron", "data.samples=1", "data.test_samples=0", "data.dim=1e4"],
            ["particles.count"],
        ),
        (["data.labels=random"], ["particles.count", "data.dim", "data.samples", "data.test_samples"]),
        (["data.samples=inf"], ["particles.count", "data.dim", "teacher.count"]),
        (
            [
                "solver.method=sgd",
                "solver.step=1",
                "solver.sampling=fresh",
                "data.dim=1e4",
                "particles.count=2",
                "data.test_samples=0",
            ],
            ["solver.batch"],
        ),
    ],
)
def test_sizes_beyond_any_memory_are_refused(rhoflow, settings, largest):
    words = rhoflow.run_words(*settings, *(f"{key}={MOST[key]}" for key in largest))
    assert "B of memory" in rhoflow(*words, status=2).stderr


@pytest.mark.parametrize(
    "settings",
    [
        ["solver.method=euler", "solver.step=1e-300"],
        ["solver.method=euler", "solver.step=1e-20", "solver.until=stationary", "flow.activation=tanh"],
        ["solver.method=sgd", "solver.step=0.1", "solver.until=1e300", "output.times=[1]"],
        ["solver.method=adam", "solver.step=5e-324", "network.hidden=[3]"],
        ["flow.temperature=0.1", "solver.step=1e-15"],
    ],
)
def test_steps_without_end_are_refused(rhoflow, settings):
    assert "over 1e+13 steps" in rhoflow(*rhoflow.run_words(*settings), status=2).stderr
    assert not (rhoflow.folder / "out.h5").exists()


def test_an_extension_without_end_is_refused_and_loses_nothing(rhoflow):
    output = rhoflow.run(
        *BRIEF, "particles.count=4", "solver.method=euler", "solver.step=1e-300", "solver.until=1e-298"
    )
    before = output.read_bytes()
    assert "over 1e+13 steps" in rhoflow("resume", output, "--until", 1, status=2).stderr
    assert output.read_bytes() == before
