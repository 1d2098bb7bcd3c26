"""A user's Neuron and MeanField, against the built-in model, closed forms and plain NumPy."""

import pickle
import runpy
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy.special import ndtri

import rhoflow
import rhoflow.plot

jnp = pytest.importorskip("jax.numpy")
torch = import_module("torch") if find_spec("torch") else None
needs_torch = pytest.mark.skipif(torch is None, reason="PyTorch is not installed")

EXAMPLES = sorted((Path(__file__).parents[2] / "examples/own").glob("*.py"))
ROWS = {"data.dim": 3, "data.samples": 12, "data.test_samples": 12}
KEYS = {"particles.count": 16, "solver.until": 3, "output.frames": 6}
SPREAD = {"spread": lambda w, mass: mass @ (w**2).sum(1), "mean": lambda w, mass: mass @ w}


def library_of(w):
    return torch if torch and torch.is_tensor(w) else jnp


def tanh_neuron(w, x):
    return w[-1] * library_of(w).tanh(w[:-1] @ x)


def well(w):
    return -(w @ w) / 2


def spring(w, w2):
    return -((w - w2) @ (w - w2)) / 2


LIBRARIES = ["jax", "torch"] if torch else ["jax"]
# They are shared, so that JAX compiles each once.
NEURONS = {library: rhoflow.Neuron(tanh_neuron, ndtri, 4, library) for library in LIBRARIES}
SPRINGS = {library: rhoflow.MeanField(well, spring, lambda u: 2 * u, 2, library) for library in LIBRARIES}


def datasets(path):
    with h5py.File(path) as file:
        names = []
        file.visit(names.append)
        return {name: file[name][()] for name in names if getattr(file[name], "dtype", None) == "f8"}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_the_examples_meet_their_own_checks_and_draw(example):
    assert len(example.read_text().splitlines()) < 40
    runpy.run_path(str(example))
    assert Path(f"{example.stem}.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("library", "keys"),
    [
        ("jax", {"flow.weight_decay": 0.1}),
        pytest.param("torch", {"flow.loss": "logistic"}, marks=needs_torch),
        (
            "jax",
            {"solver.method": "adam", "solver.step": 0.1, "solver.batch": 8, "flow.loss": "log(cosh(r))"},
        ),
    ],
)
def test_a_neuron_that_restates_the_built_in_model_reproduces_it(library, keys):
    """Each run promises ten times the tolerance of 1e-5."""
    keys = ROWS | KEYS | keys
    own = rhoflow.run(keys, model=NEURONS[library], observe=SPREAD, output=False)
    built_in = rhoflow.run(keys | {"flow.activation": "tanh"}, start=ndtri, observe=SPREAD, output=False)
    assert np.array_equal(own.time, built_in.time)
    assert own["measure/weights"] == pytest.approx(np.dstack([built_in.inner, built_in.outer]), abs=1e-4)
    for name in [
        "diagnostics/objective",
        "diagnostics/test_loss",
        "diagnostics/speed",
        "observed/mean",
        "kernels/K",
    ]:
        assert own[name] == pytest.approx(built_in[name], rel=1e-4, abs=1e-4)
    inputs = own["data/test_inputs"]
    assert own.predict(inputs, time=1.3) == pytest.approx(built_in.predict(inputs, time=1.3), abs=1e-5)
    assert own.verify("gradient", "dissipation", "stored")


