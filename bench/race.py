"""Whole default runs to a given true error, against the peers. Prints Markdown tables.

    python bench/race.py [TEXT]

Each side refines its step or tolerance until it is accurate enough or has had its time. The peers run in
float32, and in float64 where that does not suffice. The truths are kept in output/race/, and the picture is
output/race.png. With TEXT, only the races whose titles have it are run.
"""

import itertools
import math
import os
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from matplotlib import pyplot
from peers.flow import Flow, Peer
from peers.process import PEERS, results_of
from programs import QUICK, RANDOM_LABELS, ROOT, UNCHECKED, Array, real_problems, run_to, solve, write_start

FOLDER = ROOT / "output/race"
DESCENT = "descent"


@dataclass
class Race:
    title: str
    settings: list[str]
    until: float
    goals: list[float]
    run_file: Path = Path(os.devnull)
    # The seconds that one of a peer's trials may take.
    patience: float = 30
    # Fewer steps of descent, and looser tolerances, are unstable or far from every goal.
    fewest_steps: int = 4
    loosest: float = 0.1
    peer_methods: tuple[str, ...] = (DESCENT,)
    # rhoflow's loosest tolerance. A looser one would be refined, or far from every goal.
    own_loosest: float = 1e-2
    truth_tolerance: float = 1e-6


@dataclass
class Trial:
    peer: str
    method: str
    setting: float
    seconds: float
    error: float
    is_single: bool = False


RANDOM = Race(
    "Random labels",
    [],
    20,
    [1e-2, 1e-3, 2e-6],
    RANDOM_LABELS / "run.toml",
    fewest_steps=64,
    peer_methods=(DESCENT, "Bosh3", "Tsit5"),
)


def races() -> list[Race]:
    if QUICK:
        return [RANDOM]
    real = real_problems(Path(os.environ["RHOFLOW_DATA"]))
    many_rows = ["data.samples=20000", "data.dim=16", "particles.count=4096"]
    images = [*real["MNIST"], "data.rows=10000", "particles.count=200"]
    return [
        RANDOM,
        Race("Auto MPG", real["Auto MPG"], 1000, [1e-4], patience=20, fewest_steps=2**16),
        Race("200 images", real["MNIST"], 1000, [1e-4], patience=60, fewest_steps=2**14),
        Race(
            "20,000 rows", many_rows, 20, [1e-3], loosest=5e-3, peer_methods=("Bosh3",), truth_tolerance=3e-5
        ),
        Race("10,000 images", images, 10, [1e-2], patience=150, fewest_steps=2**10, truth_tolerance=3e-3),
    ]


def ladder(method: str, race: Race) -> list[float]:
    if method == DESCENT:
        return [race.until / round(race.fewest_steps * 2 ** (k / 2)) for k in range(50)]
    return [tolerance for k in range(3, 30) if (tolerance := 10 ** (-k / 3)) <= race.loosest]


def relative_error(function: Array, truth: Array) -> float:
    return float(np.linalg.norm(function - truth) / np.linalg.norm(truth))


def climb(
    peer: Peer, method: str, settings: list[float], flow: Flow, until: float
) -> Iterator[tuple[float, float, Array] | None]:
    """None once it has compiled, and then each setting with its seconds and f."""
    integrate = peer.descent(flow) if method == DESCENT else peer.adaptive(flow)[method]
    integrate(flow.start, 1e-3, 1e-3)
    yield None
    for setting in settings:
        timings: list[float] = []
        with np.errstate(all="ignore"):  # Steps that are too long overflow.
            while len(timings) < 5 and sum(timings) < 0.3:
                began = time.perf_counter()
                end = integrate(flow.start, until, setting)
                timings.append(time.perf_counter() - began)
            yield setting, min(timings), flow.function(end)


def best(trials: list[Trial], goal: float) -> Trial | None:
    return min((each for each in trials if each.error <= goal), key=lambda each: each.seconds, default=None)


