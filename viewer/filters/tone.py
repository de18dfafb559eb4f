"""The arithmetic of `adjust` and `curves` that the host needs: for the window's editors, and for tables."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import numpy.typing as npt

_DARKEST = 1e-5


def white_balance(colour: Sequence[float], is_linear: bool) -> tuple[float, float]:
    """The `temperature` and `tint` with which `adjust` makes an RGB `colour` grey, or nearest to it."""
    if not is_linear:
        colour = [v / 12.92 if v <= 0.04045 else ((v + 0.055) / 1.055) ** 2.4 for v in colour[:3]]
    red, green, blue = (math.log2(min(v, 1e30)) if v > _DARKEST else math.log2(_DARKEST) for v in colour[:3])
    temperature, tint = (blue - red) / 2, green - (red + blue) / 2
    return round(min(max(temperature, -2), 2), 3) + 0.0, round(min(max(tint, -1), 1), 3) + 0.0


def curve_values(points: Sequence[float], inputs: npt.ArrayLike) -> npt.NDArray[np.float64]:
    """The curve through `points` (x y x y...) at `inputs` from 0 to 1, as curves.cl computes it."""
    pieces, at = curve_pieces(points), np.clip(np.asarray(inputs, float), points[0], points[-2])
    x, width, y, rise, before, after = np.moveaxis(pieces[np.searchsorted(pieces[1:, 0], at, "right")], -1, 0)
    t = (at - x) / width
    return np.asarray(y + t * (rise + (1 - t) * ((1 - t) * before - t * after)))


def curve_pieces(points: Sequence[float]) -> npt.NDArray[np.float64]:
    """A row for each cubic: its first x, width, first y and rise, and each end's slope beyond the chord's."""
    xs, ys = np.array(points[::2], float), np.array(points[1::2], float)
    widths = np.diff(xs)
    secants = (np.diff(ys) / widths).tolist()
    slopes = secants * 2
    if len(secants) > 1:
        inner = map(_inner_slope, widths, widths[1:], secants, secants[1:])
        first = _end_slope(widths[0], widths[1], secants[0], secants[1])
        slopes = [first, *inner, _end_slope(widths[-1], widths[-2], secants[-1], secants[-2])]
    rises = np.diff(ys)
    before, after = slopes[:-1] * widths - rises, slopes[1:] * widths - rises
    return np.column_stack([xs[:-1], widths, ys[:-1], rises, before, after])


def _inner_slope(left_width: float, right_width: float, left: float, right: float) -> float:
    if left * right <= 0:
        return 0
    a, b = 2 * right_width + left_width, right_width + 2 * left_width
    return (a + b) / (a / left + b / right)


def _end_slope(near_width: float, far_width: float, near: float, far: float) -> float:
    slope = near + (near - far) * near_width / (near_width + far_width)
    return 0 if slope * near <= 0 else min(slope, 3 * near, key=abs)
