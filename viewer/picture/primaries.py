"""Which red, green, blue and white a picture's values are amounts of."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

Chromaticity = tuple[float, float]
"""CIE 1931 x and y."""
Matrix = npt.NDArray[np.floating[Any]]

D65 = (0.3127, 0.3290)
_ILLUMINANT_C = (0.310, 0.316)
# From XYZ to the responses in which ICC profiles adapt one white to another.
_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])
# Files round chromaticities to as few as three decimals.
_SAME_CHROMATICITY = 0.0006


class Primaries(NamedTuple):
    red: Chromaticity
    green: Chromaticity
    blue: Chromaticity
    white: Chromaticity = D65

    @property
    def name(self) -> str:
        return _NAMES.get(self, "custom primaries")

    @property
    def is_usable(self) -> bool:
        """Whether the primaries span a triangle with the white inside it."""
        if not all(math.isfinite(v) and abs(v) < 10 for point in self for v in point) or self.white[1] <= 0:
            return False
        corners = np.transpose([_xyz(point) for point in self[:3]])
        is_flat = abs(np.linalg.det(corners)) < 1e-4
        return not is_flat and bool(np.linalg.solve(corners, _xyz(self.white)).min() > 1e-4)

    def standardised(self) -> Primaries:
        """The standard primaries that these are a rounding of, if there are any."""
        return next((known for known in _NAMES if np.allclose(known, self, 0, _SAME_CHROMATICITY)), self)

    def to_xyz(self) -> Matrix:
        """From linear RGB to XYZ, with the white adapted to D65 by Bradford's method."""
        corners = np.transpose([_xyz(point) for point in self[:3]])
        white, d65 = _xyz(self.white) / self.white[1], _xyz(D65) / D65[1]
        adaptation = np.linalg.solve(_BRADFORD, np.diag(_BRADFORD @ d65 / (_BRADFORD @ white)) @ _BRADFORD)
        return np.asarray(adaptation @ (corners * np.linalg.solve(corners, white)))


def _xyz(point: Chromaticity) -> Matrix:
    return np.array([*point, 1 - sum(point)])


REC709 = Primaries((0.64, 0.33), (0.30, 0.60), (0.15, 0.06))
REC2020 = Primaries((0.708, 0.292), (0.170, 0.797), (0.131, 0.046))
P3 = Primaries((0.680, 0.320), (0.265, 0.690), (0.150, 0.060))
ADOBE_RGB = Primaries((0.64, 0.33), (0.21, 0.71), (0.15, 0.06))

_SMPTE_C = Primaries((0.630, 0.340), (0.310, 0.595), (0.155, 0.070))
_ACES_WHITE = (0.32168, 0.33767)
# Each row is the ITU-T H.273 codes, the name and the primaries.
_STANDARDS: list[tuple[tuple[int, ...], str, Primaries]] = [
    ((1,), "Rec. 709", REC709),
    ((4,), "NTSC 1953", Primaries((0.67, 0.33), (0.21, 0.71), (0.14, 0.08), _ILLUMINANT_C)),
    ((5,), "Rec. 601 PAL", Primaries((0.64, 0.33), (0.29, 0.60), (0.15, 0.06))),
    ((6, 7), "Rec. 601 NTSC", _SMPTE_C),
    ((8,), "film", Primaries((0.681, 0.319), (0.243, 0.692), (0.145, 0.049), _ILLUMINANT_C)),
    ((9,), "Rec. 2020", REC2020),
    ((10,), "XYZ", Primaries((1.0, 0.0), (0.0, 1.0), (0.0, 0.0), (1 / 3, 1 / 3))),
    ((11,), "DCI-P3", P3._replace(white=(0.314, 0.351))),
    ((12,), "Display P3", P3),
    ((22,), "EBU 3213", Primaries((0.630, 0.340), (0.295, 0.605), (0.155, 0.077))),
    ((), "Adobe RGB", ADOBE_RGB),
    ((), "ACES AP0", Primaries((0.7347, 0.2653), (0.0, 1.0), (0.0001, -0.077), _ACES_WHITE)),
    ((), "ACES AP1", Primaries((0.713, 0.293), (0.165, 0.830), (0.128, 0.044), _ACES_WHITE)),
]
_NAMES = {primaries: name for _, name, primaries in _STANDARDS}
PRIMARIES_BY_CODE = {code: primaries for codes, _, primaries in _STANDARDS for code in codes}
