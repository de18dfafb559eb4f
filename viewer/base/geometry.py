"""Sizes, rectangles and affine maps. The origin is top left; pixel `i` is centred at `i + 0.5`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

Point = tuple[float, float]


class Size(NamedTuple):
    width: int
    height: int

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def rect(self) -> Rect:
        return Rect(0, 0, self.width, self.height)

    @property
    def centre(self) -> Point:
        return self.width / 2, self.height / 2

    def divided(self, across: int, down: int) -> Size:
        """Rounded up."""
        return Size(-(-self.width // across), -(-self.height // down))

    def halved(self, times: int = 1) -> Size:
        """The size of the pyramid level that is `times` below this one."""
        return self.divided(1 << times, 1 << times)

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"


class Rect(NamedTuple):
    """Whole pixels; `right` and `bottom` are just outside."""

    x: int
    y: int
    width: int
    height: int

    @classmethod
    def between(cls, left: int, top: int, right: int, bottom: int) -> Rect:
        return cls(left, top, max(right - left, 0), max(bottom - top, 0))

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def bottom(self) -> int:
        return self.y + self.height

    @property
    def size(self) -> Size:
        return Size(self.width, self.height)

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def centre(self) -> Point:
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def corners(self) -> list[Point]:
        return [(x, y) for y in (self.y, self.bottom) for x in (self.x, self.right)]

    @property
    def slices(self) -> tuple[slice, slice]:
        """The index of this region in a `(H, W, ...)` array."""
        return slice(self.y, self.bottom), slice(self.x, self.right)

    def moved(self, dx: int, dy: int) -> Rect:
        return Rect(self.x + dx, self.y + dy, self.width, self.height)

    def grown(self, margin: int) -> Rect:
        return Rect(self.x - margin, self.y - margin, self.width + 2 * margin, self.height + 2 * margin)

    def clipped(self, other: Rect) -> Rect:
        """The part inside `other`; its area is 0 when there is none."""
        (x, y, width, height), (other_x, other_y, other_width, other_height) = self, other
        right, bottom = min(x + width, other_x + other_width), min(y + height, other_y + other_height)
        return Rect.between(max(x, other_x), max(y, other_y), right, bottom)

    def contains(self, other: Rect) -> bool:
        return other == self or other.clipped(self) == other

    def around(self, hole: Rect) -> list[Rect]:
        """What is left without `hole`, in up to four pieces."""
        (x, y, width, height), (left, top, hole_width, hole_height) = self, hole.clipped(self)
        if not (hole_width and hole_height):
            return [self]
        right, bottom = left + hole_width, top + hole_height
        pieces = (
            (x, y, width, top - y),
            (x, bottom, width, y + height - bottom),
            (x, top, left - x, hole_height),
            (right, top, x + width - right, hole_height),
        )
        return [Rect(*piece) for piece in pieces if piece[2] and piece[3]]

    def halves(self) -> tuple[Rect, Rect]:
        """This rectangle cut across its longer side."""
        x, y, width, height = self
        if width > height:
            return Rect(x, y, width // 2, height), Rect(x + width // 2, y, width - width // 2, height)
        return Rect(x, y, width, height // 2), Rect(x, y + height // 2, width, height - height // 2)

    def tiles(self, tile: Size) -> Iterator[Rect]:
        """Pieces no larger than `tile` that cover this rectangle, row by row."""
        for y in range(self.y, self.bottom, tile.height):
            for x in range(self.x, self.right, tile.width):
                yield Rect(x, y, *tile).clipped(self)

    def __str__(self) -> str:
        return f"{self.width}x{self.height}{self.x:+}{self.y:+}"


class Affine(NamedTuple):
    """Maps `(x, y)` to `(xx*x + xy*y + tx, yx*x + yy*y + ty)`.

    Name one `a_from_b`, so that `a_from_b @ b_from_c` visibly is `a_from_c`.
    """

    xx: float = 1.0
    xy: float = 0.0
    tx: float = 0.0
    yx: float = 0.0
    yy: float = 1.0
    ty: float = 0.0

    @classmethod
    def shift(cls, dx: float, dy: float) -> Affine:
        return cls(1.0, 0.0, dx, 0.0, 1.0, dy)

    @classmethod
    def scale(cls, sx: float, sy: float) -> Affine:
        return cls(sx, 0.0, 0.0, 0.0, sy, 0.0)

    @classmethod
    def onto(cls, rect: Rect, size: Size) -> Affine:
        """Stretches a picture of `size` over `rect`."""
        return cls(rect.width / size.width, 0.0, rect.x, 0.0, rect.height / size.height, rect.y)

    @classmethod
    def turn(cls, angle_deg: float) -> Affine:
        """Counter-clockwise as seen, with y pointing down. Exact at right angles."""
        radians = math.radians(angle_deg % 360)
        cos, sin = math.cos(radians), math.sin(radians)
        if angle_deg % 90 == 0:
            cos, sin = round(cos), round(sin)
        return cls(xx=cos, xy=sin, yx=-sin, yy=cos)

    def __call__(self, point: Point) -> Point:
        x, y = point
        return self.xx * x + self.xy * y + self.tx, self.yx * x + self.yy * y + self.ty

    def __matmul__(self, inner: Affine) -> Affine:
        if not isinstance(inner, Affine):
            return NotImplemented
        (xx, xy, tx, yx, yy, ty), (a, b, c, d, e, f) = self, inner
        return Affine(
            xx * a + xy * d, xx * b + xy * e, xx * c + xy * f + tx,
            yx * a + yy * d, yx * b + yy * e, yx * c + yy * f + ty,
        )  # fmt: skip

    def inverse(self) -> Affine:
        det = self.xx * self.yy - self.xy * self.yx
        linear = Affine(xx=self.yy / det, xy=-self.xy / det, yx=-self.yx / det, yy=self.xx / det)
        return linear @ Affine.shift(-self.tx, -self.ty)

    @property
    def stretch(self) -> Point:
        """How long a unit step along x, and one along y, become."""
        return math.hypot(self.xx, self.yx), math.hypot(self.xy, self.yy)

    def bounds(self, rect: Rect) -> Rect:
        """The whole pixels that `rect` touches once mapped."""
        xs, ys = zip(*[self(corner) for corner in rect.corners], strict=True)
        return Rect.between(math.floor(min(xs)), math.floor(min(ys)), math.ceil(max(xs)), math.ceil(max(ys)))
