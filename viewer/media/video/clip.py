"""A sequence of frames, whatever holds it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path

from viewer.base.errors import FileError
from viewer.media.video.stream import Bytes
from viewer.picture.frame import Frame

USUAL_RATE = Fraction(25)
"""Frames a second, for an input that states no rate."""


class Clip(ABC):
    """One thread at a time reads a clip. Any thread may look at its attributes, or close it."""

    frame_count: int | None = None
    """None until a pipe ends. A long video's count is an estimate until its end has been seen."""
    rate = USUAL_RATE
    """Frames a second, on average."""
    can_seek = True
    """False for a pipe, whose frames can only be read in rising order."""
    is_live = False
    """Frames come down a pipe with no times, so each is due when it arrives."""
    sound: Path | None = None
    """The file whose audio goes with the frames."""
    start_s = 0.0
    """When the first frame is shown, by the audio's clock."""
    matrix: str | None = None
    """`matrix` and `range` override the file's tags."""
    range: str | None = None
    notes: tuple[str, ...] = ()
    """What the user should be told, such as a format that was guessed."""

    def __init__(self, name: str) -> None:
        self.name = name

    @property
    def duration_s(self) -> float | None:
        return None if self.frame_count is None else float(self.frame_count / self.rate)

    @property
    def tick_s(self) -> Fraction:
        """The unit of the clip's clock: every frame's time is a whole number of ticks."""
        return 1 / self.rate

    def read(self, index: int) -> Frame | None:
        """Frame `index`, or None past the end. A clip that is cut off or damaged raises a FileError there."""
        frame = self._read(index)
        return frame and frame.with_colour(self.matrix, self.range)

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

    def _cut_off(self, whole_frames: int) -> FileError:
        place = f"after frame {whole_frames - 1}" if whole_frames else "before its first frame"
        remedy = "copy or download it again" if self.can_seek else "check the program that writes it"
        return FileError(f"{self.name}: is cut off {place}; {remedy}")
