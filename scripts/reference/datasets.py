"""Every dataset, read with its description and axes from tiny files. An undescribed name is an error."""

import re
import tempfile
import warnings
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import h5py
import numpy as np

import rhoflow

from .markdown import document, table

ATTRIBUTES = {
    "format": '"rhoflow"',
    "format_version": "The version of this layout, 1. Every later rhoflow opens an earlier one whole",
    "creator": "The version of rhoflow that wrote the file",
    "model": "The same as `/network/kind`. A file of two layers has none",
    "NX_class": '"NXroot", for viewers that follow NeXus',
    "default": "The group that such viewers open first",
}
AXES = {
    "time": "The frames. In `/kernels`, where `time` is a dataset of another length, it is called `frame`",
    "kernel_frame": "The frames that hold the kernel matrices",
    "particle": "The m particles",
    "component": "The d inputs as the flow sees them, with any bias last",
    "column": "The inputs without the bias",
    "row": "The n training rows",
    "test_row": "The test rows",
    "output": "The network's outputs. Outside `/layers`, a network with one output does not have this axis",
    "class": "The classes",
    "point": "The kernel points",
    "other_point": "The kernel points again, as the columns of a matrix",
    "eigenvalue": "The eigenvalues of such a matrix",
    "direction": "The directions at which the field is recorded",
    "angle": "The angles at which the densities are recorded",
    "plane_axis": "The two axes of the plane on which Θ is projected",
    "dot": "Up to 10,000 particles, evenly spread by index",
    "neuron": "The teacher's neurons",
    "teacher_neuron": "Up to 32 of the teacher's first neurons",
    "student": "Up to 512 particles",
    "term": "The terms of `data.formula`",
    "slot": "The 4096 records of single steps",
    "coordinate": "The numbers of a particle of your own model",
    "probe": "Some particles of its start",
    "probe_distance": "The distances from those at which it is evaluated",
    "probe_value": "Its values and gradients there",
    "NAME.axis_K": "Axis K of an observable",
    "SECTION_piece": "The polynomial pieces of an activation, or of a loss in code",
    "piece_column": "The 19 numbers of each piece",
    "NAME_axis_K": "Axis K of an array from Python",
    "neuron_L": "The neurons of a perceptron's hidden layer L",
    "part": "A perceptron's layers of weights, or a ResNet's inner and outer weights",
    "array": "A perceptron's W and any b, layer by layer, or a ResNet's w and then its a, block by block",
    "feature_layer": "A perceptron's hidden layers, or four depths of a ResNet",
    "block": "A ResNet's L blocks",
    "neuron_of_block": "The M particles of each block",
    "state": "The D components of a ResNet's state z",
    "depth": "The L + 1 depths before, between and after the blocks",
    "fresh_point": "A limit's inputs that are not trained on",
    "level": "The widths or grids that `limit` tried",
    "replicate": "The independent runs whose particles make up a limit's measure",
    "signal": "The k directions on which the target depends",
    "orbit_component": "An orbit's (u, s) and any bias, in place of `component` wherever Θ is meant",
}
COLUMNS = {
    "KEY": "The value of each swept key, as it was typed. "
    "Text that a spreadsheet would run as a formula gets a leading apostrophe",
    "status": "The member's `/status`",
    **dict.fromkeys(
        ["time", "loss", "objective", "test_loss", "speed", "steps", "evaluations"],
        "The last frame's value of the dataset of this name; `nan` where there is none",
    ),
    "file": "The name of the member's file, in the same folder",
    "reason": "Why it stopped short, or is inexact",
    "error": "A run's largest `/diagnostics/error`, or the error of a limit's last level",
    "reliable_until": "The run's `/solver/reliable_until`",
    "escape_time": "When the loss first falls 5% below its start, on the straight line between two frames; "
    "`nan` if it never does",
    "escape_time_error": "How far that is from the last frame that is above the level for certain, given the "
    "loss's error, or from the first that is below it, whichever is farther",
    **dict.fromkeys(
        [
            "loss_error",
            "objective_error",
            "test_loss_error",
            "speed_error",
            "alignment_error",
            "movement_error",
        ],
        "Only for limits: the half-width of that value's 95% interval",
    ),
    "alignment": "The last `/representation/alignment`: that of K with the targets",
    "movement": "The last `/features/movement` of a deep network's last layer",
    "width": "Only for limits: the width of the last level",
}
# One row stands for all the names that differ only in a layer, an array or a section.
FAMILIES = {
    r"(?<=/layers/)\d+|(?<=neuron_)\d+": "L",
    r"(?<=/arrays/)(test_)?(inputs|targets)|(?<=/limit/state/).*|\w+(?=_axis_)": "NAME",
    r"(?<=/observed/)mean|mean(?=\.axis_)": "NAME",
    r"(?<=[_.]axis_)\d+": "K",
    r"(?<=/activation/)(flow|teacher)|(flow|teacher)(?=_piece|\.activation)": "SECTION",
    r"(?<=/limit/)(?!state/)\w+(?=_error$)": "NAME",
    r"(?<=95% interval of )/.*": "the dataset that NAME stands for",
    r"(?<=took the place of ).*": "an input file",
}
SHAPES = {
    "/arrays/NAME": "as given",
    "/layers/L/weights": "time × neuron_L × the layer before",
    "/layers/L/biases": "time × neuron_L",
    "/observed/NAME": "time × the observable's own",
    "/limit/observed/NAME": "time × the observable's own",
    "/limit/observed/NAME_error": "as its dataset",
    "/limit/NAME_error": "as its dataset",
    "/limit/state/NAME": "private",
}

