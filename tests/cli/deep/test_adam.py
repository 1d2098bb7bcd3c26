"""Adam's steps in each parameterisation: their rule, their effect at any width, and that of an older run."""

import tarfile

import numpy as np
import pytest
from deep.reference import Stored
from numpy.testing import assert_allclose
from outputs import datasets

ADAM = ("solver.method=adam", "solver.step=0.01", "flow.activation=tanh")
WIDTHS = (64, 256, 2048)


def adam(run, steps, scales=1):
    """Kingma and Ba's, on the weights divided by their scales."""
    weights, mean, square = run.weights(0), 0, 0
    for step in range(1, steps + 1):
        velocity = run.velocity(weights) / scales
        mean = 0.9 * mean + 0.1 * velocity
        square = 0.999 * square + 0.001 * velocity**2
        spread = np.sqrt(square / (1 - 0.999**step)) + run.keys["solver"]["epsilon"]
        weights = weights + 0.01 * scales * mean / (1 - 0.9**step) / spread
    return weights


@pytest.mark.parametrize(
    ("parameterisation", "scales"),
    [
        ("standard", [1] * 6),
        ("ntk", [1] * 6),
        ("maximal-update", [0.5, 0.5, 0.5 / 2, 0.5, 0.5, 0.5 * 3]),
        ("mean-field", [1, 1, 1, 2, 1, 3]),
    ],
)
def test_the_steps_are_those_of_the_manual(deep, parameterisation, scales):
    keys = ["network.hidden=[4, 9]", "network.bias=0.7", "network.richness=0.5", "flow.weight_decay=0.1"]
    run = deep(
        *ADAM,
        *keys,
        f"network.parameterisation={parameterisation}",
        "solver.epsilon=0.01",
        "solver.until=0.05",
    )
    assert_allclose(run["network/adam_scales"], scales)
    assert_allclose(run.weights(-1), adam(run, 5, np.repeat(scales, run.sizes)), atol=1e-12, rtol=0)


def effects(run):
    """The root mean square change in each layer's h that its own W has caused, and that its own b has."""
    signal, found = run.inputs, []
    for k, (c, beta) in enumerate(
        zip(run["network/multipliers"], run["network/bias_multipliers"], strict=True)
    ):
        weights, biases = run[f"layers/{k + 1}/weights"], run[f"layers/{k + 1}/biases"]
        found += [c * signal @ (weights[-1] - weights[0]).T, beta * (biases[-1] - biases[0])]
        signal = np.tanh(c * signal @ weights[0].T + beta * biases[0])
    return [np.sqrt(np.mean(change**2)) for change in found]


THREE_STEPS = (*ADAM, "solver.until=0.03", "output.frames=2", "output.kernel_frames=2")


# A large epsilon outweighs the gradient, so that the steps are small unless it too is scaled.
@pytest.mark.parametrize(
    ("parameterisation", "epsilon", "widths"),
    [("maximal-update", 1e-8, WIDTHS), ("maximal-update", 1, (64, 512)), ("mean-field", 1e-8, WIDTHS)],
)
def test_each_layers_update_does_not_depend_on_the_width(deep, parameterisation, epsilon, widths):
    keys = [f"network.parameterisation={parameterisation}", "network.bias=0.5", f"solver.epsilon={epsilon}"]
    found = [effects(deep(*THREE_STEPS, *keys, f"network.hidden=[{m}, {m}]")) for m in widths]
    # Without the scales, some would change by the root of the widths' ratio.
    assert (np.max(found, axis=0) / np.min(found, axis=0) < 1.5).all(), found


@pytest.mark.parametrize("kind", ["two-layer", "resnet"])
def test_particles_need_no_scales(rhoflow, kind):
    changes = []
    for count in WIDTHS:
        keys = [
            f"network.kind={kind}",
            f"particles.count={count}",
            "data.formula=2*x1",
            "data.test_samples=0",
        ]
        f = datasets(rhoflow.run(*THREE_STEPS, *keys, "output.kernel_points=2", output=f"{count}.h5"))[
            "function/train"
        ]
        changes.append(np.linalg.norm(f[-1] - f[0]))
    assert max(changes) / min(changes) < 1.5, changes


@pytest.mark.parametrize(
    "files", [["unfinished.h5", "unfinished.h5.checkpoint"], ["unfinished.h5"], ["finished.h5"]], ids=str
)
def test_a_run_of_version_0_2_keeps_its_unscaled_steps(rhoflow, root, files):
    with tarfile.open(root / "tests/cli/deep/version-0.2-adam.tar.gz") as archive:
        for name in files:
            (rhoflow.folder / name).write_bytes(archive.extractfile(name).read())
    # The second resumes what this version wrote.
    for steps in (10, 14):
        rhoflow("resume", files[0], "--until", steps / 100)
        run = Stored(rhoflow.folder / files[0])
        assert run["time"][-1] == steps / 100
        assert_allclose(run.weights(-1), adam(run, steps), atol=1e-12, rtol=0)


def test_a_new_run_keeps_its_scales(rhoflow, deep):
    keys = [*ADAM, "network.hidden=[4, 9]"]
    deep(*keys, "solver.until=0.05", output="a.h5")
    rhoflow("resume", "a.h5", "--until", 0.1)
    unbroken = deep(*keys, "solver.until=0.1")
    assert_allclose(Stored(rhoflow.folder / "a.h5").weights(-1), unbroken.weights(-1), atol=1e-14, rtol=0)
