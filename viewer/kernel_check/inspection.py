"""Finds a kernel's faults from three runs, under conditions that a sound kernel cannot tell apart."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from viewer.filters.binding import packing
from viewer.filters.binding.call import FilterCall
from viewer.filters.binding.fences import Fenced, fill_bytes
from viewer.kernel_check.conditions import FILLS, Conditions, overwritten
from viewer.kernel_check.faults import MARKS, Fault
from viewer.picture.pixels import PixelFormat
from viewer.runtime import transfer
from viewer.runtime.convert import convert
from viewer.runtime.device import Device, ints
from viewer.runtime.surface import Surface

_BITS = PixelFormat(1, "uint8")


@dataclass(frozen=True)
class Inspection:
    result: Surface
    """The filtered picture."""
    marks: Surface
    """For each pixel, a bit for each of `MARKS`."""
    faults: tuple[Fault, ...]


def inspect(conditions: Conditions, call: FilterCall, *, allow_not_finite: bool = False) -> Inspection:
    device, size = conditions.device, call.source.size
    first, _, refilled = runs = [
        replace(
            conditions, margin_fill=fill, destination_fill=fill, is_shuffled=is_shuffled, writes_floats=True
        )
        for fill, is_shuffled in ((FILLS[0], False), (FILLS[0], True), (FILLS[1], False))
    ]
    first.checks_scratch = not allow_not_finite
    outputs = [run.run_passes(call) for run in runs]
    form, rect = outputs[0][0].result, call.result_rect
    result = packing.unpack(device, [held.block for held in outputs[0][1]], form, rect, call.source)

    marks = device.surface(rect, _BITS)
    fill_bytes(device, marks.block, 0)
    kernel = device.kernel("bench/faults.cl", "find_faults")
    fills = struct.pack("=2I", *(fill * 0x01010101 for fill in FILLS))
    words = max(form.sample_bytes // 4, 1)  # Of an 8-byte sample, the high word is looked at.
    strides = [stride * words for stride in form.strides(rect.size)]
    corner = form.pad_px * (strides[0] + strides[1]) + (words - 1) * form.is_float
    channels = call.source.format.channels if form.layout == "native" else form.channels
    channels -= form.layout.endswith("x")  # The unused sample need not be written.
    layout = ints(channels, form.sample_bytes // words, form.scalar == "float", 0), ints(*strides, corner)
    for planes in zip(*(helds for _, helds in outputs), strict=True):
        device.launch_pixels(
            kernel, marks.size, *(held.block for held in planes), marks, *marks.size, *layout, fills
        )

    found = transfer.download(device, marks)
    if allow_not_finite:
        found &= ~np.uint8(1 << list(MARKS).index("not-finite"))
        marks = transfer.upload(device, found)
    faults = [Fault.among(kind, found & (1 << bit), size) for bit, kind in enumerate(MARKS)]
    faults += _stray_writes(device, first.fenced + refilled.fenced, call)
    faults += [Fault("not-finite", count, None, size, what) for what, count in first.not_finite.items()]
    return Inspection(result, marks, tuple(fault for fault in faults if fault.count))


def painted(device: Device, picture: Surface, marks: Surface, white: float = 1.0, dot_px: int = 1) -> Surface:
    """`picture` in colour, with the `marks` on it. `white` is the value that is shown as white.

    A mark fills its square in a grid of side `dot_px`, so that it outlasts the picture's shrinking.
    """
    dots = marks
    if dot_px > 1:
        dots = device.surface(marks.size.divided(dot_px, dot_px).rect, _BITS)
        gather = device.kernel("bench/faults.cl", "gather_faults")
        device.launch_pixels(gather, dots.size, marks, dots, *dots.size, ints(*marks.size), dot_px)
    pixel = PixelFormat(4 if picture.format.has_alpha else 3, picture.format.sample)
    floats = convert(device, picture, pixel.with_sample("float32"))
    result = device.surface(picture.rect, floats.format)
    colours = np.array([(*(white * level for level in mark.rgb), 1) for mark in MARKS.values()], np.float32)
    kernel, table = device.kernel("bench/faults.cl", "paint_faults"), transfer.upload_bytes(device, colours)
    device.launch_pixels(
        kernel, picture.size, floats, result, *picture.size, dots, ints(*marks.size), dot_px, table
    )
    return convert(device, result, pixel)


def _stray_writes(device: Device, buffers: list[Fenced], call: FilterCall) -> Iterator[Fault]:
    for name, extent in {fenced.extent.name: fenced.extent for fenced in buffers}.items():
        indices = np.unique(
            np.concatenate([overwritten(device, f) for f in buffers if f.extent.name == name])
        )
        if len(indices):
            y, x = divmod(int(indices[0]), max(extent.row_bytes // extent.element_bytes, 1))
            yield Fault("stray-write", len(indices), (x, y), call.source.size, f"{name}[{indices[0]}]")
