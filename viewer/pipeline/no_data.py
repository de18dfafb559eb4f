"""Edits a picture that has a no-data value, without ever mixing that value into real ones."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from viewer.base.geometry import Rect
from viewer.editing.edit import Edit
from viewer.editing.layout import Layout
from viewer.picture.pixels import PixelFormat
from viewer.pipeline.chain import Stage
from viewer.pipeline.export import edited
from viewer.pipeline.source import Derived, Source
from viewer.runtime.surface import Surface


def edited_with_gaps(source: Source, stages: Sequence[Stage], edit: Edit, no_data: float | None) -> Source:
    """As `edited`. The result is missing where a filter read a missing pixel, or the resample mostly did."""
    if no_data is None or (not stages and _only_moves_pixels(edit, source)):
        return edited(source, stages, edit)
    result = edited(filtered_with_gaps(source, stages, no_data, linear=edit.linear), (), edit)
    channels = result.format.channels - (not source.format.has_alpha)
    pixel = PixelFormat(channels, result.format.sample if edit.depth else source.format.sample)
    return _Marked(result, pixel, rescaled(no_data, source.format, pixel))


def filtered_with_gaps(source: Source, stages: Sequence[Stage], no_data: float, *, linear: bool) -> Source:
    """The filtered picture with an alpha of 0 where it has no data, which a resample gives no weight."""
    picture = source
    if stages:  # Most filters ignore alpha, but any arithmetic on NaN gives NaN.
        poisoned = _Marked(source, source.format.with_sample("float32"), math.nan, source, no_data)
        picture = edited(poisoned, stages, Edit(linear=linear))
    gaps = source if picture.size == source.size else None
    return _Marked(picture, picture.format.with_alpha(), 0, gaps, no_data)


def _only_moves_pixels(edit: Edit, source: Source) -> bool:
    if edit.rotate % 90 or edit.perspective or edit.depth or edit.colour_space:
        return False
    layout = Layout.of(edit, source.size)
    return layout.is_covered and layout.output == layout.crop.size


def rescaled(no_data: float, before: PixelFormat, after: PixelFormat) -> float:
    """The no-data value of a picture whose samples have changed type."""
    if before.sample == after.sample:
        return no_data
    value = no_data / before.full_scale * after.full_scale
    return value if after.is_float else round(min(value, after.full_scale)) if value > 0 else 0


class _Marked(Derived):
    """A picture whose missing pixels are `value`. Those where `gaps` is `gaps_value` are missing too."""

    def __init__(
        self,
        upstream: Source,
        pixel: PixelFormat,
        value: float,
        gaps: Source | None = None,
        gaps_value: float = 0,
    ) -> None:
        super().__init__(upstream, None, pixel)
        self._gaps = gaps
        self._values = [_as_float32(gaps_value if gaps else math.nan), _as_float32(value)]

    def read(self, rect: Rect) -> Surface:
        source, result = self._upstream.read_exactly(rect), self.device.surface(rect, self.format)
        gaps = self._gaps.read_exactly(rect) if self._gaps and self._gaps is not self._upstream else source
        formats = {"SRC": source.format, "MAP": gaps.format, "DST": self.format}
        defines = {f"{name}_CHANNELS": format.channels for name, format in formats.items()}
        defines |= {f"{name}_BITS": 8 * format.sample_bytes for name, format in formats.items()}
        kernel = self.device.kernel("no_data.cl", "mark_gaps", None, **defines)
        self.device.launch_runs(kernel, rect.size, source, gaps, result, *rect.size, *self._values)
        return result


def _as_float32(value: float) -> bytes:
    """As the decoder rounds samples: a double's lowest value, a common choice, becomes minus infinity."""
    with np.errstate(over="ignore"):
        return np.float32(value).tobytes()
