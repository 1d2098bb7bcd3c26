"""The particles in motion, beside the loss."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib import animation, pyplot
from matplotlib.axes import Axes

from .._core import InputError
from .._records import PathLike
from .._trajectory import Trajectory
from .cloud import CloudView
from .page import draw, new_page, staged
from .particles import View
from .reading import signals
from .style import GREY, spread

FORMATS = (".gif", ".html", ".mp4")
MOST_FRAMES = 200


def _writer(output: Path, fps: int) -> animation.AbstractMovieWriter:
    if not 1 <= fps <= 100:
        raise InputError(f"fps must be from 1 to 100, not {fps}")
    if output.suffix.lower() == ".html":
        return animation.HTMLWriter(fps, embed_frames=True, embed_limit=1000)
    if output.suffix.lower() != ".mp4":
        return animation.PillowWriter(fps)
    if not animation.FFMpegWriter.isAvailable():
        raise InputError(f"{output}: .mp4 needs the program ffmpeg; install it, or write .gif or .html")
    return animation.FFMpegWriter(fps)


def _two_layers(run: Trajectory, frames: list[int]) -> Callable[[Axes, int], None]:
    run._require_particles("an animation")
    view = View(run, frames[-1])
    reach = max(float(np.linalg.norm(view.places(frame), axis=1).max()) for frame in frames) or 1
    heights = np.array([view.places(frame)[:, 1] for frame in frames])

    def draw_frame(ax: Axes, frame: int) -> None:
        if signals(run):
            ax.set_ylim(heights.min() - 0.1, heights.max() + 0.1)
        view.draw(ax, frame, reach)
        if not signals(run):
            ax.set_aspect("equal", adjustable="box")
            ax.set(xlim=(-1.1 * reach, 1.1 * reach), ylim=(-1.1 * reach, 1.1 * reach))

    return draw_frame


def _own_particles(run: Trajectory, frames: list[int]) -> Callable[[Axes, int], None]:
    view = CloudView(run, frames[-1])
    places = np.vstack([view.places(frame) for frame in frames])
    middle, reach = (places.max(0) + places.min(0)) / 2, 0.55 * np.ptp(places, axis=0).max() or 1

    def draw_frame(ax: Axes, frame: int) -> None:
        view.draw(ax, frame)
        ax.set_xlim(middle[0] - reach, middle[0] + reach)
        if view.size > 1:
            ax.set_aspect("equal", adjustable="box")
            ax.set_ylim(middle[1] - reach, middle[1] + reach)

    return draw_frame


def animate(
    run: Trajectory, output: PathLike, *, fps: int = 10, dpi: float = 90, linear_time: bool = False
) -> None:
    """Writes an animation of the particles' motion beside the loss, with a picture for each frame.

    Args:
        run: A run or a limit of two layers, or of your own model. Of more than 200 frames, 200 evenly
            spread ones are drawn.
        output: A .gif or .html file, or with FFmpeg an .mp4 file.
        fps: The pictures per second.
        dpi: The dots per inch.
        linear_time: Make the axis of time linear.
    """
    if not isinstance(run, Trajectory):
        raise InputError(f"{run.path}: only a run or a limit has particles to animate")
    writer = _writer(Path(output), fps)
    frames = spread(len(run.time), MOST_FRAMES)
    draw_frame = (_own_particles if "measure/weights" in run else _two_layers)(run, frames)

    with staged(Path(output), FORMATS) as path:
        figure, (left, right) = new_page(2)
        pyplot.close(figure)
        figure.set_size_inches(9.6, 4.2)
        draw(run, "loss", ax=right, linear_time=linear_time)
        right.autoscale(False)
        cursor = right.axvline(right.get_xlim()[1], color=GREY, lw=0.8)
        with writer.saving(figure, path, dpi):
            for frame in frames:
                left.clear()
                draw_frame(left, frame)
                cursor.set_xdata([min(run.time[frame], right.get_xlim()[1])])
                writer.grab_frame()
                # Laid out once, the page does not jitter.
                figure.set_layout_engine("none")
