"""The conditions under which the checker runs a kernel. A sound kernel cannot tell them from ordinary use."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import numpy.typing as npt

from viewer.filters.binding.call import FilterCall
from viewer.filters.binding.fences import Extent, Fenced
from viewer.filters.binding.form import in_floats
from viewer.filters.binding.forms import Forms
from viewer.filters.binding.harness import Harness
from viewer.filters.binding.held import Held
from viewer.filters.binding.launching import Piece
from viewer.filters.binding.memory import Allocator, Memory
from viewer.filters.declaration import Declaration
from viewer.runtime.device import Argument, Device
from viewer.runtime.drivers.opencl import cl, enqueue_copy
from viewer.runtime.memory import Block
from viewer.runtime.stopwatch import Stopwatch

FILLS = 0xA5, 0x5A
"""As floats, the first is all but 0 and the second is huge, and neither is NaN."""

REPORT_STRAYS = "#define REPORT_STRAYS\n"
"""A preamble with which writes outside an image are printed."""

Limiter = Callable[[str], contextlib.AbstractContextManager[object]]
"""Entered for each of the user's own launches, with the words that name it."""


@dataclass
class Conditions(Harness):
    """Use `dataclasses.replace` for each run: what a run records is not copied."""

    device: Device
    margin_fill: int = 0
    destination_fill: int = 0
    is_shuffled: bool = False
    writes_floats: bool = False
    """An image kernel is given a float destination, which hides no NaN."""
    extra_margin_bytes: int = 0
    preamble: str = ""
    limiter: Limiter = lambda subject: contextlib.nullcontext()
    checks_scratch: bool = False
    fenced: list[Fenced] = field(default_factory=list, init=False)
    """Every buffer with filled margins."""
    watches: dict[int, Stopwatch] = field(default_factory=dict, init=False)
    """The time of each pass's own launches, by its index."""
    pieces: dict[int, Sequence[Piece]] = field(default_factory=dict, init=False)
    not_finite: dict[str, int] = field(default_factory=dict, init=False)
    """With `checks_scratch`: a count of NaN and infinity for each buffer, under the words that report it."""

    def run_passes(self, call: FilterCall) -> tuple[Forms, list[Held]]:
        self._declaration = call.declaration
        return super().run_passes(call)

    def forms(self, call: FilterCall) -> Forms:
        forms = super().forms(call)
        forms.result = in_floats(forms.result) if self.writes_floats else forms.result
        return forms

    def allocator(self, declaration: Declaration) -> Allocator:
        return _Recording(self)

    def launch(
        self, index: int, kernel: cl.Kernel, pieces: Sequence[Piece], arguments: Sequence[Argument]
    ) -> None:
        self.pieces[index] = pieces
        passes = self._declaration.passes
        subject = "it" if len(passes) == 1 else f"its pass {index + 1}, {passes[index].kernel},"
        with self.limiter(subject), self.device.timing(self.watches.setdefault(index, Stopwatch())):
            super().launch(index, kernel, pieces, arguments)

    def after_pass(self, index: int, plane: int, memory: Memory) -> None:
        each = self._declaration.passes[index]
        for argument, role, name in each.bindings if self.checks_scratch else ():
            held = memory.held.get((name, None))
            is_floats = argument.samples is not None and argument.samples[0] == "float"
            if role == "scratch" and argument.is_writable and is_floats and held and held.fenced:
                is_bad = ~np.isfinite(
                    read_bytes(self.device, held.block, held.fenced.extent.nbytes).view(np.float32)
                )
                if is_bad.any() and not self.not_finite:
                    first = int(is_bad.argmax()) * 4 // argument.nbytes
                    what = f"pass {index + 1}, {each.kernel}, leaves NaN or infinity in {name}[{first}]"
                    self.not_finite[what] = int(is_bad.sum())


class _Recording(Allocator):
    def __init__(self, conditions: Conditions) -> None:
        super().__init__(conditions.device)
        self.destination_fill, self._conditions = conditions.destination_fill, conditions

    def buffer(self, extent: Extent, *, is_destination: bool = False) -> Fenced:
        conditions = self._conditions
        # With the destination's fill, a margin copied onto the destination's margin would leave no trace.
        fill = conditions.margin_fill and conditions.margin_fill ^ (0 if is_destination else 0x0F)
        fenced = Fenced.new(self.device, extent, fill, conditions.extra_margin_bytes)
        if fill:
            conditions.fenced.append(fenced)
        return fenced


def read_bytes(device: Device, block: Block, nbytes: int, start: int = 0) -> npt.NDArray[np.uint8]:
    data = np.empty(nbytes, np.uint8)
    enqueue_copy(device.queue, data, block.memory, src_offset=start)
    return data


def overwritten(device: Device, fenced: Fenced, allowed_bytes: int = 0) -> npt.NDArray[np.intp]:
    """The indices, negative or past the end, of the elements in the margins that have been written.

    The `allowed_bytes` next to the picture are passed over.
    """
    indices, nbytes, extent = [], fenced.margin_bytes - allowed_bytes, fenced.extent
    for start in (-fenced.margin_bytes, extent.nbytes + allowed_bytes) if nbytes > 0 else ():
        margin = read_bytes(device, fenced.whole, nbytes, fenced.margin_bytes + start)
        indices.append((np.flatnonzero(margin != fenced.fill) + start) // extent.element_bytes)
    return np.concatenate(indices) if indices else np.empty(0, np.intp)
