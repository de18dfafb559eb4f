"""Chooses the writer of YUV frames that an output's name asks for."""

from __future__ import annotations

from pathlib import Path

from viewer.media.video.containers.structure import MUXERS
from viewer.media.video.raw_format import is_raw_name
from viewer.media.video.raw_writing import RawWriter, Y4mWriter
from viewer.media.video.writer import Destination, FrameWriter
from viewer.picture.yuv import YuvFrame


def holds_yuv(path: Path) -> bool:
    return path.suffix.lower() in (".y4m", *MUXERS) or is_raw_name(path)


def writer_for(destination: Destination, wanted: YuvFrame) -> FrameWriter:
    """`wanted` is a frame as it would best be kept, with no planes."""
    suffix = destination.path.suffix.lower()
    if suffix in MUXERS:
        from viewer.media.video.containers.writing import ContainerWriter

        return ContainerWriter(destination, wanted)
    return (Y4mWriter if suffix == ".y4m" else RawWriter)(destination, wanted)
