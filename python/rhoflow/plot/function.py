"""The fitted function in the user's units: a curve or a map with its knots, or else f against y."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize

from .. import _core
from .._job import Job
from .._records import Array
from .._run import Run
from .._trajectory import Trajectory
from .over_time import draw_errors, time_axis
from .particles import MOST_DOTS, chosen
from .reading import Series, can_predict, signals
from .slices import Slice, predict, stored_function, user_inputs, user_targets
from .style import (
    GREEN,
    GREY,
    LINES,
    MINUS,
    PLUS,
    SIGNED,
    add_colour_bar,
    draw_band,
    finish,
    literal,
    spread,
    when,
)

MOST_KNOT_LINES = 40


def rows(source: Trajectory) -> tuple[Array, Array]:
    """Some of the training rows. A population has none."""
    if "data/inputs" not in source:
        return np.empty((0, 2)), np.empty(0)
    shown = chosen(len(source["data/targets"]), MOST_DOTS)
    return user_inputs(source, source["data/inputs"][shown]), user_targets(
        source, source["data/targets"][shown]
    )


def names(source: Trajectory) -> list[str]:
    """The inputs', then the targets'."""
    return [*Slice(source).labels, *map(literal, np.atleast_1d(source["data/target"]))]


def span(values: Array, count: int) -> Array:
    low, high = (values.min(), values.max()) if len(values) else (-3, 3)
    margin = 0.08 * (high - low) or max(1, abs(high))
    return np.linspace(low - margin, high + margin, count)


def _knots(source: Trajectory, frame: int) -> tuple[Array, Array, Array]:
    """The plane normal·x + offset = 0 of some particles, and the size and sign of f's bend across it."""
    # Those of a limit are a continuum.
    has_knots = isinstance(source, Run) and source.model == "two-layer"
    found = Job().call(_core.knots, source._for_library(), frame) if has_knots else None
    if found is None:
        return np.empty((0, 2)), np.empty(0), np.empty(0)
    normals, biases, bends = (part[chosen(len(source.mass), MOST_DOTS)] for part in found)
    offsets = biases - normals @ source["data/shift"]
    largest = np.abs(bends).max()
    seen = np.abs(bends) > 1e-3 * largest
    return normals[seen], offsets[seen], bends[seen] / largest


def _curve(source: Trajectory, ax: Axes, frame: int) -> None:
    inputs, targets = rows(source)
    grid = span(inputs[:, 0], 400)
    normals, offsets, bends = _knots(source, frame)
    knots = -offsets / normals[:, 0]
    inside = (knots > grid[0]) & (knots < grid[-1])
    knots, bends = knots[inside], bends[inside]
    grid = np.union1d(grid, knots)
    values, errors = Slice(source).function(grid, frame)
    if len(targets):
        size = float(np.clip(2000 / len(targets), 4, 45))
        ax.scatter(inputs[:, 0], targets, size, "none", edgecolors=GREY, lw=0.7, label="data")
    ax.plot(grid, values, color="black", lw=1.2, label="f")
    draw_band(ax, grid, values, errors, GREY)
    for members, colour, marker, label in [
        (bends > 0, PLUS, "o", "knots of ρ₊"),
        (bends < 0, MINUS, "s", "knots of ρ₋"),
    ]:
        if not members.any():
            continue
        x, sizes = knots[members], 4 + 40 * np.abs(bends[members])
        ax.scatter(x, np.interp(x, grid, values), sizes, colour, marker=marker, lw=0, label=label, zorder=3)
    finish(ax, f"Fitted function {when(source.time[frame])}", *names(source))


def on_grid(source: Trajectory, inputs: Array, frame: int) -> tuple[Array, Array, Array]:
    """The axes of a grid around rows with two inputs, and f on it."""
    is_dear = signals(source) or ("measure/mass" in source and len(source.mass) > 10_000)
    side = 60 if is_dear else 160
    x, y = span(inputs[:, 0], side), span(inputs[:, 1], side)
    values = Slice(source).function(np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2), frame).value
    return x, y, values.reshape(side, side, *values.shape[1:])