# These come from the one function that describes any problem.
COMMON = "/(data|teacher|arrays|activation)/|/config|/network/kind"
RUN, DEEP, OWN, LIMIT = "run", "deep", "own", "limit"
SECTIONS = {
    "Every file": "Runs and limits of every model describe their problem in the same way.",
    "Every run": "A frame is complete when its time is finite. "
    "Only the file of a run that is going, or was killed, has NaN times.",
    "Runs of two layers": "",
    "Runs of a perceptron or a ResNet": "A network of over 250,000 weights "
    "stores them along `kernel_frame` in place of `time`.",
    "Runs of your own model": "A `MeanField` has no data, so neither its runs nor its limits have "
    "anything of\n`/data`, f or the kernels. A `Neuron` stores the spectrum of K along `kernel_frame`.",
    "Limits": "A limit also has the datasets above that are marked for it. Those marked † lie along "
    "`kernel_frame`\nin place of `time`. Its particles are those of all its replicates in turn, with unequal "
    "masses. A limit\nthat was interrupted, or that 0.2.0 wrote, has only the losses, f and the spectra.\n"
    "Orbits have no `barron_norm`, `path_norm` or `directions`, and the population no `projection_gap`.\n\n"
    "The error bars cover both the finite width and the time stepping. Those of `/limit/X`, `/kernels/X` and"
    "\n`/diagnostics/X` are in `/limit/X_error`, and those of any other `/G/X` in `/limit/G_X_error`.",
}

TINY = {
    "data.dim": 2,
    "data.samples": 4,
    "data.test_samples": 0,
    "particles.count": 4,
    "solver.until": 0.01,
    "output.frames": 2,
}
PERCEPTRON = {"network.hidden": [2, 2], "flow.activation": "tanh"}
WIDE = PERCEPTRON | {"network.parameterisation": "maximal-update"}
LAZY = PERCEPTRON | {"network.parameterisation": "ntk"}
POPULATION = {"data.samples": np.inf, "output.kernel_points": 2}
FEW = {"limit.first_width": 32, "limit.replicates": 4}
GIBBS = {"flow": {"weight_decay": 1, "temperature": 1}, "solver.until": "stationary"}
TABLE = dict.fromkeys(["data.dim", "data.samples", "data.test_samples"])


