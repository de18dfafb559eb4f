"""The curves between stored values and light. Light is 1 at the white of paper or of an SDR screen."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

Values = npt.NDArray[np.floating[Any]]

WHITE_NITS = 203.0
"""The luminance at which HDR pictures hold SDR white, by ITU-R BT.2408."""
PQ_PEAK_NITS = 10000.0
HLG_PEAK_NITS = 1000.0
"""HLG is relative to its display. This is BT.2100's reference display, whose system gamma is 1.2."""
HLG_SYSTEM_GAMMA = 1.2

_PQ_M1, _PQ_M2 = 2610 / 16384, 2523 / 32
_PQ_C1, _PQ_C2, _PQ_C3 = 3424 / 4096, 2413 / 128, 2392 / 128
_HLG_A, _HLG_B, _HLG_C = 0.17883277, 0.28466892, 0.55991073


class TransferCurve(NamedTuple):
    """Light is `slope * v` below `knee`, and `(scale * v + offset) ** gamma` from there, as in ICC profiles.

    PQ and HLG have formulas of their own, and no use for the numbers.
    """

    name: str
    gamma: float = 1.0
    scale: float = 1.0
    offset: float = 0.0
    slope: float = 0.0
    knee: float = 0.0

    @classmethod
    def power(cls, gamma: float) -> TransferCurve:
        return STRAIGHT if abs(gamma - 1) < 1e-3 else cls(f"gamma {gamma:.3g}", gamma)

    def to_light(self, stored: Values) -> Values:
        """For values from 0 up. HLG gives the scene's light, from 0 to 1, before the display's gamma."""
        if self == PQ:
            root = np.minimum(stored, 1) ** (1 / _PQ_M2)
            share = (np.maximum(root - _PQ_C1, 0) / (_PQ_C2 - _PQ_C3 * root)) ** (1 / _PQ_M1)
            return share * (PQ_PEAK_NITS / WHITE_NITS)
        if self == HLG:
            upper = (np.exp((np.minimum(stored, 2) - _HLG_C) / _HLG_A) + _HLG_B) / 12
            return np.where(stored <= 0.5, stored**2 / 3, upper)
        upper = (self.scale * stored + self.offset) ** self.gamma
        return np.where(stored < self.knee, self.slope * stored, upper)

    def from_light(self, light: Values) -> Values:
        """The inverse of `to_light`."""
        if self == PQ:
            power = (light * (WHITE_NITS / PQ_PEAK_NITS)) ** _PQ_M1
            return ((_PQ_C1 + _PQ_C2 * power) / (1 + _PQ_C3 * power)) ** _PQ_M2
        if self == HLG:
            upper = _HLG_A * np.log(np.maximum(12 * light, 1) - _HLG_B) + _HLG_C
            return np.where(light <= 1 / 12, np.sqrt(3 * light), upper)
        upper = (light ** (1 / self.gamma) - self.offset) / self.scale
        return np.where(light < self.slope * self.knee, light / (self.slope or 1), upper)


STRAIGHT = TransferCurve("linear")
SRGB_CURVE = TransferCurve("sRGB curve", 2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)
CAMERA_CURVE = TransferCurve("Rec. 709 curve", 1 / 0.45, 1 / 1.0993, 0.0993 / 1.0993, 1 / 4.5, 0.08124)
PQ = TransferCurve("PQ")
HLG = TransferCurve("HLG")

# By ITU-T H.273 code. SDR video (1, 6, 7, 11, 12, 14, 15) names its camera's curve, but is graded by eye on a
# screen, so browsers and players show its values as they show sRGB's.
CURVES_BY_CODE = {
    **dict.fromkeys((13, 1, 6, 7, 11, 12, 14, 15), SRGB_CURVE),
    4: TransferCurve.power(2.2),
    5: TransferCurve.power(2.8),
    8: STRAIGHT,
    16: PQ,
    17: TransferCurve("SMPTE 428 curve", 2.6, (52.37 / 48) ** (1 / 2.6)),
    18: HLG,
}
