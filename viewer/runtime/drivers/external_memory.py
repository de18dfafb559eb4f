"""Imports another API's memory as an OpenCL buffer, by `cl_khr_external_memory`, which pyopencl lacks."""

from __future__ import annotations

import ctypes
import os
from ctypes import byref, c_int32, c_size_t, c_uint32, c_uint64, c_void_p
from typing import cast

from viewer.base.errors import DeviceError
from viewer.runtime.drivers.opencl import cl, describe, loader

_HANDLE_OPAQUE_FD, _DEVICE_LIST = 0x2060, 0x2051
_ACQUIRE = ctypes.CFUNCTYPE(c_int32, c_void_p, c_uint32, c_void_p, c_uint32, c_void_p, c_void_p)


def check_offered(device: cl.Device) -> None:
    if "cl_khr_external_memory_opaque_fd" not in device.extensions:
        raise DeviceError(f"{describe(device)} does not offer cl_khr_external_memory_opaque_fd")


def import_buffer(queue: cl.CommandQueue, descriptor: int, nbytes: int) -> cl.Buffer:
    """`nbytes` behind the file `descriptor`, which passes to the driver.

    It is acquired once, for good. On NVIDIA's driver, each acquire and release would cost 0.3 ms, and both
    APIs see the memory anyway once the other has finished. The caller must prove that on its driver.
    """
    words, status = (_HANDLE_OPAQUE_FD, descriptor, _DEVICE_LIST, queue.device.int_ptr, 0, 0), c_int32()
    create, find = (
        loader()["clCreateBufferWithProperties"],
        loader()["clGetExtensionFunctionAddressForPlatform"],
    )
    create.restype = find.restype = c_void_p
    properties, flags = (c_uint64 * len(words))(*words), c_uint64(cl.mem_flags.READ_WRITE)
    handle = create(c_void_p(queue.context.int_ptr), properties, flags, c_size_t(nbytes), None, byref(status))
    if status.value:
        os.close(descriptor)
        raise DeviceError(f"OpenCL cannot import CUDA's memory (error {status.value})")
    buffer = cast(cl.Buffer, cl.Buffer.from_int_ptr(handle, retain=False))
    acquire = find(c_void_p(queue.device.platform.int_ptr), b"clEnqueueAcquireExternalMemObjectsKHR")
    if error := acquire and _ACQUIRE(acquire)(queue.int_ptr, 1, byref(c_void_p(handle)), 0, None, None):
        raise DeviceError(f"OpenCL cannot acquire CUDA's memory (error {error})")
    queue.finish()
    return buffer
