"""Plans the way from one colour space to another."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from viewer.base import notices
from viewer.picture import icc as profiles
from viewer.picture import icc_tables
from viewer.picture.colour import LINEAR, SRGB, ColourSpace
from viewer.picture.colour_steps import NODES, ColourTransform, Kind, Step, cube_nodes
from viewer.picture.primaries import P3, REC709, Matrix, Primaries
from viewer.picture.tone_mapping import is_tone_mapped, tone_mapped
from viewer.picture.transfer_curve import (
    HLG,
    HLG_PEAK_NITS,
    HLG_SYSTEM_GAMMA,
    SRGB_CURVE,
    STRAIGHT,
    WHITE_NITS,
    Values,
)

# For tables that only LittleCMS can run. Most have 9, 17 or 33 nodes a side, which all fall on this grid.
_SAMPLED_SIDE = 65
_SAME_AS_SRGB = 1.5 / 255
_LUMINANCE = REC709.to_xyz()[1]
_EXPOSURE = Step(Kind.EXPOSURE)


def transform_between(before: ColourSpace, after: ColourSpace) -> ColourTransform | None:
    """None if the values stay as they are. Colours keep their look against white: relative colorimetric."""
    if before == after:
        return None
    if before.profile and before.profile != after.profile and _profile(before.profile) is None:
        notices.warn("the picture's colour profile cannot be used, so sRGB is assumed", topic=before.profile)
    return _transform(before, after)


def nits_of(values: Sequence[float], space: ColourSpace) -> float | None:
    """The luminance of a pixel whose `values` have full scale at 1. None unless the picture is HDR."""
    if not space.is_hdr:
        return None
    rgb, transform = values[:3] if len(values) > 2 else [values[0]] * 3, transform_between(space, LINEAR)
    return float(_LUMINANCE @ (transform(rgb) if transform else rgb)) * WHITE_NITS


def can_convert_to(icc: bytes) -> bool:
    """A scanner's or a camera's profile may lead only from its values to light, and not back."""
    try:
        profiles.from_linear_srgb(np.ones((1, 3)), icc)
    except profiles.ProfileError:
        return False
    return _profile(icc) is not None


class _Profile(NamedTuple):
    """What LittleCMS makes of a profile."""

    curves: Values
    """From values to light. For a profile made of tables, these follow its greys."""
    to_linear_srgb: Matrix | None
    """None for a profile made of tables."""
    is_srgb: bool


@lru_cache(maxsize=16)
def _profile(icc: bytes) -> _Profile | None:
    probe, is_grey = cube_nodes(18), profiles.is_grey(icc)
    try:
        light = profiles.to_linear_srgb(probe, icc)
        greys = profiles.to_linear_srgb(NODES[:, None].repeat(3, 1), icc)
    except profiles.ProfileError:
        return None
    expected = probe[..., 1:2] if is_grey else probe
    is_srgb = bool(np.abs(SRGB_CURVE.from_light(light.clip(0, 1)) - expected).max() < _SAME_AS_SRGB)
    if is_grey or profiles.has_tables(icc):
        return _Profile(greys @ _LUMINANCE, np.eye(3) if is_grey else None, is_srgb)
    matrix = np.transpose([light[-1, 0, 0], light[0, -1, 0], light[0, 0, -1]])
    if not abs(np.linalg.det(matrix)) > 1e-6:
        return None
    return _Profile(np.linalg.solve(matrix, greys.T), matrix, is_srgb)


@lru_cache(maxsize=16)
def _transform(before: ColourSpace, after: ColourSpace) -> ColourTransform | None:
    is_toned = is_tone_mapped(before, after)
    becomes_grey = bool(after.profile and after.profile != before.profile and profiles.is_grey(after.profile))
    before, after = _simplest(before), after if becomes_grey else _simplest(after)
    if before == after:
        return None
    if (before.profile, before.primaries) == (after.profile, after.primaries) and not is_toned:
        return _between_curves(before, after)

    has_profile = bool(before.profile or after.profile)
    source, result = _to_linear_srgb(before, has_profile), _to_linear_srgb(after, has_profile)
    decoding = _decoding(before) if source is not None else _decoding_by_tables(before)
    if result is None:
        # Tables state no gamut to map HDR into, and P3 is about that of the devices that have tables.
        result = _primaries_to_linear_srgb(P3) if source is None or is_toned else source
        encoding = _encoding_by_tables(after, result)
    else:
        encoding = _encoding_by_profile(after, result) if after.profile else _encoding(after)

    matrix = np.linalg.solve(result, np.eye(3) if source is None else source)
    if becomes_grey:  # A grey profile takes the luminance under D50, the white of all profiles.
        matrix = np.tile(profiles.xyz_from_linear_srgb()[1] @ matrix, (3, 1))
    steps = [
        *decoding,
        _EXPOSURE,
        *([] if np.allclose(matrix, np.eye(3), 0, 1e-9) else [Step.matrix(matrix)]),
    ]
    if is_toned:
        gains = _gains(lambda light: tone_mapped(light, before.headroom))
        steps.append(Step(Kind.TONE_MAP, gains, _LUMINANCE @ result))
    return ColourTransform([*steps, *encoding])


def _simplest(space: ColourSpace) -> ColourSpace:
    """`space` without a profile that is unusable, or that is sRGB in effect."""
    if space.profile and ((profile := _profile(space.profile)) is None or profile.is_srgb):
        return replace(LINEAR if space.is_linear else SRGB, peak_nits=space.peak_nits)
    return space


def _between_curves(before: ColourSpace, after: ColourSpace) -> ColourTransform | None:
    """The primaries are the same, so a picture can go to linear light and come back unchanged."""
    if before.transfer == after.transfer:
        return None
    if after.profile and not after.is_linear:
        return ColourTransform([_EXPOSURE, _own_encoding(after)])
    return ColourTransform([*_decoding(before), _EXPOSURE, *_encoding(after)])


def _to_linear_srgb(space: ColourSpace, meets_profile: bool) -> Matrix | None:
    """Profiles round their matrices. A space that meets one is rounded alike, so that zero stays zero."""
    if not (space.profile or meets_profile):
        return _primaries_to_linear_srgb(space.primaries)
    profile = _profile(space.profile or profiles.make_profile("linear", space.primaries, STRAIGHT))
    assert profile
    return profile.to_linear_srgb


def _primaries_to_linear_srgb(primaries: Primaries) -> Matrix:
    return np.linalg.solve(REC709.to_xyz(), primaries.to_xyz())


def _decoding(space: ColourSpace) -> list[Step]:
    if space.is_linear:
        return []
    curves = Step.curves(_own_curves(space) if space.profile else space.transfer.to_light(NODES))
    if space.transfer != HLG:
        return [curves]
    gains = _gains(lambda scene: scene**HLG_SYSTEM_GAMMA * (HLG_PEAK_NITS / WHITE_NITS))
    return [curves, Step(Kind.GAIN, gains, space.primaries.to_xyz()[1])]


def _encoding(space: ColourSpace) -> list[Step]:
    if space.is_linear:
        return []
    curves = Step.curves(space.transfer.from_light(NODES))
    if space.transfer != HLG:
        return [curves]
    gains = _gains(lambda shown: (shown * WHITE_NITS / HLG_PEAK_NITS) ** (1 / HLG_SYSTEM_GAMMA))
    return [Step(Kind.GAIN, gains, space.primaries.to_xyz()[1]), curves]


def _encoding_by_profile(space: ColourSpace, to_linear_srgb: Matrix) -> list[Step]:
    """Where a curve is flat above white, as a log profile's is, white takes the first value that means it."""
    assert space.profile
    if space.is_linear:
        return []
    curves = profiles.from_linear_srgb(NODES[:, None] * to_linear_srgb.sum(axis=1), space.profile).T
    light, white = np.atleast_2d(_usable(space).curves), np.searchsorted(NODES, 1)
    first_white = NODES[(light >= light[:, white, None] - 1e-6).argmax(axis=1), None]
    return [Step.curves(np.where(first_white < 0.99, np.minimum(curves, first_white), curves))]


