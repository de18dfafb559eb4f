"""Draws Dear ImGui's output, and draws it again for next to nothing while it stays the same.

What lies beside the picture is opaque, so it is drawn once and copied. What lies over it is replayed.
"""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from slimgui import imgui

from viewer.base.geometry import Point, Rect, Size
from viewer.display import gl
from viewer.display.framebuffer import Framebuffer
from viewer.display.gl import GL
from viewer.display.painter import clear
from viewer.display.shaders import link_program

_INDEX_TYPE = GL.GL_UNSIGNED_SHORT if imgui.INDEX_SIZE == 2 else GL.GL_UNSIGNED_INT
_VERTEX = np.dtype(
    {
        "names": ["position"],
        "formats": ["2f4"],
        "offsets": [imgui.VERTEX_BUFFER_POS_OFFSET],
        "itemsize": imgui.VERTEX_SIZE,
    }
)


class _Command(NamedTuple):
    clip: Rect
    texture: int
    index_count: int
    index_offset: ctypes.c_void_p
    first_vertex: int
    corner: Point
    """Nothing in the command's draw list lies left of or above this point."""


class ImguiRenderer:
    """The window's GL context and its ImGui context must both be current."""

    def __init__(self, backdrop: Sequence[float]) -> None:
        self._backdrop = backdrop
        self._program = link_program("interface")
        self._size_uniform = GL.glGetUniformLocation(self._program, b"window_size")
        self._vertex_array = gl.generate(GL.glGenVertexArrays)
        self._buffers = gl.generate(GL.glGenBuffers), gl.generate(GL.glGenBuffers)
        self._textures: set[int] = set()
        self._layer: Framebuffer | None = None
        self._layer_name = 0
        self._size = Size(0, 0)
        self._beside: list[tuple[int, int, int, int]] = []
        self._over: list[_Command] = []
        GL.glBindVertexArray(self._vertex_array)
        GL.glBindBuffer(GL.GL_ARRAY_BUFFER, self._buffers[0])
        GL.glBindBuffer(GL.GL_ELEMENT_ARRAY_BUFFER, self._buffers[1])
        attributes = (
            (2, GL.GL_FLOAT, False, imgui.VERTEX_BUFFER_POS_OFFSET),
            (2, GL.GL_FLOAT, False, imgui.VERTEX_BUFFER_UV_OFFSET),
            (4, GL.GL_UNSIGNED_BYTE, True, imgui.VERTEX_BUFFER_COL_OFFSET),
        )
        for index, (count, kind, is_scaled, offset) in enumerate(attributes):
            GL.glEnableVertexAttribArray(index)
            GL.glVertexAttribPointer(
                index, count, kind, is_scaled, imgui.VERTEX_SIZE, ctypes.c_void_p(offset)
            )
        imgui.get_io().backend_flags |= (
            imgui.BackendFlags.RENDERER_HAS_TEXTURES | imgui.BackendFlags.RENDERER_HAS_VTX_OFFSET
        )

    def take(self, data: imgui.DrawData, size: Size, viewport: Size) -> None:
        """Keep a finished ImGui frame. The picture has the `viewport`, from the window's top left."""
        for texture in data.textures or ():
            if texture.status != imgui.TextureStatus.OK:
                self._update(texture)
        commands = self._upload(data, size)
        self._size = size
        self._over = [
            command._replace(clip=clip)
            for command in commands
            if command.corner[0] < viewport.width - 1
            and command.corner[1] < viewport.height - 1
            and (clip := command.clip.clipped(viewport.rect)).area
        ]
        beside = (
            Rect.between(viewport.width, 0, *size),
            Rect.between(0, viewport.height, viewport.width, size.height),
        )
        self._beside = [(r.x, size.height - r.bottom, r.right, size.height - r.y) for r in beside if r.area]
        if self._beside:
            self._paint_layer(commands, [rect for rect in beside if rect.area])

    def draw_beside(self) -> None:
        """Copy the panel and the bars, as last taken, to the bound framebuffer."""
        if self._beside:
            GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, self._layer_name)
            for corners in self._beside:
                GL.glBlitFramebuffer(*corners, *corners, GL.GL_COLOR_BUFFER_BIT, GL.GL_NEAREST)

    def draw_over(self) -> None:
        """Draw what lies on the picture, as last taken."""
        if self._over:
            self._play(self._over)

    def close(self) -> None:
        if self._program:
            if self._layer:
                self._layer.close()
            gl.delete(GL.glDeleteTextures, *self._textures)
            gl.delete(GL.glDeleteBuffers, *self._buffers)
            gl.delete(GL.glDeleteVertexArrays, self._vertex_array)
            GL.glDeleteProgram(self._program)
            self._program = 0

    def _upload(self, data: imgui.DrawData, size: Size) -> list[_Command]:
        commands, vertices, indices = [], bytearray(), bytearray()
        for each in data.commands_lists:
            own = ctypes.string_at(each.vtx_buffer_data, each.vtx_buffer_size * imgui.VERTEX_SIZE)
            x, y = np.frombuffer(own, _VERTEX)["position"].min(axis=0, initial=np.inf).tolist()
            for command in each.commands:
                clip = Rect.between(*map(int, command.clip_rect)).clipped(size.rect)
                if command.elem_count and clip.area:
                    offset = ctypes.c_void_p(len(indices) + command.idx_offset * imgui.INDEX_SIZE)
                    first = len(vertices) // imgui.VERTEX_SIZE + command.vtx_offset
                    commands.append(
                        _Command(
                            clip, command.tex_ref.get_tex_id(), command.elem_count, offset, first, (x, y)
                        )
                    )
            vertices += own
            indices += ctypes.string_at(each.idx_buffer_data, each.idx_buffer_size * imgui.INDEX_SIZE)
        if commands:
            GL.glBindVertexArray(self._vertex_array)
            GL.glBindBuffer(GL.GL_ARRAY_BUFFER, self._buffers[0])
            GL.glBufferData(GL.GL_ARRAY_BUFFER, len(vertices), bytes(vertices), GL.GL_STREAM_DRAW)
            GL.glBufferData(GL.GL_ELEMENT_ARRAY_BUFFER, len(indices), bytes(indices), GL.GL_STREAM_DRAW)
        return commands

    def _paint_layer(self, commands: list[_Command], areas: list[Rect]) -> None:
        target = gl.integer(GL.glGetIntegerv, GL.GL_DRAW_FRAMEBUFFER_BINDING)
        if self._layer is None or self._layer.size != self._size:
            if self._layer:
                self._layer.close()
            self._layer = Framebuffer(self._size)
            self._layer_name = gl.integer(GL.glGetIntegerv, GL.GL_DRAW_FRAMEBUFFER_BINDING)
        self._layer.bind()
        clear(areas, self._size, self._backdrop)
        self._play(
            [
                each._replace(clip=clip)
                for area in areas
                for each in commands
                if (clip := each.clip.clipped(area)).area
            ]
        )
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, target)

    def _play(self, commands: list[_Command]) -> None:
        GL.glViewport(0, 0, *self._size)
        GL.glEnable(GL.GL_BLEND)
        GL.glEnable(GL.GL_SCISSOR_TEST)
        GL.glBlendFuncSeparate(
            GL.GL_SRC_ALPHA, GL.GL_ONE_MINUS_SRC_ALPHA, GL.GL_ONE, GL.GL_ONE_MINUS_SRC_ALPHA
        )
        GL.glUseProgram(self._program)
        GL.glUniform2f(self._size_uniform, *self._size)
        GL.glBindVertexArray(self._vertex_array)
        bound = None
        for clip, texture, count, index_offset, first_vertex, _ in commands:
            if texture != bound:
                GL.glBindTexture(GL.GL_TEXTURE_2D, bound := texture)
            GL.glScissor(clip.x, self._size.height - clip.bottom, clip.width, clip.height)
            GL.glDrawElementsBaseVertex(GL.GL_TRIANGLES, count, _INDEX_TYPE, index_offset, first_vertex)
        GL.glDisable(GL.GL_SCISSOR_TEST)

    def _update(self, texture: imgui.TextureData) -> None:
        """The atlas grows as new glyphs are met."""
        status = imgui.TextureStatus
        if texture.status == status.WANT_DESTROY:
            gl.delete(GL.glDeleteTextures, texture.get_tex_id())
            self._textures.discard(texture.get_tex_id())
            texture.set_tex_id(0)
            texture.set_status(status.DESTROYED)
        elif texture.status in (status.WANT_CREATE, status.WANT_UPDATES):
            if texture.status == status.WANT_CREATE:
                texture.set_tex_id(gl.generate(GL.glGenTextures))
                self._textures.add(texture.get_tex_id())
            GL.glBindTexture(GL.GL_TEXTURE_2D, texture.get_tex_id())
            GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_MIN_FILTER, GL.GL_LINEAR)
            size, pixels = (texture.width, texture.height), texture.get_pixels()
            GL.glTexImage2D(
                GL.GL_TEXTURE_2D, 0, GL.GL_RGBA8, *size, 0, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, pixels
            )
            texture.set_status(status.OK)
