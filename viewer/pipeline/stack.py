"""Stages that make one picture from several planes of a stack: projections, and composites of channels."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from viewer.base.geometry import Rect, Size
from viewer.picture.colour import SRGB
from viewer.picture.pixels import PixelFormat
from viewer.pipeline.source import Source
from viewer.runtime.convert import convert
from viewer.runtime.device import Argument, floats
from viewer.runtime.surface import Surface

Projection = Literal["maximum", "mean"]

_SUM_BYTES, _COUNT_BYTES = 8, 4


class Projected(Source):
    """The maximum or mean of each sample over `count` planes of one size and format, leaving out NaN.

    `plane(index)` is called again for every region, and only one plane is held at a time. The mean of grey
    planes is float32 in their own units; every other result has the planes' format.
    """

    def __init__(self, plane: Callable[[int], Source], count: int, projection: Projection) -> None:
        first = plane(0)
        is_float_mean = projection == "mean" and first.format.channels == 1
        pixel = first.format.with_sample("float32") if is_float_mean else first.format
        super().__init__(first.device, first.size, pixel, first.colour_space)
        self._plane = plane
        self._count = count
        self._projection = projection
        self._plane_format = first.format

    def read(self, rect: Rect) -> Surface:
        result = self.device.surface(rect, self.format)
        if self._projection == "maximum":
            for index, plane in enumerate(self._planes(rect)):
                self._launch("keep_maximum", rect, plane, result, index == 0)
            return result
        samples = rect.area * self.format.lanes
        sums, counts = (self.device.buffer(samples * each) for each in (_SUM_BYTES, _COUNT_BYTES))
        for index, plane in enumerate(self._planes(rect)):
            self._launch("add_to_sum", rect, plane, sums, counts, index == 0)
        self._launch("divide_sum", rect, sums, counts, result)
        return result

    def fits_one_tile(self, rect: Rect) -> bool:
        # Sums and counts take up to 48 bytes for a pixel, and a tile allows for 32.
        return super().fits_one_tile(rect) and 2 * rect.area <= self.device.capacity.tile_pixels

    def _planes(self, rect: Rect) -> Iterator[Surface]:
        for index in range(self._count):
            source = self._plane(index)
            if (source.size, source.format) != (self.size, self._plane_format):
                raise ValueError(f"plane {index} differs from the first plane in size or format")
            self.device.finish()  # Planes that waited in the queue would add up to the whole stack.
            yield source.read_exactly(rect)

    def _launch(self, name: str, rect: Rect, *arguments: Argument) -> None:
        samples = Size(rect.width * self.format.lanes, rect.height)
        kernel = self.device.kernel("stack.cl", name, self._plane_format)
        self.device.launch_pixels(kernel, samples, *arguments, *samples)


class Tinted(NamedTuple):
    """One channel of a composite."""

    source: Source
    """Grey, with no alpha."""
    colour: tuple[float, float, float]
    """Red, green and blue, from 0 to 1."""
    value_range: tuple[float, float]
    """The stored values that add nothing, and the full colour."""


class Composite(Source):
    """Grey channels of one size, each in its own colour and range, added and clipped into 16-bit RGB."""

    def __init__(self, channels: Sequence[Tinted]) -> None:
        first = channels[0].source
        if any(each.source.size != first.size or each.source.format.channels != 1 for each in channels):
            raise ValueError("a composite's channels must be grey, and of one size")
        super().__init__(first.device, first.size, PixelFormat(3, "uint16"), SRGB)
        self._channels = channels

    def read(self, rect: Rect) -> Surface:
        rgb = self.device.surface(rect, self.format.with_sample("float32"))
        for index, (source, colour, (low, high)) in enumerate(self._channels):
            kernel = self.device.kernel("stack.cl", "add_channel", source.format)
            tint = floats(*colour, 0), float(low), float(high)
            self.device.launch_pixels(
                kernel, rect.size, source.read_exactly(rect), rgb, index == 0, *tint, *rect.size
            )
        return convert(self.device, rgb, self.format)

    @property
    def halo_px(self) -> int | None:
        halos = [each.source.halo_px for each in self._channels]
        return None if None in halos else max(halo or 0 for halo in halos)
