"""Marks where a run is past the time up to which it is reliable."""

import numpy as np
from matplotlib.axes import Axes

from .._run import Run
from .._trajectory import Trajectory
from .style import GREY, has_any, title_pad


def doubted_from(source: Trajectory) -> float | None:
    """When the run stops being reliable, if it does. A limit's bars hold throughout."""
    if not isinstance(source, Run):
        return None
    is_doubted = has_any(source.time[(source.time > source.reliable_until) & ~np.isnan(source.error)])
    return source.reliable_until if is_doubted else None


def shade_doubt(source: Trajectory, ax: Axes, frame: int) -> None:
    """For a panel against time."""
    start = doubted_from(source)
    if start is not None and start < source.time[frame]:
        limits = ax.get_xlim()
        ax.axvspan(max(start, limits[0]), limits[1], color=GREY, alpha=0.15, lw=0, label="not reliable")
        ax.set_xlim(limits)


def note_doubt(source: Trajectory, ax: Axes, frame: int) -> None:
    """For a panel that does not say so yet."""
    start = doubted_from(source)
    if (
        start is not None
        and start < source.time[frame]
        and "not reliable" not in ax.get_legend_handles_labels()[1]
    ):
        ax.set_title("not reliable", loc="right", fontsize="small", color=GREY, pad=title_pad(ax))
