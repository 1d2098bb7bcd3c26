"""What the panels share. The colours are Okabe and Ito's; they and the maps suit colour-blind readers."""

from collections.abc import Callable, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PathCollection
from matplotlib.colors import ListedColormap, LogNorm, Normalize
from matplotlib.ticker import ScalarFormatter

from .._records import Array

Panel = Callable[[Axes], None]
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9"
PLUS, MINUS, GREY = VERMILION, BLUE, "#666666"
LINES = [(BLUE, "-"), (VERMILION, "--"), (GREEN, "-."), (ORANGE, ":"), (PURPLE, "-"), (SKY, "--")]
# Viridis without its palest yellow, which is lost on white.
ORDERED = ListedColormap(matplotlib.colormaps["viridis"](np.linspace(0, 0.9, 256)))
ENDS = {0: "black", np.inf: VERMILION}
SIGNED = "RdBu_r"
SPECIES = [(1, PLUS, "o", "ρ₊"), (-1, MINUS, "s", "ρ₋")]
LEGEND_LETTERS, MOST_LABELS = 54, 10
LEGEND: dict[str, Any] = {
    "loc": "lower left", "bbox_to_anchor": (0, 1), "fontsize": "small", "frameon": False, "borderpad": 0,
    "borderaxespad": 0.4, "handlelength": 1.6, "handletextpad": 0.4, "columnspacing": 1, "labelspacing": 0.3,
}  # fmt: skip


def positive(values: Array) -> Array:
    """With gaps for what a log axis cannot show."""
    return np.where(np.isfinite(values) & (values > 0), values, np.nan)


def literal(text: object, most: int = 4096) -> str:
    """Users' text, to be drawn as it is. A dollar sign would start a formula, and a path may not be UTF-8."""
    shown = str(text) if len(str(text)) <= most else str(text)[: most - 1] + "…"
    return shown.encode(errors="replace").decode().replace("$", r"\$")


def shade(index: int, count: int) -> Any:
    """The colour of one of several things that have an order."""
    return LINES[index][0] if count <= len(LINES) else ORDERED(index / (count - 1))


def line_style(index: int, count: int, label: str) -> dict[str, Any]:
    """Of one of several curves. Of many, only some are in the legend."""
    is_labelled = label and index in spread(count, MOST_LABELS)
    return {
        "color": shade(index, count),
        "ls": LINES[index % len(LINES)][1],
        "lw": 1.2,
        "label": label if is_labelled else None,
    }


def when(time: float) -> str:
    return "at rest" if np.isinf(time) else f"at t = {time:.4g}"


def has_any(values: Array) -> bool:
    return bool(np.isfinite(values).any())


class _WholeTicks(ScalarFormatter):
    """Each label has its whole number, since the legend lies where a common offset or factor would go."""

    def __init__(self) -> None:
        super().__init__(useOffset=False, useMathText=False)

    def __call__(self, x: float, pos: int | None = None) -> str:
        label = super().__call__(x, pos)
        return label + super().get_offset().removeprefix("1") * bool(label.strip("0."))

    def get_offset(self) -> str:
        return ""


def finish(ax: Axes, title: str, xlabel: str, ylabel: str = "") -> None:
    """The legend goes between the title and the axes, where it can cover nothing."""
    handles, labels = ax.get_legend_handles_labels()
    if labels:
        legend = ax.legend(handles, labels, ncols=_legend_columns(labels), **LEGEND)
        for handle in legend.legend_handles:
            if isinstance(handle, PathCollection):
                handle.set(sizes=[max(22, *handle.get_sizes())], alpha=1)
    ax.set_title(title, loc="left", fontsize="medium", fontweight="bold", pad=title_pad(ax))
    ax.set(xlabel=xlabel, ylabel=ylabel)
    if type(ax.yaxis.get_major_formatter()) is ScalarFormatter:
        ax.yaxis.set_major_formatter(_WholeTicks())
    ax.spines[["top", "right"]].set_visible(False)


def title_pad(ax: Axes) -> float:
    """Room for the legend, in points. Panels without one keep a row, so that titles line up."""
    labels = ax.get_legend_handles_labels()[1]
    rows = max(1, -(-len(labels) // _legend_columns(labels)))
    return float(matplotlib.rcParams["font.size"] * (0.7 + 1.15 * rows))


def _legend_columns(labels: Sequence[str]) -> int:
    """As many as fit above a panel. A key and its gaps are as wide as five letters."""
    widths = np.array([len(label) + 5 for label in labels])
    for columns in range(len(labels), 1, -1):
        if sum(column.max() for column in np.array_split(widths, columns)) <= LEGEND_LETTERS:
            return columns
    return 1


def say(ax: Axes, text: str) -> None:
    ax.text(0.5, 0.5, text, transform=ax.transAxes, ha="center", color=GREY)


def add_colour_bar(ax: Axes, colours: ScalarMappable, label: str = "", extend: str = "neither") -> None:
    # As an inset it takes no room from the caller's other axes.
    bar = ax.figure.colorbar(colours, cax=ax.inset_axes((1.03, 0, 0.04, 1)), extend=extend)
    bar.set_label(label, fontsize="small")
    bar.ax.tick_params(labelsize="small")


def colour_by_time(ax: Axes, times: Array) -> Callable[[float], Any]:
    """Adds the key, and returns the colour of each time. t = 0 and rest have their own."""
    later = times[(times > 0) & np.isfinite(times)]
    if len(later) < 2:
        return lambda time: ORDERED(0.5) if 0 < time < np.inf else ENDS[time]
    norm = (LogNorm if later[-1] > 10 * later[0] else Normalize)(later[0], later[-1])
    add_colour_bar(ax, ScalarMappable(norm, ORDERED), "t")
    return lambda time: ORDERED(norm(time)) if 0 < time < np.inf else ENDS[time]


def resolved(spectra: Array) -> Array:
    """Rows of descending eigenvalues, with gaps for those that are only rounding."""
    return positive(np.where(spectra > 1e-14 * spectra[:, :1], spectra, np.nan))


def draw_band(ax: Axes, places: Any, values: Array, errors: Array, colour: Any) -> None:
    """On a log axis a band that reaches 0 stops a decade below the lowest value."""
    if not has_any(errors):
        return
    low = values - errors
    if ax.get_yscale() == "log" and has_any(positive(values)):
        low = np.maximum(low, np.nanmin(positive(values)) / 10)
    ax.fill_between(places, low, values + errors, color=colour, alpha=0.25, lw=0)


def log_axis_at(ax: Axes, places: Array) -> None:
    """A logarithmic x axis, with ticks at some of these places."""
    ax.set_xscale("log")
    marks = np.unique(places)[spread(len(set(places)), 6)]
    ax.set_xticks(marks, [f"{mark:g}" for mark in marks])
    ax.set_xticks([], minor=True)


def spread(count: int, most: int) -> list[int]:
    """At most `most` indices below `count`, evenly spread, the first and last among them."""
    return [round(index) for index in np.linspace(0, count - 1, min(count, most))]
