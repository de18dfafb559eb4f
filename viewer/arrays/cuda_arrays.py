"""CUDA arrays of any library, known by DLPack or `__cuda_array_interface__`. No library is imported."""

from __future__ import annotations

import contextlib
import functools
import math
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from viewer.arrays import dlpack
from viewer.arrays.copy_plan import CopyPlan
from viewer.arrays.cuda_exchange import exchange_for
from viewer.arrays.device_array import DeviceArray
from viewer.arrays.strided import Strided, sample_bytes
from viewer.base.errors import UsageError
from viewer.base.values import is_instance
from viewer.runtime.device import Device, shared_device
from viewer.runtime.drivers import cuda
from viewer.runtime.drivers.opencl import all_devices
from viewer.runtime.surface import Surface


def is_on_cuda(value: Any) -> bool:
    if is_instance(value, "torch", "Tensor"):
        return bool(value.is_cuda and not sys.modules["torch"].version.hip)
    if hasattr(value, "__dlpack_device__"):
        return value.__dlpack_device__()[0] in dlpack.CUDA_DEVICE_TYPES
    return hasattr(value, "__cuda_array_interface__")


class CudaArray(DeviceArray):
    def __init__(self, value: Any) -> None:
        self.value = value
        self._context = 0
        """The array's own CUDA context, or 0. Libraries with DLPack work in the primary context."""
        if is_instance(value, "torch", "Tensor"):
            # PyTorch's DLPack takes longer than the copy, and refuses a tensor that requires grad.
            if value.is_sparse or value.is_neg():
                raise UsageError("not a picture: the tensor is sparse or lazily negated; give a plain copy")
            dtype, self._ordinal = str(value.dtype).removeprefix("torch."), value.get_device()
            strides = tuple(stride * sample_bytes(dtype) for stride in value.stride())
            self.layout = Strided(value.data_ptr(), tuple(value.shape), strides, dtype)
        elif hasattr(value, "__dlpack_device__"):
            self._ordinal = int(value.__dlpack_device__()[1])
            try:
                self._capsule = value.__dlpack__()
            except (BufferError, RuntimeError) as error:
                raise UsageError(f"not a picture: {error}") from error
            self.layout = dlpack.layout_of(self._capsule)
        else:
            self.layout = _from_interface(value.__cuda_array_interface__)
            self._ordinal = cuda.ordinal_of(self.layout.start) if self.layout.start else 0
            self._context = self.layout.start and cuda.context_of(self.layout.start, self._ordinal)

    def home(self) -> Device | None:
        return _device_on(self._ordinal)

    def read(self, device: Device, picture: Strided) -> Surface:
        with self._idle():
            return exchange_for(device, self._ordinal).read(device, CopyPlan.of(picture, may_take_gaps=True))

    def write(self, device: Device, surface: Surface, picture: Strided) -> None:
        if _is_read_only(self.value):
            raise UsageError("out is read-only")
        with self._idle():
            exchange_for(device, self._ordinal).write(
                device, surface, CopyPlan.of(picture, may_take_gaps=False)
            )

    def new_like(self, shape: tuple[int, ...], dtype: str) -> Any:
        if is_instance(self.value, "torch", "Tensor"):
            return self.value.new_empty(shape, dtype=getattr(sys.modules["torch"], dtype))
        if is_instance(self.value, "cupy", "ndarray"):
            with self.value.device:
                return sys.modules["cupy"].empty(shape, dtype)
        if hasattr(self.value, "__array__"):  # JAX's and Numba's arrays have always given NumPy's.
            return np.empty(shape, dtype)
        with self._idle():
            return CudaResult(self._ordinal, shape, np.dtype(dtype))

    @contextlib.contextmanager
    def _idle(self) -> Iterator[None]:
        """Waits for every stream, since the producer's may not be the one that a protocol names."""
        with cuda.current(self._context or cuda.primary_context(self._ordinal)):
            cuda.synchronise()
            yield


class CudaResult:
    """A result on the card, for a library that clview cannot allocate from. Any CUDA library can wrap it."""

    def __init__(self, ordinal: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self.shape, self.dtype = shape, dtype
        self._memory = cuda.Allocation(ordinal, math.prod(shape) * dtype.itemsize)
        data = self._memory.address, False
        self.__cuda_array_interface__ = {"shape": shape, "typestr": dtype.str, "data": data, "version": 3}


def _from_interface(interface: dict[str, Any]) -> Strided:
    dtype, address = np.dtype(interface["typestr"]), interface["data"][0]
    if interface.get("mask") is not None:
        raise UsageError("a masked array is not a picture; fill it first")
    layout = Strided.dense(address, interface["shape"], dtype.name if dtype.isnative else str(dtype))
    return layout._replace(strides=tuple(interface.get("strides") or layout.strides))


def _is_read_only(value: Any) -> bool:
    """DLPack's first version cannot say so, and JAX's arrays are. PyTorch's and CuPy's never are."""
    if is_instance(value, "torch", "Tensor") or is_instance(value, "cupy", "ndarray"):
        return False
    return bool(getattr(value, "__cuda_array_interface__", {}).get("data", (0, False))[1])


@functools.cache
def _device_on(ordinal: int) -> Device | None:
    found = (index for index, device in enumerate(all_devices()) if cuda.is_same_card(ordinal, device))
    return next(map(shared_device, found), None)
