"""Colour science from the standards' formulas, and profiles of kinds that no library here writes."""

import struct

import imagecodecs
import numpy as np
from scipy.interpolate import CubicHermiteSpline

SRGB_PROFILE = imagecodecs.cms_profile("srgb")
SRGB_FROM_2020 = np.array(
    [[1.660491, -0.587641, -0.072850], [-0.124550, 1.132900, -0.008349], [-0.018151, -0.100579, 1.118730]]
)
_D50_XYZ_FROM_P3 = np.array([[0.5151, 0.2920, 0.1571], [0.2412, 0.6922, 0.0666], [-0.0011, 0.0419, 0.7841]])


def srgb_encoded(light):
    light = np.clip(light, 0, 1)
    return np.where(light < 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


def srgb_decoded(values):
    return np.where(values < 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def pq_encoded(nits):
    power = (np.asarray(nits) / 10000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def bt2390(nits, peak_nits, white_nits=203):
    """The PQ signal after the EETF, with its spline from SciPy."""
    peak = pq_encoded(peak_nits)
    signal, top = np.minimum(pq_encoded(nits) / peak, 1), pq_encoded(white_nits) / peak
    knee = 1.5 * top - 0.5
    return peak * np.where(signal < knee, signal, CubicHermiteSpline([knee, 1], [knee, top], [1, 0])(signal))


def by_littlecms(pixels, source, destination):
    """Floats from 0 to 1, by LittleCMS's own float path. Its 8-bit path is several levels out in places."""
    values = pixels / np.float32(np.iinfo(pixels.dtype).max) * (100 if source[16:20] == b"CMYK" else 1)
    names = [icc[16:20].decode().strip().lower() for icc in (source, destination)]
    flags = imagecodecs.CMS.FLAGS.BLACKPOINTCOMPENSATION
    return imagecodecs.cms_transform(
        values, source, destination, colorspace=names[0], outcolorspace=names[1], intent=1, flags=flags
    ).clip(0, 1)


def table_profile(model="RGB "):
    """A profile made of lookup tables, for a wide-gamut device whose channels do not simply add up."""
    inputs, side = (3, 17) if model == "RGB " else (4, 9)
    nodes = np.stack(np.meshgrid(*[np.linspace(0, 1, side)] * inputs, indexing="ij"), -1)
    rgb = nodes if inputs == 3 else (1 - 0.9 * nodes[..., :3]) * (1 - 0.9 * nodes[..., 3:])
    light = rgb**2 * (0.8 + 0.2 * rgb.mean(-1, keepdims=True))
    tags = {b"A2B0": _lut16(light @ _D50_XYZ_FROM_P3.T / 2, np.eye(3), np.linspace(0, 1, 2))}
    if inputs == 3:
        curve = np.minimum(np.linspace(0, 2, 4096), 1) ** 0.5
        back = nodes / (0.8 + 0.2 * nodes.mean(-1, keepdims=True)) ** 0.4
        tags[b"B2A0"] = _lut16(back, np.linalg.inv(_D50_XYZ_FROM_P3), curve)
    return _profile(tags, b"scnr" + model.encode() + b"XYZ ")


def printer_profile(kind):
    """Tables of `kind` through Lab, for a small gamut whose black is a dark grey. The way back clips."""
    nodes = np.stack(np.meshgrid(*[np.linspace(0, 1, side) for side in _sides(kind)], indexing="ij"), -1)
    lab_from_rgb = np.array([[0.25, 0.5, 0.1], [0.25, -0.3, 0.05], [0.1, 0.15, -0.25]])
    black = np.array([0.15, 128 / 255, 128 / 255])
    forward, back = nodes @ lab_from_rgb.T + black, (nodes - black) @ np.linalg.inv(lab_from_rgb).T
    if kind == "lutAB":
        tags = {b"A2B1": _lut_ab(b"mAB ", forward), b"B2A1": _lut_ab(b"mBA ", back)}
    else:
        write = _lut16 if kind == "lut16" else _lut8
        tags = {
            name: write(grid, np.eye(3), np.linspace(0, 1, 256))
            for name, grid in [(b"A2B0", forward), (b"B2A0", back)]
        }
    return _profile(tags, b"prtrRGB Lab ")


def _sides(kind):
    return (9, 7, 12) if kind == "lutAB" else (9, 9, 9)


def _profile(tags, classes):
    header = bytearray(imagecodecs.cms_profile("adobergb")[:128])
    header[12:24] = classes
    table, body = len(tags).to_bytes(4), b""
    for name, content in tags.items():
        table += struct.pack(">4sII", name, 132 + 12 * len(tags) + len(body), len(content))
        body += content + bytes(-len(content) % 4)
    return (128 + len(table) + len(body)).to_bytes(4) + bytes(header[4:]) + table + body


def _lut_ab(signature, grid):
    """Every part of version 4's table, and every kind of curve."""

    def fixed(*terms):
        return np.rint(np.array(terms) * 65536).astype(">i4").tobytes()

    def para(function, *terms):
        return struct.pack(">4s4xH2x", b"para", function) + fixed(*terms)

    def curv(*points):
        return struct.pack(f">4s4xI{len(points)}H{len(points) % 2 * 2}x", b"curv", len(points), *points)

    cube = bytes(grid.shape[:3]).ljust(16, b"\0") + b"\2\0\0\0"
    parts = [
        # Sampled curves come next to Lab, since LittleCMS's formulas do not clip it as the standard asks.
        curv(0, 30000, 65535) + curv(0, 65535) * 2,
        fixed(0.98, 0.01, 0, 0, 1, 0.02, 0.01, 0, 0.97, 0.01, -0.01, 0.01),
        para(1, 1, 1.02, -0.01) + curv(260) + para(2, 1, 1, -0.02, 0.02),
        cube + np.rint(grid.clip(0, 1) * 65535).astype(">u2").tobytes(),
        para(3, 2, 0.9, 0.1, 0.361, 0.1) + para(4, 1.5, 0.9, 0, 0.3, 0.1234, 0.1, 0.1) + para(0, 1.05),
    ]
    offsets = 32 + np.cumsum([0, *map(len, parts[:-1])])
    return struct.pack(">4s4x2B2x5I", signature, 3, 3, *offsets) + b"".join(parts)


def _lut8(grid, matrix, curve):
    head = struct.pack(">4s4x3Bx9i", b"mft1", 3, 3, len(grid), *np.rint(matrix * 65536).astype(int).flat)
    tables = np.concatenate([np.tile(curve, 3), grid.ravel(), np.tile(curve, 3)])
    return head + np.rint(tables.clip(0, 1) * 255).astype("u1").tobytes()


def _lut16(grid, matrix, curve):
    inputs = grid.ndim - 1
    fixed = np.rint(matrix * 65536).astype(int).flat
    head = struct.pack(">4s4x3Bx9i2H", b"mft2", inputs, 3, len(grid), *fixed, len(curve), 2)
    tables = np.concatenate([np.tile(curve, inputs), grid.ravel(), np.tile([0, 1], 3)])
    return head + np.rint(tables.clip(0, 1) * 65535).astype(">u2").tobytes()
