"""Brings a result to the host as the nearest pixels that its file format holds."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path

from viewer.base import notices
from viewer.base.errors import printable
from viewer.media.writing import check_fits, writer_of
from viewer.picture.colour import SRGB
from viewer.picture.frame import Frame
from viewer.picture.icc import linear_profile
from viewer.pipeline.download import to_array
from viewer.pipeline.flatten import Flattened
from viewer.pipeline.source import Converted, Source


def fitted(picture: Source, frame: Frame, output: Path, topic: Hashable = None) -> Frame:
    """`frame` with `picture` as its pixels, ready for `write_picture`. One warning names what changed."""
    check_fits(output, picture.size)
    writer, format, colour_space = writer_of(output), picture.format, picture.colour_space
    stored = writer.stored_format(format)
    changes = []
    if stored.sample != format.sample:
        # Linear light keeps its values in 16 bits, under a profile that says so; in 8 its shadows would band.
        is_linear = format.is_float and colour_space.is_linear and not colour_space.icc
        if needs_curve := is_linear and stored.sample == "uint8":
            picture = Converted(picture, format, colour_space := SRGB)
        elif is_linear:
            colour_space = replace(colour_space, icc=linear_profile(stored))
        clipped = f"floats were clipped to 0..1{', given the sRGB curve' * needs_curve} and"
        what = clipped if format.is_float else "16-bit samples were"
        changes.append(f"{what} rounded to {8 * stored.sample_bytes} bits")
    flattened = Flattened(picture, stored.sample) if format.has_alpha and not stored.has_alpha else None
    picture = flattened or picture
    pixels = to_array(picture if picture.format == stored else Converted(picture, stored))
    if flattened and flattened.was_transparent:
        changes.append("alpha was flattened onto white")
    if changes:
        notices.warn(f"{printable(output)}: to fit {writer.name}, {' and '.join(changes)}", topic=topic)
    return replace(frame, content=pixels, colour_space=colour_space)
