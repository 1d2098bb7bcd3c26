"""Perceptrons and ResNets with solver.device = "gpu", against the same runs on the CPU."""

import numpy as np
import pytest
from outputs import datasets

GPU = "solver.device=gpu"
SMALL = ["data.samples=13", "data.dim=3", "data.test_samples=5", "output.frames=2", "output.kernel_points=5"]
STEPS = ["solver.method=euler", "solver.step=0.1", "solver.until=0.3"]
PERCEPTRON = ["network.hidden=[7, 5]", "network.bias=0.5"]
RESNET = ["network.kind=resnet", "network.blocks=2", "particles.count=3"]
ADAPTIVE = ["flow.activation=tanh", "solver.tolerance=1e-3", "solver.until=0.2"]
CASES = {
    "decay": [*PERCEPTRON, *STEPS, "flow.weight_decay=0.1"],
    "adam": [*PERCEPTRON, *STEPS, "solver.method=adam", "flow.activation=gelu", "flow.loss=logistic"],
    "batches": [*RESNET, *STEPS, "solver.method=sgd", "solver.batch=3", "solver.momentum=0.5"],
    "noise": [*PERCEPTRON, *STEPS, "flow.temperature=0.1/(1+t)", "flow.train=inner", "flow.inner_rate=2"],
    "written": [*RESNET, *STEPS, "flow.loss=log(cosh(r))", "solver.schedule=1/(1+t)", "flow.temperature=0.1"],
    "adaptive": [*RESNET, *ADAPTIVE],
    "ones": ["network.hidden=[1, 1]", "data.samples=1", "data.dim=1", "flow.activation=z^2", *STEPS],
    "long arrays": ["network.hidden=[150, 130]", "output.kernel_points=0", "flow.activation=erf", *STEPS],
}


@pytest.mark.parametrize("name", CASES)
def test_a_run_is_the_cpus(gpu, rhoflow, agree, name):
    agree(gpu.run(*SMALL, *CASES[name], GPU), rhoflow.run(*SMALL, *CASES[name], output="cpu.h5"))
    if hasattr(gpu, "reports"):
        assert gpu.reports()[0]["launches"] > 50


@pytest.mark.usefixtures("with_mpi")
def test_ranks_share_rows_of_several_classes(gpu, rhoflow, agree):
    (gpu.folder / "rows.csv").write_text("a,b,kind\n1,2,oak\n-1,0.5,ash\n0,1,elm\n2,-1,oak\n0.5,0,elm\n")
    # A batch of one row leaves a rank with none.
    keys = ["data.file=rows.csv", "data.target=kind", "flow.loss=softmax", "output.frames=2", *PERCEPTRON]
    keys += [*STEPS, "solver.method=sgd", "solver.batch=1", "flow.weight_decay=0.1"]
    agree(gpu.on(2).run(*keys, GPU), rhoflow.run(*keys, output="cpu.h5"))


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (("STAND_IN_BYTES", "2e4"), "of the GPU's memory"),
        (("STAND_IN_SKEW", "1.000001"), "cannot be trusted"),
    ],
)
def test_a_small_or_wrong_gpu_is_refused(stand_in, monkeypatch, fault, words):
    monkeypatch.setenv(*fault)
    assert words in stand_in(*stand_in.run_words(*SMALL, *CASES["decay"], GPU), status=2).stderr
    assert not list(stand_in.folder.glob("*.h5*"))


def test_a_failure_keeps_the_frames_and_resumes_to_the_bit(stand_in, monkeypatch):
    keys = [*SMALL, *CASES["adam"], "output.frames=5", "solver.until=0.8", GPU]
    unbroken = datasets(stand_in.run(*keys, output="unbroken.h5"))
    with monkeypatch.context() as patch:
        patch.setenv("STAND_IN_LIFE", str(0.6 * stand_in.reports()[0]["launches"]))
        assert datasets(stand_in.run(*keys, status=3))["status"] == b"failed"
    stand_in("resume", "out.h5")
    np.testing.assert_equal(datasets(stand_in.folder / "out.h5"), unbroken)


def test_limits(gpu, rhoflow, agree):
    (gpu.folder / "run.toml").write_text(
        "data = {samples = 3, dim = 1, test_samples = 0}\n"
        'solver = {method = "euler", step = 0.1, until = 0.1}\n'
        'output = {frames = 2, kernel_points = 2}\nnetwork.hidden = [1]\nflow.activation = "tanh"\n'
    )
    words = ["limit", "run.toml", "--accuracy", 0.3]
    gpu(*words, "--set", GPU, "-o", "gpu.h5")
    rhoflow(*words, "-o", "cpu.h5")
    agree(gpu.folder / "gpu.h5", gpu.folder / "cpu.h5", 1e-8, but=["limit/levels/seconds"])
    if hasattr(gpu, "reports"):
        assert gpu.reports()[0]["launches"] > 100
    refusal = rhoflow(*words, "--set", GPU, "--set", "network.parameterisation=ntk", status=2).stderr
    assert 'solver.device = "gpu" does not go with' in refusal
