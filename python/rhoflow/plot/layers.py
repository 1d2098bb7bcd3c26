"""A deep network layer by layer: how far its features have moved, and its kernels' spectra."""

import numpy as np
from matplotlib.axes import Axes

from .._records import Array
from .._trajectory import Trajectory
from .doubt import shade_doubt
from .kernels import finish_spectra, latest_slot
from .over_time import draw_errors, time_axis
from .reading import series
from .style import GREY, finish, has_any, positive, resolved, say, shade, spread, when

MOST_LABELS = 8


def _names(source: Trajectory, group: str) -> list[str]:
    """Of the feature layers, or of the parts of K."""
    if source.model == "resnet":
        return (
            [f"τ = {depth:.2g}" for depth in source["features/depth"]] if group == "features" else ["w", "a"]
        )
    count = source.shape("features/movement" if group == "features" else "kernels/K_layers_trace")[1]
    return [f"layer {layer + 1}" for layer in range(count)]


def _draw_layers(ax: Axes, x: Array, curves: Array, names: list[str], dashes: str = "-") -> None:
    """`curves` has a row for each layer. Dashed ones share the solid ones' legend."""
    for index, (values, name) in enumerate(zip(curves, names, strict=True)):
        is_labelled = dashes == "-" and index in spread(len(names), MOST_LABELS)
        marker = "." if np.isfinite(values).sum() < 6 else ""
        colour, width = shade(index, len(names)), 1.4 if dashes == "-" else 0.8
        ax.plot(x, values, dashes, color=colour, lw=width, marker=marker, label=name * is_labelled)


def _over_time(source: Trajectory, ax: Axes, frame: int, dataset: str, title: str, ylabel: str) -> None:
    time, values, _ = found = series(source, dataset, frame)
    time_axis(ax, time)
    seen = positive(values)
    if has_any(seen) and np.nanmax(seen) > 10 * np.nanmin(seen):
        ax.set_yscale("log", nonpositive="mask")
    _draw_layers(ax, time, values.T, _names(source, dataset.partition("/")[0]))
    count = values.shape[1]
    draw_errors(ax, [found.column(k) for k in range(count)], [shade(k, count) for k in range(count)])
    shade_doubt(source, ax, frame)
    finish(ax, title, "t", ylabel)


def movement(source: Trajectory, ax: Axes, frame: int) -> None:
    _over_time(source, ax, frame, "features/movement", "Movement of the features", "‖h − h₀‖ / ‖h₀‖")


def kernel_movement(source: Trajectory, ax: Axes, frame: int) -> None:
    _over_time(
        source, ax, frame, "features/kernel_movement", "Movement of the features' kernels", "‖G − G₀‖ / ‖G₀‖"
    )


def kernel_alignment(source: Trajectory, ax: Axes, frame: int) -> None:
    _over_time(source, ax, frame, "features/alignment", "Features' kernels against the targets", "alignment")


def traces(source: Trajectory, ax: Axes, frame: int) -> None:
    _over_time(source, ax, frame, "kernels/K_layers_trace", "Parts of K", "trace")


def _spectra(source: Trajectory, ax: Axes, frame: int, dataset: str, title: str) -> None:
    slot = latest_slot(source, ax, frame)
    if slot is None:
        return
    names, now = _names(source, dataset.partition("/")[0]), resolved(source.row(dataset, slot))
    ranks = np.arange(1.0, now.shape[1] + 1)
    if has_any(now):
        ax.set_yscale("log")
        _draw_layers(ax, ranks, now, names)
    else:
        say(ax, "every eigenvalue is 0")
    if slot > 0 and source.kernel_time[0] == 0:
        _draw_layers(ax, ranks, resolved(source.row(dataset, 0)), names, "--")
        ax.plot([], [], "--", color=GREY, lw=0.8, label="t = 0")
    finish_spectra(ax, f"{title} {when(source.kernel_time[slot])}")


def spectrum_layers(source: Trajectory, ax: Axes, frame: int) -> None:
    _spectra(source, ax, frame, "kernels/K_layers_eigenvalues", "Spectra of K's parts")


def spectrum_features(source: Trajectory, ax: Axes, frame: int) -> None:
    _spectra(source, ax, frame, "features/eigenvalues", "Spectra of the features")
