"""ρ₊ and ρ₋ in a plane, with their paths and the teacher."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import NDArray

from .._records import Array
from .._trajectory import Trajectory
from .reading import signals
from .style import MINUS, PLUS, SPECIES, finish, spread, when

MOST_DOTS, MOST_PATHS, MOST_PATH_FRAMES, MOST_RAYS = 4000, 300, 200, 32
# Particles that together hold less than this of Σ μ (θ² + |Θ|²), at the start and now, are not drawn.
NEGLIGIBLE = 1e-3


def chosen(count: int, most: int) -> NDArray[np.int64]:
    """A fixed random choice, since an even one could miss a species."""
    return np.sort(np.random.default_rng(0).choice(count, min(count, most), replace=False))


def lengths(vectors: Array) -> Array:
    """Along the last axis. Weight decay takes particles to where their squares would underflow."""
    return np.asarray(np.hypot.reduce(vectors, axis=-1, initial=0))


def units(vectors: Array) -> Array:
    sizes = lengths(vectors)[..., None]
    return np.asarray(vectors / np.where(sizes > 0, sizes, 1))


def weights(source: Trajectory, frame: int) -> Array:
    """μ |θ| |Θ|"""
    sizes = lengths(source.row("measure/inner", frame))
    return np.asarray(source.mass * np.abs(source.row("measure/outer", frame)) * sizes)


def sampled(source: Trajectory, frame: int, most: int) -> tuple[NDArray[np.int64], Array]:
    """Particles to draw, and how much of the measure each stands for, as a share of the most."""
    mass = source.mass
    if np.ptp(mass) == 0:
        return chosen(len(mass), most), np.ones(min(len(mass), most))
    # Mass alone would mislead: a particle with almost none may have grown to carry the network.
    shares = np.zeros(len(mass))
    for each in (0, frame):
        sizes = mass * (
            lengths(source.row("measure/inner", each)) ** 2 + source.row("measure/outer", each) ** 2
        )
        shares += sizes / sizes.sum() if sizes.any() else mass / mass.sum()
    order = np.argsort(shares, kind="stable")
    kept = order[np.cumsum(shares[order]) > NEGLIGIBLE]
    # Priority sampling (Duffield, Lund and Thorup): a light particle that is drawn stands for the others.
    priorities = shares[kept] / (1 - np.random.default_rng(0).random(len(kept)))
    threshold = np.sort(priorities)[-most - 1] if len(kept) > most else 0
    shown = np.sort(kept[priorities > threshold])
    return shown, np.maximum(shares[shown], threshold) / max(shares.max(), threshold)


def orbit_places(source: Trajectory, inner: Array) -> Array:
    """Orbits that escape grow by many decades, so their own coordinates would hide all the others."""
    if signals(source) > 1:
        return units(inner)[:, :2]
    along, rest = inner[:, 0], np.abs(inner[:, 1])
    return np.column_stack(
        [np.degrees(np.arctan2(rest, along)), np.log10(np.hypot(along, rest).clip(1e-300))]
    )


def orbit_labels(source: Trajectory) -> tuple[str, str]:
    if signals(source) > 1:
        return "cosine with the target's first direction", "cosine with its second"
    return "angle to the target's direction", "log₁₀ |Θ|"


def draw_orbit_teacher(source: Trajectory, ax: Axes, sign: int = 0) -> None:
    """Its neurons of one sign, or all of them; and the extent of orbit_places()."""
    directions, signs = teacher_directions(source)
    places, shown = orbit_places(source, directions), signs != -sign
    if signals(source) > 1:
        ax.set(xlim=(-1.15, 1.15), ylim=(-1.15, 1.15), aspect="equal")
    else:
        ax.set(xlim=(-12, 192), ylim=ax.get_ylim())
        ax.set_xticks(range(0, 181, 45), [f"{angle}°" for angle in range(0, 181, 45)])
        places[:, 1] = np.interp(0.96, (0, 1), ax.get_ylim())
    draw_stars(ax, places[shown], signs[shown])


def teacher_directions(source: Trajectory) -> tuple[Array, Array]:
    """Those of its first neurons as the flow sees them, and the signs of their outer weights."""
    teacher, scale = source.teacher, source["data/scale"]
    if teacher is None:
        return np.empty((0, source.shape("measure/inner")[2])), np.empty(0)
    # The teacher acts on the user's units, and the particles on the flow's.
    inner = teacher.inner[:MOST_RAYS].copy()
    inner[:, len(scale) :] += (inner[:, : len(scale)] @ source["data/shift"])[:, None]
    inner[:, : len(scale)] *= scale
    if signals(source):
        along, bias = inner[:, : len(scale)] @ source["orbits/basis"].T, inner[:, len(scale) :]
        inner = np.column_stack([along, np.zeros(len(inner)), bias])
    return units(inner), np.where(teacher.outer[:MOST_RAYS] >= 0, 1.0, -1.0)


def draw_stars(ax: Axes, places: Array, signs: Array) -> None:
    """The teacher's neurons."""
    if len(places) == 0:
        return
    colours = np.where(signs > 0, PLUS, MINUS).tolist()
    style: dict[str, Any] = {"marker": "*", "edgecolors": "black", "lw": 0.7}
    ax.scatter(places[:, 0], places[:, 1], 130, colours, zorder=4, clip_on=False, **style)
    ax.scatter([], [], 90, "white", label="teacher", **style)


