"""Opens containers, and turns PyAV's frames and tags into clview's."""

from __future__ import annotations

import contextlib
import io
import math
import re
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.sidedata.sidedata import SideDataContainer

from viewer.base.geometry import Affine, Point, Size
from viewer.media.files import reason
from viewer.picture.pixels import Pixels
from viewer.picture.yuv import CENTRE, LEFT, Matrix, Range, YuvColour, YuvFrame, find_layout

# H.273's codes. SMPTE 240M and FCC are within a level or two of their neighbours here.
MATRIX_OF_CODE: dict[int, Matrix] = {1: "709", 7: "709", 4: "601", 5: "601", 6: "601", 9: "2020", 10: "2020"}
RANGE_OF_CODE: dict[int, Range] = {1: "limited", 2: "full"}

# Without this option PyAV 18 refuses a file whose tags are not UTF-8. PyAV 19 neither needs nor takes it.
_LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}


def open_local(path: Path, demuxer: str) -> InputContainer:
    """Open `path` as a file, even if it looks like a URL. Nothing that the file refers to is opened."""
    options = {"protocol_whitelist": "file"} | ({"enable_drefs": "0"} if demuxer == "mov" else {})
    container: InputContainer = av.open(
        f"file:{path}", "r", demuxer, container_options=options, **_LENIENT_TAGS
    )
    return container


def as_fraction(ratio: Any) -> Fraction:
    """A ratio from PyAV, or 0 if unset. PyAV 18 gives a `Fraction` or None, and 19 an `AVRational`."""
    return Fraction(ratio.numerator, ratio.denominator) if ratio else Fraction(0)


def complaint(error: Exception) -> str:
    """An error's cause, without the call, options and file name that PyAV adds."""
    return reason(Exception(error.strerror) if isinstance(error, av.FFmpegError) else error)


def chroma_siting(stream: av.VideoStream) -> Point:
    """Where chroma lies. PyAV 18 has no attribute for the tag, but writes it into a Matroska header."""
    header = io.BytesIO()
    with contextlib.suppress(av.FFmpegError, ValueError), av.open(header, "w", "matroska") as output:
        output.add_stream_from_template(stream, opaque=True)
        output.start_encoding()
    if match := re.search(rb"\x55\xb7\x81([\1\2])\x55\xb8\x81([\1\2])", header.getvalue()):
        return (match[1][0] - 1) / 2, (match[2][0] - 1) / 2
    return CENTRE if stream.codec_context.name in ("mjpeg", "mpeg1video", "vp8") else LEFT


def orientation_of(frame: av.VideoFrame) -> Affine:
    """The quarter turns and flips nearest to the frame's display matrix."""
    # `frame.side_data` makes a cycle of references, which would keep the frame until the next collection.
    data = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg, unused-ignore]
    if data is None:
        return Affine()
    xx, yx, _, xy, yy = np.frombuffer(bytes(data), np.int32)[:5].tolist()
    if abs(xx) >= abs(xy):
        return Affine(xx=math.copysign(1, xx), yy=math.copysign(1, yy))
    return Affine(xx=0, xy=math.copysign(1, xy), yx=math.copysign(1, yx), yy=0)


def content_of(
    frame: av.VideoFrame, siting: Point, pixel_aspect: Fraction, orientation: Affine
) -> Pixels | YuvFrame:
    """YUV stays in the decoder's memory. RGB, palettes and anything with alpha become pixels."""
    name, size = frame.format.name, Size(frame.width, frame.height)
    if not (layout := find_layout(name)) or any(plane.line_size <= 0 for plane in frame.planes):
        return _pixels_of(frame, orientation)
    planes = tuple(
        np.frombuffer(plane, layout.dtype).reshape(plane.height, -1)  # type: ignore[call-overload, unused-ignore]
        for plane in frame.planes
    )
    colour = YuvColour.usual(layout, size).overridden(
        MATRIX_OF_CODE.get(frame.colorspace),
        "full" if "yuvj" in name else RANGE_OF_CODE.get(frame.color_range),
    )
    colour = replace(colour, siting=siting, primaries=frame.color_primaries, transfer=frame.color_trc)
    return YuvFrame(planes, layout, size, colour, pixel_aspect, orientation)


def _pixels_of(frame: av.VideoFrame, orientation: Affine) -> Pixels:
    parts = frame.format.components
    has_alpha = frame.format.has_palette or any(part.is_alpha for part in parts)
    names = ("rgb48le", "rgba64le") if max(part.bits for part in parts) > 8 else ("rgb24", "rgba")
    pixels: Pixels = frame.to_ndarray(format=names[has_alpha])
    if not orientation.xx:
        pixels = pixels.swapaxes(0, 1)
    return np.ascontiguousarray(
        pixels[:: int(orientation.yx + orientation.yy), :: int(orientation.xx + orientation.xy)]
    )
