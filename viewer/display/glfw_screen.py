"""A real window."""

from __future__ import annotations

import contextlib
import ctypes
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from viewer.base import remedies
from viewer.base.errors import DisplayError
from viewer.base.geometry import Size
from viewer.display.desktop import WindowState
from viewer.display.events import Redraw
from viewer.display.glfw_desktop import monitor_of, show_window, size_to_create, state_of
from viewer.display.glfw_input import GlfwInput
from viewer.display.glfw_library import glfw, initialise, is_wayland, last_error
from viewer.display.screen import DEFAULT_SIZE_PT, Screen, chosen_scale
from viewer.picture.pixels import Pixels

_CURSORS = {
    "crosshair": glfw.CROSSHAIR_CURSOR,
    "move": glfw.RESIZE_ALL_CURSOR,
    "ew": glfw.RESIZE_EW_CURSOR,
    "ns": glfw.RESIZE_NS_CURSOR,
    "nwse": glfw.RESIZE_NWSE_CURSOR,
    "nesw": glfw.RESIZE_NESW_CURSOR,
}
# Python handles a signal, such as Ctrl+C, only once GLFW returns.
_LONGEST_WAIT_S = 0.25
_PATIENCE_AT_CLOSE_S = 2
# These systems run a loop of their own while the user resizes, so GLFW's event call returns only afterwards.
_BLOCKING_PLATFORMS = (glfw.PLATFORM_WIN32, glfw.PLATFORM_COCOA)


class GlfwScreen(Screen):
    def __init__(self, size: Size | None, state: WindowState | None, *, hidden: bool) -> None:
        super().__init__(size or DEFAULT_SIZE_PT)
        self._hidden = hidden
        initialise()
        if state:
            self._size = size_to_create(state)
        self._window: Any = _create_window(
            Size(16, 16) if hidden else self._size,
            visible=not (hidden or state),
            in_points=not (hidden or size),
        )
        if state:
            show_window(self._window, state)
            self.state = state_of(self._window, state)
        self._is_to_be_maximised = bool(state and state.is_maximised)
        # A Wayland compositor may cut off a maximised window whose first frame has another size.
        if not is_wayland():
            self._maximise_if_due()
        # On Wayland, the first drawing fixes the frame's size, and a resize may yet come.
        self.may_draw_ahead = hidden or glfw.get_platform() == glfw.PLATFORM_X11
        self._alive = threading.Lock()
        self._cursors: dict[str, Any] = {}
        self._cursor = "arrow"
        self._windowed: tuple[int, ...] | None = None
        self._input = GlfwInput(self._window, self._events.append)
        self._has_moved = False
        self._may_draw = False
        """True only while this screen waits for events: at other times a frame may be under way."""
        self._draw_error: BaseException | None = None
        glfw.set_window_refresh_callback(self._window, self._on_refresh)
        glfw.set_window_pos_callback(self._window, self._on_move)
        glfw.set_window_maximize_callback(self._window, self._on_move)
        self._measure()
        self.make_current()
        # On Wayland, a swap that waits for the screen waits for as long as the window is out of sight.
        # Nothing tears there, so the clock sets the pace instead.
        self._frame_s = _shortest_refresh_s() if is_wayland() else 0.0
        self._next_swap_s = 0.0
        glfw.swap_interval(0 if hidden or is_wayland() else 1)

    def make_current(self) -> None:
        glfw.make_context_current(self._window)

    def begin_frame(self) -> None:
        if self._hidden:
            super().begin_frame()
        else:
            from viewer.display.gl import GL

            GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, 0)

    def swap(self) -> None:
        if not self._hidden:
            now_s = time.perf_counter()
            if now_s < self._next_swap_s:
                time.sleep(self._next_swap_s - now_s)
            self._next_swap_s = max(now_s, self._next_swap_s) + self._frame_s
            glfw.swap_buffers(self._window)
            self._maximise_if_due()

    def wake(self) -> None:
        super().wake()
        with self._alive:
            if self._window:
                glfw.post_empty_event()

    def resize(self, size: Size) -> None:
        if self._hidden:
            super().resize(size)
        else:
            glfw.set_window_size(self._window, *(max(side, 1) for side in size))

    def set_title(self, title: str) -> None:
        if title != self.title:
            super().set_title(title)
            glfw.set_window_title(self._window, title)

    def get_clipboard(self) -> str:
        return str((glfw.get_clipboard_string(None) or b"").decode(errors="replace"))

    def set_clipboard(self, text: str) -> None:
        super().set_clipboard(text)
        glfw.set_clipboard_string(None, text)

    def copy_picture(self, rgba: Pixels) -> None:
        from viewer.display import clipboard

        clipboard.copy_picture(rgba)

    def paste(self) -> Pixels | list[Path]:
        from viewer.display import clipboard

        return clipboard.paste()

    def set_cursor(self, shape: str) -> None:
        if shape != self._cursor:
            if shape in _CURSORS and shape not in self._cursors:
                self._cursors[shape] = glfw.create_standard_cursor(_CURSORS[shape]) or None
            glfw.set_cursor(self._window, self._cursors.get(shape))
            self._cursor = shape

    def toggle_full_screen(self) -> None:
        if self._windowed:
            glfw.set_window_monitor(self._window, None, *self._windowed, glfw.DONT_CARE)
            self._windowed = None
        elif not self._hidden and (monitor := monitor_of(self._window)):
            self._windowed = (*glfw.get_window_pos(self._window), *glfw.get_window_size(self._window))
            mode = glfw.get_video_mode(monitor)
            glfw.set_window_monitor(self._window, monitor, 0, 0, *mode.size, mode.refresh_rate)

    def close(self) -> None:
        if self._window:
            super().close()
            if is_wayland():
                self._give_up_keyboard()
            with self._alive:
                for cursor in filter(None, self._cursors.values()):
                    glfw.destroy_cursor(cursor)
                # GLFW stays initialised, for our other windows and for the program that we may be part of.
                glfw.destroy_window(self._window)
                self._window = None
            glfw.poll_events()

    def _maximise_if_due(self) -> None:
        if self._is_to_be_maximised:
            self._is_to_be_maximised = False
            glfw.maximize_window(self._window)

    def _give_up_keyboard(self) -> None:
        """On Wayland, GLFW 3.4 aborts if a key that is held, such as q, repeats after its window has gone."""
        glfw.hide_window(self._window)
        deadline_s = time.perf_counter() + _PATIENCE_AT_CLOSE_S
        while glfw.get_window_attrib(self._window, glfw.FOCUSED) and time.perf_counter() < deadline_s:
            glfw.wait_events_timeout(_LONGEST_WAIT_S)

    def _wait(self, timeout_s: float | None) -> None:
        self._may_draw = glfw.get_platform() in _BLOCKING_PLATFORMS and not self._hidden
        try:
            self._take_events(time.perf_counter() + (float("inf") if timeout_s is None else timeout_s))
        finally:
            self._may_draw = False
        self._woken.clear()
        if error := self._draw_error:
            self._draw_error = None
            raise error
        if is_changed := any(isinstance(event, Redraw) for event in self._events):
            self._measure()
        if self.state and (is_changed or self._has_moved):
            self.state, self._has_moved = state_of(self._window, self.state), False

    def _take_events(self, deadline_s: float) -> None:
        glfw.poll_events()
        while (
            not self._events and not self._woken.is_set() and (left_s := deadline_s - time.perf_counter()) > 0
        ):
            with _fine_timer() if left_s < _LONGEST_WAIT_S else contextlib.nullcontext():
                glfw.wait_events_timeout(min(left_s, _LONGEST_WAIT_S))

    def _on_move(self, *_: Any) -> None:
        self._has_moved = True

    def _on_refresh(self, _: Any) -> None:
        self._events.append(Redraw())
        if self._may_draw:
            self._may_draw = False
            try:
                self._measure()
                self.draw_frame()
                self._may_draw = True
            except BaseException as error:  # Even Ctrl+C: nothing can be raised through the system's loop.
                self._draw_error = error

    def _measure(self) -> None:
        """Read the size and scale, only after a change: on X11 each question is a round trip."""
        if not self._hidden:
            is_minimised = glfw.get_window_attrib(self._window, glfw.ICONIFIED)
            self._size = Size(0, 0) if is_minimised else Size(*glfw.get_framebuffer_size(self._window))
            self._scale = chosen_scale() or float(glfw.get_window_content_scale(self._window)[0] or 1)


