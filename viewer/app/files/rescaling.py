"""Fits a perspective that was drawn on one picture to a picture of another size."""

from __future__ import annotations

from viewer.base.geometry import Affine, Size
from viewer.editing.corners import fault_in, points_of
from viewer.editing.edit import Edit
from viewer.editing.layout import canvas_size, filtered_size


def rescaled(edit: Edit, drawn_on: Size | None, size: Size) -> Edit:
    """The corners and the crop keep their shares of the width and height. Sizes are before the filters."""
    if not (edit.perspective and drawn_on):
        return edit
    before, after = filtered_size(edit, drawn_on), filtered_size(edit, size)
    scale = _scale(before, after)
    corners = tuple(round(each, 2) for point in points_of(edit.perspective) for each in scale(point))
    if before == after or fault_in(corners):  # On an icon, the corners may come together.
        return edit
    fitted = edit.replace(perspective=corners)
    if edit.crop is None:
        return fitted
    return fitted.replace(
        crop=_scale(canvas_size(edit, before), canvas_size(fitted, after)).bounds(edit.crop)
    )


def _scale(before: Size, after: Size) -> Affine:
    return Affine.scale(after.width / before.width, after.height / before.height)
