"""Lays panels out on a page, and saves it."""

import contextlib
import math
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._core import InputError, StorageError
from .._records import PathLike
from .._sweep import Sweep
from .._trajectory import Trajectory
from . import offers, sweep_panels
from .comparison import Comparison
from .over_time import IS_LINEAR
from .style import Panel, literal

Single = Trajectory | Sweep
Drawable = Single | Sequence[Single]
PANEL_INCHES = (4.3, 3.5)
FORMATS = (".png", ".pdf", ".svg")


class _Page(Figure):
    def _repr_html_(self) -> None:
        """A notebook shows a cell's value and then its open figures, which would be this one twice."""
        if "inline" in pyplot.get_backend():
            pyplot.close(self)


def _members(sources: Sequence[Single]) -> list[Trajectory]:
    """A sweep stands for those of its members that have a file."""
    members: list[Trajectory] = []
    for source in sources:
        if isinstance(source, Sweep):
            members += [source[int(row)] for row in np.flatnonzero(~np.isnan(source.table["time"]))]
        elif isinstance(source, Trajectory):
            members.append(source)
        else:
            raise InputError(f"only runs, limits and sweeps can be drawn, not a {type(source).__name__}")
    if not members:
        raise InputError("there is no run or limit to draw")
    return list(dict.fromkeys(members))


def _contents(source: Drawable, time: float | None) -> tuple[dict[str, Panel], list[str], str]:
    """Every panel, those of the overview, and its heading."""
    if isinstance(source, Sequence) and len(source) == 1:
        source = source[0]
    if isinstance(source, Trajectory):
        return *offers.panels_of(source, time), offers.heading(source)
    if not isinstance(source, Sweep):
        comparison = Comparison(_members(source if isinstance(source, Sequence) else [source]), time)
        found, heading = comparison.panels(), comparison.heading()
    elif time is None:
        found, heading = sweep_panels.panels_of(source), sweep_panels.heading(source)
    else:
        raise InputError(f"{source.path}: only a run or a limit can be drawn at a time")
    return found, list(found), heading


def panels(source: Drawable) -> list[str]:
    """The names of the panels that `source`, which is as for `draw`, has the data for.

    A limit has the panels of a run, with 95% bands. Particles of unequal mass are drawn by their weight.

    Panels:
        loss: The training loss, with any test loss and objective. A sweep or a list has each member's curve.
            For a `MeanField` it is the energy.
        observed_NAME: Your own observable, over time.
        speed: The speed, the departure from the balance law, and the measured error.
        function: With one input, f and its knots, sized by their change of slope. With two, a map of f and
            its 40 strongest knots, or the boundaries between the classes. For orbits the inputs are the
            target's directions. A limit with more has f over time, at a few of its points.
        fit: f against y, on the training and test rows. For classes, histograms of f or the confusion matrix.
        accuracy, margin: Those of a classifier. The margin is the normalised one where the activation has
            one.
        terms: How much of each term of `data.formula` f has learnt.
        sharpness: The Hessian's greatest eigenvalue, beside the value at which fixed steps turn unstable.
        particles: Each Θ with its path, in ρ₊ or ρ₋, and stars for the teacher's directions. Above two
            dimensions it shows the plane in which Σ μ ΘΘᵀ is largest. For orbits it shows the angle to the
            target and the length, or with several directions the cosines with the first two.
            For a ResNet, every block's w, coloured by depth. For your own model, w or its two principal
            components, with their paths; or a histogram if w is one number.
        coordinates: For your own model, the first of those over time.
        rho_plus, rho_minus: Each measure as a density, under its velocity field.
        overlaps, alignment: The cosine of each particle with each teacher neuron, as a matrix and over time.
            Of more than 32 particles they show the heaviest. With one teacher neuron the matrix is a
            histogram.
        angles: The angle of each Θ over time; above two dimensions, its angle to the direction in which the
            heaviest particle ends, or for orbits to the target's first direction.
        norms: ‖Θ‖ over time, or |θ| if ‖Θ‖ is fixed. For a ResNet, ‖a‖ ‖w‖ against depth.
        spectrum_H, spectrum_K: The eigenvalues of a kernel, coloured by time. Those of a limit are dotted
            where their bars reach 0.
        H, K, K_outer, K_inner: The latest stored matrix, with the points ordered by their angle in the first
            two eigenvectors of the last K; on a line, by their place.
        movement, kernel_movement: How far each layer's features, and their kernel, are from the start.
        kernel_alignment: The alignment of each layer's feature kernel with the targets.
        spectrum_features, spectrum_layers: The eigenvalues of each layer's feature kernel, and of each part
            of K. Dashed lines are the start.
        traces: The trace of each part of K over time.
        paths, output_paths: A ResNet's z(τ) from each kernel point, and the component of it that ends as the
            first output.
        convergence: The parts of a limit's error against the width. For a list, each run's largest
            `distance` against its width.
        density: The densities of directions, for a limit that has no particles.
        distance, loss_distance: For a list, how far each run's f and loss are from those of its limit, which
            is the one whose keys are most like its own. f is compared on the limit's points, in the flow's
            units.
        test_loss: For a list, each member's test loss.
        final_loss, final_test_loss, escape_time, final_movement, final_alignment, steps: A sweep's results
            against its first key that is not a seed, with their bars, and lines through the medians over the
            seeds.
        outcomes: For a sweep with five seeds or more, the share of each setting's seeds whose final loss is
            at least each value.
    """
    return list(_contents(source, None)[0])


