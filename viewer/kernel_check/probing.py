"""Finds out whether a buffer kernel stays within its margins on a large picture, at little cost.

An index that is wrong by a factor strays further the larger the picture, so a small picture proves nothing.
Here the buffers are blank and have their real size, and only a few work-groups run.
A stray may end the process.
"""

from __future__ import annotations

import ctypes
import itertools
import mmap
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from viewer.filters.binding.call import FilterCall
from viewer.filters.binding.fences import Extent, Fenced, fill_bytes
from viewer.filters.binding.forms import Forms
from viewer.filters.binding.launching import Piece, Span
from viewer.filters.binding.memory import Allocator
from viewer.filters.declaration import Declaration
from viewer.filters.inference.launch_shape import Launch
from viewer.kernel_check.conditions import FILLS, Conditions
from viewer.runtime.device import Argument, Device
from viewer.runtime.drivers.opencl import cl

# As far as an int can index the widest element.
_GUARD_BYTES = 16 << 31
_MIB = 1 << 20
_SAMPLED_ROWS = 32


@dataclass
class Probe(Conditions):
    """Leaves in `fenced` the buffers whose far margins can be searched for writes."""

    def planes(self, call: FilterCall, forms: Forms) -> int:
        return 1  # Every plane has the same addresses.

    def allocator(self, declaration: Declaration) -> Allocator:
        return _Guarding(self)

    def launch(
        self, index: int, kernel: cl.Kernel, pieces: Sequence[Piece], arguments: Sequence[Argument]
    ) -> None:
        each = self._declaration.passes[index]
        if index not in self.pieces:  # Every repeat has the same addresses.
            is_whole = each.launch.depends_on_launch_shape or each.setting.launch
            super().launch(
                index, kernel, pieces if is_whole else list(_sampled(pieces, each.launch)), arguments
            )


class _Guarding(Allocator):
    is_blank = True

    def __init__(self, probe: Probe) -> None:
        super().__init__(probe.device)
        self._probe = probe

    def buffer(self, extent: Extent, *, is_destination: bool = False) -> Fenced:
        # With one fill for all, a band copied onto another would leave no trace.
        if not (fenced := _guarded(self.device, extent)):
            fenced = _banded(self.device, extent, FILLS[is_destination])
            self._probe.fenced.append(fenced)
        return fenced


def _sampled(pieces: Sequence[Piece], launch: Launch) -> Iterator[Piece]:
    """A few work-groups from the first row to the last, at both sides. The kernel must not see its launch."""
    for piece in pieces:
        if launch.grid in ("rows", "columns"):  # One of these work-items does as much as a group of others.
            piece = tuple(span._replace(group=1) for span in piece)
        rows_axis = 1 if launch.grid == "pixels" else 0
        yield from itertools.product(
            *(_spread(span, _SAMPLED_ROWS if axis == rows_axis else 1) for axis, span in enumerate(piece))
        )


def _spread(span: Span, gaps: int) -> list[Span]:
    last = span.items // span.group - 1
    indices = sorted({last * step // gaps for step in range(gaps + 1)})
    return [Span(span.offset + index * span.group, span.group, span.group) for index in indices]


def _guarded(device: Device, extent: Extent) -> Fenced | None:
    """Host memory where even a read beyond the margins is fatal. It lasts as long as the process."""
    if sys.platform == "win32" or not device.on_host:
        return None
    inner, margin = extent.nbytes, extent.margin_bytes
    libc, address, length = ctypes.CDLL(None), ctypes.c_void_p, ctypes.c_size_t
    libc.mmap.restype = ctypes.c_ssize_t
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
    start = libc.mmap(None, length(inner + 2 * (margin + _GUARD_BYTES)), 0, flags, -1, length(0))
    access = mmap.PROT_READ | mmap.PROT_WRITE
    if start == -1 or libc.mprotect(address(start + _GUARD_BYTES), length(inner + 2 * margin), access):
        return None
    host = (ctypes.c_char * inner).from_address(start + _GUARD_BYTES + margin)
    usage = cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR
    block = device.pool.adopt(cl.Buffer(device.context, usage, hostbuf=memoryview(host)))
    return Fenced(extent, block, block)


def _banded(device: Device, extent: Extent, fill: int) -> Fenced:
    """With a filled band beyond each margin, wide enough that the sampled rows do not step over the band."""
    band = min(extent.nbytes // 8 // _MIB + 1, 16) * _MIB
    margin = extent.margin_bytes + band
    whole = device.buffer(extent.nbytes + 2 * margin)
    fill_bytes(device, whole, 0)
    for start in (0, extent.nbytes + 2 * margin - band):
        fill_bytes(device, whole, fill, start, band)
    return Fenced(extent, whole.part(margin, extent.nbytes), whole, margin, fill)
