"""What the panels draw, and that they cope with awkward runs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from matplotlib import pyplot
from PIL import Image

import rhoflow
from rhoflow import plot
from rhoflow.plot.command import main

pytestmark = pytest.mark.filterwarnings("error", "ignore::rhoflow.Note")


def test_the_package_loads_them_only_at_their_first_use():
    call = "import rhoflow, sys; assert 'matplotlib' not in sys.modules; "
    call += (
        "assert 'loss' in rhoflow.plot.panels(rhoflow.run(output=False)); assert not hasattr(rhoflow, 'plt')"
    )
    subprocess.run([sys.executable, "-c", call], cwd=Path(rhoflow.__path__[0]).parent, check=True)


def artist(ax, label):
    (found,) = [each for each in ax.get_children() if each.get_label() == label]
    return found


def render(source):
    """Laying a page out takes most of its time, and is the same for every page."""
    figure = plot.draw(source)
    figure.set_layout_engine("none")
    figure.set_dpi(20)
    figure.canvas.draw()
    return [ax.get_title("left") for ax in figure.axes]


def test_panels_draw_the_runs_numbers_on_the_callers_axes(small):
    run = rhoflow.run(small | {"data.dim": 2})
    figure, (loss, particles, spectrum, function) = pyplot.subplots(1, 4)
    assert run.plot("loss", ax=loss) is figure
    assert np.array_equal(artist(loss, "test").get_ydata(), run.diagnostics["test_loss"])
    run.plot("particles", ax=particles, time=run.time[3])
    assert np.array_equal(artist(particles, "ρ₋").get_offsets(), run.inner[3, run.sign < 0])
    run.plot("spectrum_K", ax=spectrum)
    assert np.array_equal(spectrum.lines[-1].get_ydata()[:5], run.spectrum("K")[-1, :5])
    run.plot("function", ax=function)
    for line in artist(function, "strongest knots").get_segments():
        assert np.abs(line @ run.inner[-1].T).max(axis=0).min() < 1e-12
    assert pyplot.get_fignums() == [figure.number]


def test_knots_lie_where_export_puts_them_in_the_users_units(small):
    x = np.linspace(100, 300, 15)
    run = rhoflow.run(small | {"data.standardize": True}, inputs=x, targets=np.abs(x - 180))
    run.export("particles.csv")
    knots = np.genfromtxt("particles.csv", delimiter=",", names=True)["knot"]
    drawn = artist(run.plot("function").axes[0], "knots of ρ₊").get_offsets()
    assert len(drawn) > 0 and np.abs(drawn[:, :1] - knots).min(axis=1).max() < 1e-9
    assert np.array(drawn[:, 1]) == pytest.approx(run.predict(np.array(drawn[:, 0])))


@pytest.mark.parametrize(
    ("keys", "arrays", "count"),
    [
        ({"solver.until": 0}, {}, 12),
        ({"data.dim": 1, "particles.count": 1, "output.kernel_points": 1, "output.kernel_frames": 0}, {}, 10),
        ({"data.samples": np.inf, "data.dim": 2, "output.kernel_points": 0}, {}, 10),
        (
            {
                "data.labels": "random",
                "flow": {"train": "outer", "weight_decay": 0.1},
                "output.kernel_points": 0,
            },
            {},
            5,
        ),
        (
            {"particles.count": None},
            {"inputs": [[1, 2]], "targets": [0], "particles": (np.zeros((2, 3)), [0, 0])},
            12,
        ),
    ],
    ids=["one frame", "one of everything", "population", "frozen, no teacher", "all zero"],
)
def test_awkward_runs_are_drawn_without_a_warning(small, keys, arrays, count):
    assert len(render(rhoflow.run(small | keys, **arrays))) == count


def test_a_run_in_progress_is_drawn_as_far_as_it_is(in_progress):
    assert f"Fit at t = {in_progress.time[3]:.4g}" in render(in_progress)


def test_a_limit_is_drawn_with_its_band(limit):
    assert len(render(limit)) == 6
    band = limit.plot("loss").axes[0].collections[0].get_paths()[0].vertices[:, 1]
    assert np.isin((limit.loss + limit.loss_error)[1:], band).all()


def test_a_sweep_shows_medians_over_seeds(small):
    sweep = rhoflow.sweep(small, over={"seed": [0, 1, 2], "particles.count": [4, 8]})
    panels = ["Loss", "Final loss", "Final test loss", "Escape time", "Final alignment", "Steps"]
    assert render(sweep) == panels
    line = sweep.plot("final_loss").axes[0].lines[0]
    assert np.array_equal(line.get_ydata(), np.median(sweep.table["loss"].reshape(3, 2), axis=0))


def test_the_program_hands_over_to_the_package(program, finished):
    shutil.copy(finished.path, "a b.h5")
    assert program("plot", "--dpi", "30", "a b.h5").stdout == "a b.png\n"
    with Image.open("a b.png") as picture:
        assert picture.width > 300 and np.std(picture) > 10


def test_the_program_alone_says_what_to_install(program):
    alone = shutil.copy(program.path, "rhoflow")
    done = subprocess.run(
        [f"./{alone}", "plot", "a.h5"], env=os.environ | {"PATH": "."}, capture_output=True, text=True
    )
    assert done.returncode == 2 and "pip install" in done.stderr


@pytest.mark.parametrize(("name", "start"), [("a.pdf", b"%PDF"), ("a.svg", b"<?xml")])
def test_the_extension_chooses_the_format(finished, name, start):
    assert main([str(finished.path), "--panel", "particles", "-o", name]) == 0
    assert Path(name).read_bytes().startswith(start)


def test_an_animation_has_a_picture_for_each_frame(in_progress):
    assert main([str(in_progress.path), "-o", "a.gif", "--dpi", "30"]) == 0
    with Image.open("a.gif") as animation:
        assert animation.n_frames == 4


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--panel", "function"], 'no panel "function"; it has loss'),
        (["-o", "a.h5"], "the extension chooses the format"),
        (["--time", "7"], "time must lie between"),
        (["--colour"], "unrecognized arguments"),
    ],
)
def test_bad_usage_gets_one_line(finished, capsys, words, message):
    assert main([str(finished.path), *words]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_a_file_that_lacks_a_dataset_gets_one_line(finished, capsys):
    with h5py.File(shutil.copy(finished.path, "a.h5"), "a") as file:
        del file["history/loss"]
    assert main(["a.h5"]) == 2
    assert capsys.readouterr().err.endswith("a.h5: it has no dataset history/loss\n")


def test_a_smooth_activation_has_no_knots(small):
    ax = rhoflow.run(small | {"data.dim": 1, "flow.activation": "tanh"}).plot("function").axes[0]
    assert ax.get_legend_handles_labels()[1] == ["data", "f"]
