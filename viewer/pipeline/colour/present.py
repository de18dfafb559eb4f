"""The display transform, from resampled pixels to the screen's."""

from __future__ import annotations

import struct
from typing import NamedTuple

from viewer.editing.view import Look, Placement
from viewer.picture.colour import SRGB, ColourSpace
from viewer.picture.pixels import within_float32
from viewer.pipeline.colour.display import Display
from viewer.runtime.device import Device
from viewer.runtime.drivers.opencl import cl
from viewer.runtime.memory import Block
from viewer.runtime.surface import Surface

_MODES = {"split": 1, "difference": 2}
_JOB = struct.Struct("=4f10ifif24s4x")
_SQUARE_PT = 8
_GRID_FROM_ZOOM = 12


class _SetUp(NamedTuple):
    key: object
    kernel: cl.Kernel
    tables: tuple[Block, Block]
    settings: bytes


class Presentation(NamedTuple):
    """The inputs of the display transform, for the part of a picture that a viewport shows."""

    surface: Surface
    """The resampled pixels of `placement.visible_grid`."""
    other: Surface | None
    """The picture that `surface` is compared with, in the same rectangle and format."""
    placement: Placement
    look: Look
    colour_space: ColourSpace = SRGB
    value_range: tuple[float, float] = (0.0, 1.0)
    """The values shown as black and white, with full scale at 1."""
    point_px: float = 0.0
    """Real pixels to a point, which sizes the checkerboard and the grid. At 0 there is neither."""
    no_data: float | None = None
    """The value that marks a pixel as missing, with full scale at 1."""

    def kernel(self, device: Device, *, to_image: bool) -> cl.Kernel:
        return self._set_up(device, to_image).kernel

    def write(self, device: Device, destination: cl.Image | cl.Buffer | Block) -> None:
        """Write the visible pixels as RGBA8, bottom row first: in an image's corner, or packed."""
        _, kernel, tables, settings = self._set_up(device, isinstance(destination, cl.Image))
        look, surface, visible = self.look, self.surface, self.placement.visible
        grid = self.placement.grid_from_viewport
        first_x, first_y = grid((visible.x + 0.5, visible.y + 0.5))
        job = _JOB.pack(
            *(grid.xx, grid.yy, first_x - surface.rect.x, first_y - surface.rect.y),
            *self._checkerboard_and_grid(),
            *surface.size,
            *visible.size,
            _MODES.get(look.comparison, 0) if self.other else 0,
            round(look.split * self.placement.viewport.width) - visible.x,
            look.difference_gain,
            look.shows_clipping,
            within_float32(self.value_range[1]) if surface.format.is_float else surface.format.full_scale,
            settings,
        )
        device.launch_runs(kernel, visible.size, surface, self.other or surface, *tables, destination, job)

    def _set_up(self, device: Device, to_image: bool) -> _SetUp:
        """The last is kept, since a picture in motion has the same in every frame."""
        look, kept = self.look, device.attached(_SetUp, dict[bool, _SetUp])
        display = Display(
            self.surface.format,
            self.colour_space,
            self.value_range,
            look.colormap,
            self.no_data,
            look.exposure_stops,
            look.channel,
            look.monitor,
        )
        key = display, self.colour_space.is_tagged  # Colour spaces are equal whether or not they are tagged.
        if to_image not in kept or kept[to_image].key != key:
            kernel = device.kernel("colour/present.cl", "present", None, IMAGE=to_image, **display.defines)
            kept[to_image] = _SetUp(key, kernel, display.tables(device), display.settings)
        return kept[to_image]

    def _checkerboard_and_grid(self) -> tuple[int, int, int, int]:
        visible, picture = self.placement.visible, self.placement.picture
        square_px = round(_SQUARE_PT * self.point_px)
        period_px = 2 * square_px or 1
        has_grid = 0 < _GRID_FROM_ZOOM * self.point_px <= self.placement.zoom
        return ((visible.x - picture.x) % period_px, (visible.y - picture.y) % period_px, square_px, has_grid)
