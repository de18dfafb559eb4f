"""Builds GLSL programs."""

from __future__ import annotations

from viewer.base import resources
from viewer.base.errors import DisplayError
from viewer.display.gl import GL


def link_program(name: str) -> int:
    """The program made from `shaders/<name>.vert` and `.frag`."""
    program = int(GL.glCreateProgram())
    for suffix, kind in (("vert", GL.GL_VERTEX_SHADER), ("frag", GL.GL_FRAGMENT_SHADER)):
        shader = GL.glCreateShader(kind)
        GL.glShaderSource(shader, (resources.SHADERS / f"{name}.{suffix}").read_text("utf-8"))
        GL.glCompileShader(shader)
        if not GL.glGetShaderiv(shader, GL.GL_COMPILE_STATUS):
            raise DisplayError(f"OpenGL cannot compile {name}.{suffix}: {GL.glGetShaderInfoLog(shader)!r}")
        GL.glAttachShader(program, shader)
        GL.glDeleteShader(shader)
    GL.glLinkProgram(program)
    if not GL.glGetProgramiv(program, GL.GL_LINK_STATUS):
        raise DisplayError(f"OpenGL cannot link the {name} shaders: {GL.glGetProgramInfoLog(program)!r}")
    return program
