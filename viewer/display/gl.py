"""PyOpenGL, set up once. The rest of clview takes `GL` from here."""

from __future__ import annotations

import os
import sys
from typing import Any

import OpenGL

from viewer.base import remedies
from viewer.base.errors import DisplayError

# Asking after every call doubles its cost; `check_errors` asks once a frame. A program that has
# used PyOpenGL already keeps its own setting, which can no longer be changed.
if "OpenGL._configflags" not in sys.modules:
    OpenGL.ERROR_CHECKING = bool(os.environ.get("CLVIEW_GL_DEBUG"))

try:
    from OpenGL import GL as _GL
except (ImportError, AttributeError, OSError) as error:
    raise DisplayError(f"no OpenGL library was found; {remedies.opengl()}") from error

GL: Any = _GL


def renderer() -> str:
    return str(GL.glGetString(GL.GL_RENDERER).decode(errors="replace"))


def version() -> str:
    return str(GL.glGetString(GL.GL_VERSION).decode(errors="replace"))


def is_software() -> bool:
    return any(name in renderer().lower() for name in ("llvmpipe", "softpipe", "swrast", "software"))


def check_errors(doing: str) -> None:
    if code := GL.glGetError():
        for _ in range(16):
            GL.glGetError()
        raise DisplayError(f"OpenGL error {int(code):#x} while {doing}; run 'clview doctor'")
