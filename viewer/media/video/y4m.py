"""YUV4MPEG2: a line of text, then planar frames, each after a line of its own."""

from __future__ import annotations

import re
from dataclasses import replace
from fractions import Fraction

from viewer.base.errors import FileError, printable
from viewer.base.geometry import Size
from viewer.media.video.raw import RawClip
from viewer.media.video.raw_format import RawFormat
from viewer.media.video.stream import ByteStream
from viewer.picture.yuv import (
    CENTRE,
    I420,
    LEFT,
    MATRICES,
    TOP_LEFT,
    Field,
    YuvColour,
    YuvFrame,
    YuvLayout,
    find_layout,
)

MAGIC = b"YUV4MPEG2"
FRAME_LINE = b"FRAME\n"

_LONGEST_LINE = 4096
_SITINGS = {"420jpeg": CENTRE, "420mpeg2": LEFT, "420paldv": TOP_LEFT, "420": CENTRE}
_FIRST_FIELDS: dict[str, Field] = {"t": "top", "b": "bottom"}
_CHROMA = re.compile(r"(4\d\d)(?:jpeg|mpeg2|paldv|p(\d+))?|mono(\d*)")


class Y4mClip(RawClip):
    def __init__(self, stream: ByteStream, rate: Fraction | None) -> None:
        """`rate` stands in for a rate that the header lacks."""
        line = stream.read_line(_LONGEST_LINE)
        try:
            blank, own_rate = _parse_header(line)
        except ValueError as error:
            raise FileError(f"{stream.name}: this Y4M file {printable(error)}") from error
        self._first_position = len(line)
        self._positions: list[int] | None = None
        """Where each frame starts, if the frames' lines differ in length."""
        super().__init__(stream, RawFormat(blank.stored_size, blank.layout), blank, own_rate or rate)
        self.has_clock = own_rate is not None

    def _enter_frame(self, index: int) -> bool:
        line = self._stream.read_line(_LONGEST_LINE)
        if _is_frame_line(line):
            return True
        if FRAME_LINE.startswith(line[:5]) and len(line) < _LONGEST_LINE and not line.endswith(b"\n"):
            self._is_cut_off |= bool(line)
            return False
        raise FileError(f"{self.name}: is damaged: frame {index} does not begin where its header says")

    def _position(self, index: int) -> int:
        if self._positions is not None:
            return self._positions[index]
        return self._first_position + index * (len(FRAME_LINE) + self._frame_bytes)

    def _count_frames(self) -> tuple[int, bool]:
        length, self._positions = self._stream.length, None
        count, rest = divmod(max(length - self._first_position, 0), len(FRAME_LINE) + self._frame_bytes)
        # If the last frame is where bare FRAME lines would put it, so are all, and no scan is needed.
        if self._line_at(self._position(max(count - 1, 0))) == FRAME_LINE:
            return count, rest > 0
        position, self._positions = self._first_position, []
        while (
            _is_frame_line(line := self._line_at(position))
            and position + len(line) + self._frame_bytes <= length
        ):
            self._positions.append(position)
            position += len(line) + self._frame_bytes
        return len(self._positions), position < length

    def _line_at(self, position: int) -> bytes:
        self._stream.seek(position)
        return self._stream.read_line(_LONGEST_LINE)


def can_hold(layout: YuvLayout) -> bool:
    blocks = [Size(2, 2), Size(2, 1), Size(1, 1)] + [Size(4, 1)] * (layout.bits == 8)
    return layout == layout.as_planar() and layout.block in blocks


def header_line(frame: YuvFrame, rate: Fraction) -> bytes:
    layout, size, colour, aspect = frame.layout, frame.stored_size, frame.colour, frame.pixel_aspect
    chroma = (
        (layout.ffmpeg_name or "").replace("gray", "mono").removeprefix("yuv").removesuffix("le").rstrip("p")
    )
    if layout == I420:
        chroma = next((name for name, siting in _SITINGS.items() if siting == colour.siting), "420jpeg")
    fields = frame.first_field[0] if frame.first_field else "p"
    line = (
        f" W{size.width} H{size.height} F{rate.numerator}:{rate.denominator} I{fields} "
        f"A{aspect.numerator}:{aspect.denominator} C{chroma} XCOLORRANGE={colour.range.upper()}"
    )
    # The format has no field for the matrix or the colour space. Other readers skip these extensions.
    if colour.matrix != YuvColour.usual(layout, size).matrix:
        line += f" XMATRIX={colour.matrix}"
    if colour.needs_tags:
        line += f" XCICP={colour.primaries},{colour.transfer}"
    return MAGIC + line.encode() + b"\n"


def _is_frame_line(line: bytes) -> bool:
    return line.startswith((FRAME_LINE, b"FRAME ")) and line.endswith(b"\n")


def _parse_header(line: bytes) -> tuple[YuvFrame, Fraction | None]:
    """A frame with no planes, and the rate. A ValueError's text ends a sentence about the file."""
    if not line.endswith(b"\n"):
        raise ValueError("is cut off or damaged in its header")
    words = line.decode("latin-1").split()[1:]
    fields = {word[0]: word[1:] for word in words}
    extensions = {
        key: value for key, _, value in (word[1:].partition("=") for word in words if word[0] == "X")
    }
    if not all(re.fullmatch(r"0*[1-9][0-9]{0,8}", fields.get(key, "")[:20]) for key in "WH"):
        raise ValueError("has no valid width and height in its header")
    size = Size(int(fields["W"][:20]), int(fields["H"][:20]))

    chroma = fields.get("C") or extensions.get("YSCSS", "420jpeg").lower()
    match = _CHROMA.fullmatch(chroma)
    layout = match and find_layout(f"yuv{match[1]}p{match[2] or ''}" if match[1] else f"gray{match[3]}")
    if not layout:
        raise ValueError(
            f"holds C{chroma[:20]}, which clview does not read; convert it to 420, 422, 444 or mono"
        )
    matrix, range = extensions.get("MATRIX"), extensions.get("COLORRANGE", "").lower()
    colour = replace(YuvColour.usual(layout, size), siting=_SITINGS.get(chroma, LEFT)).overridden(
        matrix if matrix in MATRICES else None, range if range in ("limited", "full") else None
    )
    if codes := re.fullmatch(r"([0-9]{1,3}),([0-9]{1,3})", extensions.get("CICP", "")):
        colour = replace(colour, primaries=int(codes[1]), transfer=int(codes[2]))
    aspect, first_field = _ratio(fields, "A") or Fraction(1), _FIRST_FIELDS.get(fields.get("I", ""))
    return YuvFrame((), layout, size, colour, aspect, first_field=first_field), _ratio(fields, "F")


def _ratio(fields: dict[str, str], key: str) -> Fraction | None:
    """A header's ratio. None if the field is missing or 0:0, which means unknown."""
    match = re.fullmatch(r"([0-9]{1,10}):([0-9]{1,10})", fields.get(key, "0:0"))
    if not match or max(map(int, match.groups())) >= 2**31:
        raise ValueError(f"has {key}{fields[key][:20]} in its header, which is not a ratio such as {key}30:1")
    return Fraction(int(match[1]), int(match[2])) if int(match[1]) and int(match[2]) else None
