"""ICC profiles: what their tags say, and LittleCMS's answers for the colours that they describe."""

from __future__ import annotations

import importlib
import io
import struct
from functools import lru_cache
from typing import Any

import numpy as np

from viewer.base import notices
from viewer.base.errors import printable
from viewer.picture.pixels import PixelFormat, Pixels
from viewer.picture.primaries import REC709, Matrix, Primaries
from viewer.picture.transfer_curve import STRAIGHT, TransferCurve, Values

_RELATIVE_COLORIMETRIC = 1
_CURVE_TAGS = (b"rTRC", b"gTRC", b"bTRC", b"kTRC")
# The same picture then always gives the same file.
_FIXED_DATE = struct.pack(">6H", 2000, 1, 1, 0, 0, 0)


class ProfileError(Exception):
    """LittleCMS cannot use a profile."""


def describes(icc: bytes, format: PixelFormat) -> bool:
    """Whether a profile applies to pixels of `format`. An RGB profile applies to grey pixels too."""
    return icc[16:20] == b"RGB " or (is_grey(icc) and format.is_grey) or icc[36:40] != b"acsp"


def is_grey(icc: bytes) -> bool:
    return icc[16:20] == b"GRAY"


def has_tables(icc: bytes) -> bool:
    """Whether a profile is made of lookup tables, which outrank its curves and matrix."""
    return any(name[:3] in (b"A2B", b"B2A", b"D2B", b"B2D") for name in _tags(icc))


def is_linear(icc: bytes) -> bool:
    """Whether a profile's curves are all straight lines, and no table takes their place."""
    tags = _tags(icc)
    curves = [icc[tags[name]] for name in _CURVE_TAGS if name in tags]
    leads_to_light = icc[20:24] == b"XYZ "  # A grey profile's curve may lead to Lab's lightness.
    return bool(curves) and leads_to_light and not has_tables(icc) and all(map(_is_straight, curves))


def cicp(icc: bytes) -> tuple[int, int] | None:
    """The codes for primaries and transfer in a profile's `cicp` tag, if it has one."""
    codes = tag(icc, b"cicp")
    return (codes[8], codes[9]) if len(codes) >= 12 else None


def tag(icc: bytes, name: bytes) -> bytes:
    """Empty if the profile has no such tag."""
    return icc[_tags(icc).get(name, slice(0))]


def xyz_from_linear_srgb() -> Matrix:
    """To XYZ under D50, where profiles meet, with the rounding that `to_linear_srgb` has."""
    columns = [tag(_linear_srgb(), name)[8:20] for name in (b"rXYZ", b"gXYZ", b"bXYZ")]
    return np.asarray(np.frombuffer(b"".join(columns), ">i4").reshape(3, 3).T / 65536)


@lru_cache(maxsize=8)
def description(icc: bytes) -> str:
    """The name that a profile gives itself, on one short line."""
    cms = importlib.import_module("PIL.ImageCms")
    try:
        name = cms.getProfileDescription(io.BytesIO(icc))
    except cms.PyCMSError:
        return "a damaged profile"
    return printable(" ".join(name.split())[:60]) or "an unnamed profile"


def srgb_from_cmyk(inks: Pixels, icc: bytes | None) -> Pixels | None:
    """sRGB for `(H,W,4)` integer inks, where 0 is no ink. None if `icc` is not a usable CMYK profile."""
    if not icc or icc[16:20] != b"CMYK" or inks.dtype.kind != "u":
        return None
    try:
        return _transformed(np.ascontiguousarray(inks), icc, _littlecms().cms_profile("srgb"))
    except ProfileError:
        notices.warn("the picture's CMYK profile cannot be used, so its colours are approximate")
        return None


def light_from_cmyk(inks: Pixels, icc: bytes) -> Pixels:
    """Unclipped linear sRGB for `(H,W,4)` floats from 0 to 1. LittleCMS counts ink in percent."""
    return _transformed(inks * np.float32(100), icc, _linear_srgb())


