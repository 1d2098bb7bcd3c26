"""A ResNet along its depth τ: the paths of the rows, and the particles of the blocks."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize

from .._records import Array
from .._trajectory import Trajectory
from .function import names
from .kernels import latest_slot
from .outputs import class_colours, class_of
from .particles import MOST_DOTS, MOST_PATHS, chosen, lengths
from .slices import user_targets
from .style import GREY, ORDERED, add_colour_bar, finish, spread

MOST_LABELS = 10


def _plane(vectors: Array) -> Array:
    """Two rows that span the plane with the most of Σ |v|². With one component the second is 0."""
    rows = vectors.reshape(-1, vectors.shape[-1])
    axes = np.linalg.eigh(rows.T @ rows).eigenvectors.T[::-1][:2]
    axes *= np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[:, None]
    return np.vstack([axes, np.zeros((2 - len(axes), rows.shape[1]))])


def _colours(source: Trajectory, ax: Axes, shown: Any, ends: Array) -> Array:
    """By the target of each kernel point, or by its f if it is no training row. It adds the key."""
    rows = {row.tobytes(): place for place, row in enumerate(source["data/inputs"])}
    places = [rows.get(point.tobytes()) for point in source["kernels/points"][shown]]
    outputs = ends[:, -len(source.outputs) :]
    targets = outputs if None in places else source["data/targets"][places].reshape(outputs.shape)
    if "data/classes" in source:
        colours = class_colours(source)
        for place in spread(len(colours), MOST_LABELS):
            ax.plot(
                [],
                [],
                "o",
                ms=4,
                color=colours[place][0],
                label="class " * (len(colours) == 2) + colours[place][1],
            )
        return np.array([colours[place][0] for place in class_of(targets)])
    values = user_targets(source, targets)[:, 0]
    scale = ScalarMappable(Normalize(values.min(), values.max()), ORDERED)
    add_colour_bar(ax, scale, "f" if None in places else names(source)[len(source["data/columns"])])
    return np.asarray(scale.to_rgba(values))


def _paths(source: Trajectory, ax: Axes, frame: int) -> tuple[Array, Array, str] | None:
    """Depths × points × components, the points' colours, and when that is."""
    slot = latest_slot(source, ax, frame)
    if slot is None:
        return None
    shown = chosen(source.shape("kernels/points")[0], MOST_PATHS)
    states = source.row("blocks/paths", slot)[:, shown]
    return states, _colours(source, ax, shown, states[-1]), f"at t = {source.kernel_time[slot]:.4g}"


def _draw_lines(ax: Axes, places: Array, colours: Array) -> None:
    ax.add_collection(LineCollection(list(places.swapaxes(0, 1)), colors=colours, lw=0.5, alpha=0.45))
    ax.scatter(places[-1, :, 0], places[-1, :, 1], s=12, c=colours, ec="white", lw=0.3, zorder=3)


def paths(source: Trajectory, ax: Axes, frame: int) -> None:
    if found := _paths(source, ax, frame):
        states, colours, when = found
        places = states @ _plane(states - states.mean(axis=1, keepdims=True)).T
        _draw_lines(ax, places, colours)
        ax.scatter(places[0, :, 0], places[0, :, 1], s=2, c=colours, lw=0, zorder=2)
        finish(ax, f"Paths z(τ) {when}", "first principal direction; large dots at τ = 1", "second")


def output_paths(source: Trajectory, ax: Axes, frame: int) -> None:
    if found := _paths(source, ax, frame):
        states, colours, when = found
        outputs = states[:, :, -len(source.outputs) :]
        values = user_targets(source, outputs)[:, :, 0]
        _draw_lines(ax, np.stack(np.broadcast_arrays(source["blocks/depth"][:, None], values), -1), colours)
        finish(
            ax, f"The output along the depth {when}", "τ", "f" if len(source.outputs) == 1 else "the first f"
        )


def _blocks(source: Trajectory, frame: int) -> tuple[Array, Array, Array]:
    """Each particle's τ, w and |a| |w|."""
    weights = source.weights(source.time[frame])
    inner, outer = weights["blocks/inner"], weights["blocks/outer"]
    depths = np.repeat((np.arange(len(inner)) + 0.5) / len(inner), inner.shape[1]).reshape(inner.shape[:2])
    return depths, inner, lengths(inner) * lengths(outer)


def particles(source: Trajectory, ax: Axes, frame: int) -> None:
    depths, inner, sizes = _blocks(source, frame)
    shown = chosen(depths.size, MOST_DOTS)
    x, y = (inner @ _plane(inner).T).reshape(-1, 2)[shown].T
    areas = 3 + 30 * sizes.ravel()[shown] / (sizes.max() or 1)
    dots = ax.scatter(x, y, s=areas, c=depths.ravel()[shown], cmap=ORDERED, vmin=0, vmax=1, lw=0, alpha=0.8)
    add_colour_bar(ax, dots, "τ")
    ax.set_aspect("equal", adjustable="datalim")
    title = f"Particles at t = {source.time[frame]:.4g}"
    finish(ax, title, "w in its first principal direction; size is ‖a‖ ‖w‖", "second")


def norms(source: Trajectory, ax: Axes, frame: int) -> None:
    depths, _, sizes = _blocks(source, frame)
    shown = chosen(depths.size, MOST_DOTS)
    ax.scatter(depths.ravel()[shown], sizes.ravel()[shown], 5, GREY, lw=0, alpha=0.5, label="particles")
    ax.plot(depths[:, 0], sizes.mean(axis=1), ".-", color="black", lw=1.3, label="mean")
    if frame > 0:
        ax.plot(
            depths[:, 0], _blocks(source, 0)[2].mean(axis=1), "--", color="black", lw=0.8, label="at t = 0"
        )
    ax.set(xlim=(0, 1), ylim=(0, None))
    finish(ax, f"Sizes across the depth at t = {source.time[frame]:.4g}", "τ", "‖a‖ ‖w‖")
