"""The crop tool: a box on the whole canvas, which becomes part of the edit when it is applied."""

from __future__ import annotations

from viewer.app.component import Drag, Tool
from viewer.app.input.binding import following
from viewer.app.pane.pane import Pane
from viewer.base.geometry import Point, Rect
from viewer.display.events import Event
from viewer.editing import crop_box, screen_edits
from viewer.editing.crop_box import ASPECTS, Handle

_REACH_PT = 12
_STEPS_ACROSS = 100
_CURSORS = {(0, 0): "move", (1, 0): "ew", (0, 1): "ns", (1, 1): "nwse", (1, -1): "nesw"}


class Crop(Tool):
    name = "crop"

    def __init__(self, pane: Pane) -> None:
        self.aspect = "free"
        self._pane = pane
        self._box = Rect(0, 0, 1, 1)
        self._layout = pane.layout
        """The layout that the box belongs to."""
        self._presetting: tuple[Rect, Rect] | None = None
        """The box that a preset was last applied to, and what that made."""

    @property
    def box(self) -> Rect:
        """In canvas pixels."""
        self.follow()
        return self._box

    @property
    def corners_px(self) -> tuple[Point, Point]:
        """The box's top left and bottom right, in the viewport."""
        box, on_screen = self.box, self._pane.placement.viewport_from_output
        return on_screen((box.x, box.y)), on_screen((box.right, box.bottom))

    def toggle(self) -> None:
        pane = self._pane
        if pane.tool is self:
            self.cancel()
        elif pane.document:
            pane.take_out(self)
            self._layout, self.aspect, self._presetting = pane.layout, "free", None
            self._box = pane.levelled_edit.crop or self._layout.canvas.rect

    def apply(self) -> None:
        box = self.box
        self._pane.apply(self._pane.edit.replace(crop=None if self._is_whole else box))
        self._pane.take_out(None)

    def cancel(self) -> None:
        self._pane.take_out(None)

    def follow(self) -> None:
        """Keep the box on the canvas. This runs after each event, so that a flip is told from a turn."""
        if (layout := self._pane.layout) != self._layout:
            was_whole = self._is_whole
            self._box, is_on_side = crop_box.carried(self._box, self._layout, layout)
            self._layout = layout
            if is_on_side:
                self.aspect = crop_box.transposed(self.aspect)
            if was_whole:
                self._box = crop_box.shaped(self._box, self._ratio, layout.canvas)

    def handle(self, event: Event) -> bool:
        if self._pane.tool is self:
            self.follow()
        return False

    def cursor_at(self, point: Point) -> str:
        handle = self.handle_at(point)
        return _CURSORS.get(handle) or _CURSORS[-handle[0], -handle[1]] if handle else "crosshair"

    def take_all(self) -> None:
        self.follow()
        self._box, self.aspect = self._layout.canvas.rect, "free"

    def set_aspect(self, aspect: str) -> None:
        box, self.aspect = self.box, aspect
        # Going through the presets would otherwise whittle the box away.
        if self._presetting and self._presetting[1] == box and self._ratio:
            box = screen_edits.kept_inside(self._presetting[0], self._layout.canvas)
        self._box = crop_box.shaped(box, self._ratio, self._layout.canvas)
        self._presetting = box, self._box

    def next_aspect(self, direction: int) -> None:
        self.set_aspect(following(ASPECTS, self.aspect, direction))

    def move(self, dx: int, dy: int, *, by_pixel: bool = False) -> None:
        box, step = self.box, self._step(by_pixel)
        self._drag(box, (0, 0), (dx * step, dy * step))

    def stretch(self, dx: int, dy: int, *, by_pixel: bool = False) -> None:
        """Move the lower right corner."""
        box, step = self.box, self._step(by_pixel)
        by_x, by_y = float(dx * step), float(dy * step)
        if ratio := self._ratio:
            by_x, by_y = (by_x, by_x / ratio) if dx else (by_y * ratio, by_y)
        self._drag(box, (1, 1), (max(by_x, 1 - box.width), max(by_y, 1 - box.height)))

    def handle_at(self, point: Point) -> Handle | None:
        """None where a drag would draw a new box."""
        handle = crop_box.handle_at(*self.corners_px, point, _REACH_PT * self._pane.screen.scale)
        return None if handle == (0, 0) and self._is_whole else handle

    def grab(self, start: Point) -> Drag:
        box, handle, from_x, from_y = self.box, self.handle_at(start), *self._on_canvas(start)
        if handle is None:
            canvas = self._layout.canvas
            from_x, from_y = (
                round(min(max(from_x, 0), canvas.width)),
                round(min(max(from_y, 0), canvas.height)),
            )
            box = Rect(from_x, from_y, 0, 0)

        def drag(point: Point) -> None:
            self.follow()
            x, y = self._on_canvas(point)
            self._drag(box, handle or (1, 1), (x - from_x, y - from_y))

        return drag

    @property
    def _is_whole(self) -> bool:
        return self._box == self._layout.canvas.rect

    @property
    def _ratio(self) -> float | None:
        return crop_box.ratio_of(self.aspect, crop_box.upright_size(self._pane.edit, self._layout.source))

    def _step(self, by_pixel: bool) -> int:
        return 1 if by_pixel else max(round(max(self._layout.canvas) / _STEPS_ACROSS), 1)

    def _on_canvas(self, point: Point) -> Point:
        return self._pane.placement.viewport_from_output.inverse()(point)

    def _drag(self, box: Rect, handle: Handle, by: Point) -> None:
        self._box = crop_box.dragged(box, handle, by, self._ratio, self._layout.canvas)
