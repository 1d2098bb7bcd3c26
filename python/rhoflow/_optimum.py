"""The optimum over networks of all widths."""

from dataclasses import dataclass
from typing import Unpack

from . import _core
from ._arrays import Arrays
from ._config import ConfigLike, Keys, make_config
from ._job import Job
from ._own import Code
from ._run import Run
from ._simulate import OutputLike, _output_path, _overrides, _result


@dataclass(frozen=True)
class Optimum:
    """A bracket of the optimum over networks of all widths, from `optimum`.

    Attributes:
        quantity: "objective" for J*, "norm" for the least Barron norm of an interpolant, or "margin" for the
            largest margin at unit norm.
        lower: A proved lower bound, with rounding allowed for.
        upper: A proved upper bound.
        gap: (upper − lower)/upper.
        estimate: What `lower` would be, or for a margin `upper`, if the search had found the largest |Φ|. It
            is not proved.
        certified: Whether `gap` is as small as was asked.
        reason: Why the work stopped.
        run: The network that attains `upper`, or for a margin `lower`, as a run that ends at t = 0.
    """

    quantity: str
    lower: float
    upper: float
    gap: float
    estimate: float
    certified: bool
    reason: str
    run: Run


def optimum(
    config: ConfigLike = None,
    *,
    gap: float = 1e-6,
    keys: Keys | None = None,
    output: OutputLike = None,
    force: bool = False,
    threads: int | None = None,
    progress: bool | None = None,
    **arrays: Unpack[Arrays],
) -> Optimum:
    """Brackets the optimum over networks of all widths, for a homogeneous σ on a sample.

    With weight decay that is J*. Without, it is the least Barron norm of an interpolant, or under the
    logistic loss the largest margin. If `solver.max_seconds` is too short for the gap, a wider bracket is
    returned with a `StoppedShort` warning. It is still proved.

    Args:
        gap: The relative width of the bracket to reach.
        force: Replace the output if it exists.
        config, keys, output, threads, progress, arrays: As for `run`.
    """
    job = Job(threads, progress)
    made = make_config(config, _overrides(keys, arrays), Code().own)
    with _output_path(config, output, "-optimum.h5", keeps_name=False) as path:
        (status, reason, held), bracket = job.call(_core.optimum, made, gap, path, force, job.note, job.tell)
    return Optimum(*bracket, status == "finished", reason, _result(Run, path, status, reason, held))
