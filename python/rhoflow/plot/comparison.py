"""Several runs and limits on the same axes, and the runs' distance from their limit."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .._config import flattened
from .._job import Note
from .._limit import Limit
from .._records import Array
from .._run import Run
from .._trajectory import Trajectory
from .cloud import numbers_of
from .doubt import doubted_from
from .function import names, rows, span
from .history import has_test_loss, loss_history
from .kernels import draw_spectrum, finish_spectra
from .over_time import draw_errors, fit_decades, time_axis
from .reading import Series, has, series
from .slices import Slice, user_inputs
from .style import (
    GREY,
    LINES,
    Panel,
    draw_band,
    finish,
    has_any,
    line_style,
    literal,
    log_axis_at,
    positive,
    spread,
    when,
)

Styled = tuple[Trajectory, dict[str, Any]]
MOST_LETTERS, MOST_FRAMES = 30, 60
# A label gives the width in any case, and repeats with other seeds share theirs.
UNNAMED = ("particles.count", "network.hidden", "seed", "data.seed")


def draw_curves(
    ax: Axes, members: Iterable[Styled], read: Callable[[Trajectory], Series], is_loss: bool = False
) -> None:
    """A curve for each, which turns pale where a run is no longer reliable. Only limits get bands."""
    frames, curves, bands = [], [], []
    for source, style in members:
        time, values, _ = curve = read(source)
        start = doubted_from(source)
        holds = time <= (np.inf if start is None else start)
        ax.plot(time[holds], values[holds], **style)
        if start is not None:
            doubt = None if "not reliable" in ax.get_legend_handles_labels()[1] else "not reliable"
            ax.plot(time[time >= start], values[time >= start], lw=1, c="#bbbbbb", label=doubt)
        frames.append(np.array(source.time))
        curves.append(curve)
        bands += [(curve, style["color"])] * isinstance(source, Limit)
    time_axis(ax, *frames)
    if is_loss:
        fit_decades(ax, curves)
    draw_errors(ax, [curve for curve, _ in bands], [colour for _, colour in bands])


def _keys(source: Trajectory) -> dict[str, str]:
    """Those that set the problem, and not how it is solved or recorded."""
    keys = {key: str(value) for key, value in flattened(source.config).items()}
    return {key: value for key, value in keys.items() if key.partition(".")[0] not in ("output", "limit")}


def _width(run: Trajectory) -> int:
    if run.model == "perceptron":
        return run.shape("layers/1/weights")[1]
    return run.shape("blocks/inner")[2] if run.model == "resnet" else len(run.mass)


def _labels(sources: Sequence[Trajectory]) -> list[str]:
    """A file goes by its name. A sweep's member, or one in memory, goes by the keys that set it apart."""
    keys = {source: _keys(source) for source in sources}
    labels = []
    for source, own in keys.items():
        peers = [other for other in sources if isinstance(other, Limit) == isinstance(source, Limit)]
        path = source.path
        if source.in_memory or "=" in path.stem:
            parts = [
                f"{key.rpartition('.')[2]} = {literal(value, MOST_LETTERS)}"
                for key, value in own.items()
                if key not in UNNAMED and any(keys[other].get(key, value) != value for other in peers)
            ]
        else:
            is_unique = all(other.path == path or other.path.stem != path.stem for other in peers)
            parts = [literal(path.stem if is_unique else f"{path.parent.name}/{path.stem}")]
        kind = "limit" if isinstance(source, Limit) else f"m = {_width(source):,}"
        labels.append(", ".join(parts + [kind] * (kind not in "".join(parts))))
    return labels


def _styles(sources: Sequence[Trajectory]) -> dict[Trajectory, dict[str, Any]]:
    """One limit among runs is black. Those of one label, as repeats with other seeds are, look alike."""
    labels = dict(zip(sources, _labels(sources), strict=True))
    limits = [source for source in sources if isinstance(source, Limit)]
    styles: dict[Trajectory, dict[str, Any]] = {}
    if len(limits) == 1 < len(sources):
        styles[limits[0]] = {"color": "black", "lw": 1.8, "zorder": 1.5, "label": labels.pop(limits[0])}
    distinct = list(dict.fromkeys(labels.values()))
    for index, label in enumerate(distinct):
        first, *others = (source for source in labels if labels[source] == label)
        styles[first] = line_style(index, len(distinct), label)
        styles |= dict.fromkeys(others, styles[first] | {"label": None})
    return styles


def _as_inputs_of(run: Trajectory, limit: Limit) -> Array | None:
    """The limit's points as the run's inputs, if the two are functions of the same ones."""
    if not (run._can_predict() and limit.outputs):
        return None
    own, columns = list(run["data/columns"]), list(limit["data/columns"])
    points = user_inputs(limit, limit.points)
    if own == columns and run.outputs == limit.outputs:
        return points
    # Of infinitely many inputs only the target's are named. The run's own points give the others.
    if (
        limit.config["data"].get("dim") != np.inf
        or not {*columns} <= {*own}
        or not has(run, "kernels/points")
    ):
        return None
    places = [own.index(name) for name in columns]
    if limit.teacher is not None and not (
        run.teacher is not None
        and np.array_equal(run.teacher.inner[:, places], limit.teacher.inner[:, : len(places)])
    ):
        return None
    inputs = np.resize(user_inputs(run, run["kernels/points"]), (len(points), len(own)))
    inputs[:, places] = points
    return inputs


