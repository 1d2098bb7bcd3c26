"""The axes of panels against time."""

from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .._records import Array
from .reading import Series
from .style import GREY, LINES, draw_band, has_any, positive

# Set while a page is drawn, for all its panels.
IS_LINEAR = ContextVar("IS_LINEAR", default=False)
# A curve that falls less than tenfold while the time doubles is on a plateau or a power law.
LINGERING_FALL = 10
# A level that a curve plunges to, this far below its start, is rounding or the solver's tolerance.
NOISE = 1e-10
LEAST_DECADES, SPARE_DECADES = 3, 2


def _is_even(frames: Array) -> bool:
    gaps = np.diff(frames)[1:-1]
    return len(gaps) > 2 and gaps.max() < 1.5 * gaps.min()


def time_axis(ax: Axes, *frames: Array) -> None:
    """Logarithmic from about the first frame, unless the frames are evenly spaced or lie within a decade."""
    later = [time[(time > 0) & np.isfinite(time)] for time in frames]
    if IS_LINEAR.get() or all(len(time) < 2 or _is_even(time) for time in later):
        return
    first, last = min(time[0] for time in later if len(time)), max(time[-1] for time in later if len(time))
    if last <= 10 * first:
        return
    ax.set_xscale("log", nonpositive="mask")
    margin = (last / first) ** 0.03
    ax.set_xlim(first / margin, last * margin)


def _in_view(ax: Axes, time: Array, values: Array) -> tuple[Array, Array]:
    shown = (
        np.isfinite(values)
        & np.isfinite(time)
        & (time >= (ax.get_xlim()[0] if ax.get_xscale() == "log" else 0))
    )
    return time[shown], values[shown]


def draw_errors(ax: Axes, curves: Sequence[Series], colours: Sequence[Any] = ()) -> None:
    """The bands of curves that are drawn, and a diamond at the right edge for each one's state of rest."""
    for (time, values, errors), colour in zip(curves, colours or [each for each, _ in LINES], strict=False):
        shown = np.isfinite(time) & ((time > 0) | (ax.get_xscale() != "log"))
        draw_band(ax, time[shown], values[shown], errors[shown], colour)
        if np.isinf(time).any() and ax.get_ylim()[0] <= values[-1] <= ax.get_ylim()[1]:
            ax.plot(ax.set_xlim(ax.get_xlim())[1], values[-1], "D", color=colour, ms=4, clip_on=False)
            if "at rest" not in ax.get_legend_handles_labels()[1]:
                ax.plot([], [], "D", color=GREY, ms=4, label="at rest")


def draw_series(ax: Axes, curves: Mapping[str, Series], is_log: bool = True) -> None:
    """Curves with a value a frame. The axis is logarithmic only if that leaves something to see."""
    time_axis(ax, *(curve.time for curve in curves.values()))
    curves = {label: curve for label, curve in curves.items() if has_any(curve.values)}
    is_seen = {label: has_any(positive(_in_view(ax, *curve[:2])[1])) for label, curve in curves.items()}
    if is_log and any(is_seen.values()):
        ax.set_yscale("log", nonpositive="mask")
    for (label, (time, values, _)), (colour, dashes) in zip(curves.items(), LINES, strict=False):
        if ax.get_yscale() == "log" and not is_seen[label]:
            label += " = 0"
        ax.plot(time, values, dashes, color=colour, label=label, marker="o" if len(time) < 6 else "", ms=4)
    draw_errors(ax, list(curves.values()))


def _lowest_plateau(time: Array, values: Array) -> float:
    """The lowest level at which a curve lingers."""
    before = np.exp(np.interp(time / 2, time, np.log(values)))
    lingers = values * LINGERING_FALL > before
    is_noise = np.logical_or.accumulate(~lingers) & (values < NOISE * values.max())
    return float(values[lingers & ~is_noise].min(initial=values[0]))


def fit_decades(ax: Axes, curves: Sequence[Series]) -> None:
    """Sets a loss's axis. It stops short of a final plunge, which would flatten all that came before."""
    seen = [_in_view(ax, time, positive(values)) for time, values, _ in curves]
    seen = [curve for curve in seen if len(curve[0])]
    if not seen:
        return
    top, least = max(values.max() for _, values in seen), min(values.min() for _, values in seen)
    # An energy, or a loss of the user's, may be negative by more than rounding.
    if top < 10 * least or any((values < -1e-6 * top).any() for _, values, _ in curves):
        ax.set_yscale("linear")
        return
    ax.set_yscale("log", nonpositive="clip")
    plateau = min(_lowest_plateau(*curve) for curve in seen)
    bottom = min(plateau / 10**SPARE_DECADES, top / 10**LEAST_DECADES)
    if least > bottom / 10:
        bottom = least / (top / least) ** 0.04
    else:
        exits = [time[values < bottom][0] for time, values in seen if values.min() < bottom]
        label = f"falls on to {least:.0e}"
        ax.plot(exits, np.full(len(exits), bottom), "v", color=GREY, ms=4, clip_on=False, label=label)
    ax.set_ylim(bottom, top * (top / bottom) ** 0.04)
