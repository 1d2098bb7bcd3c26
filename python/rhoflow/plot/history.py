"""The panels of what a run or a limit measured over time."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .._records import Array
from .._run import Run
from .._trajectory import Trajectory
from .doubt import shade_doubt
from .over_time import draw_errors, draw_series, fit_decades, time_axis
from .reading import Series, has, series
from .style import GREY, LINES, finish, has_any, literal, positive, shade, spread

MOST_MARKS, MOST_TERMS, ROUNDING = 80, 8, 1e-17


def _steps(run: Run, frame: int) -> tuple[Array, Array]:
    """The loss after the steps that /history holds. It may be ahead of the frames of a run in progress."""
    time, values = run["history/time"], run["history/loss"]
    kept = (time > 0) & (time <= run.time[frame])
    return time[kept], values[kept]


def _has_batches(run: Run) -> bool:
    """Then /history has the loss of each step's batch, and only the frames have that of all the rows."""
    return run["solver/method"] == "sgd" or "batch" in run.config["solver"]


def loss_history(source: Trajectory, frame: int, name: str = "loss") -> Series:
    """A loss at the frames, and a run's training loss at the steps between them too."""
    frames, at_frames, _ = curve = series(source, f"diagnostics/{name}", frame)
    if not isinstance(source, Run):
        return curve
    time, values = np.array(frames), np.array(at_frames)
    if name == "loss" and not _has_batches(source):
        steps, losses = _steps(source, frame)
        time, first = np.unique(np.append(frames, steps), return_index=True)
        values = np.append(at_frames, losses)[first]
    errors = source.loss_error(name)[: len(frames)]
    known = np.isfinite(errors) & (at_frames > 0)
    if not known.any():
        return Series(time, values, np.full(len(time), np.nan))
    # Between frames, the error or its share of the loss is interpolated: whichever a jump inflates less.
    shares = np.interp(time, frames[known], errors[known] / at_frames[known])
    return Series(time, values, np.minimum(values * shares, np.interp(time, frames[known], errors[known])))


def has_test_loss(source: Trajectory) -> bool:
    dataset = "diagnostics/test_loss"
    return "data/targets" in source and has(source, dataset) and has_any(series(source, dataset).values)


def _losses(source: Trajectory, frame: int) -> dict[str, Series]:
    label = "training" if "data/targets" in source else "population"
    if "data/targets" in source and source.config["solver"].get("sampling") == "fresh":
        label = "recorded rows"
    curves = {label: loss_history(source, frame)}
    if has_test_loss(source):
        curves["test"] = loss_history(source, frame, "test_loss")
    found = source.diagnostics
    if not np.allclose(found.get("objective", found["loss"]), found["loss"], 1e-12, 0, equal_nan=True):
        curves["objective"] = loss_history(source, frame, "objective")
    return curves


def loss(source: Trajectory, ax: Axes, frame: int) -> None:
    frames, curves = source.time[: frame + 1], _losses(source, frame)
    time_axis(ax, frames)
    if ax.get_xscale() == "log" and isinstance(
        source, Run
    ):  # The frames that a user asks for may all be late.
        steps = next(iter(curves.values())).time
        ax.set_xlim(left=min(ax.get_xlim()[0], max(steps[steps > 0][0], frames[-1] / 1000)))
    for (label, (time, values, _)), (colour, dashes) in zip(curves.items(), LINES, strict=False):
        # Dots show where a curve that has only the frames is known.
        marker = "." if len(time) <= min(len(frames), MOST_MARKS) else ""
        ax.plot(time, values, dashes, color=colour, label=label, marker=marker, ms=4, lw=1.3)
    if isinstance(source, Run) and _has_batches(source):
        style: dict[str, Any] = {"color": LINES[0][0], "lw": 0.4, "alpha": 0.3, "zorder": 1}
        ax.plot(*_steps(source, frame), label="batches", scaley=False, **style)
    fit_decades(ax, list(curves.values()))
    draw_errors(ax, list(curves.values()))
    has_band = any(has_any(curve.errors) for curve in curves.values())
    _finish(source, ax, frame, "Loss, and its error as a band" if has_band else "Loss", "L")


