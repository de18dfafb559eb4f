"""The depth and colour space in which an edit works, and those that it gives its result."""

from __future__ import annotations

from pathlib import Path

from viewer.base.errors import printable
from viewer.editing.edit import SAMPLE_OF_DEPTH, Edit
from viewer.picture import icc as profiles
from viewer.picture.colour import LINEAR, NAMED_SPACES, SRGB, ColourSpace
from viewer.picture.colour_transform import transform_between
from viewer.picture.pixels import PixelFormat
from viewer.picture.profile_file import profile_space
from viewer.picture.tone_mapping import before_tone_mapping, is_tone_mapped


def linear_space(pixel: PixelFormat, space: ColourSpace) -> ColourSpace:
    """The space in which `--linear` works. Floats with no tag are taken to be linear already."""
    return space if pixel.is_float and not space.is_tagged else space.linearised()


def at_depth(space: ColourSpace, before: PixelFormat, after: PixelFormat) -> ColourSpace:
    """Integers that become floats get a tag, or the floats would be taken for linear light."""
    return space.tagged("--depth") if after.is_float > before.is_float and not space.is_tagged else space


def result_colour(edit: Edit, pixel: PixelFormat, space: ColourSpace) -> tuple[PixelFormat, ColourSpace]:
    """The format and colour space of the result, from those of the picture as it was opened."""
    default = "float32" if edit.colour_space == "linear" else pixel.sample
    result = pixel.with_sample(SAMPLE_OF_DEPTH[edit.depth] if edit.depth else default)
    if edit.colour_space in NAMED_SPACES:
        return result, NAMED_SPACES[edit.colour_space].tagged("--colour-space")
    if edit.colour_space:
        path = Path(edit.colour_space)
        space = profile_space(path).tagged(f"--colour-space {printable(path.name)}")
        colours = 1 if space.icc and profiles.is_grey(space.icc) else 3
        return PixelFormat(colours + result.has_alpha, result.sample), space
    if space.is_linear and result.sample == "uint8" != pixel.sample:
        return result, SRGB.tagged("--depth 8, in which linear light would band")
    if space.is_linear and space.is_hdr and not result.is_float:
        return result, space.as_pq().tagged("--depth 16, which cannot hold linear HDR")
    return result, at_depth(space, pixel, result)


def background_values(
    edit: Edit, srgb: tuple[float, float, float], pixel: PixelFormat, space: ColourSpace
) -> tuple[float, float, float]:
    """The background's colour as values of the filtered picture, whose source has `pixel` and `space`.

    Where a picture keeps its values, so does the background. For HDR or a conversion, the colour is sRGB.
    """
    if not any(srgb):
        return srgb
    result = result_colour(edit, pixel, space)[1]
    working = space.linearised() if edit.linear else space
    if space.is_hdr or result != space:
        given, colour = LINEAR, _converted(srgb, SRGB, LINEAR)
        if is_tone_mapped(space, result):
            gain = before_tone_mapping(max(colour), space.headroom) / max(colour)
            colour = colour[0] * gain, colour[1] * gain, colour[2] * gain
        return _converted(colour, given, working)
    if edit.linear and space.is_linear:
        return _converted(srgb, SRGB, LINEAR)
    return _converted(srgb, space, working)


def _converted(
    colour: tuple[float, float, float], before: ColourSpace, after: ColourSpace
) -> tuple[float, float, float]:
    transform = transform_between(before, after)
    red, green, blue = map(float, transform(colour) if transform else colour)
    return red, green, blue
