"""A Python function as an activation or a loss. It is tabulated here, and never called during a run."""

import inspect
import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core
from ._derivatives import in_double_precision
from ._records import Array


def _at_number(function: Callable[[Any], Any], height: float) -> Any:
    try:
        return function(height)
    except (OverflowError, ZeroDivisionError):
        return math.inf


def _takes_margin(function: Callable[[Any], Any]) -> bool:
    """A loss is in the margin if its parameter has that name, and otherwise in the residual."""
    try:
        return list(inspect.signature(function).parameters)[:1] == ["margin"]
    except ValueError:  # Some built-in functions have no signature.
        return False


def function_name(key: str, function: Callable[[Any], Any]) -> str:
    """The text that stands for `function` in a run's keys."""

    def sample(heights: Array) -> Array:
        # It is tried far beyond what any run needs, where it may overflow.
        with np.errstate(all="ignore"), in_double_precision():
            try:
                values = np.asarray(function(heights.copy()))
            except (TypeError, ValueError):  # As math.tanh and `z if z > 0 else 0` do.
                values = np.array([_at_number(function, height) for height in heights.tolist()])
        if values.shape != heights.shape or values.dtype.kind not in "biuf":
            raise _core.InputError("the function must give one real number for each z")
        return values.astype(np.float64)

    label = re.sub(r"\W", "", getattr(function, "__name__", type(function).__name__), flags=re.ASCII)
    try:
        if key == "flow.loss":
            return _core.name_loss(label, _takes_margin(function), sample)
        return _core.name_function(label, sample)
    except _core.InputError as error:
        raise _core.InputError(f"{key}: {error}") from None
