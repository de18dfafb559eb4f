"""An edit at full resolution: the same stages as the window's."""

from __future__ import annotations

from collections.abc import Sequence

from viewer.base import limits
from viewer.base.geometry import Rect
from viewer.editing.edit import Edit
from viewer.editing.layout import Layout
from viewer.editing.sampling import Sampling
from viewer.pipeline.chain import Stage, filtered
from viewer.pipeline.colour.conversion import deepened
from viewer.pipeline.measuring.skew import levelled
from viewer.pipeline.resample import from_level, halved
from viewer.pipeline.source import Converted, Derived, Source
from viewer.runtime.surface import Surface


def edited(source: Source, stages: Sequence[Stage], edit: Edit) -> Source:
    """`source` after the whole edit. `stages` are the edit's active filters."""
    edit = levelled(source, stages, edit)
    picture = filtered(deepened(source, edit), stages, linear=edit.linear)
    limits.OUTPUT_PIXELS.check(picture.size.area, f"the filtered picture, {picture.size}")
    layout = Layout.of(edit, picture.size)
    limits.OUTPUT_PIXELS.check(layout.output.area, f"the result, {layout.output}")
    return sampled(picture, Sampling.for_export(edit, layout, source.format, source.colour_space))


def sampled(picture: Source, sampling: Sampling) -> Source:
    mapping = sampling.source_from_grid
    if sampling.is_copy and mapping.xx == mapping.yy == 1:
        rect = mapping.bounds(sampling.grid.rect)
        if picture.size.rect.contains(rect):
            return Converted(_Cropped(picture, rect), sampling.format, sampling.colour_space)
    return from_level(halved(picture, sampling.level), sampling)


class _Cropped(Derived):
    def __init__(self, upstream: Source, rect: Rect) -> None:
        super().__init__(upstream, rect.size)
        self._rect = rect

    def read(self, rect: Rect) -> Surface:
        return self._upstream.read_exactly(rect.moved(self._rect.x, self._rect.y)).placed(rect.x, rect.y)
