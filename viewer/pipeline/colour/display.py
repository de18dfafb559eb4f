"""How values become the colours that are shown: the part of the display transform that exports share."""

from __future__ import annotations

import math
import struct
from typing import NamedTuple

import numpy as np

from viewer.base.geometry import Rect
from viewer.editing.view import Channel
from viewer.picture.colormap import colormap_table
from viewer.picture.colour import LINEAR, SRGB, ColourSpace
from viewer.picture.colour_steps import ColourTransform
from viewer.picture.colour_transform import transform_between
from viewer.picture.pixels import PixelFormat, within_float32
from viewer.pipeline.source import Derived, Source
from viewer.runtime import transfer
from viewer.runtime.convert import transform_tables
from viewer.runtime.device import Device
from viewer.runtime.memory import Block
from viewer.runtime.surface import Surface

_SETTINGS = struct.Struct("=4f2i")
_GAMMA = 2.2


def exposure_gain(stops: float) -> float:
    """A stop doubles the light, which is less than doubling a value that is on a curve."""
    return math.exp2(stops / _GAMMA)


class Display(NamedTuple):
    """The inputs of kernels/colour/display.h."""

    format: PixelFormat
    colour_space: ColourSpace = SRGB
    value_range: tuple[float, float] = (0.0, 1.0)
    """The values shown as black and white, with full scale at 1."""
    colormap: str | None = None
    """It applies to grey, and to a single channel. The values are then data, whatever their colour space."""
    no_data: float | None = None
    """With full scale at 1."""
    exposure_stops: float = 0.0
    channel: Channel | None = None
    monitor: ColourSpace = SRGB

    @property
    def defines(self) -> dict[str, int]:
        return {
            "SRC_CHANNELS": self.format.channels,
            "SRC_BITS": 8 * self.format.sample_bytes,
            "TRANSFORM": self._transform is not None,
            "COLORMAP": self._has_table,
        }

    def tables(self, device: Device) -> tuple[Block, Block]:
        """The kernel's `colormap` and `tables`."""
        tables = transform_tables(device, self._transform)
        if self.colormap and self._has_table:
            return transfer.constant(device, colormap_table(self.colormap)), tables
        return tables, tables

    @property
    def settings(self) -> bytes:
        """The kernel's `display_settings`."""
        space, full_scale = self._shown_space, self.format.full_scale
        black, white = (end * full_scale for end in self.value_range)
        gain, exposure = 1 / ((white - black) or 1e-30), 2**self.exposure_stops
        if not (space.is_hdr and self._transform):
            gain, exposure = gain * (exposure if space.is_linear else exposure_gain(self.exposure_stops)), 1
        no_data = (self.no_data or 0) * full_scale
        with np.errstate(over="ignore"):
            no_data = float(np.float32(no_data) if self.format.is_float else np.rint(no_data))
        channel = "RGBA".index(self.channel) if self.channel else -1
        return _SETTINGS.pack(
            within_float32(black), within_float32(gain), exposure, no_data, self.no_data is not None, channel
        )

    @property
    def is_mapped(self) -> bool:
        """The values are data, to be shown through a colour map or as a straight ramp of grey."""
        (black, white), is_grey = self.value_range, self.format.is_grey
        is_beyond_light = is_grey and not self.colour_space.is_tagged and (white > 2 or black < -0.5)
        return is_beyond_light or bool(self.colormap and (is_grey or self.channel))

    @property
    def _has_table(self) -> bool:
        return self.is_mapped and self.colormap not in (None, "gray")

    @property
    def _shown_space(self) -> ColourSpace:
        """A single channel is shown as it is stored, except that linear light needs a curve."""
        if self.is_mapped or self.channel == "A":
            return SRGB
        if self.channel:
            return LINEAR if self.colour_space.is_linear else SRGB
        return self.colour_space

    @property
    def _transform(self) -> ColourTransform | None:
        return transform_between(self._shown_space, self.monitor)


class Displayed(Derived):
    """A picture as the window shows it: 8-bit sRGB, with alpha if the picture has alpha."""

    def __init__(self, upstream: Source, display: Display) -> None:
        super().__init__(upstream, None, PixelFormat(3 + upstream.format.has_alpha, "uint8"), SRGB)
        self._display = display

    def read(self, rect: Rect) -> Surface:
        device, display = self.device, self._display
        source, result = self._upstream.read_exactly(rect), device.surface(rect, self.format)
        kernel = device.kernel(
            "colour/display.cl", "display", None, DST_CHANNELS=self.format.channels, **display.defines
        )
        device.launch_runs(
            kernel, rect.size, source, *display.tables(device), result, *rect.size, display.settings
        )
        return result
