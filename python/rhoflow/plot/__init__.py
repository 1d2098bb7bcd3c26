"""Pictures of runs, limits and sweeps, on Matplotlib."""

from .animation import animate
from .page import draw, panels, save

__all__ = ["animate", "draw", "panels", "save"]
