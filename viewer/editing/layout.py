"""Where an edit puts a picture: source → flat (perspective) → canvas (flip, rotate) → output."""

from __future__ import annotations

import functools
import math
import operator
from typing import NamedTuple

from viewer.base.errors import UsageError
from viewer.base.geometry import Affine, Rect, Size
from viewer.base.values import as_size
from viewer.editing.corners import Corners, flat_size, points_of
from viewer.editing.edit import Canvas, Edit, Flip, fitted, resized
from viewer.editing.homography import Homography

# Keeps rounding error in a sine from adding or dropping a whole row of pixels.
_SLACK_PX = 1e-6
FIXED_ONE = 1 << 32
"""One pixel, in the resample's positions."""


class _Geometry(NamedTuple):
    """The part of an edit that decides its layout. Layouts are cached by it."""

    perspective: Corners | None
    flip: Flip | None
    rotate: float
    canvas: Canvas
    crop: Rect | None
    resize: str | None
    fit: str | None


_geometry_of = operator.attrgetter(*_Geometry._fields)


class Layout(NamedTuple):
    source: Size
    """The picture's size after the filters."""
    canvas: Size
    crop: Rect
    output: Size
    source_from_flat: Homography | Affine | None
    """The perspective. With none, the flat picture is the source."""
    flat_from_canvas: Affine
    is_covered: bool
    """The picture fills the whole canvas."""

    @classmethod
    def of(cls, edit: Edit, source: Size) -> Layout:
        """The layout of a picture whose size after the filters is `source`."""
        return _laid_out(_Geometry(*_geometry_of(edit)), source)

    @property
    def canvas_from_output(self) -> Affine:
        return Affine.onto(self.crop, self.output)

    @property
    def flat_from_output(self) -> Affine:
        return self.flat_from_canvas @ self.canvas_from_output

    @property
    def source_from_canvas(self) -> Homography | Affine:
        return (
            self.source_from_flat @ self.flat_from_canvas if self.source_from_flat else self.flat_from_canvas
        )

    @property
    def source_from_output(self) -> Homography | Affine:
        return self.source_from_canvas @ self.canvas_from_output


@functools.lru_cache(32)
def _laid_out(edit: _Geometry, source: Size) -> Layout:
    flat, canvas = flattened(edit, source), canvas_size(edit, source)
    crop = edit.crop or canvas.rect
    if edit.crop and not canvas.rect.contains(crop):
        raise UsageError(f"crop {crop} is outside the canvas, which is {canvas}")
    # Rounded to the resample's fixed point, so that a crop's pixels equal the uncropped picture's.
    turn = Affine(*[round(term * FIXED_ONE) / FIXED_ONE for term in Affine.turn(-edit.rotate)])
    if edit.flip:
        turn = Affine.scale(-1 if "h" in edit.flip else 1, -1 if "v" in edit.flip else 1) @ turn
    mapping = Affine.shift(*flat.centre) @ turn @ Affine.shift(-canvas.width / 2, -canvas.height / 2)
    is_covered = edit.canvas == "inscribed"
    if edit.rotate % 90 == 0:
        # An odd and an even side would put centres between pixels, and a right angle must not blur.
        mapping = mapping._replace(tx=math.floor(mapping.tx), ty=math.floor(mapping.ty))
        is_covered = flat.rect.contains(mapping.bounds(canvas.rect))
    perspective = None
    if edit.perspective:
        perspective, points = Homography.onto(edit.perspective, flat), points_of(edit.perspective)
        is_covered &= all(0 <= x <= source.width and 0 <= y <= source.height for x, y in points)
    output = fitted(resized(crop.size, edit.resize), edit.fit)
    return Layout(source, canvas, crop, output, perspective, mapping, is_covered)


def flattened(edit: Edit | _Geometry, source: Size) -> Size:
    """The picture's size after the perspective."""
    return flat_size(edit.perspective) if edit.perspective else source


def canvas_size(edit: Edit | _Geometry, source: Size) -> Size:
    flat = flattened(edit, source)
    if edit.canvas == "same":
        return flat
    turn = Affine.turn(edit.rotate)
    cos, sin = abs(turn.xx), abs(turn.xy)
    width, height = flat.width * cos + flat.height * sin, flat.width * sin + flat.height * cos
    if edit.canvas == "expand":
        return Size(math.ceil(width - _SLACK_PX), math.ceil(height - _SLACK_PX))
    scale = min(flat.width / width, flat.height / height)
    return Size(*(max(math.floor(side * scale + _SLACK_PX), 1) for side in flat))


def filtered_size(edit: Edit, size: Size) -> Size:
    """The size that a picture of `size` has after the edit's filters."""
    for step in edit.active_filters:
        if output := step.params.get("output"):
            size = as_size(output, "output")
    return size
