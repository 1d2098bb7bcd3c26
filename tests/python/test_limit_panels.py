"""What the panels of limits draw, alone and with runs, and what the gallery's limits show."""

import tarfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.quiver import Quiver
from numpy.testing import assert_allclose

import rhoflow
from rhoflow import plot
from rhoflow.plot.command import main

pytestmark = pytest.mark.filterwarnings("error", "ignore::rhoflow.Note")


def drawn(source, panel, **options):
    return plot.draw(source, panel, ax=pyplot.subplots()[1], **options).axes[0]


def keyed(ax):
    handles, labels = ax.get_legend_handles_labels()
    return dict(zip(labels, handles, strict=True))


def draw_all(source):
    ax = pyplot.subplots()[1]
    for panel in plot.panels(source):
        plot.draw(source, panel, ax=ax)
        ax.clear()


@pytest.fixture(scope="module")
def escapes():
    keys = {
        "output": {"frames": None, "times": np.arange(5.0, 36, 2.5), "kernel_points": 8},
        "solver.until": 35,
    }
    config = rhoflow.example("escape")
    del config["output"]
    over = {"data.dim": [64, 1024]}
    return rhoflow.sweep(config, keys=keys, over=over, limit=True, accuracy=1e-2, output=False)


@pytest.fixture(scope="module")
def staircase():
    keys = {"output.times": [1, 2, 5, 10]}
    return rhoflow.limit(rhoflow.example("staircase-limit"), keys=keys, accuracy=1e-4, output=False)


def test_a_limit_has_a_runs_panels(orbits, staircase):
    run = rhoflow.run(orbits.config | {"limit": None}, keys={"particles.count": 4}, output=False)
    assert set(plot.panels(orbits)) == {*plot.panels(run), "function", "rho_plus", "rho_minus", "convergence"}
    draw_all(orbits)
    draw_all(staircase)


def test_a_limit_of_the_second_release_opens_and_is_drawn(root):
    with tarfile.open(root / "tests/python/version-0.2-limit.tar.gz") as archive:
        Path("old.h5").write_bytes(archive.extractfile("limit.h5").read())
    limit = rhoflow.open("old.h5")
    assert limit.remarks == [] and np.array_equal(limit.diagnostics["loss"], limit["limit/loss"])
    assert plot.panels(limit) == ["loss", "function", "convergence", "spectrum_H", "spectrum_K"]
    draw_all(limit)


def test_escaped_orbits_show_by_their_weight_though_they_have_no_mass(escapes):
    limit = escapes[1]
    inner, outer, mass = limit.particles()
    lengths = np.hypot(*inner.T)
    weights, has_escaped = mass * np.abs(outer) * lengths, np.abs(inner[:, 0]) > 0.95 * lengths
    share = weights[has_escaped].sum() / weights.sum()
    assert share > 0.3 and mass[has_escaped & (lengths > 1)].sum() < 1e-3

    heights = keyed(drawn(limit, "overlaps"))["ρ₋"].get_data().values
    assert heights[[0, -1]].sum() == pytest.approx(share) and heights.sum() == pytest.approx(1)
    image = drawn(limit, "rho_minus").images[0]
    left, right, bottom, top = image.get_extent()
    by_angle = image.get_array().sum(axis=0) * (right - left) * (top - bottom) / 160**2
    is_aligned = np.abs(np.linspace(left, right, 160) - 90) > 60
    assert by_angle[is_aligned].sum() == pytest.approx(share * weights.sum(), rel=0.02)


def test_arrows_follow_the_orbits_velocity(orbits):
    (arrows,) = [each for each in drawn(orbits, "rho_plus").collections if isinstance(each, Quiver)]
    own = (arrows.X > 0) & (arrows.X < 180)
    places = 10 ** arrows.Y[own] * np.exp(1j * np.radians(arrows.X[own]))
    velocity = orbits.field().velocity(np.column_stack([places.real, places.imag])).inner @ [1, 1j]
    moved = places + 1e-7 * velocity
    moves = np.angle(moved / places, deg=True) + 1j * np.log10(np.abs(moved / places))
    assert_allclose(np.angle((arrows.U + 1j * arrows.V)[own] / moves), 0, atol=1e-4)


def test_no_label_collides_on_an_escape(escapes):
    for time in (10, None):
        figure = plot.draw(escapes[1], ["loss", "function", "H"], time=time)
        figure.draw_without_rendering()
        for ax in figure.axes:
            assert ax.yaxis.get_offset_text().get_text() == ""
            for labels in (ax.get_xticklabels(which="both"), ax.get_yticklabels(which="both")):
                boxes = [label.get_window_extent() for label in labels if label.get_text()]
                assert not any(one.overlaps(other) for one, other in pairwise(boxes))
    ax = drawn(escapes[1], "speed", time=5)
    ax.set(yscale="linear", ylim=(0, 3e-9))
    plot.style.finish(ax, "", "")
    ax.figure.draw_without_rendering()
    assert_allclose(
        [float(label.get_text().replace("−", "-")) for label in ax.get_yticklabels()], ax.get_yticks()
    )