def examples(folder):
    """Each file's kind, the feature that it is the first to have, its keys and its arrays."""
    (folder / "rows.csv").write_text("a;y\n0,5;1\n1,5;2\n2,5;1\n")
    named = np.array([(1.0,), (2.0,)], dtype=[("a", float)])
    outputs = dict.fromkeys(["inputs", "targets", "test_inputs", "test_targets"], np.eye(3))
    observed = {"observe": {"mean": lambda w, mass: mass @ w}}
    neuron = {"model": rhoflow.Neuron(lambda w, x: w @ x, lambda u: u, 2)}
    field = {"model": rhoflow.MeanField(lambda w: -w @ w, None, lambda u: u, 2)}
    return [
        (RUN, "on a finite sample", {"data.labels": "random"}, {}),
        (RUN, "with a teacher", POPULATION, {}),
        (RUN, "with a test set", {"data.test_samples": 2}, {}),
        (RUN, "with `teacher.hermite`", {"teacher.hermite": [1]}, {}),
        (RUN, "with `data.formula` and the squared loss", {"data.formula": "x1"}, {}),
        (RUN, "with classes", {"flow.loss": "logistic"}, {}),
        (RUN, "with `output.linearised`", {"output.linearised": True}, {}),
        (RUN, "with `output.sharpness`", {"output.sharpness": True}, {}),
        (
            RUN,
            "with a formula or a function as σ",
            {"flow.activation": "z^2", "teacher.activation": "z^2"},
            {},
        ),
        (RUN, "with a text file", TABLE | {"data.file": folder / "rows.csv"}, {}),
        (RUN, "with arrays from Python", TABLE, {"inputs": named, "targets": np.arange(2, dtype=np.uint8)}),
        (RUN, "with observables", {}, observed),
        (RUN, "once extended", {}, None),
        (DEEP, "for a perceptron", PERCEPTRON, {}),
        (DEEP, "for a perceptron with `network.bias`", PERCEPTRON | {"network.bias": 1}, {}),
        (DEEP, "for a ResNet", {"network.kind": "resnet", "network.blocks": 4}, {}),
        (DEEP, "with `adam`", PERCEPTRON | {"solver.method": "adam", "solver.step": 0.5}, {}),
        (DEEP, "with classes", PERCEPTRON | {"flow.loss": "softmax"}, {}),
        (DEEP, "with `output.sharpness`", PERCEPTRON | {"output.sharpness": True}, {}),
        (DEEP, "with several outputs", PERCEPTRON | TABLE, outputs),
        (DEEP, "with observables", PERCEPTRON, observed),
        (OWN, "for a `Neuron`", {}, neuron),
        (OWN, "for a `MeanField`", TABLE, field),
        (OWN, "with `output.sharpness`", {"output.sharpness": True}, neuron),
        (LIMIT, "on a finite sample", FEW | {"output.linearised": True, "output.sharpness": True}, {}),
        (LIMIT, "with orbits", FEW | POPULATION | {"data.dim": 3, "teacher.count": 1}, {}),
        (LIMIT, "with `data.formula`", FEW | {"data.formula": "x1"}, {}),
        (LIMIT, "with classes", FEW | {"flow.loss": "logistic"}, {}),
        (LIMIT, "for a Gibbs state", FEW | GIBBS, {}),
        (LIMIT, "for a perceptron", FEW | WIDE | {"flow.loss": "softmax", "output.sharpness": True}, {}),
        (LIMIT, "for a `Neuron`", FEW, neuron),
        (LIMIT, "with observables", FEW | TABLE, field | observed),
        (LIMIT, "with the spectral solver", POPULATION | {"solver.method": "spectral"}, {}),
        (LIMIT, 'for the closed form of "ntk"', LAZY, {}),
        (LIMIT, "with a test set", LAZY | {"data.test_samples": 2}, {}),
        (LIMIT, "with several outputs", LAZY | TABLE, outputs),
    ]


# Where the first file that has a dataset does not show why.
CONDITIONS = {
    "/limit/H_eigenvalues": "for two layers",
    "/limit/K_eigenvalues": 'not for "ntk"',
    "/angle": "with particles",
    **dict.fromkeys(["/limit/function_bias", "/limit/kernel_bias"], "with a measure"),
    **{f"/limit/replicates/{name}": "with a measure" for name in ("method", "steps", "time", "tolerance")},
    "/limit/objective": 'not for "ntk" with weight decay',
    "/network/kind": "not for two layers",
}


def generic(name):
    for pattern, family in FAMILIES.items():
        name = re.sub(pattern, family, name)
    return name


@dataclass
class Entry:
    """A path with one description, and where it was found."""

    files: list[int] = field(default_factory=list)
    shapes: list[tuple[str, ...]] = field(default_factory=list)
    kind: str = ""
    in_limits: str = ""


def datasets_of(file):
    """All but the indices of the axes and the plots' titles."""
    paths = []
    file.visit(paths.append)
    found = [file[path] for path in paths if not path.startswith("plots")]
    return [
        each
        for each in found
        if isinstance(each, h5py.Dataset) and not each.attrs["description"].startswith("The index along")
    ]


def axes_of(dataset):
    scales = [dataset] if dataset.is_scale else [axis[0] for axis in dataset.dims]
    names = (generic(scale.name.rpartition("/")[2]) for scale in scales)
    return tuple("time" if name == "frame" else name for name in names)


def make_file(path, kind, keys, arrays):
    if kind == LIMIT:
        rhoflow.limit(TINY | keys, accuracy=0.5, output=path, threads=1, progress=False, **arrays)
        return
    rhoflow.run(TINY | keys, output=path, threads=1, progress=False, **arrays or {})
    if arrays is None:
        rhoflow.resume(path, until=0.02, threads=1, progress=False)


def section_of(kinds):
    names = list(SECTIONS)
    if len(kinds) > 1:
        return names[0] if LIMIT in kinds else names[1]
    return names[2 + [RUN, DEEP, OWN, LIMIT].index(*kinds)]


def shape_in_words(path, entry):
    shape = SHAPES.get(path) or " × ".join(max(entry.shapes, key=len))
    return ", ".join(word for word in (shape, entry.kind) if word) or "a number"


