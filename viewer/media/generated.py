"""The black picture of `--new`, for kernels that make their own."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from viewer.base import limits
from viewer.base.errors import UsageError
from viewer.base.values import as_size
from viewer.media.read_options import ReadOptions
from viewer.media.video.clip import Clip
from viewer.picture.frame import Frame

_OPTIONS = ("new", "fps", "frame", "frames")


class GeneratedClip(Clip):
    """Black RGB frames without end. They take no memory, and are made on the device when they are needed."""

    has_clock = False

    def __init__(self, options: ReadOptions, rate: Fraction) -> None:
        super().__init__("new picture")
        if unfit := [key for key in options.given if key not in _OPTIONS]:
            raise UsageError(f"--{unfit[0].replace('_', '-')} does not apply to --new")
        if options.frame_range and options.frame_range.stop is None:
            raise UsageError("--new has no end of its own; give one, as in --frames 0:250 or --frames 0:10s")
        size = as_size(options.new, "--new")
        limits.INPUT_PIXELS.check(size.area, f"--new {size}")
        self.rate = rate
        self._pixels = np.broadcast_to(np.uint8(0), (size.height, size.width, 3))

    def close(self) -> None:
        """There is no file."""

    def _read(self, index: int) -> Frame:
        return Frame(self._pixels, index, float(index / self.rate), float(1 / self.rate))


def is_black(frame: Frame) -> bool:
    """Whether `frame` is a single 0 that is spread over an RGB picture, as a `GeneratedClip`'s are."""
    return not (frame.yuv or any(frame.pixels.strides) or frame.pixels.flat[0]) and frame.format.channels == 3
