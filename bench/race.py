"""Time to a given true error, against the peers. Prints a Markdown table and draws output/race.png.

Each method refines its step or tolerance until it is accurate enough, has had its time, or is outrun. The
trials are kept in output/race/, so a second run repeats only each peer's best: remove it to search afresh.
"""

import itertools
import json
import math
import os
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from matplotlib import pyplot
from peers.flow import Flow, Peer
from peers.process import PEERS, results_of
from programs import RANDOM_LABELS, ROOT, Array, real_problems, solve, write_start

FOLDER = ROOT / "output/race"
DESCENT = "descent"
METHODS = {"JAX": ["Bosh3", "Heun", "Tsit5"], "PyTorch": ["bosh3", "dopri5"], "NumPy": ["RK23", "RK45"]}


@dataclass
class Race:
    title: str
    settings: list[str]
    until: float
    goals: list[float]
    run_file: Path = Path(os.devnull)
    patience: float = 40
    # Looser tolerances are neither accurate nor, in a stiff problem, quick.
    loosest: float = 0.1
    own_methods: tuple[str, ...] = ("characteristics", "bosh3")
    truth_tolerance: float = 1e-6


@dataclass
class Trial:
    peer: str
    method: str
    setting: float
    seconds: float
    error: float


def races() -> list[Race]:
    real = real_problems(Path(os.environ["RHOFLOW_DATA"]))
    large = ["data.samples=20000", "data.dim=16", "particles.count=4096"]
    return [
        Race("Random labels", [], 20, [1e-3, 2e-6], RANDOM_LABELS / "run.toml"),
        *(Race(title, settings, 1000, [1e-4], loosest=1e-3) for title, settings in real.items()),
        Race("20,000 rows", large, 20, [1e-3], truth_tolerance=1e-5, loosest=3e-3, own_methods=("bosh3",)),
    ]


def ladder(method: str, until: float) -> list[float]:
    if method == DESCENT:
        return [until / round(2 ** (k / 2)) for k in range(4, 60)]
    return [10 ** (-k / 3) for k in range(3, 30)]


def climb(
    peer: Peer, method: str, settings: list[float], flow: Flow, until: float, truth: Array
) -> Iterator[tuple[float, float, float] | None]:
    """None once it has compiled, and then each setting with its seconds and error."""
    integrate = peer.descent(flow) if method == DESCENT else peer.adaptive(flow)[method]
    integrate(flow.start, 1e-3, 1e-3)
    yield None
    for setting in settings:
        with np.errstate(all="ignore"):  # Steps that are too long overflow.
            began = time.perf_counter()
            try:
                end = integrate(flow.start, until, setting)
            except AssertionError:  # How torchdiffeq gives up.
                continue
            seconds = time.perf_counter() - began
            yield setting, seconds, float(np.linalg.norm(flow.function(end) - truth) / np.linalg.norm(truth))


def best(trials: list[Trial], goal: float, peer: str | None = None) -> Trial | None:
    accurate = [trial for trial in trials if trial.error <= goal and peer in (None, trial.peer)]
    return min(accurate, key=lambda trial: trial.seconds, default=None)


def rungs(method: str, race: Race, trials: list[Trial]) -> list[float]:
    """Gradient descent has the same errors in every peer, so only the first need try every step."""
    if method != DESCENT:
        return [tolerance for tolerance in ladder(method, race.until) if tolerance <= race.loosest]
    known = [trial.setting for trial in trials if trial.method == DESCENT and trial.peer == trials[0].peer]
    return known[::-3][::-1] or ladder(method, race.until)


def is_outrun(trial: Trial, trials: list[Trial]) -> bool:
    """Whether its peer's gradient descent has been as accurate in less time, in a trial that is not brief."""
    rival = best([each for each in trials if each.method == DESCENT], trial.error, trial.peer)
    return trial.seconds > 3 and rival is not None and rival.seconds < trial.seconds


def search(
    race: Race, peer: str, method: str, flow: Flow, truth: Array, earlier: list[Trial]
) -> Iterator[Trial]:
    goal = min(race.goals)
    leader = best(earlier, goal, peer)
    patience = leader.seconds if leader else race.patience
    work = (method, rungs(method, race, earlier), flow, race.until, truth)
    for result in filter(None, results_of(peer, climb, *work, patience=patience)):
        yield (trial := Trial(peer, method, *result))
        # A rung that can hardly end in time is not begun.
        if trial.error <= goal or 1.4 * trial.seconds > patience:
            return
        if trial.setting < goal and is_outrun(trial, earlier):
            return


def methods_to_try(peer: str, goal: float, earlier: list[Trial]) -> list[str]:
    """JAX's adaptive loops have the least overhead. Where they lose to gradient descent, so do all."""
    leader = best(earlier, goal) or min(
        earlier, key=lambda trial: np.nan_to_num(trial.error, nan=np.inf), default=None
    )
    return [DESCENT] if leader and leader.method == DESCENT else [DESCENT, *METHODS[peer]]


