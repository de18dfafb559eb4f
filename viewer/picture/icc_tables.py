"""The lookup tables of an RGB profile (ICC.1, sections 10.10 to 10.13), as steps for the kernel.

Sampling LittleCMS's answers on a grid would miss by many levels where a table clips at the gamut's edge.
So the kernel runs the profile's own tables, and LittleCMS checks that they were understood.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from viewer.picture import icc as profiles
from viewer.picture.colour_steps import NODES, ColourTransform, Kind, Step, cube_nodes
from viewer.picture.transfer_curve import Values

_XYZ_FULL_SCALE = 65535 / 32768
_D50 = np.array([0.9642, 1.0, 0.8249])
# Lab's curve, less its value at 0. Lab is this matrix times the curve's values for X, Y and Z.
_LAB_CURVE = np.where(NODES > (6 / 29) ** 3, np.cbrt(NODES) - 4 / 29, NODES * (841 / 108))
_LAB_INVERSE = np.where(NODES > 2 / 29, (NODES + 4 / 29) ** 3, NODES * (108 / 841))
_LAB_MATRIX = np.array([[0, 116 / 100, 0], [500 / 255, -500 / 255, 0], [0, 200 / 255, -200 / 255]])
_LAB_OFFSETS = np.array([0, 128 / 255, 128 / 255])
_PARAMETER_COUNTS = 1, 3, 4, 5, 7
_UNDERSTOOD_WITHIN = 0.01
_PROBE = (0.05 + 0.95 * cube_nodes(8).reshape(-1, 3)) ** 2
_NUDGE = 1e-5


@lru_cache(maxsize=16)
def steps_to_light(icc: bytes) -> list[Step] | None:
    """From a profile's values to linear sRGB. None where LittleCMS does something else with the profile."""
    try:
        tag = profiles.tag(icc, b"A2B1") or profiles.tag(icc, b"A2B0")
        steps = list(_tables(tag, Kind.TETRAHEDRAL))
    except (ValueError, IndexError, struct.error):
        return None
    if _leads_to_lab(icc):
        curved = np.linalg.inv(_LAB_MATRIX)
        steps += [Step.matrix(curved / _lab_scale(tag), -curved @ _LAB_OFFSETS), Step.curves(_LAB_INVERSE)]
    scale = np.diag(_D50) if _leads_to_lab(icc) else np.eye(3) * _XYZ_FULL_SCALE
    steps.append(Step.matrix(scale))
    light = Step.matrix(np.linalg.inv(profiles.xyz_from_linear_srgb()))
    return _as_littlecms(steps, [light], profiles.to_linear_srgb(_PROBE, icc))


@lru_cache(maxsize=16)
def steps_from_light(icc: bytes) -> list[Step] | None:
    """The way back from `steps_to_light`."""
    try:
        tag = profiles.tag(icc, b"B2A1") or profiles.tag(icc, b"B2A0")
        tables = list(_tables(tag, Kind.TRILINEAR if _leads_to_lab(icc) else Kind.TETRAHEDRAL))
    except (ValueError, IndexError, struct.error):
        return None
    if _leads_to_lab(icc):
        encoded = Step.matrix(_LAB_MATRIX * _lab_scale(tag), _LAB_OFFSETS * _lab_scale(tag))
        steps = [Step.matrix(np.diag(1 / _D50)), Step.curves(_LAB_CURVE), encoded, *tables]
    else:
        steps = [Step.matrix(np.eye(3) / _XYZ_FULL_SCALE), *tables]
    xyz = Step.matrix(profiles.xyz_from_linear_srgb())
    return _as_littlecms([xyz], steps, profiles.from_linear_srgb(_PROBE, icc))


def _as_littlecms(to_xyz: list[Step], from_xyz: list[Step], expected: Values) -> list[Step] | None:
    """The steps, with black point compensation between. None unless they take `_PROBE` to `expected`.

    The compensation scales X, Y and Z about white. LittleCMS's binding does not tell the black point, so the
    three factors are fitted to its answers, by Gauss and Newton's method.
    """

    def compensated(gains: Values) -> list[Step]:
        return [Step.matrix(np.diag(gains), (1 - gains) * _D50), *from_xyz]

    def errors(gains: Values) -> Values:
        return np.nan_to_num(ColourTransform(compensated(gains))(xyz) - expected).ravel()

    xyz, gains = ColourTransform(to_xyz)(_PROBE), np.ones(3)
    for _ in range(5):
        now = errors(gains)
        slopes = np.transpose([(errors(gains + nudge) - now) / _NUDGE for nudge in np.eye(3) * _NUDGE])
        gains = gains - np.linalg.lstsq(slopes, now, rcond=None)[0]
    return [*to_xyz, *compensated(gains)] if np.abs(errors(gains)).max() < _UNDERSTOOD_WITHIN else None


