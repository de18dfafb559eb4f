"""Puts a pane's pixels on screen."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Sequence

from viewer.base.geometry import Rect, Size
from viewer.display import gl
from viewer.display.bridge import Bridge
from viewer.display.gl import GL
from viewer.display.interop import SharingError
from viewer.display.targets import CopyTarget, SharedTarget, Target
from viewer.display.texture import Texture
from viewer.pipeline.colour.present import Presentation
from viewer.runtime.drivers.opencl import cl


class Painter:
    """Owns a texture the size of one viewport, which a kernel writes and OpenGL copies to the screen."""

    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge
        self._reader = gl.generate(GL.glGenFramebuffers)
        self._texture: Texture | None = None
        self._attached: Texture | None = None
        self._target: Target | None = None
        self._backend = bridge.backend

    def write(self, presentation: Presentation) -> None:
        try:
            self._target_for(presentation.placement.viewport).write(presentation)
        except (SharingError, cl.Error) as error:
            if self._bridge.backend == "copy":
                raise
            self._bridge.fall_back(SharingError(f"sharing stopped working: {error}"))
            self.write(presentation)

    def draw(self, visible: Rect, window: Size) -> None:
        """Copy the texture's corner to `visible`, which is measured from the window's top left."""
        if self._texture is None:
            return
        GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, self._reader)
        if self._texture is not self._attached:
            self._attached = self._texture
            GL.glFramebufferTexture2D(
                GL.GL_READ_FRAMEBUFFER, GL.GL_COLOR_ATTACHMENT0, GL.GL_TEXTURE_2D, self._texture.name, 0
            )
        corners = visible.x, window.height - visible.bottom, visible.right, window.height - visible.y
        GL.glBlitFramebuffer(0, 0, *visible.size, *corners, GL.GL_COLOR_BUFFER_BIT, GL.GL_NEAREST)
        GL.glFlush()  # So that the card starts at once.

    def close(self) -> None:
        self._drop_texture()
        if self._reader:
            gl.delete(GL.glDeleteFramebuffers, self._reader)
            self._reader = 0

    def _target_for(self, size: Size) -> Target:
        backend = self._bridge.backend
        if not (self._target and self._texture and (self._texture.size, self._backend) == (size, backend)):
            self._drop_texture()
            self._texture, self._backend = Texture(size), backend
            kind = SharedTarget if backend == "shared" else CopyTarget
            self._target = kind(self._bridge.device, self._texture)
        return self._target

    def _drop_texture(self) -> None:
        target, texture, self._target, self._texture = self._target, self._texture, None, None
        if target:  # OpenCL lets go of the texture before OpenGL deletes it.
            with contextlib.suppress(cl.Error):
                target.close()
        if texture:
            texture.close()


def clear(areas: Iterable[Rect], window: Size, colour: Sequence[float]) -> None:
    """Give only the areas that nothing else covers: an H100 takes 0.5 ms to clear all of a 4K window."""
    GL.glClearColor(*colour)
    GL.glEnable(GL.GL_SCISSOR_TEST)
    for x, y, width, height in areas:
        GL.glScissor(x, window.height - y - height, width, height)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)
    GL.glDisable(GL.GL_SCISSOR_TEST)
    GL.glFlush()
