"""GLFW's callbacks, as our events. Keys are known by the character they type, on any layout."""

from __future__ import annotations

import sys
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import Any

from viewer.base.geometry import Point
from viewer.base.keys import NAMED_KEYS
from viewer.display.events import (
    Button,
    Close,
    Drop,
    Event,
    KeyDown,
    KeyUp,
    MouseButton,
    MouseMove,
    Redraw,
    Scroll,
)
from viewer.display.glfw_library import counts_in_points, glfw

_NAMES = {getattr(glfw, f"KEY_{name.upper().replace('PAGE', 'PAGE_')}"): name for name in NAMED_KEYS}
_NAMES[glfw.KEY_KP_ENTER] = "Enter"
_BUTTONS: dict[int, Button] = {
    glfw.MOUSE_BUTTON_LEFT: "left",
    glfw.MOUSE_BUTTON_RIGHT: "right",
    glfw.MOUSE_BUTTON_MIDDLE: "middle",
}
_CTRL = glfw.MOD_CONTROL | (glfw.MOD_SUPER if sys.platform == "darwin" else 0)


class GlfwInput:
    def __init__(self, window: Any, emit: Callable[[Event], None]) -> None:
        self._emit = emit
        self._held: dict[int, str] = {}
        """What each key that is down was called, by scancode."""
        self._typing: tuple[int, bool, str | None] | None = None
        """The key whose character comes next, whether it is repeating, and its Latin label."""
        self._position: Point = (0.0, 0.0)
        self._is_position_stale = True
        glfw.set_window_focus_callback(window, self._on_focus)
        glfw.set_key_callback(window, self._on_key)
        glfw.set_char_callback(window, self._on_character)
        glfw.set_cursor_pos_callback(window, self._on_move)
        glfw.set_cursor_enter_callback(window, lambda _, entered: None if entered else emit(MouseMove(None)))
        glfw.set_mouse_button_callback(window, self._on_button)
        glfw.set_scroll_callback(window, self._on_scroll)
        glfw.set_drop_callback(window, lambda _, paths: emit(Drop(tuple(map(Path, paths)))))
        glfw.set_window_close_callback(window, lambda _: emit(Close()))
        glfw.set_framebuffer_size_callback(window, lambda *_: emit(Redraw()))
        glfw.set_window_iconify_callback(window, lambda *_: emit(Redraw()))
        glfw.set_window_content_scale_callback(window, lambda *_: emit(Redraw()))

    def _on_key(self, _: Any, key: int, scancode: int, action: int, mods: int) -> None:
        self._typing = None
        if action == glfw.RELEASE:
            if name := self._held.pop(scancode, None):
                self._emit(KeyUp(name))
            return
        # Windows reports AltGr, which types [ and ] on many layouts, as ctrl+alt.
        has_ctrl = bool(mods & _CTRL) and not mods & glfw.MOD_ALT
        name = _NAMES.get(key) or (_letter(key, scancode) if has_ctrl else None)
        if name:
            self._press(
                scancode,
                f"{'ctrl+' * has_ctrl}{'shift+' * bool(mods & glfw.MOD_SHIFT)}{name}",
                action == glfw.REPEAT,
            )
        else:
            self._typing = scancode, action == glfw.REPEAT, _letter(key, scancode)

    def _on_character(self, _: Any, codepoint: int) -> None:
        typing, self._typing = self._typing, None
        if (character := chr(codepoint)) == " ":
            return
        if typing:
            scancode, is_repeat, label = typing
            latin = (
                label
                if character.isalpha() and not unicodedata.name(character, "").startswith("LATIN")
                else None
            )
            self._press(
                scancode, character, is_repeat, latin.upper() if latin and character.isupper() else latin
            )
        else:  # From an input method, with no key behind it.
            self._emit(KeyDown(character))
            self._emit(KeyUp(character))

    def _press(self, scancode: int, name: str, is_repeat: bool, latin: str | None = None) -> None:
        # Shift may come or go while a key is held.
        if (before := self._held.get(scancode, name)) != name:
            self._emit(KeyUp(before))
        self._held[scancode] = name
        self._emit(KeyDown(name, is_repeat and before == name, latin))

    def _on_focus(self, *_: Any) -> None:
        self._is_position_stale = True

    def _on_move(self, window: Any, x: float, y: float) -> None:
        self._is_position_stale = False
        self._move_to(window, x, y)

    def _move_to(self, window: Any, x: float, y: float) -> None:
        scale = 1.0
        if counts_in_points():  # On X11, asking would be two round trips to the server.
            scale = glfw.get_framebuffer_size(window)[0] / max(glfw.get_window_size(window)[0], 1)
        self._position = x * scale, y * scale
        self._emit(MouseMove(self._position))

    def _find_pointer(self, window: Any) -> None:
        """macOS gives an inactive window clicks and scrolling, but no moves.

        A position that is asked for is later than the click, so it is used only where no move gave any.
        """
        if self._is_position_stale and glfw.get_platform() == glfw.PLATFORM_COCOA:
            self._move_to(window, *glfw.get_cursor_pos(window))

    def _on_scroll(self, window: Any, _: float, notches: float) -> None:
        self._find_pointer(window)
        self._emit(Scroll(notches, self._position))

    def _on_button(self, window: Any, button: int, action: int, mods: int) -> None:
        if button in _BUTTONS:
            self._find_pointer(window)
            shift, ctrl = bool(mods & glfw.MOD_SHIFT), bool(mods & _CTRL)
            self._emit(MouseButton(_BUTTONS[button], action == glfw.PRESS, self._position, shift, ctrl))


def _letter(key: int, scancode: int) -> str | None:
    """What the key is labelled; on a layout in another script, what it is labelled on a US one."""
    if not glfw.KEY_APOSTROPHE <= key <= glfw.KEY_GRAVE_ACCENT:
        return None
    label = glfw.get_key_name(key, scancode)
    return str(label if label and label.isascii() else chr(key)).lower()
