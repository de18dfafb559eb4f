"""What every writer of YUV frames offers to an export."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from viewer.picture.frame import Frame
from viewer.picture.yuv import YuvFrame

WriteFrame = Callable[[Frame, YuvFrame], None]
"""Takes a source's frame, for its time, and the planes that the edit has made of the frame."""


class FrameWriter(Protocol):
    blank: YuvFrame
    """The layout, size and colour that every frame written must have: the nearest that the format holds."""

    def writing(self, file: Path) -> AbstractContextManager[WriteFrame]:
        """Write to `file`, which is complete if the block ends without an error."""
