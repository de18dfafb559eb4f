"""Chooses a screen: a GLFW window where there is a display, else EGL."""

from __future__ import annotations

import contextlib
import os
import sys

from viewer.base.errors import DisplayError, LimitError
from viewer.base.geometry import Size
from viewer.display.desktop import WindowState
from viewer.display.screen import DEFAULT_SIZE_PT, LARGEST_SIDE_PX, Screen


def has_display() -> bool:
    return sys.platform in ("win32", "darwin") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def warm_up() -> None:
    """Connect to the display, which shows nothing and loads no GL. What fails here fails again later."""
    if has_display():
        with contextlib.suppress(DisplayError):
            from viewer.display.glfw_library import initialise

            initialise()


def open_screen(size: Size | None, *, headless: bool = False, state: WindowState | None = None) -> Screen:
    """A window of `size`; else as near to `state` as fits the desktop; else of the default size.

    A headless window is hidden. With no display, a headless screen is EGL's.
    """
    if size and max(size) > LARGEST_SIDE_PX:
        raise LimitError(f"a window of {size} is over OpenGL's usual limit of {LARGEST_SIDE_PX} a side")
    if has_display():
        from viewer.display.glfw_screen import GlfwScreen

        try:
            return GlfwScreen(size, None if size or headless else state, hidden=headless)
        except DisplayError:
            if not headless or sys.platform != "linux":
                raise
    elif not headless:
        raise DisplayError("there is no display; use 'clview render', add --headless, or run under xvfb-run")
    from viewer.display.egl_screen import EglScreen

    return EglScreen(size or DEFAULT_SIZE_PT)
