"""The panels of a sweep. The first swept key other than a seed is the x axis."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .._core import InputError
from .._limit import Limit
from .._sweep import Sweep
from .comparison import Styled, draw_curves
from .history import loss_history
from .style import Panel, finish, has_any, line_style, literal, log_axis_at, positive, say

MOST_CURVES, LEAST_SEEDS = 200, 5
COMPLETE = ["finished", "stationary"]


def _settings(sweep: Sweep, or_seed: bool = True) -> list[str]:
    """Runs that differ only in seeds are repeats of one setting."""
    keys: list[str] = []
    for key in sweep.over:
        # Of keys that are varied together, the first stands for all.
        is_new = not keys or len(_groups(sweep, [*keys, key])) > len(_groups(sweep, keys))
        if is_new and key.rpartition(".")[2] != "seed":
            keys.append(key)
    return keys or (sweep.over[:1] if or_seed else [])


def _groups(sweep: Sweep, keys: list[str]) -> dict[str, list[int]]:
    def shown(value: Any) -> str:
        return f"{value:.6g}" if isinstance(value, float) else literal(value)

    groups: dict[str, list[int]] = {}
    for row in range(len(sweep)):
        label = ", ".join(
            f"{literal(key.rpartition('.')[2])} = {shown(sweep.table[key][row])}" for key in keys
        )
        groups.setdefault(label, []).append(row)
    return groups


def _members(sweep: Sweep) -> Iterator[Styled]:
    groups = _groups(sweep, _settings(sweep))
    for index, (label, rows) in enumerate(groups.items()):
        style = line_style(index, len(groups), label)
        for row in rows[: max(1, MOST_CURVES // len(groups))]:
            try:
                yield sweep[row], style
            except InputError:  # It failed, or the sweep was stopped, before it had a file.
                continue
            style = style | {"label": None}


def loss(sweep: Sweep, ax: Axes) -> None:
    draw_curves(ax, _members(sweep), lambda source: loss_history(source, -1), is_loss=True)
    finish(ax, "Loss", "t", "L")


def final(column: str, title: str, ylabel: str, sweep: Sweep, ax: Axes) -> None:
    """A dot for each complete run, a cross for each other, and lines through the complete runs' medians."""
    key, *others = _settings(sweep)
    places, values = sweep.table[key], sweep.table[column]
    if places.dtype != float:
        places = np.array([literal(place) for place in places])
    if places.dtype == float and not np.isfinite(places).all():
        places = np.array([f"{place:g}" for place in places])
    if places.dtype == float and places.min() > 0 and places.max() >= 8 * places.min():
        log_axis_at(ax, places)
    if not has_any(values):
        say(ax, "no run has a value")
    elif 0 < 10 * np.nanmin(values) < np.nanmax(values):
        ax.set_yscale("log")
    is_complete = np.isin(sweep.table["status"], COMPLETE)
    groups = _groups(sweep, others)
    for index, (label, rows) in enumerate(groups.items()):
        style = line_style(index, len(groups), label)
        if sweep._noun == "member" and sum(sweep._kind(each[0]) is Limit for each in groups.values()) == 1:
            style |= {"color": "black", "lw": 1.8, "ls": "-"} if sweep._kind(rows[0]) is Limit else {}
        done = [row for row in rows if is_complete[row]]
        x, y = places[done], values[done]
        ticks = np.unique(x) if x.dtype == float else list(dict.fromkeys(x))
        ax.plot(ticks, [np.median(y[x == tick]) for tick in ticks], **style)
        ax.plot(x, y, "o", color=style["color"], ms=4)
        if f"{column}_error" in sweep.table:
            errors = sweep.table[f"{column}_error"][done]
            ax.errorbar(
                x, y, np.where(np.isinf(errors), np.nan, errors), ls="", color=style["color"], lw=1, capsize=2
            )
    is_inexact = sweep.table["status"] == "inexact"
    for marked, mark, label in [
        (~is_complete & ~is_inexact, "kx", "stopped short"),
        (is_inexact, "k+", "inexact"),
    ]:
        if marked.any():
            ax.plot(places[marked], values[marked], mark, label=label)
    lacking = np.isnan(values[is_complete]).sum()
    finish(ax, title + f"; {lacking} with none" * bool(lacking), literal(key), ylabel)


def outcomes(sweep: Sweep, ax: Axes) -> None:
    """Seeds that end in different minima show as steps, which a median would hide."""
    groups = _groups(sweep, _settings(sweep, or_seed=False))
    is_known = np.isin(sweep.table["status"], COMPLETE) & np.isfinite(sweep.table["loss"])
    losses = sweep.table["loss"][is_known]
    if len(losses) == 0:
        say(ax, "no run is complete")
    elif losses.max() > 10 * losses.min() >= -1e-6 * losses.max():
        ax.set_xscale("log")
    # A log axis has no place for a loss that is 0 to rounding.
    floor = np.nanmin(positive(losses) if ax.get_xscale() == "log" else losses, initial=losses.max(initial=0))
    for index, (label, rows) in enumerate(groups.items()):
        ends = np.sort(sweep.table["loss"][[row for row in rows if is_known[row]]]).clip(floor)
        if len(ends):
            shares = np.linspace(1, 0, len(ends) + 1)
            ax.step(np.append(floor, ends), shares, where="post", **line_style(index, len(groups), label))
    ax.set_ylim(0, 1.03)
    left_out = len(sweep) - len(losses)
    title = "Outcomes" + f", without {left_out} incomplete" * (left_out > 0)
    finish(ax, title, "final loss L", "share of seeds that end at L or above")


def panels_of(sweep: Sweep) -> dict[str, Panel]:
    titles = {
        "loss": "Final loss",
        "test_loss": "Final test loss",
        "escape_time": "Escape time",
        "movement": "Final movement",
        "alignment": "Final alignment",
        "steps": "Steps",
    }
    ylabels = {
        "escape_time": "t at which L has fallen by 5%",
        "movement": "‖h − h₀‖ / ‖h₀‖ in the last layer",
        "alignment": "of K with the targets",
        "steps": "",
    }
    found: dict[str, Panel] = {"loss": partial(loss, sweep)}
    for column, title in titles.items():
        values = sweep.table.get(column, np.empty(0))
        # On the population the test loss is the loss.
        if column == "loss" or (has_any(values) and not np.array_equal(values, sweep.table["loss"], True)):
            found[title.lower().replace(" ", "_")] = partial(
                final, column, title, ylabels.get(column, "L"), sweep
            )
    if len(_groups(sweep, _settings(sweep, or_seed=False))) * LEAST_SEEDS <= len(sweep):
        found["outcomes"] = partial(outcomes, sweep)
    return found


def heading(sweep: Sweep) -> str:
    return f"{sweep.path.name}: {len(sweep)} {sweep._noun}s over {', '.join(sweep.over)}"
