"""OpenCL's GL sharing functions, through ctypes, since no published pyopencl is built with them."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Sequence
from ctypes import POINTER, byref, c_int32, c_size_t, c_ssize_t, c_uint32, c_uint64, c_void_p
from typing import Any, cast

from viewer.base.errors import DisplayError
from viewer.runtime.drivers.opencl import cl, loader

_CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR = 0x2006
_CL_CGL_DEVICE_FOR_CURRENT_VIRTUAL_SCREEN_APPLE = 0x10000002
_GL_TEXTURE_2D = 0x0DE1
_CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR = -1000

_HANDLES, _PROPERTIES, _STATUS = POINTER(c_void_p), POINTER(c_ssize_t), POINTER(c_int32)
_INFO = (c_uint32, c_size_t, c_void_p, POINTER(c_size_t))
_TRANSFER = (c_int32, c_void_p, c_uint32, _HANDLES, c_uint32, c_void_p, c_void_p)

_prototype: Any = ctypes.CFUNCTYPE
PROTOTYPES = {
    "clCreateContext": _prototype(c_void_p, _PROPERTIES, c_uint32, _HANDLES, c_void_p, c_void_p, _STATUS),
    "clCreateFromGLTexture": _prototype(c_void_p, c_void_p, c_uint64, c_uint32, c_int32, c_uint32, _STATUS),
    "clEnqueueAcquireGLObjects": _prototype(*_TRANSFER),
    "clEnqueueReleaseGLObjects": _prototype(*_TRANSFER),
    "clGetExtensionFunctionAddressForPlatform": _prototype(c_void_p, c_void_p, ctypes.c_char_p),
    "clGetGLContextInfoKHR": _prototype(c_int32, _PROPERTIES, *_INFO),
    "clGetGLContextInfoAPPLE": _prototype(c_int32, c_void_p, c_void_p, *_INFO),
}


class SharingError(DisplayError):
    """OpenCL cannot share with this GL context. The message says why."""


class DriverCrashError(SharingError):
    """The driver faulted inside a call. Only on Windows does the process live to tell."""


def device_driving(platform: cl.Platform, properties: Sequence[int]) -> int | None:
    """The handle of the platform's device that runs GL. None if it has none; 0 if it will not say."""
    address = _function("clGetExtensionFunctionAddressForPlatform")(
        platform.int_ptr, b"clGetGLContextInfoKHR"
    )
    if not address:
        return 0
    device, size = c_void_p(), c_size_t()
    status = _call(
        "clGetGLContextInfoKHR",
        PROTOTYPES["clGetGLContextInfoKHR"](address),
        _property_array(properties),
        _CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR,
        ctypes.sizeof(device),
        byref(device),
        byref(size),
    )
    if status not in (0, _CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR):
        return 0
    return device.value if status == 0 and size.value else None


def apple_device_driving(context: cl.Context, cgl_context: int) -> cl.Device:
    device, query = c_void_p(), _CL_CGL_DEVICE_FOR_CURRENT_VIRTUAL_SCREEN_APPLE
    name = "clGetGLContextInfoAPPLE"
    _check(
        name, _function(name)(context.int_ptr, cgl_context, query, ctypes.sizeof(device), byref(device), None)
    )
    return cl.Device.from_int_ptr(device.value or 0)


def create_context(properties: Sequence[int], devices: Sequence[cl.Device]) -> cl.Context:
    status = c_int32()
    handles = _handle_array(devices) if devices else None
    handle = _function("clCreateContext")(
        _property_array(properties), len(devices), handles, None, None, byref(status)
    )
    _check("clCreateContext", status.value, handle)
    # The reference that we were given passes to pyopencl; retaining it again would leak it.
    return cl.Context.from_int_ptr(handle, retain=False)


def image_from_texture(context: cl.Context, texture: int, flags: int) -> cl.Image:
    status = c_int32()
    handle = _function("clCreateFromGLTexture")(
        context.int_ptr, flags, _GL_TEXTURE_2D, 0, texture, byref(status)
    )
    _check("clCreateFromGLTexture", status.value, handle)
    return cast(cl.Image, cl.Image.from_int_ptr(handle, retain=False))


def acquire(queue: cl.CommandQueue, images: Sequence[cl.Image]) -> None:
    _transfer("clEnqueueAcquireGLObjects", queue, images)


def release(queue: cl.CommandQueue, images: Sequence[cl.Image]) -> None:
    _transfer("clEnqueueReleaseGLObjects", queue, images)


def _transfer(name: str, queue: cl.CommandQueue, images: Sequence[cl.Image]) -> None:
    _check(name, _function(name)(queue.int_ptr, len(images), _handle_array(images), 0, None, None))


def _function(name: str) -> Any:
    try:
        return functools.partial(_call, name, _typed(loader(), name))
    except (AttributeError, OSError) as error:
        raise SharingError(f"the OpenCL library has no {name}") from error


def _call(name: str, function: Any, *arguments: object) -> Any:
    try:
        return function(*arguments)
    except OSError as error:  # ctypes on Windows turns an access violation into this.
        raise DriverCrashError(f"the driver crashed in {name} ({error})") from error


@functools.lru_cache(maxsize=len(PROTOTYPES))
def _typed(library: Any, name: str) -> Any:
    return ctypes.cast(getattr(library, name), PROTOTYPES[name])


def _property_array(properties: Sequence[int]) -> ctypes.Array[c_ssize_t]:
    # A Windows handle may have its top bit set; ctypes wraps it into the signed type.
    return (c_ssize_t * len(properties))(*properties)


def _handle_array(objects: Sequence[cl.Device | cl.Image]) -> ctypes.Array[c_void_p]:
    return (c_void_p * len(objects))(*(each.int_ptr for each in objects))


def _check(name: str, status: int, handle: int | None = 1) -> None:
    if status or not handle:
        known = [key for key, value in vars(cl.status_code).items() if value == status]
        raise SharingError(f"{name} failed with {known[0] if known else 'error'} ({status})")
