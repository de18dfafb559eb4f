"""Frames as the device and the inspector see them."""

from __future__ import annotations

import math
from pathlib import Path

from viewer.media.generated import is_black
from viewer.media.opening import open_input
from viewer.media.read_options import ReadOptions
from viewer.media.video.clip import Clip
from viewer.picture.frame import Frame
from viewer.picture.pixels import Pixels
from viewer.picture.yuv import Plane
from viewer.pipeline.black import Black
from viewer.pipeline.colour.conversion import with_gain_map
from viewer.pipeline.colour.inks import Printed
from viewer.pipeline.source import HostSource, Source
from viewer.pipeline.yuv.yuv_source import pinned_allocator, yuv_source
from viewer.runtime.device import Device


def frame_source(device: Device, frame: Frame, plane: Plane | None = None) -> Source:
    """The upright picture; or one `plane` of YUV alone, as grey of the same size. RGB has no planes."""
    if frame.yuv:
        return yuv_source(device, frame.yuv, plane, frame.colour_space)
    if is_black(frame):
        return Black(device, frame.size, frame.format, frame.colour_space)
    if frame.inks:
        return Printed(device, frame.pixels, frame.colour_space, frame.inks)
    return with_gain_map(HostSource(device, frame.pixels, frame.colour_space), frame.gain_map)


def open_source(device: Device, given: Path | Pixels | None, options: ReadOptions | None = None) -> Source:
    """One frame of any input, as a source. The file is closed again."""
    with open_input(given, options) as opened:
        return frame_source(device, opened.frame)


def read_for(device: Device, clip: Clip) -> None:
    """Have the clip read its later frames into the memory that `device` uploads fastest."""
    if not device.on_host:
        clip.read_into(pinned_allocator(device))


def yuv_at(frame: Frame, x: int, y: int) -> tuple[int, int, int] | None:
    """The stored Y, U and V under a pixel of the upright picture. Grey's U and V are neutral."""
    content = frame.yuv
    if not content or not (0 <= x < frame.size.width and 0 <= y < frame.size.height):
        return None
    neutral = 1 << (content.layout.bits - 1)
    codes = (
        *content.codes_at(*map(math.floor, content.stored_from_upright((x + 0.5, y + 0.5)))),
        neutral,
        neutral,
    )
    return codes[0], codes[1], codes[2]