def dataset_rows(entries, made):
    """The rows of each section."""
    rows = defaultdict(list)
    for (path, description), entry in sorted(
        entries.items(), key=lambda item: (item[0][0].count("/") > 1, item[0])
    ):
        kinds = {made[file][0] for file in entry.files}
        if re.match(COMMON, path):
            kinds = {RUN, DEEP, LIMIT}
        elif path == "/kernels/extended_from":
            kinds = {RUN, DEEP}
        is_always = all(
            file in entry.files or isinstance((arrays or {}).get("model"), rhoflow.MeanField)
            for file, (kind, _, _, arrays) in enumerate(made)
            if kind in kinds
        )
        when = CONDITIONS.get(path, "" if is_always else made[entry.files[0]][1])
        if kinds == {LIMIT} and re.match("/(diagnostics|kernels)/", path):
            when = "with replicates"
        rows[section_of(kinds)].append(
            [f"`{path}`", shape_in_words(path, entry), description, when, entry.in_limits]
        )
    return rows


def mark_what_limits_share(entries, made):
    """A dataset that a limit takes over from its runs is listed once, as theirs."""
    own = {path for (path, _), entry in entries.items() if made[entry.files[0]][0] == LIMIT}
    for (path, _), entry in entries.items():
        if path in own and made[entry.files[0]][0] != LIMIT:
            entry.in_limits = "see below"
        found = list(zip(entry.files, entry.shapes, strict=True))
        of_runs = [(file, shape) for file, shape in found if made[file][0] != LIMIT]
        if 0 < len(of_runs) < len(found) and not re.match(COMMON, path):
            is_thinned = found[0][1][:1] == ("time",) and found[-1][1][:1] == ("kernel_frame",)
            entry.in_limits = "yes †" if is_thinned else "yes"
            entry.files, entry.shapes = map(list, zip(*of_runs, strict=True))


def section_table(rows):
    count = 5 if any(row[-1] for row in rows) else 4
    return table(["Dataset", "Axes", "Meaning", "Only", "In a limit"][:count], [row[:count] for row in rows])


def glossary(title, meanings, found):
    if set(found) != set(meanings):
        raise LookupError(f"the files and {__file__} differ in these: {set(found) ^ set(meanings)}")
    names = defaultdict(list)
    for name, meaning in meanings.items():
        names[meaning].append(f"`{name}`")
    return table([title, "Meaning"], [[", ".join(same), meaning] for meaning, same in names.items()])


def page():
    entries, attributes, plots = defaultdict(Entry), set(), defaultdict(dict)
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore", rhoflow.Note)
        made = examples(Path(scratch))
        for number, (kind, _, keys, arrays) in enumerate(made):
            path = Path(scratch, f"{number}.h5")
            make_file(path, kind, keys, arrays)
            with h5py.File(path) as file:
                attributes |= set(file.attrs)
                for name, plot in file["plots"].items():
                    plots[name][plot["title"].asstr()[()]] = None
                for dataset in datasets_of(file):
                    entry = entries[generic(dataset.name), generic(dataset.attrs["description"])]
                    entry.files.append(number)
                    entry.shapes.append(axes_of(dataset))
                    entry.kind = {"f": "", "i": "integer"}.get(dataset.dtype.kind, "text")
        options = {"limit": True, "accuracy": 0.5, "output": False, "threads": 1, "progress": False}
        columns = rhoflow.sweep(TINY | LAZY, over={"seed": [0]}, **options).table
    axes = {
        axis
        for (path, _), entry in entries.items()
        for shape in entry.shapes
        for axis in shape
        if "/state/" not in path
    }
    mark_what_limits_share(entries, made)
    rows = dataset_rows(entries, made)
    return document(
        "# Datasets",
        "A run or a limit is one HDF5 file. Each dataset has its meaning in the attribute `description`,\n"
        "and each of its axes has a name, as a dimension scale. Numbers are float64, and in the flow's\n"
        "units, which are those after any standardising.",
        *(
            block
            for title, words in SECTIONS.items()
            for block in (f"## {title}", words, section_table(rows[title]))
        ),
        "## Axes",
        "`/time` is the coordinate of its axis. An axis without a coordinate has a dataset of its name\n"
        "that counts from 0, such as `/measure/particle`.",
        glossary("Axis", AXES, axes),
        "## Attributes of the root",
        glossary("Attribute", ATTRIBUTES, attributes),
        "## Plots for viewers",
        "Each of these is a NeXus group of links to the datasets above, and is there if they are.",
        table(
            ["Group", "Shows"],
            [
                [f"`/plots/{name}`", "; or, in other files: ".join(titles)]
                for name, titles in sorted(plots.items())
            ],
        ),
        "## Sweeps",
        "A sweep is a folder with an ordinary file for each run or limit, and the table `summary.csv`.\n"
        "That has a row for each member, and the last swept key varies fastest.",
        glossary("Column", COLUMNS, ["KEY", *list(columns)[1:]]),
    )
