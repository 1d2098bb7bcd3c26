"""The calls that simulate, and `open`."""

import contextlib
import math
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal, TypeVar, Unpack, cast

import numpy as np

from . import _core
from ._arrays import Arrays
from ._axes import Over, require_steady_units, sweep_axes
from ._config import ConfigLike, Keys, array_keys, flattened, make_config
from ._job import Job, StoppedShort, hdf5_lock, warn
from ._limit import Limit
from ._own import Code, Model, Observables, StartingLaw
from ._records import Array, Frame, PathLike
from ._run import Run
from ._sweep import Sweep

Callback = Callable[[Frame], object]
Result = TypeVar("Result", Run, Limit)
OutputLike = PathLike | Literal[False] | None


def open(path: PathLike, *, model: Model | None = None) -> Any:
    """Opens the output of a run, a limit or a sweep, as a `Run`, a `Limit` or a `Sweep`.

    A run may still be going: the result shows the frames that were complete at this call.

    Args:
        path: An HDF5 file, or a sweep's folder or the summary.csv in it.
        model: The `Neuron` or `MeanField` that made it. Without that it can be read, summarised and drawn,
            but nothing can be computed from its particles. A different model is refused.
    """
    code = Code(model)
    if Path(path).is_dir() or Path(path).suffix == ".csv":
        members = Sweep(path)._with_code(code)
        written = [members.path / name for name in members.table["file"] if (members.path / name).is_file()]
        if model is not None and written:
            open(written[0], model=model)
        return members
    with hdf5_lock:
        output = (Limit(path) if _core.holds_limit(Path(path)) else Run(path))._with_code(code)
        if model is not None:
            with code.raising_own_errors():
                _core.require_same_model(output._for_library())
    return output


def run(
    config: ConfigLike = None,
    *,
    keys: Keys | None = None,
    model: Model | None = None,
    start: StartingLaw | None = None,
    observe: Observables | None = None,
    output: OutputLike = None,
    force: bool = False,
    resume: bool = False,
    callback: Callback | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    **arrays: Unpack[Arrays],
) -> Run:
    """Simulates one network, and returns its frames as a `Run`.

    A callback that stops the run, an exception in it and Ctrl-C all leave a file that `resume` can finish. A
    run that stops short for another reason, or ends inexact, is returned with a `StoppedShort` warning. So is
    one whose `model` or observable raises an exception or gives NaN, unless that happens before the first
    frame.

    Args:
        config: The path of a run file, or its keys as a nested or dotted dictionary. Without it every key has
            its default.
        keys: Keys that override those of `config`, as --set does.
        model: A `Neuron` or a `MeanField`, in place of the built-in models.
        start: A starting law, in place of the model's usual one. It maps an m × size array of uniform numbers
            in (0, 1) to the m particles, which for two layers are (Θ, θ).
        observe: Functions of the particles w and their masses, by name. Each gives a number or an array,
            which is recorded in every frame as /observed/NAME.
        output: The HDF5 file to write; by default a free name in output/. With False the run stays in memory
            and touches no file. Its kernels and most other records are then computed when they are first
            read, and Ctrl-C loses it.
        force: Replace the output if it exists. Without this or `resume`, an existing output is refused.
        resume: Go on with the output if it exists and holds the same run.
        callback: Gets a `Frame` for each stored frame, on the caller's thread, and stops the run by returning
            True.
        threads: The number of threads, which changes no result; by default all that this process may use.
        progress: Whether to show a line of progress on standard error; by default only in a notebook or on a
            terminal.
        arrays: Arrays in place of the input files, under the names that `Arrays` lists.
    """
    existing, job, code = _policy(force, resume), Job(threads, progress), Code(model, start, observe)
    made = make_config(config, _overrides(keys, arrays), code.own)
    with _output_path(config, output, ".h5", resume) as path, code.raising_own_errors():
        ending = job.call(_core.run, made, path, existing, job.note, _watcher(job, callback))
        return _result(Run, path, *ending)._with_code(code)


