"""Frames of raw YUV, one after another in a file or a pipe."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from viewer.base import notices
from viewer.base.errors import FileError
from viewer.base.geometry import Size
from viewer.base.limits import INPUT_PIXELS
from viewer.media.video import raw_format
from viewer.media.video.clip import USUAL_RATE, Clip
from viewer.media.video.raw_fits import common_fits, likely_fits, padded_fits
from viewer.media.video.raw_format import RawFormat
from viewer.media.video.stream import Bytes, ByteStream, FrameMemory
from viewer.picture.colour import ColourSpace
from viewer.picture.frame import Frame
from viewer.picture.yuv import I420, YuvColour, YuvFrame

_SUGGESTIONS = 4
_STARTING_SIZE = Size(320, 240)


class RawFormatError(FileError):
    """The format of a raw file is unknown or in doubt."""

    def __init__(self, message: str, guesses: Sequence[RawFormat] = (), length: int = 0) -> None:
        super().__init__(message)
        self.guess = next((str(each.within(length)) for each in guesses if each.frame_bytes <= length), None)
        """A value of `--raw` that opens the file, for a user who can correct it by eye."""


class RawClip(Clip):
    def __init__(self, stream: ByteStream, format: RawFormat, blank: YuvFrame, rate: Fraction | None) -> None:
        """`blank` is every frame but for its planes."""
        super().__init__(stream.name)
        self._stream = stream
        self._format = format
        self._blank = blank
        self._space = ColourSpace.from_cicp(blank.colour.primaries, blank.colour.transfer, "its header")
        self._frame_bytes = format.frame_bytes
        self._next_index = 0
        self._is_cut_off = False
        self.rate = rate or USUAL_RATE
        self.can_seek = stream.can_seek
        stored_pixels = (
            max([format.size.width, *(n // 4 for n in format.strides_bytes)]) * format.padded_size.height
        )
        INPUT_PIXELS.check(max(stored_pixels, self._blank.size.area), f"{self.name}, {self._blank.size}")
        if self.can_seek:
            self.frame_count, self._is_cut_off = self._count_frames()

    def read_into(self, allocate: Callable[[int], Bytes]) -> None:
        self._stream.memory = FrameMemory(allocate)

    def close(self) -> None:
        self._stream.close()

    def _read(self, index: int) -> Frame | None:
        data = self._read_at(index) if self.can_seek else self._read_on_to(index)
        if data is None:
            if self._is_cut_off:
                raise self._cut_off(self.frame_count or 0)
            return None
        planes = self._format.layout.split(data, self._format.padded_size, self._format.strides_bytes)
        return Frame(
            replace(self._blank, planes=planes),
            index,
            float(index / self.rate),
            float(1 / self.rate),
            self._space,
        )

    def _read_at(self, index: int) -> Bytes | None:
        if index >= (self.frame_count or 0):
            return None
        self._stream.seek(self._position(index))
        data = self._read_next(index)
        if data is None:  # The file was shortened while open.
            self.frame_count, self._is_cut_off = min(self._count_frames()[0], index), True
        return data

    def _read_on_to(self, index: int) -> Bytes | None:
        if index < self._next_index:
            raise FileError(f"{self.name}: a pipe cannot go back to frame {index}; save it to a file first")
        while self.frame_count is None:
            data = self._read_next(self._next_index)
            if data is None:
                self.frame_count = self._next_index
            else:
                self._next_index += 1
                if self._next_index > index:
                    return data
        return None

    def _read_next(self, index: int) -> Bytes | None:
        if not self._enter_frame(index):
            return None
        data = self._stream.read_array(self._frame_bytes)
        if data.size < self._frame_bytes:
            self._is_cut_off = True
            return None
        return data

    def _enter_frame(self, index: int) -> bool:
        """Read what comes before a frame's samples. False at the end."""
        return bool(self._stream.peek(1))

    def _position(self, index: int) -> int:
        return index * self._frame_bytes

    def _count_frames(self) -> tuple[int, bool]:
        """The whole frames in a file, and whether anything follows them."""
        count, rest = divmod(self._stream.length, self._frame_bytes)
        wanted = self._format.count
        return (min(count, wanted), count < wanted) if wanted else (count, rest > 0)


def open_raw(stream: ByteStream, path: Path | None, format: RawFormat | None, rate: Fraction | None) -> Clip:
    """Open raw frames of `format`, at `rate`. The file's name stands in for either."""
    notes: tuple[str, ...] = ()
    if format is None:
        format = _guessed(stream, path or Path())
        notes = (f"read as {format}, going by its name; use --raw if that is wrong",)
    named_rate = path and not rate and raw_format.rate_in_name(path)
    rate = rate or named_rate or None
    colour = YuvColour.usual(format.layout, format.size).overridden(
        None, "full" if format.is_full_range else None
    )
    clip = RawClip(stream, format, YuvFrame((), format.layout, format.size, colour), rate)
    clip.raw_format, clip.has_clock = format, bool(named_rate)
    if not stream.can_seek:
        clip.stop = format.count
    if path and stream.can_seek:
        _check_length(stream, format)
    clip.notes, clip.is_live = notes, not stream.can_seek and not rate
    return clip


def _guessed(stream: ByteStream, path: Path) -> RawFormat:
    if format := raw_format.format_in_name(path):
        return format
    layout = raw_format.layout_in_name(path) or I420
    fits = common_fits(stream.length, layout) if stream.can_seek else []
    hint = f" (its length fits {_listed(fits)})" if fits else ""
    message = f"{stream.name}: raw YUV does not say its size; give --raw WxH:{layout.name}{hint}"
    raise RawFormatError(message, [*fits, RawFormat(_STARTING_SIZE, layout)], stream.length)


def _check_length(stream: ByteStream, format: RawFormat) -> None:
    """Refuse a length that fits padding or a well-known format instead. Any other is taken as cut off."""
    length = stream.length
    count, rest = divmod(length, format.frame_bytes)
    if not rest or (format.count and count):
        return
    common, padded = common_fits(length, format.layout, format.size), padded_fits(length, format)
    fits = likely_fits(length, format)
    fitting = f"--raw {_listed(fits)} would fit" if fits else "no size near that fits, so check --raw"
    if padded:
        fits = [*padded[:2], *(each for each in common if 2 * each.size.area > format.size.area)]
        fitting = f"its frames may be padded, since --raw {_listed(fits)} would fit"
    cause = (
        f"{stream.name}: {length:,} bytes is not a whole number of {format} frames of {format.frame_bytes:,}"
    )
    if not count:
        raise RawFormatError(f"{cause}; {fitting}", fits, length)
    if common or padded:
        remedy = f"If it is only cut off, give --raw {format.within(length)}"
        raise RawFormatError(f"{cause}; {fitting}\n{remedy}", [format], length)
    notices.warn(f"{cause}, so it is taken to be cut off after frame {count - 1}; {fitting}")


def _listed(formats: list[RawFormat]) -> str:
    return " or ".join(map(str, list(dict.fromkeys(formats))[:_SUGGESTIONS]))
