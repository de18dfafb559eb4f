"""A video track's chroma siting and clean aperture.

FFmpeg reads both, but PyAV has no attribute for either. So FFmpeg is made to write them into a header.
"""

from __future__ import annotations

import contextlib
import io
import re
import struct
from fractions import Fraction

import av

from viewer.base.geometry import Point

# Matroska's elements.
_CROP_SIDES = (b"\x54\xcc", b"\x54\xbb", b"\x54\xdd", b"\x54\xaa")
_CHROMA_SITING = (b"\x55\xb7", b"\x55\xb8")
_CODEC_PRIVATE = b"\x63\xa2"


def siting_and_margins(stream: av.VideoStream) -> tuple[Point | None, tuple[int, ...]]:
    """The siting, if stated, and the stored pixels outside the aperture: left, top, right and bottom."""
    if header := _header(stream, "matroska", {"fflags": "+bitexact", "write_crc32": "0"}).partition(
        _CODEC_PRIVATE
    )[0]:
        x, y = (_element(header, name) for name in _CHROMA_SITING)
        siting = ((x - 1) / 2, (y - 1) / 2) if x and y else None
        return siting, tuple(_element(header, name) for name in _CROP_SIDES)
    # Matroska takes no DV, DNxHD or uncompressed video.
    box = re.search(rb"(?s)\0\0\0\x28clap(.{32})", _header(stream, "mov", {"movflags": "empty_moov"}))
    if not box:
        return None, (0, 0, 0, 0)
    width, height, dx, dy = (Fraction(top, bottom or 1) for top, bottom in struct.iter_unpack(">2i", box[1]))
    across, down = (stream.codec_context.width - width) / 2, (stream.codec_context.height - height) / 2
    return None, tuple(max(round(side), 0) for side in (across + dx, down + dy, across - dx, down - dy))


def _header(stream: av.VideoStream, muxer: str, options: dict[str, str]) -> bytes:
    """Empty if the muxer cannot hold the codec."""
    header = io.BytesIO()
    with (
        contextlib.suppress(av.FFmpegError, ValueError),
        av.open(header, "w", muxer, container_options=options) as output,
    ):
        output.add_stream_from_template(stream, opaque=True)
        output.start_encoding()
    return header.getvalue()


def _element(header: bytes, name: bytes) -> int:
    """The value of a small integer element of a Matroska header, or 0 if the header has none."""
    match = re.search(re.escape(name) + rb"(?s:\x81(.)|\x82(..))", header)
    return int.from_bytes(match[1] or match[2]) if match else 0
