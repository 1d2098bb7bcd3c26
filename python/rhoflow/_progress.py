"""One line on standard error that rewrites itself, as terminals and notebooks both allow."""

import sys
import time

from . import _core

_BAR_WIDTH = 20
_SECONDS_BETWEEN_UPDATES = 0.2


class ProgressLine:
    def __init__(self, is_wanted: bool | None) -> None:
        """None shows it only where someone is watching."""
        is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self._is_shown = is_watched if is_wanted is None else is_wanted
        self._start = self._updated = time.monotonic()
        self._length = 0

    def show(self, text: str) -> None:
        self._updated = time.monotonic()
        if self._is_shown:
            self._write(f"{text}, {self._updated - self._start:.0f} s")

    def show_run(self, progress: _core.Progress | None) -> None:
        if progress is None or time.monotonic() - self._updated < _SECONDS_BETWEEN_UPDATES:
            return
        bar = ""
        if progress.planned_frames > 0:
            filled = _BAR_WIDTH * progress.frames // progress.planned_frames
            bar = f"[{'#' * filled:<{_BAR_WIDTH}}] "
        self.show(f"{bar}t = {progress.time:.4g}, loss {progress.loss:.4g}, {progress.steps} steps")

    def clear(self) -> None:
        if self._length > 0:
            self._write("", end="\r")

    def _write(self, text: str, end: str = "") -> None:
        print(f"\r{text:<{self._length}}", end=end, file=sys.stderr, flush=True)
        self._length = len(text)
