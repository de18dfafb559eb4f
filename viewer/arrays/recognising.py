"""Tells a program's arrays on a device from all else. It loads nothing for an array on the host."""

from __future__ import annotations

from typing import Any

import numpy as np

from viewer.arrays.device_array import DeviceArray
from viewer.base.errors import UsageError
from viewer.base.values import is_instance


def device_array(value: Any) -> DeviceArray | None:
    if isinstance(value, np.ndarray):
        return None
    if is_instance(value, "pyopencl.array", "Array"):
        from viewer.arrays.opencl_arrays import OpenclArray

        return OpenclArray(value)
    if is_instance(value, "pyopencl", "Image"):
        raise UsageError("a pyopencl image goes to Window.update; otherwise copy it to a pyopencl array")
    if is_instance(value, "pyopencl", "MemoryObjectHolder"):
        raise UsageError("a buffer has no shape; give pyopencl.array.Array(queue, shape, dtype, data=buffer)")
    if hasattr(value, "__dlpack_device__") or hasattr(value, "__cuda_array_interface__"):
        from viewer.arrays.cuda_arrays import CudaArray, is_on_cuda

        return CudaArray(value) if is_on_cuda(value) else None
    return None
