"""Chooses the writer of YUV frames that an output's name asks for."""

from __future__ import annotations

from pathlib import Path

from viewer.media.opening import Opened
from viewer.media.video.containers.structure import MUXERS
from viewer.media.video.raw_format import is_raw_name
from viewer.media.video.raw_writing import RawWriter, Y4mWriter
from viewer.media.video.writer import FrameWriter
from viewer.picture.yuv import YuvFrame


def holds_yuv(path: Path) -> bool:
    return path.suffix.lower() in (".y4m", *MUXERS) or is_raw_name(path)


def writer_for(path: Path, source: Opened, blank: YuvFrame, quality: int | None) -> FrameWriter:
    """`source` gives the timing and sound. `blank` is a frame as it would best be kept, with no planes."""
    if path.suffix.lower() in MUXERS:
        from viewer.media.video.containers.writing import ContainerWriter

        return ContainerWriter(path, source, blank, quality)
    return (Y4mWriter if path.suffix.lower() == ".y4m" else RawWriter)(path, source, blank)
