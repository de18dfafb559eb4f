"""Playing the frames of an animated GIF, WebP, PNG or AVIF, or the pages of a TIFF."""

from __future__ import annotations

import threading
from contextlib import ExitStack
from pathlib import Path

from viewer.media.source import Source
from viewer.model.pixels import Pixels


class Animation:
    """Frames by number, for any thread. Reading the next costs one frame; going back may start over."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._lock = threading.Lock()
        self.frame_count = source.frame_count
        self.metadata = source.read(0)[0].metadata

    def read(self, index: int) -> tuple[Pixels, float]:
        """A whole frame and its duration in seconds. A TIFF's pages may differ in size and format."""
        with self._lock:
            picture, duration_s = self._source.read(index)
        return picture.pixels, duration_s

    def close(self) -> None:
        with self._lock:
            self._source.close()


def open_animation(source: Path | bytes) -> Animation | None:
    """None for a picture that is not a sequence of frames."""
    with ExitStack() as unless_animated:
        opened = unless_animated.enter_context(Source(source))
        if not opened.is_animation:
            return None
        animation = Animation(opened)
        unless_animated.pop_all()
        return animation
