"""The outermost structure of MP4, Matroska, AVI and Motion JPEG: enough to tell them, and a cut-off file."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

MUXERS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".webm": "webm"}
"""FFmpeg's name for the container that each suffix means, for writing."""
_MOTION_JPEG_SUFFIXES = (".mjpeg", ".mjpg", ".mjp")
_READ_ONLY_SUFFIXES = (
    ".ts .mts .m2ts .avi .mxf .mpg .mpeg .m2v .vob .flv .ivf .wmv .asf .3gp .ogv .dv .nut .obu "
    ".h264 .264 .avc .h265 .265 .hevc .266 .vvc"
)
SUFFIXES = frozenset((*MUXERS, *_MOTION_JPEG_SUFFIXES, *_READ_ONLY_SUFFIXES.split()))
"""The usual suffixes of containers that are read, for listing folders."""

_EBML = b"\x1a\x45\xdf\xa3"
# The header and the segment; the segment's parts and padding; a cluster's timestamp and blocks.
_ELEMENTS = (
    *(_EBML, b"\x18\x53\x80\x67"),
    *map(bytes.fromhex, ("114d9b74", "1549a966", "1654ae6b", "1254c367", "1c53bb6b", "1f43b675", "ec")),
    *map(bytes.fromhex, ("e7", "a3", "a0")),
)
_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"free", b"skip", b"wide", b"pnot")
_MOST_PARTS = 1 << 20
_MOST_MOTION_JPEG_FRAME_BYTES = 4 << 20


def demuxer_for(head: bytes) -> str | None:
    """The demuxer of an MP4 or Matroska file. Other containers take FFmpeg's probe to tell."""
    return "matroska" if head.startswith(_EBML) else "mov" if head[4:8] in _FIRST_BOXES else None


def is_motion_jpeg(path: Path, head: bytes) -> bool:
    """Whether a JPEG is followed by another like it. A photo's gain map or second view does not count."""
    if not head.startswith(b"\xff\xd8\xff"):
        return False
    if path.suffix.lower() in _MOTION_JPEG_SUFFIXES:
        return True
    frame_header = re.search(rb"(?s)\xff\xc0\0[\x0b\x11].{5}", head)
    if not frame_header or any(mark in head for mark in (b"Exif\0", b"MPF\0", b"http://ns.adobe.com/")):
        return False
    with path.open("rb") as file:
        data = file.read(_MOST_MOTION_JPEG_FRAME_BYTES)
    joint = re.search(rb"\xff\xd9\0*\xff\xd8\xff", data)
    return bool(joint and frame_header[0] in data[joint.end() : joint.end() + len(head)])


def is_cut_off(path: Path) -> bool:
    """Whether a part claims more bytes than the file has. FFmpeg takes such a file for complete."""
    try:
        with path.open("rb") as file:
            length, position = os.fstat(file.fileno()).st_size, 0
            head = file.read(8)
            if not (part_bytes := _PART_BYTES.get("avi" if head[:4] == b"RIFF" else demuxer_for(head))):
                return False
            for _ in range(_MOST_PARTS):
                file.seek(position)
                if not (count := part_bytes(file)):
                    break
                if (position := position + count) > length:
                    return True
    except OSError:
        pass
    return False


def _box_bytes(file: BinaryIO) -> int:
    """The next MP4 box's length. 0 for a box that runs to the end, or for data that a phone appended."""
    head = file.read(16)
    if head[4:8] not in (*_FIRST_BOXES, b"moof"):
        return int.from_bytes(head[:4]) if head[4:8] in (b"uuid", b"sidx", b"styp", b"meta") else 0
    count = int.from_bytes(head[:4])
    return int.from_bytes(head[8:]) if count == 1 else count


def _element_bytes(file: BinaryIO) -> int:
    """The next Matroska element's length, or 0 if there is none. Of a live recording's, only the header."""
    head = file.read(12)
    id_width = next((len(known) for known in _ELEMENTS if head.startswith(known)), 0)
    if not id_width or len(head) <= id_width or not head[id_width]:
        return 0
    width = 9 - head[id_width].bit_length()
    unknown = (1 << 7 * width) - 1
    count = int.from_bytes(head[id_width : id_width + width]) & unknown
    return id_width + width + (0 if count == unknown else count)


def _chunk_bytes(file: BinaryIO) -> int:
    """The next RIFF chunk's length, or 0 if there is none, or if it was piped out with no length."""
    head = file.read(8)
    count = int.from_bytes(head[4:], "little")
    return 8 + count if head[:4] == b"RIFF" and 0 < count < 2**32 - 1 else 0


_PART_BYTES: dict[str | None, Callable[[BinaryIO], int]] = {
    "mov": _box_bytes,
    "matroska": _element_bytes,
    "avi": _chunk_bytes,
}
