"""Builds GLSL programs."""

from __future__ import annotations

import ctypes
from typing import Any

from viewer.base import resources
from viewer.base.errors import DisplayError
from viewer.display import gl
from viewer.display.gl import GL

_MOST_LOG_BYTES = 4096


def link_program(name: str) -> int:
    """The program made from `shaders/<name>.vert` and `.frag`."""
    program = int(GL.glCreateProgram())
    for suffix, kind in (("vert", GL.GL_VERTEX_SHADER), ("frag", GL.GL_FRAGMENT_SHADER)):
        shader = GL.glCreateShader(kind)
        source = ctypes.create_string_buffer((resources.SHADERS / f"{name}.{suffix}").read_bytes())
        GL.glShaderSource(shader, 1, ctypes.pointer(ctypes.cast(source, ctypes.POINTER(ctypes.c_char))), None)
        GL.glCompileShader(shader)
        if not gl.integer(GL.glGetShaderiv, shader, GL.GL_COMPILE_STATUS):
            raise DisplayError(
                f"OpenGL cannot compile {name}.{suffix}: {_log(GL.glGetShaderInfoLog, shader)!r}"
            )
        GL.glAttachShader(program, shader)
        GL.glDeleteShader(shader)
    GL.glLinkProgram(program)
    if not gl.integer(GL.glGetProgramiv, program, GL.GL_LINK_STATUS):
        raise DisplayError(
            f"OpenGL cannot link the {name} shaders: {_log(GL.glGetProgramInfoLog, program)!r}"
        )
    return program


def _log(glget: Any, name: int) -> str:
    glget(name, _MOST_LOG_BYTES, None, log := ctypes.create_string_buffer(_MOST_LOG_BYTES))
    return log.value.decode(errors="replace")
