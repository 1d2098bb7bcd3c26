"""A limit's measure, kernels and estimates from Python, and sweeps of limits."""

import math
import pickle
import warnings
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rhoflow

INPUTS = np.random.default_rng(0).normal(size=(6, 2))
P = np.random.default_rng(1).normal(size=(4, 2))


@pytest.fixture(scope="module", params=["file", "memory"])
def neurons(request, tmp_path_factory):
    keys = {"data.bias": False, "solver.until": 1, "output.frames": 4, "limit.first_width": 64}
    output = request.param == "file" and tmp_path_factory.mktemp("neurons") / "limit.h5"
    return rhoflow.limit(keys, inputs=INPUTS, targets=np.abs(INPUTS[:, 0]), accuracy=0.05, output=output)


@pytest.mark.parametrize("time", [None, 0.37])
def test_f_and_k_are_those_of_the_particles(neurons, time):
    inner, outer, mass = neurons.particles(time)
    features, gates = np.maximum(P @ inner.T, 0), P @ inner.T > 0
    value, error = neurons.predict(P, time=time)
    assert_allclose(value, features @ (mass * outer), atol=1e-10)
    kernel, bars = neurons.kernel("K", time, P)
    assert_allclose(kernel, (features * mass) @ features.T + (gates * mass * outer**2) @ gates.T * (P @ P.T))
    assert (error > 0).all() and (bars > 0).all()
    assert_allclose(neurons.kernel("K", time, P, P[:2]).value, kernel[:, :2])


def test_the_field_is_that_of_the_limits_residual(neurons):
    residual = np.abs(INPUTS[:, 0]) - neurons.predict(INPUTS).value
    assert_allclose(neurons.field().potential(P), np.maximum(P @ INPUTS.T, 0) @ residual / 6, atol=1e-10)


def test_it_verifies_exports_and_reads_a_table(neurons):
    assert neurons.verify("balance")["balance"].status == "pass"
    neurons.export("particles.csv")
    assert_array_equal(np.genfromtxt("particles.csv", delimiter=",", names=True)["outer"], neurons.outer[-1])
    np.savetxt("inputs.csv", P, delimiter=",")
    assert_array_equal(neurons.predict(Path("inputs.csv")), neurons.predict(P))
    assert_array_equal(pickle.loads(pickle.dumps(neurons)).kernel("H"), neurons.kernel("H"))


def test_each_recorded_dataset_has_its_bars(orbits):
    for name, path, bars in [
        ("loss", "diagnostics/loss", "loss"),
        ("diagnostics/speed", "diagnostics/speed", "speed"),
        ("K", "kernels/K", "K"),
        ("/overlaps/rms", "overlaps/rms", "overlaps_rms"),
    ]:
        assert_array_equal(orbits.estimate(name), (orbits[path], orbits[f"limit/{bars}_error"]))
    assert np.isnan(orbits.estimate("imbalance").error).all()
    assert_array_equal(orbits.kernel("K"), [part[-1] for part in orbits.estimate("K")])
    assert orbits.inner.shape[2] == 2 and "orbit" in orbits.remarks[0]
    with pytest.raises(KeyError, match="no dataset colour"):
        orbits.estimate("colour")


def test_what_needs_a_run_or_a_measure_is_refused(orbits, limit):
    for name in ("curvature", "compare", "bounds", "to_torch"):
        assert not hasattr(orbits, name)
        with pytest.raises(rhoflow.InputError, match=f"infinite-width limit, and {name} needs a run"):
            getattr(orbits, name)()
    for source in (orbits, orbits.path):
        with pytest.raises(rhoflow.InputError, match="needs a run"):
            rhoflow.resume(source)
    for call in (
        limit.particles,
        limit.field,
        lambda: limit.kernel(points=P),
        lambda: limit.mass,
    ):
        with pytest.raises(rhoflow.InputError, match=r"stores no"):
            call()
    assert_array_equal(limit.diagnostics["loss"], limit.loss)
    assert len(limit.spectrum("H")) == len(limit.kernel_time) == 5


@pytest.mark.parametrize("dim", [math.inf, "inf"])
def test_infinitely_many_inputs_go_through_the_keys_and_back(dim):
    keys = {
        "data": {"dim": dim, "samples": np.inf},
        "teacher.count": 1,
        "solver.until": 1,
        "output": {"frames": 3, "kernel_points": 4},
    }
    limit = rhoflow.limit(keys, accuracy=1e-2, output=False)
    assert limit.config["data"]["dim"] == limit["orbits/rest"] == math.inf
    again = rhoflow.limit(limit.config, accuracy=1e-2, output=False)
    assert again.config == limit.config and (np.abs(again.loss - limit.loss) <= limit.loss_error).all()


