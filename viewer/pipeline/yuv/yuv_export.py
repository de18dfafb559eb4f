"""Makes YUV frames on the device, laid out as a file wants them, and brings each back in one piece."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from viewer.base.geometry import Rect, Size
from viewer.editing.plane_move import PlaneMove
from viewer.picture.pixels import PixelFormat
from viewer.picture.yuv import YuvFrame, YuvLayout
from viewer.pipeline.source import Source
from viewer.pipeline.yuv.planes import DevicePlanes, launch_rows
from viewer.runtime import transfer
from viewer.runtime.device import Device, floats, ints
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
    surface, scale = target.new_surface(), 1 / pixel.full_scale
    rows = [floats(*row * (scale, scale, scale, 1)) for row in blank.colour.codes_from_rgb(layout.bits)]

    def launch(name: str, component: int, *arguments: bytes) -> None:
        count, top = target.count(component), float((1 << layout.bits) - 1)
        kernel = device.kernel("yuv/yuv_from_rgb.cl", name, None, **defines)
        launch_rows(
            device, kernel, count, picture, ints(*source.size), surface, ints(*count), top, *arguments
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
    return target.download(surface)


class PlaneMover:
    """Gives `blank` the samples of frames of one `source` layout. `move` must fit the layout of `blank`."""

    def __init__(self, device: Device, source: YuvLayout, move: PlaneMove, blank: YuvFrame) -> None:
        self._device, self._target, layout = device, _Target(device, blank), blank.layout
        self._keep_spare_bits = source.spare_bits == layout.spare_bits
        self._launches: list[tuple[Callable[..., None], tuple[bytes, ...]]] = []
        for component in range(len(layout.components)):
            origin, steps, halvings = move.walk(source.block_of(component), layout.block_of(component))
            count, filled = self._target.count(component), layout.size_of(component, move.size)
            place = self._target.place(component, keep_spare_bits=self._keep_spare_bits)
            constants = place, *(ints(*vector) for vector in (count, origin, steps))
            defines = {
                "SRC_BYTES": source.components[component].step * source.sample_bytes,
                "DST_BYTES": layout.sample_bytes,
            }
            is_plain_turn = move.swaps_axes and count == filled and not any(halvings)
            if is_plain_turn and device.run_width > 1 and min(count) >= _SQUARE_SIDE:
                kernel = device.kernel("yuv/yuv_move.cl", "yuv_turn", None, **defines)
                grid = count.divided(_BLOCK_SIDE, _BLOCK_SIDE)
                self._launches.append((partial(device.launch, kernel, grid, (1, 1)), constants))
            else:
                kernel = device.kernel("yuv/yuv_move.cl", "yuv_move", None, **defines)
                self._launches.append(
                    (
                        partial(launch_rows, device, kernel, count),
                        (*constants, ints(*filled), ints(*halvings)),
                    )
                )

    def moved(self, frame: YuvFrame) -> YuvFrame:
        planes, surface = DevicePlanes(self._device, frame), self._target.new_surface()
        for component, (launch, constants) in enumerate(self._launches):
            launch(*planes.arguments(component, keep_spare_bits=self._keep_spare_bits), surface, *constants)
        return self._target.download(surface)


def moved(device: Device, frame: YuvFrame, move: PlaneMove, blank: YuvFrame) -> YuvFrame:
    """`blank`, with the samples of a lone `frame`."""
    return PlaneMover(device, frame.layout, move, blank).moved(frame)


class _Target:
    """Where a frame's planes lie, end to end in one buffer."""

    def __init__(self, device: Device, blank: YuvFrame) -> None:
        self._device = device
        self._blank = blank
        self._plane_sizes = blank.layout.plane_sizes(blank.stored_size)
        self._all_bytes = Rect(0, 0, blank.layout.frame_bytes(blank.stored_size), 1)

    def new_surface(self) -> Surface:
        return self._device.surface(self._all_bytes, PixelFormat(1, "uint8"))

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

    def download(self, surface: Surface) -> YuvFrame:
        data = transfer.download(self._device, surface, consume=True).ravel()
        return replace(self._blank, planes=self._blank.layout.split(data, self._blank.stored_size))
