"""The way from one colour space to another, as the curves, matrix and tables of kernels/colour_transform.h.

Every curve is a table, so one kernel serves all of them, and PQ costs no more than sRGB.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from viewer.base import notices
from viewer.picture import icc as profiles
from viewer.picture.colour import LINEAR, SRGB, ColourSpace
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

# A curve's nodes are the floats whose low 14 bits are zero: 512 to each doubling, from 2**-24 to 2**24.
# Less the first, they start at 0. A float's bits so give its place in the table, with no logarithm.
_NODE_BITS = np.arange(103 << 23, (151 << 23) + 1, 1 << 14, dtype=np.int32)
_NODES: Values = _NODE_BITS.view(np.float32).astype(float) - 2.0**-24
# The grids in profiles mostly have 9, 17 or 33 nodes a side, which all fall on these.
_CUBE_SIDE = 65
_SAME_AS_SRGB = 1.5 / 255
_LUMINANCE = REC709.to_xyz()[1]
# A grey profile takes the luminance under D50, the white of all profiles.
_D50_LUMINANCE = np.array([0.22249, 0.71690, 0.06061])
_HEADER_WORDS = 24


@dataclass(frozen=True, eq=False)
class ColourTransform:
    """The steps in their order; None skips a step.

    A curve is a row of values at the nodes, or a row for each channel. A cube is indexed [b][g][r].
    """

    decode: Values | None = None
    source_cube: Values | None = None
    source_gain: Values | None = None
    """By luminance: HLG's display gamma. Exposure follows this step."""
    matrix: Matrix | None = None
    tone_gain: Values | None = None
    """By the largest channel, once colours outside the gamut have been desaturated into it."""
    result_gain: Values | None = None
    encode: Values | None = None
    result_cube: Values | None = None
    source_luminance: Values | None = None
    """The weights of red, green and blue before the matrix, and after."""
    result_luminance: Values | None = None

    @cached_property
    def packed(self) -> npt.NDArray[np.float32]:
        """The kernel's `transform` structure, followed by the tables that it gives the places of."""
        header = np.zeros(_HEADER_WORDS, np.float32)
        for start, terms in (0, self.matrix), (9, self.source_luminance), (12, self.result_luminance):
            if terms is not None:
                header[start : start + terms.size] = terms.flat
        parts, words = [header], header.view(np.int32)
        words[15] = self.matrix is not None
        curves = [
            None if curve is None else np.broadcast_to(curve, (3, len(_NODES)))
            for curve in (self.decode, self.encode)
        ]
        cubes = [
            None if cube is None else np.pad(cube, [(0, 0)] * 3 + [(0, 1)])
            for cube in (self.source_cube, self.result_cube)
        ]
        for word, table in enumerate(
            [*cubes, *curves, self.source_gain, self.tone_gain, self.result_gain], 16
        ):
            if table is not None:
                words[word] = sum(map(len, parts))
                parts.append(np.nan_to_num(table).clip(-3e38, 3e38).astype(np.float32).ravel())
        words[23] = _CUBE_SIDE
        return np.concatenate(parts)

    def __call__(self, colour: Sequence[float]) -> Values:
        """One colour, on the host: a background, or a pixel that is inspected. There is no tone mapping."""
        assert self.tone_gain is None
        rgb = _through_cube(_through_curves(np.array(colour, float), self.decode), self.source_cube)
        if self.source_gain is not None and self.source_luminance is not None:
            rgb = rgb * np.interp(abs(self.source_luminance @ rgb), _NODES, self.source_gain)
        rgb = rgb if self.matrix is None else self.matrix @ rgb
        if self.result_gain is not None and self.result_luminance is not None:
            rgb = rgb * np.interp(abs(self.result_luminance @ rgb), _NODES, self.result_gain)
        return _through_cube(_through_curves(rgb, self.encode), self.result_cube)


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
    probe, is_grey = _cube_nodes(18), profiles.is_grey(icc)
    try:
        light = profiles.to_linear_srgb(probe, icc)
        greys = profiles.to_linear_srgb(_NODES[:, None].repeat(3, 1), icc)
    except profiles.ProfileError:
        return None
    expected = probe[..., 1:2] if is_grey else probe
    is_srgb = bool(np.abs(SRGB_CURVE.from_light(light.clip(0, 1)) - expected).max() < _SAME_AS_SRGB)
    if is_grey or profiles.has_tables(icc):
        return _Profile(greys @ _LUMINANCE, np.eye(3) if is_grey else None, is_srgb)
    matrix = np.transpose([light[0, 0, -1], light[0, -1, 0], light[-1, 0, 0]])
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
    steps = ColourTransform(**_decoding(before))
    if source is None:
        assert before.profile
        cube = profiles.to_linear_srgb(_cube_nodes(_CUBE_SIDE), before.profile)
        steps = ColourTransform(_own_encoding(before) if before.is_linear else None, cube)
    if result is None:
        # The cube must hold every colour of the source, and is most precise if it holds no others.
        assert after.profile
        result = _primaries_to_linear_srgb(P3) if source is None or is_toned else source
        light = np.interp(_cube_nodes(_CUBE_SIDE), _NODES, _own_curves(after)) @ result.T
        cube = profiles.from_linear_srgb(light, after.profile)
        steps = replace(steps, encode=_own_encoding(after), result_cube=cube)
    elif after.profile and not after.is_linear:
        greys = _NODES[:, None] * result.sum(axis=1)
        steps = replace(steps, encode=profiles.from_linear_srgb(greys, after.profile).T)
    else:
        steps = replace(steps, **_encoding(after))

    matrix = np.linalg.solve(result, np.eye(3) if source is None else source)
    if becomes_grey:
        matrix = np.tile(_D50_LUMINANCE @ matrix, (3, 1))
    return replace(
        steps,
        matrix=None if np.allclose(matrix, np.eye(3), 0, 1e-9) else matrix,
        tone_gain=_gains(lambda light: tone_mapped(light, before.headroom)) if is_toned else None,
        result_luminance=_LUMINANCE @ result,
    )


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
        return ColourTransform(encode=_own_encoding(after))
    return ColourTransform(**_decoding(before), **_encoding(after))


