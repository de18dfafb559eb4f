"""Writes frames with no codec: raw YUV and Y4M."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from viewer.base import notices
from viewer.base.errors import printable
from viewer.base.geometry import Size
from viewer.media.opening import Opened
from viewer.media.video import raw_format, y4m
from viewer.media.video.writer import WriteFrame
from viewer.picture.frame import Frame
from viewer.picture.yuv import YuvColour, YuvFrame, planar_layout


class _PlainWriter:
    def __init__(self, path: Path, source: Opened, blank: YuvFrame, header: bytes = b"") -> None:
        self.blank, self._path, self._source, self._header = blank, path, source, header

    @contextlib.contextmanager
    def writing(self, file: Path) -> Iterator[WriteFrame]:
        source, name, is_uneven = self._source, printable(self._path), False

        def write(frame: Frame, content: YuvFrame) -> None:
            nonlocal is_uneven
            drift = (frame.time_s - source.frame.time_s) * source.rate - (frame.index - source.frame.index)
            is_uneven |= abs(drift) > 0.75
            output.writelines([y4m.FRAME_LINE if self._header else b"", *(p.data for p in content.planes)])

        with file.open("wb") as output:
            output.write(self._header)
            yield write
        if source.sound:
            notices.warn(f"{name}: cannot hold audio, so it was left out; export to .mkv to keep it")
        if is_uneven:
            notices.warn(
                f"{name}: holds frames at one rate, so uneven timing was lost; export to .mp4 to keep it"
            )


class Y4mWriter(_PlainWriter):
    def __init__(self, path: Path, source: Opened, blank: YuvFrame) -> None:
        layout = blank.layout.as_planar()
        blank = replace(
            blank, layout=layout if y4m.can_hold(layout) else planar_layout(Size(1, 1), layout.bits)
        )
        super().__init__(path, source, blank, y4m.header_line(blank, source.rate))


class RawWriter(_PlainWriter):
    def __init__(self, path: Path, source: Opened, blank: YuvFrame) -> None:
        layout, colour = raw_format.layout_in_name(path) or blank.layout, blank.colour
        if layout.is_grey != blank.layout.is_grey:
            colour = YuvColour.usual(layout, blank.stored_size)
        super().__init__(path, source, replace(blank, layout=layout, colour=colour))

    @contextlib.contextmanager
    def writing(self, file: Path) -> Iterator[WriteFrame]:
        with super().writing(file) as write:
            yield write
        # A raw file has no tags, so the user is told whatever a reader would guess wrongly.
        size, layout, colour = self.blank.stored_size, self.blank.layout, self.blank.colour
        named, usual = raw_format.format_in_name(self._path), YuvColour.usual(layout, size)
        needs = {
            f"--raw {size}:{layout.name}": not named or (named.size, named.layout) != (size, layout),
            f"--matrix {colour.matrix}": colour.matrix != usual.matrix and not layout.is_grey,
            f"--range {colour.range}": colour.range != usual.range,
        }
        if options := [option for option, is_needed in needs.items() if is_needed]:
            notices.warn(f"{printable(self._path)}: read it with {' '.join(options)}")
