"""A frame's planes on the device, as the kernels that include yuv.h read them."""

from __future__ import annotations

from typing import Any

import numpy.typing as npt

from viewer.base.geometry import Size
from viewer.picture.yuv import YuvFrame
from viewer.runtime import transfer
from viewer.runtime.device import Argument, Device, ints
from viewer.runtime.drivers.opencl import cl
from viewer.runtime.memory import Block


def launch_rows(device: Device, kernel: cl.Kernel, size: Size, *arguments: Argument) -> None:
    """Launch a kernel that loops with yuv.h's FOR_EACH_RUN_BY_ROWS."""
    if device.run_width == 1:
        device.launch_runs(kernel, size, *arguments, group=(64, 4))
    else:
        device.launch(kernel, (-(-size.height // 8),), (1,), *arguments)


class DevicePlanes:
    """Each plane is uploaded when a kernel first needs it, then unpacked or deinterlaced if it is to be."""

    def __init__(self, device: Device, frame: YuvFrame) -> None:
        self.device = device
        self.frame = frame
        self._blocks: dict[int, Block] = {}

    def element_bytes(self, component: int) -> int:
        """The bytes from one sample of a component to the next: an element, in yuv.h."""
        layout = self.frame.layout
        return layout.components[component].step * layout.sample_bytes

    def arguments(self, component: int, *, keep_spare_bits: bool = False) -> tuple[Block, bytes]:
        """The kernel arguments that yuv.h's `component_in` takes."""
        frame, layout = self.frame, self.frame.layout
        index, offset, step = layout.components[component]
        if index not in self._blocks:
            prepare = self._unpacked if layout.packed_samples else self._deinterlaced
            self._blocks[index] = prepare(index)
        pitch = frame.stored_size.width if layout.packed_samples else frame.planes[index].shape[1] // step
        sample_bits, spare_bits = 8 * layout.sample_bytes, 0 if keep_spare_bits else layout.spare_bits
        mask = (1 << sample_bits - spare_bits) - 1
        return self._blocks[index], ints(pitch, offset * sample_bits + spare_bits, mask, 0)

    def _uploaded(self, plane: npt.NDArray[Any]) -> Block:
        self.device.host_bytes += plane.nbytes
        return transfer.upload_bytes(self.device, plane, borrow=True)

    def _unpacked(self, index: int) -> Block:
        device, plane, size = self.device, self.frame.planes[index], self.frame.stored_size
        kernel, result = device.kernel("yuv/bayer.cl", "unpack_mipi", BYTES=2), device.buffer(2 * size.area)
        halvings = self.frame.layout.packed_samples.bit_length() - 1
        launch_rows(
            device, kernel, size, self._uploaded(plane), plane.shape[1], result, ints(*size), halvings
        )
        return result

    def _deinterlaced(self, index: int) -> Block:
        """The plane as it is, unless the frame is to be deinterlaced."""
        device, frame, layout, plane = self.device, self.frame, self.frame.layout, self.frame.planes[index]
        if frame.previous is None or (rows := layout.plane_sizes(frame.stored_size)[index].height) < 2:
            return self._uploaded(plane)
        size = Size(plane.shape[1], rows)
        has_previous = [(p.shape, p.dtype) for p in frame.previous] == [
            (p.shape, p.dtype) for p in frame.planes
        ]
        kernel = device.kernel("yuv/yuv_deinterlace.cl", "yuv_deinterlace", BYTES=layout.sample_bytes)
        now, result, top = self._uploaded(plane), device.buffer(plane.nbytes), (1 << layout.bits) - 1
        launch_rows(
            device,
            kernel,
            size,
            now,
            self._uploaded(frame.previous[index]) if has_previous else now,
            ints(size.width, layout.spare_bits, top, 0),
            result,
            ints(*size),
            frame.first_field == "bottom",
            has_previous,
            float(top),
        )
        return result