def step_seconds(peer: str, flow: Flow, single: bool) -> float:
    """Of one step of descent, from about half a second of them."""
    steps = max(3, round(1e9 / (flow.x.size * len(flow.start[1]) + 2e5)))
    results = results_of(peer, climb, DESCENT, [1e-6], flow, steps * 1e-6, single=single)
    return next(filter(None, results))[1] / steps


FASTEST: dict[tuple[int, ...], str] = {}


def fastest_at_descent(flow: Flow, single: bool) -> str:
    shape = single, len(flow.y), *flow.start[0].shape
    if shape not in FASTEST:
        peers = [name for name in PEERS if not (single and name == "NumPy")]
        FASTEST[shape] = min(peers, key=lambda name: step_seconds(name, flow, single))
    return FASTEST[shape]


def has_stalled(errors: list[float]) -> bool:
    """Whether three finer settings have gained nothing, as happens when rounding takes over."""
    return len(errors) > 3 and min(errors[:-3]) < min(1e-3, *errors[-3:])


def peer_trials(
    race: Race, flow: Flow, truth: Array, precisions: Sequence[bool] = (True, False)
) -> list[Trial]:
    """Descent has the same errors in every peer, so the fastest runs it. JAX has the adaptive methods."""
    trials: list[Trial] = []
    for single, method in itertools.product(precisions, race.peer_methods):
        leader = best(trials, min(race.goals))
        if leader and leader.is_single and not single:
            break
        peer = fastest_at_descent(flow, single) if method == DESCENT else "JAX"
        patience, errors = leader.seconds if leader else race.patience, []
        results = results_of(
            peer, climb, method, ladder(method, race), flow, race.until, patience=patience, single=single
        )
        for setting, seconds, function in filter(None, results):
            errors.append(relative_error(function, truth))
            trials.append(Trial(peer, method, setting, seconds, errors[-1], single))
            # A rung that can hardly end in time is not begun.
            if errors[-1] <= min(race.goals) or 1.5 * seconds > patience or (single and has_stalled(errors)):
                break
    return trials


def keys_of(race: Race, tolerance: float) -> list[str]:
    return [*race.settings, f"solver.tolerance={tolerance}", f"solver.until={race.until}"]


def own_trials(race: Race, truth: Array, *more: str) -> list[Trial]:
    """Whole commands, in which only the tolerance is not at its default."""
    trials: list[Trial] = []
    for tolerance in (10 ** (-k / 3) for k in range(3, 30) if 10 ** (-k / 3) <= race.own_loosest):
        timings: list[float] = []
        while len(timings) < 5 and sum(timings) < 0.7:
            timings.append(
                run_to(FOLDER / "run.h5", race.run_file, [*keys_of(race, tolerance), *more]).seconds
            )
        with h5py.File(FOLDER / "run.h5") as file:
            method, precision = (file[f"solver/{name}"].asstr()[()] for name in ("method", "precision"))
            error = relative_error(file["function/train"][-1], truth)
        trials.append(Trial("rhoflow", method, tolerance, min(timings), error, precision == "single"))
        if error <= min(race.goals):
            break
    return trials


def truth_of(race: Race) -> Array:
    if race is RANDOM:
        return np.loadtxt(RANDOM_LABELS / "expected-function.csv", skiprows=1)
    kept = FOLDER / f"{race.title}, {race.truth_tolerance:g}.npy"
    if not kept.exists():
        reference = solve(race.run_file, *keys_of(race, race.truth_tolerance), "solver.precision=double")
        assert reference is not None
        np.save(kept, reference.function)
    return np.asarray(np.load(kept))


def flow_of(race: Race) -> Flow:
    return Flow.read(write_start(race.run_file, race.settings, FOLDER / "start.h5")).in_span()


