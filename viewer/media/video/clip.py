"""A sequence of frames, whatever holds it."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction

from viewer.base.errors import FileError
from viewer.media.losses import Holding
from viewer.media.video.raw_format import RawFormat
from viewer.media.video.stream import Bytes
from viewer.picture.frame import Frame

USUAL_RATE = Fraction(25)
"""Frames a second, for an input that states no rate."""
SAME_TIME_S = 0.001
"""Times this close are taken to be equal, since Matroska rounds to milliseconds."""


class Clip(ABC):
    """One thread at a time reads a clip. Any thread may look at its attributes, or close it."""

    frame_count: int | None = None
    """None until a pipe ends. A long video's count is an estimate until its end has been seen."""
    rate = USUAL_RATE
    """Frames a second, on average."""
    has_clock = True
    """False where the input states no times, so that `rate` is assumed or given by `--fps`."""
    has_pages = False
    """The frames are a document's pages, to be turned by hand."""
    raw_format: RawFormat | None = None
    """How a file with no header is being read."""
    start = 0
    """`start` and `stop` are the frames that `--frames` chose. Frames keep their numbers and times."""
    stop: int | None = None
    can_seek = True
    """False for a pipe, whose frames can only be read in rising order."""
    is_live = False
    """Frames come down a pipe with no times, so each is due when it arrives."""
    matrix: str | None = None
    """`matrix` and `range` override the file's tags."""
    range: str | None = None
    deinterlace: bool | None = False
    """True for every YUV frame, or None for the frames that are tagged as interlaced."""
    holdings: tuple[Holding, ...] = ()
    """What the file holds beside its frames."""
    notes: tuple[str, ...] = ()
    """What the user should be told, such as a format that was guessed."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._last_interlaced: Frame | None = None

    @property
    def end(self) -> int | None:
        """The number after the last frame that is read. None while that is unknown."""
        return min((each for each in (self.frame_count, self.stop) if each is not None), default=None)

    @property
    def duration_s(self) -> float | None:
        return None if self.frame_count is None else float(self.frame_count / self.rate)

    @property
    def tick_s(self) -> Fraction:
        """The unit of the clip's clock: every frame's time is a whole number of ticks."""
        return 1 / self.rate

    def read(self, index: int) -> Frame | None:
        """Frame `index`, or None past the end. A clip that is cut off or damaged raises a FileError there."""
        if self.stop is not None and index >= self.stop:
            return None
        frame = self._read(index) if self.deinterlace is False else self._read_to_deinterlace(index)
        return frame and frame.with_colour(self.matrix, self.range)

    def index_at(self, time_s: float) -> int:
        """The number of the first frame that starts at or after `time_s`, which may be past the end."""
        return math.ceil(Fraction(time_s - SAME_TIME_S / 2) * self.rate)

    def frames(self, start: int = 0) -> Iterator[Frame]:
        while frame := self.read(start):
            yield frame
            start += 1

    def read_into(self, allocate: Callable[[int], Bytes]) -> None:  # noqa: B027 (decoders have their own)
        """Take the memory of later frames from `allocate`, where frames are read with no decoder."""

    @abstractmethod
    def close(self) -> None:
        """Close the file, without waiting for a read that is blocked. Closing twice is harmless."""

    @abstractmethod
    def _read(self, index: int) -> Frame | None: ...

    def _read_to_deinterlace(self, index: int) -> Frame | None:
        """An interlaced frame carries the planes of the frame before, however the clip came to it."""
        last, can_go_back = self._last_interlaced, self.can_seek and index > 0
        before = last if last and last.index == index - 1 else None
        if last and not before and can_go_back:  # In rising order, the two frames take one seek.
            before = self._read(index - 1)
        frame = self._read(index)
        if not (frame and (content := frame.yuv) and (content.first_field or self.deinterlace)):
            return frame
        if content.layout.mosaic:
            return frame
        before = before or (self._read(index - 1) if can_go_back else None)
        self._last_interlaced, previous = frame, before.yuv.planes if before and before.yuv else ()
        return replace(
            frame, content=replace(content, first_field=content.first_field or "top", previous=previous)
        )

    def _cut_off(self, whole_frames: int) -> FileError:
        place = f"after frame {whole_frames - 1}" if whole_frames else "before its first frame"
        remedy = "copy or download it again" if self.can_seek else "check the program that writes it"
        return FileError(f"{self.name}: is cut off {place}; {remedy}")
