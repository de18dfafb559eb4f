"""What an export gives to a writer of YUV frames, and what every such writer offers."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from viewer.base.errors import printable
from viewer.media.losses import Losses
from viewer.media.opening import Opened
from viewer.media.write_options import WriteOptions
from viewer.picture.frame import Frame
from viewer.picture.yuv import YuvFrame

WriteFrame = Callable[[Frame, YuvFrame], None]
"""Takes a source's frame, for its time, and the planes that the edit has made of the frame."""


@dataclass(frozen=True)
class Destination:
    path: Path
    """The name decides the format."""
    source: Opened
    """Gives the timing, and the other tracks."""
    options: WriteOptions
    losses: Losses

    @property
    def name(self) -> str:
        return printable(self.path)


class FrameWriter(Protocol):
    blank: YuvFrame
    """The layout, size and colour that every frame written must have: the nearest that the format holds."""

    def writing(self, file: Path) -> AbstractContextManager[WriteFrame]:
        """Write to `file`, which is complete if the block ends without an error."""