@lru_cache(maxsize=16)
def make_profile(name: str, primaries: Primaries, curve: TransferCurve, *, is_grey: bool = False) -> bytes:
    """LittleCMS works out the profile. Its binding can set neither a name nor a curve with a toe."""
    corners = None if is_grey else [v for point in primaries[:3] for v in (*point, 1.0)]
    icc: bytes = _littlecms().cms_profile(
        "gray" if is_grey else "rgb", whitepoint=(*primaries.white, 1.0), primaries=corners, gamma=curve.gamma
    )
    tags = {key: icc[place] for key, place in _tags(icc).items()}
    text = name.encode("utf-16-be")
    tags[b"desc"] = struct.pack(">4s4xII4sII", b"mluc", 1, 12, b"enUS", len(text), 28) + text
    if curve.scale != 1:
        terms = struct.pack(">4s4xH2x5i", b"para", 3, *(round(term * 65536) for term in curve[1:]))
        tags |= {key: terms for key in _CURVE_TAGS if key in tags}
    table, body, start = len(tags).to_bytes(4), b"", 132 + 12 * len(tags)
    for key, content in tags.items():
        table += struct.pack(">4sII", key, start + len(body), len(content))
        body += content + bytes(-len(content) % 4)
    return (start + len(body)).to_bytes(4) + icc[4:24] + _FIXED_DATE + icc[36:128] + table + body


def to_linear_srgb(values: Values, icc: bytes) -> Values:
    """The light that `(..., 3)` values stand for, unclipped. A grey profile reads green."""
    rows = values.reshape(1, -1, 3).astype(np.float32)
    stored = np.ascontiguousarray(rows[..., 1]) if is_grey(icc) else rows
    return _finite(_transformed(stored, icc, _linear_srgb())).reshape(values.shape)


def from_linear_srgb(light: Values, icc: bytes) -> Values:
    """The inverse of `to_linear_srgb`. A grey profile gives its value three times."""
    stored = _transformed(light.reshape(1, -1, 3).astype(np.float32), _linear_srgb(), icc)
    return np.broadcast_to(_finite(stored).reshape(*light.shape[:-1], -1), light.shape)


def _tags(icc: bytes) -> dict[bytes, slice]:
    count = min(int.from_bytes(icc[128:132]), (len(icc) - 132) // 12)
    entries = struct.iter_unpack(">4sII", icc[132:][: 12 * max(count, 0)])
    return {name: slice(start, start + size) for name, start, size in entries}


def _transformed(values: Pixels, source: bytes, destination: bytes) -> Pixels:
    """Relative colorimetric, with black point compensation."""
    codecs = _littlecms()
    try:
        result: Pixels = codecs.cms_transform(
            values,
            source,
            destination,
            colorspace=source[16:20].decode("latin-1").strip().lower(),
            outcolorspace=destination[16:20].decode("latin-1").strip().lower(),
            intent=_RELATIVE_COLORIMETRIC,
            flags=codecs.CMS.FLAGS.BLACKPOINTCOMPENSATION,
        )
    except Exception as error:  # The binding raises several kinds for a damaged profile.
        raise ProfileError from error
    return result


def _littlecms() -> Any:
    return importlib.import_module("imagecodecs")  # Late, since most pictures have no profile.


def _linear_srgb() -> bytes:
    return make_profile("linear sRGB", REC709, STRAIGHT)


def _finite(values: Pixels) -> Values:
    return np.nan_to_num(values).astype(float)


def _is_straight(curve: bytes) -> bool:
    body = curve[12:]
    if curve[:4] == b"para":  # Function 0 is a bare power, in 16.16 fixed point.
        return curve[8:10] == b"\0\0" and body[:4] == b"\0\1\0\0"
    points = np.frombuffer(body, ">u2", min(int.from_bytes(curve[8:12]), len(body) // 2))
    if len(points) == 1:  # A power, in 8.8 fixed point.
        return bool(points[0] == 256)
    return curve[:4] == b"curv" and np.allclose(points, np.linspace(0, 65535, len(points)), rtol=0, atol=2)
