"""JPEG, by imagecodecs' libjpeg-turbo."""

from __future__ import annotations

import io
import itertools
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from viewer.media.formats.decoder import (
    CREDENTIALS,
    DEPTH_MAP,
    INKS,
    MOTION_CLIP,
    PRIVATE_DATA,
    CutOffError,
    Decoded,
    Decoder,
    UnsupportedError,
)
from viewer.media.libraries import pillow_limited, required
from viewer.media.losses import Holding
from viewer.media.metadata import exif, gain_maps, photoshop
from viewer.media.metadata.directories import TagLayout, decoded
from viewer.media.samples import rgb_by_profile, to_full_scale
from viewer.picture.colour import SRGB, ColourSpace
from viewer.picture.gain_map import GainMap
from viewer.picture.metadata import Metadata, Resolution
from viewer.picture.pixels import Pixels

MOST_PIXELS_A_SIDE = 65500
START, END = b"\xff\xd8", b"\xff\xd9"
APP0, APP1, APP2, APP13, APP14, COMMENT = 0xE0, 0xE1, 0xE2, 0xED, 0xEE, 0xFE
JFIF_PREFIX, ICC_PREFIX, XMP_PREFIX = b"JFIF\0", b"ICC_PROFILE\0", b"http://ns.adobe.com/xap/1.0/\0"

_PREVIEW_SIDE = 256
_SCAN, _RESTART_INTERVAL, _APP3, _APP11 = 0xDA, 0xDD, 0xE3, 0xEB
_SEQUENTIAL, _PROGRESSIVE = (0xC0, 0xC1), (0xC2, 0xCA)
_FRAMES = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_MARKER = re.compile(rb"\xff([\xc0-\xcf\xda-\xfe])(..)", re.DOTALL)
_NEXT_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")
_MPF_PREFIX, _MPF_ENTRIES, _MPF_PREVIEW, _MPF_VIEW = b"MPF\0", 0xB002, 1, 2
_ISO_GAIN_MAP_PREFIX = b"urn:iso:std:iso:ts:21496:-1\0"
_GAIN_MAP = re.compile(rb"hdrgm|HDRGainMap|hdrgainmap|iso:ts:21496")
_THERMAL = Holding("thermal", "the thermal data", is_content=True)
_EXTRAS = {
    (APP1, b"http://ns.adobe.com/xmp/extension/\0"): Holding("extended xmp", "the extended XMP data"),
    (APP1, b"FLIR\0"): _THERMAL,
    (_APP11, b"JP"): CREDENTIALS,
}
# Segments that are read, that are named above, or that hold only thumbnails, hints or padding.
_KNOWN_SEGMENT = re.compile(
    rb"JFIF|JFXX|AVI1|Exif|http://ns\.adobe|ICC_PROFILE|MPF|urn:iso|Photoshop|Adobe|Ducky|FLIR|JP|AROT|\0*\Z"
)
_MOST_STRAY_BYTES = 64
_DEFAULT_DPI = (1, 72, 96)