def peer_trials(race: Race, truth: Array) -> list[Trial]:
    flow = Flow.read(write_start(race.run_file, race.settings, FOLDER / "start.h5")).in_span()
    trials: list[Trial] = []
    from_before: list[Trial] = []
    for peer in PEERS:
        for method in methods_to_try(peer, min(race.goals), trials):
            kept = FOLDER / f"{race.title}, {peer}, {method}.json"
            if kept.exists():
                found = [Trial(**each) for each in json.loads(kept.read_text())]
                from_before += found
            else:
                found = list(search(race, peer, method, flow, truth, trials))
                kept.write_text(json.dumps([asdict(each) for each in found]))
            trials += found
    for goal, peer in itertools.product(race.goals, PEERS):
        if (leader := best(trials, goal, peer)) and (leader.seconds < 1 or leader in from_before):
            work = (
                leader.method,
                [leader.setting] * (5 if leader.seconds < 1 else 1),
                flow,
                race.until,
                truth,
            )
            leader.seconds = min(result[1] for result in filter(None, results_of(peer, climb, *work)))
    return trials


def own_trials(race: Race, truth: Array) -> list[Trial]:
    trials = []
    for method in race.own_methods:
        for tolerance in ladder(method, race.until):
            leader = best(trials, min(race.goals))
            keys = [f"solver.method={method}", f"solver.tolerance={tolerance}", f"solver.until={race.until}"]
            keys.append(f"solver.max_seconds={leader.seconds if leader else race.patience}")
            if not (run := solve(race.run_file, *race.settings, *keys, repeats=5)):
                break
            trials.append(Trial("rhoflow", method, tolerance, run.seconds, run.error(truth)))
            if trials[-1].error <= min(race.goals):
                break
    return trials


def truth_of(race: Race) -> Array:
    if race.run_file.parent == RANDOM_LABELS:
        return np.loadtxt(RANDOM_LABELS / "expected-function.csv", skiprows=1)
    kept = FOLDER / f"{race.title}.npy"
    if not kept.exists():
        keys = ["solver.method=characteristics", f"solver.tolerance={race.truth_tolerance}"]
        reference = solve(race.run_file, *race.settings, *keys, f"solver.until={race.until}")
        assert reference is not None
        np.save(kept, reference.function)
    return np.asarray(np.load(kept))


def cell(trials: list[Trial], goal: float, peer: str) -> str:
    if leader := best(trials, goal, peer):
        return f"{leader.seconds:.3g} s ({leader.method}, {leader.setting:.0e})"
    errors = [trial.error for trial in trials if trial.peer == peer and math.isfinite(trial.error)]
    return f"only {min(errors):.0e}" if errors else "no result"


def draw(ax: pyplot.Axes, race: Race, trials: list[Trial]) -> None:
    styles = zip(["rhoflow", *PEERS], ["#000000", "#0072B2", "#D55E00", "#009E73"], "os^D", strict=True)
    for peer, colour, marker in styles:
        own = sorted((t for t in trials if t.peer == peer and t.error < 0.1), key=lambda t: t.seconds)
        front = [t for k, t in enumerate(own) if all(t.error < quicker.error for quicker in own[:k])]
        ax.loglog(
            [t.seconds for t in front], [t.error for t in front], marker=marker, ms=4, c=colour, label=peer
        )
    for goal in race.goals:
        ax.axhline(goal, c="grey", lw=0.7, ls=":")
    ax.set(title=race.title, xlabel="seconds")


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    figure, axes = pyplot.subplots(1, 4, figsize=(12, 3.2), layout="constrained", sharex=True, sharey=True)
    print(f"| Work | Error | rhoflow | {' | '.join(PEERS)} | Ratio |\n" + "|---" * 7 + "|")
    for race, ax in zip(races(), axes, strict=True):
        truth = truth_of(race)
        theirs, ours = peer_trials(race, truth), own_trials(race, truth)
        for goal in race.goals:
            own, rival = best(ours, goal), best(theirs, goal)
            assert own is not None
            # Without a rival, the next rung would have taken longer than this.
            ratio = (
                f"{rival.seconds / own.seconds:.3g}×" if rival else f"over {race.patience / own.seconds:.0f}×"
            )
            cells = [cell(ours + theirs, goal, peer) for peer in ["rhoflow", *PEERS]]
            print(f"| {race.title} | {goal:.0e} | {' | '.join(cells)} | {ratio} |", flush=True)
        draw(ax, race, ours + theirs)
    axes[0].set_ylabel("relative error of f")
    axes[0].legend(frameon=False)
    figure.savefig(ROOT / "output/race.png", dpi=100)


if __name__ == "__main__":
    main()