def test_a_neuron_has_the_limit_the_rest_and_the_curvature_of_the_built_in_model():
    keys = ROWS | {"solver.until": 3, "output.frames": 4, "limit.first_width": 64, "output.kernel_frames": 2}
    own = rhoflow.limit(keys, accuracy=0.05, model=NEURONS["jax"], observe=SPREAD, output="own.h5")
    built_in = rhoflow.limit(keys | {"flow.activation": "tanh"}, accuracy=0.05, start=ndtri, observe=SPREAD)
    # They have the same quadratures, so only their steps differ.
    for name in ["function", "K", "observed/spread"]:
        value, error = built_in.estimate(name)
        assert np.abs(own.estimate(name).value - value).max() <= error.max() / 10
    assert abs(own["limit/observed/spread"][0] - 4) <= own["limit/observed/spread_error"][0]
    inputs = own["data/inputs"]
    assert own.predict(inputs).value == pytest.approx(own.function[-1], abs=1e-12)

    keys = ROWS | {"particles.count": 16, "solver.until": "stationary", "flow.weight_decay": 0.1}
    own = rhoflow.run(keys, model=NEURONS["jax"], output=False)
    built_in = rhoflow.run(keys | {"flow.activation": "tanh"}, start=ndtri, output=False)
    assert own.status == "stationary" and own.verify("stationary")
    assert own["function/train"][-1] == pytest.approx(built_in["function/train"][-1], abs=1e-5)
    assert own.curvature(count=1).greatest == pytest.approx(built_in.curvature(count=1).greatest, rel=1e-4)


@pytest.mark.parametrize("library", SPRINGS)
def test_a_mean_field_follows_its_closed_form(library):
    run = rhoflow.run(KEYS | {"flow.weight_decay": 0.5}, model=SPRINGS[library], output=False)
    weights, time = run["measure/weights"], run.time[:, None, None]
    centre = weights[0].mean(0)
    exact = centre * np.exp(-1.5 * time) + (weights[0] - centre) * np.exp(-2.5 * time)
    assert weights == pytest.approx(exact, abs=1e-5) and run.error.max() < 1e-4
    energy = 0.75 * (exact**2).sum(2).mean(1) + exact.var(1).sum(1) / 2
    assert run.diagnostics["objective"] == pytest.approx(energy, abs=1e-5)
    assert run.verify("gradient", "descent")
    assert "error of the particles" in run.summary()


@pytest.mark.parametrize("library", SPRINGS)
def test_a_singular_pair_needs_no_self_interaction(library):
    def repulsion(w, w2):
        return library_of(w).log(abs(w[0] - w2[0]))

    with pytest.raises(rhoflow.InputError, match="turn off self_interaction"):
        rhoflow.run(KEYS, model=rhoflow.MeanField(well, repulsion, ndtri, 1, library), output=False)
    # Stieltjes: they rest on the zeros of a Hermite polynomial.
    model = rhoflow.MeanField(well, repulsion, ndtri, 1, library, self_interaction=False)
    keys = {"particles.count": 4, "solver.until": "stationary", "solver.check": False}
    run = rhoflow.run(keys, model=model, output=False)
    assert run.status == "stationary"
    assert np.sort(run["measure/weights"][-1, :, 0]) == pytest.approx(
        np.polynomial.hermite.hermgauss(4)[0] / 2, abs=1e-6
    )


@pytest.mark.parametrize(
    "keys", [{}, {"solver.step": 0.1, "flow.temperature": "1 / (1 + t)", "solver.momentum": 0.5}]
)
def test_a_resumed_run_is_the_unbroken_one_to_the_bit(keys):
    given = {"model": SPRINGS["jax"], "observe": SPREAD}
    rhoflow.run(KEYS | keys, output="whole.h5", **given)
    assert (
        rhoflow.run(KEYS | keys, output="a.h5", callback=lambda frame: frame.index == 2, **given).status
        == "interrupted"
    )
    rhoflow.resume("a.h5", **given)
    whole, resumed = datasets("whole.h5"), datasets("a.h5")
    assert all(np.array_equal(whole[name], resumed[name], equal_nan=True) for name in whole)