def _leads_to_lab(icc: bytes) -> bool:
    return icc[20:24] == b"Lab "


def _lab_scale(tag: bytes) -> float:
    """The 16-bit table keeps the old encoding of Lab, whose full scale is 0xFF00."""
    return 0xFF00 / 0xFFFF if tag[:4] == b"mft2" else 1.0


def _tables(tag: bytes, cube: Kind) -> Iterator[Step]:
    if tag[8:10] != b"\3\3":
        raise ValueError("the table is not from three channels to three")
    if tag[:4] in (b"mft1", b"mft2"):
        width, side = tag[3] - ord("0"), tag[10]
        first, last = struct.unpack_from(">2H", tag, 48) if width == 2 else (256, 256)
        values = _fractions(tag, 44 + 4 * width, 3 * (first + side**3 + last), width)
        inputs, grid, outputs = np.split(values, [3 * first, 3 * (first + side**3)])
        yield Step.matrix(_fixed(tag, 12, 9).reshape(3, 3))
        yield from _clipped_curves([_sampled(points) for points in inputs.reshape(3, -1)])
        yield _cube(cube, grid, bytes([side] * 3))
        yield from _clipped_curves([_sampled(points) for points in outputs.reshape(3, -1)])
    elif tag[:4] in (b"mAB ", b"mBA "):
        parts = zip(
            ("curves", "matrix", "curves", "cube", "curves"), struct.unpack_from(">5I", tag, 12), strict=True
        )
        for part, at in [each for each in parts if each[1]][:: -1 if tag[:4] == b"mAB " else 1]:
            if part == "matrix":
                yield Step.matrix(_fixed(tag, at, 9).reshape(3, 3), _fixed(tag, at + 36, 3))
            elif part == "cube":
                sides = tag[at : at + 3]
                yield _cube(
                    cube, _fractions(tag, at + 20, 3 * sides[0] * sides[1] * sides[2], tag[at + 16]), sides
                )
            else:
                yield from _clipped_curves(list(_curves(tag, at)))
    else:
        raise ValueError("the table is of an unknown type")


def _cube(kind: Kind, entries: Values, sides: bytes) -> Step:
    if min(sides) < 2:
        raise ValueError("the table has no cell")
    return Step(kind, entries.reshape(*sides, 3))


def _clipped_curves(curves: list[Values]) -> Iterator[Step]:
    yield Step(Kind.CLIP)
    if not np.allclose(curves, NODES.clip(0, 1), 0, 2e-5):
        yield Step.curves(np.array(curves))


def _curves(tag: bytes, at: int) -> Iterator[Values]:
    """Three `curv` or `para` curves in a row."""
    x = NODES.clip(0, 1)
    for _ in range(3):
        if tag[at : at + 4] == b"curv":
            (count,) = struct.unpack_from(">I", tag, at + 8)
            points, length = _fractions(tag, at + 12, count, 2), 2 * count
            yield _sampled(points) if count > 1 else x ** (points[0] * 65535 / 256 if count else 1)
        else:
            count = _PARAMETER_COUNTS[function := int.from_bytes(tag[at + 8 : at + 10])]
            g, a, b, c, d, e, f = np.append(_fixed(tag, at + 12, count), [1, 1, 0, 0, 0, 0, 0][count:])
            power, length = np.maximum(a * x + b, 0) ** max(g, 0), 4 * count
            yield power + c if function < 3 else np.where(x < d, c * x + f, power + e)
        at += 12 + length + -length % 4


def _sampled(points: Values) -> Values:
    return np.interp(NODES, np.linspace(0, 1, len(points)), points)


def _fractions(tag: bytes, at: int, count: int, width: int) -> Values:
    dtype = np.dtype(">u1" if width == 1 else ">u2")
    return np.asarray(np.frombuffer(tag, dtype, count, at) / np.iinfo(dtype).max)


def _fixed(tag: bytes, at: int, count: int) -> Values:
    return np.asarray(np.frombuffer(tag, ">i4", count, at) / 65536)
