"""The four corners of `--perspective`: reading them, checking them, and the size of their rectangle."""

from __future__ import annotations

import math
import re

from viewer.base.errors import UsageError
from viewer.base.geometry import Point, Size
from viewer.base.values import as_numbers, shown

Corners = tuple[float, ...]
"""x and y of the top left, top right, bottom right and bottom left corners, in source pixels."""

FARTHEST_PX = 10_000_000
"""The limit on a coordinate, either side of 0."""
# The sine of the sharpest or flattest angle allowed. Nearer to a triangle, a corner's scale has no bound.
_LEAST_SINE = 0.01


def as_corners(value: object) -> Corners:
    """Eight numbers or four pairs, which must go clockwise round a convex shape."""
    numbers = as_numbers(re.sub(r"[;()\[\]]", " ", value) if isinstance(value, str) else value, "perspective")
    if len(numbers) != 8:
        raise UsageError(
            f"perspective must be 8 numbers, X,Y for each corner clockwise from top left, not {shown(value)}"
        )
    if max(map(abs, numbers)) > FARTHEST_PX:
        raise UsageError(f"perspective's corners must be within {FARTHEST_PX:,} pixels of the origin")
    if fault := fault_in(numbers):
        raise UsageError(f"perspective: {fault}")
    return tuple(number + 0.0 for number in numbers)


def fault_in(corners: Corners) -> str | None:
    """Why no view of a rectangle has these corners, or None."""
    sides, order = _sides(corners), "give top left, top right, bottom right, bottom left"
    if min(map(abs, sides)) < 1:
        return "two corners are less than a pixel apart"
    sines = [(sides[i] / abs(sides[i]) / sides[i - 1] * abs(sides[i - 1])).imag for i in range(4)]
    if min(map(abs, sines)) < _LEAST_SINE:
        return "three corners are in a line, or nearly"
    return {
        0: f"the corners go counter-clockwise, which would mirror the picture; {order}",
        2: f"the corners cross; {order}",
        4: None,
    }.get(sum(sine > 0 for sine in sines), f"one corner is inside the other three; {order}")


def points_of(corners: Corners) -> list[Point]:
    return list(zip(corners[::2], corners[1::2], strict=True))


def corners_of(picture: Size) -> Corners:
    """The picture's own corners, which as a perspective change nothing."""
    width, height = map(float, picture)
    return 0.0, 0.0, width, 0.0, width, height, 0.0, height


def flat_size(corners: Corners) -> Size:
    """The rectangle that the corners become. Each side is the mean of two opposite sides."""
    top, right, bottom, left = map(abs, _sides(corners))
    return Size(math.floor((top + bottom) / 2 + 0.5), math.floor((left + right) / 2 + 0.5))


def _sides(corners: Corners) -> list[complex]:
    points = [complex(*point) for point in points_of(corners)]
    return [points[(i + 1) % 4] - points[i] for i in range(4)]