def cell(trial: Trial) -> str:
    return (
        f"{trial.seconds:.3g} s ({trial.method}, {trial.setting:.0e}, float{32 if trial.is_single else 64})"
    )


def row(race: Race, goal: float, ours: list[Trial], theirs: list[Trial]) -> str:
    own = best(ours, goal)
    assert own is not None
    if rival := best(theirs, goal):
        outcome = f"{rival.peer}: {cell(rival)} | {rival.seconds / own.seconds:.3g}×"
    else:
        rival = min(theirs, key=lambda each: each.error if math.isfinite(each.error) else math.inf)
        outcome = (
            f"{rival.peer}: only {rival.error:.0e} in {cell(rival)} | over {rival.seconds / own.seconds:.2g}×"
        )
    alone = solve(race.run_file, *keys_of(race, own.setting))
    assert alone is not None
    return f"| {race.title} | {goal:.0e} | {cell(own)} | {outcome} | {alone.seconds:.3g} s |"


def draw(ax: pyplot.Axes, race: Race, ours: list[Trial], theirs: list[Trial]) -> None:
    for name, trials, colour, marker in [("rhoflow", ours, "k", "o"), ("best peer", theirs, "#0072B2", "s")]:
        own = sorted((t for t in trials if t.error < 0.1), key=lambda t: t.seconds)
        front = [t for k, t in enumerate(own) if all(t.error < quicker.error for quicker in own[:k])]
        ax.loglog(
            [t.seconds for t in front], [t.error for t in front], marker=marker, ms=4, c=colour, label=name
        )
    for goal in race.goals:
        ax.axhline(goal, c="grey", lw=0.7, ls=":")
    ax.set(title=race.title, xlabel="seconds")


def whole_processes() -> None:
    """Random labels again, on rows and starts that nobody has looked at."""
    print("\n| Fresh random labels to 2e-6 | rhoflow's process | The peer's | Ratio |\n|---|---|---|---|")
    for seed in (101,) if QUICK else (101, 102):
        keys = ["data.labels=random", f"seed={seed}", f"data.seed={seed}", "data.test_samples=0"]
        race = Race(
            f"Seed {seed}",
            keys,
            20,
            [2e-6],
            fewest_steps=2**16,
            own_loosest=2.2e-5,
            truth_tolerance=1e-8,
        )
        truth, flow = truth_of(race), flow_of(race)
        own, theirs = best(own_trials(race, truth, UNCHECKED), 2e-6), peer_trials(race, flow, truth, [False])
        assert own is not None
        began = time.perf_counter()
        list(results_of(theirs[-1].peer, climb, DESCENT, [], flow, race.until))
        rival, seconds = time.perf_counter() - began + theirs[-1].seconds, own.seconds
        more = "" if theirs[-1].error <= 2e-6 else "over "
        print(
            f"| {race.title} | {seconds:.3g} s | {more}{rival:.3g} s | {more}{rival / seconds:.0f}× |",
            flush=True,
        )


def main(text: str = "") -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    figure = pyplot.figure(figsize=(2.6 * len(races()), 3), layout="constrained")
    axes = figure.subplots(1, len(races()), sharex=True, sharey=True, squeeze=False)[0]
    print("| Work | Error | rhoflow | Best peer | Ratio | rhoflow's solver alone |\n" + "|---" * 6 + "|")
    for race, ax in zip(races(), axes, strict=True):
        if text not in race.title:
            continue
        truth = truth_of(race)
        ours, theirs = own_trials(race, truth), peer_trials(race, flow_of(race), truth)
        for goal in race.goals:
            print(row(race, goal, ours, theirs), flush=True)
        draw(ax, race, ours, theirs)
    axes[0].set_ylabel("relative error of f")
    axes[0].legend(frameon=False)
    figure.savefig(ROOT / "output/race.png", dpi=100)
    if text in RANDOM.title:
        whole_processes()


if __name__ == "__main__":
    main(*sys.argv[1:])
