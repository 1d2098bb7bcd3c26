"""ρ₊ and ρ₋ as densities under the velocity field: in the plane of Θ or of orbits, or on the sphere."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from numpy.typing import NDArray

from .._records import Array
from .._trajectory import Trajectory
from .particles import (
    draw_orbit_teacher,
    draw_stars,
    lengths,
    orbit_labels,
    orbit_places,
    sampled,
    teacher_directions,
    units,
    weights,
)
from .reading import series, signals
from .style import MINUS, PLUS, add_colour_bar, draw_band, finish, say, when

CELLS, ARROWS, DECADES = 160, 16, 3


def has_density(source: Trajectory) -> bool:
    dim = source.shape("measure/inner")[2]
    return dim == 2 or signals(source) > 0 or (dim == 3 and len(source["data/columns"]) == 2)


class _Plane:
    """A chart: where Θ is drawn, what stands at a place, and how a velocity moves it."""

    labels, measure, period = ("Θ₁", "Θ₂"), "mass", None
    centre = np.zeros(2)

    def __init__(self, inner: Array) -> None:
        self.radius = float(lengths(inner).max()) or 1
        self.reach = np.full(2, 1.15 * self.radius)

    def places(self, inner: Array) -> Array:
        return inner

    def inner(self, places: Array) -> Array:
        return places

    def moves(self, inner: Array, velocity: Array) -> Array:
        return velocity


class _Orbits(_Plane):
    """Those that learn may have almost no mass, so it shows the weight. It has velocities only for (u, s)."""

    measure = "weight"

    def __init__(self, source: Trajectory, inner: Array) -> None:
        self.source, self.labels, self.reach = source, orbit_labels(source), np.full(2, 1.15)
        if signals(source) == 1:
            heights = self.places(inner)[:, 1]
            self.centre = np.array([90, (heights.min() + heights.max()) / 2])
            self.reach = np.array([102, 0.6 * np.ptp(heights) + 0.1])

    def places(self, inner: Array) -> Array:
        return orbit_places(self.source, inner)

    def inner(self, places: Array) -> Array:
        angle = np.radians(places[:, 0].clip(0, 180))
        return np.asarray(10 ** places[:, 1:] * np.column_stack([np.cos(angle), np.sin(angle)]))

    def moves(self, inner: Array, velocity: Array) -> Array:
        rate = (velocity @ [1, 1j]) / (inner @ [1, 1j])
        return np.column_stack([np.degrees(rate.imag), rate.real / np.log(10)])


class _Sphere:
    """Lambert's chart of the directions, which keeps areas. The bias is towards the poles."""

    labels, measure, period = ("angle of (Θ₁, Θ₂)", "bias / |Θ|"), "weight", 2 * np.pi
    centre, reach = np.zeros(2), np.array([np.pi, 1])

    def __init__(self, inner: Array) -> None:
        self.radius = float(np.median(lengths(inner))) or 1

    def places(self, inner: Array) -> Array:
        return np.column_stack([np.arctan2(inner[:, 1], inner[:, 0]), units(inner)[:, 2]])

    def inner(self, places: Array) -> Array:
        angle, height = places.T
        across = np.sqrt(1 - height**2)
        unit = np.column_stack([across * np.cos(angle), across * np.sin(angle), height])
        return np.asarray(self.radius * unit)

    def moves(self, inner: Array, velocity: Array) -> Array:
        unit, rate = units(inner), velocity / self.radius
        turn = (unit[:, 0] * rate[:, 1] - unit[:, 1] * rate[:, 0]) / (1 - unit[:, 2] ** 2)
        return np.column_stack([turn, rate[:, 2] - unit[:, 2] * (unit * rate).sum(axis=1)])


def _middles(reach: float, count: int) -> Array:
    return np.asarray(reach * ((2 * np.arange(count) + 1) / count - 1))


def _smoothed(chart: _Plane | _Sphere, places: Array, masses: Array) -> Array:
    """A histogram under a Gaussian, which narrows as m^(−1/6) and loses nothing at the edges."""
    ranges = [(-reach, reach) for reach in chart.reach]
    x, y = (places - chart.centre).T
    density = np.histogram2d(x, y, bins=CELLS, range=ranges, weights=masses)[0]
    for axis, reach in enumerate(chart.reach):
        gaps = np.abs(np.subtract.outer(*2 * [_middles(reach, CELLS)]))
        if axis == 0 and chart.period:
            gaps = np.minimum(gaps, chart.period - gaps)
        blur = np.exp(-0.5 * (gaps / (0.07 * reach * len(places) ** (-1 / 6))) ** 2)
        density = (blur / blur.sum(axis=0) @ density).T * CELLS / (2 * reach)
    return np.asarray(density.T)


