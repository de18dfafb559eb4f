"""JPEG 2000, bare or in a JP2 container, by OpenJPEG."""

from __future__ import annotations

import struct
from typing import NamedTuple

from viewer.media.formats.boxes import boxes
from viewer.media.formats.decoder import CutOffError, Decoded, Decoder, UnsupportedError
from viewer.media.libraries import required
from viewer.media.losses import Holding
from viewer.media.samples import to_full_scale
from viewer.picture.metadata import INCHES_PER_METRE, Metadata, Resolution

_START, _END = b"\xff\x4f\xff\x51", b"\xff\xd9"
_SIZES = struct.Struct(">8x4I16xHB")
_XMP_ID, _EXIF_ID = bytes.fromhex("be7acfcb97a942e89c71999491e3afac"), b"JpgTiffExif->JP2"
_GEOTIFF_ID = bytes.fromhex("b14bf8bd083d4b43a5ae8cd7d5a6ce03")
_BY_NUMBER, _BY_PROFILE = 1, (2, 3)
_SRGB, _GREY = 16, 17


class Sizes(NamedTuple):
    width: int
    height: int
    channels: int
    bits: int

    @classmethod
    def of(cls, data: bytes | bytearray | memoryview) -> Sizes:
        """From a codestream's first marker."""
        if len(data) < _SIZES.size:
            raise CutOffError
        right, bottom, left, top, channels, depth = _SIZES.unpack_from(data)
        return cls(right - left, bottom - top, channels, (depth & 0x7F) + 1)


class Jpeg2000(Decoder):
    def read_header(self) -> None:
        self._data = bytearray(self.contents())
        whole = memoryview(self._data)
        found = (
            [(b"jp2c", whole)] if self._data.startswith(_START) else [(b.kind, b.body) for b in boxes(whole)]
        )
        first = dict(reversed(found))
        self._sizes = Sizes.of(first.get(b"jp2c", b""))
        self.check_size(self._sizes.width, self._sizes.height)
        if self._sizes.channels > 4:
            raise UnsupportedError(f"{self._sizes.channels} channels")
        if _END not in self._data:
            raise CutOffError
        header = {b.kind: b.body for b in reversed(list(boxes(first.get(b"jp2h", b""))))}
        self._bits = (header[b"pclr"][3] & 0x7F) + 1 if b"pclr" in header else self._sizes.bits
        self._icc = None
        if (colour := header.get(b"colr")) and colour[0] in _BY_PROFILE:
            # Some builds of the decoder apply a profile and others do not, so the profile is hidden from it.
            self._icc = bytes(colour[3:])
            colour[:7] = struct.pack(">B2xI", _BY_NUMBER, _GREY if self._icc[16:20] == b"GRAY" else _SRGB)
        tagged = {bytes(body[:16]): bytes(body[16:]) for kind, body in found if kind == b"uuid"}
        resolution = _resolution(header.get(b"res ", b""))
        self._metadata = Metadata(tagged.get(_EXIF_ID), tagged.get(_XMP_ID), resolution=resolution)
        if _GEOTIFF_ID in tagged:
            self.extras = (Holding("geojp2", "its place on the map"),)
        if first.keys() & {b"xml ", b"asoc"}:
            self.extras += (Holding("attributes", "its XML descriptions"),)

    def read(self, index: int) -> Decoded:
        try:
            pixels = required("imagecodecs").jpeg2k_decode(self._data)
        except NotImplementedError as error:
            raise UnsupportedError("channels of different sizes or depths") from error
        if pixels.dtype.kind == "u" and self._bits < 8 * pixels.itemsize <= 16:
            pixels = to_full_scale(pixels, 2**self._bits - 1)
        return Decoded(pixels, self._icc, self._metadata)


def _resolution(res: bytes | memoryview) -> Resolution | None:
    """The resolution for display, or else that of the capture."""
    found = {each.kind: each.body for each in boxes(res)}
    if len(body := bytes(found.get(b"resd") or found.get(b"resc") or b"")) != 10:
        return None
    y_top, y_bottom, x_top, x_bottom, y_power, x_power = struct.unpack(">4H2b", body)
    x, y = x_top / (x_bottom or 1) * 10.0**x_power, y_top / (y_bottom or 1) * 10.0**y_power
    return Resolution.stated(x, y, INCHES_PER_METRE)
