"""How a grid of pixels, in an export or in a window, is taken from a picture."""

from __future__ import annotations

import math
from typing import NamedTuple

from viewer.base.geometry import Affine, Point, Size
from viewer.base.values import Colour, as_colour
from viewer.editing.edit import Edge, Edit, Interp
from viewer.editing.homography import Homography, principal_stretches
from viewer.editing.layout import Layout
from viewer.editing.result_colour import background_values, result_colour
from viewer.picture.colour import ColourSpace
from viewer.picture.pixels import PixelFormat

_SHRINKS_ABOVE = 1 + 1e-9
_MOST_SHRINK_IN_ONE_PASS = 8


class Sampling(NamedTuple):
    source_from_grid: Homography | Affine
    grid: Size
    format: PixelFormat
    """The result's pixel format."""
    interp: Interp
    edge: Edge = "edge"
    background: Colour = (0.0, 0.0, 0.0, 0.0)
    """In the source's colour space: linear light if the source is."""
    antialias: bool = True
    """Widen the filter when shrinking."""
    colour_space: ColourSpace | None = None
    """The result's colour space. None keeps the source's."""
    least_shrink: float = 4.0
    """A pyramid level may replace the source, provided the filter still shrinks by this factor."""

    @classmethod
    def for_export(
        cls, edit: Edit, layout: Layout, pixel: PixelFormat, colour_space: ColourSpace
    ) -> Sampling:
        """The sampling of `edit`'s result. `pixel` and `colour_space` describe the picture as opened."""
        red, green, blue, alpha = (
            (0, 0, 0, 0) if edit.background is None else as_colour(edit.background, "background")
        )
        if edit.background is not None and alpha < 1:
            pixel = pixel.with_alpha()
        colour = [red, green, blue] if alpha else [0.0] * 3
        if pixel.is_grey and len(set(colour)) > 1:
            colour = [0.2126 * red + 0.7152 * green + 0.0722 * blue] * 3
        # Where the picture covers the canvas, the background must not seep in at the rim.
        edge = "edge" if edit.edge == "border" and layout.is_covered else edit.edge
        background = (*background_values(edit, (colour[0], colour[1], colour[2]), pixel, colour_space), alpha)
        pixel, colour_space = result_colour(edit, pixel, colour_space)
        return cls(
            layout.source_from_output,
            layout.output,
            pixel,
            edit.interp,
            edge,
            background,
            colour_space=colour_space,
        )

    @property
    def is_copy(self) -> bool:
        """Whether each grid pixel falls exactly on a source pixel, so that no value changes."""
        mapping = self.source_from_grid
        return isinstance(mapping, Affine) and mapping.stretch == (1, 1) and all(t % 1 == 0 for t in mapping)

    @property
    def shrink(self) -> Point:
        """The fewest and the most source pixels that one step on the grid crosses."""
        mapping = self.source_from_grid
        if isinstance(mapping, Affine):
            across, down = mapping.stretch
            return (across, down) if across < down else (down, across)
        least, most = zip(*(principal_stretches(mapping.near(at)) for at in mapping.page), strict=True)
        return min(least), max(most)

    @property
    def is_widened(self) -> bool:
        return self.antialias and self.interp != "nearest" and self.shrink[1] > _SHRINKS_ABOVE

    @property
    def level(self) -> int:
        """How many times the source may be halved first."""
        if self.interp == "nearest":
            return 0
        return max(math.floor(math.log2(self.shrink[0] / self.least_shrink) + 1e-9), 0)

    @property
    def uneven_halving(self) -> tuple[int, int] | None:
        """Divisors for the source, where one of its axes shrinks so much that it may be halved alone."""
        if not self.is_widened:
            return None
        mapping = self.source_from_grid
        steps = [mapping] if isinstance(mapping, Affine) else map(mapping.near, mapping.page)
        grid_steps = map(max, zip(*(step.inverse().stretch for step in steps), strict=True))
        across, down = (2 if step * _MOST_SHRINK_IN_ONE_PASS < 1 - 1e-9 else 1 for step in grid_steps)
        return (across, down) if across * down > 1 else None

    def at_level(self, level: int) -> Sampling:
        """This sampling, from a source that has been halved `level` times."""
        return self.divided(1 << level, 1 << level) if level else self

    def divided(self, across: int, down: int) -> Sampling:
        """This sampling, from a source that has been shrunk by these factors."""
        return self._replace(source_from_grid=Affine.scale(1 / across, 1 / down) @ self.source_from_grid)

    def shrunk_to(self, grid: Size) -> Sampling:
        """The same picture on a coarser grid, for a window that is zoomed out."""
        scale = Affine.scale(self.grid.width / grid.width, self.grid.height / grid.height)
        shrunk = self._replace(source_from_grid=self.source_from_grid @ scale, grid=grid, least_shrink=1.0)
        return shrunk._replace(interp="cubic") if shrunk.shrink[0] > 1 else shrunk

    def cheaper(self) -> Sampling:
        """A draft for a frame in motion: four taps, from the pyramid level that is nearest in size."""
        if self.is_copy or self.interp == "nearest":
            return self
        return self._replace(interp="linear", antialias=False, least_shrink=math.sqrt(0.5))
