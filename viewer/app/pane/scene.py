"""From what a pane holds to the shots that the preview is asked for."""

from __future__ import annotations

from typing import NamedTuple

from viewer.base.geometry import Affine, Size
from viewer.editing import screen_edits
from viewer.editing.edit import Edit
from viewer.editing.layout import Layout
from viewer.editing.sampling import Sampling
from viewer.editing.view import Comparison, Placement, View
from viewer.pipeline.chain import Stage
from viewer.pipeline.colour.conversion import deepened
from viewer.pipeline.source import Source
from viewer.preview.pyramid import Chain
from viewer.preview.shots import Shot


class KeptEdit(NamedTuple):
    """An edit of the compared picture's own, with its stages."""

    edit: Edit
    stages: tuple[Stage, ...]


class Scene(NamedTuple):
    """All that decides a pane's pixels before the display transform. The fields are those of `Pane`."""

    source: Source
    stages: tuple[Stage, ...]
    edit: Edit
    view: View
    viewport: Size
    comparison: Comparison = "off"
    compared: Source | None = None
    marked: Source | None = None
    compared_edit: KeptEdit | None = None
    pixel_aspect: float = 1.0
    no_data: float | None = None
    """The stored value that marks a pixel of the source as missing."""

    def shots(self) -> tuple[Placement, tuple[Shot, ...]]:
        """The result's place, and the shots: of the result, then of what it is compared with, if anything."""
        edit = self.edit
        layout = _layout(edit, Chain(self.source, self.stages).size)
        placement = Placement.of(self.view, layout.output, self.viewport, self.pixel_aspect)
        if not placement.visible.area:
            return placement, ()
        shots = []
        if self.comparison != "before":
            source, stages = (self.marked, ()) if self.marked else (self.source, self.stages)
            no_data = None if self.marked else self.no_data
            shots.append(_shot(source, stages, edit, layout, placement, no_data))
        if self.comparison != "off":
            # Without an edit of its own, the compared picture takes the result's geometry and no filters.
            source, (edit, stages) = self.compared or self.source, self.compared_edit or (edit, ())
            if self.compared_edit:
                layout = _layout(edit, Chain(source, stages).size)
            # One display transform serves both sides. A difference, though, is of the stored values.
            like = shots[0].sampling if shots and self.comparison != "difference" else None
            no_data = self.no_data if source is self.source else None
            shots.append(_shot(source, stages, edit, layout, placement, no_data, like))
        return placement, tuple(shots)


def _layout(edit: Edit, size: Size) -> Layout:
    return Layout.of(screen_edits.made_valid(edit, size), size)


def _shot(
    source: Source,
    stages: tuple[Stage, ...],
    edit: Edit,
    layout: Layout,
    placement: Placement,
    no_data: float | None,
    like: Sampling | None = None,
) -> Shot:
    """The same steps as `pipeline.export.edited`, for the visible part alone."""
    chain = Chain(deepened(source, edit) if no_data is None else source, stages, edit.linear, no_data)
    pixel = source.format if no_data is None else source.format.with_alpha()
    sampling = Sampling.for_export(edit, layout, pixel, source.colour_space)
    if like and like.colour_space != sampling.colour_space:
        pixel = sampling.format.with_sample(like.format.sample)
        sampling = sampling._replace(format=pixel, colour_space=like.colour_space)
    if chain.size != layout.source:
        sampling = _stretched(sampling, layout, chain.size)
    if placement.grid != sampling.grid:
        sampling = sampling.shrunk_to(placement.grid)
    # A part of a pixel may show at each edge.
    reserve_pixels = (placement.viewport.width + 2) * (placement.viewport.height + 2)
    return Shot(chain, sampling, placement.visible_grid, reserve_pixels)


def _stretched(sampling: Sampling, layout: Layout, size: Size) -> Sampling:
    """Fits a second picture of another size. A picture of the result's size counts as already edited."""
    if size == layout.output:
        return sampling._replace(source_from_grid=Affine())
    scale = Affine.scale(size.width / layout.source.width, size.height / layout.source.height)
    return sampling._replace(source_from_grid=scale @ sampling.source_from_grid)
