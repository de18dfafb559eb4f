"""Imports another API's memory as an OpenCL buffer, by `cl_khr_external_memory`, which pyopencl lacks."""

from __future__ import annotations

import contextlib
import ctypes
import os
from collections.abc import Iterator
from ctypes import byref, c_int32, c_size_t, c_uint32, c_uint64, c_void_p
from typing import cast

from viewer.base.errors import DeviceError
from viewer.runtime.drivers.opencl import cl, describe, loader

_HANDLE_OPAQUE_FD, _DEVICE_LIST = 0x2060, 0x2051
_TRANSFER = ctypes.CFUNCTYPE(c_int32, c_void_p, c_uint32, c_void_p, c_uint32, c_void_p, c_void_p)


def check_offered(device: cl.Device) -> None:
    if "cl_khr_external_memory_opaque_fd" not in device.extensions:
        raise DeviceError(f"{describe(device)} does not offer cl_khr_external_memory_opaque_fd")


class ExternalBuffer:
    """`nbytes` behind the file `descriptor`, which passes to the driver. Use `buffer` inside `acquired`."""

    def __init__(self, queue: cl.CommandQueue, descriptor: int, nbytes: int) -> None:
        self._queue, status = queue, c_int32()
        words = _HANDLE_OPAQUE_FD, descriptor, _DEVICE_LIST, queue.device.int_ptr, 0, 0
        create, find = (
            loader().clCreateBufferWithProperties,
            loader()["clGetExtensionFunctionAddressForPlatform"],
        )
        create.restype = find.restype = c_void_p
        handle = create(
            c_void_p(queue.context.int_ptr),
            (c_uint64 * len(words))(*words),
            c_uint64(cl.mem_flags.READ_WRITE),
            c_size_t(nbytes),
            None,
            byref(status),
        )
        if status.value:
            os.close(descriptor)
            raise DeviceError(f"OpenCL cannot import CUDA's memory (error {status.value})")
        self.buffer = cast(cl.Buffer, cl.Buffer.from_int_ptr(handle, retain=False))
        platform = c_void_p(queue.device.platform.int_ptr)
        self._acquire, self._release = (
            _TRANSFER(find(platform, f"clEnqueue{verb}ExternalMemObjectsKHR".encode()))
            for verb in ("Acquire", "Release")
        )

    @contextlib.contextmanager
    def acquired(self) -> Iterator[cl.Buffer]:
        arguments = self._queue.int_ptr, 1, byref(c_void_p(self.buffer.int_ptr)), 0, None, None
        if status := self._acquire(*arguments):
            raise DeviceError(f"OpenCL cannot acquire CUDA's memory (error {status})")
        try:
            yield self.buffer
        finally:
            self._release(*arguments)
