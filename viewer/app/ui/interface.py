"""The interface as a component: which input is its own, and when it is made anew."""

from __future__ import annotations

import time

from viewer.app.component import Component
from viewer.app.playback.playback import Playback
from viewer.app.tone import adjusting
from viewer.app.ui import scene
from viewer.app.ui.context import Context
from viewer.app.workspace import Workspace
from viewer.base.geometry import Point, Size
from viewer.base.keys import NAMED_KEYS
from viewer.display.events import Button, Event, KeyDown, MouseButton, MouseMove, Redraw, Scroll
from viewer.filters import catalog

# While the picture is in motion, frames in between show the interface as it last was.
_REPAINT_INTERVAL_S = 0.1
# Repainting between two frames, before it is due, keeps the cost out of the answer to any input.
_MOST_REPAINT_LEAD_S = 0.04
_HINT_S = 10.0
_HELP_SCROLL_ROWS = {"Up": -3, "Down": 3, "PageUp": -15, "PageDown": 15}


class Interface(Component):
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._playback = workspace, workspace.get(Playback)
        self._context = Context(workspace)
        self._context.memory.hint_until_s = (
            0.0 if workspace.settings.is_scripted else time.perf_counter() + _HINT_S
        )
        self._our_buttons: set[Button] = set()
        self._picture_buttons: set[Button] = set()
        self._has_mouse = False
        self._has_moved = False
        self._had_input = False
        self._is_in_motion = False
        self._source_id = 0
        self._painted_s = self._prepared_s = 0.0
        self._painted_for: object = None
        self._is_behind = False
        self._regions: object = None
        self._layout = self._lay_out()

    def handle(self, event: Event) -> bool:
        # A key that came just before, with no frame between, may have moved what the mouse is on.
        if (
            isinstance(event, MouseMove | MouseButton | Scroll)
            and (layout := self._lay_out()) != self._layout
        ):
            self._layout = layout
            self._context.settle()
        match event:
            case KeyDown(key):
                self._had_input, self._context.memory.hint_until_s = True, 0.0
                is_ours = self._press(key)
            case MouseMove(position):
                self._had_input |= bool(self._picture_buttons)
                return self._move(position)
            case MouseButton():
                self._context.memory.hint_until_s = 0.0
                is_ours = self._click(event)
            case Scroll(notches, position):
                self._had_input = True
                if is_ours := self._context.covers(position):
                    self._context.scroll(notches, position)
            case Redraw():
                self._painted_for = None
                return False
            case _:
                return False
        if is_ours:
            self._workspace.screen.needs_redraw, self._painted_for = True, None
        return is_ours

    def update(self, now_s: float) -> float | None:
        workspace, context, player = self._workspace, self._context, self._playback.player
        if self._has_moved:
            if context.is_holding:
                context.settle()
            self._has_moved, self._painted_for, workspace.screen.needs_redraw = False, None, True
        self._layout = self._lay_out()
        source_id = id(workspace.pane.document and workspace.pane.document.source)
        is_streaming = source_id != self._source_id or bool(player and player.is_playing)
        is_handled = self._had_input or workspace.pane.gesture is not None
        self._is_in_motion = is_streaming or is_handled or workspace.pane.is_busy
        self._had_input, self._source_id = False, source_id

        due_s = self._painted_s + _REPAINT_INTERVAL_S if self._is_behind else context.expires_s
        if due_s is not None and now_s >= due_s:
            workspace.screen.needs_redraw, self._painted_for = True, None
            self._is_behind, context.expires_s = False, None
            return None
        return None if due_s is None else due_s - now_s

    def prepare(self) -> None:
        now_s = time.perf_counter()
        # Two frames early is early enough. Any earlier would repaint more often, which slows a fast clip.
        lead_s, self._prepared_s = min(2 * (now_s - self._prepared_s), _MOST_REPAINT_LEAD_S), now_s
        if self._is_behind and now_s + lead_s > self._painted_s + _REPAINT_INTERVAL_S:
            self._context.repaint()
            self._painted_s = now_s
        self._context.renderer.draw_beside()

    def draw(self, *, is_prepared: bool) -> None:
        workspace, now_s = self._workspace, time.perf_counter()
        is_recent = now_s < self._painted_s + _REPAINT_INTERVAL_S and self._painted_for == self._layout
        # A tool's marks must move with the picture.
        was_behind, self._is_behind = (
            self._is_behind,
            self._is_in_motion and is_recent and not workspace.pane.tool,
        )
        self._is_in_motion = False
        expires_s = self._context.expires_s
        if not self._is_behind:
            self._context.repaint()
            self._painted_s, self._painted_for = now_s, self._layout
        if not (is_prepared and self._is_behind):
            self._context.renderer.draw_beside()
        self._context.renderer.draw_over()
        if (
            (self._is_behind and not was_behind)
            or self._context.expires_s != expires_s
            or workspace.screen.needs_redraw
        ):
            # The loop has already been told how long to sleep.
            workspace.screen.wake()

    def close(self) -> None:
        self._context.close()

    def _lay_out(self) -> object:
        """Leave the picture its room. Returns all that a kept drawing must agree with."""
        workspace = self._workspace
        if (regions := scene.regions(workspace)) is not self._regions:
            self._regions, (width, height) = regions, workspace.screen.size
            workspace.inset_px = Size(width - regions.viewport.width, height - regions.viewport.height)
            workspace.arrange_panes()
        workspace.shown.panel_has_keys &= bool(regions.panel.area)
        return regions, workspace.pane.look, workspace.shown.help, workspace.shown.dialog

    def _press(self, key: str) -> bool:
        """A key is the viewer's own, unless the user is typing, or has moved the keys into the panel."""
        context, memory, shown = self._context, self._context.memory, self._workspace.shown
        if dialog := shown.dialog:
            context.settle()
            if not dialog.press(key):
                context.press(key)
        elif context.is_typing or (key == "Escape" and (context.has_popup or context.is_holding)):
            context.press(key)
        elif shown.help and key == "Escape":
            shown.help = False
        elif shown.help and memory.help_scroll_rows is not None and key in _HELP_SCROLL_ROWS:
            memory.help_scroll_rows += _HELP_SCROLL_ROWS[key]
        elif shown.panel_has_keys and key == "Escape":
            shown.panel_has_keys = False
        elif shown.panel_has_keys and key.removeprefix("ctrl+").removeprefix("shift+") in NAMED_KEYS:
            context.settle()
            context.press(key)
        else:
            return False
        return True

    def _move(self, position: Point | None) -> bool:
        is_over = position is not None and not self._picture_buttons and self._context.covers(position)
        had_mouse, self._has_mouse = self._has_mouse, is_over or bool(self._our_buttons)
        if (had_mouse or self._has_mouse) and (position or not self._our_buttons):
            self._context.move_mouse(position if self._has_mouse else None)
            self._has_moved = True
        if self._has_mouse:
            self._workspace.pane.pointer = None
            self._workspace.screen.set_cursor("arrow")
        return self._has_mouse

    def _click(self, event: MouseButton) -> bool:
        """A drag belongs to whichever of the interface and the picture it started on."""
        context = self._context
        if event.is_down:
            self._workspace.shown.panel_has_keys = False
            is_ours = not self._picture_buttons and context.covers(event.position)
            (self._our_buttons if is_ours else self._picture_buttons).add(event.button)
            if not is_ours and context.is_holding and not self._our_buttons:
                context.press("Enter")
        else:
            is_ours = event.button in self._our_buttons
            self._our_buttons.discard(event.button)
            self._picture_buttons.discard(event.button)
        if is_ours:
            self._has_mouse = True
            context.click(event)
        return is_ours


def warm_up() -> None:
    """Read what the panel's first pass would otherwise wait for. Any thread may call this."""
    if adjusting.is_available():
        catalog.find_filter(adjusting.NAME)
