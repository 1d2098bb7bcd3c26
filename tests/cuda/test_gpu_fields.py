"""The general steppers and the fields on the GPU, against the CPU."""

import numpy as np
import pytest
from outputs import datasets

GPU = "solver.device=gpu"
SMALL = ["particles.count=37", "output.frames=2", "output.kernel_points=7", "solver.until=0.5"]
FIXED = [*SMALL, "solver.method=euler", "solver.step=0.1"]
POPULATION = ["data.samples=inf", "data.labels=teacher"]
FEW_NEURONS = [*POPULATION, "data.dim=3", "particles.count=9", "solver.until=0.2", "output.frames=2"]

AT_A_FIXED_STEP = {
    "one of everything": ["particles.count=1", "data.dim=1", "data.samples=1"],
    "shared sums": ["particles.count=1113", "data.dim=3", "data.samples=71", "flow.weight_decay=0.1"],
    "the last fused dimension": [
        "data.dim=16",
        "data.samples=13",
        "flow.inner_rate=2",
        "flow.outer_rate=0.3",
    ],
    "cuBLAS": ["data.dim=67", "data.samples=33", "data.test_samples=5", "flow.train=inner"],
    "logistic": ["flow.loss=logistic", "data.bias=true", "flow.train=outer"],
    "population": [*POPULATION, "data.dim=5", "data.noise=0.2", "particles.count=131"],
    "population in one dimension": [*POPULATION, "data.dim=1"],
    "population in the last fused dimension": [*POPULATION, "data.dim=16"],
    "population by cuBLAS": [*POPULATION, "data.dim=19"],
    "population with tanh": [*FEW_NEURONS, "flow.activation=tanh", "teacher.activation=erf"],
    "population with a bias": [*FEW_NEURONS, "data.bias=true"],
    "population with a Hermite teacher": [*FEW_NEURONS, "flow.activation=abs", "teacher.hermite=[2, 3]"],
    "momentum": ["solver.method=sgd", "solver.batch=7", "solver.momentum=0.8"],
    "adam on fresh batches": [*POPULATION, "solver.method=adam", "solver.batch=9", "flow.outer_rate=3"],
    "the host's steps": ["flow.spherical=true", "flow.temperature=1e-3", "flow.path_penalty=0.01"],
    **{
        name: [f"flow.activation={name}", "particles.scale=2"]
        for name in [
            "leaky-relu",
            "abs",
            "tanh",
            "erf",
            "sigmoid",
            "softplus",
            "gelu",
            "silu",
            "blob",
            "sin(z)",
        ]
    },
}


@pytest.mark.parametrize("name", AT_A_FIXED_STEP)
def test_fixed_steps_are_the_cpus(gpu, rhoflow, agree, name):
    settings = [*FIXED, *AT_A_FIXED_STEP[name]]
    agree(gpu.run(*settings, GPU, output="gpu.h5"), rhoflow.run(*settings))


@pytest.mark.parametrize("rows", [["data.file=rows.csv"], [*POPULATION, "data.dim=3"]])
def test_zero_and_parallel_rows_and_particles(gpu, rhoflow, agree, degenerate, rows):
    settings = [*FIXED[1:], *rows, degenerate]
    agree(gpu.run(*settings, GPU, output="gpu.h5"), rhoflow.run(*settings))


@pytest.mark.parametrize("method", ["dopri5", "bosh3", "rkc"])
def test_adaptive_methods_take_the_cpus_steps(gpu, rhoflow, agree, method):
    settings = [*SMALL, "flow.activation=tanh", f"solver.method={method}", "solver.tolerance=1e-4"]
    # The rounding in an error estimate changes the next step a little.
    agree(gpu.run(*settings, GPU, output="gpu.h5"), rhoflow.run(*settings), 1e-6)


def test_the_state_comes_to_the_host_only_for_frames(stand_in):
    settings = [*FIXED, GPU, "particles.count=1000", "data.samples=5"]
    for steps in (1, 21):
        stand_in.run(*settings, f"solver.step={0.5 / steps}", output=f"{steps}.h5")
    few, many = stand_in.reports()
    assert many["launches"] > few["launches"] + 40 and many["left"] == 0
    assert many["in"] + many["out"] - few["in"] - few["out"] < 1000 * 6 * 8


@pytest.mark.parametrize("model", [[], ["network.kind=resnet", "network.blocks=3", "particles.count=2"]])
def test_a_step_on_a_batch_uploads_no_table_and_counts_no_memory(stand_in, model):
    settings = [*SMALL, *model, GPU, "solver.method=sgd", "solver.batch=3", "flow.activation=sin(z)"]
    for steps in (1, 11):
        stand_in.run(*settings, f"solver.step={0.5 / steps}", output=f"{steps}.h5")
    few, many = stand_in.reports()
    assert many["launches"] > few["launches"] + 40 and many["left"] == 0
    # Each step brings three rows of five inputs, and their residuals.
    assert many["in"] - few["in"] <= 10 * 3 * 6 * 8
    assert many["counts"] == few["counts"]


@pytest.mark.usefixtures("with_mpi")
def test_each_rank_takes_a_device(stand_in, rhoflow, agree):
    agree(stand_in.on(2).run(*FIXED, *POPULATION, GPU, output="gpu.h5"), rhoflow.run(*FIXED, *POPULATION))
    assert sorted(report["place"] for report in stand_in.reports() if report["launches"] > 0) == [0, 1]


@pytest.mark.usefixtures("with_mpi")
def test_a_rank_without_particles_is_refused(stand_in):
    ranks = stand_in.on(2)
    refusal = ranks(*ranks.run_words(*FIXED, GPU, "particles.count=1"), status=2).stderr
    assert "each GPU needs a particle, and there are 1 for 2 ranks" in refusal


def test_threads_change_no_bit(gpu):
    settings = [*SMALL, GPU, "particles.count=900", "solver.method=characteristics", "solver.tolerance=0.01"]
    for threads in (1, 2):
        gpu(*gpu.run_words(*settings, output=f"{threads}.h5"), "--threads", threads)
    np.testing.assert_equal(datasets(gpu.folder / "1.h5"), datasets(gpu.folder / "2.h5"))