def test_a_sweep_of_limits_in_memory_saves_the_folder_that_it_would_have_written(orbits):
    options = {"over": {"data.dim": [6, math.inf]}, "limit": True, "accuracy": 1e-4}
    keys = orbits.config | {"limit": None}
    held, written = (rhoflow.sweep(keys, output=output, **options) for output in (False, "made"))
    held.save("saved")
    assert Path("saved/summary.csv").read_text() == Path("made/summary.csv").read_text()
    for sweep in (held, written, rhoflow.open("saved")):
        assert [member.loss_error[-1] for member in sweep] == list(sweep.table["loss_error"])
    assert "2 of 2 limits" in repr(held)
    with pytest.raises(rhoflow.InputError, match="needs an accuracy"):
        rhoflow.sweep(keys, over={"seed": [0]}, limit=True)


def test_the_escape_time_of_one_neuron_is_that_of_its_logistic_curve():
    """On x = 1, y = 2 it has f = 2 / (1 + (2/f₀ − 1) e^(−4t)), and L = (2 − f)² / 2."""
    sizes = np.array([1e-2, 1e-4, 1e-30])
    keys = {"data.bias": False, "solver.until": 6, "output.times": np.linspace(0.05, 6, 120)}
    over = {"particles": [([[size]], [size], [1.0]) for size in sizes]}
    table = rhoflow.sweep(keys, over=over, inputs=[[1.0]], targets=[2.0], output=False).table
    start = sizes[:2] ** 2
    level = 2 - np.sqrt(0.95) * (2 - start)
    exact = np.log((2 / start - 1) / (2 / level - 1)) / 4
    assert_allclose(table["escape_time"][:2], exact, atol=2e-3)
    assert (np.abs(table["escape_time"][:2] - exact) < table["escape_time_error"][:2]).all()
    assert table["escape_time_error"][:2].max() < 0.051 and np.isnan(table["escape_time"][2])


def test_an_infinite_width_needs_one_shape_and_leaves_no_key_idle():
    keys = {"data.samples": 4, "flow.activation": "tanh", "solver.until": 0.5, "limit.max_seconds": 100}
    options = {"limit": True, "accuracy": 0.5, "output": False}
    with pytest.raises(rhoflow.InputError, match="several depths or ratios"):
        rhoflow.sweep(keys, over={"network.hidden": [[8, 8], [8, 16], np.inf]}, **options)
    with warnings.catch_warnings():
        warnings.simplefilter("error", rhoflow.Note)
        assert len(rhoflow.sweep(keys, over={"network.hidden": [[4, 8], [8, 16], np.inf]}, **options)) == 3


def test_a_sweep_with_an_infinite_width_has_runs_and_their_limit(tmp_path):
    keys = {"data.samples": 6, "flow.activation": "tanh", "solver.until": 1, "output.frames": 3}
    over = {"network.richness": [0.5, 2], "network.hidden": [np.inf, [8, 8]]}
    with pytest.raises(rhoflow.InputError, match="width inf"):
        rhoflow.sweep(keys, over=over, output=False)
    for output in (False, tmp_path / "grid", tmp_path / "grid"):
        sweep = rhoflow.sweep(keys, over=over, limit=True, accuracy=0.1, output=output)
        assert [type(member) for member in sweep] == [rhoflow.Limit, rhoflow.Run] * 2
        assert sweep[0].shape("features/movement")[1] == 2
        assert list(sweep.table["movement"]) == [member["features/movement"][-1, -1] for member in sweep]
        assert list(sweep.table["alignment"]) == [member["representation/alignment"][-1] for member in sweep]
        assert (
            sweep.table["movement"][2] - sweep.table["movement"][0] > sweep.table["movement_error"][::2].sum()
        )
    assert sweep.plot("final_movement").axes[0].get_legend_handles_labels()[1][0] == "hidden = inf"


@pytest.mark.parametrize("hidden", [None, [5, 4]])
def test_each_kernels_alignment_is_its_cosine_with_the_targets(hidden):
    random = np.random.default_rng(0)
    targets = random.normal(size=(7, 2 if hidden else 1))
    keys = {"solver.until": 1, "output.frames": 2} | ({"network.hidden": hidden} if hidden else {})
    run = rhoflow.run(keys, inputs=random.normal(size=(7, 3)), targets=targets, output=False)
    names = {"representation/alignment": "kernels/K"}
    if hidden:
        names |= {"kernels/K_layers_alignment": "kernels/K_layers", "features/alignment": "features/kernels"}
    else:
        names |= {
            f"representation/alignment_{name}": f"kernels/{name}" for name in ("H", "K_inner", "K_outer")
        }
    ideal = targets @ targets.T / np.linalg.norm(targets @ targets.T)
    for name, kernel in names.items():
        cosines = (run[kernel] * ideal).sum((-2, -1)) / np.linalg.norm(run[kernel], axis=(-2, -1))
        assert run[name] == pytest.approx(cosines, rel=1e-12)


