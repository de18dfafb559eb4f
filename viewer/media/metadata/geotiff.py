"""GeoTIFF's tags, to and from a `Georeference`, as tifffile reads and writes tags."""

from __future__ import annotations

from typing import Any

import numpy as np

from viewer.base.geometry import Affine
from viewer.picture.metadata import Georeference

_SCALE, _TIE_POINTS, _MATRIX = 33550, 33922, 34264
_KEYS, _DOUBLES, _TEXT = 34735, 34736, 34737
_PIXEL_IS_POINT = (1025, 0, 1, 2)

ExtraTag = tuple[int, str | int, int, object, bool]


def read(tags: Any) -> Georeference | None:
    def numbers(code: int) -> tuple[Any, ...]:
        return tuple(np.ravel(tags.valueof(code, ())).tolist())

    keys, scale, ties, matrix = map(numbers, (_KEYS, _SCALE, _TIE_POINTS, _MATRIX))
    place = Georeference(keys, numbers(_DOUBLES), str(tags.valueof(_TEXT, "")))
    half = _half_pixel(keys)
    if len(scale) >= 2 and len(ties) == 6:
        column, row, _, x, y, _ = ties
        map_from_raster = Affine(scale[0], 0, x - column * scale[0], 0, -scale[1], y + row * scale[1])
    elif len(matrix) == 16:
        map_from_raster = Affine(*(matrix[at] for at in (0, 1, 3, 4, 5, 7)))
    else:
        points = [ties[at : at + 6] for at in range(0, len(ties) - 5, 6)]
        points = [(column + half, row + half, *rest) for column, row, *rest in points]
        return place._replace(control_points=tuple(points)) if points else None
    return place._replace(map_from_pixels=map_from_raster @ Affine.shift(-half, -half))


def tags_of(place: Georeference) -> list[ExtraTag]:
    half = _half_pixel(place.keys)
    doubles: dict[int, Any] = {_DOUBLES: place.doubles}
    if place.map_from_pixels:
        m = place.map_from_pixels @ Affine.shift(half, half)
        if m.xy == m.yx == 0 and m.xx > 0 > m.yy:  # North is up: the form that every program reads.
            doubles |= {_SCALE: (m.xx, -m.yy, 0), _TIE_POINTS: (0, 0, 0, m.tx, m.ty, 0)}
        else:
            doubles[_MATRIX] = (m.xx, m.xy, 0, m.tx, m.yx, m.yy, 0, m.ty, 0, 0, 0, 0, 0, 0, 0, 1)
    else:
        doubles[_TIE_POINTS] = [
            v for x, y, *rest in place.control_points for v in (x - half, y - half, *rest)
        ]
    tags = [(code, "d", values) for code, values in doubles.items()]
    tags += [(_KEYS, "H", place.keys), (_TEXT, "s", place.text.encode())]
    return [(code, kind, len(values), values, False) for code, kind, values in tags if values]


def _half_pixel(keys: tuple[int, ...]) -> float:
    """Where the file's raster position 0 lies: at the first pixel's corner, or at its centre."""
    return 0.5 if _PIXEL_IS_POINT in (keys[at : at + 4] for at in range(4, len(keys), 4)) else 0.0
