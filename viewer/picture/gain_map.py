"""A photo's gain map: how much brighter each part is on an HDR display."""

from __future__ import annotations

from dataclasses import dataclass

from viewer.picture.colour import ColourSpace
from viewer.picture.pixels import Pixels

PerChannel = tuple[float, float, float]


@dataclass(frozen=True, eq=False)
class GainMap:
    """The terms of ISO 21496-1, which Ultra HDR shares. With `g` the map's value from 0 to 1:

    stops = min_stops + (max_stops - min_stops) * g ** (1 / gamma)
    light = (base_light + base_offset) * 2 ** stops - alternate_offset
    """

    pixels: Pixels
    """Grey or RGB, upright as the photo is, and of any size: the map is stretched over the photo."""
    max_stops: PerChannel
    min_stops: PerChannel = (0.0, 0.0, 0.0)
    gamma: PerChannel = (1.0, 1.0, 1.0)
    base_offset: PerChannel = (1 / 64, 1 / 64, 1 / 64)
    alternate_offset: PerChannel = (1 / 64, 1 / 64, 1 / 64)
    headroom_stops: float | None = None
    """The HDR picture's peak, over SDR white. None takes the largest of `max_stops`."""
    applied_in: ColourSpace | None = None
    """The space in whose primaries the gain applies, where that is not the photo's own."""
    is_apple: bool = False
    """Apple's older form: light = base_light * (1 + (2 ** max_stops - 1) * g), with g off the sRGB curve."""
