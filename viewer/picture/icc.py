"""ICC profiles, as tables that a kernel can apply. LittleCMS does the colour science."""

from __future__ import annotations

import importlib
import io
import struct
from functools import lru_cache
from typing import Any

import numpy as np
import numpy.typing as npt

from viewer.base import notices
from viewer.base.errors import printable
from viewer.picture.pixels import PixelFormat, Pixels
from viewer.picture.primaries import REC709, Primaries
from viewer.picture.transfer_curve import STRAIGHT, TransferCurve

Table = npt.NDArray[np.float32]


# With 52 a side, the nodes are every fifth 8-bit value, so an 8-bit transform can fill them too.
_SIDE = 52
_PROBE_SIDE = 18
_RELATIVE_COLORIMETRIC = 1
_SAME_AS_SRGB = 1.5 / 255
_CURVE_TAGS = (b"rTRC", b"gTRC", b"bTRC", b"kTRC")
# The same picture then always gives the same file.
_FIXED_DATE = struct.pack(">6H", 2000, 1, 1, 0, 0, 0)


def describes(icc: bytes, format: PixelFormat) -> bool:
    """Whether a profile applies to pixels of `format`. An RGB profile applies to grey pixels too."""
    return icc[16:20] == b"RGB " or (_is_grey(icc) and format.is_grey) or icc[36:40] != b"acsp"


def is_linear(icc: bytes) -> bool:
    """Whether a profile's curves are all straight lines, and no table takes their place."""
    tags = _tags(icc)
    curves = [icc[tags[name]] for name in _CURVE_TAGS if name in tags]
    return bool(curves) and b"A2B0" not in tags and all(_is_straight(curve) for curve in curves)


def cicp(icc: bytes) -> tuple[int, int] | None:
    """The codes for primaries and transfer in a profile's `cicp` tag, if it has one."""
    tag = icc[_tags(icc).get(b"cicp", slice(0))]
    return (tag[8], tag[9]) if len(tag) >= 12 else None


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
    """sRGB for `(H,W,4)` inks, where 0 is no ink. None if `icc` is not a usable CMYK profile."""
    if not icc or icc[16:20] != b"CMYK":
        return None
    try:
        return _transformed(np.ascontiguousarray(inks), icc, _littlecms().cms_profile("srgb"))
    except _littlecms().CmsError:
        notices.warn("the picture's CMYK profile cannot be used, so its colours are approximate")
        return None


@lru_cache(maxsize=16)
def make_profile(name: str, primaries: Primaries, curve: TransferCurve, *, is_grey: bool = False) -> bytes:
    """LittleCMS works out the profile. Its binding can set neither a name nor a curve with a toe."""
    corners = None if is_grey else [v for point in primaries[:3] for v in (*point, 1.0)]
    icc: bytes = _littlecms().cms_profile(
        "gray" if is_grey else "rgb", whitepoint=(*primaries.white, 1.0), primaries=corners, gamma=curve.gamma
    )
    tags = {tag: icc[place] for tag, place in _tags(icc).items()}
    text = name.encode("utf-16-be")
    tags[b"desc"] = struct.pack(">4s4xII4sII", b"mluc", 1, 12, b"enUS", len(text), 28) + text
    if curve.scale != 1:
        terms = struct.pack(">4s4xH2x5i", b"para", 3, *(round(term * 65536) for term in curve[1:]))
        tags |= {tag: terms for tag in _CURVE_TAGS if tag in tags}
    table, body, start = len(tags).to_bytes(4), b"", 132 + 12 * len(tags)
    for tag, content in tags.items():
        table += struct.pack(">4sII", tag, start + len(body), len(content))
        body += content + bytes(-len(content) % 4)
    return (start + len(body)).to_bytes(4) + icc[4:24] + _FIXED_DATE + icc[36:128] + table + body