class Header(NamedTuple):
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
    def at(cls, data: bytes, start: int) -> Header:
        segments, position = [], start + len(START)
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

    def bodies(self, marker: int, prefix: bytes = b"") -> list[bytes]:
        return [body for _, body in self.find(marker, prefix)]

    def first(self, marker: int, prefix: bytes) -> bytes | None:
        return next(iter(self.bodies(marker, prefix)), None)

    @property
    def icc(self) -> bytes | None:
        return b"".join(part[2:] for part in sorted(self.bodies(APP2, ICC_PREFIX))) or None

    @property
    def resources(self) -> dict[int, bytes]:
        return photoshop.resources(b"".join(self.bodies(APP13, photoshop.JPEG_PREFIX)))

    def holdings(self) -> Iterator[Holding]:
        """What the segments hold that no save keeps."""
        yield from (holding for segment, holding in _EXTRAS.items() if self.bodies(*segment))
        yield from photoshop.holdings(self.resources)
        is_dji = exif.text(exif.tree_of(self.first(APP1, exif.JPEG_PREFIX)), exif.MAKE) == "DJI"
        is_infiray = any(body[4:9] == b"IJPEG" for body in self.bodies(APP2))
        if is_infiray or (is_dji and len(self.bodies(_APP3)) > 1):
            yield _THERMAL
        elif any(
            APP0 <= kind < COMMENT and not _KNOWN_SEGMENT.match(body) for kind, _, body in self.segments
        ):
            yield PRIVATE_DATA

    @property
    def metadata(self) -> Metadata:
        unit, x, y = struct.unpack_from(">2xBHH", (self.first(APP0, JFIF_PREFIX) or b"").ljust(7, b"\0"))
        exif_data = self.first(APP1, exif.JPEG_PREFIX)
        resolution = Resolution.stated(x, y, {1: 1.0, 2: 1 / 2.54}.get(unit))
        if resolution and resolution.x == resolution.y in _DEFAULT_DPI:  # Many programs set only EXIF's.
            stated = exif.resolution_in(exif.tree_of(exif_data))
            resolution = stated if stated and stated.x not in _DEFAULT_DPI else resolution
        comments = (decoded(body.rstrip(b"\0")) for body in self.bodies(COMMENT))
        return Metadata(
            exif_data,
            self.first(APP1, XMP_PREFIX),
            self.resources.get(photoshop.IPTC) or None,
            tuple(("Comment", comment) for comment in comments if comment),
            resolution,
        )