def _decoding_by_tables(space: ColourSpace) -> list[Step]:
    assert space.profile
    steps = icc_tables.steps_to_light(space.profile) or [
        Step(Kind.TETRAHEDRAL, profiles.to_linear_srgb(cube_nodes(_SAMPLED_SIDE), space.profile))
    ]
    return [_own_encoding(space), *steps] if space.is_linear else steps


def _encoding_by_tables(space: ColourSpace, to_linear_srgb: Matrix) -> list[Step]:
    assert space.profile
    if tables := icc_tables.steps_from_light(space.profile):
        steps = [Step.matrix(to_linear_srgb), *tables]
    else:
        light = np.interp(cube_nodes(_SAMPLED_SIDE), NODES, _own_curves(space)) @ to_linear_srgb.T
        steps = [
            _own_encoding(space),
            Step(Kind.TETRAHEDRAL, profiles.from_linear_srgb(light, space.profile)),
        ]
    return [*steps, Step.curves(_own_curves(space))] if space.is_linear else steps


def _usable(space: ColourSpace) -> _Profile:
    profile = space.profile and _profile(space.profile)
    assert profile
    return profile


def _own_encoding(space: ColourSpace) -> Step:
    """The exact inverse of a profile's curves. LittleCMS's inverse of a table is coarse in the shadows."""
    return Step.curves(np.array([np.interp(NODES, row, NODES) for row in np.atleast_2d(_own_curves(space))]))


def _own_curves(space: ColourSpace) -> Values:
    """A profile's curves, without the flat stretch at the start of a table, which could not be undone."""
    curves = _usable(space).curves
    if curves[..., -1].max() < 2:  # A table also ends at white.
        curves = curves * np.maximum(NODES, 1)
    if np.all(np.diff(curves[..., (NODES > 2.0**-12) & (NODES < 1)]) > 0):
        return curves
    return np.asarray((np.maximum.accumulate(curves, axis=-1) + 2.0**-17 * NODES) / (1 + 2.0**-17))


def _gains(curve: Callable[[Values], Values]) -> Values:
    """`curve` as a factor, which three channels can share and so keep their hue."""
    nodes = np.maximum(NODES, NODES[1])
    return np.asarray(curve(nodes) / nodes)
