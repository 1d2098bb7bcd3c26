"""Dictionaries of keys, spelt as the library's overrides. The library checks every name and value."""

import difflib
import json
import numbers
import os
import re
import tomllib
from collections.abc import Mapping
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np

from . import _core
from ._activation import function_name
from ._arrays import KEY_OF, GivenArray, plain_array
from ._job import Job
from ._records import PathLike

Keys = Mapping[str, Any]
ConfigLike = PathLike | Keys | None


def flattened(keys: Keys, prefix: str = "") -> dict[str, Any]:
    """{"a": {"b": 1}} is {"a.b": 1}. A key whose value is None is not set."""
    flat: dict[str, Any] = {}
    for name, value in keys.items():
        key = f"{prefix}{name}"
        entries = flattened(value, f"{key}.") if isinstance(value, Mapping) else {key: value}
        for twice in entries.keys() & flat.keys():
            raise _core.InputError(f"{twice} is given twice")
        flat |= entries
    return {key: value for key, value in flat.items() if value is not None}


def spelt(key: str, value: object) -> str:
    """A value as TOML."""
    if callable(value) and (key.endswith(".activation") or key == "flow.loss"):
        value = function_name(key, value)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, str) and re.search("[\udc80-\udcff]", value):  # A path that is not UTF-8.
        value = Path(value).absolute().as_uri()
    if isinstance(value, bool | str):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, numbers.Real):
        return repr(int(value) if isinstance(value, numbers.Integral) else float(value))
    if isinstance(value, list | tuple | range):
        return f"[{', '.join(spelt(key, item) for item in value)}]"
    raise _core.InputError(f"{key} takes a number, text, a path or a list, not a {type(value).__name__}")


def settings(keys: Keys) -> list[str]:
    return [f"{key}={spelt(key, value)}" for key, value in keys.items()]


def given_array(name: str, value: Any) -> tuple[str, GivenArray]:
    """Also the name that it goes by, which for a module need not be the argument's."""
    if name in ("particles", "teacher", "network") and hasattr(value, "state_dict"):
        from ._torch_start import module_array

        return module_array(name, value)
    return name, plain_array(name, value)


def array_keys(arrays: Mapping[str, Any]) -> dict[str, GivenArray]:
    """The keys that a call's arrays stand for."""
    for unknown in arrays.keys() - KEY_OF.keys():
        raise TypeError(f"unexpected keyword argument {unknown!r}; a run file's keys go in config or keys")
    given = {name: value for name, value in arrays.items() if value is not None}
    for inputs, targets in [("inputs", "targets"), ("test_inputs", "test_targets")]:
        if (inputs in given) != (targets in given):
            raise _core.InputError(f"{inputs} and {targets} go together; give both")
    if {"particles", "network"} <= given.keys():
        raise _core.InputError("particles and network are both a start; give one")
    return {KEY_OF[name]: array for name, array in starmap(given_array, given.items())}


def make_config(config: ConfigLike, overrides: Keys, own: _core.Own) -> _core.Config:
    if config is not None and not isinstance(config, str | os.PathLike | Mapping):
        raise TypeError(f"config is a path or a dictionary, not a {type(config).__name__}")
    keys = {**(flattened(config) if isinstance(config, Mapping) else {}), **overrides}
    arrays = {name: keys[key] for name, key in KEY_OF.items() if isinstance(keys.get(key), GivenArray)}
    spelling = settings(keys | {KEY_OF[name]: f"/arrays/{name}" for name in arrays})
    if isinstance(config, str | os.PathLike):
        made = _core.load_config(Path(config), spelling, own)
    else:
        made = _core.make_config(spelling, own)
    implied: dict[str, Any] = {}
    for name, array in arrays.items():
        made.hold(name, array.for_library())
        usual = {key: value for key, value in array.usual_keys.items() if not _core.is_given(made, key)}
        for key, value in (usual | dict(array.implied_keys)).items():
            if implied.setdefault(key, value) != value:
                raise _core.InputError(f"the networks given as the start and as teacher differ in {key}")
            made.imply(key, spelt(key, value), f"the network given as {name}")
    for name, array in arrays.items():
        if array.is_text and not _core.has_classes(made):
            raise _core.InputError(
                f'{name} holds text, such as "{array.names[0]}"; to take it as labels, set flow.loss = '
                '"softmax", or "logistic" for two'
            )
    for array in arrays.values():
        if array.check_units is not None:
            array.check_units(tuple(Job().call(_core.units, made)))
    return made


def examples() -> dict[str, str]:
    """The name of each built-in run file, with a line that describes it."""
    return {name: text.partition("\n")[0].removeprefix("# ") for name, text in _core.examples().items()}


def example(name: str) -> dict[str, Any]:
    """The keys of the built-in run file `name`, as a dictionary for `run`, `limit` or `sweep`."""
    texts = _core.examples()
    if name not in texts:
        nearest = difflib.get_close_matches(name, texts, n=1, cutoff=0)[0]
        raise _core.InputError(f'no example is named "{name}"; did you mean {nearest}?')
    return tomllib.loads(texts[name])
