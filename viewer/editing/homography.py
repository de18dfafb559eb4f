"""The projective map of `--perspective`. It composes with `Affine`, so the edit stays one resample."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from viewer.base.geometry import Affine, Point, Rect, Size
from viewer.editing.corners import Corners, points_of

HORIZON_W = 0.25
"""Where a homography's divisor is under this, the plane is too near its horizon, and shows as background."""


@dataclass(frozen=True)
class Homography:
    """Maps `(x, y)` to `(xx*x + xy*y + tx, yx*x + yy*y + ty) / w`, where `w = wx*x + wy*y + w0`."""

    xx: float
    xy: float
    tx: float
    yx: float
    yy: float
    ty: float
    wx: float
    wy: float
    w0: float
    page: tuple[Point, ...]
    """The corners of the part of the domain that is wanted. The least `w` among them is 1."""

    @classmethod
    def onto(cls, corners: Corners, size: Size) -> Homography | Affine:
        """Lays a picture of `size` over the `corners`. An upright rectangle needs only an affine map."""
        first, second, third, fourth = (np.array([*point, 1.0]) for point in points_of(corners))
        (left, top, right, _, _, bottom, _, _), (width, height) = corners, size
        if corners == (left, top, right, top, right, bottom, left, bottom):
            return Affine((right - left) / width, 0.0, left, 0.0, (bottom - top) / height, top)
        # In homogeneous coordinates the page is a parallelogram: second + fourth - first = third.
        a, b, c = np.linalg.solve(np.column_stack([second, fourth, -first]), third)
        matrix = np.column_stack(
            [(a * second - c * first) / width, (b * fourth - c * first) / height, c * first]
        )
        return cls._of(matrix, size.rect.corners)

    @classmethod
    def _of(cls, matrix: npt.NDArray[Any], page: list[Point]) -> Homography:
        least_w = min(matrix[2] @ (x, y, 1) for x, y in page)
        xx, xy, tx, yx, yy, ty, wx, wy, w0 = (matrix / least_w).ravel().tolist()
        return cls(xx, xy, tx, yx, yy, ty, wx, wy, w0, tuple(page))

    @property
    def rows(self) -> tuple[tuple[float, float, float], ...]:
        return (self.xx, self.xy, self.tx), (self.yx, self.yy, self.ty), (self.wx, self.wy, self.w0)

    def w(self, point: Point) -> float:
        return self.wx * point[0] + self.wy * point[1] + self.w0

    def __call__(self, point: Point) -> Point:
        """A point at or past the horizon goes very far from any picture."""
        (x, y), w = point, max(self.w(point), 1e-12)
        return (self.xx * x + self.xy * y + self.tx) / w, (self.yx * x + self.yy * y + self.ty) / w

    def __matmul__(self, inner: Affine) -> Homography:
        return self._of(np.array(self.rows) @ _matrix(inner), [inner.inverse()(at) for at in self.page])

    def __rmatmul__(self, outer: Affine) -> Homography:
        return self._of(_matrix(outer) @ self.rows, [*self.page])

    def inverse(self) -> Homography:
        return self._of(np.linalg.inv(self.rows), [*map(self, self.page)])

    def near(self, point: Point) -> Affine:
        """The Jacobian: what the map does to short steps from `point`."""
        (x, y), w = self(point), self.w(point)
        return Affine(
            xx=(self.xx - x * self.wx) / w,
            xy=(self.xy - x * self.wy) / w,
            yx=(self.yx - y * self.wx) / w,
            yy=(self.yy - y * self.wy) / w,
        )

    def before_horizon(self, polygon: list[Point]) -> list[Point]:
        """The part of a convex `polygon` where `w` is at least `HORIZON_W`."""
        kept = []
        for start, end in zip(polygon, [*polygon[1:], polygon[0]], strict=True):
            from_w, to_w = self.w(start) - HORIZON_W, self.w(end) - HORIZON_W
            if from_w >= 0:
                kept.append(start)
            if from_w * to_w < 0:
                share = from_w / (from_w - to_w)
                kept.append((start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])))
        return kept

    def bounds(self, rect: Rect) -> Rect:
        """The whole pixels that `rect` touches once mapped. Empty if `rect` is past the horizon."""
        if not (polygon := self.before_horizon(outline(rect))):
            return Rect(0, 0, 0, 0)
        xs, ys = zip(*map(self, polygon), strict=True)
        return Rect.between(math.floor(min(xs)), math.floor(min(ys)), math.ceil(max(xs)), math.ceil(max(ys)))


def outline(rect: Rect) -> list[Point]:
    """The corners of `rect`, clockwise."""
    return [(rect.x, rect.y), (rect.right, rect.y), (rect.right, rect.bottom), (rect.x, rect.bottom)]


def principal_stretches(linear: Affine) -> Point:
    """The least and the most that a unit step is lengthened, over all directions: the singular values."""
    even = math.hypot(linear.xx + linear.yy, linear.yx - linear.xy) / 2
    odd = math.hypot(linear.xx - linear.yy, linear.yx + linear.xy) / 2
    return abs(even - odd), even + odd


def _matrix(affine: Affine) -> npt.NDArray[Any]:
    return np.array([affine[:3], affine[3:], (0, 0, 1)])
