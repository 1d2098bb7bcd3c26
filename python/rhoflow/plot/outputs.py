"""The panels of a network with several outputs: a target or a class for each."""

from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from .._records import Array
from .._trajectory import Trajectory
from .function import fits, names, on_grid, rows, span
from .slices import Slice
from .style import GREY, LINES, MINUS, PLUS, add_colour_bar, finish, literal, shade, spread, when

MOST_LETTERS, MOST_LABELS, MOST_COUNTED = 12, 10, 12


def class_colours(source: Trajectory) -> list[tuple[Array, str]]:
    """The colour and the name of each class."""
    labels = [literal(name, MOST_LETTERS) for name in source["data/classes"]]
    count = len(labels)
    colours: list[Any] = [MINUS, PLUS] if count == 2 else [shade(k, count) for k in range(count)]
    if len(LINES) < count <= 10:  # Classes have no order for a ramp to show.
        colours = [matplotlib.colormaps["tab10"](k) for k in range(count)]
    return [(np.array(to_rgb(colour)), label) for colour, label in zip(colours, labels, strict=True)]


def class_of(outputs: Array) -> Any:
    """From the last axis, which has one output for each class, or one whose sign tells two apart."""
    return outputs.argmax(axis=-1) if outputs.shape[-1] > 1 else (outputs[..., 0] > 0).astype(int)


def _legend(name: str, place: int, count: int) -> str:
    return name if place in spread(count, MOST_LABELS) else ""


def curves(source: Trajectory, ax: Axes, frame: int) -> None:
    """For one input."""
    inputs, targets = rows(source)
    grid, classifies = span(inputs[:, 0], 400), "data/classes" in source
    values, count = Slice(source).function(grid, frame).value, len(source.outputs)
    for k, name in enumerate(source.outputs):
        colour: Any = class_colours(source)[k][0] if classifies else shade(k, count)
        ax.plot(
            grid, values[:, k], color=colour, lw=1.2, label=_legend(literal(name, MOST_LETTERS), k, count)
        )
        if classifies:
            own = inputs[targets[:, k] > 0, 0]
            ax.plot(own, np.full(len(own), 0.03), "|", color=colour, transform=ax.get_xaxis_transform())
        else:
            ax.scatter(inputs[:, 0], targets[:, k], 12, "none", edgecolors=to_rgb(colour), lw=0.6)
    finish(ax, f"Fitted functions {when(source.time[frame])}", names(source)[0], "f")


def regions(source: Trajectory, ax: Axes, frame: int) -> None:
    """For classes on two inputs."""
    inputs, targets = rows(source)
    x, y, scores = on_grid(source, inputs, frame)
    colours, chosen = class_colours(source), class_of(scores)
    ax.pcolormesh(x, y, 0.75 + 0.25 * np.array([colour for colour, _ in colours])[chosen], rasterized=True)
    size = float(np.clip(2500 / len(targets), 3, 24))
    for k, (colour, name) in enumerate(colours):
        if 0 < (chosen == k).mean() < 1:
            lead = scores[..., k] - np.delete(scores, k, axis=-1).max(axis=-1)
            ax.contour(x, y, lead, [0], colors="black", linewidths=0.9)
        own, label = inputs[targets[:, k] > 0], _legend(name, k, len(colours))
        ax.scatter(own[:, 0], own[:, 1], size, color=colour, ec="white", lw=size / 60, label=label, zorder=3)
    ax.set(xlim=(x[0], x[-1]), ylim=(y[0], y[-1]))
    finish(ax, f"Decision boundaries {when(source.time[frame])}", *names(source)[:2])


def confusion(source: Trajectory, ax: Axes, frame: int) -> None:
    """On the test rows, if there are any."""
    which, (targets, fitted) = next(iter(fits(source, frame, 10_000, only_first=True).items()))
    count = len(source.outputs)
    counts = np.zeros((count, count), int)
    np.add.at(counts, (class_of(targets), class_of(fitted)), 1)
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    add_colour_bar(ax, ax.imshow(shares, "Blues", vmin=0, vmax=1, aspect="auto"), "share of the class")
    for row, column in np.argwhere(counts) if count <= MOST_COUNTED else []:
        colour = "white" if shares[row, column] > 0.6 else "black"
        ax.text(column, row, counts[row, column], ha="center", va="center", color=colour, fontsize="x-small")
    ticks = spread(count, MOST_COUNTED)
    labels = [literal(source.outputs[k], MOST_LETTERS) for k in ticks]
    ax.set_xticks(ticks, labels, rotation=90 if sum(map(len, labels)) > 30 else 0)
    ax.set_yticks(ticks, labels)
    finish(ax, f"Classes of the {which} rows {when(source.time[frame])}", "predicted", "true")


def fit(source: Trajectory, ax: Axes, frame: int) -> None:
    count = len(source.outputs)
    found = fits(source, frame, max(1000 // count, 20))
    for which, (targets, fitted) in found.items():
        for k, name in enumerate(source.outputs):
            label = _legend(literal(name, MOST_LETTERS), k, count) if which == "training" else ""
            style: dict[str, Any] = {"marker": "x" if which == "test" else "o", "lw": 0.6, "alpha": 0.6}
            ax.scatter(targets[:, k], fitted[:, k], 9, [shade(k, count)], label=label, **style)
    if "test" in found:
        ax.scatter([], [], 9, GREY, marker="x", lw=0.6, label="test rows")
    ax.axline((targets[0, 0], targets[0, 0]), slope=1, color=GREY, lw=0.7, zorder=0)
    finish(ax, f"Fit {when(source.time[frame])}", "target", "f")
