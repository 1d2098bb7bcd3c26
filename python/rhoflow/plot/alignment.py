"""Where the particles point, and how large they are: against the teacher, and over time."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.ticker import MaxNLocator, MultipleLocator
from numpy.typing import NDArray

from .._limit import Limit
from .._records import Array
from .._trajectory import Trajectory
from .doubt import shade_doubt
from .over_time import draw_errors, time_axis
from .particles import MOST_PATH_FRAMES, draw_stars, lengths, sampled, teacher_directions, units, weights
from .reading import series, signals
from .style import (
    GREY,
    LINES,
    ORDERED,
    SIGNED,
    SPECIES,
    add_colour_bar,
    finish,
    positive,
    shade,
    spread,
    when,
)

MOST_HEAVY, MOST_OTHERS, MOST_COSINES, MOST_NUMBERS = 40, 160, 128, 48
FEW_STUDENTS, BINS, ROWS = 32, 40, 200


def _students(source: Trajectory, frame: int) -> tuple[NDArray[np.int64], Array]:
    """The places in /overlaps/cosine, heaviest first, and their weights."""
    sizes = weights(source, frame)[np.asarray(source["overlaps/students"], dtype=int)]
    order = np.argsort(-sizes, kind="stable")
    return order, sizes[order]


def _by_weight(order: NDArray[np.int64], sizes: Array, count: int) -> NDArray[np.int64]:
    """Each is repeated in proportion to its weight, since a limit's particles do not count alike."""
    levels = (np.arange(count) + 0.5) / count * sizes.sum()
    return np.asarray(order[np.searchsorted(np.cumsum(sizes), levels)])


def _histogram(source: Trajectory, ax: Axes, frame: int) -> None:
    """Of all the particles, by their weight. The bias is no part of a Hermite teacher's direction."""
    teacher = teacher_directions(source)[0][0]
    count = len(teacher) - ("teacher/degree" in source and source.config["data"].get("bias", False))
    edges = np.linspace(-1, 1, BINS + 1)

    def shares(at: int, own: Any) -> Array:
        cosines = units(source.row("measure/inner", at)[:, :count]) @ units(teacher[:count])
        sizes = weights(source, at)
        return np.histogram(cosines[own].clip(-1, 1), edges, weights=sizes[own] / (sizes.sum() or 1))[0]

    below = np.zeros(BINS)
    for sign, colour, _, label in SPECIES:
        above = below + shares(frame, (source.row("measure/outer", frame) >= 0) == (sign > 0))
        ax.stairs(above, edges, baseline=below, fill=True, color=colour, alpha=0.7, label=label)
        below = above
    if frame > 0:
        ax.stairs(shares(0, slice(None)), edges, color="black", ls="--", lw=0.8, label="t = 0")
    finish(ax, f"Overlaps {when(source.time[frame])}", "cosine with the teacher", "share of Σ μ |θ| |Θ|")


def overlaps(source: Trajectory, ax: Axes, frame: int) -> None:
    (_histogram if source.shape("teacher/outer") == (1,) else _matrix)(source, ax, frame)


