"""A pane's pictures at full resolution, for measuring on another thread."""

from __future__ import annotations

from dataclasses import dataclass

from viewer.app.pane.pane import Pane
from viewer.app.pane.scene import KeptEdit
from viewer.editing import screen_edits
from viewer.editing.edit import Edit
from viewer.editing.layout import Layout, filtered_size
from viewer.editing.sampling import Sampling
from viewer.picture.frame import Frame
from viewer.picture.yuv import Plane
from viewer.pipeline.export import edited, sampled
from viewer.pipeline.no_data import edited_with_gaps
from viewer.pipeline.source import Source
from viewer.preview.pyramid import Pyramid


@dataclass(frozen=True)
class Result:
    """A finished pyramid, with the rest of the edit. Equal results stand for the same pixels."""

    pyramid: Pyramid
    edit: Edit
    source: Source
    shown: Source
    """What the pyramid was made from: `source`, or else the compared picture or a kernel's marks."""
    frame: Frame | None
    plane: Plane | None
    compared: Source | None
    compared_edit: KeptEdit | None

    @classmethod
    def of(cls, pane: Pane) -> Result | None:
        """None until the filters have finished."""
        pyramid, document, scene = pane.renderer.pyramid, pane.document, pane.renderer.scene
        if not (document and scene and pyramid and pyramid.is_complete):
            return None
        # The pane may be a change ahead of what its renderer has been given.
        if scene.edit != pane.shown_edit or (document.frame and document.source is not scene.source):
            return None
        shown, edit, kept = scene.marked or scene.source, scene.edit, scene.compared_edit
        if scene.comparison == "before":
            shown, edit = scene.compared or scene.source, kept.edit if kept else edit
        result = cls(pyramid, edit, scene.source, shown, document.frame, document.plane, scene.compared, kept)
        return result if result.layout.output == pane.layout.output else None

    @property
    def layout(self) -> Layout:
        size = self.pyramid.chain.size
        return Layout.of(screen_edits.made_valid(self.edit, size), size)

    @property
    def sampling(self) -> Sampling:
        pixel = self.shown.format if self.pyramid.chain.no_data is None else self.shown.format.with_alpha()
        return Sampling.for_export(self.edit, self.layout, pixel, self.shown.colour_space)

    @property
    def picture(self) -> Source:
        if (chain := self.pyramid.chain).no_data is not None:
            edit = screen_edits.made_valid(self.edit, chain.size)
            return edited_with_gaps(chain.source, chain.stages, edit, chain.no_data)
        return sampled(self.pyramid.level(0), self.sampling)

    @property
    def compared_result(self) -> Source | None:
        """What `picture` is compared with, pixel for pixel. None if their sizes do not allow that."""
        other, layout = self.compared or self.source, self.layout
        if kept := self.compared_edit:
            edit = screen_edits.made_valid(kept.edit, filtered_size(kept.edit, other.size))
            other = edited(other, kept.stages, edit)
        elif other.size == layout.source:
            other = edited(other, (), screen_edits.made_valid(self.edit, other.size))
        return other if other.size == layout.output else None


def is_unedited(edit: Edit) -> bool:
    """Whether the result is the source. Settings that only say how to resample make no difference."""
    plain = Edit(interp=edit.interp, edge=edit.edge, canvas=edit.canvas, linear=edit.linear)
    return not edit.active_filters and edit.replace(filters=()) == plain
