"""The largest buffers, images and tiles that a device is given."""

from __future__ import annotations

from dataclasses import dataclass

from viewer.base.geometry import Size
from viewer.runtime.drivers.opencl import cl, is_gpu, is_integrated

_MIB = 1 << 20


@dataclass(frozen=True)
class Capacity:
    """How large things may be on a device."""

    allocation_bytes: int
    image_side: int
    tile_pixels: int
    """The most that one step of work takes on, with room for 32 bytes of scratch to a pixel."""
    resident_bytes: int
    """The largest picture that a window keeps whole."""

    @classmethod
    def of(cls, device: cl.Device) -> Capacity:
        # Kernels index with int.
        allocation_bytes = min(device.max_mem_alloc_size, 2**31 - _MIB)
        side = min(device.image2d_max_width, device.image2d_max_height) if device.image_support else 16384
        resident_bytes = min(
            allocation_bytes, device.global_mem_size // 12, (1024 if is_gpu(device) else 512) * _MIB
        )
        tile_pixels = min(allocation_bytes // 32, 2**25)
        if is_gpu(device):
            # Windows resets a GPU that spends 2 s on a launch, and a laptop's has 1% of a large card's speed.
            tile_pixels = min(tile_pixels, 2**23 if is_integrated(device) else device.max_compute_units << 21)
        return cls(allocation_bytes, side, tile_pixels, resident_bytes)

    def fits_tile(self, size: Size) -> bool:
        return size.area <= self.tile_pixels and max(size) <= self.image_side
