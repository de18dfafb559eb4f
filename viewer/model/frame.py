"""One picture of a file, and its place in time."""

from __future__ import annotations

from dataclasses import dataclass, replace

from viewer.model.geometry import Size
from viewer.model.pixels import PixelFormat, Pixels
from viewer.model.yuv import YuvFrame


@dataclass(frozen=True, eq=False)
class Frame:
    content: Pixels | YuvFrame
    index: int = 0
    time_s: float = 0.0
    """Since the first frame."""
    duration_s: float = 0.0

    @property
    def size(self) -> Size:
        """Of the upright picture that it becomes."""
        content = self.content
        return content.size if isinstance(content, YuvFrame) else Size(content.shape[1], content.shape[0])

    @property
    def format(self) -> PixelFormat:
        """Of the upright picture that it becomes."""
        return self.content.format if isinstance(self.content, YuvFrame) else PixelFormat.of(self.content)

    def with_colour(self, matrix: str | None = None, range: str | None = None) -> Frame:
        """With its YUV read another way, at no cost. None keeps the present choice; RGB is left alone."""
        if not isinstance(self.content, YuvFrame):
            return self
        content = self.content.with_colour(matrix, range)
        return self if content is self.content else replace(self, content=content)
