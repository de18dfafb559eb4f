"""PyOpenGL, set up once. The rest of clview takes `GL` from here."""

from __future__ import annotations

import ctypes
import importlib
import os
import sys
from types import SimpleNamespace
from typing import Any

import OpenGL

from viewer.base import remedies
from viewer.base.errors import DisplayError

# Asking after every call doubles its cost; `check_errors` asks once a frame. A program that has
# used PyOpenGL already keeps its own setting, which can no longer be changed.
if "OpenGL._configflags" not in sys.modules:
    OpenGL.ERROR_CHECKING = bool(os.environ.get("CLVIEW_GL_DEBUG"))

GL: Any = SimpleNamespace()
"""Functions with C's own signatures, from the versions that brought those we call.

`OpenGL.GL` wraps all of 4.6, which would be a sixth of the wait for the first picture.
"""
try:
    for _version in ("1_0", "1_1", "1_2", "1_4", "1_5", "2_0", "2_1", "3_0", "3_2"):
        _names = vars(importlib.import_module(f"OpenGL.raw.GL.VERSION.GL_{_version}"))
        vars(GL).update((name, each) for name, each in _names.items() if name.startswith(("gl", "GL_")))
    if not GL.glGetString:  # With no library, PyOpenGL would wait for the first call to say so.
        raise ImportError("glGetString")
except (ImportError, AttributeError, OSError) as error:
    raise DisplayError(f"no OpenGL library was found; {remedies.opengl()}") from error


def generate(glgen: Any) -> int:
    """One new name from a function such as `glGenTextures`."""
    glgen(1, name := (ctypes.c_uint * 1)())
    return int(name[0])


def delete(gldelete: Any, *names: int) -> None:
    gldelete(len(names), (ctypes.c_uint * len(names))(*names))


def integer(glget: Any, *question: int) -> int:
    """The answer of a function such as `glGetIntegerv`."""
    glget(*question, answer := (ctypes.c_int * 1)())
    return int(answer[0])


def renderer() -> str:
    return _text(GL.GL_RENDERER)


def version() -> str:
    return _text(GL.GL_VERSION)


def is_software() -> bool:
    return any(name in renderer().lower() for name in ("llvmpipe", "softpipe", "swrast", "software"))


def check_errors(doing: str) -> None:
    if code := GL.glGetError():
        for _ in range(16):
            GL.glGetError()
        raise DisplayError(f"OpenGL error {int(code):#x} while {doing}; run 'clview doctor'")


def _text(name: int) -> str:
    return (ctypes.cast(GL.glGetString(name), ctypes.c_char_p).value or b"").decode(errors="replace")