@needs_torch
def test_a_file_opens_without_its_model_and_knows_it_again(program):
    rhoflow.run(ROWS | KEYS, model=NEURONS["jax"], observe=SPREAD, output="a.h5")
    run, before = rhoflow.open("a.h5"), Path("a.h5").read_bytes()
    assert "tanh_neuron" in repr(run) and "tanh_neuron" in program("info", "a.h5").stdout
    assert {"particles", "fit", "observed_mean", "K"} <= set(rhoflow.plot.panels(run))
    run.plot()
    inputs = run["data/inputs"]
    for call in [lambda: run.predict(inputs), run.verify, lambda: rhoflow.resume("a.h5", until=4)]:
        with pytest.raises(rhoflow.InputError, match='needs the model "tanh_neuron"'):
            call()
    assert "needs the model" in program("verify", "a.h5", status=2).stderr

    nearly = rhoflow.Neuron(lambda w, x: 1.000001 * tanh_neuron(w, x), ndtri, 4, "torch", name="tanh_neuron")
    with pytest.raises(rhoflow.InputError, match="its model is a Neuron"):
        rhoflow.run(ROWS | KEYS, output="a.h5", resume=True)
    undefined = rhoflow.Neuron(lambda w, x: np.nan * w[0], ndtri, 4, "torch")
    for other in [nearly, undefined, SPRINGS["jax"]]:
        with pytest.raises(rhoflow.InputError, match="different model"):
            rhoflow.resume("a.h5", until=4, model=other)
    with pytest.raises(rhoflow.InputError, match="observable spread is not the one"):
        rhoflow.resume(
            "a.h5", until=4, model=NEURONS["jax"], observe=SPREAD | {"spread": lambda w, mass: 1.0}
        )
    assert Path("a.h5").read_bytes() == before

    # The same function in the other library is the same model.
    assert rhoflow.open("a.h5", model=NEURONS["torch"]).predict(inputs) == pytest.approx(
        run["function/train"][-1]
    )
    with pytest.warns(rhoflow.Note, match="mean is not given"):
        observe = {"spread": SPREAD["spread"], "first": lambda w, mass: w[0, 0]}
        longer = rhoflow.resume("a.h5", until=4, model=NEURONS["jax"], observe=observe)
    assert (
        np.array_equal(longer.observed["mean"][:6], run.observed["mean"])
        and np.isnan(longer.observed["mean"][-1]).all()
    )
    assert np.array_equal(longer.observed["first"], longer["measure/weights"][:, 0, 0])
    assert rhoflow.resume("a.h5", until=5, model=NEURONS["jax"], observe=observe | SPREAD).verify()


def test_a_limit_goes_on_only_with_the_same_code():
    keys = {"solver.until": 1, "output.frames": 3, "limit.first_width": 32, "limit.replicates": 4}
    given = {"model": SPRINGS["jax"], "observe": SPREAD, "output": "a.h5", "resume": True}
    rhoflow.limit(keys, accuracy=0.1, **given)
    for change in [{"observe": None}, {"observe": SPREAD | {"mean": lambda w, mass: w[0]}}]:
        with pytest.raises(rhoflow.InputError, match="different run"):
            rhoflow.limit(keys, accuracy=0.01, **given | change)
    with pytest.raises(rhoflow.InputError, match="starting law"):
        rhoflow.limit(keys, accuracy=0.01, start=lambda u: u, **given)
    limit = rhoflow.limit(keys, accuracy=0.002, **given)
    value, error = limit.estimate("observed/spread")
    assert np.all(np.abs(value - 2 * np.exp(-2 * limit.time) - 2 / 3 * np.exp(-4 * limit.time)) <= error)
    assert error.max() <= 0.002 * 2.7 and limit.verify()
    assert limit.shape("measure/weights")[1:] == (len(limit.mass), 2) and limit.mass.sum() == pytest.approx(1)
    rhoflow.open("a.h5").plot()


def test_a_limit_notices_a_starting_law_that_differs_only_in_its_tails():
    keys = {"solver.until": 0.1, "output.frames": 2, "limit.first_width": 32, "limit.replicates": 4}
    given = {"model": SPRINGS["jax"], "observe": SPREAD, "output": "a.h5", "resume": True, "accuracy": 0.1}
    rhoflow.limit(keys, start=ndtri, **given)
    with pytest.raises(rhoflow.InputError, match="starting law"):
        rhoflow.limit(keys, start=lambda u: ndtri(u).clip(-5, 5), **given)


