"""Imports another API's memory as an OpenCL buffer, by `cl_khr_external_memory`, which pyopencl lacks."""

from __future__ import annotations

import os
from ctypes import byref, c_int32, c_size_t, c_uint64, c_void_p
from typing import cast

from viewer.base.errors import DeviceError
from viewer.runtime.drivers.opencl import cl, describe, loader

_HANDLE_OPAQUE_FD, _DEVICE_LIST = 0x2060, 0x2051


def check_offered(device: cl.Device) -> None:
    if "cl_khr_external_memory_opaque_fd" not in device.extensions:
        raise DeviceError(f"{describe(device)} does not offer cl_khr_external_memory_opaque_fd")
    if not hasattr(loader(), "clCreateBufferWithProperties"):
        raise DeviceError("the system's OpenCL library is older than OpenCL 3.0")


def import_buffer(queue: cl.CommandQueue, descriptor: int, nbytes: int) -> cl.Buffer:
    """`nbytes` behind the file `descriptor`, which passes to the driver.

    The buffer is never acquired. On NVIDIA's driver each acquire and release would cost 0.3 ms, a context
    that still holds one cannot be closed, and each API sees the memory once the other has finished. The
    caller must prove that on its driver.
    """
    words, status = (_HANDLE_OPAQUE_FD, descriptor, _DEVICE_LIST, queue.device.int_ptr, 0, 0), c_int32()
    create = loader()["clCreateBufferWithProperties"]
    create.restype = c_void_p
    properties, flags = (c_uint64 * len(words))(*words), c_uint64(cl.mem_flags.READ_WRITE)
    handle = create(c_void_p(queue.context.int_ptr), properties, flags, c_size_t(nbytes), None, byref(status))
    if status.value:
        os.close(descriptor)
        raise DeviceError(f"OpenCL cannot import CUDA's memory (error {status.value})")
    return cast(cl.Buffer, cl.Buffer.from_int_ptr(handle, retain=False))
