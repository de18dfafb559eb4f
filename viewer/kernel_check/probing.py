"""Finds out whether a buffer kernel stays within its margins on a large picture, at little cost.

An index that is wrong by a factor strays further the larger the picture, so a small one proves nothing. Here
the buffers are blank and have their real size, and only a few work-groups run. A stray may end the process.
"""

from __future__ import annotations

import ctypes
import mmap
import sys
from collections.abc import Mapping

from viewer.base.geometry import Size
from viewer.filters.binding.call import FilterCall
from viewer.filters.binding.fences import Fenced, fill_bytes, margin_for
from viewer.filters.binding.harness import Harness, format_for
from viewer.filters.declaration import Declaration
from viewer.filters.parameter import Value
from viewer.kernel_check.inspection import FILLS
from viewer.picture.pixels import PixelFormat
from viewer.runtime.device import Device
from viewer.runtime.drivers.opencl import cl
from viewer.runtime.memory import Block
from viewer.runtime.surface import Surface

# As far as an int can index the widest element.
_GUARD_BYTES = 16 << 31
_MIB = 1 << 20
# Enough that the margin is about one picture, as it is for larger ones.
_STAND_IN_PIXELS = 1 << 19


def probe(
    harness: Harness,
    declaration: Declaration,
    values: Mapping[str, Value],
    pixel: PixelFormat,
    size: Size,
    output: Size | None,
) -> None:
    """Leaves in `harness.fenced` the buffers whose far margins can be searched for writes."""
    device, launch = harness.device, declaration.launch
    kernel = harness.kernel(declaration, pixel)
    pictures = [p.name for p in declaration.parameters if p.kind == "picture"]
    source, destination = declaration.argument("source"), declaration.argument("destination")
    formats = {
        argument.name: format_for(declaration, argument, pixel)
        for argument, _ in declaration.arguments
        if argument in (source, destination) or argument.name in pictures
    }
    is_whole = launch.depends_on_launch_shape
    nbytes = size.area * max(each.device_bytes for each in formats.values())
    if not output and (is_whole or nbytes > device.capacity.allocation_bytes // 2):
        size = Size(size.width, min(size.height, -(-_STAND_IN_PIXELS // size.width)))

    def blank(name: str) -> Surface:
        own = output if output and name == destination.name else size
        # With one fill for all, a band copied onto another would leave no trace.
        fill = FILLS[name == destination.name]
        block = _guarded(device, own, formats[name]) or _banded(harness, name, own, formats[name], fill)
        return Surface(own.rect, formats[name], block)

    surfaces = {name: blank(name) for name in formats}
    call = FilterCall(declaration, values, surfaces[source.name], {n: surfaces[n] for n in pictures}, output)
    arguments = call.arguments(device, surfaces[destination.name].block, lambda _, surface: surface.block)
    harness.samples_groups = not is_whole
    harness.launch(kernel, call, arguments)


def _guarded(device: Device, size: Size, pixel: PixelFormat) -> Block | None:
    """Host memory where even a read beyond the margins is fatal. It lasts as long as the process."""
    if sys.platform == "win32" or not device.on_host:
        return None
    inner, margin = size.area * pixel.device_bytes, margin_for(size, pixel)
    libc, address, length = ctypes.CDLL(None), ctypes.c_void_p, ctypes.c_size_t
    libc.mmap.restype = ctypes.c_ssize_t
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
    start = libc.mmap(None, length(inner + 2 * (margin + _GUARD_BYTES)), 0, flags, -1, length(0))
    access = mmap.PROT_READ | mmap.PROT_WRITE
    if start == -1 or libc.mprotect(address(start + _GUARD_BYTES), length(inner + 2 * margin), access):
        return None
    host = (ctypes.c_char * inner).from_address(start + _GUARD_BYTES + margin)
    usage = cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR
    return device.pool.adopt(cl.Buffer(device.context, usage, hostbuf=memoryview(host)))


def _banded(harness: Harness, name: str, size: Size, pixel: PixelFormat, fill: int) -> Block:
    """With a filled band beyond each margin, wide enough that the sampled rows do not step over it."""
    device, inner = harness.device, size.area * pixel.device_bytes
    band = min(inner // 8 // _MIB + 1, 16) * _MIB
    margin = margin_for(size, pixel) + band
    fenced = Fenced(name, size.rect, pixel, device.buffer(inner + 2 * margin), margin, fill)
    fill_bytes(device, fenced.whole, 0)
    for start in (0, inner + 2 * margin - band):
        fill_bytes(device, fenced.whole, fill, start, band)
    harness.fenced.append(fenced)
    return fenced.inside(device)
