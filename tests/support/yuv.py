"""YUV layouts and colour, written out from their definitions in float64, apart from the viewer's tables."""

import numpy as np

from viewer.base.geometry import Size
from viewer.picture.frame import Frame
from viewer.picture.yuv import LEFT, YuvColour, YuvFrame, find_layout

# Luma samples to a chroma sample, across and down; and bits.
LAYOUTS = {
    **dict.fromkeys(["I420", "YV12", "NV12", "NV21"], (2, 2, 8)),
    **dict.fromkeys(["I422", "YUY2", "UYVY"], (2, 1, 8)),
    **dict.fromkeys(["P010", "yuv420p10le"], (2, 2, 10)),
    "I444": (1, 1, 8),
    "yuv422p10le": (2, 1, 10),
    "yuv444p10le": (1, 1, 10),
    "I411": (4, 1, 8),
}
# As the recommendations print them: red and blue in luma, and the divisors of B - Y and R - Y.
STANDARDS = {
    "601": (0.299, 0.114, 1.772, 1.402),
    "709": (0.2126, 0.0722, 1.8556, 1.5748),
    "2020": (0.2627, 0.0593, 1.8814, 1.4746),
}


def random_planes(name, width, height, seed=0):
    across, down, bits = LAYOUTS[name]
    rng, chroma = np.random.default_rng(seed), (-(-height // down), -(-width // across))
    sample = np.uint8 if bits == 8 else np.uint16
    return [rng.integers(0, 1 << bits, shape, sample) for shape in [(height, width), chroma, chroma]]


def packed(name, y, u, v, stride=None):
    """The bytes of one frame. A `stride` is in samples."""
    if name in ("YUY2", "UYVY"):
        y = np.pad(y, [(0, 0), (0, y.shape[1] % 2)], "edge")
        order = [y[:, ::2], u, y[:, 1::2], v] if name == "YUY2" else [u, y[:, ::2], v, y[:, 1::2]]
        planes, shares = [np.dstack(order).reshape(len(y), -1)], [1]
    elif name in ("NV12", "NV21", "P010"):
        planes, shares = [y, np.dstack([v, u] if name == "NV21" else [u, v]).reshape(len(u), -1)], [1, 1]
    else:
        planes, shares = [y, v, u] if name == "YV12" else [y, u, v], [1, *[LAYOUTS[name][0]] * 2]
    if stride:
        planes = [
            np.pad(p, [(0, 0), (0, stride // n - p.shape[1])]) for p, n in zip(planes, shares, strict=True)
        ]
    return b"".join((plane << 6 if name == "P010" else plane).tobytes() for plane in planes)


def frame_of(name, planes, matrix="601", range="limited", siting=LEFT, **tags):
    layout, size = find_layout(name), Size(*planes[0].shape[::-1])
    data = np.frombuffer(planes[0].tobytes() if layout.is_grey else packed(name, *planes), np.uint8)
    return Frame(YuvFrame(layout.split(data, size), layout, size, YuvColour(matrix, range, siting), **tags))


def planes_of(frame):
    """Y, U and V of a planar frame, without padding."""
    layout = frame.content.layout
    sizes = [layout.size_of(index, frame.content.stored_size) for index in range(len(layout.components))]
    return [plane[:, : size.width] for plane, size in zip(frame.content.planes, sizes, strict=True)]


def _levels(bits, range):
    top, unit = 2**bits - 1, 2 ** (bits - 8)
    return (0, top, top, 128 * unit) if range == "full" else (16 * unit, 219 * unit, 224 * unit, 128 * unit)


def _stretched(plane, axis, length, factor, site):
    places = np.arange(plane.shape[axis]) * factor + site * (factor - 1)
    return np.apply_along_axis(lambda line: np.interp(np.arange(length), places, line), axis, plane)


def reference_rgb(name, planes, matrix="601", range="limited", siting=LEFT):
    """Unrounded, on the scale of the result."""
    across, down, bits = LAYOUTS[name]
    black, luma_span, chroma_span, neutral = _levels(bits, range)
    height, width = planes[0].shape
    y = (planes[0].astype(np.float64) - black) / luma_span
    cb, cr = (
        (_stretched(_stretched(plane, 0, height, down, siting[1]), 1, width, across, siting[0]) - neutral)
        / chroma_span
        for plane in planes[1:]
    )
    in_red, in_blue, blue_span, red_span = STANDARDS[matrix]
    r, b = y + red_span * cr, y + blue_span * cb
    g = (y - in_red * r - in_blue * b) / (1 - in_red - in_blue)
    return np.dstack([r, g, b]).clip(0, 1) * (255 if bits == 8 else 65535)


def reference_yuv(name, rgb, matrix="601", range="limited", siting=LEFT):
    """From RGB with white at 1. Unrounded."""
    across, down, bits = LAYOUTS[name]
    black, luma_span, chroma_span, neutral = _levels(bits, range)
    in_red, in_blue, blue_span, red_span = STANDARDS[matrix]
    y = rgb @ [in_red, 1 - in_red - in_blue, in_blue]
    planes = [y * luma_span + black]
    for plane in ((rgb[..., 2] - y) / blue_span, (rgb[..., 0] - y) / red_span):
        for factor, site in ((down, siting[1]), (across, siting[0])):
            if factor == 2:
                before, own, after = (0.25, 0.5, 0.25) if site == 0 else (0, 0.5, 0.5)
                padded = np.pad(plane, [(1, 1), (0, 0)], "edge")
                plane = (before * padded[:-2] + own * padded[1:-1] + after * padded[2:])[::2]
            plane = plane.T
        planes.append((plane * chroma_span + neutral).clip(0, 2**bits - 1))
    return planes
