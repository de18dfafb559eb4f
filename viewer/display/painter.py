"""Puts the texture on screen."""

from __future__ import annotations

from collections.abc import Iterable

from viewer.base.geometry import Rect, Size
from viewer.display.gl import GL
from viewer.display.texture import Texture

_BACKDROP = (0.075, 0.078, 0.086)


class Painter:
    """With `bare`, the picture lies on black. Each call is flushed, so the card starts at once."""

    def __init__(self, *, bare: bool) -> None:
        self._backdrop = (0, 0, 0) if bare else _BACKDROP
        self._reader = int(GL.glGenFramebuffers(1))
        self._attached: Texture | None = None

    def clear(self, areas: Iterable[Rect], framebuffer: Size) -> None:
        """Only what nothing else covers: an H100 takes 0.5 ms to clear all of a 4K window."""
        GL.glClearColor(*self._backdrop, 1)
        GL.glEnable(GL.GL_SCISSOR_TEST)
        for x, y, width, height in areas:
            GL.glScissor(x, framebuffer.height - y - height, width, height)
            GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        GL.glDisable(GL.GL_SCISSOR_TEST)
        GL.glFlush()

    def draw(self, texture: Texture, visible: Rect, framebuffer: Size) -> None:
        """Copy the texture's corner to `visible`, which is measured from the framebuffer's top left."""
        GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, self._reader)
        if texture is not self._attached:
            GL.glFramebufferTexture2D(
                GL.GL_READ_FRAMEBUFFER, GL.GL_COLOR_ATTACHMENT0, GL.GL_TEXTURE_2D, texture.name, 0
            )
            self._attached = texture
        corners = (
            visible.x,
            framebuffer.height - visible.bottom,
            visible.right,
            framebuffer.height - visible.y,
        )
        GL.glBlitFramebuffer(0, 0, *visible.size, *corners, GL.GL_COLOR_BUFFER_BIT, GL.GL_NEAREST)
        GL.glFlush()

    def close(self) -> None:
        if self._reader:
            GL.glDeleteFramebuffers(1, [self._reader])
            self._reader = 0
