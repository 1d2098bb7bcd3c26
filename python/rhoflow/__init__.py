"""The mean-field flow of neural networks.

>>> run = rhoflow.run({"particles.count": 200}, inputs=X, targets=y, output="a.h5")
>>> run.diagnostics["loss"], run.predict(X), run.verify(), run.plot()
"""

import importlib
from typing import TYPE_CHECKING

from . import _pictures
from ._bounds import Bounds, Complexity, PriorEstimate
from ._config import example, examples
from ._core import InputError, StorageError
from ._core import version as __version__
from ._field import Field, Velocity
from ._job import Note, StoppedShort
from ._limit import Estimate, Limit
from ._optimum import Optimum, optimum
from ._output import Output
from ._own import MeanField, Neuron
from ._records import Check, Curvature, Frame, Particles, Score, Verification
from ._run import Run
from ._simulate import limit, open, resume, run, sweep
from ._sweep import Sweep
from ._trajectory import Trajectory


def _load_plot() -> _pictures.Pictures:
    """`plot` is imported at its first use, since Matplotlib is slow to load."""
    return importlib.import_module(".plot", __name__)


_pictures.load = _load_plot

if TYPE_CHECKING:
    from . import plot as plot
else:

    def __getattr__(name: str) -> object:
        if name == "plot":
            return _load_plot()
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "Bounds", "Check", "Complexity", "Curvature", "Estimate", "Field", "Frame", "InputError", "Limit",
    "MeanField", "Neuron", "Note", "Optimum", "Output", "Particles", "PriorEstimate", "Run", "Score",
    "StoppedShort", "StorageError", "Sweep", "Trajectory", "Velocity", "Verification", "__version__",
    "example", "examples", "limit", "open", "optimum", "resume", "run", "sweep",
]  # fmt: skip

InputError.__module__ = StorageError.__module__ = __name__
InputError.__doc__ = "The ValueError for a bad key, argument or input file. Its message names the cause."
StorageError.__doc__ = "The OSError for an output that cannot be written."