def _finish(source: Trajectory, ax: Axes, frame: int, title: str, ylabel: str = "") -> None:
    shade_doubt(source, ax, frame)
    finish(ax, title, "t", ylabel)


def _draw(source: Trajectory, ax: Axes, frame: int, datasets: dict[str, str], is_log: bool = False) -> None:
    found = {label: series(source, path, frame) for label, path in datasets.items() if has(source, path)}
    draw_series(ax, found, is_log)


def speed(source: Trajectory, ax: Axes, frame: int) -> None:
    found = source.diagnostics
    others = ["imbalance"] * (source.config["flow"].get("train", "both") == "both") + ["error"]
    names = ["speed", *(name for name in others if name in found and has_any(found[name]))]
    _draw(source, ax, frame, {name: f"diagnostics/{name}" for name in names}, is_log=True)
    if ax.get_yscale() == "log":
        # The error of the first frames can be far below rounding, and would take the room.
        floor = np.nanmin(positive(source["diagnostics/speed"][: frame + 1]), initial=ROUNDING)
        later = positive(np.array([found[name][1 : frame + 1] for name in names]))
        floor = max(floor, np.nanmin(later)) if has_any(later) else floor
        ax.set_ylim(bottom=max(ax.get_ylim()[0], floor / 10))
    _finish(source, ax, frame, " and ".join(filter(None, [", ".join(names[:-1]), names[-1]])).capitalize())


def _margin_of(source: Trajectory) -> str:
    return "y f" if len(source.outputs) == 1 else "lead"


def accuracy(source: Trajectory, ax: Axes, frame: int) -> None:
    _draw(source, ax, frame, {"training": "classification/accuracy", "test": "classification/test_accuracy"})
    ax.set_ylim(max(ax.get_ylim()[0], -0.02), 1.02)
    _finish(source, ax, frame, "Accuracy", f"share of rows with {_margin_of(source)} > 0")


def margin(source: Trajectory, ax: Axes, frame: int) -> None:
    is_normalised = source.model == "two-layer" and has_any(
        source["classification/normalised_margin"][: frame + 1]
    )
    dataset = f"classification/{'normalised_' * is_normalised}margin"
    _draw(source, ax, frame, {"": dataset})
    ax.axhline(0, color=GREY, lw=0.7)
    # The rise that matters comes after the rows are separated, and is small beside the first mistakes.
    best = np.nanmax(source[dataset][: frame + 1], initial=0)
    if best > 0 and ax.get_ylim()[0] < -best:
        ax.set_ylim(-best, 1.1 * best)
    title = "Normalised margin" if is_normalised else "Margin"
    _finish(source, ax, frame, title, f"min {_margin_of(source)}" + " / Σ μ |θ| |Θ|" * is_normalised)


def terms(source: Trajectory, ax: Axes, frame: int) -> None:
    found, names = series(source, "terms/coefficient", frame), source["terms/text"]
    time_axis(ax, found.time)
    for index, name in enumerate(names):
        label = literal(name, 40)
        style = {"color": shade(index, len(names)), "ls": LINES[index % len(LINES)][1]}
        is_labelled = index in spread(len(names), MOST_TERMS)
        ax.plot(found.time, found.values[:, index], label=label * is_labelled, **style)
        draw_errors(ax, [found.column(index)], [style["color"]])
    for level in (0, 1):
        ax.axhline(level, color=GREY, lw=0.7, zorder=0)
    _finish(source, ax, frame, "Terms of the target", "coefficient in f")


def sharpness(source: Trajectory, ax: Axes, frame: int) -> None:
    _draw(source, ax, frame, {"sharpness": "curvature/sharpness"})
    solver = source.config["solver"]
    if solver.get("method") in ("euler", "sgd"):
        momentum = solver.get("momentum", 0)
        label = "2 (1 + momentum) / step" if momentum else "2 / step"
        ax.axhline(2 * (1 + momentum) / solver["step"], color="black", ls="--", lw=0.9, label=label)
    _finish(source, ax, frame, "Sharpness", "greatest eigenvalue of the Hessian")
