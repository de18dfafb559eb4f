"""Radiance HDR, by imagecodecs."""

from __future__ import annotations

import re

import numpy as np

from viewer.media.formats.decoder import CutOffError, Decoded, Decoder
from viewer.media.libraries import required
from viewer.media.samples import by_bands
from viewer.picture.colour import LINEAR

# The size line names the slow axis first, with Y pointing up.
_ORIENTATIONS = {
    axes: number for number, axes in enumerate(b"-Y+X -Y-X +Y-X +Y+X +X-Y -X-Y -X+Y +X+Y".split(), start=1)
}
_RGB_FROM_XYZ = np.array(
    [[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]], np.float32
)


class Radiance(Decoder):
    def read_header(self) -> None:
        size_line = rb"\n\r?\n([-+][XY]) +(\d+) +([-+][XY]) +(\d+) *\r?\n"
        head = self.file.read(1 << 16)
        if not (size := re.search(size_line, head)):
            raise CutOffError
        self._start = size.end()
        self._is_xyz = b"FORMAT=32-bit_rle_xyze" in head[: size.start()]
        self._orientation = _ORIENTATIONS[size[1] + size[3]]
        self._shape = (int(size[2]), int(size[4]), 3)
        self.check_size(int(size[4]), int(size[2]))

    def read(self, index: int) -> Decoded:
        self.file.seek(self._start)
        light = np.empty(self._shape, np.float32)
        required("imagecodecs").rgbe_decode(self.file.read(), header=False, rle=True, out=light)
        if self._is_xyz:
            light = by_bands(lambda band: band @ _RGB_FROM_XYZ.T, light)
        return Decoded(
            light, orientation=self._orientation, colour_space=LINEAR.tagged("the Radiance format")
        )