def _matrix(source: Trajectory, ax: Axes, frame: int) -> None:
    """Students that are nearest to the same teacher neuron lie together."""
    shown, sizes = _students(source, frame)
    is_by_weight = isinstance(source, Limit)
    if is_by_weight:
        shown = _by_weight(shown, sizes, ROWS)
    elif len(shown) > FEW_STUDENTS:
        shown = shown[: np.searchsorted(np.cumsum(sizes), 0.99 * sizes.sum()) + 1]
    cosines = source.row("overlaps/cosine", frame)
    # ReLU tells a direction from its opposite. Hermite targets and most other activations do not.
    has_sign = source.config["flow"].get("activation", "relu") == "relu" and "teacher/degree" not in source
    best = (cosines if has_sign else np.abs(cosines))[shown].argmax(axis=1)
    shown = shown[np.lexsort((-cosines[shown, best], best))]
    values, (count, neurons) = cosines[shown], (len(shown), cosines.shape[1])
    bottom, top = (100, 0) if is_by_weight else (count + 0.5, 0.5)
    extent = (0.5, neurons + 0.5, bottom, top)
    image = ax.imshow(values, SIGNED, Normalize(-1, 1), aspect="auto", interpolation="nearest", extent=extent)
    add_colour_bar(ax, image, "cosine")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
    if count <= 16:
        ax.set_yticks(
            range(1, count + 1), [f"{number + 1:.0f}" for number in source["overlaps/students"][shown]]
        )
    if values.size <= MOST_NUMBERS and neurons <= 8 and count <= 16:
        for (row, column), value in np.ndenumerate(values):
            text, colour = (
                f"{round(value, 2) + 0:.2f}".replace("-", "−"),
                "white" if abs(value) > 0.6 else "black",
            )
            ax.text(column + 1, row + 1, text, color=colour, ha="center", va="center", size="small")
    which = "student" if count == len(source.mass) else f"{count} heavy students of {len(source.mass):,}"
    finish(
        ax,
        f"Overlaps {when(source.time[frame])}",
        "teacher neuron",
        "% of Σ μ |θ| |Θ|" if is_by_weight else which,
    )


def _draw_lines(ax: Axes, time: Array, values: Array, **style: Any) -> None:
    """A line for each column."""
    points = np.stack(np.broadcast_arrays(time[:, None], values), axis=-1)
    points = points[np.isfinite(time) & ((time > 0) | (ax.get_xscale() != "log"))]
    ax.add_collection(LineCollection(list(points.swapaxes(0, 1)), **style))
    if len(points) == 1:
        ax.scatter(points[0, :, 0], points[0, :, 1], 9, color=style["colors"])
    ax.autoscale_view()


def alignment(source: Trajectory, ax: Axes, frame: int) -> None:
    frames = spread(frame + 1, MOST_PATH_FRAMES)
    time, neurons = source.time[frames], source.shape("overlaps/cosine")[2]
    is_narrow = len(source.mass) <= FEW_STUDENTS and not isinstance(source, Limit)
    (order, sizes), count = _students(source, frame), FEW_STUDENTS if is_narrow else MOST_COSINES // neurons
    shown = _by_weight(order, sizes, count) if isinstance(source, Limit) else order[:count]
    cosines = np.stack([source.row("overlaps/cosine", each)[shown] for each in frames])
    time_axis(ax, source.time[: frame + 1])
    for neuron in range(neurons):
        colour = shade(neuron, neurons)
        label = f"teacher {neuron + 1}" if neuron == 0 else str(neuron + 1)
        style = {"lw": 1.1, "alpha": 0.85} if is_narrow else {"lw": 0.5, "alpha": 0.25}
        _draw_lines(ax, time, cosines[:, :, neuron], colors=colour, **style)
        if not is_narrow:
            rms = series(source, "overlaps/rms", frame).column(neuron)
            ax.plot(rms.time, rms.values, color=colour, lw=2, zorder=3)
            draw_errors(ax, [rms], [colour])
        if neurons <= len(LINES):
            ax.plot([], [], color=colour, label=label)
    if not is_narrow:
        ax.plot([], [], color=GREY, lw=2, label="rms of all")
    if neurons > len(LINES):
        add_colour_bar(ax, ScalarMappable(Normalize(1, neurons), ORDERED), "teacher")
    ax.set_ylim(min(cosines[-1].min(), cosines[time > 0].min(initial=0)) - 0.04, 1.04)
    shade_doubt(source, ax, frame)
    finish(ax, "Overlaps over time", "t", "cosine of a student with a teacher")


