"""What each example of examples/deep shows, at a small size."""

import re
import subprocess
import sys

import pytest
from outputs import datasets


@pytest.fixture
def example(rhoflow, root):
    folder = root / "examples/deep"

    def run(name, *settings):
        words = [word for each in (*settings, "output.kernel_points=0") for word in ("--set", each)]
        rhoflow("run", folder / f"{name}.toml", "-o", "out.h5", *words)
        return datasets(rhoflow.folder / "out.h5")

    return run


@pytest.fixture
def tables(rhoflow, root):
    script = root / "examples/deep/tables.py"
    subprocess.run([sys.executable, script, "--modulus", "13", "--folder", rhoflow.folder], check=True)


@pytest.mark.parametrize(("name", "shape"), [("modular", (673, 62)), ("spirals", (300, 3))])
def test_a_built_in_example_runs_after_the_command_in_its_comment(rhoflow, name, shape):
    text = rhoflow("example", name).stdout
    (rhoflow.folder / "own.toml").write_text(text)
    table, saved_as = re.search(r"rhoflow example (\S+) > (\S+)", text).groups()
    (rhoflow.folder / saved_as).write_text(rhoflow("example", table).stdout)
    rhoflow("run", "own.toml", "-o", "out.h5", "--set", "solver.until=0", "--set", "output.kernel_points=0")
    assert datasets(rhoflow.folder / "out.h5")["data/inputs"].shape == shape


def test_mnist_is_learnt(example, real_data):
    run = example(
        "mnist",
        f"data.file={real_data}/t10k-images-idx3-ubyte.gz",
        f"data.target_file={real_data}/t10k-labels-idx1-ubyte.gz",
        "network.hidden=[64, 32]",
        "solver.until=25",
        "output.frames=2",
    )
    assert run["data/targets"].shape == (8000, 10) and run["data/test_targets"].shape == (2000, 10)
    assert run["classification/test_accuracy"][-1] > 0.93


def test_modular_sums_are_generalised_long_after_they_are_memorised(example, tables):
    run = example("modular", "data.file=modular.libsvm", "network.hidden=[48]", "data.test_fraction=0.15")
    memorised = (run["diagnostics/loss"] < 0.1).argmax()
    waiting = slice(memorised, (run["time"] > 10 * run["time"][memorised]).argmax() + 1)
    test_loss = run["diagnostics/test_loss"]
    assert memorised > 0 and test_loss[waiting].min() > test_loss[0]
    assert test_loss[-1] < test_loss[0] / 4 and run["classification/test_accuracy"][-1] > 0.9


def test_spirals_are_untangled(example):
    run = example("spirals", "network.blocks=6", "solver.check=false", "output.frames=2")
    assert run["classification/accuracy"][-1] == 1 and run["classification/test_accuracy"][-1] > 0.97