def _rms(values: Array) -> Array:
    """Of each frame."""
    return np.asarray(np.sqrt((values**2).reshape(len(values), -1).mean(axis=1)))


class Comparison:
    """Each is drawn up to the frame that is nearest to `time`, or to its end."""

    def __init__(self, sources: Sequence[Trajectory], time: float | None) -> None:
        self.sources = sources
        self.limits = [source for source in sources if isinstance(source, Limit)]
        self.runs = [source for source in sources if isinstance(source, Run)]
        longest = max(sources, key=lambda source: source.time[-1])
        longest.frame_at(time)  # It refuses a time that none has.
        self.frames = {
            each: each.frame_at(None if time is None else min(time, each.time[-1])) for each in sources
        }
        self.styles = _styles(sources)

    def panels(self) -> dict[str, Panel]:
        def all_have(dataset: str) -> bool:
            return all(has(source, dataset) for source in self.sources)

        is_curve = all(
            len(each.outputs) == 1 == len(Slice(each).labels) and Slice(each).can_draw()
            for each in self.sources
        )
        observed = [name for name in self.sources[0].observed if all_have(f"observed/{name}")]
        has_terms = (
            all_have("terms/coefficient") and len({tuple(each["terms/text"]) for each in self.sources}) == 1
        )
        offers: list[tuple[bool, str, Panel]] = [
            (True, "loss", partial(self.loss, "loss", "Loss")),
            (
                all(map(has_test_loss, self.sources)),
                "test_loss",
                partial(self.loss, "test_loss", "Test loss"),
            ),
            *((True, f"observed_{name}", partial(self.observed, name)) for name in observed),
            (bool(self.pairs), "loss_distance", self.loss_distance),
            (bool(self.inputs), "distance", self.distance),
            (len({_width(run) for run in self.inputs}) > 1, "convergence", self.convergence),
            (has_terms, "terms", self.terms),
            (all_have("classification/accuracy"), "accuracy", self.accuracy),
            (all_have("overlaps/rms"), "alignment", self.alignment),
            (is_curve, "function", self.function),
            (all_have("kernels/K_eigenvalues"), "spectrum_K", self.spectrum),
        ]
        return {name: panel for applies, name, panel in offers if applies}

    def heading(self) -> str:
        counts = {"run": len(self.runs), "limit": len(self.limits)}
        words = " and ".join(f"{count} {noun}{'s' * (count > 1)}" for noun, count in counts.items() if count)
        return words + ", with 95% bands" * bool(self.limits)

    @cached_property
    def pairs(self) -> dict[Run, Limit]:
        """Each run's limit is the one whose keys are most like its own."""
        keys = {source: _keys(source).items() for source in self.sources}
        # A Gibbs state has no time in common with a run.
        limits = [limit for limit in self.limits if np.isfinite(limit.time[0])]
        return {
            run: max(limits, key=lambda limit: len(keys[limit] & keys[run])) for run in self.runs if limits
        }

    @cached_property
    def inputs(self) -> dict[Run, Array]:
        found = {run: _as_inputs_of(run, limit) for run, limit in self.pairs.items()}
        return {run: inputs for run, inputs in found.items() if inputs is not None}

    @cached_property
    def distances(self) -> dict[Run, tuple[Array, Array]]:
        """The times, and the rms of f − f∞ on the limit's points, in the flow's units."""
        found = {}
        for run, inputs in self.inputs.items():
            limit = self.pairs[run]
            frames = spread(self._shared_frames(run), MOST_FRAMES)
            with warnings.catch_warnings(action="ignore", category=Note):
                values = np.array([run.predict(inputs, time=time) for time in limit.time[frames]])
            values = (values - limit["data/target_shift"]) / limit["data/target_scale"]
            found[run] = limit.time[frames], _rms(values - limit.function[frames])
        return found

    def loss(self, name: str, title: str, ax: Axes) -> None:
        draw_curves(
            ax, self.styles.items(), lambda each: loss_history(each, self.frames[each], name), is_loss=True
        )
        finish(ax, title, "t", "L")

    def observed(self, name: str, ax: Axes) -> None:
        """Of an array, its first number."""
        draw_curves(ax, self.styles.items(), lambda each: numbers_of(each, name, self.frames[each]).column(0))
        finish(ax, literal(name), "t")

    def loss_distance(self, ax: Axes) -> None:
        """A run's loss is known at its steps, and between them it is interpolated."""
        found = {}
        for run, limit in self.pairs.items():
            count, (time, values, _) = self._shared_frames(run), loss_history(run, self.frames[run])
            found[run] = (
                limit.time[:count],
                np.abs(np.interp(limit.time[:count], time, values) - limit.loss[:count]),
            )
        self._draw_distances(ax, found, lambda limit: limit.loss_error)
        finish(ax, "Distance from the limit's loss", "t", "|L − L∞|")

    def distance(self, ax: Axes) -> None:
        self._draw_distances(ax, self.distances, lambda limit: _rms(limit.function_error))
        finish(ax, "Distance from the limit's f", "t", "rms of f − f∞")

    def convergence(self, ax: Axes) -> None:
        widths = np.array([float(_width(run)) for run in self.distances])
        largest = positive(np.array([values.max() for _, values in self.distances.values()]))
        for run, width, value in zip(self.distances, widths, largest, strict=True):
            ax.plot(width, value, "o", color=self.styles[run]["color"])
        if has_any(largest):
            ends = np.array([widths.min(), widths.max()])
            level = np.exp(np.nanmean(np.log(largest * np.sqrt(widths))))
            ax.semilogy(ends, level / np.sqrt(ends), "--", color=GREY, lw=0.8, label="slope −½")
        log_axis_at(ax, widths)
        finish(ax, "Largest distance from the limit's f", "width m", "rms of f − f∞")

    def terms(self, ax: Axes) -> None:
        """Here the colour tells the terms apart."""
        texts = self.sources[0]["terms/text"]
        for index, text in enumerate(texts):
            style = line_style(index, len(texts), literal(text, MOST_LETTERS))
            members = [
                (
                    each,
                    {
                        "color": style["color"],
                        **self._dashes(each),
                        "label": style["label"] if k == 0 else None,
                    },
                )
                for k, each in enumerate(self.styles)
            ]
            draw_curves(ax, members, partial(self._column, "terms/coefficient", index))
        for each, style in self.styles.items():
            ax.plot([], [], color=GREY, label=style["label"], **self._dashes(each))
        finish(ax, "Terms of the target", "t", "coefficient in f")

    def accuracy(self, ax: Axes) -> None:
        draw_curves(
            ax, self.styles.items(), lambda each: series(each, "classification/accuracy", self.frames[each])
        )
        finish(ax, "Accuracy on the training rows", "t")

    def alignment(self, ax: Axes) -> None:
        draw_curves(ax, self.styles.items(), partial(self._column, "overlaps/rms", 0))
        finish(ax, "Overlap with the first teacher neuron", "t", "rms cosine")

    def function(self, ax: Axes) -> None:
        grid = span(rows(self.sources[0])[0][:, 0], 400)
        for source, style in self.styles.items():
            values, errors = Slice(source).function(grid, self.frames[source])
            ax.plot(grid, values, **style)
            draw_band(ax, grid, values, errors, style["color"])
        finish(
            ax,
            f"Fitted function {self._when(source.time[frame] for source, frame in self.frames.items())}",
            *names(self.sources[0]),
        )

    def spectrum(self, ax: Axes) -> None:
        ax.set_yscale("log")
        found = {each: series(each, "kernels/K_eigenvalues", self.frames[each]) for each in self.styles}
        found = {each: curve for each, curve in found.items() if len(curve.time)}
        for source, (_, values, errors) in found.items():
            draw_spectrum(ax, values[-1], errors[-1], **self.styles[source])
        finish_spectra(ax, f"Spectrum of K {self._when(curve.time[-1] for curve in found.values())}")

    def _dashes(self, source: Trajectory) -> dict[str, Any]:
        kinds = list(dict.fromkeys(str(style["color"]) for style in self.styles.values()))
        place = kinds.index(str(self.styles[source]["color"]))
        return {"ls": LINES[place % 4][1], "lw": self.styles[source]["lw"]}

    @staticmethod
    def _when(times: Iterable[float]) -> str:
        first, *others = {when(time) for time in times} or {""}
        return "at each one's last frame" if others else first

    def _column(self, dataset: str, index: int, source: Trajectory) -> Series:
        return series(source, dataset, self.frames[source]).column(index)

    def _shared_frames(self, run: Run) -> int:
        """How many of its limit's frames a run reaches."""
        limit = self.pairs[run]
        return int((limit.time[: self.frames[limit] + 1] <= run.time[self.frames[run]]).sum())

    def _draw_distances(
        self, ax: Axes, found: dict[Run, tuple[Array, Array]], bars_of: Callable[[Limit], Array]
    ) -> None:
        """Within the limit's own bar a distance means nothing, so that is shaded."""
        time_axis(ax, *(self.pairs[run].time[: self._shared_frames(run)] for run in found))
        for run, (time, values) in found.items():
            ax.plot(time, values, **self.styles[run])
        if any(has_any(positive(values)) for _, values in found.values()):
            ax.set_yscale("log", nonpositive="mask")
        ax.autoscale_view()
        ax.autoscale(False)
        bottom = ax.get_ylim()[0]
        for limit in {self.pairs[run] for run in found}:
            shown = np.isfinite(limit.time) & (bars_of(limit) > bottom)
            if shown.any():
                label = None if "the limit's bar" in ax.get_legend_handles_labels()[1] else "the limit's bar"
                ax.fill_between(
                    limit.time, bottom, bars_of(limit), where=shown, color=GREY, alpha=0.2, lw=0, label=label
                )