@contextlib.contextmanager
def _fine_timer() -> Iterator[None]:
    """Windows ends a wait only at a tick of its timer, which unless asked comes every 15.6 ms."""
    with contextlib.ExitStack() as stack:
        if sys.platform == "win32":
            ctypes.windll.winmm.timeBeginPeriod(1)
            stack.callback(ctypes.windll.winmm.timeEndPeriod, 1)
        yield


def _shortest_refresh_s() -> float:
    return 1 / max([60, *(int(glfw.get_video_mode(each).refresh_rate) for each in glfw.get_monitors())])


def _create_window(size: Size, *, visible: bool, in_points: bool) -> Any:
    glfw.default_window_hints()
    for hint, value in {
        glfw.CONTEXT_VERSION_MAJOR: 3,
        glfw.CONTEXT_VERSION_MINOR: 3,
        glfw.OPENGL_PROFILE: glfw.OPENGL_CORE_PROFILE,
        glfw.OPENGL_FORWARD_COMPAT: True,
        glfw.DEPTH_BITS: 0,
        glfw.STENCIL_BITS: 0,
        glfw.VISIBLE: visible,
        glfw.SCALE_TO_MONITOR: in_points,
    }.items():
        glfw.window_hint(hint, value)
    for hint in (glfw.X11_CLASS_NAME, glfw.X11_INSTANCE_NAME, glfw.WAYLAND_APP_ID):
        glfw.window_hint_string(hint, "clview")
    window = glfw.create_window(*size, "clview", None, None)
    if not window:
        raise DisplayError(
            f"OpenGL 3.3 is needed, and this display lacks it ({last_error()}); {remedies.opengl()}"
        )
    return window
