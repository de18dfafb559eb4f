"""The geometry of the crop and straighten tools. Every box returned is inside its canvas, and not empty.

A `ratio` is width over height, or None for a free shape.
"""

from __future__ import annotations

import math

from viewer.base.geometry import Affine, Point, Rect, Size
from viewer.editing import screen_edits
from viewer.editing.edit import Edit
from viewer.editing.layout import Layout, flattened

ASPECTS = ("free", "original", "1:1", "3:2", "4:3", "16:9", "upright", "2:3", "3:4", "9:16")
"""`upright` is the original shape turned by a right angle."""

Handle = tuple[int, int]
"""The side that a drag moves, in x and y: -1 left or top, 1 right or bottom. `(0, 0)` moves the box."""


def ratio_of(aspect: str, picture: Size) -> float | None:
    if aspect == "free":
        return None
    sides = {"original": picture, "upright": picture[::-1]}.get(aspect) or tuple(map(int, aspect.split(":")))
    return sides[0] / sides[1]


def transposed(aspect: str) -> str:
    """The aspect preset after a quarter turn. The original shape turns with the picture."""
    return ":".join(reversed(aspect.split(":")))


def shaped(box: Rect, ratio: float | None, canvas: Size) -> Rect:
    """`box` reshaped to `ratio` about its centre. The longer side keeps its length if there is room."""
    if ratio is None:
        return box
    width = min(max(box.size) * min(ratio, 1), canvas.width, canvas.height * ratio)
    size = Size(max(round(width), 1), max(round(width / ratio), 1))
    x, y = (round(box.centre[i] - size[i] / 2) for i in (0, 1))
    return screen_edits.kept_inside(Rect(x, y, *size), canvas)


def dragged(box: Rect, handle: Handle, by: Point, ratio: float | None, canvas: Size) -> Rect:
    """`box` with `handle` moved `by` canvas pixels. A side may be dragged past the opposite side."""
    if handle == (0, 0):
        return screen_edits.kept_inside(box.moved(round(by[0]), round(by[1])), canvas)
    anchors, ways, lengths, rooms = [], [], [], []
    for axis in (0, 1):
        start, length, side = box[axis], box.size[axis], canvas[axis]
        anchor = start + length * (1 - handle[axis]) / 2
        reach = handle[axis] * length + by[axis]
        way = 0 if not handle[axis] else 1 if (reach >= 0 and anchor < side) or anchor == 0 else -1
        anchors.append(anchor)
        ways.append(way)
        lengths.append(reach * way if way else 0 if ratio else length)
        rooms.append({1: side - anchor, -1: anchor, 0: side}[way])
    if ratio:
        width = min(max(lengths[0], lengths[1] * ratio), rooms[0], rooms[1] * ratio)
        lengths = [width, width / ratio]
    size = [max(round(min(lengths[i], rooms[i])), 1) for i in (0, 1)]
    x, y = (round(anchors[i] - size[i] * (1 - ways[i]) / 2) for i in (0, 1))
    return screen_edits.kept_inside(Rect(x, y, *size), canvas)


def handle_at(low: Point, high: Point, point: Point, reach: float) -> Handle | None:
    """The handle under `point`, for a box from corner `low` to corner `high`. None outside the box."""
    sides = []
    for axis in (0, 1):
        near, far = point[axis] - low[axis], high[axis] - point[axis]
        if min(near, far) < -reach:
            return None
        # A small box keeps a middle to be moved by.
        is_on_side = min(near, far) <= min(reach, (near + far) / 4)
        sides.append((-1 if near < far else 1) if is_on_side else 0)
    return sides[0], sides[1]


def carried(box: Rect, old: Layout, new: Layout) -> tuple[Rect, bool]:
    """`box` on the `new` layout's canvas, and whether the box was turned on its side.

    The box follows the picture through a flip or a quarter turn, and keeps its place through other turns.
    """
    mapping = new.flat_from_canvas.inverse() @ old.flat_from_canvas
    square = Affine(*map(round, mapping))
    is_square = all(abs(mapping[i] - square[i]) < 1e-9 for i in (0, 1, 3, 4))
    if box == old.canvas.rect:
        box = new.canvas.rect
    elif is_square:
        box = square.bounds(box)
    else:
        box = screen_edits.recentred(box, old.canvas, new.canvas)
    return screen_edits.kept_inside(box, new.canvas), is_square and square.xx == 0


def upright_size(edit: Edit, source: Size) -> Size:
    """The picture's size after the nearest whole quarter turns."""
    flat = flattened(edit, source)
    return Size(flat.height, flat.width) if round(edit.rotate / 90) % 2 else flat


def levelling_turn_deg(start: Point, end: Point) -> float:
    """The smallest turn that makes a line on screen level or upright."""
    slope_deg = math.degrees(math.atan2(end[1] - start[1], end[0] - start[0]))
    return (slope_deg + 45) % 90 - 45
