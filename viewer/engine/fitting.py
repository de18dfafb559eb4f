"""Brings a result to the host as the nearest pixels and colour space that its file format holds."""

from __future__ import annotations

from dataclasses import replace

from viewer.media.losses import Losses
from viewer.media.writers import Writer
from viewer.picture.frame import Frame
from viewer.picture.icc import describes
from viewer.pipeline.colour import for_output
from viewer.pipeline.download import to_array
from viewer.pipeline.flatten import Flattened
from viewer.pipeline.source import Converted, Source


def fitted(picture: Source, frame: Frame, writer: Writer, losses: Losses) -> Frame:
    """`frame` with `picture`, which was made from it, as its pixels. `losses` hears what had to change."""
    format, space, stored = picture.format, picture.colour_space, writer.stored_format(picture.format)
    # Floats that came with no tag are measurements as often as they are colours.
    is_data = frame.format.is_float and stored.is_float and not space.is_tagged
    if writer.colour_tags is not None and not is_data:
        tags = () if space.icc and not describes(space.icc, stored) else writer.colour_tags
        picture = for_output(picture, tags, writer.samples[-1])
    changes = []
    if picture.colour_space != space and not (stored.is_float and not space.is_tagged):
        verb = "tone-mapped" if space.is_hdr and not picture.colour_space.is_hdr else "converted"
        changes.append(f"{space.name} was {verb} to {picture.colour_space.name}")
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
    return replace(frame, content=pixels, colour_space=picture.colour_space, gain_map=None)