def new_page(count: int, columns: int | None = None) -> tuple[Figure, list[Axes]]:
    columns = columns or (count if count <= 3 else math.ceil(math.sqrt(count)))
    rows = -(-count // columns)
    size = (PANEL_INCHES[0] * columns, PANEL_INCHES[1] * rows + 0.3) if count > 1 else (6, 4.8)
    figure = pyplot.figure(figsize=size, layout="constrained", FigureClass=_Page)
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def draw(
    source: Drawable,
    panel: str | Sequence[str] | None = None,
    *,
    ax: Axes | None = None,
    time: float | None = None,
    linear_time: bool = False,
) -> Figure:
    """Draws an overview or some named panels, and returns the Matplotlib figure.

    Args:
        source: A `Run`, a `Limit` or a `Sweep`; or a list of them, to be drawn on the same axes.
        panel: One or several of `panels(source)`; by default an overview.
        ax: The axes on which to draw one panel; by default a new figure.
        time: A run or a limit is drawn up to the frame that is nearest to this; by default to its end.
        linear_time: Make every axis of time linear. By default only evenly spaced frames, or those within one
            decade, get such an axis.
    """
    found, overview, heading = _contents(source, time)
    names = [panel] if isinstance(panel, str) else list(panel or overview)
    for name in names:
        if name not in found:
            where = getattr(source, "path", heading)
            raise InputError(f'{where}: it has no panel "{name}"; it has {", ".join(found)}')
    if ax is not None and len(names) > 1:
        raise InputError(f"ax takes one panel; name one of {', '.join(found)}")
    axes = new_page(len(names))[1] if ax is None else [ax]
    setting = IS_LINEAR.set(linear_time)
    try:
        for name, each in zip(names, axes, strict=True):
            found[name](each)
    finally:
        IS_LINEAR.reset(setting)
    figure = axes[0].get_figure(root=True)
    assert figure is not None
    if panel is None and ax is None:
        figure.suptitle(literal(heading))
    return figure


@contextlib.contextmanager
def staged(output: Path, formats: Sequence[str]) -> Iterator[Path]:
    """A path to write to, which then replaces `output`; so a failure leaves an earlier picture whole."""
    if output.suffix.lower() not in formats:
        raise InputError(f"{output}: the extension chooses the format, and must be {' or '.join(formats)}")
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=output.resolve().parent) as scratch:
            yield Path(scratch, output.name)
            Path(scratch, output.name).replace(output.resolve())
    except OSError as error:
        raise StorageError(f"{output}: cannot write it: {error.strerror or error}") from None


def save(figure: Figure, output: PathLike, dpi: float = 110) -> None:
    """Writes a figure. If that fails, an earlier picture at the path is left whole.

    Args:
        figure: What `draw` returned, or any other Matplotlib figure.
        output: A .png, .pdf or .svg file.
        dpi: The dots per inch.
    """
    with staged(Path(output), FORMATS) as path:
        figure.savefig(path, dpi=dpi)
