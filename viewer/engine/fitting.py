"""Brings a result to the host as the nearest pixels and colour space that its file format holds."""

from __future__ import annotations

import contextlib
from dataclasses import replace

import numpy as np

from viewer.media.losses import Losses
from viewer.media.writers import Writer
from viewer.picture import icc
from viewer.picture.colour import NAMED_SPACES, ColourSpace
from viewer.picture.colour_transform import transform_between
from viewer.picture.frame import Frame
from viewer.picture.tone_mapping import is_tone_mapped
from viewer.pipeline.colour.conversion import for_output
from viewer.pipeline.colour.flatten import Flattened
from viewer.pipeline.download import to_array
from viewer.pipeline.source import Converted, Source

# About a level of 8 bits in the midtones.
_SAME_LIGHT_WITHIN = 0.003
_IN_OWN_UNITS = ("DICOM", "FITS")


def fitted(picture: Source, frame: Frame, writer: Writer, losses: Losses) -> Frame:
    """`frame` with `picture`, which was made from it, as its pixels. `losses` hears what had to change."""
    format, space, stored = picture.format, picture.colour_space, writer.stored_format(picture.format)
    # Floats that came with no tag are measurements as often as they are colours.
    is_data = frame.format.is_float and stored.is_float and not space.is_tagged
    plain = _without_profile(space) if writer.takes_any_primaries else None
    if writer.colour_tags is not None and not is_data and not plain:
        tags = () if space.icc and not icc.describes(space.icc, stored) else writer.colour_tags
        picture = for_output(picture, tags, writer.samples[-1])
    changes, new_space = [], plain or picture.colour_space
    if not (plain or stored.is_float) and transform_between(space, new_space):
        verb = "tone-mapped" if is_tone_mapped(space, new_space) else "converted"
        changes.append(
            f"{space.name}{' HDR' * (space.is_hdr and space.is_linear)} was {verb} to {new_space.name}"
        )
    if stored.sample_bytes < format.sample_bytes:
        is_clipped = format.is_float and not space.is_hdr
        what = (
            "floats were clipped to 0..1 and" if is_clipped else f"{8 * format.sample_bytes}-bit samples were"
        )
        changes.append(f"{what} rounded to {8 * stored.sample_bytes} bits")
    flattened = Flattened(picture, stored.sample) if format.has_alpha and not stored.has_alpha else None
    picture = flattened or picture
    pixels = to_array(picture if picture.format == stored else Converted(picture, stored))
    if flattened and flattened.was_transparent:
        changes.append("alpha was flattened onto white")
    if changes:
        losses.change(f"to fit {writer.name}, {' and '.join(changes)}")
    if not stored.is_float:
        losses.settle("precision")  # Far more is rounded away here than the reader lost.
        if format.is_float and frame.metadata.file_format in _IN_OWN_UNITS:
            losses.change("--colormap gray saves it as the window shows it")
    return replace(frame, content=pixels, colour_space=new_space, gain_map=None, inks=None)


def _outgrew_profile(space: ColourSpace) -> bool:
    """Whether the values were made linear, as by a gain map, so that the profile's curves are untrue."""
    return bool(space.profile and space.is_linear and not icc.is_linear(space.profile))


def _without_profile(space: ColourSpace) -> ColourSpace | None:
    """`space` as primaries and a curve. A profile can be so only if it is that of a well-known space."""
    if not space.profile:
        return replace(space, icc=None)
    if _outgrew_profile(space) or icc.is_grey(space.profile):
        return None
    colours = np.indices((5, 5, 5), np.float32).reshape(3, 1, -1).T / 4
    with contextlib.suppress(icc.ProfileError):
        light = icc.to_linear_srgb(colours, space.profile)
        for named in (each.linearised() if space.is_linear else each for each in NAMED_SPACES.values()):
            known = icc.make_profile(named.name, named.primaries, named.transfer)
            if np.allclose(light, icc.to_linear_srgb(colours, known), rtol=0, atol=_SAME_LIGHT_WITHIN):
                return named
    return None
