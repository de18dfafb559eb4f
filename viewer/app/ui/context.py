"""One window's ImGui context: its input, its passes and its drawing."""

from __future__ import annotations

import time

from slimgui import imgui

from viewer.app.ui import scene, theme
from viewer.app.ui.fonts import Fonts
from viewer.app.ui.one_pass import Memory
from viewer.app.ui.widgets import Ui
from viewer.app.workspace import Workspace
from viewer.base import notices
from viewer.base.errors import ViewerError
from viewer.base.geometry import Point, Rect
from viewer.display.events import MouseButton
from viewer.display.imgui_renderer import ImguiRenderer

_MOST_PASSES = 5
_BUTTONS = {"left": 0, "right": 1, "middle": 2}
_KEYS = {
    **{way: imgui.Key[f"KEY_{way.upper()}_ARROW"] for way in ("Left", "Right", "Up", "Down")},
    **{name: imgui.Key[f"KEY_{name.upper()}"] for name in ("Tab", "Home", "End", "Delete", "Backspace")},
    **{name: imgui.Key[f"KEY_{name.upper()}"] for name in ("Space", "Enter", "Escape", *"acvxyz")},
    "PageUp": imgui.Key.KEY_PAGE_UP,
    "PageDown": imgui.Key.KEY_PAGE_DOWN,
}


class Context:
    """ImGui hears of each click and key in a pass of its own, so its answers are never stale."""

    def __init__(self, workspace: Workspace) -> None:
        self.is_typing = self.has_popup = self.is_holding = False
        self.expires_s: float | None = None
        self._workspace = workspace
        self.memory = Memory()
        self._covered: list[Rect] = []
        self._scale = 0.0
        self._is_closed = False
        self._passed_s = time.perf_counter()
        self._context = imgui.create_context()
        imgui.set_current_context(self._context)
        self._io = io = self._context.context.get_io_internal()
        io.ini_filename = io.log_filename = None
        io.config_flags |= imgui.ConfigFlags.NAV_ENABLE_KEYBOARD
        # A blinking cursor would need frames, and our events call the Command key ctrl already.
        io.config_input_text_cursor_blink = io.config_mac_osx_behaviors = False
        io.config_input_trickle_event_queue = io.config_nav_escape_clear_focus_item = False
        self.renderer = ImguiRenderer(theme.PANEL)
        self._fonts = Fonts()

    def covers(self, point: Point) -> bool:
        """Whether the interface, and not the picture, has the mouse at `point`."""
        pixel = Rect(int(point[0]), int(point[1]), 1, 1)
        return self.has_popup or any(rect.contains(pixel) for rect in self._covered)

    def move_mouse(self, point: Point | None) -> None:
        imgui.set_current_context(self._context)
        self._io.add_mouse_pos_event(*(point or (-imgui.FLT_MAX, -imgui.FLT_MAX)))
        self.memory.moved_s = time.perf_counter()

    def click(self, event: MouseButton) -> None:
        self.move_mouse(event.position)
        self._pass()
        self._modifiers(ctrl=event.ctrl, shift=event.shift)
        self._io.add_mouse_button_event(_BUTTONS[event.button], event.is_down)
        self.settle()

    def scroll(self, notches: float, point: Point) -> None:
        self.move_mouse(point)
        self._modifiers()
        self._io.add_mouse_wheel_event(0, notches)
        self.settle()

    def press(self, key: str) -> None:
        """Down and up at once: the system repeats a held key for us."""
        imgui.set_current_context(self._context)
        name = key.removeprefix("ctrl+").removeprefix("shift+")
        if (len(key) == 1 and not "\ud800" <= key <= "\udfff") or name == "Space":
            self._modifiers()
            self._io.add_input_character(ord(key) if len(key) == 1 else ord(" "))
        if key == "ctrl+v":
            # Our fields hold one line, and a path copied from a terminal ends with a newline.
            imgui.set_clipboard_text(self._workspace.screen.get_clipboard().strip("\r\n"))
        if len(key) > 1 and name in _KEYS:
            self._modifiers(ctrl=key.startswith("ctrl+"), shift="shift+" in key)
            self._io.add_key_event(_KEYS[name], True)
            self._pass()
            self._io.add_key_event(_KEYS[name], False)
            self._modifiers()
            if key in ("ctrl+c", "ctrl+x") and (copied := imgui.get_clipboard_text()):
                self._workspace.screen.set_clipboard(copied)
        self.settle()

    def settle(self) -> None:
        """Act on the input, and lay everything out."""
        for _ in range(_MOST_PASSES):
            if self._pass():
                return

    def repaint(self) -> None:
        self.settle()
        screen = self._workspace.screen
        self.renderer.take(imgui.get_draw_data(), screen.size, self._workspace.picture_area)

    def close(self) -> None:
        if not self._is_closed:
            self.renderer.close()
            imgui.destroy_context(self._context)
            self._is_closed = True

    def _modifiers(self, *, ctrl: bool = False, shift: bool = False) -> None:
        self._io.add_key_event(imgui.Key.MOD_CTRL, ctrl)
        self._io.add_key_event(imgui.Key.MOD_SHIFT, shift)

    def _pass(self) -> bool:
        """Run the interface once. False if another pass would look different."""
        workspace, fonts, now_s = self._workspace, self._fonts, time.perf_counter()
        size, scale = workspace.screen.size, workspace.screen.scale
        imgui.set_current_context(self._context)
        if scale != self._scale:
            theme.apply(scale, fonts.size_px(scale))
            self._scale = scale
        if fonts.is_wanting:
            fonts.load_wanted()
        self._io.display_size = size
        self._io.delta_time, self._passed_s = max(now_s - self._passed_s, 1e-4), now_s
        if not self.is_holding:
            self.memory.gesture = object()

        imgui.new_frame()  # type: ignore[no-untyped-call]
        imgui.push_font(fonts.sans, fonts.size_px(scale))
        ui = Ui(workspace, fonts, self.memory, scene.regions(workspace), scale, now_s)
        scene.show(ui)
        imgui.pop_font()
        was = self.has_popup, self.is_holding
        self.has_popup = imgui.is_popup_open("", imgui.PopupFlags.ANY_POPUP)
        self.is_holding = imgui.is_any_item_active()
        imgui.render()
        self._covered, self.expires_s = ui.covered, ui.expires_s
        self.is_typing = self.is_holding and self._io.want_text_input

        # An action may add another action to the list.
        for action in ui.actions:
            try:
                action()
            except ViewerError as error:
                notices.error(error)
        return (
            ui.is_settled
            and not ui.actions
            and not fonts.is_wanting
            and was == (self.has_popup, self.is_holding)
        )
