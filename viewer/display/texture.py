"""An RGBA8 texture."""

from __future__ import annotations

import numpy as np

from viewer.base.geometry import Size
from viewer.display import gl
from viewer.display.gl import GL
from viewer.picture.pixels import Pixels


class Texture:
    """The size is fixed, since giving a shared texture new storage leaves its OpenCL image undefined."""

    def __init__(self, size: Size) -> None:
        self.size = size
        self.name = gl.generate(GL.glGenTextures)
        bound = gl.integer(GL.glGetIntegerv, GL.GL_TEXTURE_BINDING_2D)
        GL.glBindTexture(GL.GL_TEXTURE_2D, self.name)
        # The default filter wants mipmaps, without which the texture is incomplete and cannot be shared.
        GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_MIN_FILTER, GL.GL_NEAREST)
        GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_MAG_FILTER, GL.GL_NEAREST)
        GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_MAX_LEVEL, 0)
        GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, GL.GL_RGBA8, *size, 0, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, None)
        GL.glBindTexture(GL.GL_TEXTURE_2D, bound)
        gl.check_errors(f"making a {size} texture")

    def write(self, pixels: Pixels) -> None:
        """Fill the texture from 8-bit RGB or RGBA of its own size."""
        layout, pixels = GL.GL_RGBA if pixels.shape[2] == 4 else GL.GL_RGB, np.ascontiguousarray(pixels)
        bound = gl.integer(GL.glGetIntegerv, GL.GL_TEXTURE_BINDING_2D)
        GL.glBindTexture(GL.GL_TEXTURE_2D, self.name)
        GL.glPixelStorei(GL.GL_UNPACK_ALIGNMENT, 1)
        GL.glTexSubImage2D(GL.GL_TEXTURE_2D, 0, 0, 0, *self.size, layout, GL.GL_UNSIGNED_BYTE, pixels)
        GL.glBindTexture(GL.GL_TEXTURE_2D, bound)

    def read(self) -> Pixels:
        pixels = np.empty((self.size.height, self.size.width, 4), np.uint8)
        bound = gl.integer(GL.glGetIntegerv, GL.GL_TEXTURE_BINDING_2D)
        GL.glBindTexture(GL.GL_TEXTURE_2D, self.name)
        GL.glGetTexImage(GL.GL_TEXTURE_2D, 0, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, pixels)
        GL.glBindTexture(GL.GL_TEXTURE_2D, bound)
        return pixels

    def close(self) -> None:
        if self.name:
            gl.delete(GL.glDeleteTextures, self.name)
            self.name = 0
