"""GLFW, loaded for the display that there is. The rest of clview takes `glfw` from here."""

from __future__ import annotations

import os
from typing import Any

from viewer.base import remedies
from viewer.base.errors import DisplayError
from viewer.display import wayland

_VARIANT = "PYGLFW_LIBRARY_VARIANT"


def _load() -> Any:
    """The wheel picks its X11 or Wayland build by XDG_SESSION_TYPE, which containers and xvfb-run belie."""
    names = {"x11": "DISPLAY", "wayland": "WAYLAND_DISPLAY"}
    displays = [variant for variant, name in names.items() if os.environ.get(name)]
    if is_ours := len(displays) == 1 and _VARIANT not in os.environ:
        os.environ[_VARIANT] = displays[0]
    try:
        import glfw
    except ImportError as error:
        raise DisplayError(f"GLFW cannot be loaded; {remedies.opengl()}") from error
    finally:
        if is_ours:
            del os.environ[_VARIANT]
    return glfw


glfw = _load()


def initialise() -> None:
    """Start GLFW. A second call is harmless."""
    glfw.ERROR_REPORTING = "ignore"
    # GLFW 3.4 follows a null pointer where there is no seat.
    if (
        glfw.get_version() < (3, 5)
        and glfw.platform_supported(glfw.PLATFORM_WAYLAND)
        and wayland.lacks_seat()
    ):
        raise DisplayError(
            "the Wayland compositor has no keyboard or pointer (no seat), and GLFW needs one; add --headless"
        )
    if not glfw.init():
        raise DisplayError(f"cannot open the display ({last_error()}); add --headless, or run under xvfb-run")


def last_error() -> str:
    description = glfw.get_error()[1]
    return str(description.decode(errors="replace") if isinstance(description, bytes) else description)


def is_wayland() -> bool:
    return bool(glfw.get_platform() == glfw.PLATFORM_WAYLAND)


def counts_in_points() -> bool:
    """Whether windows and the pointer are measured in points, and not in pixels."""
    return glfw.get_platform() in (glfw.PLATFORM_COCOA, glfw.PLATFORM_WAYLAND)
