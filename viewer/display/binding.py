"""How each window system names a GL context to OpenCL."""

from __future__ import annotations

import ctypes
from dataclasses import dataclass
from typing import Literal

System = Literal["wgl", "glx", "egl", "cgl"]

CL_CONTEXT_PLATFORM = 0x1084
CL_GL_CONTEXT_KHR = 0x2008
CL_CONTEXT_PROPERTY_USE_CGL_SHAREGROUP_APPLE = 0x10000000
_DISPLAY_KEYS = {"egl": 0x2009, "glx": 0x200A, "wgl": 0x200B}

# For each system: its libraries in order of preference, and the functions that give the two handles.
_SOURCES: dict[System, tuple[tuple[str, ...], str, str]] = {
    "wgl": (("opengl32.dll",), "wglGetCurrentContext", "wglGetCurrentDC"),
    "cgl": (
        ("/System/Library/Frameworks/OpenGL.framework/OpenGL",),
        "CGLGetCurrentContext",
        "CGLGetShareGroup",
    ),
    "glx": (("libGLX.so.0", "libGL.so.1"), "glXGetCurrentContext", "glXGetCurrentDisplay"),
    "egl": (("libEGL.so.1",), "eglGetCurrentContext", "eglGetCurrentDisplay"),
}


@dataclass(frozen=True)
class GlBinding:
    system: System
    context: int
    display: int
    """The X or EGL display, the device context on Windows, or the share group on macOS."""

    def properties(self, platform: int) -> list[int]:
        """The property list for `clCreateContext`, with the closing zero."""
        if self.system == "cgl":
            return [CL_CONTEXT_PROPERTY_USE_CGL_SHAREGROUP_APPLE, self.display, 0]
        # The platform is optional in the specification, but the loaders refuse a query without it.
        return [
            CL_GL_CONTEXT_KHR,
            self.context,
            _DISPLAY_KEYS[self.system],
            self.display,
            CL_CONTEXT_PLATFORM,
            platform,
            0,
        ]


def current_binding() -> GlBinding | None:
    """The handles of the GL context that is current on this thread, whichever toolkit made it."""
    for system, (names, get_context, get_display) in _SOURCES.items():
        library = next(filter(None, map(_load, names)), None)
        if library and (context := _call(library, get_context)):
            display = _call(library, get_display, *[context] * (system == "cgl"))
            return GlBinding(system, context, display)
    return None


def _load(name: str) -> ctypes.CDLL | None:
    try:
        # Rusticl and Intel look for GLX and EGL among the global symbols, and Intel crashes without.
        return ctypes.CDLL(name, ctypes.RTLD_GLOBAL)
    except OSError:
        return None


def _call(library: ctypes.CDLL, name: str, *handles: int) -> int:
    function = getattr(library, name)
    # Left to itself, ctypes would cut a handle to 32 bits.
    function.restype, function.argtypes = ctypes.c_void_p, [ctypes.c_void_p] * len(handles)
    return int(function(*handles) or 0)
