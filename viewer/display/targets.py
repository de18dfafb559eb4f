"""The two ways in which a frame reaches the texture. Both give the same pixels."""

from __future__ import annotations

import ctypes
from typing import Protocol

import numpy as np

from viewer.display import gl
from viewer.display.gl import GL
from viewer.display.sharing import SharedTexture
from viewer.display.texture import Texture
from viewer.pipeline.colour.present import Presentation
from viewer.runtime.device import Device
from viewer.runtime.drivers.opencl import cl, enqueue_copy, enqueue_map_buffer
from viewer.runtime.memory import Bytes


class Target(Protocol):
    def write(self, presentation: Presentation) -> None:
        """Put the visible pixels in the texture, from its first row and column."""

    def close(self) -> None: ...


class SharedTarget:
    """The kernel writes the texture itself."""

    def __init__(self, device: Device, texture: Texture) -> None:
        self._device = device
        self._shared = SharedTexture(device.queue, texture.name)

    def write(self, presentation: Presentation) -> None:
        presentation.kernel(self._device, to_image=True)  # Any build comes before GL gives up the texture.
        with self._shared.acquired() as image:
            presentation.write(self._device, image)

    def close(self) -> None:
        self._shared.close()


class CopyTarget:
    """The kernel writes a buffer, which goes to GL by way of the host."""

    def __init__(self, device: Device, texture: Texture) -> None:
        self._device = device
        self._texture = texture
        self._capacity_bytes = texture.size.area * 4
        self._block = device.buffer(self._capacity_bytes)
        # A card's GL takes a pixel buffer by DMA. Software GL would only copy it once more.
        self._pixel_buffer = 0 if gl.is_software() else gl.generate(GL.glGenBuffers)
        if self._pixel_buffer:
            GL.glBindBuffer(GL.GL_PIXEL_UNPACK_BUFFER, self._pixel_buffer)
            GL.glBufferData(GL.GL_PIXEL_UNPACK_BUFFER, self._capacity_bytes, None, GL.GL_STREAM_DRAW)
            GL.glBindBuffer(GL.GL_PIXEL_UNPACK_BUFFER, 0)

    def write(self, presentation: Presentation) -> None:
        size = presentation.placement.visible.size
        presentation.write(self._device, self._block)
        self._device.host_bytes += size.area * 4
        GL.glBindTexture(GL.GL_TEXTURE_2D, self._texture.name)

        def upload(pixels: Bytes | None) -> None:
            GL.glTexSubImage2D(GL.GL_TEXTURE_2D, 0, 0, 0, *size, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, pixels)

        queue, buffer = self._device.queue, self._block.memory
        if self._pixel_buffer:
            GL.glBindBuffer(GL.GL_PIXEL_UNPACK_BUFFER, self._pixel_buffer)
            try:
                self._fill_pixel_buffer(size.area * 4)
                upload(None)
            finally:
                GL.glBindBuffer(GL.GL_PIXEL_UNPACK_BUFFER, 0)
        else:
            mapped, _ = enqueue_map_buffer(queue, buffer, cl.map_flags.READ, 0, (size.area * 4,), np.uint8)
            with mapped.base:
                upload(mapped)

    def close(self) -> None:
        if self._pixel_buffer:
            gl.delete(GL.glDeleteBuffers, self._pixel_buffer)
            self._pixel_buffer = 0

    def _fill_pixel_buffer(self, nbytes: int) -> None:
        access = GL.GL_MAP_WRITE_BIT | GL.GL_MAP_INVALIDATE_BUFFER_BIT
        address = GL.glMapBufferRange(GL.GL_PIXEL_UNPACK_BUFFER, 0, self._capacity_bytes, access)
        gl.check_errors("mapping a pixel buffer")
        try:
            mapped = np.ctypeslib.as_array((ctypes.c_ubyte * nbytes).from_address(address))
            enqueue_copy(self._device.queue, mapped, self._block.memory)
        finally:
            GL.glUnmapBuffer(GL.GL_PIXEL_UNPACK_BUFFER)