class _Paths:
    """The heaviest particles of a frame and some others, at the frames up to it."""

    def __init__(self, source: Trajectory, frame: int) -> None:
        self.source, self.frame = source, frame
        sizes = weights(source, frame)
        shown = np.union1d(np.argsort(-sizes)[:MOST_HEAVY], sampled(source, frame, MOST_OTHERS)[0])
        shown = shown[np.argsort(sizes[shown], kind="stable")]
        frames = spread(frame + 1, MOST_PATH_FRAMES)
        self.time = source.time[frames]
        self.inner = np.stack([source.row("measure/inner", each)[shown] for each in frames])
        self.outer = np.stack([source.row("measure/outer", each)[shown] for each in frames])
        self.shares = sizes[shown] / (sizes.max() or 1)

    def draw(self, ax: Axes, time: Array, values: Array) -> None:
        """The heavier a particle ends, the bolder its line."""
        time_axis(ax, self.source.time[: self.frame + 1])
        boldest = np.clip(6 / np.sqrt(len(self.shares)), 0.5, 1.2)
        for sign, colour, _, label in SPECIES:
            own = (self.outer[-1] >= 0) == (sign > 0)
            if own.any():
                boldness = boldest * (0.35 + 0.65 * np.sqrt(self.shares[own]))
                _draw_lines(
                    ax, time, values[:, own], colors=colour, lw=1.3 * boldness, alpha=boldness.clip(0, 1)
                )
                ax.plot([], [], color=colour, label=label)

    def finish(self, ax: Axes, title: str, ylabel: str) -> None:
        shown, count = len(self.shares), len(self.source.mass)
        shade_doubt(self.source, ax, self.frame)
        finish(ax, title + f", {shown} of {count:,}" * (shown < count), "t", ylabel)


def _broken(time: Array, angles: Array) -> tuple[Array, Array]:
    """With a gap in each line where it goes round from 180° to −180°."""
    gaps = np.where(np.abs(np.diff(angles, axis=0)) > 180, np.nan, angles[:-1])
    places = np.arange(1, len(time))
    return np.insert(time, places, time[:-1]), np.insert(angles, places, gaps, axis=0)


def angles(source: Trajectory, ax: Axes, frame: int) -> None:
    """Particles that align show as lines that merge."""
    paths, (teacher, signs) = _Paths(source, frame), teacher_directions(source)
    in_plane, reference = paths.inner.shape[2] == 2 and not signals(source), units(paths.inner[-1, -1])
    label = "angle of Θ" if in_plane else "angle to the heaviest's last Θ"
    if signals(source):
        reference, label = np.eye(len(reference))[0], "angle to the target's first direction"

    def angle(vectors: Array) -> Array:
        if in_plane:
            return np.asarray(np.degrees(np.arctan2(vectors[..., 1], vectors[..., 0])))
        return np.asarray(np.degrees(np.arccos((units(vectors) @ reference).clip(-1, 1))))

    paths.draw(ax, *_broken(paths.time, angle(paths.inner)))
    ax.set(xlim=ax.get_xlim(), ylim=(-186 if in_plane else -4, 186))
    draw_stars(ax, np.column_stack([np.full(len(signs), ax.get_xlim()[1]), angle(teacher)]), signs)
    ax.yaxis.set_major_locator(MultipleLocator(90 if in_plane else 45))
    ax.yaxis.set_major_formatter(lambda value, _: f"{value:.0f}°".replace("-", "−"))
    paths.finish(ax, "Angles", label)


def norms(source: Trajectory, ax: Axes, frame: int) -> None:
    paths = _Paths(source, frame)
    sizes, label = lengths(paths.inner), "|Θ|"
    if frame > 0 and np.allclose(sizes, sizes[0], rtol=1e-6, atol=0):  # Frozen, or on the sphere.
        sizes, label = np.abs(paths.outer), "|θ|"
    seen = sizes[sizes > 0]
    is_log = len(seen) > 0 and seen.max() > 10 * seen.min()
    if is_log:
        ax.set_yscale("log")
    paths.draw(ax, paths.time, positive(sizes) if is_log else sizes)
    if is_log:
        # Weight decay takes particles hundreds of decades down.
        first = sizes[np.argmax(sizes.max(axis=1) > 0)]
        ax.set_ylim(max(seen.min(), first[first > 0].min() / 1e3) / 1.5, 1.5 * seen.max())
    paths.finish(ax, "Norms", label)
