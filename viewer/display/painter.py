"""Draws the texture."""

from __future__ import annotations

from viewer.display.gl import GL
from viewer.display.texture import Texture
from viewer.model import resources
from viewer.model.errors import DisplayError
from viewer.model.geometry import Size
from viewer.model.view import Placement

_BACKDROP = (0.075, 0.078, 0.086)
_SQUARE_PT = 8
_GRID_FROM_ZOOM = 12
_UNIFORMS = ("size", "scrolled", "square", "cells")


class Painter:
    """`bare` leaves out all that is not the picture: it lies on black, with no checkerboard or grid."""

    def __init__(self, *, bare: bool) -> None:
        self._bare = bare
        self._vertex_array = int(GL.glGenVertexArrays(1))
        self._programs: dict[tuple[str, ...], tuple[int, dict[str, int]]] = {}

    def clear(self, framebuffer: Size) -> None:
        GL.glViewport(0, 0, *framebuffer)
        GL.glDisable(GL.GL_SCISSOR_TEST)
        GL.glClearColor(*((0, 0, 0) if self._bare else _BACKDROP), 1)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)

    def draw(
        self, texture: Texture, placement: Placement, framebuffer: Size, scale: float, *, has_alpha: bool
    ) -> None:
        """The viewport starts at the framebuffer's top left. `scale` is the screen's pixels to a point."""
        visible, picture = placement.visible, placement.picture
        features = {"CHECKERBOARD": has_alpha, "GRID": placement.zoom >= _GRID_FROM_ZOOM * scale}
        program, uniforms = self._program(
            tuple(name for name, on in features.items() if on and not self._bare)
        )
        square = round(_SQUARE_PT * scale)
        grid = placement.grid_from_viewport
        first_x, first_y = grid((visible.x + 0.5, visible.y + 0.5))

        GL.glViewport(visible.x, framebuffer.height - visible.bottom, *visible.size)
        GL.glDisable(GL.GL_BLEND)
        GL.glUseProgram(program)
        GL.glUniform2f(uniforms["size"], *visible.size)
        GL.glUniform2f(uniforms["scrolled"], *((visible[i] - picture[i]) % (2 * square) for i in (0, 1)))
        GL.glUniform1f(uniforms["square"], square)
        GL.glUniform4f(uniforms["cells"], grid.xx, grid.yy, first_x % 1, first_y % 1)
        GL.glBindTexture(GL.GL_TEXTURE_2D, texture.name)
        GL.glBindVertexArray(self._vertex_array)
        GL.glDrawArrays(GL.GL_TRIANGLE_STRIP, 0, 4)
        GL.glViewport(0, 0, *framebuffer)

    def close(self) -> None:
        for program, _ in self._programs.values():
            GL.glDeleteProgram(program)
        self._programs.clear()
        if self._vertex_array:
            GL.glDeleteVertexArrays(1, [self._vertex_array])
            self._vertex_array = 0

    def _program(self, defines: tuple[str, ...]) -> tuple[int, dict[str, int]]:
        if defines not in self._programs:
            program = link_program("picture", defines)
            self._programs[defines] = (
                program,
                {name: GL.glGetUniformLocation(program, name) for name in _UNIFORMS},
            )
        return self._programs[defines]


def link_program(name: str, defines: tuple[str, ...] = ()) -> int:
    """From `shaders/<name>.vert` and `.frag`."""
    program = int(GL.glCreateProgram())
    for suffix, kind in (("vert", GL.GL_VERTEX_SHADER), ("frag", GL.GL_FRAGMENT_SHADER)):
        version, body = (resources.SHADERS / f"{name}.{suffix}").read_text("utf-8").split("\n", 1)
        shader = GL.glCreateShader(kind)
        GL.glShaderSource(shader, "\n".join([version, *(f"#define {each}" for each in defines), body]))
        GL.glCompileShader(shader)
        if not GL.glGetShaderiv(shader, GL.GL_COMPILE_STATUS):
            raise DisplayError(f"OpenGL cannot compile {name}.{suffix}: {GL.glGetShaderInfoLog(shader)!r}")
        GL.glAttachShader(program, shader)
        GL.glDeleteShader(shader)
    GL.glLinkProgram(program)
    if not GL.glGetProgramiv(program, GL.GL_LINK_STATUS):
        raise DisplayError(f"OpenGL cannot link the {name} shaders: {GL.glGetProgramInfoLog(program)!r}")
    return program
