"""Zoom, pan and the display transform's settings. None of these reaches a saved file."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from viewer.base.geometry import Affine, Point, Rect, Size
from viewer.picture.colormap import ValueRange
from viewer.picture.colour import SRGB, ColourSpace

Channel = Literal["R", "G", "B", "A"]
Comparison = Literal["off", "before", "split", "difference"]

MAX_ZOOM = 256.0
_SMALLEST_SIDE_PX = 16


@dataclass(frozen=True)
class Look:
    """The user's settings for the display transform."""

    exposure_stops: float = 0.0
    range: tuple[float, float] | None = None
    """The values shown as black and white, with full scale at 1. None takes the picture's own range."""
    value_range: ValueRange | None = None
    """Where `range` is None: a range in each file's own units, or in percentiles of each frame."""
    colormap: str | None = None
    """For grey, or a single channel."""
    channel: Channel | None = None
    comparison: Comparison = "off"
    split: float = 0.5
    """Where the split stands, as a share of the viewport's width."""
    difference_gain: float = 8.0
    monitor: ColourSpace = SRGB
    shows_clipping: bool = False
    """Paint red where a channel has reached white, and blue where all are at black."""


@dataclass(frozen=True)
class View:
    zoom: float | None = None
    """Screen pixels to an output pixel. None fits the picture to the viewport."""
    pan: Point = (0.0, 0.0)
    """From the output's centre to the point at the viewport's centre, in output pixels."""


class Placement(NamedTuple):
    """Where the output lies in the viewport, in the screen's real pixels."""

    output: Size
    viewport: Size
    zoom: float
    picture: Rect
    """All of the output, visible or not."""
    visible: Rect
    grid: Size
    """The size that the picture is resampled to: the export's from 100% zoom up, and the screen's below."""
    stretch: Point = (1.0, 1.0)
    """Multiplies `zoom` along each axis. The longer side of a pixel that is not square has more than 1."""

    @classmethod
    def of(cls, view: View, output: Size, viewport: Size, pixel_aspect: float = 1.0) -> Placement:
        """`pixel_aspect` is an output pixel's width over its height."""
        stretch = max(pixel_aspect, 1.0), max(1 / pixel_aspect, 1.0)
        zoom = view.zoom or fit_zoom(output, viewport, stretch)
        across, down = zoom * stretch[0], zoom * stretch[1]
        size = Size(max(round(output.width * across), 1), max(round(output.height * down), 1))
        pan_x, pan_y = _limited(view.pan, output) if view.zoom else (0.0, 0.0)
        # On whole pixels, so that actual size is crisp.
        x = math.floor((viewport.width - size.width) / 2 - pan_x * across + 1e-6)
        y = math.floor((viewport.height - size.height) / 2 - pan_y * down + 1e-6)
        picture, grid = Rect(x, y, *size), output if zoom >= 1 else size
        return cls(output, viewport, zoom, picture, picture.clipped(viewport.rect), grid, stretch)

    @property
    def viewport_from_output(self) -> Affine:
        return Affine.onto(self.picture, self.output)

    @property
    def grid_from_viewport(self) -> Affine:
        sx, sy = self.grid.width / self.picture.width, self.grid.height / self.picture.height
        return Affine(xx=sx, tx=-self.picture.x * sx, yy=sy, ty=-self.picture.y * sy)

    @property
    def visible_grid(self) -> Rect:
        if self.grid == self.picture.size:
            return self.visible.moved(-self.picture.x, -self.picture.y)
        return self.grid_from_viewport.bounds(self.visible).clipped(self.grid.rect)


def fit_zoom(output: Size, viewport: Size, stretch: Point = (1.0, 1.0)) -> float:
    return min(
        viewport.width / output.width / stretch[0], viewport.height / output.height / stretch[1], MAX_ZOOM
    )


def zoomed(placement: Placement, zoom: float, anchor: Point | None = None) -> View:
    """The view at `zoom`, with the picture held still under the viewport's point `anchor`."""
    centre = placement.viewport.centre
    anchor = anchor or centre
    output, stretch = placement.output, placement.stretch
    least = min(_SMALLEST_SIDE_PX / max(output), fit_zoom(output, placement.viewport, stretch), 1)
    zoom = min(max(zoom, least), MAX_ZOOM)
    under = placement.viewport_from_output.inverse()(anchor)
    x, y = (under[i] - output.centre[i] - (anchor[i] - centre[i]) / zoom / stretch[i] for i in (0, 1))
    return View(zoom, _limited((x, y), placement.output))


def panned(view: View, placement: Placement, by_px: Point) -> View:
    """The view after the picture is dragged by `by_px` screen pixels."""
    start = _limited(view.pan, placement.output) if view.zoom else (0.0, 0.0)
    x, y = (start[i] - by_px[i] / placement.zoom / placement.stretch[i] for i in (0, 1))
    return replace(view, zoom=placement.zoom, pan=_limited((x, y), placement.output))


def _limited(pan: Point, output: Size) -> Point:
    """`pan`, clamped so that some of the picture stays on screen."""
    x, y = (min(max(pan[i], -output[i] / 2), output[i] / 2) for i in (0, 1))
    return x, y