def test_f_is_drawn_along_the_teacher_and_kernels_are_in_its_order(orbits):
    along = orbits.teacher.inner[0] / np.linalg.norm(orbits.teacher.inner[0])
    across = np.linalg.svd(along[None])[2][3]
    places, values = keyed(drawn(orbits, "function"))["f"].get_data()
    assert_allclose(values, orbits.predict(np.outer(places, along) + np.sqrt(5) * across).value, atol=1e-9)
    order = np.argsort(orbits.points @ along)
    assert_allclose(drawn(orbits, "K").images[0].get_array(), orbits.kernel("K").value[np.ix_(order, order)])


def test_a_limit_without_a_measure_has_a_map_between_its_points(limit):
    mesh = drawn(limit, "function").collections[0]
    values, places = mesh.get_array()[::16, ::16], np.array(mesh.get_coordinates())[::16, ::16]
    exact = limit.predict(places[~values.mask]).value
    assert np.abs(values.compressed() - exact).max() < 0.15 * np.ptp(exact)


def test_runs_lie_over_their_own_limit_with_their_distance(orbits, limit):
    keys = orbits.config | {"limit": None}
    runs = [rhoflow.run(keys, keys={"particles.count": count}, output=False) for count in (8, 128)]
    sources = [*runs, limit, orbits]
    lines = keyed(drawn(sources, "distance"))
    for run in runs:
        time, distance = lines[f"m = {len(run.mass)}"].get_data()
        assert np.array_equal(time, orbits.time)
        assert distance[-1] == pytest.approx(
            np.sqrt(np.mean((run.predict(orbits.points) - orbits.function[-1]) ** 2))
        )
    gap = drawn(sources, "loss_distance").lines[0].get_ydata()[-1]
    assert gap == pytest.approx(abs(runs[0].diagnostics["loss"][-1] - orbits.loss[-1]))
    assert "convergence" in plot.panels(sources) and "distance" not in plot.panels(runs)
    draw_all([*runs, orbits])


def test_the_command_takes_several_files_and_linear_time(finished, orbits, capsys):
    assert drawn(finished, "loss").get_xscale() == "log"
    for source in (finished, orbits, [finished, orbits]):
        assert drawn(source, "loss", linear_time=True).get_xscale() == "linear"
    finished.save("a.h5")
    words = ["a.h5", str(orbits.path)]
    assert main([*words, "--linear-time", "--panel", "loss", "--dpi", "20"]) == 0
    assert capsys.readouterr().out == "a-compared.png\n"
    for bad, message in [(["-o", "a.gif"], "takes one file"), (["--time", "3"], "must lie between")]:
        assert main([*words, *bad]) == 2 and message in capsys.readouterr().err


def test_files_of_one_name_are_told_apart(finished):
    for folder in "ab":
        finished.save(f"{folder}/out.h5")
    assert list(keyed(drawn([rhoflow.open(f"{folder}/out.h5") for folder in "ab"], "loss"))) == [
        "a/out, m = 20",
        "b/out, m = 20",
    ]


def test_the_escape_comes_later_with_more_inputs(escapes):
    """At d = 1,024 a solver of the reduced PDE in NumPy has L = 11.7953 at t = 30, and 11.3277 at 35."""
    early, late = escapes.table["escape_time"]
    assert 10 < early < 15 and 30 < late < 35
    assert escapes[1].loss[-1] == pytest.approx(11.3277, abs=5e-4 + escapes[1].loss_error[-1])
    ax = drawn(escapes, "escape_time")
    assert np.array_equal(ax.lines[0].get_data(), [[64, 1024], [early, late]])
    bars = np.array(ax.collections[0].get_segments())[:, :, 1]
    assert_allclose(np.ptp(bars, axis=1), 2 * escapes.table["escape_time_error"])


def test_the_staircase_is_climbed_in_order_and_a_finite_network_follows(staircase):
    """The losses at t = 2, 5, 10 and 30 are from a solver in NumPy."""
    known = [1.0283391, 0.5070752, 0.2481084, 0.1721751]
    assert (np.abs(staircase.loss[2:] - known) <= staircase.loss_error[2:] + 1e-7).all()
    first, second, third = staircase["terms/coefficient"][2]
    assert first > second > third > 0
    keys = {"data": {"dim": 40, "samples": 2000, "test_samples": 0}, "particles.count": 40, "solver.until": 2}
    run = rhoflow.run(rhoflow.example("staircase-limit"), keys=keys | {"output.frames": 3}, output=False)
    assert drawn([run, staircase], "distance").lines[0].get_ydata()[-1] < 0.3
    draw_all([run, staircase])
