"""What the methods `plot` and `animate` need of `rhoflow.plot`, which imports their classes."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol

from ._records import PathLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Pictures(Protocol):
    def draw(
        self,
        source: Any,
        panel: str | None,
        *,
        ax: "Axes | None",
        time: float | None = ...,
        linear_time: bool,
    ) -> "Figure": ...

    def animate(self, run: Any, output: PathLike, *, fps: int) -> None: ...


load: Callable[[], Pictures]
"""The package sets it when it is imported."""
