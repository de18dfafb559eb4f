"""GLFW, loaded for the display that there is. The rest of clview takes `glfw` from here."""

from __future__ import annotations

import importlib.util
import os
from pathlib import Path
from typing import Any

from viewer.base import remedies
from viewer.base.errors import DisplayError
from viewer.display import wayland

_LIBRARY = "PYGLFW_LIBRARY"


def _load() -> Any:
    """Left to itself, the package starts a Python process for each library that it finds."""
    library = None if os.environ.get(_LIBRARY) else _wheels_library()
    if library:
        os.environ[_LIBRARY] = str(library)
    try:
        import glfw
    except ImportError as error:
        raise DisplayError(f"GLFW cannot be loaded; {remedies.opengl()}") from error
    finally:
        if library:
            del os.environ[_LIBRARY]
    return glfw


def _wheels_library() -> Path | None:
    """Linux's wheel has two builds. XDG_SESSION_TYPE only breaks a tie: containers and xvfb-run belie it."""
    names = {"x11": "DISPLAY", "wayland": "WAYLAND_DISPLAY"}
    displays = [variant for variant, name in names.items() if os.environ.get(name)]
    likely = "wayland" if os.environ.get("XDG_SESSION_TYPE") == "wayland" else "x11"
    variant = os.environ.get("PYGLFW_LIBRARY_VARIANT") or (displays[0] if len(displays) == 1 else likely)
    if not ((package := importlib.util.find_spec("glfw")) and package.origin):
        return None
    library = Path(package.origin).parent / variant.lower() / "libglfw.so"
    return library if library.is_file() else None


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
    # On macOS it would change the working directory, while other threads open files.
    glfw.init_hint(glfw.COCOA_CHDIR_RESOURCES, False)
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