@needs_torch
def test_a_failure_of_the_users_code_stops_the_run_with_its_words_and_keeps_the_frames():
    calls = []

    def tiring(w):
        calls.append(None)
        if len(calls) > 80:
            raise RuntimeError("out of luck")
        return well(w)

    def picky(w, mass):
        return w[0] if w.max() < 0.5 else 0.0

    holed = rhoflow.MeanField(lambda w: well(w) + 0 * jnp.log(w @ w - 1e-3), spring, lambda u: 2 * u, 2)
    failures = [
        ("RuntimeError: out of luck", rhoflow.MeanField(tiring, spring, lambda u: 2 * u, 2, "torch"), None),
        ("gave NaN", holed, None),
        (r"picky had the shape \(\), and now has \(2\)", SPRINGS["jax"], {"picky": picky}),
    ]
    for words, model, observe in failures:
        with pytest.warns(rhoflow.StoppedShort, match=words):
            run = rhoflow.run(
                KEYS | {"solver.until": 5}, model=model, observe=observe, output="a.h5", force=True
            )
        assert run.status == "failed" and len(run.time) > 1 and np.isfinite(run["measure/weights"]).all()
        with pytest.warns(rhoflow.Note) if observe else np.errstate():
            assert rhoflow.resume("a.h5", model=SPRINGS["jax"]).status == "finished"


@pytest.mark.parametrize(
    ("given", "error", "words"),
    [
        (
            {"model": rhoflow.Neuron(lambda w, x: w[:3] * x, ndtri, 4)},
            ValueError,
            r"one number, and gave the shape \(3,\)",
        ),
        ({"model": rhoflow.Neuron(lambda w, x: 1 / 0, ndtri, 4)}, ZeroDivisionError, "division"),
        pytest.param(
            {"model": rhoflow.Neuron(lambda w, x: torch.tanh(w[0]), ndtri, 4)},
            TypeError,
            'library="torch"',
            marks=needs_torch,
        ),
        ({"model": rhoflow.Neuron(lambda w, x: np.tanh(w[0]), ndtri, 4)}, TypeError, "Use jax.numpy"),
        # JAX itself would take the last number in place of the missing one.
        ({"model": rhoflow.Neuron(lambda w, x: w[3] * jnp.tanh(w[:3] @ x), ndtri, 3)}, IndexError, "index 3"),
        ({"model": rhoflow.Neuron(lambda w, x: w[0] * x[3], ndtri, 3)}, IndexError, "index 3"),
        ({"start": lambda u: u[:, :2]}, ValueError, "must have the shape of u"),
        ({"start": lambda u: u * np.nan}, rhoflow.InputError, "NaN"),
        ({"observe": {"a/b": lambda w, mass: 1}}, rhoflow.InputError, "cannot name an observable"),
        ({"model": tanh_neuron}, rhoflow.InputError, "model must be"),
        (
            {"model": NEURONS["jax"], "keys": {"flow.train": "outer"}},
            rhoflow.InputError,
            "a Neuron does not go with",
        ),
        (
            {"model": SPRINGS["jax"], "keys": {"solver.method": "sgd"}},
            rhoflow.InputError,
            "a MeanField does not go",
        ),
    ],
)
def test_bad_code_is_refused_before_anything_is_written(given, error, words):
    with pytest.raises(error, match=words):
        rhoflow.run(ROWS | KEYS, output="a.h5", **given)
    assert not Path("a.h5").exists()


def test_an_index_past_the_end_is_refused_unless_it_is_meant():
    with pytest.raises(IndexError, match="index 1"):
        rhoflow.run(KEYS, model=rhoflow.MeanField(well, lambda w, w2: w[0] * w2[1], ndtri, 1), output=False)
    padded = rhoflow.MeanField(lambda w: well(w.at[1].mul(jnp.take(w, 2, fill_value=1))), None, ndtri, 2)
    weights = rhoflow.run(KEYS, model=padded, output=False)["measure/weights"]
    assert weights[-1] == pytest.approx(np.exp(-3) * weights[0], abs=1e-5)


def test_a_limit_refuses_a_start_with_random_numbers_of_its_own():
    random = np.random.default_rng(0)
    with pytest.raises((rhoflow.InputError, RuntimeError), match="no random numbers of its own"):
        rhoflow.limit(accuracy=0.1, model=SPRINGS["jax"], start=lambda u: random.normal(size=u.shape))


