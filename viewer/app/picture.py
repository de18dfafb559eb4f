"""Keeps the picture on screen in step with the workspace."""

from __future__ import annotations

import threading

from viewer.app.document import Document
from viewer.app.workspace import Workspace
from viewer.base import notices
from viewer.base.errors import ViewerError, without_traceback
from viewer.base.geometry import Affine, Rect, Size
from viewer.display.painter import Painter
from viewer.editing import screen_edits
from viewer.editing.edit import Edit
from viewer.editing.layout import Layout
from viewer.editing.sampling import Sampling
from viewer.editing.view import Placement
from viewer.pipeline.chain import Stage
from viewer.pipeline.present import Presentation
from viewer.pipeline.source import Source
from viewer.preview.preview import Preview
from viewer.preview.pyramid import Chain, Pyramid
from viewer.preview.shots import Shot
from viewer.runtime.convert import convert
from viewer.runtime.device import NotBuilt, Stopwatch
from viewer.runtime.drivers.opencl import OutOfMemoryError, driver_errors
from viewer.runtime.priority import Busy

_SETTLE_AFTER_S = 0.06
# A quick filter is worth a short wait: the picture would flicker if the old one showed first.
_PATIENCE_S = 0.025
_RETRY_S = 0.01


class Picture:
    def __init__(self, workspace: Workspace, *, bare: bool) -> None:
        self.preview = Preview(workspace.device, workspace.screen.wake)
        self.shots: tuple[Shot, ...] = ()
        """The result as it is wanted, then what it is compared with, if anything."""
        self.presented: Presentation | None = None
        """What the texture holds."""
        self.is_current = False
        """That is of the present edit and picture, though it may be a draft."""
        self.is_exact = False
        self.watches = {"resample": Stopwatch(), "display": Stopwatch()}
        self._workspace = workspace
        self._painter = Painter(bare=bare)
        self._bare = bare
        self._inputs: object = None
        self._stages: tuple[Stage, ...] = ()
        self._stages_for: tuple[object, ...] = ()
        self._placement: Placement | None = None
        self._taken_for: object = None
        self._settle_at_s: float | None = None
        self._builder: threading.Thread | None = None
        self._build_error: ViewerError | None = None
        self._has_failed = False

    @property
    def pyramid(self) -> Pyramid | None:
        """The filtered picture, with each filter's time."""
        return self.preview.pyramid(self.shots[0].chain) if self.shots else None

    @property
    def has_answered(self) -> bool:
        """A frame has shown the latest change, if only roughly; or nothing ever will."""
        return not self.shots or self._is_stuck or self._taken_for is not None

    @property
    def is_settled(self) -> bool:
        return not self.shots or self._is_stuck or self.is_exact

    @property
    def is_busy(self) -> bool:
        """What is on screen is behind the edit."""
        return bool(self.shots) and not self.is_current and not self._is_stuck

    def refresh(self, now_s: float) -> tuple[bool, float | None]:
        """Whether the texture changed, and the seconds within which to call again."""
        workspace = self._workspace
        if workspace.document is None or not workspace.screen.size.area:
            return False, None
        self._aim(workspace.document, now_s)
        if self._settle_at_s is not None and now_s >= self._settle_at_s:
            self._settle_at_s = None
            self.preview.settle()
        changed, wait_s = False, None if self._settle_at_s is None else self._settle_at_s - now_s
        key = workspace.look, workspace.document.value_range, self.preview.version
        if self._builder and not self._builder.is_alive():
            error, self._builder, self._build_error = self._build_error, None, None
            if error:
                self._fail(error)
        if key != self._taken_for and not (self._builder or self._has_failed):
            try:
                changed = self._present_or_explain(workspace.document, key)
            except NotBuilt as missing:
                self._build(missing)
            except Busy:
                wait_s = _RETRY_S
        workspace.set_problem("filter", self.preview.error)
        return changed, _RETRY_S if self._builder else wait_s

    def clear(self) -> None:
        self._painter.clear([self._workspace.viewport.rect], self._workspace.screen.size)

    def draw(self, *, is_cleared: bool) -> None:
        workspace, visible = self._workspace, Rect(0, 0, 0, 0)
        if self.presented and workspace.bridge.texture:
            visible = self.presented.placement.visible
            self._painter.draw(workspace.bridge.texture, visible, workspace.screen.size)
        if not is_cleared:
            self._painter.clear(workspace.viewport.rect.around(visible), workspace.screen.size)

    def close(self) -> None:
        self.preview.close()
        if self._builder:
            self._builder.join()
        self._painter.close()
        self.watches = {}
        self.shots, self.presented, self._inputs, self._taken_for, self._stages = (), None, None, None, ()

    @property
    def _point_px(self) -> float:
        return 0 if self._bare else self._workspace.screen.scale

    @property
    def _is_stuck(self) -> bool:
        return self._has_failed or (self._taken_for is not None and self.preview.error is not None)

    def _aim(self, document: Document, now_s: float) -> None:
        """Tell the preview what is wanted, if that has changed."""
        workspace = self._workspace
        edit, comparison, viewport = workspace.shown_edit, workspace.look.comparison, workspace.viewport
        self._update_stages(edit, document.source)
        inputs = document.source, self._stages, edit, workspace.view, viewport, comparison, workspace.marked
        if inputs == self._inputs:
            return
        chain = Chain(document.source, self._stages, edit.linear)
        layout = Layout.of(screen_edits.made_valid(edit, chain.size), chain.size)
        placement = Placement.of(workspace.view, layout.output, viewport)
        result = Chain(workspace.marked, (), edit.linear) if workspace.marked else chain
        chains = [] if comparison == "before" else [result]
        if comparison != "off":
            chains.append(Chain(workspace.compared or document.source, (), edit.linear))
        shots = tuple([_shot(each, edit, layout, placement) for each in chains if placement.visible.area])

        is_new_picture = [shot.chain for shot in shots] != [shot.chain for shot in self.shots]
        self._inputs, self._placement, self._taken_for, self._has_failed = inputs, placement, None, False
        self.shots, self.is_current, self.is_exact = shots, False, False
        self._settle_at_s = now_s + _SETTLE_AFTER_S
        self.preview.want(shots)
        if not shots:
            self.presented, workspace.needs_redraw = None, True
        elif is_new_picture:
            self.preview.wait(_PATIENCE_S)

    def _update_stages(self, edit: Edit, source: Source) -> None:
        """While the filters cannot be had, the last good ones stay, for pictures like their own."""
        workspace, kind = self._workspace, (source.size, source.format)
        key = *kind, edit.filters, workspace.stages_version
        if key == self._stages_for:
            return
        if kind != self._stages_for[: len(kind)]:
            self._stages = ()
        self._stages_for = key
        try:
            if (stages := workspace.find_stages(edit)) is not None:
                self._stages = stages
                workspace.set_problem("stages", None)
        except ViewerError as error:
            workspace.set_problem("stages", error)

    def _present_or_explain(self, document: Document, key: object) -> bool:
        device = self._workspace.device
        try:
            with driver_errors(), device.priority.foreground():
                changed = self._present(document, key)
        except ViewerError as error:
            if isinstance(error, OutOfMemoryError) and device.economise():
                raise Busy from error
            self._fail(error)
            return False
        self._workspace.set_problem("display", None)
        return changed

    def _fail(self, error: ViewerError) -> None:
        self._has_failed = True
        self._workspace.set_problem("display", error)

    def _present(self, document: Document, key: object) -> bool:
        workspace, device = self._workspace, self._workspace.device
        resampling, displaying = Stopwatch(), Stopwatch()
        taken = [each for shot in self.shots if (each := self.preview.take(shot, resampling))]
        if not taken or len(taken) < len(self.shots):
            if self.preview.error:
                self._taken_for = key
            return False
        assert self._placement
        surface, *others = (each.surface for each in taken)
        reserve_pixels = self.shots[0].reserve_pixels
        other = convert(device, others[0], surface.format, reserve_pixels=reserve_pixels) if others else None
        value_range = workspace.shown_range
        presentation = Presentation(
            surface,
            other,
            self._placement,
            workspace.look,
            document.source.colour_space,
            value_range,
            self._point_px,
        )
        changed = presentation != self.presented
        if changed:
            with device.timing(displaying):
                workspace.bridge.write(presentation)
            self.watches = {
                "resample": resampling if resampling.is_used else self.watches["resample"],
                "display": displaying,
            }
        self.presented, self._taken_for, device.is_watched = presentation, key, True
        self.is_current = all(each.is_current for each in taken)
        self.is_exact = all(each.is_exact for each in taken)
        return changed

    def _build(self, missing: NotBuilt) -> None:
        def build() -> None:
            try:
                with driver_errors(), self._workspace.device.priority.background():
                    missing.build()
            except ViewerError as error:
                self._build_error = without_traceback(error)
            self._workspace.redraw()

        self._builder = notices.start_thread("compiler", build)


def _shot(chain: Chain, edit: Edit, layout: Layout, placement: Placement) -> Shot:
    sampling = Sampling.for_export(edit, layout, chain.source.format, chain.source.colour_space)
    if chain.size != layout.source:
        sampling = _stretched(sampling, layout, chain.size)
    if placement.grid != layout.output:
        sampling = sampling.shrunk_to(placement.grid)
    # A part of a pixel may show at each edge.
    reserve_pixels = (placement.viewport.width + 2) * (placement.viewport.height + 2)
    return Shot(chain, sampling, placement.visible_grid, reserve_pixels)


def _stretched(sampling: Sampling, layout: Layout, size: Size) -> Sampling:
    """For a second picture of another size. One the size of the result is taken for a finished edit."""
    if size == layout.output:
        return sampling._replace(source_from_grid=Affine())
    scale = Affine.scale(size.width / layout.source.width, size.height / layout.source.height)
    return sampling._replace(source_from_grid=scale @ sampling.source_from_grid)