class Jpeg(Decoder):
    def read_header(self) -> None:
        self._data = self.contents()
        self._headers = [first := Header.at(self._data, 0)]
        self._gain_map_header: Header | None = None
        self._end = self._last_end = self._data.find(END, first.scan)
        with suppress(CutOffError, KeyError, ValueError, struct.error):  # Editors leave stale indexes.
            self._sort_companions()
        self.frame_count = len(self._headers)
        self.extras += tuple(first.holdings())
        if self._end > 0 and re.compile(rb"\0\0\0.ftyp", re.DOTALL).search(self._data, self._end):
            self.add_extra(MOTION_CLIP)
        elif self._end > 0 and len(self._data[self._last_end :].strip(b"\0\xff\xd9")) > _MOST_STRAY_BYTES:
            self.add_extra(PRIVATE_DATA)

    def read(self, index: int) -> Decoded:
        header = self._headers[index]
        pixels, colour_space, inks = self._samples(header), SRGB, None
        if header.channels == 4:  # JPEG stores its inks inverted, as Photoshop always has.
            pixels, colour_space, inks = rgb_by_profile(np.invert(pixels, out=pixels), header.icc)
            self.add_extra(INKS)
        gain_map = self._gain_map() if self.options.gain_map and index == 0 else None
        metadata = replace(header.metadata, jpeg_data=self._data if index == 0 else None)
        return Decoded(pixels, header.icc, metadata, colour_space=colour_space, gain_map=gain_map, inks=inks)

    def preview(self) -> Decoded | None:
        """libjpeg can stop at an eighth of the size, where each block is one pixel."""
        from viewer.media.formats.pillow import open_image

        header = self._headers[0]
        self.check_size(header.width, header.height)
        if header.bits != 8 or header.channels == 4 or min(header.width, header.height) < 2 * _PREVIEW_SIDE:
            return None
        with pillow_limited(self.name):
            image = open_image("Jpeg", io.BytesIO(self._data))
            image.draft(None, (_PREVIEW_SIDE, _PREVIEW_SIDE))
            return Decoded(np.array(image), header.icc, header.metadata)

    def _samples(self, header: Header) -> Pixels:
        self.check_size(header.width, header.height)
        if header.channels not in (1, 3, 4):
            raise UnsupportedError(f"{header.channels} channels")
        if max(header.width, header.height) > MOST_PIXELS_A_SIDE:
            raise UnsupportedError(f"a side over {MOST_PIXELS_A_SIDE} pixels")
        decode, data = required("imagecodecs").jpeg8_decode, self._data[header.start :]
        end = (self._end if header.start == 0 else self._data.find(END, header.scan)) - header.start
        if has_no_end := end < 0:
            # A download that stopped early may have been given its full length in zeros.
            data = (data.rstrip(b"\0") if data.endswith(bytes(64)) else data).rstrip(b"\xff")
            if not _has_every_scan(data):
                raise CutOffError
            data, end = data + END, len(data)
        pixels = decode(data)
        # libjpeg paints grey where the data runs out. If more data changes the picture, it did run out.
        ends_in_grey = header.kind in _SEQUENTIAL and (pixels[-1, -1] == 1 << header.bits - 1).all()
        if has_no_end and ends_in_grey and header.bodies(_RESTART_INTERVAL):
            raise CutOffError  # libjpeg would skip the filler below, in search of a restart marker.
        for filler in (b"\x55", b"\0") if has_no_end else (b"\x55",) if ends_in_grey else ():
            if not np.array_equal(pixels, decode(data[:end] + filler * 256 + END)):
                raise CutOffError
        return to_full_scale(pixels, 2**header.bits - 1)

    def _sort_companions(self) -> None:
        """A multi-picture file's other pictures are further views, a gain map, previews or depth maps."""
        first = self._headers[0]
        for base, body in first.find(APP2, _MPF_PREFIX):
            file = io.BytesIO(body)
            layout, offset = TagLayout.of(file)
            entries = dict(layout.fields(file, offset))[_MPF_ENTRIES].words.tobytes()
            for attributes, length, start, _ in struct.iter_unpack(layout.order + "4I", entries):
                if not (start and self._data.startswith(START, base + start)):
                    continue
                other, group = Header.at(self._data, base + start), attributes >> 16 & 0xFF
                self._last_end = max(self._last_end, base + start + length)
                is_twin = (other.width, other.height) == (first.width, first.height)
                is_map = self._data.find(b"apdi:", other.start, other.scan) >= 0
                if _GAIN_MAP.search(self._data, other.start, other.scan):
                    self._gain_map_header = other
                    self.add_extra(gain_maps.HOLDING)
                elif group == _MPF_VIEW or (group == 0 and is_twin and not is_map):
                    self._headers.append(other)
                elif group != _MPF_PREVIEW:
                    self.add_extra(DEPTH_MAP)

    def _gain_map(self) -> GainMap | None:
        if not (header := self._gain_map_header):
            return None
        pixels = self._samples(header)
        if block := header.first(APP2, _ISO_GAIN_MAP_PREFIX):
            return gain_maps.from_iso(pixels, block, ColourSpace.from_icc(header.icc) if header.icc else None)
        return gain_maps.from_xmp(pixels, header.metadata.xmp, self._headers[0].metadata.exif)


def scans(data: bytes, header: Header) -> Iterator[memoryview]:
    """The first picture's scans and the tables between them, each from its marker to the next."""
    start = header.scan - 4
    while start < len(data) - 1 and not data.startswith(END, start):
        body_end = start + 2 + max(int.from_bytes(data[start + 2 : start + 4]), 2)
        end = following.start() if (following := _NEXT_MARKER.search(data, body_end)) else len(data)
        if data[start + 1] < APP0:
            yield memoryview(data)[start:end]
        start = end


def _has_every_scan(data: bytes) -> bool:
    """Whether scans begin for every channel, and for the last bits of a progressive picture's frequencies."""
    header, finished = Header.at(data, 0), set[tuple[int, int]]()
    for scan in scans(data, header):
        if len(scan) <= (header_end := 2 + int.from_bytes(scan[2:4])) and scan[1] == _SCAN:
            return False
        if scan[1] == _SCAN:
            *channels, low, high, bits = scan[5:header_end]
            if header.kind not in _PROGRESSIVE:
                low, high, bits = 0, 63, 0
            if bits % 16 == 0:
                finished.update(itertools.product(channels[::2], range(low, high + 1)))
    return len(finished) >= 64 * header.channels
