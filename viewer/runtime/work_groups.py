"""How large a work-group may be. The device has limits, and each built kernel may have a lower one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from viewer.runtime.drivers.opencl import cl

# Drivers keep a little local memory for themselves, and kernels pad their arrays.
_RESERVED_LOCAL_BYTES = 256


@dataclass(frozen=True)
class GroupLimits:
    """A device's limits on a work-group."""

    device: cl.Device
    items: int
    sides: tuple[int, ...]
    """The most work-items along each dimension."""
    local_bytes: int

    @classmethod
    def of(cls, device: cl.Device) -> GroupLimits:
        sides = tuple(device.max_work_item_sizes)
        return cls(device, device.max_work_group_size, sides, device.local_mem_size)

    def items_for(self, kernel: cl.Kernel) -> int:
        """The most work-items in a group of `kernel`. pyopencl asks the driver only once for each kernel."""
        allowed = kernel.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, self.device)
        return min(allowed, self.items)

    def fit(self, kernel: cl.Kernel, width: int, height: int) -> tuple[int, int]:
        """A group of this shape, made lower and then narrower until `kernel` can run in it."""
        items = self.items_for(kernel)
        width = min(width, items, self.sides[0])
        return width, min(height, items // width, self.sides[1])

    def widest_row(self, wanted: int, local_bytes_each: int = 0) -> int:
        """The width, a power of two up to `wanted`, of the widest group of one row that the device allows."""
        by_memory = (self.local_bytes - _RESERVED_LOCAL_BYTES) // max(local_bytes_each, 1)
        return _power_of_two_within(min(wanted, self.items, self.sides[0], by_memory))

    def build_to_fit(self, build: Callable[[int], cl.Kernel], width: int) -> tuple[cl.Kernel, int]:
        """A kernel whose group's width is compiled in, and that width: `width`, or a lower power of two.

        Only a built kernel tells its limit, so `build` is called again while its width is over that limit.
        """
        while (allowed := self.items_for(kernel := build(width))) < width:
            width = _power_of_two_within(allowed)
        return kernel, width


def _power_of_two_within(count: int) -> int:
    return 1 << max(count.bit_length() - 1, 0)
