"""Takes a picture's alpha away, for a file format that has none."""

from __future__ import annotations

import numpy as np

from viewer.base.geometry import Rect
from viewer.picture.pixels import PixelFormat, Sample
from viewer.pipeline.measuring.measure import fetch
from viewer.pipeline.source import Derived, Source
from viewer.runtime import transfer
from viewer.runtime.surface import Surface


class Flattened(Derived):
    """A picture with alpha, laid on white. Floats are clipped to 0..1 first."""

    def __init__(self, upstream: Source, sample: Sample) -> None:
        super().__init__(upstream, None, PixelFormat(upstream.format.channels - 1, sample))
        self._was_transparent = transfer.upload_bytes(self.device, np.zeros(1, np.int32))

    @property
    def was_transparent(self) -> bool:
        """Whether any pixel that has been read so far was not opaque."""
        fetch(self.device, self._was_transparent, flag := np.zeros(1, np.int32))
        return bool(flag[0])

    def read(self, rect: Rect) -> Surface:
        source, result = self._upstream.read_exactly(rect), self.device.surface(rect, self.format)
        kernel = self.device.kernel(
            "colour/flatten.cl",
            "flatten",
            CHANNELS=source.format.channels,
            SRC_BITS=8 * source.format.sample_bytes,
            DST_BITS=8 * self.format.sample_bytes,
        )
        self.device.launch_runs(kernel, rect.size, source, result, *rect.size, self._was_transparent)
        return result
