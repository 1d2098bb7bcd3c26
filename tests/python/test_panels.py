"""What the panels of losses, classes, overlaps and densities draw, against NumPy."""

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.contour import ContourSet
from matplotlib.quiver import Quiver

import rhoflow
from rhoflow import plot
from rhoflow.plot.over_time import fit_decades

pytestmark = pytest.mark.filterwarnings("error", "ignore::rhoflow.Note")


def drawn(source, panel, **options):
    ax = pyplot.subplots()[1]
    plot.draw(source, panel, ax=ax, **options)
    return ax


def keyed(ax, label):
    """What the legend calls so."""
    handles, labels = ax.get_legend_handles_labels()
    return handles[labels.index(label)]


def only(ax, kind):
    (found,) = [each for each in ax.get_children() if isinstance(each, kind)]
    return found


def test_a_jump_between_two_frames_is_drawn_where_it_happened():
    """One neuron on x = 1, y = 2 has f = 2 / (1 + (2/f₀ − 1) e^(−4t)), so L = ½ at t = log(2/f₀ − 1) / 4."""
    keys = {"data.bias": False, "solver": {"until": 100, "method": "dopri5"}, "output.times": [50, 100]}
    run = rhoflow.run(keys, inputs=[[1.0]], targets=[2.0], particles=([[1e-3]], [1e-3], [1.0]))
    ax = drawn(run, "loss")
    time, loss = keyed(ax, "training").get_data()
    assert ax.get_xlim()[0] < 1
    assert np.interp(-0.5, -loss[time < 6], time[time < 6]) == pytest.approx(np.log(2e6 - 1) / 4, rel=0.01)


def test_the_band_is_what_the_error_of_f_can_do_to_the_loss(small):
    run = rhoflow.run(small | {"solver.tolerance": 1e-2})
    loss, sizes = run.diagnostics["loss"], np.sqrt((run["function/train"] ** 2).mean(axis=1))
    change = run.error * np.maximum(sizes, np.sqrt((run["data/targets"] ** 2).mean()))
    assert run.loss_error() == pytest.approx(
        (np.sqrt(2 * loss) + change) ** 2 / 2 - loss, rel=1e-6, abs=1e-15
    )
    time, height = drawn(run, "loss").collections[0].get_paths()[0].vertices.T
    assert np.ptp(height[time == 2]) == pytest.approx(2 * run.loss_error()[-1]) and change[-1] > 0


def test_batches_do_not_pass_for_the_training_loss(small):
    run = rhoflow.run(small | {"solver": {"method": "sgd", "step": 0.05, "batch": 2}})
    ax = drawn(run, "loss")
    assert np.array_equal(keyed(ax, "training").get_ydata(), run.diagnostics["loss"])
    assert len(keyed(ax, "batches").get_ydata()) == 40


TIME = np.geomspace(0.01, 1e5, 400)


@pytest.mark.parametrize(
    ("loss", "low", "high"),
    [
        (0.5 * np.exp(-TIME) + 0.02 / (1 + np.exp((TIME - 1e3).clip(max=1e4) / 50)) + 1e-30, 1e-6, 1e-3),
        (0.5 * np.exp(-TIME) + 1e-8 / (1 + np.exp((TIME - 1e3).clip(max=1e4) / 50)) + 1e-30, 1e-12, 1e-9),
        (1 / (1 + TIME) ** 3, 1e-16, 1e-15),
    ],
    ids=["a plateau, then rounding", "a low plateau", "a power law"],
)
def test_the_loss_axis_keeps_plateaus_and_power_laws_and_drops_a_plunge(loss, low, high):
    ax = pyplot.subplots()[1]
    fit_decades(ax, [(TIME, loss, None)])
    assert low < ax.get_ylim()[0] < high
    assert ax.get_legend_handles_labels()[1] == (["falls on to 1e-30"] if loss[-1] < 1e-20 else [])


def test_a_classifier_has_its_classes_apart_and_its_boundary_where_f_is_0(small):
    inputs = np.random.default_rng(0).normal(size=(30, 2)) * [1, 10] + [0, 50]
    labels = np.where(inputs[:, 0] * (inputs[:, 1] - 50) > 0, 7, 3)
    keys = small | {"flow.loss": "logistic", "data.standardize": True, "solver.until": 50}
    run = rhoflow.run(keys, inputs=inputs, targets=labels)
    ax = drawn(run, "function")
    low, high = keyed(ax, "class 3"), keyed(ax, "class 7")
    assert np.array(high.get_offsets()) == pytest.approx(inputs[labels == 7])
    assert not np.allclose(low.get_facecolor(), high.get_facecolor())
    boundary = only(ax, ContourSet).get_paths()[0].vertices
    assert np.abs(run.predict(boundary)).max() < 0.01 * np.abs(run.predict(inputs)).max()
    assert np.array_equal(
        keyed(drawn(run, "accuracy"), "training").get_ydata(), run["classification/accuracy"]
    )
    assert np.array_equal(drawn(run, "margin").lines[0].get_ydata(), run["classification/normalised_margin"])
    shares, edges, _ = keyed(drawn(run, "fit"), "class 7").get_data()
    assert shares[edges[:-1] >= 0].sum() == pytest.approx(((run.predict(inputs) > 0) & (labels == 7)).mean())


def test_the_matrix_of_overlaps_puts_each_student_by_its_teacher():
    inner = np.array([[0, 0, 2.0], [0.6, 0, 0.1], [0, 3, 0]])
    keys = {"data.dim": 3, "teacher": {"kind": "axes", "count": 3}, "solver.until": 0}
    ax = drawn(rhoflow.run(keys, particles=(inner, [1, 1, 1])), "overlaps")
    assert [label.get_text() for label in ax.get_yticklabels()] == ["2", "3", "1"]
    cosines = inner / np.linalg.norm(inner, axis=1, keepdims=True)
    assert np.array(ax.images[0].get_array()) == pytest.approx(cosines[[1, 2, 0]])