class View:
    """The particles that are drawn, and their plane: for neurons at d > 2, where they spread most."""

    def __init__(self, source: Trajectory, frame: int) -> None:
        self.source = source
        self.shown, self.sizes = sampled(source, frame, MOST_DOTS)
        self.dim = dim = source.shape("measure/inner")[2]
        self.labels = ("Θ₁", "θ" if dim == 1 else "Θ₂")
        self.plane, self.share = np.eye(2, dim), 1.0
        if signals(source):
            self.labels = orbit_labels(source)
        elif dim > 2:
            weighted = np.sqrt(self.sizes[:, None]) * source.row("measure/inner", frame)[self.shown]
            _, sizes, axes = np.linalg.svd(np.vstack([weighted, np.zeros((1, dim))]), full_matrices=False)
            shares = (sizes / sizes[0]) ** 2 if sizes[0] > 0 else np.ones(dim)
            # An axis's sign is arbitrary; fixing it keeps pictures alike across machines.
            self.plane = np.array([axis * np.sign(axis[np.abs(axis).argmax()]) for axis in axes[:2]])
            first, second = (
                f"principal axis {k + 1} ({shares[k] / shares.sum():.0%} of |Θ|²)" for k in (0, 1)
            )
            self.labels, self.share = (first, second), shares[:2].sum() / shares.sum()

    def places(self, frame: int) -> Array:
        inner = self.source.row("measure/inner", frame)[self.shown]
        if signals(self.source):
            return orbit_places(self.source, inner)
        if self.dim == 1:
            return np.column_stack([inner, self.source.row("measure/outer", frame)[self.shown]])
        return np.asarray(inner @ self.plane.T)

    def draw(self, ax: Axes, frame: int, reach: float | None = None) -> None:
        paths = np.stack([self.places(earlier) for earlier in spread(frame + 1, MOST_PATH_FRAMES)], axis=1)
        is_plus = self.source.row("measure/outer", frame)[self.shown] >= 0
        traced = chosen(len(paths), MOST_PATHS)
        colours = np.where(is_plus[traced], PLUS, MINUS).tolist()
        ax.add_collection(LineCollection(list(paths[traced]), colors=colours, linewidths=0.5, alpha=0.3))
        sizes = np.clip(4000 / len(paths), 3, 30) * np.sqrt(self.sizes).clip(0.05)
        for sign, colour, marker, label in SPECIES:
            own = is_plus == (sign > 0)
            if own.any():
                x, y = paths[own, -1].T
                ax.scatter(x, y, sizes[own], colour, marker=marker, lw=0, alpha=0.8, label=label, zorder=3)
        if signals(self.source):
            draw_orbit_teacher(self.source, ax)
        else:
            self._draw_teacher(ax, reach or float(np.linalg.norm(paths, axis=2).max()) or 1)
            ax.set_aspect("equal", adjustable="datalim")
        count = len(self.source.mass)
        share = f", {len(paths):,} of {count:,}" if len(paths) < count else ""
        finish(
            ax,
            f"{'Orbits' if signals(self.source) else 'Particles'} {when(self.source.time[frame])}{share}",
            *self.labels,
        )

    def _draw_teacher(self, ax: Axes, reach: float) -> None:
        """Rays, since only a neuron's direction counts. One that leaves the plane is shorter."""
        if self.dim == 1:
            return
        directions, signs = teacher_directions(self.source)
        tips = reach * directions @ self.plane.T
        ax.add_collection(LineCollection([[(0, 0), tip] for tip in tips], colors="black", lw=0.7, ls="--"))
        draw_stars(ax, tips, signs)


def particles(source: Trajectory, ax: Axes, frame: int) -> None:
    View(source, frame).draw(ax, frame)
