"""JPEG, by libjpeg-turbo: through imagecodecs."""

from __future__ import annotations

import io
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO, NamedTuple

import numpy as np

from viewer.media import exif
from viewer.media.directories import TagLayout
from viewer.media.formats.decoder import CutOffError, Decoded, Decoder, UnsupportedError
from viewer.media.libraries import required
from viewer.media.samples import packed, rgb_from_cmyk, to_full_scale
from viewer.picture.frame import Frame
from viewer.picture.metadata import Metadata

MOST_PIXELS_A_SIDE = 65500
MOST_EXIF_BYTES = 65533 - len(exif.JPEG_PREFIX)

_USUAL_QUALITY = 95
_START, _END = b"\xff\xd8", b"\xff\xd9"
_APP1, _APP2, _SCAN = 0xE1, 0xE2, 0xDA
_SEQUENTIAL = (0xC0, 0xC1)
_FRAMES = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_MARKER = re.compile(rb"\xff([\xc0-\xcf\xda-\xfe])(..)", re.DOTALL)
_ICC_PREFIX, _ICC_PART_BYTES = b"ICC_PROFILE\0", 65519
_MPF_PREFIX, _MPF_ENTRIES = b"MPF\0", 0xB002
_GAIN_MAP = re.compile(rb"hdrgm|HDRGainMap|iso:ts:21496|apdi:")


class _Header(NamedTuple):
    """One picture's segments, up to its first scan."""

    start: int
    scan: int
    kind: int
    bits: int
    height: int
    width: int
    channels: int
    segments: list[tuple[int, int, bytes]]
    """Each segment's marker, and its body's offset and bytes."""

    @classmethod
    def at(cls, data: bytes, start: int) -> _Header:
        segments, position = [], start + len(_START)
        while (found := _MARKER.search(data, position)) and found[1][0] != _SCAN:
            position = found.start(2) + max(int.from_bytes(found[2]), 2)
            segments.append((found[1][0], found.end(), data[found.end() : position]))
        if found is None:
            raise CutOffError
        for marker, _, body in segments:
            if marker in _FRAMES:
                bits, height, width, channels = struct.unpack_from(">BHHB", body)
                return cls(start, found.end(), marker, bits, height, width, channels, segments)
        raise ValueError("it has no frame header")

    def find(self, marker: int, prefix: bytes) -> Iterator[tuple[int, bytes]]:
        for kind, offset, body in self.segments:
            if kind == marker and body.startswith(prefix):
                yield offset + len(prefix), body[len(prefix) :]


class Jpeg(Decoder):
    def read_header(self) -> None:
        self._data = self.contents()
        self._headers = [_Header.at(self._data, 0)]
        with suppress(CutOffError, KeyError, ValueError, struct.error):  # Editors leave stale indexes.
            self._headers += self._further_views()
        self.frame_count = len(self._headers)

    def read(self, index: int) -> Decoded:
        header = self._headers[index]
        self.check_size(header.width, header.height)
        if header.channels not in (1, 3, 4):
            raise UnsupportedError(f"{header.channels} channels")
        if max(header.width, header.height) > MOST_PIXELS_A_SIDE:
            raise UnsupportedError(f"a side over {MOST_PIXELS_A_SIDE} pixels")
        if (end := self._data.find(_END, header.scan)) < 0:
            raise CutOffError
        decode = required("imagecodecs").jpeg8_decode
        pixels = decode(self._data[header.start :])
        # libjpeg paints grey where the data runs out. If more data changes the picture, it did run out.
        if header.kind in _SEQUENTIAL and (pixels[-1, -1] == 1 << header.bits - 1).all():
            padded = self._data[header.start : end] + b"\x55" * 256 + _END
            if not np.array_equal(pixels, decode(padded)):
                raise CutOffError
        pixels = to_full_scale(pixels, 2**header.bits - 1)
        if header.channels == 4:  # JPEG stores its inks inverted, as Photoshop always has.
            pixels = rgb_from_cmyk(pixels, is_inverted=True)
        icc = b"".join(part[2:] for part in sorted(part for _, part in header.find(_APP2, _ICC_PREFIX)))
        return Decoded(
            pixels, icc, Metadata(next((body for _, body in header.find(_APP1, exif.JPEG_PREFIX)), None))
        )

    def _further_views(self) -> Iterator[_Header]:
        """The other pictures of an MPO file: not its previews, gain maps or depth maps."""
        first = self._headers[0]
        for base, body in first.find(_APP2, _MPF_PREFIX):
            file = io.BytesIO(body)
            layout, offset = TagLayout.of(file)
            entries = dict(layout.fields(file, offset))[_MPF_ENTRIES].words.tobytes()
            for attributes, _, start, _ in struct.iter_unpack(layout.order + "4I", entries):
                if start and self._data.startswith(_START, base + start):
                    view = _Header.at(self._data, base + start)
                    group = attributes >> 16 & 0xFF
                    is_twin = (view.width, view.height) == (first.width, first.height)
                    is_map = _GAIN_MAP.search(self._data, view.start, view.scan)
                    if group == 2 or (group == 0 and is_twin and not is_map):
                        yield view


def write(file: BinaryIO, frame: Frame, quality: int | None) -> None:
    """Write 8-bit grey or RGB. From a quality of 90, colour keeps its full resolution."""
    pixels, icc, exif_data = frame.pixels, frame.colour_space.icc or b"", frame.metadata.exif or b""
    quality = quality or _USUAL_QUALITY
    subsampling = "444" if quality >= 90 or pixels.ndim == 2 else "420"
    data = required("imagecodecs").jpeg8_encode(packed(pixels), quality, subsampling=subsampling)
    segments = [(_APP1, exif.JPEG_PREFIX + exif_data)] if exif_data else []
    parts = [icc[at : at + _ICC_PART_BYTES] for at in range(0, len(icc), _ICC_PART_BYTES)]
    segments += [(_APP2, _ICC_PREFIX + bytes([n, len(parts)]) + part) for n, part in enumerate(parts, 1)]
    after_jfif = 4 + int.from_bytes(data[4:6])
    file.write(data[:after_jfif])
    for marker, body in segments:
        file.write(struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body)
    file.write(memoryview(data)[after_jfif:])
