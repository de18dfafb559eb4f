"""The chunks of a PNG that describe its picture: colour, resolution, EXIF, XMP, IPTC and text."""

from __future__ import annotations

import re
import struct
import zlib
from contextlib import suppress

import numpy as np

from viewer.media.formats.decoder import Decoded
from viewer.media.metadata import photoshop
from viewer.media.metadata.directories import decoded
from viewer.picture.colour import SRGB, ColourSpace
from viewer.picture.metadata import INCHES_PER_METRE, Metadata, Resolution

XMP_KEYWORD, RAW_PROFILE = "XML:com.adobe.xmp", "Raw profile type "
_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
# The length that each of these chunks must have, or None for any.
_LENGTHS = {
    b"cICP": 4,
    b"cLLI": 8,
    b"mDCV": 24,
    b"sRGB": 1,
    b"gAMA": 4,
    b"cHRM": 32,
    b"pHYs": 9,
    b"eXIf": None,
}
TAG_CHUNKS = frozenset({b"iCCP", *_TEXT_CHUNKS, *_LENGTHS})

_MOST_INFLATED_BYTES = 32 << 20
# ImageMagick's copies of EXIF's and a profile's fields, and its file dates: they would be stale after a save.
_DERIVED_KEYWORD = re.compile("(exif|icc|date):")


class PngTags:
    """Gathers the chunks, and passes over any that is damaged."""

    def __init__(self) -> None:
        self.plays: int | None = None
        self._chunks: dict[bytes, bytes] = {}
        self._profiles: dict[str, bytes] = {}
        self._texts: list[tuple[str, str]] = []
        self._room = _MOST_INFLATED_BYTES

    def add(self, kind: bytes, body: bytes) -> None:
        with suppress(ValueError, IndexError, zlib.error):
            name, _, value = body.partition(b"\0")
            if kind in _TEXT_CHUNKS:
                self._add_text(kind, name.decode("latin-1"), value)
            elif kind == b"iCCP":
                self._chunks.setdefault(kind, self._inflated(value[1:]))
            elif _LENGTHS[kind] in (None, len(body)):
                self._chunks.setdefault(kind, body)

    def describe(self, *, is_bilevel: bool) -> Decoded:
        """All but the pixels."""
        profiles = self._profiles
        x, y, is_metres = struct.unpack(">IIB", self._chunks.get(b"pHYs", bytes(9)))
        records = profiles.get("iptc") or profiles.get("8bim", b"")
        if records.startswith(b"8BIM"):
            records = photoshop.resources(records).get(photoshop.IPTC, b"")
        metadata = Metadata(
            self._chunks.get(b"eXIf") or profiles.get("exif") or profiles.get("app1"),
            profiles.get("xmp"),
            records or None,
            tuple(self._texts),
            Resolution.stated(x, y, INCHES_PER_METRE if is_metres else None),
            is_bilevel=is_bilevel,
            plays=self.plays,
        )
        # The specification's order of precedence is cICP, iCCP, sRGB, and then cHRM with gAMA.
        if coded := self._coded_space():
            return Decoded(np.empty(0), None, metadata, colour_space=coded)
        return Decoded(np.empty(0), self._chunks.get(b"iCCP"), metadata, colour_space=self._older_space())

    def _coded_space(self) -> ColourSpace | None:
        primaries, transfer, _, _ = self._chunks.get(b"cICP", b"\2\2\0\1")
        peak = self._chunks.get(b"cLLI", b"")[:4].strip(b"\0") and self._chunks[b"cLLI"][:4]
        peak_nits = int.from_bytes(peak or self._chunks.get(b"mDCV", b"")[16:20]) / 10000
        space = ColourSpace.from_cicp(primaries, transfer, "the PNG's cICP chunk", peak_nits)
        return space if space.is_tagged else None

    def _older_space(self) -> ColourSpace:
        if b"sRGB" in self._chunks:
            return SRGB.tagged("the PNG's sRGB chunk")
        encoding_power, points = int.from_bytes(self._chunks.get(b"gAMA", b"")), self._chunks.get(b"cHRM")
        if not (encoding_power or points):
            return SRGB
        white_first = [value / 100000 for value in struct.unpack(">8I", points)] if points else []
        names = " and ".join(["cHRM"] * bool(points) + ["gAMA"] * bool(encoding_power))
        return ColourSpace.from_chromaticities(
            white_first[2:] + white_first[:2] or None,
            f"the PNG's {names}",
            gamma=100000 / encoding_power if encoding_power else None,
        )

    def _add_text(self, kind: bytes, keyword: str, value: bytes) -> None:
        if kind == b"zTXt":
            value = self._inflated(value[1:])
        elif kind == b"iTXt":  # Two flags, a language and a translated keyword come first.
            text = value[2:].split(b"\0", 2)[2]
            value = self._inflated(text) if value[0] else text
        if keyword == XMP_KEYWORD:
            self._profiles["xmp"] = value
        elif keyword.startswith(RAW_PROFILE):  # ImageMagick's lines of a name, a length, and hexadecimal.
            data = bytes.fromhex(re.split(rb"\n *\d+\r?\n", value, maxsplit=1)[1].decode())
            self._profiles.setdefault(keyword.removeprefix(RAW_PROFILE).lower(), data)
        elif keyword and not _DERIVED_KEYWORD.match(keyword):
            self._texts.append((keyword, decoded(value)))

    def _inflated(self, data: bytes) -> bytes:
        inflated = zlib.decompressobj().decompress(data, self._room + 1)
        if len(inflated) > self._room:
            self._room = 0
            raise ValueError
        self._room -= len(inflated)
        return inflated
