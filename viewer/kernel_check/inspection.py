"""Finds a kernel's faults from three runs, under conditions that a sound kernel cannot tell apart."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import numpy.typing as npt

from viewer.filters.binding.call import FilterCall
from viewer.filters.binding.fences import Fenced, fill_bytes
from viewer.filters.binding.harness import Harness
from viewer.kernel_check.faults import MARKS, Fault
from viewer.picture.pixels import PixelFormat
from viewer.runtime import transfer
from viewer.runtime.convert import convert
from viewer.runtime.device import Device, ints
from viewer.runtime.drivers.opencl import enqueue_copy
from viewer.runtime.surface import Surface

# As floats, the first is all but 0 and the second is huge, and neither is NaN.
FILLS = 0xA5, 0x5A
_BITS = PixelFormat(1, "uint8")


@dataclass(frozen=True)
class Inspection:
    result: Surface
    """The filtered picture."""
    marks: Surface
    """For each pixel, a bit for each of `MARKS`."""
    faults: tuple[Fault, ...]


def inspect(harness: Harness, call: FilterCall, *, allow_not_finite: bool = False) -> Inspection:
    device, size = harness.device, call.source.size
    first, shuffled, refilled = runs = [
        replace(harness, fill=fill, shuffled=is_shuffled, fenced=[], written=[])
        for fill, is_shuffled in ((FILLS[0], False), (FILLS[0], True), (FILLS[1], False))
    ]
    result, *_ = [run.run(call) for run in runs]

    marks = device.surface(call.result_rect, _BITS)
    fill_bytes(device, marks.block, 0)
    kernel = device.kernel("bench/faults.cl", "find_faults")
    fills = struct.pack("=2I", *(fill * 0x01010101 for fill in FILLS))
    for outputs in zip(first.written, shuffled.written, refilled.written, strict=True):
        pixel = outputs[0].format
        layout = ints(pixel.channels, pixel.lanes, pixel.sample_bytes, 0)
        device.launch_pixels(kernel, marks.size, *outputs, marks, *marks.size, layout, fills)

    found = transfer.download(device, marks)
    if allow_not_finite:
        found &= ~np.uint8(1 << list(MARKS).index("not-finite"))
        marks = transfer.upload(device, found)
    faults = [Fault.among(kind, found & (1 << bit), size) for bit, kind in enumerate(MARKS)]
    faults += _stray_writes(device, first.fenced + refilled.fenced, call)
    return Inspection(result, marks, tuple(fault for fault in faults if fault.count))


def overwritten(device: Device, fenced: Fenced, allowed_bytes: int = 0) -> npt.NDArray[np.intp]:
    """The indices, negative or past the end, of the elements in the margins that have been written.

    The `allowed_bytes` next to the picture are passed over.
    """
    indices, nbytes = [], fenced.margin_bytes - allowed_bytes
    for start in (-fenced.margin_bytes, fenced.inner_bytes + allowed_bytes) if nbytes > 0 else ():
        margin = np.empty(nbytes, np.uint8)
        enqueue_copy(device.queue, margin, fenced.whole.memory, src_offset=fenced.margin_bytes + start)
        indices.append((np.flatnonzero(margin != fenced.fill) + start) // fenced.format.device_bytes)
    return np.concatenate(indices) if indices else np.empty(0, np.intp)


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
    for name, width in {fenced.name: fenced.rect.width for fenced in buffers}.items():
        indices = np.unique(np.concatenate([overwritten(device, f) for f in buffers if f.name == name]))
        if len(indices):
            y, x = divmod(int(indices[0]), width)
            yield Fault("stray-write", len(indices), (x, y), call.source.size, f"{name}[{indices[0]}]")
