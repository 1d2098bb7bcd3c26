"""How a limit's error fell with the width."""

from matplotlib.axes import Axes

from .._trajectory import Trajectory
from .style import GREY, LINES, finish, has_any, log_axis_at, positive


def convergence(source: Trajectory, ax: Axes, frame: int) -> None:
    levels = source.group("limit/levels")
    for name, (colour, dashes) in zip(["error", "scatter", "bias", "stepping"], LINES, strict=False):
        if has_any(positive(levels[name])):
            ax.loglog(levels["width"], positive(levels[name]), dashes, marker="o", color=colour, label=name)
    ax.axhline(float(source["limit/accuracy"]), color=GREY, lw=0.7, label="asked")
    log_axis_at(ax, levels["width"])
    finish(ax, "Error of f, over the target's size", "angles" if "density/error" in source else "width")
