"""The display transform, from resampled pixels to the screen's."""

from __future__ import annotations

import struct
from typing import NamedTuple

from viewer.editing.view import Look, Placement
from viewer.picture.colour import SRGB, ColourSpace
from viewer.picture.icc import Table, srgb_table
from viewer.picture.pixels import within_float32
from viewer.runtime import transfer
from viewer.runtime.device import Device
from viewer.runtime.drivers.opencl import cl
from viewer.runtime.memory import Block
from viewer.runtime.surface import Surface

_MODES = {"split": 1, "difference": 2}
_JOB = struct.Struct("=8f15i4x")
_GAMMA = 2.2
_SQUARE_PT = 8
_GRID_FROM_ZOOM = 12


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

    def kernel(self, device: Device, *, to_image: bool) -> cl.Kernel:
        return device.kernel(
            "present.cl",
            "present",
            SRC_CHANNELS=self.surface.format.channels,
            SRC_BITS=8 * self.surface.format.sample_bytes,
            IMAGE=to_image,
            TO_SRGB=self.colour_space.is_linear,
            PROFILE=self._profile_table is not None,
        )

    def write(self, device: Device, destination: cl.Image | cl.Buffer | Block) -> None:
        """Write the visible pixels as RGBA8, bottom row first: in an image's corner, or packed."""
        look, table, surface, visible = self.look, self._profile_table, self.surface, self.placement.visible
        grid = self.placement.grid_from_viewport
        first_x, first_y = grid((visible.x + 0.5, visible.y + 0.5))
        black, white = self.value_range
        # A stop doubles the light, which is less than doubling a value that is on a curve.
        gain = 2 ** (look.exposure_stops / (1 if self.colour_space.is_linear else _GAMMA)) / (
            (white - black) or 1e-30
        )
        size, side = visible.size, 0 if table is None else len(table)
        job = _JOB.pack(
            *(grid.xx, grid.yy, first_x - surface.rect.x, first_y - surface.rect.y),
            *(within_float32(gain), within_float32(-black * gain), look.difference_gain, 0),
            *self._checkerboard_and_grid(),
            *(1, side, side**2, side),
            *surface.size,
            *size,
            _MODES.get(look.comparison, 0) if self.other else 0,
            round(look.split * self.placement.viewport.width) - visible.x,
            "RGBA".index(look.channel) if look.channel else -1,
        )
        profile = surface if table is None else transfer.constant(device, table)
        kernel = self.kernel(device, to_image=isinstance(destination, cl.Image))
        device.launch_runs(kernel, size, surface, self.other or surface, profile, destination, job)

    @property
    def _profile_table(self) -> Table | None:
        """The table that takes stored values to sRGB, or None if the values need no table."""
        space = self.colour_space
        return srgb_table(space.icc) if space.icc and not space.is_linear else None

    def _checkerboard_and_grid(self) -> tuple[int, int, int, int]:
        visible, picture = self.placement.visible, self.placement.picture
        square_px = round(_SQUARE_PT * self.point_px)
        period_px = 2 * square_px or 1
        has_grid = 0 < _GRID_FROM_ZOOM * self.point_px <= self.placement.zoom
        return ((visible.x - picture.x) % period_px, (visible.y - picture.y) % period_px, square_px, has_grid)
