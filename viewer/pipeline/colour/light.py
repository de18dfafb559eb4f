"""What `adjust` is given. Its kernel takes linear light, or the sRGB curve that most photos have."""

from __future__ import annotations

import functools

import numpy as np

from viewer.picture.colour import ColourSpace
from viewer.picture.colour_transform import transform_between
from viewer.picture.transfer_curve import SRGB_CURVE
from viewer.pipeline.source import Converted, Source


def linear_or_srgb(source: Source) -> Source:
    """`source` itself if it is linear or on the sRGB curve, whatever its primaries; else its linear light."""
    if _is_linear_or_srgb(space := source.colour_space):
        return source
    return Converted(source, source.format.with_sample("float32"), space.linearised())


@functools.lru_cache(16)
def _is_linear_or_srgb(space: ColourSpace) -> bool:
    if not (decode := transform_between(space, space.linearised())):
        return True
    greys = np.linspace(0, 1, 9)[:, None].repeat(3, 1)
    return bool(np.allclose([decode(grey) for grey in greys], SRGB_CURVE.to_light(greys), rtol=0, atol=2e-4))
