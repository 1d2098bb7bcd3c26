"""The panels of a classifier: its boundary among the rows, and its scores by class."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from .._records import Array
from .._trajectory import Trajectory
from .function import fits, names, on_grid, rows, span
from .slices import Slice, user_targets
from .style import GREY, MINUS, PLUS, add_colour_bar, finish, literal, when

# Pale, so that the rows stand out on their own class's side.
SIDES = LinearSegmentedColormap.from_list("sides", ["#b3d4e8", "white", "#f5ceb0"])
MOST_LETTERS = 20


def has_two_values(source: Trajectory) -> bool:
    """On enough rows for that to be no accident."""
    return len(source["data/targets"]) >= 10 and len(np.unique(source["data/targets"])) == 2


def _classes(source: Trajectory) -> list[tuple[float, str, str, str]]:
    """The target in the user's units, the colour, the marker and the name of each."""
    if "data/classes" not in source:
        low, high = user_targets(source, np.unique(source["data/targets"]))
        return [(low, MINUS, "s", f"y = {low:.4g}"), (high, PLUS, "o", f"y = {high:.4g}")]
    first, second = (f"class {literal(name, MOST_LETTERS)}" for name in source["data/classes"])
    return [(-1, MINUS, "s", first), (1, PLUS, "o", second)]


def _draw_rows(source: Trajectory, ax: Axes, x: Array, y: Array, targets: Array) -> None:
    size = float(np.clip(2500 / len(targets), 3, 24))
    for sign, colour, marker, label in _classes(source):
        own = targets == sign
        ax.scatter(
            x[own], y[own], size, colour, marker=marker, ec="white", lw=size / 60, label=label, zorder=3
        )


def _chance(scores: Array) -> Array:
    return np.asarray((1 + np.tanh(scores / 2)) / 2)


def boundary(source: Trajectory, ax: Axes, frame: int) -> None:
    inputs, targets = rows(source)
    title, chance = f"Decision boundary {when(source.time[frame])}", f"P({_classes(source)[1][3]})"
    if inputs.shape[1] == 1:
        x = span(inputs[:, 0], 1000)
        scores = Slice(source).function(x, frame).value
        ax.plot(x, _chance(scores), color=GREY, lw=1.2)
        crossings = np.flatnonzero(np.diff(scores > 0) & np.isfinite(np.diff(scores)))
        places = [x[k] + (x[k + 1] - x[k]) * scores[k] / (scores[k] - scores[k + 1]) for k in crossings]
        ax.vlines(places, 0, 1, "black", lw=1.4, label="f = 0" if places else "")
        _draw_rows(source, ax, inputs[:, 0], (targets + 1) / 2, targets)
        finish(ax, title, names(source)[0], chance)
        return
    x, y, scores = on_grid(source, inputs, frame)
    mesh = ax.pcolormesh(
        x, y, _chance(scores), cmap=SIDES, vmin=0, vmax=1, shading="gouraud", rasterized=True
    )
    add_colour_bar(ax, mesh, chance)
    _draw_rows(source, ax, inputs[:, 0], inputs[:, 1], targets)
    if (scores < 0).any() and (scores > 0).any():
        ax.contour(x, y, scores, [0], colors="black", linewidths=1.4)
        ax.plot([], [], color="black", lw=1.4, label="f = 0")
    ax.set(xlim=(x[0], x[-1]), ylim=(y[0], y[-1]))
    finish(ax, title, *names(source)[:2])


def scores(source: Trajectory, ax: Axes, frame: int) -> None:
    found = fits(source, frame, 4000)
    middle = sum(each[0] for each in _classes(source)) / 2
    reach = max(np.abs(fitted - middle).max() for _, fitted in found.values()) or 1
    # The middle is an edge, so that no bar has rows from both sides of the boundary.
    edges = middle + reach * (np.arange(-20, 21) / 20)
    for name, (targets, fitted) in reversed(found.items()):
        for value, colour, _, label in _classes(source):
            shares = np.histogram(fitted[(targets > middle) == (value > middle)], edges)[0] / len(targets)
            if name == "training":
                ax.stairs(shares, edges, fill=True, color=colour, alpha=0.45, label=label)
            else:
                ax.stairs(shares, edges, color=colour)
    if "test" in found:
        ax.plot([], [], color=GREY, lw=1, label="test rows")
    ax.axvline(middle, color="black", lw=0.9)
    finish(ax, f"f by class {when(source.time[frame])}", "f", "share of the rows")
