"""A real window."""

from __future__ import annotations

import threading
import time
from typing import Any

from viewer.display.events import Redraw
from viewer.display.gl import GL
from viewer.display.screen import DEFAULT_SIZE_PT, Screen, chosen_scale
from viewer.model import remedies
from viewer.model.errors import DisplayError
from viewer.model.geometry import Size

try:
    import glfw
except ImportError as error:
    raise DisplayError(f"GLFW cannot be loaded; {remedies.opengl()}") from error

from viewer.display.glfw_input import GlfwInput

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


class GlfwScreen(Screen):
    def __init__(self, size: Size | None, *, hidden: bool) -> None:
        super().__init__(size or DEFAULT_SIZE_PT)
        self._hidden = hidden
        self._window: Any = _create_window(self._size, hidden=hidden, in_points=size is None and not hidden)
        # On Wayland, the first drawing fixes the frame's size, and a resize may yet come.
        self.may_draw_ahead = hidden or glfw.get_platform() == glfw.PLATFORM_X11
        self._alive = threading.Lock()
        self._cursors: dict[str, Any] = {}
        self._cursor = "arrow"
        self._windowed: tuple[int, ...] | None = None
        self._input = GlfwInput(self._window, self._events.append)
        self._measure()
        self.make_current()
        glfw.swap_interval(0 if hidden else 1)

    def make_current(self) -> None:
        glfw.make_context_current(self._window)

    def begin_frame(self) -> None:
        if self._hidden:
            super().begin_frame()
        else:
            GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, 0)

    def swap(self) -> None:
        if not self._hidden:
            glfw.swap_buffers(self._window)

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
        elif not self._hidden and (monitor := self._monitor()):
            self._windowed = (*glfw.get_window_pos(self._window), *glfw.get_window_size(self._window))
            mode = glfw.get_video_mode(monitor)
            glfw.set_window_monitor(self._window, monitor, 0, 0, *mode.size, mode.refresh_rate)

    def close(self) -> None:
        if self._window:
            super().close()
            with self._alive:
                for cursor in filter(None, self._cursors.values()):
                    glfw.destroy_cursor(cursor)
                # GLFW stays initialised, for our other windows and for the program that we may be part of.
                glfw.destroy_window(self._window)
                self._window = None
            glfw.poll_events()

    def _wait(self, timeout_s: float | None) -> None:
        deadline_s = time.perf_counter() + (float("inf") if timeout_s is None else timeout_s)
        glfw.poll_events()
        while (
            not self._events and not self._woken.is_set() and (left_s := deadline_s - time.perf_counter()) > 0
        ):
            glfw.wait_events_timeout(min(left_s, _LONGEST_WAIT_S))
        self._woken.clear()
        if any(isinstance(event, Redraw) for event in self._events):
            self._measure()

    def _measure(self) -> None:
        """Only after a change: on X11, each of these questions is a round trip to the server."""
        if not self._hidden:
            is_minimised = glfw.get_window_attrib(self._window, glfw.ICONIFIED)
            self._size = Size(0, 0) if is_minimised else Size(*glfw.get_framebuffer_size(self._window))
            self._scale = chosen_scale() or float(glfw.get_window_content_scale(self._window)[0] or 1)

    def _monitor(self) -> Any:
        """The one that holds the window's centre."""
        (x, y), (width, height) = glfw.get_window_pos(self._window), glfw.get_window_size(self._window)
        for monitor in glfw.get_monitors():
            (left, top), size = glfw.get_monitor_pos(monitor), glfw.get_video_mode(monitor).size
            if 0 <= x + width / 2 - left < size.width and 0 <= y + height / 2 - top < size.height:
                return monitor
        return glfw.get_primary_monitor()


def _create_window(size: Size, *, hidden: bool, in_points: bool) -> Any:
    glfw.ERROR_REPORTING = "ignore"
    if not glfw.init():
        raise DisplayError(
            f"cannot open the display ({_last_error()}); add --headless, or run under xvfb-run"
        )
    glfw.default_window_hints()
    for hint, value in {
        glfw.CONTEXT_VERSION_MAJOR: 3,
        glfw.CONTEXT_VERSION_MINOR: 3,
        glfw.OPENGL_PROFILE: glfw.OPENGL_CORE_PROFILE,
        glfw.OPENGL_FORWARD_COMPAT: True,
        glfw.DEPTH_BITS: 0,
        glfw.STENCIL_BITS: 0,
        glfw.VISIBLE: not hidden,
        glfw.SCALE_TO_MONITOR: in_points,
    }.items():
        glfw.window_hint(hint, value)
    for hint in (glfw.X11_CLASS_NAME, glfw.X11_INSTANCE_NAME, glfw.WAYLAND_APP_ID):
        glfw.window_hint_string(hint, "clview")
    window = glfw.create_window(*((16, 16) if hidden else size), "clview", None, None)
    if not window:
        raise DisplayError(
            f"OpenGL 3.3 is needed, and this display lacks it ({_last_error()}); {remedies.opengl()}"
        )
    return window


def _last_error() -> str:
    description = glfw.get_error()[1]
    return str(description.decode(errors="replace") if isinstance(description, bytes) else description)