def test_an_exit_from_the_users_code_is_passed_on_and_keeps_the_frames():
    def leave(w, mass):
        return 0.0 if w.max() > 0.5 else sys.exit(3)

    with pytest.raises(SystemExit), pytest.warns(rhoflow.StoppedShort):
        rhoflow.run(KEYS, model=SPRINGS["jax"], observe={"leave": leave}, output="a.h5")
    assert len(rhoflow.open("a.h5").time) > 1


def test_kinks_are_noticed():
    relu = rhoflow.Neuron(lambda w, x: w[-1] * jnp.maximum(w[:-1] @ x, 0), ndtri, 4)
    keys = ROWS | KEYS | {"solver.tolerance": 1e-3, "solver.check": False}
    own, built_in = rhoflow.run(keys, model=relu, output=False), rhoflow.run(keys, start=ndtri, output=False)
    assert own["network/has_kinks"] == 1 and own.verify()
    assert own["function/train"] == pytest.approx(built_in["function/train"], abs=1e-2)
    with pytest.raises(rhoflow.InputError, match="needs a smooth J"):
        rhoflow.run(keys | {"solver.until": "stationary", "output.frames": None}, model=relu, output=False)


@needs_torch
@pytest.mark.parametrize(("function", "has_kinks"), [("log", 0), ("reciprocal", 0), ("neg", 1)])
def test_a_pole_is_not_taken_for_a_kink(function, has_kinks):
    def pair(w, w2):
        return getattr(torch, function)(abs(w[0] - w2[0]))

    model = rhoflow.MeanField(well, pair, lambda u: 2 * u - 1, 1, "torch", self_interaction=False)
    run = rhoflow.run({"particles.count": 8, "solver.until": 0}, model=model, output=False)
    assert run["network/has_kinks"] == has_kinks


def test_a_neuron_may_have_several_outputs(rows):
    inputs, labels = rows[0] / 8, np.arange(30) % 3
    model = rhoflow.Neuron(lambda w, x: w[3:] * jnp.tanh(w[:3] @ x), ndtri, 6)
    keys = KEYS | {"flow.loss": "softmax"}
    own = rhoflow.run(keys, model=model, inputs=inputs, targets=labels, output=False)
    keys |= {"flow.activation": "tanh", "network.parameterisation": "mean-field", "data.bias": False}
    built_in = rhoflow.run(keys, start=ndtri, inputs=inputs, targets=labels, output=False)
    assert own.predict(inputs) == pytest.approx(built_in.predict(inputs), abs=1e-4)
    assert own.kernel() == pytest.approx(built_in.kernel(), abs=1e-4)


def test_sweeps_pictures_and_pickles():
    sweep = rhoflow.sweep(
        KEYS, over={"flow.weight_decay": [0, 1]}, model=SPRINGS["jax"], observe=SPREAD, output=False
    )
    assert sweep.table["objective"][1] < sweep.table["objective"][0] and sweep[1].verify()
    sweep.plot()
    assert "observed_spread" in rhoflow.plot.panels([sweep[0], sweep[1]])
    rhoflow.plot.draw([sweep[0], sweep[1]])
    sweep[0].export("w.csv")
    assert np.array_equal(
        np.loadtxt("w.csv", delimiter=",", skiprows=1)[:, :2], sweep[0]["measure/weights"][-1]
    )
    assert np.array_equal(pickle.loads(pickle.dumps(sweep[0])).observed["mean"], sweep[0].observed["mean"])
    for call in [lambda: sweep[0].predict([[1.0]]), sweep[0].spectrum]:
        with pytest.raises(rhoflow.InputError, match="MeanField has none"):
            call()
    sweep.save("sweep")
    assert rhoflow.open("sweep", model=SPRINGS["jax"])[1].verify()
    with pytest.raises(rhoflow.InputError, match="different model"):
        rhoflow.open("sweep", model=NEURONS["jax"])
