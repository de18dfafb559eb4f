"""Writing YUV frames: what each kind of file holds, and the two kinds that need no codec."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from viewer.base import notices
from viewer.base.errors import printable
from viewer.base.geometry import Size
from viewer.media.video import boxes, raw_format, y4m
from viewer.media.video.clip import USUAL_RATE, Clip
from viewer.picture.frame import Frame
from viewer.picture.yuv import YuvColour, YuvFrame, planar_layout


@dataclass(frozen=True)
class Destination:
    path: Path
    """Its name decides the format."""
    clip: Clip | None = None
    """Where the timing and the audio come from."""
    keeps_sound: bool = False
    quality: int | None = None

    @property
    def name(self) -> str:
        return printable(self.path)

    @property
    def rate(self) -> Fraction:
        return self.clip.rate if self.clip else USUAL_RATE


class FrameWriter(ABC):
    """Making one fits `blank` to the format. Every frame written must be like `self.blank`."""

    def __init__(self, destination: Destination, blank: YuvFrame) -> None:
        self.destination = destination
        self.blank = blank

    @abstractmethod
    def start(self, file: Path) -> None: ...

    @abstractmethod
    def write(self, frame: Frame, content: YuvFrame) -> None:
        """`content` is what `frame` has become."""

    @abstractmethod
    def finish(self) -> None: ...

    @abstractmethod
    def close(self) -> None:
        """Finished or not, once started."""


def holds_yuv(path: Path) -> bool:
    return path.suffix.lower() in (".y4m", *boxes.MUXERS) or raw_format.is_raw_name(path)


def writer_for(destination: Destination, blank: YuvFrame) -> FrameWriter:
    """`blank` is a frame as it would best be kept, with no planes."""
    suffix = destination.path.suffix.lower()
    if suffix in boxes.MUXERS:
        from viewer.media.video.container_writing import ContainerWriter

        return ContainerWriter(destination, blank)
    return _Y4mWriter(destination, blank) if suffix == ".y4m" else _RawWriter(destination, blank)


class _PlainWriter(FrameWriter):
    frame_line = b""

    def start(self, file: Path) -> None:
        self._file = file.open("wb")
        self._first: Frame | None = None
        self._is_uneven = False

    def write(self, frame: Frame, content: YuvFrame) -> None:
        first = self._first = self._first or frame
        drift = (frame.time_s - first.time_s) * self.destination.rate - (frame.index - first.index)
        self._is_uneven |= not math.isclose(drift, 0, abs_tol=0.75)
        self._file.write(self.frame_line)
        for plane in content.planes:
            self._file.write(plane.data)

    def finish(self) -> None:
        self._file.flush()
        destination = self.destination
        if destination.keeps_sound:
            notices.warn(
                f"{destination.name}: cannot hold audio, so it was left out; export to .mkv to keep it"
            )
        if self._is_uneven:
            notices.warn(
                f"{destination.name}: holds frames at one rate, so their uneven timing was lost; "
                f"export to .mp4 to keep it"
            )

    def close(self) -> None:
        self._file.close()


class _Y4mWriter(_PlainWriter):
    frame_line = y4m.FRAME_LINE

    def __init__(self, destination: Destination, blank: YuvFrame) -> None:
        layout = blank.layout.as_planar()
        if not y4m.can_hold(layout):
            layout = planar_layout(Size(1, 1), layout.bits)
        super().__init__(destination, replace(blank, layout=layout))

    def start(self, file: Path) -> None:
        super().start(file)
        self._file.write(y4m.header_line(self.blank, self.destination.rate))


class _RawWriter(_PlainWriter):
    def __init__(self, destination: Destination, blank: YuvFrame) -> None:
        layout = raw_format.layout_in_name(destination.path) or blank.layout
        colour = blank.colour
        if layout.is_grey != blank.layout.is_grey:
            colour = YuvColour.usual(layout, blank.stored_size)
        super().__init__(destination, replace(blank, layout=layout, colour=colour))

    def finish(self) -> None:
        """A raw file has no tags, so say whatever a reader would guess wrongly."""
        super().finish()
        blank, path = self.blank, self.destination.path
        format, usual = (
            raw_format.RawFormat(blank.stored_size, blank.layout),
            YuvColour.usual(blank.layout, blank.stored_size),
        )
        named = raw_format.format_in_name(path)
        options = [f"--raw {format}"] * (
            not named or (named.size, named.layout) != (format.size, format.layout)
        )
        options += [f"--matrix {blank.colour.matrix}"] * (
            blank.colour.matrix != usual.matrix and not blank.layout.is_grey
        )
        options += [f"--range {blank.colour.range}"] * (blank.colour.range != usual.range)
        if options:
            notices.warn(f"{self.destination.name}: read it with {' '.join(options)}")
