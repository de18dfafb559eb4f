"""The last steps of decoding: stored samples become upright pixels with straight alpha.

Large arrays are worked on in bands of rows, so no temporary is ever the size of the picture.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from viewer.base.geometry import Affine, Size
from viewer.media.losses import Holding
from viewer.picture.colour import SRGB, ColourSpace
from viewer.picture.icc import srgb_from_cmyk
from viewer.picture.inks import Inks
from viewer.picture.pixels import Pixels

_BAND_PIXELS = 1 << 18
_TILE = 256

# For each EXIF orientation: whether to transpose, then the steps along the rows and the columns.
_ORIENTATIONS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


def bands(height: int, width: int) -> Iterator[slice]:
    """Runs of rows that fit a processor's cache."""
    rows = max(1, _BAND_PIXELS // width)
    return (slice(top, min(top + rows, height)) for top in range(0, height, rows))


def by_bands(convert: Callable[[Pixels], Pixels], pixels: Pixels) -> Pixels:
    """`convert(pixels)`, for a `convert` that treats each pixel alone."""
    sample = convert(pixels[:1, :1])
    result = np.empty(pixels.shape[:2] + sample.shape[2:], sample.dtype)
    for rows in bands(*pixels.shape[:2]):
        result[rows] = convert(pixels[rows])
    return result


def packed(pixels: Pixels) -> Pixels:
    """`pixels` with the strides that codecs check. NumPy leaves any stride on an axis of length 1."""
    return pixels.ravel().reshape(pixels.shape)


def looked_up(table: Pixels, indices: Pixels) -> Pixels:
    """`table[indices]`, where an index past the end gives the last entry."""
    return by_bands(lambda band: table.take(band, axis=0, mode="clip"), indices)


def to_full_scale(samples: Pixels, maximum: int) -> Pixels:
    """Stretch 0..`maximum` over uint8 if it fits there, else over uint16."""
    dtype = np.dtype(np.uint8 if maximum < 256 else np.uint16)
    full = 255 if maximum < 256 else 65535
    if maximum == full:
        return samples.astype(dtype, copy=False)
    table = (np.arange(maximum + 1, dtype=np.int64) * full + maximum // 2) // maximum
    return looked_up(table.astype(dtype), samples)


def lost_digits(stored: Pixels, pixels: Pixels) -> Holding | None:
    """What the float32 `pixels` that were made from `stored` lack, if any value was rounded."""
    if stored.dtype.itemsize < (8 if stored.dtype.kind == "f" else 4):
        return None
    stored = stored.reshape(pixels.shape)
    if all(np.array_equal(stored[rows], pixels[rows], True) for rows in bands(*pixels.shape[:2])):
        return None
    return Holding("precision", f"the last digits of its {stored.dtype.name} values, which became float32")


def white_of(samples: Pixels) -> float:
    return float(np.iinfo(samples.dtype).max) if samples.dtype.kind in "iu" else 1.0


def stored_like(samples: Pixels, values: Pixels) -> Pixels:
    """Floats as the type of `samples`: rounded and clipped, if that is an integer."""
    if samples.dtype.kind == "f":
        return values
    return np.clip(np.rint(values), 0, white_of(samples)).astype(samples.dtype)


def unpremultiplied(pixels: Pixels) -> Pixels:
    """Divide colour by the alpha in the last channel. Where alpha is 0, colour is kept."""

    def divide(band: Pixels) -> Pixels:
        values = band.astype(np.result_type(band.dtype, np.float32))
        colour, alpha = values[..., :-1], values[..., -1:] / white_of(band)
        np.divide(colour, alpha, out=colour, where=alpha > 0)
        return stored_like(band, values)

    return by_bands(divide, pixels)


def _rgb_from_cmyk(samples: Pixels) -> Pixels:
    """R = (1-C)(1-K) and so on. Channels after the fourth are kept."""

    def convert(band: Pixels) -> Pixels:
        white = white_of(band)
        inks = band[..., :4].astype(np.result_type(band.dtype, np.float32))
        light = white - inks
        rgb = stored_like(band, light[..., :3] * (light[..., 3:] / white))
        return np.concatenate([rgb, band[..., 4:]], axis=-1)

    return by_bands(convert, samples)


def rgb_by_profile(inks: Pixels, icc: bytes | None) -> tuple[Pixels, ColourSpace, Inks | None]:
    """CMYK as RGB, by its profile if it has a usable one. Channels after the fourth are kept."""
    rgb = srgb_from_cmyk(inks[..., :4], icc) if inks.dtype in (np.uint8, np.uint16) else None
    if rgb is None or not icc:
        return _rgb_from_cmyk(inks), SRGB, None
    pixels = np.dstack([rgb, inks[..., 4:]]) if inks.shape[2] > 4 else rgb
    return pixels, SRGB.tagged("its CMYK profile, converted"), Inks(inks, icc)


def srgb_from_linear(light: Pixels) -> Pixels:
    """The sRGB curve, over light clipped to 0..1."""
    light = np.clip(light, 0, 1)
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


def stored_from_upright(orientation: int, stored: Size) -> Affine:
    """Where each position of the upright picture lies in the stored one."""
    transposes, row_step, column_step = _ORIENTATIONS.get(orientation, (False, 1, 1))
    width, height = stored[::-1] if transposes else stored
    flip = Affine(column_step, 0, width * (column_step < 0), 0, row_step, height * (row_step < 0))
    return Affine(0, 1, 0, 1, 0, 0) @ flip if transposes else flip


def upright(pixels: Pixels, orientation: int) -> Pixels:
    """A C-contiguous picture, turned as its EXIF `orientation` asks. An unknown one turns nothing."""
    pixels = np.ascontiguousarray(pixels)
    if orientation not in _ORIENTATIONS:
        return pixels
    transposes, row_step, column_step = _ORIENTATIONS[orientation]
    # NumPy moves whole pixels several times faster than it moves their samples.
    whole = pixels.reshape(len(pixels), -1).view(f"V{pixels[0, 0].nbytes}")
    turned = (whole.T if transposes else whole)[::row_step, ::column_step]
    result = np.empty(turned.shape, turned.dtype)
    for left in range(0, turned.shape[1], _TILE):
        result[:, left : left + _TILE] = turned[:, left : left + _TILE]
    return result.view(pixels.dtype).reshape(turned.shape + pixels.shape[2:])
