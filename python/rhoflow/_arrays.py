"""Arrays in place of input files. The library reads them as it does a table, and the output stores them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._core import InputError
from ._frames import Columns, named_cells, named_columns
from ._labels import indicators

if TYPE_CHECKING:
    from torch import nn

KEY_OF = _core.array_keys()


class Arrays(TypedDict, total=False):
    """The keyword arguments that `run`, `limit` and `sweep` take in place of input files.

    An array may have any order and any real type, and may be a PyTorch tensor. It is read as a .npy table is,
    so it gets a bias by default, and `data.standardize`, `data.rows` and `data.test_fraction` apply. The
    output stores each array whole in /arrays, so a run can be repeated from its file alone. To train on a
    small part of a large array, slice it rather than set `data.rows`.

    A DataFrame or a structured array keeps its columns' names, and a Series its name. If the training inputs
    have names, later inputs that have names are matched by them, and their other columns are left out. A
    plain array goes by position, as does a frame with the default names 0, 1, 2, … unless the run's own names
    are numbers. Rows always go by position, whatever the index.

    A PyTorch module sets the widths, the activation and the biases, and a key that contradicts it is refused,
    as is `data.standardize` for a `Sequential` start. The run is then gradient flow on the module's own
    parameters, for half the mean square error: "euler" and "adam" with step h are full-batch `SGD` and `Adam`
    with learning rate h. A `Sequential` needs one activation between all its layers, and none after the last.
    Any of its layers may have a bias. It may begin with a `Flatten`, and may hold a `Dropout` that is off.
    Anything else is refused, such as a hook, a parametrization, shared weights or a subclass with its own
    `forward`. So are frozen parameters, except for a whole layer of `particles`, which sets `flow.train`.

    Attributes:
        inputs: The training rows, in place of `data.file`.
        targets: A value for each row, or a column for each output. Labels of classes may be text.
        test_inputs, test_targets: The test rows and their targets, in place of `data.test_file`.
        points: The inputs at which the kernels are evaluated, in place of `output.points_file`.
        particles: The start, in place of `particles.file`: `(inner, outer)`, `(inner, outer, mass)`, or
            `Sequential(Linear, activation, Linear)` with one output and no output bias, whose neurons get
            mass 1. Any other module is taken as `network`.
        teacher: The teacher, in place of `teacher.file`, in the same three forms.
        network: The start of a deep model, in place of `network.file`: the column of weights that `export`
            writes, a `Sequential` of any depth, or the module that `Run.to_torch` gives for a ResNet. A
            `Sequential` makes the parameterisation "standard" unless you give another.
    """

    inputs: ArrayLike | None
    targets: ArrayLike | None
    test_inputs: ArrayLike | None
    test_targets: ArrayLike | None
    points: ArrayLike | None
    particles: "Sequence[ArrayLike] | nn.Sequential | None"
    teacher: "Sequence[ArrayLike] | nn.Sequential | None"
    network: "ArrayLike | nn.Module | None"


@dataclass(frozen=True, eq=False)
class GivenArray:
    """The value of a key for a file, when an array takes the file's place."""

    values: NDArray[Any]
    names: Sequence[str] = ()
    implied_keys: Mapping[str, Any] = field(default_factory=dict)
    usual_keys: Mapping[str, Any] = field(default_factory=dict)
    """Unlike the implied ones, these give way to the user's."""
    check_units: Callable[[tuple[NDArray[np.float64], ...]], None] | None = None
    """Gets the data's shift, scale, target_shift and target_scale, and raises if they do not suit it."""
    is_text: bool = False

    def __repr__(self) -> str:
        return f"<array of shape {self.values.shape}>"

    def for_library(self) -> _core.Array:
        numbers = np.ascontiguousarray(self.values, np.float64).reshape(-1)
        # Images of bytes are scaled by 1/255.
        return _core.Array(numbers, self.values.shape, list(self.names), self.values.dtype == np.uint8)


def real_array(name: str, value: Any) -> NDArray[Any]:
    if np.ma.is_masked(value):
        raise InputError(f"{name} has masked values; fill them in, or drop their rows")
    if hasattr(value, "detach"):  # A PyTorch tensor, which NumPy refuses if it has a gradient or is bfloat16.
        value = value.detach().cpu()
        value = value.double() if value.is_floating_point() else value
    try:
        array = np.asarray(value)
        array = array.astype(float) if array.dtype == object else array
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of real numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must be an array of real numbers, not of {array.dtype}")
    return array


def _real_column(name: str, label: str, column: Any) -> NDArray[Any]:
    array = real_array(f'{name}, column "{label}",', column)
    if array.ndim > 1:
        raise InputError(f'{name}, column "{label}", must hold one number a row')
    return array.reshape(-1)


def input_rows(
    inputs: Any, names: Sequence[str], order_of: Callable[[list[str]], list[int]]
) -> NDArray[np.float64]:
    """New inputs for a run whose inputs have `names`. `order_of` finds those among other names."""
    columns = named_columns(inputs)
    cells = named_cells(inputs)
    # With one input, a Series is a column unless its index names that input.
    if cells and (len(names) > 1 or (not names[0].isdigit() and names[0] in dict(cells))):
        columns = cells
    if columns is not None:
        order = order_of([label for label, _ in columns])
        array = np.column_stack([_real_column("inputs", *columns[place]) for place in order])
    else:
        array = real_array("inputs", inputs)
    if array.ndim < 2:
        array = array.reshape((-1, 1) if len(names) == 1 else (1, -1))
    return np.ascontiguousarray(array, np.float64).reshape(len(array), np.prod(array.shape[1:]))


def _named_table(name: str, columns: Columns) -> GivenArray:
    fields: dict[str, NDArray[Any]] = {}
    for label, column in columns:
        if not label or label in fields:
            raise InputError(f'{name} needs a distinct name for each column, and "{label}" is not one')
        try:
            fields[label] = _real_column(name, label, column)
        except InputError:
            # These may have other columns, as a file may. The library names any input that is then absent.
            if name not in ("test_inputs", "points"):
                raise
    if not fields:
        raise InputError(f"{name} has no column of real numbers")
    return GivenArray(np.column_stack(list(fields.values())).astype(np.float64, copy=False), list(fields))


def particle_table(name: str, parts: Any, keys: Mapping[str, Any]) -> GivenArray:
    arrays = [real_array(name, part) for part in parts] if isinstance(parts, Sequence) else []
    if (
        len(arrays) not in (2, 3)
        or arrays[0].ndim != 2
        or any(a.shape != arrays[0].shape[:1] for a in arrays[1:])
    ):
        raise InputError(f"{name} is (inner, outer) or (inner, outer, mass), of shapes (m, d), (m,) and (m,)")
    columns = [f"inner_{k + 1}" for k in range(arrays[0].shape[1])] + ["outer", "mass"][: len(arrays) - 1]
    return GivenArray(np.column_stack(arrays), columns, keys)


def plain_array(name: str, value: Any) -> GivenArray:
    if name == "network" and isinstance(value, Mapping):
        raise InputError("network is a module of PyTorch, or the one column of weights that export writes")
    if name in ("targets", "test_targets") and (labelled := indicators(value)):
        return GivenArray(*labelled, is_text=True)
    if name in ("particles", "teacher"):
        return particle_table(name, value, {})
    columns = named_columns(value)
    return GivenArray(real_array(name, value)) if columns is None else _named_table(name, columns)
