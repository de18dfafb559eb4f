"""A GL context with no display at all."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from ctypes import byref, c_int32, c_void_p
from typing import Any

from viewer.base import remedies
from viewer.base.errors import DisplayError
from viewer.base.geometry import Size
from viewer.display.screen import Screen

_EGL_PLATFORM_DEVICE_EXT = 0x313F
_EGL_PLATFORM_SURFACELESS_MESA = 0x31DD
_EGL_OPENGL_API = 0x30A2
_EGL_NONE = 0x3038
# SURFACE_TYPE: PBUFFER_BIT; RENDERABLE_TYPE: OPENGL_BIT.
_CONFIG = (0x3033, 1, 0x3040, 8, _EGL_NONE)
# CONTEXT_MAJOR_VERSION: 3; CONTEXT_MINOR_VERSION: 3; CONTEXT_OPENGL_PROFILE_MASK: CORE_PROFILE_BIT.
_CONTEXT = (0x3098, 3, 0x30FB, 3, 0x30FD, 1, _EGL_NONE)


class EglScreen(Screen):
    """GLFW's own windowless platform fails on NVIDIA 580, so EGL is asked directly."""

    def __init__(self, size: Size) -> None:
        super().__init__(size)
        try:
            self._egl = ctypes.CDLL("libEGL.so.1", ctypes.RTLD_GLOBAL)
        except OSError as error:
            raise DisplayError(
                f"there is no display, and no EGL to draw without one; {remedies.opengl()}"
            ) from error
        self._egl.eglGetProcAddress.restype = self._egl.eglCreateContext.restype = c_void_p
        for display in self._displays():
            if context := self._create_context(display):
                self._display, self._context = display, c_void_p(context)
                self.make_current()
                return
        raise DisplayError(f"there is no display, and EGL offers no OpenGL 3.3; {remedies.opengl()}")

    def make_current(self) -> None:
        self._egl.eglBindAPI(_EGL_OPENGL_API)
        if not self._egl.eglMakeCurrent(self._display, None, None, self._context):
            raise DisplayError(f"EGL cannot draw without a surface (error {self._egl.eglGetError():#x})")

    def close(self) -> None:
        if self._context:
            super().close()
            # The display stays initialised: other screens share it, and Mesa leaks on each new start.
            self._egl.eglMakeCurrent(self._display, None, None, None)
            self._egl.eglDestroyContext(self._display, self._context)
            self._context = c_void_p()

    def _displays(self) -> Iterator[c_void_p]:
        """Each card first, then Mesa's software renderer."""
        get_display = self._extension(b"eglGetPlatformDisplayEXT", c_void_p, c_int32, c_void_p, c_void_p)
        query_devices = self._extension(b"eglQueryDevicesEXT", c_int32, c_int32, c_void_p, c_void_p)
        devices, count = (c_void_p * 32)(), c_int32()
        if get_display and query_devices and query_devices(len(devices), devices, byref(count)):
            for device in devices[: count.value]:
                yield c_void_p(get_display(_EGL_PLATFORM_DEVICE_EXT, device, None))
        if get_display:
            yield c_void_p(get_display(_EGL_PLATFORM_SURFACELESS_MESA, None, None))

    def _extension(self, name: bytes, *types: Any) -> Any:
        address = self._egl.eglGetProcAddress(name)
        return ctypes.CFUNCTYPE(*types)(address) if address else None

    def _create_context(self, display: c_void_p) -> int | None:
        egl, config, count = self._egl, c_void_p(), c_int32()
        if not (display and egl.eglInitialize(display, None, None) and egl.eglBindAPI(_EGL_OPENGL_API)):
            return None
        if (
            not egl.eglChooseConfig(display, _attributes(_CONFIG), byref(config), 1, byref(count))
            or not count
        ):
            return None
        return int(egl.eglCreateContext(display, config, None, _attributes(_CONTEXT)) or 0)


def _attributes(values: tuple[int, ...]) -> ctypes.Array[c_int32]:
    return (c_int32 * len(values))(*values)
