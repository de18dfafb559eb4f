"""Which of a picture's values are shown as black and as white, in the window and in an export alike."""

from __future__ import annotations

from viewer.base import notices
from viewer.base.errors import UsageError
from viewer.picture.colormap import ValueRange
from viewer.picture.metadata import Metadata
from viewer.pipeline.colour.display import Display, Displayed
from viewer.pipeline.measuring.value_spread import ValueSpread
from viewer.pipeline.source import Source

Ends = tuple[float, float]
"""The values shown as black and white, with full scale at 1."""

FULL_SCALE = (0.0, 1.0)
# 16-bit samples that all stay below this are taken for a sensor's 14 bits or fewer.
_SENSOR_LIMIT = 1 << 14
_HALF_A_LEVEL = 0.5 / 255


def known_range(
    source: Source, wanted: ValueRange | None, metadata: Metadata, *, is_yuv: bool
) -> Ends | None:
    """The range, or None where only the picture's values can tell it."""
    pixel, space = source.format, source.colour_space
    if wanted and wanted.is_percent:
        return None
    if ends := wanted or metadata.value_range:
        return ends[0] / pixel.full_scale, ends[1] / pixel.full_scale
    # Light may rightly be far above white. Grey floats that nothing calls light may be heights or counts.
    is_light = space.is_hdr or (space.is_linear and (space.is_tagged or not pixel.is_grey))
    return FULL_SCALE if is_yuv or is_light or pixel.sample == "uint8" else None


def measured_range(spread: ValueSpread, wanted: ValueRange | None, *, may_fade: bool = False) -> Ends:
    """Between the `wanted` percentiles; else full scale, unless that would be all but black or all white.

    A program's frames `may_fade` to black, so their faint floats are not stretched.
    """
    full_scale = spread.format.full_scale
    if wanted:
        low, high = spread.percentiles(wanted.low, wanted.high) or (0, full_scale)
        if low == high:  # A few spots on an even ground.
            low, high = spread.extremes()[:2]
        low, high = (low, high) if low < high else (min(low, 0), max(high, 0))
        return (low / full_scale, high / full_scale) if low < high else FULL_SCALE
    if spread.format.is_float:
        extremes = spread.extremes()
        low, high = min(extremes.low, 0), max(extremes.high, 0)
        is_faint = not may_fade and low < high < _HALF_A_LEVEL
        return (low, high) if high > 2 or low < -0.5 or is_faint else FULL_SCALE
    peak = spread.extremes(enough=_SENSOR_LIMIT).high
    return (0.0, ((1 << int(peak).bit_length()) - 1) / full_scale) if 0 < peak < _SENSOR_LIMIT else FULL_SCALE


def colour_mapped(
    result: Source,
    source: Source,
    colormap: str | None,
    wanted: ValueRange | None,
    metadata: Metadata | None = None,
    *,
    is_yuv: bool = False,
) -> Source:
    """`result` after `--colormap` and `--value-range`, if given. `source` is the picture before the edit."""
    if not (colormap or wanted):
        return result
    if colormap and not result.format.is_grey:
        raise UsageError(
            "--colormap is for grey pictures, and this one has colour; "
            "choose one channel with --at c=N, or give a grey file"
        )
    if result.colour_space != source.colour_space or result.format.sample_bytes < source.format.sample_bytes:
        raise UsageError("--colormap and --value-range give 8-bit sRGB; leave out --colour-space and --depth")
    metadata, full_scale = metadata or Metadata(), source.format.full_scale
    known = known_range(source, wanted, metadata, is_yuv=is_yuv)
    ends = known or measured_range(ValueSpread(source, metadata.no_data), wanted)
    if not (wanted or known) and ends != FULL_SCALE:
        span = f"{ends[0] * full_scale:.6g} to {ends[1] * full_scale:.6g}"
        notices.warn(
            f"the colour map spans {span}, found frame by frame; --value-range LOW:HIGH fixes it",
            topic="colormap range",
        )
    no_data = None if metadata.no_data is None else metadata.no_data / full_scale
    return Displayed(result, Display(result.format, result.colour_space, ends, colormap or "gray", no_data))
