"""A sweep's `over`, as the library's axes."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from . import _core
from ._arrays import KEY_OF
from ._config import flattened, given_array, spelt

Over = Mapping[Any, Any]
# The key, its values, whether it is tied to the axis before it, and any arrays.
Axis = tuple[str, list[str], bool, list[_core.Array]]


def _listed(key: object, values: Any) -> list[Any]:
    listed = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else []
    if not listed:
        raise _core.InputError(f"over: {key} needs a list of one or more values, not {values!r}")
    return listed


def _columns(over: Over) -> Iterator[tuple[str, list[Any], bool]]:
    for key, values in over.items():
        if not isinstance(key, tuple):
            yield from ((name, _listed(name, each), False) for name, each in flattened({key: values}).items())
            continue
        rows = _listed(key, values)
        if not all(isinstance(row, tuple | list) and len(row) == len(key) for row in rows):
            raise _core.InputError(f"over: each value of {key} must be a tuple of {len(key)}")
        yield from ((name, [row[place] for row in rows], place > 0) for place, name in enumerate(key))


def _array_axis(name: str, values: list[Any], is_tied: bool) -> Axis:
    """The table and the files' names give each array's place in the list."""
    names, arrays = zip(*(given_array(name, value) for value in values), strict=True)
    keys = [{**array.usual_keys, **array.implied_keys} for array in arrays]
    if any(each != keys[0] for each in keys):
        raise _core.InputError(
            f"over: the networks of {name} must agree in their inputs, bias and activation"
            + ", and in their widths" * ("network" in names)
        )
    return (
        names[0],
        [str(place) for place in range(len(arrays))],
        is_tied,
        [array.for_library() for array in arrays],
    )


def require_steady_units(start: Any, swept: list[str]) -> None:
    """Only the first run's units are checked against those of a standardised start."""
    if getattr(start, "implied_keys", {}).get("data.standardize"):
        for key in swept:
            if key in ("inputs", "targets") or key.startswith("data."):
                raise _core.InputError(f"over: network was standardised for its rows, so {key} cannot vary")


def sweep_axes(over: Over) -> tuple[list[Axis], dict[str, Any], dict[str, Any]]:
    """Also the first value of each key, and of each array."""
    axes, first_keys, first_arrays = [], {}, {}
    for key, values, is_tied in _columns(over):
        if key in KEY_OF:
            axes.append(_array_axis(key, values, is_tied))
            first_arrays[axes[-1][0]] = values[0]
        else:
            # Text goes bare, as on the command line, so that both give a member's file the same name.
            axes.append((key, [v if isinstance(v, str) else spelt(key, v) for v in values], is_tied, []))
            # An infinite width stands for a limit, and is no value of its key.
            is_width = key in ("particles.count", "network.hidden")
            finite = [value for value, text in zip(values, axes[-1][1], strict=True) if text != "inf"]
            if finite or not is_width:
                first_keys[key] = (finite if is_width else values)[0]
    return axes, first_keys, first_arrays
