"""Draws Figures 3, 4 and 5 of Dou and Liang, and measures what the paper observes in them.

Runs that are complete are not made again, so the same command goes on after an interruption.
"""

import argparse
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import rhoflow
from rhoflow.plot import kernels, page, reading, style

HERE = Path(__file__).parent
SETTLED = 0.1  # About what the eye can tell on these logarithmic axes.


@dataclass(frozen=True)
class Experiment:
    number: int
    title: str
    over: dict[str, list[int]]
    shown: float  # The paper draws this share of the eigenvalues.


EXPERIMENTS = [
    Experiment(3, "a teacher of J neurons", {"teacher.count": [2, 4, 8, 16]}, 0.8),
    Experiment(4, "random labels", {"data.samples": [50, 200], "particles.count": [200, 500]}, 0.8),
    Experiment(5, "MNIST", {"data.rows": [50, 200]}, 0.9),
]
SYMBOLS = {"teacher.count": "J", "data.samples": "n", "data.rows": "n", "particles.count": "m"}

Settings = dict[str, list[rhoflow.Run]]


def simulate(experiment: Experiment, keys: dict[str, Any], seeds: int, folder: Path) -> Settings:
    """The runs of each panel: one for each draw of the data."""
    sweep = rhoflow.sweep(
        HERE / f"figure{experiment.number}.toml",
        over={**experiment.over, "data.seed": range(seeds)},
        keys=keys,
        output=folder / f"figure{experiment.number}",
    )
    settings: Settings = {}
    for row, run in enumerate(sweep):
        label = ", ".join(f"{SYMBOLS[key]} = {sweep.table[key][row]:g}" for key in experiment.over)
        settings.setdefault(label, []).append(run)
    return settings


def top(run: rhoflow.Run, share: float) -> Any:
    spectra = run.spectrum("K")
    return spectra[:, : round(share * spectra.shape[1])]


def draw(experiment: Experiment, settings: Settings, output: Path) -> None:
    figure, axes = page.new_page(len(settings))
    for ax, (label, (run, *_)) in zip(axes, settings.items(), strict=True):
        spectra = top(run, experiment.shown)
        kernels.draw_spectra(ax, reading.Series(run.time, spectra, np.full(spectra.shape, np.nan)), "K")
        style.finish(ax, label, "index", "eigenvalue of K")
    low, high = min(ax.get_ylim()[0] for ax in axes), max(ax.get_ylim()[1] for ax in axes)
    for ax in axes:
        ax.set_ylim(low, high)
    figure.suptitle(
        f"Figure {experiment.number}: {experiment.title}; the top {experiment.shown:.0%} of the spectrum"
    )
    page.save(figure, output, dpi=90)


def settling_time(run: rhoflow.Run, share: float) -> float:
    """The first frame from which every shown eigenvalue stays within SETTLED of its last value."""
    spectra = top(run, share)
    is_off = np.abs(spectra / spectra[-1] - 1).max(axis=1) > SETTLED
    return float(run.time[np.flatnonzero(is_off).max(initial=-1) + 1])


def rate(run: rhoflow.Run) -> float:
    """ω = rms y · rms |x|. A larger target makes the whole flow faster, and t·ω takes that out."""
    return float(
        np.sqrt(np.mean(run["data/targets"] ** 2) * np.mean(np.sum(run["data/inputs"] ** 2, axis=1)))
    )


def growth(run: rhoflow.Run, share: float) -> Any:
    spectra = top(run, share)
    return spectra[-1] / spectra[0]


def gap(first: rhoflow.Run, second: rhoflow.Run, share: float) -> float:
    """The median relative difference between two last spectra, over the indices that both show."""
    a, b = top(first, share)[-1], top(second, share)[-1]
    count = min(len(a), len(b))
    # K has no factor 1/n, so its eigenvalues grow with the number of points.
    return float(np.median(np.abs(a[:count] / len(a) / (b[:count] / len(b)) - 1)))


def summary(values: Sequence[float]) -> str:
    def short(value: Any) -> str:
        return f"{float(f'{value:.3g}'):g}"

    middle = short(np.median(values))
    return f"{middle} ({short(min(values))} to {short(max(values))})" if min(values) < max(values) else middle


def report(experiment: Experiment, settings: Settings) -> str:
    share = experiment.shown
    columns: dict[str, Callable[[rhoflow.Run], float]] = {
        "Last time": lambda run: run.time[-1],
        "Times ω": lambda run: run.time[-1] * rate(run),
        "Spectrum settles at": lambda run: settling_time(run, share),
        "Eigenvalues that grow, %": lambda run: 100 * np.mean(growth(run, share) > 1),
        "Median growth": lambda run: np.median(growth(run, share)),
    }
    lines = [
        f"| Figure {experiment.number} | At rest | {' | '.join(columns)} |",
        "|---" * (len(columns) + 2) + "|",
    ]
    for label, runs in settings.items():
        at_rest = f"{sum(run.status == 'stationary' for run in runs)} of {len(runs)}"
        cells = [summary([measure(run) for run in runs]) for measure in columns.values()]
        lines.append(f"| {label} | {at_rest} | {' | '.join(cells)} |")
    if len(experiment.over) == 2:
        lines += ["", "| Last spectra, over n | Median difference, % |", "|---|---|"]
        labels = list(settings)
        for a, b in [(labels[i], labels[j]) for i, j in [(0, 1), (2, 3), (2, 0), (3, 1)]]:
            gaps = [100 * gap(x, y, share) for x, y in zip(settings[a], settings[b], strict=True)]
            lines.append(f"| {a} against {b} | {summary(gaps)} |")
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser("scripts/paper", description=__doc__)
    add = parser.add_argument
    add("--mnist", nargs=2, type=Path, metavar=("IMAGES", "LABELS"), help="IDX files, for Figure 5")
    add("--figures", nargs="+", type=int, choices=[3, 4, 5], help="draw only these")
    add("--seeds", type=int, default=1, help="draws of the data to measure; the first is drawn (default: 1)")
    add("--set", action="append", default=[], metavar="KEY=NUMBER", help="override a key of the run files")
    add("-o", "--output", type=Path, default=Path("output/paper"), help="the folder (default: output/paper)")
    arguments = parser.parse_args()
    if not arguments.mnist and 5 in (arguments.figures or []):
        parser.error("Figure 5 needs --mnist IMAGES LABELS")
    try:
        overrides = {key: float(value) for key, value in (each.split("=") for each in arguments.set)}
    except ValueError:
        parser.error("--set takes KEY=NUMBER")

    for experiment in EXPERIMENTS:
        if experiment.number not in (arguments.figures or [3, 4, 5]):
            continue
        keys: dict[str, Any] = dict(overrides)
        if experiment.number == 5 and not arguments.mnist:
            print("Figure 5 is left out: it needs --mnist IMAGES LABELS")
            continue
        if experiment.number == 5:
            keys["data.file"], keys["data.target_file"] = arguments.mnist
        settings = simulate(experiment, keys, arguments.seeds, arguments.output)
        picture = arguments.output / f"figure{experiment.number}.png"
        draw(experiment, settings, picture)
        print(f"{picture}\n\n{report(experiment, settings)}", flush=True)


if __name__ == "__main__":
    try:
        main()
    except rhoflow.InputError as error:
        print(f"scripts/paper: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
