"""Stages that change a picture's depth or colour space: before an edit, and on the way into a file."""

from __future__ import annotations

import weakref
from collections.abc import Collection
from dataclasses import replace
from typing import Literal

from viewer.base.geometry import Rect
from viewer.editing.edit import SAMPLE_OF_DEPTH, Edit
from viewer.editing.result_colour import at_depth, linear_space
from viewer.picture import icc as profiles
from viewer.picture.colour import LINEAR, SRGB, ColourSpace
from viewer.picture.colour_transform import transform_between
from viewer.picture.gain_map import GainMap
from viewer.picture.pixels import PixelFormat, Sample
from viewer.picture.primaries import PRIMARIES_BY_CODE, REC709
from viewer.picture.transfer_curve import WHITE_NITS
from viewer.pipeline.colour.inks import Printed
from viewer.pipeline.source import Converted, Derived, Source
from viewer.runtime import transfer
from viewer.runtime.device import floats, ints
from viewer.runtime.surface import Surface

Tag = Literal["icc", "cicp", "chromaticities"]
"""A way in which a file can name its colour space. Chromaticities alone, as in EXR, mean linear floats."""

# PQ ends at 10,000 nits, which is 5.6 stops over white.
_MOST_STOPS = 5.6
# A window knows a picture that it has filtered before by its source's identity.
_deepened: weakref.WeakValueDictionary[tuple[int, Sample], Source] = weakref.WeakValueDictionary()


def deepened(source: Source, edit: Edit) -> Source:
    """`source` at the depth at which `edit` runs. The same object comes back for as long as it is in use."""
    if isinstance(source, Printed) and edit.colour_space not in (None, "srgb"):
        return source.unclipped
    pixel = source.format.with_sample(SAMPLE_OF_DEPTH[edit.depth]) if edit.depth else source.format
    if edit.linear or pixel.sample_bytes <= source.format.sample_bytes:
        return source
    space = at_depth(source.colour_space, source.format, pixel)
    return _deepened.setdefault((id(source), pixel.sample), Converted(source, pixel, space))


def in_linear_light(source: Source) -> Source:
    """`source` as `--linear` works on it: floats of linear light, in its own primaries."""
    pixel, space = source.format.with_sample("float32"), linear_space(source.format, source.colour_space)
    return (
        source if (pixel, space) == (source.format, source.colour_space) else Converted(source, pixel, space)
    )


def in_space_of(first: Source, second: Source) -> Source:
    """`second` in the colour space of `first`, if either has a tag, so that the two can be combined."""
    spaces = second.colour_space, first.colour_space
    is_mask = second.format.is_grey and not second.colour_space.is_tagged
    if is_mask or _is_data(first) or _is_data(second) or not any(space.is_tagged for space in spaces):
        return second
    pixel = second.format.with_sample(first.format.sample)
    return Converted(second, pixel, first.colour_space) if transform_between(*spaces) else second


def _is_data(source: Source) -> bool:
    """Floats with no tag may be measurements, unless they are RGB in a kind of file that holds light."""
    space = source.colour_space
    return source.format.is_float and not space.is_tagged and (source.format.is_grey or not space.is_linear)


def for_output(source: Source, tags: Collection[Tag], deepest: Sample) -> Source:
    """`source` in the nearest space that an output can name with `tags`, which may be its own.

    `deepest` is the output's deepest sample type. The caller still fits the samples and channels.
    """
    space = source.colour_space
    nearest = _nearest_space(source.format, space, tags, deepest)
    if nearest == space:
        return source
    # Floats are left as floats, for the caller to clip and to say so.
    return Converted(
        source, source.format.with_sample("float32") if nearest.is_linear else source.format, nearest
    )


def _nearest_space(
    pixel: PixelFormat, space: ColourSpace, tags: Collection[Tag], deepest: Sample
) -> ColourSpace:
    if set(tags) == {"chromaticities"}:
        return LINEAR if space.profile else linear_space(pixel, space)
    if space.is_linear and space.profile and not profiles.is_linear(space.profile):
        # A reader would apply the profile's curves again. Floats hold any colour in Rec. 709's primaries.
        space = replace(LINEAR, peak_nits=space.peak_nits, origin=space.origin or "its ICC profile")
    if space.is_hdr:
        if space.is_linear and deepest == "float32":
            return space
        if "cicp" in tags and (space.cicp and not space.is_linear):
            return space
        if "cicp" in tags and deepest != "uint8":
            return space.as_pq()
        return space if space.icc and "icc" in tags and not space.is_linear else SRGB
    # Linear light would band in 8 bits, and players show it as if it were on a curve.
    if space.is_linear and ("icc" not in tags or (deepest == "uint8" and pixel.sample != "uint8")):
        return SRGB
    if "icc" in tags or ("cicp" in tags and space.cicp):
        return space
    has_code = "cicp" in tags and not space.profile and space.primaries in PRIMARIES_BY_CODE.values()
    return ColourSpace(primaries=space.primaries if has_code else REC709)


def with_gain_map(source: Source, gain_map: GainMap | None) -> Source:
    """The HDR picture that a photo and its gain map make together, as floats of linear light."""
    return source if gain_map is None else _GainMapped(source, gain_map)


class _GainMapped(Derived):
    def __init__(self, photo: Source, gain_map: GainMap) -> None:
        space = (gain_map.applied_in or photo.colour_space).linearised()
        light = Converted(photo, photo.format.with_sample("float32"), replace(space, peak_nits=None))
        stops = max(gain_map.max_stops) if gain_map.headroom_stops is None else gain_map.headroom_stops
        peak_nits = WHITE_NITS * 2 ** min(max(stops, 0), _MOST_STOPS)
        super().__init__(light, None, None, replace(space, peak_nits=peak_nits, origin="its gain map"))
        self._gain_map = gain_map
        self._map: Surface | None = None

    def read(self, rect: Rect) -> Surface:
        device, terms = self.device, self._gain_map
        gains = self._map = self._map or transfer.upload(device, terms.pixels)
        gains.block.is_kept = True
        across, down = gains.size.width / self.size.width, gains.size.height / self.size.height
        per_channel = terms.min_stops, terms.max_stops, terms.gamma, terms.base_offset, terms.alternate_offset
        job = b"".join(floats(*each, 0) for each in per_channel)
        job += floats(across, down, (rect.x + 0.5) * across - 0.5, (rect.y + 0.5) * down - 0.5)
        kernel = device.kernel(
            "colour/gain_map.cl",
            "apply_gain_map",
            CHANNELS=self.format.channels,
            MAP_CHANNELS=gains.format.channels,
            MAP_BITS=8 * gains.format.sample_bytes,
            APPLE=terms.is_apple,
        )
        light, result = self._upstream.read_exactly(rect), device.surface(rect, self.format)
        device.launch_runs(kernel, rect.size, light, gains, result, job + ints(*rect.size, *gains.size))
        return result
