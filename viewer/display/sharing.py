"""An OpenCL context that is proved to share with the current GL context, and textures shared on it."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from types import TracebackType
from typing import Self

import numpy as np

from viewer.base.errors import ViewerError
from viewer.base.geometry import Size
from viewer.display import binding, interop
from viewer.display.gl import GL
from viewer.display.interop import SharingError
from viewer.display.texture import Texture
from viewer.runtime import programs
from viewer.runtime.drivers.opencl import all_devices, cl

# NVIDIA 580 lists only the third on an H100, and shares.
_EXTENSIONS = {"cl_khr_gl_sharing", "cl_APPLE_gl_sharing", "cl_khr_gl_event"}
_PROBE_SIZE = Size(32, 16)


class SharedTexture:
    """A GL texture that kernels can use. Call everything on the thread where the GL context is current.

    `texture` is the name of a complete `GL_TEXTURE_2D`. Close this before resizing or deleting it.
    """

    def __init__(self, queue: cl.CommandQueue, texture: int, flags: int = cl.mem_flags.WRITE_ONLY) -> None:
        GL.glFinish()
        self._queue: cl.CommandQueue | None = queue
        self._synchronises_itself = synchronises_itself(queue.device)
        self._image = interop.image_from_texture(queue.context, int(texture), flags)

    @contextlib.contextmanager
    def acquired(self) -> Iterator[cl.Image]:
        """The texture as an image for kernels on the queue. GL may use it again after the block."""
        if (queue := self._queue) is None:
            raise SharingError("the shared texture is closed")
        if not self._synchronises_itself:
            GL.glFinish()
        interop.acquire(queue, [self._image])
        try:
            yield self._image
        finally:
            interop.release(queue, [self._image])
            if self._synchronises_itself:
                queue.flush()
            else:
                queue.finish()

    def close(self) -> None:
        queue, self._queue = self._queue, None
        if queue is not None:
            try:
                queue.finish()
            finally:
                self._image.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()


def create_shared_queue(device: cl.Device | None = None) -> cl.CommandQueue:
    """A queue, on a new context that shares with the GL context current on this thread.

    Its device is the one that drives GL, or `device`. Raises `SharingError` with the reason if there is none.
    """
    gl = binding.current_binding()
    if gl is None:
        raise SharingError("no OpenGL context is current on this thread")
    devices = [device] if device else all_devices()
    # Intel's CPU driver crashes when asked about GL, so only those that claim to share are asked.
    candidates = list(filter(claims_sharing, devices))
    if not candidates:
        names = " or ".join(dict.fromkeys(each.platform.name for each in devices)) or "any OpenCL driver"
        raise SharingError(f"cl_khr_gl_sharing is not offered by {names}")
    reason = "OpenGL runs on another device than OpenCL"
    for candidate in candidates:
        try:
            if queue := _proved(_queue_on(candidate, gl, is_chosen=device is not None)):
                return queue
        except interop.DriverCrashError:
            raise
        except (cl.Error, ViewerError) as error:
            # Only the words are kept: the traceback would keep the context alive after GL's has gone.
            reason = str(error)
    raise SharingError(reason)


def claims_sharing(device: cl.Device) -> bool:
    # ROCm lists it on the device alone, and Apple on either.
    return not _EXTENSIONS.isdisjoint(f"{device.extensions} {device.platform.extensions}".split())


def synchronises_itself(device: cl.Device) -> bool:
    """Whether acquire and release order GL's work and OpenCL's, so that neither need be finished.

    cl_khr_gl_event promises that, but Intel's Linux driver lists it with parts stubbed out. So it is
    relied on only where it has been run.
    """
    return "cl_khr_gl_event" in device.extensions.split() and device.platform.name == "NVIDIA CUDA"


def _queue_on(device: cl.Device, gl: binding.GlBinding, *, is_chosen: bool) -> cl.CommandQueue | None:
    properties = gl.properties(device.platform.int_ptr)
    if gl.system == "cgl":
        # The share group brings its own devices.
        context = interop.create_context(properties, [])
        return cl.CommandQueue(
            context, device if is_chosen else interop.apple_device_driving(context, gl.context)
        )
    if interop.device_driving(device.platform, properties) not in (0, device.int_ptr):
        return None
    return cl.CommandQueue(interop.create_context(properties, [device]), device)


def _proved(queue: cl.CommandQueue | None) -> cl.CommandQueue | None:
    """Drivers list the extension, and make the context, and yet do not share."""
    if queue is None:
        return None
    context, device, code = queue.context, queue.device, programs.library_code("probe.cl")
    program = programs.cached_program(context, device, code) or programs.build_program(context, device, code)
    with contextlib.closing(Texture(_PROBE_SIZE)) as texture:
        with SharedTexture(queue, texture.name) as shared, shared.acquired() as image:
            cl.Kernel(program, "probe")(queue, _PROBE_SIZE, None, image)
        seen = texture.read()
    y, x = np.mgrid[: _PROBE_SIZE.height, : _PROBE_SIZE.width]
    if not np.array_equal(seen, np.dstack([7 * x, 13 * y, 3 * x + 5 * y, 255 - x - y])):
        raise SharingError("OpenGL did not see the pattern that a kernel wrote to a shared texture")
    return queue