ONE_TEACHER = {
    "data.samples": np.inf,
    "teacher.count": 1,
    "teacher.kind": "axes",
    "solver.until": 0.5,
    "output.frames": 2,
}


@pytest.mark.parametrize("is_stored", [False, True])
def test_the_bars_of_a_kernel_of_orbits_hold_between_parallel_inputs(is_stored):
    """At the start, K is a sum of two arc-cosine kernels."""
    dim, angles = 100, np.array([0, 0, 0.05, 0.3, 1, np.pi - 0.1, np.pi])
    points = np.zeros((len(angles), dim))
    points[:, 1:3] = np.c_[np.cos(angles), np.sin(angles)]
    points[1] *= 2
    given = {"points": points} if is_stored else {}
    limit = rhoflow.limit(ONE_TEACHER | {"data.dim": dim}, accuracy=1e-6, output=False, **given)
    value, error = limit.kernel("K", time=0, **({} if is_stored else {"points": points}))
    lengths, apart = np.linalg.norm(points, axis=1), abs(angles - angles[:, None])
    gates = (np.pi - apart) * np.cos(apart)
    exact = np.outer(lengths, lengths) * (gates + (np.sin(apart) + gates) / dim) / (2 * np.pi)
    assert np.all(abs(value - exact) <= error) and error[0, 4] < 1e-4 and error.max() < 0.15


def test_an_empty_bin_of_a_density_has_a_bar_and_v_is_exact():
    keys = ONE_TEACHER | {
        "data.dim": 12,
        "teacher.count": 2,
        "flow.activation": "erf",
        "teacher.activation": "erf",
    }
    limit = rhoflow.limit(keys | {"output.kernel_points": 4}, accuracy=1e-2, output=False)
    value, error = limit.estimate("density/plus")
    # ρ₊ starts even, with half of E |PΘ|² = 2/d.
    assert np.mean(abs(value[0] - 1 / (2 * np.pi * 12)) <= error[0]) > 0.85 and error.min() > 1e-4
    weights = limit["teacher/outer"] * limit["teacher/mass"]
    exact = 2 / np.pi * np.arcsin(2 / 3 * limit["field/directions"][:, :2]) @ weights
    assert_allclose(limit["field/V"], exact, atol=1e-11)


@pytest.mark.parametrize(
    ("activation", "sigma", "slope"),
    [
        ("tanh(z + 0.5)", lambda z: np.tanh(z + 0.5), lambda z: 1 - np.tanh(z + 0.5) ** 2),
        ("min(max(z, -1), 2)", lambda z: np.clip(z, -1, 2), lambda z: 1.0 * (z > -1) * (z < 2)),
    ],
)
def test_orbits_are_integrated_rightly_far_out(activation, sigma, slope):
    """At the start, x·Θ is |x| times one coordinate of a uniform point on the sphere."""
    start = {
        "data.dim": 7,
        "particles.outer": "positive",
        "particles.init": "sphere",
        "output.kernel_points": 3,
    }
    keys = ONE_TEACHER | start | {"flow.activation": activation, "solver.until": 0.01}
    limit = rhoflow.limit(keys, accuracy=1e-2, output=False)
    lengths, nodes = np.array([3, 50, 1000]), (np.arange(10**6) + 0.5) / 5e5 - 1
    weights, heights = (1 - nodes**2) ** 2 / np.sum((1 - nodes**2) ** 2), np.outer(lengths, nodes)
    points = np.outer(lengths, np.eye(7)[1])
    assert_allclose(limit.predict(points, time=0).value, sigma(heights) @ weights, rtol=1e-4)
    gates = limit.kernel("K_inner", 0, points).value.diagonal() / lengths**2
    assert_allclose(gates, slope(heights) ** 2 @ weights, rtol=2e-3)


def test_a_limit_that_writes_nothing_does_not_return_the_file_that_it_was_to_replace():
    keys = ONE_TEACHER | {"data.dim": 7, "output.kernel_points": 4}
    hurried = keys | {"teacher.count": 2, "limit.max_seconds": 1e-6}
    rhoflow.limit(keys, accuracy=1e-2, output="a.h5")
    with pytest.raises(RuntimeError, match="nothing was written"):
        rhoflow.limit(hurried, accuracy=1e-2, output="a.h5", force=True)
    rhoflow.sweep(keys, over={"seed": [0]}, limit=True, accuracy=1e-2, output="folder")
    with pytest.warns(rhoflow.StoppedShort):
        sweep = rhoflow.sweep(
            hurried, over={"seed": [0]}, limit=True, accuracy=1e-2, output="folder", force=True
        )
    with pytest.raises(rhoflow.InputError, match="nothing was written"):
        sweep[0]