def _to_linear_srgb(space: ColourSpace, meets_profile: bool) -> Matrix | None:
    """Profiles round their matrices. A space that meets one is rounded alike, so that zero stays zero."""
    if not (space.profile or meets_profile):
        return _primaries_to_linear_srgb(space.primaries)
    profile = _profile(space.profile or profiles.make_profile("linear", space.primaries, STRAIGHT))
    assert profile
    return profile.to_linear_srgb


def _primaries_to_linear_srgb(primaries: Primaries) -> Matrix:
    return np.linalg.solve(REC709.to_xyz(), primaries.to_xyz())


def _decoding(space: ColourSpace) -> dict[str, Values]:
    if space.is_linear:
        return {}
    if space.profile:
        return {"decode": _own_curves(space)}
    steps = {"decode": space.transfer.to_light(_NODES)}
    if space.transfer == HLG:
        steps["source_gain"] = _gains(lambda scene: scene**HLG_SYSTEM_GAMMA * (HLG_PEAK_NITS / WHITE_NITS))
        steps["source_luminance"] = space.primaries.to_xyz()[1]
    return steps


def _encoding(space: ColourSpace) -> dict[str, Values]:
    if space.is_linear:
        return {}
    steps = {"encode": space.transfer.from_light(_NODES)}
    if space.transfer == HLG:
        steps["result_gain"] = _gains(
            lambda shown: (shown * WHITE_NITS / HLG_PEAK_NITS) ** (1 / HLG_SYSTEM_GAMMA)
        )
        steps["result_luminance"] = space.primaries.to_xyz()[1]
    return steps


def _own_encoding(space: ColourSpace) -> Values:
    """The exact inverse of a profile's curves. LittleCMS's inverse of a table is coarse in the shadows."""
    return np.array([np.interp(_NODES, curve, _NODES) for curve in np.atleast_2d(_own_curves(space))])


def _own_curves(space: ColourSpace) -> Values:
    """A profile's curves, without the flat stretch at the start of a table, which could not be undone."""
    profile = space.profile and _profile(space.profile)
    assert profile
    curves = profile.curves
    if curves[..., -1].max() < 2:  # A table also ends at white.
        curves = curves * np.maximum(_NODES, 1)
    if np.all(np.diff(curves[..., (_NODES > 2.0**-12) & (_NODES < 1)]) > 0):
        return curves
    return np.asarray((np.maximum.accumulate(curves, axis=-1) + 2.0**-17 * _NODES) / (1 + 2.0**-17))


def _gains(curve: Callable[[Values], Values]) -> Values:
    """`curve` as a factor, which three channels can share and so keep their hue."""
    nodes = np.maximum(_NODES, _NODES[1])
    return np.asarray(curve(nodes) / nodes)


def _cube_nodes(side: int) -> Values:
    steps = np.linspace(0, 1, side)
    return np.stack(np.meshgrid(steps, steps, steps, indexing="ij")[::-1], axis=-1)


def _through_curves(rgb: Values, curves: Values | None) -> Values:
    if curves is None:
        return rgb
    rows = np.broadcast_to(curves, (3, len(_NODES)))
    return np.copysign([np.interp(abs(v), _NODES, row) for v, row in zip(rgb, rows, strict=True)], rgb)


def _through_cube(rgb: Values, cube: Values | None) -> Values:
    if cube is None:
        return rgb
    position = np.nan_to_num(rgb[::-1]).clip(0, 1) * (_CUBE_SIDE - 1)
    cell = np.minimum(position.astype(int), _CUBE_SIDE - 2)
    corners = cell + list(itertools.product((0, 1), repeat=3))
    return np.asarray((1 - abs(position - corners)).prod(axis=1) @ cube[tuple(corners.T)])
