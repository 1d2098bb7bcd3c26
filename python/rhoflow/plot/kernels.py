"""The kernels: their spectra over time, and their matrices."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm
from matplotlib.ticker import MaxNLocator

from .._records import Array
from .._trajectory import Trajectory
from .reading import Series, series
from .slices import Slice, user_inputs
from .style import (
    ENDS,
    GREY,
    SIGNED,
    add_colour_bar,
    colour_by_time,
    draw_band,
    finish,
    has_any,
    resolved,
    say,
    spread,
    when,
)

MOST_POINTS, MOST_SPECTRA = 512, 60


def draw_spectrum(ax: Axes, values: Array, errors: Array, **style: Any) -> None:
    """An eigenvalue whose bar reaches 0 is not resolved, and is only dotted."""
    ranks, values = np.arange(1, len(values) + 1), resolved(values[None])[0]
    sure = np.where(errors >= values, np.nan, values)
    ax.plot(ranks, sure, marker="." if np.isfinite(sure).sum() < 12 else "", **{"lw": 1, **style})
    draw_band(ax, ranks, sure, errors, style["color"])
    if (errors >= values).any():
        ax.plot(ranks, values, ":", color=style["color"], lw=0.8, zorder=1)
        if "not resolved" not in ax.get_legend_handles_labels()[1]:
            ax.plot([], [], ":", color=GREY, lw=0.8, label="not resolved")


def finish_spectra(ax: Axes, title: str) -> None:
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    finish(ax, title, "index", "eigenvalue")


def draw_spectra(ax: Axes, found: Series, name: str) -> None:
    """A curve for each time."""
    times, spectra, errors = found
    if has_any(resolved(spectra)):
        ax.set_yscale("log")
        colour = colour_by_time(ax, times)
        for slot in spread(len(times), MOST_SPECTRA):
            time = times[slot]
            style: dict[str, Any] = {"ls": "--", "zorder": 3} if time == 0 else {}
            label = when(time).removeprefix("at ") if time in ENDS or len(times) < 3 else None
            draw_spectrum(ax, spectra[slot], errors[slot], color=colour(time), label=label, **style)
    else:
        say(ax, f"{name} = 0" if len(times) else "not stored this early")
    finish_spectra(ax, f"Spectrum of {name}")


def spectrum(name: str, source: Trajectory, ax: Axes, frame: int) -> None:
    draw_spectra(ax, series(source, f"kernels/{name}_eigenvalues", frame), name)


def _alike_together(kernel: Array) -> Any:
    """An order of the points that shows the kernel's blocks: by angle in its first two eigenvectors."""
    vectors = np.linalg.eigh(kernel).eigenvectors[:, -2:]
    vectors *= np.where(vectors.sum(axis=0) < 0, -1, 1)
    return np.argsort(np.arctan2(vectors[:, 0], vectors[:, -1]))


def latest_slot(source: Trajectory, ax: Axes, frame: int) -> int | None:
    """Of the kernel frames up to this frame. If there is none, the panel says so."""
    earlier = np.flatnonzero(source.kernel_time <= source.time[frame])
    if len(earlier) == 0:
        say(ax, "not stored this early")
        return None
    return int(earlier[-1])


def matrix(name: str, source: Trajectory, ax: Axes, frame: int) -> None:
    """The latest that is stored. All of a file's matrices have their points in one order."""
    slot = latest_slot(source, ax, frame)
    if slot is None:
        return
    points, view = source["kernels/points"], Slice(source)
    step = -(-len(points) // MOST_POINTS)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(5, integer=True))
    if len(view.labels) == 1:
        places = view.places(user_inputs(source, points[::step]))[:, 0]
        order, label = step * np.argsort(places), f"points, in the order of {view.labels[0]}"
        marks = spread(len(places), 5)
        rounded = np.sort(places)[marks].round(1 - int(np.floor(np.log10(np.ptp(places) or 1)))) + 0
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_ticks(marks, [f"{place:g}".replace("-", "−") for place in rounded])
    else:
        order = step * _alike_together(source.row("kernels/K", len(source.kernel_time) - 1)[::step, ::step])
        label = "points, with like ones together"
    values = source.row(f"kernels/{name}", slot)[np.ix_(order, order)]
    # A few large entries would otherwise wash out the rest.
    norm = CenteredNorm(halfrange=float(np.quantile(np.abs(values), 0.99)) or 1)
    add_colour_bar(ax, ax.imshow(values, SIGNED, norm, aspect="auto", interpolation="nearest"), extend="both")
    finish(ax, f"{name} {when(source.kernel_time[slot])}", label)
