"""Makes YUV frames on the device, laid out as a file wants them, and brings each back in one piece."""

from __future__ import annotations

import math
from dataclasses import replace

from viewer.base.geometry import Rect, Size
from viewer.editing.plane_move import PlaneMove
from viewer.picture.pixels import PixelFormat
from viewer.picture.yuv import YuvFrame
from viewer.pipeline.planes import DevicePlanes, launch_rows
from viewer.pipeline.source import Source
from viewer.runtime import transfer
from viewer.runtime.device import Argument, Device, floats, ints
from viewer.runtime.surface import Surface

# yuv_turn transposes squares of samples, a block of them to each work-item.
_SQUARE_SIDE = 16
_BLOCK_SIDE = 128


def from_picture(source: Source, blank: YuvFrame) -> YuvFrame:
    """`blank`, with planes made from `source`. A larger `blank` repeats the last row and column."""
    device, pixel, layout = source.device, source.format, blank.layout
    defines = {"CHANNELS": pixel.channels, "BITS": 8 * pixel.sample_bytes, "DST_BYTES": layout.sample_bytes}
    defines["KEEPS_ALPHA"] = int(layout.has_alpha)
    picture, target = source.read_exactly(source.size.rect), _Target(device, blank)
    scale = 1 / pixel.full_scale
    rows = [floats(*row * (scale, scale, scale, 1)) for row in blank.colour.codes_from_rgb(layout.bits)]

    def launch(name: str, component: int, *arguments: bytes) -> None:
        count, top = target.count(component), float((1 << layout.bits) - 1)
        kernel = device.kernel("yuv_from_rgb.cl", name, None, **defines)
        launch_rows(
            device, kernel, count, picture, ints(*source.size), target.surface, ints(*count), top, *arguments
        )

    launch("luma_from_rgb", 0, target.place(0), rows[0])
    if layout.has_alpha:
        launch("alpha_from_rgb", 3, target.place(3))
    if not layout.is_grey:
        block, (site_x, site_y) = layout.block, blank.colour.siting
        x, y = (site_x - 0.5) * (block.width - 1), (site_y - 0.5) * (block.height - 1)
        taps = ints(math.floor(x), math.floor(y), math.ceil(x + block.width), math.ceil(y + block.height))
        launch(
            "chroma_from_rgb",
            1,
            target.place(1),
            rows[1],
            target.place(2),
            rows[2],
            ints(*block),
            floats(x, y),
            taps,
        )
    return target.download()


def moved(device: Device, frame: YuvFrame, move: PlaneMove, blank: YuvFrame) -> YuvFrame:
    """`blank`, with the samples of `frame`. `move` must fit the layout of `blank`."""
    planes, target, layout = DevicePlanes(device, frame), _Target(device, blank), blank.layout
    keep_spare_bits = frame.layout.spare_bits == layout.spare_bits
    for component in range(len(layout.components)):
        origin, steps, halvings = move.walk(frame.layout.block_of(component), layout.block_of(component))
        count, filled = target.count(component), layout.size_of(component, move.size)
        arguments: tuple[Argument, ...] = (
            *planes.arguments(component, keep_spare_bits=keep_spare_bits),
            target.surface,
            target.place(component, keep_spare_bits=keep_spare_bits),
            *(ints(*vector) for vector in (count, origin, steps)),
        )
        defines = {"SRC_BYTES": planes.element_bytes(component), "DST_BYTES": layout.sample_bytes}
        is_plain_turn = move.swaps_axes and count == filled and not any(halvings)
        if is_plain_turn and device.run_width > 1 and min(count) >= _SQUARE_SIDE:
            kernel = device.kernel("yuv_move.cl", "yuv_turn", None, **defines)
            device.launch(kernel, [-(-side // _BLOCK_SIDE) for side in count], (1, 1), *arguments)
        else:
            kernel = device.kernel("yuv_move.cl", "yuv_move", None, **defines)
            launch_rows(device, kernel, count, *arguments, ints(*filled), ints(*halvings))
    return target.download()


class _Target:
    """A frame's planes, end to end in one buffer."""

    def __init__(self, device: Device, blank: YuvFrame) -> None:
        self._device = device
        self._blank = blank
        self._plane_sizes = blank.layout.plane_sizes(blank.stored_size)
        all_bytes = Rect(0, 0, blank.layout.frame_bytes(blank.stored_size), 1)
        self.surface: Surface = device.surface(all_bytes, PixelFormat(1, "uint8"))

    def count(self, component: int) -> Size:
        """A component's samples across and down, with the spare luma that ends a packed row of odd width."""
        plane, _, step = self._blank.layout.components[component]
        return Size(self._plane_sizes[plane].width // step, self._plane_sizes[plane].height)

    def place(self, component: int, *, keep_spare_bits: bool = False) -> bytes:
        """Where a component goes in the buffer: the `place` of yuv.h's store_samples."""
        layout = self._blank.layout
        plane, offset, step = layout.components[component]
        first = sum(size.area for size in self._plane_sizes[:plane]) + offset
        return ints(first, step, self._plane_sizes[plane].width, 0 if keep_spare_bits else layout.spare_bits)

    def download(self) -> YuvFrame:
        data = transfer.download(self._device, self.surface, consume=True).ravel()
        return replace(self._blank, planes=self._blank.layout.split(data, self._blank.stored_size))