def _draw_velocity(
    source: Trajectory, ax: Axes, frame: int, chart: _Plane | _Sphere, own: NDArray[np.bool_]
) -> None:
    """That of a balanced particle if the species is balanced, and otherwise of one with its mean θ."""
    sizes, outer = lengths(source.row("measure/inner", frame)[own]), source.row("measure/outer", frame)[own]
    x, y = np.meshgrid(*(_middles(reach, ARROWS) for reach in chart.reach))
    x, y = x.ravel() + chart.centre[0], y.ravel() + chart.centre[1]
    inner = chart.inner(np.column_stack([x, y]))
    mean = np.average(outer, weights=source.mass[own])
    if np.allclose(np.abs(outer), sizes, rtol=0, atol=0.02 * sizes.max()):
        probes, which = np.sign(mean) * lengths(inner), ""
    else:
        probes, which = np.full(len(inner), mean), f" at θ = {mean:.2g}"
    moves = chart.moves(inner, source.field(source.time[frame]).velocity(inner, probes).inner)
    label = f"velocity{which}" + f", up to {lengths(moves).max():.2g}" * (not signals(source))
    speeds = lengths(moves / chart.reach)[:, None]
    if speeds.max() > 0:
        # Lengths go as the root of the speed, or a few fast places would leave the rest as dots.
        arrows = chart.reach * units(moves / chart.reach) * np.sqrt(speeds / speeds.max()) * 2.2 / ARROWS
        style: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1, "pivot": "mid"}
        ax.quiver(x, y, *arrows.T, width=0.004, minlength=0, color="#333", **style)
    ax.plot([], [], ls="", marker=r"$\rightarrow$", ms=10, mew=0, color="#333", label=label)


def density(sign: int, source: Trajectory, ax: Axes, frame: int) -> None:
    inner, own = source.row("measure/inner", frame), (source.row("measure/outer", frame) >= 0) == (sign > 0)
    name, colour = ("ρ₊", PLUS) if sign > 0 else ("ρ₋", MINUS)
    matters = np.isin(np.arange(len(inner)), sampled(source, frame, len(inner))[0])
    own &= matters
    if signals(source):
        chart: _Plane | _Sphere = _Orbits(source, inner[matters])
    else:
        chart = (_Plane if inner.shape[1] == 2 else _Sphere)(inner[matters])
    (left, bottom), (right, top) = chart.centre - chart.reach, chart.centre + chart.reach
    masses = (source.mass if chart.measure == "mass" else weights(source, frame))[own]
    if masses.sum() > 0:
        values = _smoothed(chart, chart.places(inner[own]), masses)
        norm = LogNorm(values.max() / 10**DECADES, values.max(), clip=True)
        colours = LinearSegmentedColormap.from_list(name, ["white", colour])
        extent = (left, right, bottom, top)
        image = ax.imshow(values, colours, norm, origin="lower", extent=extent, aspect="auto")
        add_colour_bar(ax, image, f"{chart.measure} per unit area")
        if not signals(source) or inner.shape[1] == 2:
            _draw_velocity(source, ax, frame, chart, own)
    else:
        say(ax, f"{name} is empty")
    ax.set(xlim=(left, right), ylim=(bottom, top))
    if signals(source):
        draw_orbit_teacher(source, ax, sign)
    else:
        teacher, signs = teacher_directions(source)
        draw_stars(ax, chart.places(chart.radius * teacher[signs == sign]), signs[signs == sign])
        if chart.period is None:
            ax.set_aspect("equal")
        else:
            ax.set_xticks(np.linspace(-np.pi, np.pi, 5), ["−180°", "−90°", "0°", "90°", "180°"])
    finish(ax, f"{name} {when(source.time[frame])}", *chart.labels)


def directions(source: Trajectory, ax: Axes, frame: int) -> None:
    """What a limit has in place of particles, if it is the spectral solver's or had no room for them."""
    angles = source["density/angle"]
    for name, colour, dashes, label in [("plus", PLUS, "-", "ν₊"), ("minus", MINUS, "--", "ν₋")]:
        _, values, errors = series(source, f"density/{name}", frame)
        ax.plot(angles, values[-1], dashes, color=colour, label=label)
        draw_band(ax, angles, values[-1], errors[-1], colour)
    finish(ax, f"Density of directions {when(source.time[frame])}", "angle")