def test_angles_norms_and_overlaps_follow_each_particle(small):
    run = rhoflow.run(small | {"data.dim": 2})
    plus = run.inner[-1, run.sign > 0]

    def ends(panel):
        return np.sort([path.vertices[-1, 1] for path in drawn(run, panel).collections[0].get_paths()])

    assert ends("angles") == pytest.approx(np.sort(np.angle(plus @ [1, 1j], deg=True)))
    assert ends("norms") == pytest.approx(np.sort(np.linalg.norm(plus, axis=1)))
    assert ends("alignment") == pytest.approx(np.sort(run["overlaps/cosine"][-1, :, 0]))


def test_a_plane_that_explains_little_gives_way_on_the_overview(small):
    keys = small | {"data.dim": 30, "solver.until": 0.1, "output.kernel_points": 0}
    run = rhoflow.run(keys)
    titles = [ax.get_title("left").split()[0] for ax in run.plot().axes]
    assert "Particles" not in titles and {"Overlaps", "Angles", "Norms"} <= set(titles)
    assert "particles" in plot.panels(run)


@pytest.mark.parametrize("bias", [False, True])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_density_has_its_species_mass_and_arrows_along_its_velocity(small, sign, bias):
    run = rhoflow.run(small | {"data.dim": 2, "data.bias": bias, "flow.weight_decay": 0.1})
    ax = drawn(run, "rho_plus" if sign > 0 else "rho_minus")
    image, arrows, own = ax.images[0], only(ax, Quiver), run.sign == sign
    left, right, bottom, top = image.get_extent()
    masses = run.mass[own] * (run.outer[-1, own] ** 2 if bias else 1)
    assert image.get_array().mean() * (right - left) * (top - bottom) == pytest.approx(masses.sum())

    def chart(inner):
        if not bias:
            return inner
        return np.column_stack(
            [np.angle(inner[:, :2] @ [1, 1j]), inner[:, 2] / np.linalg.norm(inner, axis=1)]
        )

    inner = np.column_stack([arrows.X, arrows.Y])
    if bias:
        inner = np.column_stack([np.cos(arrows.X), np.sin(arrows.X), arrows.Y / np.sqrt(1 - arrows.Y**2)])
    x, residual = run["data/inputs"], run["data/targets"] - run["function/train"][-1]
    gradients = ((inner @ x.T > 0) * residual) @ x / len(x)
    velocity = sign * np.linalg.norm(inner, axis=1, keepdims=True) * gradients - 0.1 * inner
    moves = (chart(inner + 1e-7 * velocity) - chart(inner)) @ [1, 1j]
    moving = np.abs(moves) > 1e-11
    assert np.abs(np.angle((arrows.U + 1j * arrows.V)[moving] / moves[moving])).max() < 1e-4

    row, column = np.unravel_index(image.get_array().argmax(), image.get_array().shape)
    peak = np.array([left + (right - left) * column / 160, bottom + (top - bottom) * row / 160])
    assert np.abs(chart(run.inner[-1, own]) - peak).sum(axis=1).min() < 0.05 * (right - left)


def test_no_legend_covers_its_axes_or_its_title(small):
    figure = rhoflow.run(small | {"data.dim": 2, "flow.loss": "logistic", "output.kernel_points": 0}).plot()
    figure.set_dpi(40)
    figure.draw_without_rendering()
    for ax in (ax for ax in figure.axes if ax.get_legend()):
        box = ax.get_legend().get_window_extent()
        assert box.y0 >= ax.bbox.y1 and not box.overlaps(ax._left_title.get_window_extent())


def test_outcomes_count_the_seeds_that_end_above_each_loss(small):
    sweep = rhoflow.sweep(small | {"output.kernel_points": 0}, over={"seed": range(5)})
    losses, shares = drawn(sweep, "outcomes").lines[0].get_data()
    assert shares[1:] == pytest.approx([(sweep.table["loss"] > loss).mean() for loss in losses[1:]])


def test_a_file_of_the_first_release_is_drawn(root):
    run = rhoflow.open(root / "tests/cli/version-1.h5")
    assert "overlaps" not in plot.panels(run) and len(run.plot().axes) > 4


def test_a_limit_keeps_its_state_of_rest_and_draws_it(root):
    keys = {
        "solver.until": "stationary",
        "flow.weight_decay": 0.1,
        "limit": {"first_width": 32, "replicates": 4},
    }
    limit = rhoflow.limit(root / "examples/tanh-limit.toml", keys=keys, accuracy=0.5)
    assert limit.time[-1] == np.inf
    diamonds = [line for line in drawn(limit, "loss").lines if line.get_marker() == "D"]
    assert diamonds[0].get_ydata() == [limit.loss[-1]]
    ax = drawn(limit, "function")
    assert ax.get_title("left") == "Fitted function at rest" and len(keyed(ax, "f").get_xdata()) > 100
    assert keyed(drawn(limit, "spectrum_K"), "rest").get_ydata()[0] == limit["limit/K_eigenvalues"][-1, 0]


@pytest.mark.parametrize("momentum", [0, 0.5])
def test_sharpness_is_drawn_against_the_edge_of_stability(small, momentum):
    keys = {"solver": {"method": "euler", "step": 0.25, "momentum": momentum}, "output.sharpness": True}
    run = rhoflow.run(small | keys, output=False)
    curve, edge = drawn(run, "sharpness").lines
    assert np.array_equal(curve.get_ydata(), run["curvature/sharpness"])
    assert edge.get_ydata()[0] == 8 * (1 + momentum)
