"""The public home of `draw`."""

from ..render.picture import draw

__all__ = ["draw"]