@lru_cache(maxsize=8)
def srgb_table(icc: bytes) -> Table | None:
    """sRGB for stored values: a read-only (N,N,N,4) table indexed [b][g][r], whose fourth lane is padding.

    Node `i` stands for `i / (N-1)`. Colours outside sRGB leave 0..1, so clip after interpolating.
    If the profile `is_linear`, values are to be given the sRGB curve before they are looked up: evenly
    spaced light would leave the shadows a single cell.
    None if the profile is sRGB in effect, or is unusable, which earns a warning.
    """
    try:
        probe = _nodes(_PROBE_SIDE)
        expected = probe[..., 1:2] if _is_grey(icc) else probe
        if np.abs(np.clip(_to_srgb(probe, icc), 0, 1) - expected).max() <= _SAME_AS_SRGB:
            return None
        table = np.zeros((_SIDE, _SIDE, _SIDE, 4), np.float32)
        table[..., :3] = _to_srgb(_nodes(_SIDE), icc)
    except Exception:  # Each binding has errors of its own.
        notices.warn("the picture's colour profile cannot be used, so it is shown as sRGB")
        return None
    table.flags.writeable = False
    return table


def linear_profile(format: PixelFormat) -> bytes:
    """A profile for values proportional to light, with sRGB's primaries."""
    return make_profile("linear sRGB", REC709, STRAIGHT, is_grey=format.is_grey)


def _tags(icc: bytes) -> dict[bytes, slice]:
    count = min(int.from_bytes(icc[128:132]), (len(icc) - 132) // 12)
    entries = struct.iter_unpack(">4sII", icc[132:][: 12 * max(count, 0)])
    return {name: slice(start, start + size) for name, start, size in entries}


def _transformed(values: Pixels, source: bytes, destination: bytes) -> Pixels:
    """Relative colorimetric, with black point compensation."""
    codecs = _littlecms()
    result: Pixels = codecs.cms_transform(
        values,
        source,
        destination,
        colorspace=source[16:20].decode("latin-1").strip().lower(),
        outcolorspace=destination[16:20].decode("latin-1").strip().lower(),
        intent=_RELATIVE_COLORIMETRIC,
        flags=codecs.CMS.FLAGS.BLACKPOINTCOMPENSATION,
    )
    return result


def _littlecms() -> Any:
    return importlib.import_module("imagecodecs")  # Late, since most pictures have no profile.


def _is_grey(icc: bytes) -> bool:
    return icc[16:20] == b"GRAY"


def _is_straight(curve: bytes) -> bool:
    body = curve[12:]
    if curve[:4] == b"para":  # Function 0 is a bare power, in 16.16 fixed point.
        return curve[8:10] == b"\0\0" and body[:4] == b"\0\1\0\0"
    points = np.frombuffer(body, ">u2", min(int.from_bytes(curve[8:12]), len(body) // 2))
    if len(points) == 1:  # A power, in 8.8 fixed point.
        return bool(points[0] == 256)
    return curve[:4] == b"curv" and np.allclose(points, np.linspace(0, 65535, len(points)), rtol=0, atol=2)


def _nodes(side: int) -> Table:
    steps = np.linspace(0, 1, side, dtype=np.float32)
    blue, green, red = np.meshgrid(steps, steps, steps, indexing="ij")
    return np.stack([red, green, blue], axis=-1)


def _to_srgb(colours: Table, icc: bytes) -> Table:
    """sRGB for `colours` under the profile. A grey profile reads green."""
    rows = colours.reshape(len(colours), -1, 3)
    if is_linear(icc):
        rows = np.where(rows <= 0.04045, rows / 12.92, ((rows + 0.055) / 1.055) ** 2.4)
    stored = np.ascontiguousarray(rows[..., 1]) if _is_grey(icc) else rows
    codecs = _littlecms()
    srgb = codecs.cms_transform(
        stored,
        icc,
        codecs.cms_profile("srgb"),
        colorspace="gray" if _is_grey(icc) else "rgb",
        outcolorspace="rgb",
        intent=_RELATIVE_COLORIMETRIC,
        flags=codecs.CMS.FLAGS.BLACKPOINTCOMPENSATION,
    )
    return np.asarray_chkfinite(srgb, np.float32).reshape(colours.shape)
