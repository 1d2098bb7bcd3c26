"""The characteristics solver on the GPU, against the CPU."""

import numpy as np
import pytest
from outputs import datasets

GPU = "solver.device=gpu"
EXACT = ["solver.method=characteristics", "output.kernel_points=9", "solver.check=false"]
# Every step ends on a frame, so both devices take the same ones.
SAME_STEPS = [
    *EXACT,
    "output.times=[0.02, 0.06, 0.14]",
    "solver.until=0.3",
    "solver.tolerance=0.1",
]

FLOWS = {
    "two dimensions": ["data.dim=2", "data.samples=7", "particles.count=67"],
    "many sliding": ["data.dim=3", "data.samples=9", "particles.count=331", "flow.weight_decay=0.1"],
    # Each dimension has kernels of its own.
    **{f"{d} dimensions": [f"data.dim={d}", "data.samples=5", "particles.count=9"] for d in range(4, 12)},
    "the last dimension": ["data.dim=12", "data.samples=71", "particles.count=33", "particles.scale=0.3"],
    "beyond it": ["data.dim=13", "data.samples=9", "particles.count=5"],
    "one particle and one row": ["data.dim=4", "data.samples=1", "particles.count=1"],
    "a leak and rates": ["flow.activation=leaky-relu", "flow.inner_rate=2", "particles.count=45"],
    "unbalanced and logistic": ["particles.outer=gaussian", "flow.loss=logistic", "particles.count=45"],
    "a frozen layer": ["flow.train=inner", "particles.count=11"],
}


@pytest.mark.parametrize("name", FLOWS)
def test_sweeps_are_the_cpus(gpu, rhoflow, agree, name):
    settings = [*SAME_STEPS, *FLOWS[name]]
    agree(gpu.run(*settings, GPU, output="gpu.h5"), rhoflow.run(*settings))


def test_zero_and_parallel_rows_and_particles(gpu, rhoflow, agree, degenerate):
    settings = [*SAME_STEPS, "data.file=rows.csv", degenerate]
    agree(gpu.run(*settings, GPU, output="gpu.h5"), rhoflow.run(*settings))


def test_random_labels_reach_their_known_function(gpu, root):
    settings = [EXACT[0], "solver.tolerance=1e-3", "output.frames=2", "output.kernel_points=3", GPU]
    found = datasets(gpu.run(*settings, case="random-labels"))
    expected = np.loadtxt(root / "tests/cases/random-labels/expected-function.csv", skiprows=1)
    assert np.linalg.norm(found["function/train"][-1] - expected) < 2e-3 * np.linalg.norm(expected)
    assert found["diagnostics/kinks"][-1] > 1 and 0 < found["diagnostics/error"][-1] < 1e-2


def test_only_the_few_that_meet_a_kink_come_to_the_host(stand_in):
    settings = [*EXACT, GPU, "particles.count=1000", "data.samples=9", "output.frames=2", "solver.until=1"]
    sweeps = [
        datasets(stand_in.run(*settings, f"solver.tolerance={each}", output=f"{each}.h5"))[
            "solver/evaluations"
        ][-1]
        for each in (1e-2, 1e-5)
    ]
    few, many = stand_in.reports()
    assert sweeps[1] > sweeps[0] + 50
    assert many["out"] - few["out"] < 0.1 * (sweeps[1] - sweeps[0]) * 1000 * 7 * 8


@pytest.mark.usefixtures("with_mpi")
def test_ranks_share_the_particles(stand_in, rhoflow, agree):
    settings = [*SAME_STEPS, *FLOWS["two dimensions"]]
    agree(stand_in.on(2).run(*settings, GPU, output="gpu.h5"), rhoflow.run(*settings))


def test_a_wrong_sweep_stops_the_run(stand_in, monkeypatch):
    monkeypatch.setenv("STAND_IN_SKEW", "1.000001")
    assert (
        "the GPU's particle motion differs"
        in stand_in(*stand_in.run_words(*SAME_STEPS, GPU), status=2).stderr
    )