def _map(source: Trajectory, ax: Axes, frame: int) -> None:
    inputs, targets = rows(source)
    x, y, values = on_grid(source, inputs, frame)
    centre = float(source["data/target_shift"])
    reach = np.nanmax(np.abs(np.append(values, targets) - centre), initial=0) or 1
    norm = Normalize(centre - reach, centre + reach)
    mesh = ax.pcolormesh(x, y, values, cmap=SIGNED, norm=norm, shading="gouraud", rasterized=True)
    add_colour_bar(ax, mesh, names(source)[-1])
    normals, offsets, bends = _knots(source, frame)
    middle, length = np.array([x.mean(), y.mean()]), np.hypot(np.ptp(x), np.ptp(y))
    lines = []
    strongest = np.argsort(-np.abs(bends))[:MOST_KNOT_LINES]
    for normal, offset in zip(normals[strongest], offsets[strongest], strict=True):
        size = np.hypot(*normal)
        foot = middle - normal / size * (normal @ middle + offset) / size
        along = np.array([-normal[1], normal[0]]) / size * length
        lines.append([foot - along, foot + along])
    label = "strongest knots" if lines else ""
    ax.add_collection(LineCollection(lines, colors="black", lw=0.4, alpha=0.3, label=label), autolim=False)
    if len(targets):
        size = float(np.clip(2000 / len(targets), 4, 22))
        ax.scatter(
            inputs[:, 0],
            inputs[:, 1],
            size,
            targets,
            cmap=SIGNED,
            norm=norm,
            edgecolors="black",
            lw=0.4,
            zorder=3,
        )
        ax.scatter([], [], 22, "white", edgecolors="black", lw=0.4, label="rows, in the colour of y")
    ax.set(xlim=(x[0], x[-1]), ylim=(y[0], y[-1]))
    finish(ax, f"Fitted function {when(source.time[frame])}", *names(source)[:2])


def function(source: Trajectory, ax: Axes, frame: int) -> None:
    (_curve if len(Slice(source).labels) == 1 else _map)(source, ax, frame)


def fits(
    source: Trajectory, frame: int, most: int, only_first: bool = False
) -> dict[str, tuple[Array, Array]]:
    """y and f on some of the test rows, and then of the training rows."""
    if not can_predict(source):
        shown = chosen(len(source["data/targets"]), most)
        targets, fitted = source["data/targets"][shown], source.row("function/train", frame)[shown]
        return {"training": (user_targets(source, targets), user_targets(source, fitted))}
    found: dict[str, tuple[Array, Array]] = {}
    for prefix, label in [("test_", "test"), ("", "training")]:
        if f"data/{prefix}targets" in source and not (only_first and found):
            shown = chosen(len(source[f"data/{prefix}targets"]), most)
            fitted = predict(
                source, user_inputs(source, source[f"data/{prefix}inputs"][shown]), source.time[frame]
            ).value
            found[label] = user_targets(source, source[f"data/{prefix}targets"][shown]), fitted
    return found


def fit(source: Trajectory, ax: Axes, frame: int) -> None:
    for label, (targets, fitted) in fits(source, frame, 1000).items():
        colour, marker = (GREEN, "x") if label == "test" else ("black", "o")
        ax.scatter(targets, fitted, 9, colour, marker=marker, lw=0.6, alpha=0.6, label=label)
    ax.axline((targets[0], targets[0]), slope=1, color=GREY, lw=0.7, zorder=0)
    finish(ax, f"Fit {when(source.time[frame])}", names(source)[-1], "f")


def at_points(source: Trajectory, ax: Axes, frame: int) -> None:
    """A limit's f over time, at a few of its points."""
    values, errors = (each[: frame + 1].reshape(frame + 1, -1) for each in stored_function(source)[1:])
    found = Series(source.time[: frame + 1], values, errors)
    curves = [found.column(point) for point in np.argsort(values[-1])[spread(values.shape[1], len(LINES))]]
    time_axis(ax, found.time)
    for curve, (colour, _) in zip(curves, LINES, strict=False):
        ax.plot(curve.time, curve.values, color=colour, lw=1)
    draw_errors(ax, curves)
    finish(ax, f"f at {len(curves)} of the points", "t", "f")
