"""The three ways in which a file states a gain map's parameters: ISO 21496-1, Ultra HDR and Apple's."""

from __future__ import annotations

import io
import math
import struct
from collections.abc import Sequence

from viewer.media.losses import Holding
from viewer.media.metadata import exif
from viewer.media.metadata.directories import EXIF, Field, TagLayout
from viewer.media.metadata.xmp import Packet
from viewer.picture.colour import ColourSpace
from viewer.picture.gain_map import GainMap, PerChannel
from viewer.picture.pixels import Pixels

HOLDING = Holding("gain map", "the HDR gain map", remedy="--gain-map applies it")

_HAS_THREE_CHANNELS, _IS_IN_BASE_SPACE = 0x80, 0x40
_MOST_STOPS = 32
_APPLE_NOTE, _APPLE_HEADROOM, _APPLE_GAIN = b"Apple iOS\0", 33, 48


def from_iso(pixels: Pixels, block: bytes, alternate: ColourSpace | None) -> GainMap | None:
    """None for a later version of the standard, or where the base picture is the HDR one."""
    least_version, _, flags, *headrooms = struct.unpack_from(">HHB4I", block)
    base_stops, alternate_stops = _ratios(headrooms)
    if least_version or alternate_stops <= base_stops:
        return None
    count = 3 if flags & _HAS_THREE_CHANNELS else 1
    channels = [_ratios(struct.unpack_from(">iIiIIIiIiI", block, 21 + 40 * n)) for n in range(count)]
    low, high, gamma, base, offset = map(_per_channel, zip(*channels, strict=True))
    space = None if flags & _IS_IN_BASE_SPACE else alternate
    return _checked(GainMap(pixels, high, low, gamma, base, offset, alternate_stops, space))


def from_xmp(pixels: Pixels, xmp: bytes | None, photo_exif: bytes | None) -> GainMap | None:
    """Ultra HDR's terms from the map's own XMP, or else Apple's, which may be in the maker's note."""
    packet = Packet(xmp)

    def term(name: str, default: float) -> PerChannel:
        return _per_channel([float(text) for text in packet.values(f"hdrgm:{name}")] or [default])

    if packet.values("hdrgm:BaseRenditionIsHDR") == ["True"]:
        return None
    if packet.values("hdrgm:GainMapMax"):
        high, offsets = term("GainMapMax", 1), (term("OffsetSDR", 1 / 64), term("OffsetHDR", 1 / 64))
        headroom = term("HDRCapacityMax", max(high))[0]
        return _checked(GainMap(pixels, high, term("GainMapMin", 0), term("Gamma", 1), *offsets, headroom))
    stated = packet.values("HDRGainMap:HDRGainMapHeadroom")
    stops = math.log2(float(stated[0])) if stated else _apple_stops(photo_exif)
    return None if stops is None else _checked(GainMap(pixels, _per_channel([max(stops, 0)]), is_apple=True))


def _apple_stops(photo_exif: bytes | None) -> float | None:
    """By the formula in Apple's "Applying Apple HDR effect to your photos"."""
    field = exif.child(exif.tree_of(photo_exif), EXIF).get(exif.MAKER_NOTE)
    if not isinstance(field, Field) or not (note := field.words.tobytes()).startswith(_APPLE_NOTE):
        return None
    tree = TagLayout(">").tree(io.BytesIO(note), 14, {_APPLE_HEADROOM, _APPLE_GAIN})
    headroom, gain = exif.number(tree, _APPLE_HEADROOM), exif.number(tree, _APPLE_GAIN) or 0
    if headroom is None:
        return None
    if headroom < 1:
        return 1.8 - 20 * gain if gain <= 0.01 else 1.601 - 0.101 * gain
    return 3 - 70 * gain if gain <= 0.01 else 2.303 - 0.303 * gain


def _ratios(terms: Sequence[int]) -> list[float]:
    return [top / bottom for top, bottom in zip(terms[::2], terms[1::2], strict=True)]


def _per_channel(values: Sequence[float]) -> PerChannel:
    red, green, blue = values if len(values) == 3 else [values[0]] * 3
    return red, green, blue


def _checked(gain_map: GainMap) -> GainMap:
    terms = (*gain_map.min_stops, *gain_map.max_stops, *gain_map.base_offset, *gain_map.alternate_offset)
    if not (
        all(abs(term) <= _MOST_STOPS for term in terms) and all(0 < g < math.inf for g in gain_map.gamma)
    ):
        raise ValueError("its gain map's parameters are impossible")
    return gain_map
