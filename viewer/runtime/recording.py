"""A list of launches that can be enqueued again on other buffers, as a graphics API's command buffer can."""

from __future__ import annotations

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from viewer.runtime.drivers.opencl import cl
from viewer.runtime.memory import Allocation, Block

_MOST_LAUNCHES = 32

Launch = tuple[cl.Kernel, tuple[int, ...], tuple[int, ...] | None, tuple[int, ...] | None]
"""A kernel, with its grid, work-group and offset."""


class Slot(int):
    """Stands for a buffer that each replay supplies anew. The value is the buffer's place among the slots."""


class Recording:
    """What one thread has asked of a device. See `Device.recording` and `Device.replay`.

    A buffer that is neither an input nor leased meanwhile is a table, which all replays share.
    """

    def __init__(self) -> None:
        self.launches: list[tuple[Launch, list[Any]]] = []
        """Each with its arguments."""
        self.slot_bytes: list[int | None] = []
        """The size of the buffer to lease for each slot, or None for an input."""
        self.is_complete = True
        """False after any command but a launch: a read-back may have steered the launches that followed."""
        # Weak, so that no picture's memory is kept alive. A buffer that is leased twice keeps its slot.
        self._slots: WeakKeyDictionary[Allocation, Slot] = WeakKeyDictionary()

    def add_input(self, block: Block) -> None:
        self._add_slot(block, None)

    def add_lease(self, block: Block) -> None:
        if block.allocation not in self._slots:
            self._add_slot(block, block.allocation.nbytes)

    def add_launch(self, launch: Launch, arguments: list[Any]) -> None:
        self.is_complete &= len(self.launches) < _MOST_LAUNCHES and all(map(_can_repeat, arguments))
        if self.is_complete:
            slotted = [self.slot_of(each) if isinstance(each, Block) else each for each in arguments]
            self.launches.append((launch, slotted))

    def slot_of(self, block: Block) -> Slot | Block:
        """The slot that stands for `block`. A table stands for itself."""
        return self._slots.get(block.allocation, block)

    def _add_slot(self, block: Block, nbytes: int | None) -> None:
        self._slots[block.allocation] = Slot(len(self.slot_bytes))
        self.slot_bytes.append(nbytes)


def _can_repeat(argument: object) -> bool:
    if isinstance(argument, Block):
        return isinstance(argument.memory, cl.Buffer)
    return isinstance(argument, int | float | bytes | np.generic | None)
