"""The curve that fits HDR light under SDR white. Light is 1 at that white."""

from __future__ import annotations

import numpy as np

from viewer.picture.colour import LINEAR, ColourSpace
from viewer.picture.transfer_curve import PQ, Values


def is_tone_mapped(before: ColourSpace, after: ColourSpace) -> bool:
    """Plain linear light is the one SDR space with room for all of an HDR picture."""
    return before.is_hdr and not after.is_hdr and after != LINEAR


def tone_mapped(light: Values, headroom: float) -> Values:
    """The EETF of ITU-R BT.2390, from a display that peaks at `headroom` to one that peaks at 1."""
    black, peak, white = PQ.from_light(np.array([0.0, headroom, 1.0]))
    signal = np.minimum((PQ.from_light(light) - black) / (peak - black), 1)
    top = (white - black) / (peak - black)
    knee = 1.5 * top - 0.5
    t = (signal - knee) / max(1 - knee, 1e-9)
    shoulder = (
        (2 * t**3 - 3 * t**2 + 1) * knee + (t**3 - 2 * t**2 + t) * (1 - knee) + (3 * t**2 - 2 * t**3) * top
    )
    rolled_off = PQ.to_light(np.maximum(shoulder, 0) * (peak - black) + black)
    return np.where(signal <= knee, np.minimum(light, 1), rolled_off)


def before_tone_mapping(shown: float, headroom: float) -> float:
    """The light that `tone_mapped` takes to `shown`."""
    light = np.linspace(0, 1, 4096) ** 2 * headroom
    return float(np.interp(shown, tone_mapped(light, headroom), light))
