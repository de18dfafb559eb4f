"""QOI, by its reference decoder. The header's colour space is ignored: common writers set it at random."""

from __future__ import annotations

import struct

from viewer.media.formats.decoder import CutOffError, Decoded, Decoder
from viewer.media.libraries import required

_HEADER_BYTES, _END = 14, b"\0\0\0\0\0\0\0\1"


class Qoi(Decoder):
    def read_header(self) -> None:
        self.check_size(*struct.unpack(">4xII", self.file.read(12)))

    def read(self, index: int) -> Decoded:
        data = self.contents()
        if data.rfind(_END, _HEADER_BYTES) < 0:  # The decoder would repeat the last pixel to the end.
            raise CutOffError
        return Decoded(required("imagecodecs").qoi_decode(data))