def resume(
    file: PathLike | Run,
    *,
    until: float | Literal["stationary"] | None = None,
    max_seconds: float | None = None,
    device: Literal["cpu", "gpu"] | None = None,
    model: Model | None = None,
    observe: Observables | None = None,
    callback: Callback | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Run:
    """Finishes a run that stopped short, or extends a finished one to a later time.

    The finished file is the same as that of an unbroken run. A run in memory is left as it is, and gives a
    new one.

    Args:
        file: The run, or the path of its file.
        until: A new end for the run: a time, or "stationary".
        max_seconds: Stop again after this much wall time.
        device: Where to go on, in place of the run's own `solver.device`.
        model: The run's own `Neuron` or `MeanField`, unless `file` is a `Run` that has it.
        observe: Its observables, likewise. One that is left out is NaN in the new frames, and a new one is
            measured in the earlier frames too.
        callback, threads, progress: As for `run`.
    """
    if isinstance(until, str) and until != "stationary":
        raise _core.InputError(f'until takes a time or "stationary", not "{until}"')
    end = math.inf if until == "stationary" else until
    if isinstance(file, Limit):
        raise _core.InputError(f"{file.path}: resume needs a run; go on with limit(..., resume=True)")
    is_in_memory = isinstance(file, Run) and file.in_memory
    path = None if is_in_memory else file.path if isinstance(file, Run) else Path(file)
    where = file._for_library() if isinstance(file, Run) and path is None else path
    job, earlier = Job(threads, progress), file._code if isinstance(file, Run) else Code()
    code = Code(model or earlier.model, None, {**earlier.observe, **Code(observe=observe).observe})
    with code.raising_own_errors():
        ending = job.call(
            _core.resume, where, end, max_seconds, device, code.own, job.note, _watcher(job, callback)
        )
    resumed = _result(Run, path, *ending)._with_code(code)
    resumed._scratch = file._scratch if isinstance(file, Run) else None
    return resumed


def limit(
    config: ConfigLike = None,
    *,
    accuracy: float,
    keys: Keys | None = None,
    model: Model | None = None,
    start: StartingLaw | None = None,
    observe: Observables | None = None,
    output: OutputLike = None,
    force: bool = False,
    resume: bool = False,
    threads: int | None = None,
    progress: bool | None = None,
    **arrays: Unpack[Arrays],
) -> Limit:
    """Computes the infinite-width limit of a run, with error bars, and returns it as a `Limit`.

    If `limit.max_seconds` runs out first, the best level so far is returned with a `StoppedShort` warning.

    Args:
        accuracy: The half-width of f's 95% interval to reach in every frame, as a share of the target's root
            mean square. For a `MeanField` it is that of J and of each observable, as a share of its size at
            t = 0, or of 1 if that is larger.
        resume: Go on from the levels in an existing output, also to a finer accuracy.
        config, keys, model, start, observe, output, force, threads, progress, arrays: As for `run`.
    """
    existing, job, code = _policy(force, resume), Job(threads, progress), Code(model, start, observe)
    made = make_config(config, _overrides(keys, arrays), code.own)
    with _output_path(config, output, "-limit.h5", resume) as path, code.raising_own_errors():
        ending = job.call(_core.limit, made, accuracy, path, existing, job.note, job.tell)
        return _result(Limit, path, *ending)._with_code(code)


def sweep(
    config: ConfigLike = None,
    *,
    over: Over,
    limit: bool = False,
    accuracy: float | None = None,
    keys: Keys | None = None,
    model: Model | None = None,
    start: StartingLaw | None = None,
    observe: Observables | None = None,
    output: OutputLike = None,
    force: bool = False,
    threads: int | None = None,
    progress: bool | None = None,
    **arrays: Unpack[Arrays],
) -> Sweep:
    """Simulates a run or a limit at every combination of some keys' values, and returns them as a `Sweep`.

    The same call again skips the members that are complete, and resumes the others.

    Args:
        over: The values of each key, as in `{"particles.count": [8, 32], "seed": range(3)}`. It may name
            arrays too, and the table then gives each one's place in its list. Names in a tuple vary together,
            as in `{("inputs", "targets"): [(X1, y1), (X2, y2)]}`.
        limit: Compute each member's infinite-width limit, in place of a run. If `particles.count` or
            `network.hidden` takes the value `math.inf` among others, only those members are limits.
        accuracy: That of each limit, as for `limit`. It goes with `limit=True`.
        output: The folder to write; by default one in output/. With False the members stay in memory.
        force: Make every member afresh.
        config, keys, model, start, observe, threads, progress, arrays: As for `run`.
    """
    if limit != (accuracy is not None):
        raise _core.InputError("limit=True needs an accuracy" if limit else "accuracy needs limit=True")
    axes, first_keys, first_arrays = sweep_axes(over)
    for twice in first_arrays.keys() & {name for name, value in arrays.items() if value is not None}:
        raise _core.InputError(f"{twice} is given both as an argument and in over")
    job, code = Job(threads, progress), Code(model, start, observe)
    # The keys may go together only once the swept ones are among them.
    overrides = _overrides(keys, {**arrays, **first_arrays})
    require_steady_units(overrides.get("network.file"), [key for key, *_ in axes])
    made = make_config(config, overrides | first_keys, code.own)
    with _output_path(config, output, "-limit" if limit else "", keeps_name=output is not False) as folder:
        status, reason, table, runs = job.call(
            _core.sweep, made, axes, folder, _policy(force, not force), accuracy, job.note, job.tell
        )
    _report(status, reason, folder is None or folder.exists())
    return (Sweep._from_memory(table, runs) if folder is None else Sweep(folder))._with_code(code)


def _overrides(keys: Keys | None, arrays: Keys) -> dict[str, Any]:
    return {**flattened(keys or {}), **array_keys(arrays)}


def _policy(force: bool, resume: bool) -> _core.Existing:
    if force and resume:
        raise _core.InputError("force excludes resume; choose one")
    return _core.Existing.resume if resume else _core.Existing.replace if force else _core.Existing.refuse


@contextlib.contextmanager
def _output_path(
    config: ConfigLike, output: OutputLike, ending: str, keeps_name: bool
) -> Iterator[Path | None]:
    """None for memory. A free name is kept from other runs until the block ends."""
    if output is False:
        if keeps_name:
            raise _core.InputError(
                "resume=True needs a file; to go on with a run in memory, call rhoflow.resume"
            )
        yield None
        return
    run_file = Path(config) if isinstance(config, str | os.PathLike) else None
    stem = run_file.stem if run_file else "run"
    if output is not None:
        if run_file and run_file.exists() and Path(output).exists() and run_file.samefile(output):
            raise _core.InputError(f"{output}: it is the run file; choose another output")
        yield Path(output)
    elif keeps_name:
        yield _core.default_output(stem, ending)
    else:
        name = _core.FreeName()
        try:
            yield name.take(stem, ending)
        finally:
            name.release()


def _watcher(job: Job, callback: Callback | None) -> Callable[..., None] | None:
    if callback is None:
        return None

    def watch(now: _core.Progress, arrays: list[tuple[str, list[int], Array]], mass: Array | None) -> None:
        weights = {path.lstrip("/"): values.reshape(shape) for path, shape, values in arrays}
        mass = weights.pop("measure/mass", mass)
        verdict = callback(
            Frame(now.frames - 1, now.time, now.loss, now.steps, weights, now.refinement, mass)
        )
        # Only True stops it: a lambda that draws or logs returns whatever its last call did.
        if isinstance(verdict, bool | np.bool_) and verdict:
            job.control.stop()

    return job.relay(watch)


def _report(status: str, reason: str, has_output: bool) -> None:
    if not has_output:
        raise RuntimeError(f"{status}: {reason}")
    # Ctrl-C has raised by now, so "interrupted" is what a callback asked for.
    if status in ("budget", "failed", "inexact"):
        warn(f"{status}: {reason}", StoppedShort)


def _result(
    kind: type[Result], path: Path | None, status: str, reason: str, held: _core.InMemory | None
) -> Result:
    _report(status, reason, held is not None or (path is not None and path.exists()))
    return kind(held or cast(Path, path))
