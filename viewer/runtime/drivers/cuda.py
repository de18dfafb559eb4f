"""The few calls of CUDA's driver that reaching a CUDA array takes, through ctypes."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import struct
import sys
import weakref
from collections.abc import Iterator
from ctypes import byref, c_char_p, c_uint64
from typing import Any, NamedTuple

from viewer.base.errors import OUT_OF_MEMORY, DeviceError
from viewer.runtime.drivers.opencl import OutOfMemoryError, cl, describe

# From cuda.h.
_ERROR_OUT_OF_MEMORY = 2
_POINTER_CONTEXT, _POINTER_DEVICE_ORDINAL = 1, 9
_MEMORY_HOST, _MEMORY_DEVICE = 1, 2
_ALLOCATION_PINNED = _HANDLE_FILE_DESCRIPTOR = _LOCATION_DEVICE = 1
_ACCESS_READ_WRITE = 3
_MEMCPY_2D = struct.Struct("=" + "16xi4x2Q8xQ" * 2 + "2Q")
_ALLOCATION_PROPERTIES, _ACCESS = struct.Struct("=4i16x"), struct.Struct("=3i")
_ATTRIBUTE_PCI_BUS, _ATTRIBUTE_PCI_DOMAIN = 33, 50


class Rows(NamedTuple):
    """One end of a copy."""

    address: int
    pitch_bytes: int
    on_host: bool = False


@functools.cache
def library() -> Any:
    try:
        return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError as error:
        raise DeviceError("this is a CUDA array, and NVIDIA's driver cannot be loaded") from error


def call(name: str, *arguments: object) -> None:
    """An int goes as 64 bits, which also suits a narrower parameter on every system that has CUDA."""
    status = getattr(library(), name)(*[c_uint64(a) if isinstance(a, int) else a for a in arguments])
    if status == _ERROR_OUT_OF_MEMORY:
        raise OutOfMemoryError(OUT_OF_MEMORY)
    if status:
        text = c_char_p()
        library().cuGetErrorString(status, byref(text))
        raise DeviceError(f"CUDA failed in {name}: {(text.value or b'').decode()} ({status})")


def _query(name: str, *arguments: object) -> int:
    """For a function that answers through its first parameter."""
    answer = c_uint64()
    call(name, byref(answer), *arguments)
    return answer.value


def ordinal_of(address: int) -> int:
    """The number of the card that holds `address`."""
    return _query("cuPointerGetAttribute", _POINTER_DEVICE_ORDINAL, address)


def is_same_card(ordinal: int, device: cl.Device) -> bool:
    """CUDA and OpenCL may count the cards in different orders, so their PCI addresses decide."""
    if "cl_nv_device_attribute_query" not in device.extensions:
        return False
    place = [
        _query("cuDeviceGetAttribute", key, ordinal) for key in (_ATTRIBUTE_PCI_BUS, _ATTRIBUTE_PCI_DOMAIN)
    ]
    try:
        return place == [device.pci_bus_id_nv, device.pci_domain_id_nv]
    except cl.Error as error:
        raise DeviceError(f"{describe(device)} does not give its PCI address") from error


@functools.cache
def primary_context(ordinal: int) -> int:
    return _query("cuDevicePrimaryCtxRetain", ordinal)


def context_of(address: int, ordinal: int) -> int:
    """The context that owns `address`, or 0 for memory from a pool, which none does."""
    with current(primary_context(ordinal)):
        return _query("cuPointerGetAttribute", _POINTER_CONTEXT, address)


@contextlib.contextmanager
def current(context: int) -> Iterator[None]:
    call("cuCtxPushCurrent_v2", context)
    try:
        yield
    finally:
        _query("cuCtxPopCurrent_v2")


def synchronise() -> None:
    """Wait for every stream of the current context."""
    call("cuCtxSynchronize")


def copy(source: Rows, destination: Rows, width_bytes: int, height: int) -> None:
    """Start a copy, which `synchronise` waits for."""
    if height == 1:
        call("cuMemcpy", destination.address, source.address, width_bytes)
        return
    ends = [
        field
        for end in (source, destination)
        for field in (
            _MEMORY_HOST if end.on_host else _MEMORY_DEVICE,
            end.address,
            end.address,
            end.pitch_bytes,
        )
    ]
    call("cuMemcpy2DUnaligned_v2", _MEMCPY_2D.pack(*ends, width_bytes, height))


class Allocation:
    """Memory on a card, freed with this object. Make it while a context of that card is current."""

    def __init__(self, ordinal: int, nbytes: int, *, is_exportable: bool = False) -> None:
        handle_kind = _HANDLE_FILE_DESCRIPTOR if is_exportable else 0
        properties = _ALLOCATION_PROPERTIES.pack(_ALLOCATION_PINNED, handle_kind, _LOCATION_DEVICE, ordinal)
        self.nbytes = nbytes = nbytes + -nbytes % _query("cuMemGetAllocationGranularity", properties, 0)
        with contextlib.ExitStack() as undo:
            self._handle = _query("cuMemCreate", nbytes, properties, 0)
            undo.callback(call, "cuMemRelease", self._handle)
            self.address = _query("cuMemAddressReserve", nbytes, 0, 0, 0)
            undo.callback(call, "cuMemAddressFree", self.address, nbytes)
            call("cuMemMap", self.address, nbytes, 0, self._handle, 0)
            undo.callback(call, "cuMemUnmap", self.address, nbytes)
            access = _ACCESS.pack(_LOCATION_DEVICE, ordinal, _ACCESS_READ_WRITE)
            call("cuMemSetAccess", self.address, nbytes, access, 1)
            weakref.finalize(self, _free, primary_context(ordinal), undo.pop_all()).atexit = False

    def export(self) -> int:
        """A file descriptor for the memory, which whoever imports it owns."""
        return _query("cuMemExportToShareableHandle", self._handle, _HANDLE_FILE_DESCRIPTOR, 0)


def _free(context: int, undo: contextlib.ExitStack) -> None:
    """Unmapping does not wait for the kernels that still read the memory."""
    with contextlib.suppress(DeviceError), current(context), undo:
        synchronise()
