"""The raw formats that a file's length would fit, for when the format given or guessed does not."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator
from dataclasses import replace

from viewer.base.geometry import Size
from viewer.media.video.raw_format import NAMED_SIZES, RawFormat
from viewer.picture.yuv import I420, YuvLayout, planar_layout

_OTHER_SIZES = [(160, 120), (416, 240), (720, 480), (720, 576), (800, 600), (832, 480), (854, 480)]
_OTHER_SIZES += [(1024, 768), (1280, 960), (1920, 1088), (1920, 1200), (2048, 1080), (4096, 2160)]
_COMMON_SIZES = sorted({*NAMED_SIZES.values(), *(Size(*size) for size in _OTHER_SIZES)})
# A layout for each number of bytes to a pixel.
_COMMON_LAYOUTS = (I420, planar_layout(Size(2, 1)), planar_layout(Size(1, 1)), planar_layout(None))

# Hardware codecs and cameras pad rows and planes to multiples of these.
_ROW_ALIGNMENTS = (1, 16, 32, 64)
_STRIDE_ALIGNMENTS = (1, 16, 32, 64, 128, 256, 512)
_MOST_NEARBY = 8


@functools.lru_cache(maxsize=4)
def likely_fits(length: int, near: RawFormat) -> list[RawFormat]:
    """Formats of which `length` bytes are whole frames: `near` padded, well-known formats, nearby sizes."""
    nearby = itertools.islice(nearby_fits(length, near), _MOST_NEARBY)
    return list(
        dict.fromkeys([*padded_fits(length, near), *common_fits(length, near.layout, near.size), *nearby])
    )


def common_fits(length: int, layout: YuvLayout, near: Size | None = None) -> list[RawFormat]:
    """Well-known formats of which `length` bytes are whole frames, the likeliest first."""
    sizes = sorted(_COMMON_SIZES, key=lambda size: abs(size.area - near.area) if near else -size.area)
    formats = [RawFormat(near, other) for other in (layout, *_COMMON_LAYOUTS)] if near else []
    formats += [RawFormat(size, layout) for size in sizes]
    return [each for each in dict.fromkeys(formats) if length % each.frame_bytes == 0]


def padded_fits(length: int, near: RawFormat) -> list[RawFormat]:
    """`near` with the usual paddings of which `length` bytes are whole frames, the least padded first."""
    height, least = near.size.height, near.layout.plane_sizes(near.size)[0].width * near.layout.dtype.itemsize
    strides = [(least + -least % unit,) if least % unit else () for unit in _STRIDE_ALIGNMENTS]
    formats = {
        replace(near, strides_bytes=stride, rows=height + -height % unit if height % unit else None): None
        for unit in _ROW_ALIGNMENTS
        for stride in ([near.strides_bytes] if near.strides_bytes else strides)
    }
    fits = [each for each in formats if length % each.frame_bytes == 0]
    return sorted(fits, key=lambda each: each.frame_bytes)


def nearby_fits(length: int, near: RawFormat) -> Iterator[RawFormat]:
    """Formats with one side changed of which `length` bytes are whole frames, the nearest first."""
    width, height = near.size
    for change in range(1, min(max(near.size), 2048)):
        for signed in (change, -change):
            for size in (Size(width, height + signed), Size(width + signed, height)):
                if min(size) > 0 and length % near.layout.frame_bytes(size) == 0:
                    yield RawFormat(size, near.layout)
