"""One picture, its edit and its view."""

from __future__ import annotations

from collections.abc import Callable

from viewer.app.component import Tool
from viewer.app.messages import Messages
from viewer.app.pane.document import Document
from viewer.app.pane.renderer import Renderer
from viewer.app.pane.scene import KeptEdit, Scene
from viewer.app.pane.stages import BackgroundStages
from viewer.base.errors import ViewerError, without_traceback
from viewer.base.geometry import Affine, Point, Rect, Size
from viewer.display.bridge import Bridge
from viewer.display.screen import Screen
from viewer.editing import screen_edits
from viewer.editing.edit import Edit
from viewer.editing.layout import Layout, filtered_size
from viewer.editing.view import Look, Placement, View
from viewer.filters import catalog
from viewer.pipeline.chain import Stage
from viewer.pipeline.source import Source


class Pane:
    """Change any attribute from the window's thread, and the next turn of the loop shows the change."""

    def __init__(self, screen: Screen, bridge: Bridge, messages: Messages, *, bare: bool) -> None:
        self.screen, self.device, self.messages = screen, bridge.device, messages
        self.viewport = Rect(0, 0, 1, 1)
        """In the window's pixels. All other points are measured from the viewport's top left."""
        self.document: Document | None = None
        self.compared: Source | None = None
        """The second picture of a comparison. Without one, comparisons are with the unfiltered picture."""
        self.compared_edit: KeptEdit | None = None
        self.marked: Source | None = None
        """Shown in place of the filtered picture: the same, with a kernel's faults painted on."""
        self.placeholder: Source | None = None
        """Shown in place of everything else, and unedited, while a slow file opens. No edit is taken."""
        self.auto_angle_deg = 0.0
        """The angle that `rotate="auto"` comes to for this picture."""
        self.view, self.look, self.first_look = View(), Look(), Look()
        self.tool: Tool | None = None
        self.pointer: Point | None = None
        """Where the mouse is, while it is on the picture and not on a widget."""
        self.selected_filter = 0
        """The index that Tab, Up and Down act on. One past the last is a filter yet to be chosen."""
        self.gesture: object = None
        """The key that is being held, whose changes are one step to undo."""
        self.renderer = Renderer(screen, bridge, bare=bare)
        self.loader = BackgroundStages(self.device, screen.wake)
        self.find_stages: Callable[[Edit], tuple[Stage, ...] | None] = self.loader.stages
        """Gives None while the stages are not ready. The live kernels put their own function here."""
        self.at_moment: Callable[[tuple[Stage, ...]], tuple[Stage, ...]] = lambda stages: stages
        """The live kernels put a function here that gives the stages their time, frame and mouse."""
        self.stages: tuple[Stage, ...] = ()
        """The active filters, as they were last loaded."""
        self._stages_key: tuple[object, ...] = ()
        self._stages_error: ViewerError | None = None

    def show(self, document: Document, *, keep_view: bool = False) -> None:
        self.document = document
        if not keep_view:
            self.take_out(None)
            self.select_last_filter()
        self.screen.redraw()

    def clear(self) -> None:
        """Show no picture."""
        self.document = self.tool = None
        self.renderer.clear()

    @property
    def edit(self) -> Edit:
        """With its crop inside the canvas, even if the picture has changed size since the crop was made."""
        if self.document is None:
            return Edit()
        edit, size = self.document.history.edit, self.document.source.size
        return (
            screen_edits.made_valid(edit, filtered_size(edit, size))
            if edit.crop and not edit.auto_rotate
            else edit
        )

    @property
    def levelled_edit(self) -> Edit:
        """`edit`, with the measured angle in place of `rotate="auto"`."""
        if not (edit := self.edit).auto_rotate:
            return edit
        return screen_edits.made_valid(edit.replace(rotate=self.auto_angle_deg), self.source_size)

    def apply(self, edit: Edit, gesture: object = None) -> None:
        """Changes in a row with the same `gesture` are one step to undo."""
        if self.document and not self.placeholder:
            self.document.history.change(edit, gesture or self.gesture)
            self.selected_filter = min(self.selected_filter, len(edit.filters))
            self.screen.needs_redraw = True

    def undo(self) -> None:
        if self.document and not self.placeholder:
            self.document.history.undo()
            self.select_last_filter()

    def redo(self) -> None:
        if self.document and not self.placeholder:
            self.document.history.redo()
            self.select_last_filter()

    def reset(self) -> None:
        self.apply(Edit())
        self.view, self.look, self.tool = View(), self.first_look, None

    def take_out(self, tool: Tool | None) -> None:
        """None puts the tool away. The picture may change its size, so it is fitted again."""
        self.tool, self.view, self.screen.needs_redraw = tool, View(), True

    def select_last_filter(self) -> None:
        """Tab replaces the selected filter, so `adjust`, which has a section of its own, is passed over."""
        steps = self.edit.filters
        is_adjust = bool(steps) and steps[-1].name == "adjust" and catalog.is_built_in("adjust")
        self.selected_filter = len(steps) if is_adjust else max(len(steps) - 1, 0)

    @property
    def source_size(self) -> Size:
        """The picture's size after the filters."""
        return filtered_size(self.edit, self.document.source.size) if self.document else Size(1, 1)

    @property
    def shown_range(self) -> tuple[float, float]:
        """The values shown as black and white, with full scale at 1."""
        return self.look.range or (self.document.value_range if self.document else (0.0, 1.0))

    @property
    def shown_edit(self) -> Edit:
        return self.tool.shown_edit(self.levelled_edit) if self.tool else self.levelled_edit

    @property
    def layout(self) -> Layout:
        return Layout.of(self.shown_edit, self.source_size)

    @property
    def placement(self) -> Placement:
        return Placement.of(self.view, self.layout.output, self.viewport.size, self.pixel_aspect)

    @property
    def pixel_aspect(self) -> float:
        """The width over the height of a pixel of the result, as its saved resolution would have it."""
        if self.document is None or (metadata := self.document.metadata).pixel_aspect == 1:
            return 1.0
        mapping = self.layout.source_from_output
        return metadata.moved(
            mapping if isinstance(mapping, Affine) else Affine.turn(self.edit.rotate)
        ).pixel_aspect

    @property
    def is_busy(self) -> bool:
        """The screen is behind the edit."""
        return self.renderer.is_busy or self.loader.is_decoding

    @property
    def errors(self) -> dict[str, ViewerError | None]:
        """What keeps the picture from showing as it should, by topic."""
        renderer = self.renderer
        return {"stages": self._stages_error, "filter": renderer.preview.error, "display": renderer.error}

    def refresh(self, now_s: float) -> tuple[bool, float | None]:
        """Returns whether the pane's texture changed, and the seconds within which to call again."""
        self.loader.poll()
        if not ((self.document or self.placeholder) and self.screen.size.area):
            return False, None
        document, look, size = self.document, self.look, self.viewport.size
        if self.placeholder:
            scene = Scene(self.placeholder, (), Edit(), View(), size)
            return self.renderer.refresh(scene, self.first_look, (0.0, 1.0), now_s)
        assert document
        edit = self.shown_edit
        self._update_stages(edit, document.source)
        self.stages = self.at_moment(self.stages)
        others = self.compared, self.marked, self.compared_edit, self.pixel_aspect, document.metadata.no_data
        scene = Scene(document.source, self.stages, edit, self.view, size, look.comparison, *others)
        return self.renderer.refresh(scene, look, self.shown_range if document.has_range else None, now_s)

    def close(self) -> None:
        """Lets go of all device memory, which must go before the context does."""
        self.renderer.close()
        self.loader.close()
        self.document = self.compared = self.compared_edit = self.marked = self.placeholder = None
        self.stages, self.find_stages = (), lambda _: None

    def _update_stages(self, edit: Edit, source: Source) -> None:
        """While the filters cannot be had, the last good stages stay, for pictures of one size and type."""
        kind = source.size, source.format
        if (key := (*kind, edit.filters, self.loader.version)) == self._stages_key:
            return
        if kind != self._stages_key[: len(kind)]:
            self.stages = ()
        self._stages_key = key
        try:
            if (stages := self.find_stages(edit)) is not None:
                self.stages, self._stages_error = stages, None
        except ViewerError as error:
            self._stages_error = without_traceback(error)
