"""Changes to an edit as they are seen on screen. Each keeps the crop valid.

`source` is the picture's size after the filters.
"""

from __future__ import annotations

from typing import Literal

from viewer.base.geometry import Affine, Rect, Size
from viewer.editing.edit import GEOMETRY_KEYS, Edit
from viewer.editing.layout import Layout, canvas_size, filtered_size


def turned_to(edit: Edit, angle_deg: float, source: Size) -> Edit:
    """`edit` at a new angle. The crop keeps its offset from the canvas's centre."""
    return recanvassed(edit, edit.replace(rotate=_tidy(angle_deg)), source)


def recanvassed(old: Edit, new: Edit, source: Size) -> Edit:
    """`new`, whose canvas may have another size, with the crop of `old` carried over."""
    if old.crop is None:
        return new
    return new.replace(crop=recentred(old.crop, canvas_size(old, source), canvas_size(new, source)))


def recentred(box: Rect, before: Size, after: Size) -> Rect:
    """`box` on a canvas of another size, at the same offset from the centre."""
    # Halving each side alone keeps a long turn from drifting.
    moved = box.moved(after.width // 2 - before.width // 2, after.height // 2 - before.height // 2)
    return kept_inside(moved, after)


def quarter_turned(edit: Edit, turns: Literal[-1, 1], source: Size) -> Edit:
    """`edit` turned left (1) or right (-1), with the crop on the same part of the picture."""
    resize = edit.resize and "x".join(reversed(edit.resize.split("x")))
    turned = edit.replace(rotate=_tidy(edit.rotate + 90 * turns), resize=resize)
    return _with_crop_following(edit, turned, source)


def flipped(edit: Edit, axis: Literal["h", "v"], source: Size) -> Edit:
    """`edit` mirrored on screen. The flip comes before the rotation, so the angle changes sign."""
    flip = "".join(sorted(set(edit.flip or "") ^ {axis}))
    return _with_crop_following(edit, edit.replace(flip=flip or None, rotate=_tidy(-edit.rotate)), source)


def made_valid(edit: Edit, source: Size) -> Edit:
    """`edit` with its crop brought inside the canvas, as when the picture has changed size."""
    if edit.crop is None:
        return edit
    crop = kept_inside(edit.crop, canvas_size(edit, source))
    return edit if crop == edit.crop else edit.replace(crop=crop)


def pasted(copied: Edit, onto: Edit, source: Size | None, *, with_geometry: bool) -> Edit:
    """The edit of a picture after `copied` is pasted `onto` its own. Without geometry, it keeps its framing.

    Here `source` is the size before the filters. Without it, call `made_valid` once the size is known.
    """
    edit = copied if with_geometry else copied.replace(**{key: onto.option(key) for key in GEOMETRY_KEYS})
    return made_valid(edit, filtered_size(edit, source)) if source else edit


def kept_inside(box: Rect, canvas: Size) -> Rect:
    """`box` moved into the canvas, and shrunk in proportion if it must be."""
    scale = min(canvas.width / box.width, canvas.height / box.height, 1)
    width, height = max(round(box.width * scale), 1), max(round(box.height * scale), 1)
    x, y = box.x + (box.width - width) // 2, box.y + (box.height - height) // 2
    return Rect(min(max(x, 0), canvas.width - width), min(max(y, 0), canvas.height - height), width, height)


def _with_crop_following(old: Edit, new: Edit, source: Size) -> Edit:
    if old.crop is None:
        return new
    before, after = Layout.of(old, source), Layout.of(new.replace(crop=None), source)
    new_from_old = after.flat_from_canvas.inverse() @ before.flat_from_canvas
    square = Affine(*(round(term) for term in new_from_old))
    return new.replace(crop=kept_inside(square.bounds(old.crop), after.canvas))


def _tidy(angle_deg: float) -> float:
    """The angle in (-180, 180], without the rounding error that repeated steps of 0.1 gather."""
    angle_deg = round(180 - (180 - angle_deg) % 360, 9)
    return 180.0 if angle_deg == -180 else angle_deg
