"""Which panels a run or a limit has, and which make its overview. Each draws it up to one frame."""

import math
import warnings
from collections.abc import Callable, Sequence
from functools import partial

from matplotlib.axes import Axes

from .._job import Note
from .._limit import Limit
from .._run import Run
from .._trajectory import KERNELS, Trajectory
from . import (
    alignment,
    classes,
    cloud,
    density,
    depth,
    function,
    history,
    kernels,
    layers,
    outputs,
    particles,
)
from .convergence import convergence
from .doubt import note_doubt
from .reading import can_predict, has, has_weights
from .slices import Slice
from .style import Panel, has_any, when

Draw = Callable[[Trajectory, Axes, int], None]
Offers = list[tuple[bool, dict[str, Draw]]]
PAGE_SIZES = (1, 2, 3, 4, 6, 9, 12, 16)
# A plane that holds less of Σ μ |Θ|² than this misleads more than it shows.
LEAST_SHARE = 0.75


def _of_any_model(source: Trajectory) -> Offers:
    classifies = "classification/accuracy" in source
    return [
        (True, {"loss": history.loss if source.outputs else cloud.energy}),
        (True, {f"observed_{name}": partial(cloud.observed, name) for name in source.observed}),
        ("terms/coefficient" in source, {"terms": history.terms}),
        ("curvature/sharpness" in source, {"sharpness": history.sharpness}),
        (classifies, {"accuracy": history.accuracy}),
        ("classification/margin" in source, {"margin": history.margin}),
        ("diagnostics/speed" in source, {"speed": history.speed}),
        *(_of_function(source, classifies) if source.outputs else []),
        # A closed form has no widths.
        (isinstance(source, Limit) and source.levels["width"][-1] > 0, {"convergence": convergence}),
    ]


def _of_function(source: Trajectory, classifies: bool) -> Offers:
    return [
        # Any other picture of f takes its place.
        (isinstance(source, Limit), {"function": function.at_points}),
        *(_of_one_output if len(source.outputs) == 1 else _of_several_outputs)(source, classifies),
    ]


def _has_fit(source: Trajectory) -> bool:
    return "data/targets" in source and (can_predict(source) or "function/train" in source)


def _of_one_output(source: Trajectory, classifies: bool) -> Offers:
    has_classes = classifies or ("data/targets" in source and classes.has_two_values(source))
    return [
        (Slice(source).can_draw(), {"function": classes.boundary if classifies else function.function}),
        (_has_fit(source), {"fit": classes.scores if has_classes else function.fit}),
    ]


def _of_several_outputs(source: Trajectory, classifies: bool) -> Offers:
    inputs = len(source["data/columns"]) if Slice(source).can_draw() else None
    return [
        (inputs == 1, {"function": outputs.curves}),
        (inputs == 2 and classifies, {"function": outputs.regions}),
        (_has_fit(source), {"fit": outputs.confusion if classifies else outputs.fit}),
    ]


def _of_deep_model(source: Trajectory) -> Offers:
    has_points = has(source, "kernels/points")
    return [
        (
            has_points and has(source, "blocks/paths"),
            {"paths": depth.paths, "output_paths": depth.output_paths},
        ),
        (
            source.model == "resnet" and has_weights(source),
            {"particles": depth.particles, "norms": depth.norms},
        ),
        (has_points and has(source, "features/movement"), {"movement": layers.movement}),
        (has(source, "features/eigenvalues"), {"spectrum_features": layers.spectrum_features}),
        (has(source, "kernels/K_layers_eigenvalues"), {"spectrum_layers": layers.spectrum_layers}),
        (has_points and has(source, "kernels/K_layers_trace"), {"traces": layers.traces}),
        *_of_kernels(source, ["K"]),
        (has_points and has(source, "features/kernel_movement"), {"kernel_movement": layers.kernel_movement}),
        (
            has(source, "features/alignment") and has_any(source["features/alignment"]),
            {"kernel_alignment": layers.kernel_alignment},
        ),
    ]


def _of_own_model(source: Trajectory) -> Offers:
    return [
        (has_weights(source), {"particles": cloud.particles, "coordinates": cloud.coordinates}),
        *_of_kernels(source, ["K"]),
    ]


def _of_two_layers(source: Trajectory) -> Offers:
    if not has_weights(source):
        return [("density/plus" in source, {"density": density.directions}), *_of_kernels(source, KERNELS)]
    return [
        (True, {"particles": particles.particles}),
        (
            density.has_density(source),
            {"rho_plus": partial(density.density, 1), "rho_minus": partial(density.density, -1)},
        ),
        ("overlaps/cosine" in source, {"overlaps": alignment.overlaps, "alignment": alignment.alignment}),
        (source.shape("measure/inner")[2] > 1, {"angles": alignment.angles}),
        (True, {"norms": alignment.norms}),
        *_of_kernels(source, KERNELS),
    ]


def _of_kernels(source: Trajectory, names: Sequence[str]) -> Offers:
    spectra = [name for name in names if has(source, f"kernels/{name}_eigenvalues")]
    matrices = [name for name in names if has(source, f"kernels/{name}")]
    return [
        (True, {f"spectrum_{name}": partial(kernels.spectrum, name) for name in spectra}),
        (True, {name: partial(kernels.matrix, name) for name in matrices}),
    ]


def _drawable(source: Trajectory) -> dict[str, Draw]:
    of_kind = {"two-layer": _of_two_layers, "neuron": _of_own_model, "mean-field": _of_own_model}
    rows = _of_any_model(source) + of_kind.get(source.model, _of_deep_model)(source)
    return {name: draw for applies, panels in rows if applies for name, draw in panels.items()}


def _overview(source: Trajectory, frame: int, names: list[str]) -> list[str]:
    if "measure/inner" in source and particles.View(source, frame).share < LEAST_SHARE:
        names = [name for name in names if name != "particles"]
    # These only fill the last row.
    parts = [
        name
        for name in ("K_outer", "K_inner", "traces", "kernel_movement", "kernel_alignment")
        if name in names
    ]
    names = [name for name in names if name not in parts]
    size = min((size for size in PAGE_SIZES if size >= len(names)), default=PAGE_SIZES[-1])
    return (names + parts)[:size]


def panels_of(source: Trajectory, time: float | None) -> tuple[dict[str, Panel], list[str]]:
    """Those that it has the data for, and the names of those on the overview."""
    found, frame = _drawable(source), source.frame_at(time)
    bound: dict[str, Panel] = {name: partial(_at_frame, draw, source, frame) for name, draw in found.items()}
    return bound, _overview(source, frame, list(found))


def _at_frame(draw: Draw, source: Trajectory, frame: int, ax: Axes) -> None:
    # The panel itself says that its frame is not reliable.
    with warnings.catch_warnings(action="ignore", category=Note):
        draw(source, ax, frame)
    note_doubt(source, ax, frame)


def heading(source: Trajectory) -> str:
    rows = f"n = {len(source['data/targets']):,}" if "data/targets" in source else "the population"
    if isinstance(source, Run):
        sizes = source._sizes_in_words() + f", {rows}" * bool(source.outputs)
        return f"{source.path.name}: {sizes}; {source.status} {when(source.time[-1])}"
    if not source.outputs:
        return f"{source.path.name}: the mean-field limit with 95% bands; {source.status}"
    dim = "∞" if source.config["data"].get("dim") == math.inf else len(source["data/columns"])
    return f"{source.path.name}: infinite width with 95% bands, d = {dim}, {rows}; {source.status}"
