"""What each flow of docs/gallery.md shows, at a small size."""

import numpy as np
import pytest
from flows import studies
from flows.studies import slope
from numpy.testing import assert_allclose
from scipy import stats


def test_random_features_give_way_to_a_few_neurons(lab):
    run = lab("quenching", "output.frames=30")
    network, features = run["diagnostics/test_loss"], run["linearised/test_loss"]
    # With θ = 0 at the start, the linearised flow is model A.
    early = features > features[0] / 3
    assert_allclose(network[early], features[early], rtol=0.1)
    assert network[-1] < features.min() / 100

    weights = np.sort(studies.neuron_weights(run), axis=1)
    shares = weights[1:, -6:].sum(1) / weights[1:].sum(1)
    assert shares[0] < 0.5 and shares[-1] > 0.9


def test_width_hurts_only_the_conventional_scaling(lab):
    conventional, mean_field = (
        studies.error_map(lab, name, [16, 256], [80])[:, 0] for name in ("conventional", "mean-field")
    )
    assert conventional[1] > 10 * max(conventional[0], *mean_field)


def test_a_large_output_scale_is_lazy(lab):
    scales = [30, 300, 3000]
    found = studies.laziness(lab, scales)
    assert slope(scales, found["K_outer"]) < -0.95
    assert slope(scales, found["K"]) < -0.5
    assert slope(scales, found["gap"]) < -0.5


def test_model_a_agrees_with_the_matrix_exponential(lab):
    assert studies.model_a_errors(lab("random-features", "output.frames=6")).max() < 1e-8


def test_the_approximation_error_falls_as_one_over_m(lab):
    widths = [8, 64, 512]
    errors, constant = studies.approximation_errors(lab, widths, 8, "teacher.count=256")
    assert slope(widths, errors.mean(1)) == pytest.approx(-1, abs=0.1)
    assert np.mean(errors.T * widths) == pytest.approx(constant, rel=0.15)


def test_the_margin_rises_to_a_plateau(lab):
    run = lab("margin", "particles.count=60", "output.times=[1e4, 1e6, 1e10, 1e20, 1e30]")
    margins = run["classification/normalised_margin"][1:]
    assert margins[0] > 0 and (np.diff(margins) > 0).all()
    # The plateau is a local maximum: the best that the run's own directions allow, not the best of all.
    assert 0.97 < margins[-2] / studies.best_margin(run) < 1
    assert studies.best_margin(run) < lab.optimum("margin")["lower"]


def test_the_flow_stays_above_the_optimum_and_nears_it_from_a_large_start(lab):
    least = lab.optimum("optimum")["lower"]
    small, large = (
        lab("optimum", f"particles.scale={scale}", "solver.check=false")["diagnostics/objective"]
        for scale in (0.01, 10)
    )
    assert least < large.min() < 1.01 * least < small.min()


@pytest.mark.parametrize(
    ("example", "key"), [("gradient-descent", "solver.step"), ("blob", "flow.blob_width")]
)
def test_steps_and_blobs_approach_the_flow(lab, example, key):
    values = [0.1, 0.03, 0.01]
    distances = studies.distances_from_flow(lab, example, key, values, "particles.count=60", "solver.until=3")
    assert (np.diff(distances) < 0).all() and slope(values, distances) > 0.8


def test_langevin_particles_reach_their_gaussian(lab):
    run = lab("langevin", "particles.count=3000", "solver.step=0.005", "output.frames=8")
    assert_allclose(*studies.langevin_variances(run), rtol=0.1)
    assert stats.kstest(run.weights[-1].ravel() / np.sqrt(0.1 / 2), "norm").pvalue > 0.01


@pytest.mark.parametrize("name", studies.VELOCITIES)
def test_each_velocity_is_the_gradient_of_its_objective(lab, name):
    run = studies.one_step(lab, *studies.VELOCITIES[name])
    assert studies.velocity_error(run) < 1e-7
    assert_allclose(run["diagnostics/objective"][0], run.objective(run.weights[0]), rtol=1e-9)


def test_the_biased_population_matches_a_large_sample(lab):
    small, large = studies.sampling_errors(lab, [1000, 100_000], "solver.until=5")
    assert large < min(small / 4, 0.01)
