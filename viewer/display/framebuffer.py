"""Somewhere to draw that is not a window."""

from __future__ import annotations

import numpy as np

from viewer.base.geometry import Size
from viewer.display import gl
from viewer.display.gl import GL
from viewer.picture.pixels import Pixels


class Framebuffer:
    """All of a framebuffer's pixels are defined, unlike those of a hidden or covered window."""

    def __init__(self, size: Size) -> None:
        self.size = size
        self._storage = gl.generate(GL.glGenRenderbuffers)
        self._name = gl.generate(GL.glGenFramebuffers)
        GL.glBindRenderbuffer(GL.GL_RENDERBUFFER, self._storage)
        GL.glRenderbufferStorage(GL.GL_RENDERBUFFER, GL.GL_RGBA8, *size)
        self.bind()
        GL.glFramebufferRenderbuffer(
            GL.GL_FRAMEBUFFER, GL.GL_COLOR_ATTACHMENT0, GL.GL_RENDERBUFFER, self._storage
        )
        gl.check_errors(f"making a {size} framebuffer, which may be over this driver's limit")

    def bind(self) -> None:
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self._name)

    def read(self) -> Pixels:
        """RGB, top row first."""
        pixels = np.empty((self.size.height, self.size.width, 4), np.uint8)
        self.bind()
        GL.glReadPixels(0, 0, *self.size, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, pixels)
        return np.ascontiguousarray(pixels[::-1, :, :3])

    def close(self) -> None:
        if self._name:
            gl.delete(GL.glDeleteFramebuffers, self._name)
            gl.delete(GL.glDeleteRenderbuffers, self._storage)
            self._name = 0
