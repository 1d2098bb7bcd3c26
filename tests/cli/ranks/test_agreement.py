"""Runs under mpirun against the same runs on one process. Every dataset is compared."""

import numpy as np
import pytest
from breakage import REFINED
from outputs import datasets, info

pytestmark = pytest.mark.usefixtures("with_mpi")

SMALL = ["particles.count=23", "output.kernel_points=30", "output.frames=4"]
# Frames this close, at this tolerance, are each one step apart.
FIXED = ["solver.until=0.02", "output.times=[0.004, 0.008, 0.012, 0.016]", "solver.tolerance=0.01"]
STEPS = ["solver.step=0.05", "solver.until=1"]
POPULATION = ["data.samples=inf", "solver.method=euler", *STEPS]
SAME_STEPS = {
    "characteristics": ["solver.method=characteristics", "data.samples=300", *FIXED],
    "dopri5": ["solver.method=dopri5", "data.test_samples=9", *FIXED],
    "bosh3": ["solver.method=bosh3", "particles.init=quadrature", "particles.count=22", *FIXED],
    "implicit": ["solver.method=implicit", "flow.activation=tanh", *FIXED],
    "span and rates": [
        "data.samples=8",
        "data.dim=40",
        "flow.outer_rate=2",
        "output.linearised=true",
        *FIXED,
    ],
    "logistic adam": ["solver.method=adam", "flow.loss=logistic", "flow.path_penalty=0.01", *STEPS],
    "smooth langevin": [
        "flow.activation=tanh",
        "flow.temperature=0.01",
        "particles.paired=true",
        "particles.count=22",
        *STEPS,
    ],
    "population": [*POPULATION, "particles.init=teacher", "flow.weight_decay=0.01"],
    "circle": [
        *POPULATION,
        "data.dim=2",
        "teacher.hermite=[2]",
        "particles.init=quadrature",
        "particles.count=22",
    ],
    "smooth population": [
        *POPULATION,
        "flow.activation=z*tanh(z)",
        "data.bias=true",
        "teacher.activation=abs",
    ],
    "leaky characteristics": ["solver.method=characteristics", "flow.activation=leaky-relu", *FIXED],
    "biased population": [*POPULATION, "data.bias=true", "data.noise=0.1", "data.dim=1"],
}


def assert_agree(path, reference, accuracy):
    ours, theirs = datasets(path), datasets(reference)
    assert ours.keys() == theirs.keys()
    for name in theirs.keys() - {"integrity/checksum", "solver/reason"}:
        expected = np.asarray(theirs[name])
        if expected.dtype.kind != "f":
            np.testing.assert_array_equal(ours[name], expected, err_msg=name)
            continue
        size = np.abs(expected[np.isfinite(expected)]).max(initial=1e-3)
        np.testing.assert_allclose(ours[name], expected, rtol=0, atol=accuracy * size, err_msg=name)


def small(settings):
    return [*(SMALL[:-1] if FIXED[1] in settings else SMALL), *settings]


@pytest.mark.parametrize("name", SAME_STEPS)
def test_the_same_steps_give_the_same_file(rhoflow, name):
    settings = small(SAME_STEPS[name])
    serial = rhoflow.run(*settings, output="serial.h5")
    for ranks in (1, 2, 3) if name in ("characteristics", "dopri5") else (3,):
        assert_agree(rhoflow.on(ranks).run(*settings, output=f"{ranks}.h5"), serial, 1e-10)
    # It recomputes every record, and the checksum, on one process.
    assert "datasets match" in rhoflow("verify", "3.h5").stdout


@pytest.mark.parametrize("name", ["characteristics", "bosh3", "span and rates", "logistic adam", "circle"])
def test_fewer_particles_than_ranks(rhoflow, name):
    settings = small([*SAME_STEPS[name], "particles.count=2"])
    assert_agree(rhoflow.on(3).run(*settings), rhoflow.run(*settings, output="serial.h5"), 1e-10)


@pytest.mark.parametrize("case, ranks", [("random-labels", 3), ("unbalanced", 2)])
def test_known_answers(rhoflow, root, case, ranks):
    output = rhoflow.on(ranks).run("solver.tolerance=1e-5", "output.frames=3", case=case)
    expected = np.loadtxt(root / "tests/cases" / case / "expected-function.csv", skiprows=1)
    assert np.linalg.norm(datasets(output)["function/train"][-1] - expected) < 1e-4 * np.linalg.norm(expected)
    rhoflow("verify", output)


def test_one_particle_comes_to_rest(rhoflow):
    rhoflow.on(2).run("solver.until=stationary", case="slide")
    assert info(rhoflow)["status"] == "stationary"
    assert info(rhoflow)["diagnostics"]["loss"] == pytest.approx(2.25, abs=1e-9)


def test_a_stiff_population_run(rhoflow):
    settings = [*SMALL, "data.samples=inf", "solver.method=rkc", "solver.until=300", "solver.tolerance=1e-6"]
    losses = [
        datasets(program.run(*settings, output=name))["diagnostics/loss"]
        for program, name in ((rhoflow, "serial.h5"), (rhoflow.on(2), "shared.h5"))
    ]
    np.testing.assert_allclose(*losses, atol=1e-5)


def test_a_sweep_writes_the_same_files(rhoflow):
    words = ["sweep", *rhoflow.run_words(*SMALL, "solver.until=2")[1:], "--over", "seed=1,2,3,4"]
    del words[2:4]
    rhoflow(*words, "-o", "serial")
    assert "4 of 4 members complete, 0 of them" in rhoflow.on(3)(*words, "-o", "shared").stdout
    assert "4 of them from before" in rhoflow.on(2)(*words, "-o", "shared").stdout
    serial, shared = (
        {path.name: path.read_bytes() for path in (rhoflow.folder / name).iterdir()}
        for name in ("serial", "shared")
    )
    assert len(serial) == 5 and shared == serial


def test_a_sweep_of_limits_has_the_same_table(rhoflow, root):
    words = [
        "sweep",
        root / "examples/escape.toml",
        "--limit",
        "--accuracy",
        0.1,
        "--over",
        "data.dim=8,16,32",
    ]
    words += ["--set", "solver.until=1", "--set", "output.frames=3"]
    rhoflow(*words, "-o", "serial")
    assert "3 of 3 members complete, 0 of them" in rhoflow.on(2)(*words, "-o", "shared").stdout
    serial, shared = ((rhoflow.folder / name / "summary.csv").read_text() for name in ("serial", "shared"))
    assert shared == serial


def test_a_limit_has_the_same_numbers(rhoflow, root):
    words = ["limit", root / "tests/cases/circle/run.toml", "--accuracy", "1e-3"]
    rhoflow(*words, "-o", "serial.h5")
    assert rhoflow.on(3)(*words, "-o", "shared.h5").stdout.count("written to") == 1
    serial, shared = (datasets(rhoflow.folder / name) for name in ("serial.h5", "shared.h5"))
    for name in ("limit/loss", "limit/function", "limit/function_error"):
        np.testing.assert_array_equal(shared[name], serial[name])


def test_refinement_and_rest_work_over_ranks(rhoflow):
    settings = [*REFINED, "output.kernel_points=4", "solver.until=stationary"]
    shared, alone = (
        datasets(rhoflow.on(2).run(*settings)),
        datasets(rhoflow.run(*settings, output="alone.h5")),
    )
    assert shared["status"] == b"stationary" and shared["solver/tolerance"] < 1e-5
    np.testing.assert_allclose(shared["function/train"][-1], alone["function/train"][-1], atol=2e-4)
