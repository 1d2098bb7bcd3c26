"""A combination that is not supported is refused in one line that names both of its parts."""

import pytest

STEP = "solver.step=0.1"


def assert_refused(rhoflow, words, names):
    lines = rhoflow(*words, status=2).stderr.splitlines()
    assert all(name in lines[-1] for name in names), lines
    assert not list(rhoflow.folder.glob("refused*"))


def key_of(setting):
    return setting.split("=")[0]


@pytest.mark.parametrize(
    "settings",
    [
        ("data.samples=inf", "flow.loss=logistic"),
        ("data.samples=inf", "flow.activation=blob"),
        ("data.samples=inf", "solver.sampling=shuffle", "solver.method=sgd", STEP),
        ("teacher.bias=1", "data.bias=false"),
        ("teacher.kind=axes", "teacher.count=6"),
        ("particles.paired=true", "particles.count=7"),
        ("particles.init=teacher", "data.standardize=true"),
        ("solver.until=stationary", "flow.spherical=true"),
        ("solver.until=stationary", "flow.activation=min(z, 1)"),
        ("solver.method=characteristics", "flow.activation=softplus"),
        ("solver.method=characteristics", "flow.weight_decay=0.1", "flow.inner_rate=2"),
        ("solver.method=exponential", "flow.train=both"),
        ("solver.method=exponential", "flow.loss=logistic", "flow.train=outer"),
        ("solver.method=dopri5", "flow.temperature=1"),
        ("solver.method=bosh3", "flow.path_penalty=1"),
        ("solver.method=adam", "flow.temperature=1", STEP),
        ("solver.until=stationary", "flow.loss=logistic"),
        ("solver.until=stationary", "flow.temperature=1", STEP),
        ("solver.until=stationary", "solver.method=sgd", "data.samples=inf", STEP),
        ("solver.until=stationary", "flow.weight_decay=0.1", "flow.inner_rate=2"),
        ("output.linearised=true", "flow.weight_decay=0.1", "flow.inner_rate=2"),
    ],
)
def test_run_refuses(rhoflow, settings):
    assert_refused(rhoflow, rhoflow.run_words(*settings, output="refused.h5"), map(key_of, settings[:2]))


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        (("flow.temperature=1",), "solver.step"),
        (("solver.method=adam",), "solver.step"),
        (("solver.method=sgd", "solver.batch=51", STEP), "solver.batch"),
        (("output.linearised=true", "data.samples=5000"), "output.linearised"),
        (("output.linearised=true", "data.samples=inf", "particles.count=700"), "particles.count"),
    ],
)
def test_run_says_what_is_missing(rhoflow, settings, name):
    assert_refused(rhoflow, rhoflow.run_words(*settings, output="refused.h5"), [name])


@pytest.mark.parametrize(
    "settings",
    [
        ("particles.scaling=conventional",),
        *(
            (setting, "solver.method=spectral", "data.samples=inf", "data.dim=2")
            for setting in ("flow.inner_rate=2", "data.bias=true")
        ),
    ],
)
def test_limit_refuses(rhoflow, settings):
    words = rhoflow.run_words(*settings, output="refused.h5")[1:]
    assert_refused(rhoflow, ["limit", *words, "--accuracy", 0.1], [key_of(settings[0])])


def test_kernel_regression_refuses_the_logistic_loss(rhoflow, run):
    path = run("flow.loss=logistic").path
    (rhoflow.folder / "new.csv").write_text("x1,x2,x3\n1,2,3\n")
    assert_refused(rhoflow, ["predict", path, "new.csv", "--method", "ridgeless"], ["flow.loss"])
    assert_refused(rhoflow, ["compare", path], ["flow.loss"])
    assert_refused(rhoflow, ["resume", path, "--until", "stationary"], ["flow.loss"])
    words = rhoflow.run_words("flow.loss=logistic", "flow.weight_decay=0.1", output="refused")[1:]
    assert_refused(rhoflow, ["anneal", *words], ["flow.loss"])


def test_continue_refuses_another_flow(rhoflow):
    keys = ("solver.method=adam", STEP, "solver.until=0.2", "particles.count=4")
    rhoflow.run(*keys, "solver.batch=4")
    assert_refused(rhoflow, [*rhoflow.run_words(*keys), "--continue"], ["solver.batch"])
