"""The particles of a user's own model, and the user's observables."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from .._records import Array
from .._trajectory import Trajectory
from .doubt import shade_doubt
from .over_time import draw_errors, time_axis
from .particles import MOST_DOTS, chosen
from .reading import Series, series
from .style import BLUE, GREY, finish, line_style, literal, spread, when

MOST_PATHS, MOST_CURVES = 100, 12


class CloudView:
    """Particles in a plane: their own, or that of their two principal axes in one frame."""

    def __init__(self, source: Trajectory, frame: int) -> None:
        self.source, self.size = source, source.shape("measure/weights")[2]
        self.shown = chosen(source.shape("measure/weights")[1], MOST_DOTS)
        self.axes, self.labels = np.eye(self.size)[:2], ["w₁", "w₂"]
        if self.size > 2:
            weights = self._weights(frame)
            self.axes = np.linalg.svd(weights - weights.mean(0), full_matrices=len(weights) < 2).Vh[:2]
            self.labels = ["first principal axis", "second principal axis"]

    def _weights(self, frame: int) -> Array:
        return np.asarray(self.source.row("measure/weights", frame)[self.shown])

    def places(self, frame: int) -> Array:
        return np.asarray(self._weights(frame) @ self.axes.T)

    def draw(self, ax: Axes, frame: int) -> None:
        first, now = self.places(0), self.places(frame)
        if self.size == 1:
            edges = np.histogram_bin_edges(np.append(first, now), 40)
            for places, colour, label in [(first, GREY, "start"), (now, BLUE, "now")]:
                ax.stairs(np.histogram(places, edges, density=True)[0], edges, color=colour, label=label)
        else:
            paths = np.stack([self.places(each)[:MOST_PATHS] for each in spread(frame + 1, 60)], axis=1)
            ax.add_collection(LineCollection(list(paths), colors=GREY, lw=0.4, alpha=0.4, zorder=1))
            dot = float(np.clip(3000 / len(now), 3, 25))
            ax.scatter(first[:, 0], first[:, 1], dot / 2, GREY, lw=0, alpha=0.3, label="start")
            ax.scatter(now[:, 0], now[:, 1], dot, BLUE, lw=0, label="now")
            ax.set_aspect("equal", adjustable="datalim")
        labels = ["w", "density"] if self.size == 1 else self.labels
        finish(ax, f"Particles {when(self.source.time[frame])}", *labels)


def particles(source: Trajectory, ax: Axes, frame: int) -> None:
    CloudView(source, frame).draw(ax, frame)


def coordinates(source: Trajectory, ax: Axes, frame: int) -> None:
    view = CloudView(source, frame)
    frames = [each for each in spread(frame + 1, 200) if np.isfinite(source.time[each])]
    time_axis(ax, source.time[frames])
    places = np.array([view.places(each)[:MOST_PATHS, 0] for each in frames])
    ax.plot(source.time[frames], places, color=BLUE, lw=0.5, alpha=0.5)
    finish(ax, "Paths", "t", "w" if view.size == 1 else view.labels[0])


def _over_time(source: Trajectory, ax: Axes, frame: int, curves: dict[str, Series], title: str) -> None:
    """On a linear scale, since the values may have either sign."""
    time_axis(ax, source.time[: frame + 1])
    for index, (label, curve) in enumerate(curves.items()):
        style = line_style(index, len(curves), label)
        ax.plot(curve.time, curve.values, **style)
        draw_errors(ax, [curve], [style["color"]])
    shade_doubt(source, ax, frame)
    finish(ax, title, "t")


def energy(source: Trajectory, ax: Axes, frame: int) -> None:
    names = {"J": "objective"} | (
        {"without the penalty": "loss"} if source.config["flow"]["weight_decay"] else {}
    )
    curves = {label: series(source, f"diagnostics/{name}", frame) for label, name in names.items()}
    _over_time(source, ax, frame, curves, "Energy")


def numbers_of(source: Trajectory, name: str, frame: int) -> Series:
    """An observable, with a column for each of its numbers."""
    time, values, errors = series(source, f"observed/{name}", frame)
    return Series(time, values.reshape(len(time), -1), errors.reshape(len(time), -1))


def observed(name: str, source: Trajectory, ax: Axes, frame: int) -> None:
    flat = numbers_of(source, name, frame)
    count = flat.values.shape[1]
    curves = {str(k) * (count > 1): flat.column(k) for k in spread(count, MOST_CURVES)}
    _over_time(source, ax, frame, curves, literal(name))
