"""The package's public names, from their signatures and docstrings. An undescribed one is an error."""

import ast
import dataclasses
import inspect
import re
import textwrap

import rhoflow
import rhoflow.plot
from rhoflow._arrays import Arrays
from rhoflow._bounds import Complexity, PriorEstimate
from rhoflow._output import Output

from .markdown import document, table

SECTIONS = {
    "Simulating": [
        rhoflow.run, Arrays, rhoflow.Frame, rhoflow.resume, rhoflow.limit, rhoflow.optimum, rhoflow.sweep,
        rhoflow.example, rhoflow.examples,
    ],
    "Your own model": [rhoflow.Neuron, rhoflow.MeanField],
    "Reading": [
        rhoflow.open, Output, rhoflow.Trajectory, rhoflow.Run, rhoflow.Limit, rhoflow.Sweep, rhoflow.Field,
    ],
    "Results": [
        rhoflow.Particles, rhoflow.Velocity, rhoflow.Estimate, rhoflow.Verification, rhoflow.Check,
        rhoflow.Curvature, rhoflow.Optimum, rhoflow.Score, rhoflow.Bounds, Complexity, PriorEstimate,
    ],
    "Pictures": [rhoflow.plot.draw, rhoflow.plot.panels, rhoflow.plot.save, rhoflow.plot.animate],
    "Errors and warnings": [rhoflow.InputError, rhoflow.StorageError, rhoflow.Note, rhoflow.StoppedShort],
}  # fmt: skip
HEADINGS = {"Args:": "Argument", "Attributes:": "Attribute", "Panels:": "Panel"}


def described(thing, names=(), also=""):
    """The docstring as blocks of Markdown. It, or else `also`, must describe each of `names`."""
    text = inspect.cleandoc(thing.__doc__ or "")
    if not text:
        raise LookupError(f"{thing} has no docstring")
    for name in names:
        if not re.search(rf"`{name}`|^ +(\w+, )*{name}(, \w+)*:", f"{text}\n{also}", re.MULTILINE):
            raise LookupError(f"the docstring of {thing} does not describe {name}")
    blocks = []
    for paragraph in text.split("\n\n"):
        first, _, rest = paragraph.partition("\n")
        if first in HEADINGS:
            entries = (
                line.split(": ", 1) for line in re.sub(r"\n +", " ", textwrap.dedent(rest)).splitlines()
            )
            rows = [[re.sub(r"\w+", r"`\g<0>`", names), meaning] for names, meaning in entries]
            paragraph = table([HEADINGS[first], "Meaning"], rows)
        blocks.append(paragraph)
    return blocks


def call(function, prefix, also=""):
    signature = inspect.signature(function)
    bare = [
        each.replace(annotation=each.empty) for each in signature.parameters.values() if each.name != "self"
    ]
    line = f"{prefix}{function.__name__}{inspect.Signature(bare)}".replace("'", '"')
    # As it is written, since an alias such as Array has no name at run time.
    result = ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(function))).body[0].returns).strip("'")
    line += "" if result in ("None", "Any") else f" -> {result}"
    shown = textwrap.fill(line, 110, subsequent_indent="    ")
    return [f"```text\n{shown}\n```", *described(function, [each.name for each in bare], also)]


def class_section(kind):
    if dataclasses.is_dataclass(kind):
        fields = [field.name for field in dataclasses.fields(kind) if not field.name.startswith("_")]
    else:
        fields = inspect.get_annotations(kind) if issubclass(kind, tuple | dict) else []
    members = {name: member for name, member in vars(kind).items() if not name.startswith("_")}
    properties = [
        [f"`{name}`", " ".join(described(each))]
        for name, each in members.items()
        if isinstance(each, property)
    ]
    blocks = [f"### {kind.__name__}", *described(kind, fields)]
    blocks += [table(["Property", "Meaning"], properties)] if properties else []
    for name, method in members.items():
        if inspect.isfunction(method):
            blocks += [
                f"#### {kind.__name__}.{name}",
                *call(method, f"{kind.__name__.lower()}.", kind.__doc__),
            ]
    return blocks


def section(thing):
    if inspect.isclass(thing):
        return class_section(thing)
    prefix = "rhoflow.plot." if thing.__module__.startswith("rhoflow.plot") else "rhoflow."
    return [f"### {prefix}{thing.__name__}", *call(thing, prefix)]


def page():
    listed = [thing for things in SECTIONS.values() for thing in things]
    for module in (rhoflow, rhoflow.plot):
        for name in module.__all__:
            if name != "__version__" and getattr(module, name) not in listed:
                raise LookupError(f"{module.__name__}.{name} is in no section of the page")
    blocks = ["# The Python package", "`help()` shows the same text. An `Array` is a NumPy array of float64."]
    for title, things in SECTIONS.items():
        blocks += [f"## {title}", *(block for thing in things for block in section(thing))]
    return document(*blocks)
