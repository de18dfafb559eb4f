"""ICC profiles, as tables that a kernel can apply. LittleCMS does the colour science."""

from __future__ import annotations

import importlib
import struct
from functools import lru_cache
from typing import Any

import numpy as np
import numpy.typing as npt

from viewer.base import notices
from viewer.picture.pixels import PixelFormat

Table = npt.NDArray[np.float32]


# With 52 a side, the nodes are every fifth 8-bit value, so an 8-bit transform can fill them too.
_SIDE = 52
_PROBE_SIDE = 18
_RELATIVE_COLORIMETRIC = 1
_SAME_AS_SRGB = 1.5 / 255
_D65 = (0.3127, 0.3290, 1.0)
_SRGB_PRIMARIES = (0.64, 0.33, 1.0, 0.30, 0.60, 1.0, 0.15, 0.06, 1.0)


def describes(icc: bytes, format: PixelFormat) -> bool:
    """Whether a profile applies to pixels of `format`. An RGB profile applies to grey pixels too."""
    return icc[16:20] == b"RGB " or (_is_grey(icc) and format.is_grey) or icc[36:40] != b"acsp"


def is_linear(icc: bytes) -> bool:
    """Whether a profile's curves are all straight lines, and no table takes their place."""
    count = min(int.from_bytes(icc[128:132]), (len(icc) - 132) // 12)
    entries = struct.iter_unpack(">4sII", icc[132:][: 12 * max(count, 0)])
    tags = {name: slice(start, start + size) for name, start, size in entries}
    curves = [icc[tags[name]] for name in (b"rTRC", b"gTRC", b"bTRC", b"kTRC") if name in tags]
    return bool(curves) and b"A2B0" not in tags and all(_is_straight(curve) for curve in curves)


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
    space = {"profile": "gray"} if format.is_grey else {"profile": "rgb", "primaries": _SRGB_PRIMARIES}
    icc: bytes = _littlecms().cms_profile(space.pop("profile"), whitepoint=_D65, gamma=1.0, **space)
    return icc[:24] + b"\x07\xd0\0\1\0\1".ljust(12, b"\0") + icc[36:]  # A fixed date, for repeatable files.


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
