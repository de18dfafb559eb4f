"""The two ways in which pixels pass between CUDA and OpenCL. They give the same pixels.

Call them while the array's CUDA context is current, and its streams are idle.
"""

from __future__ import annotations

import os
import threading

import numpy as np

from viewer.arrays.copy_plan import CopyPlan
from viewer.arrays.device_array import warn_of_host_route
from viewer.arrays.strided import gather, scatter
from viewer.base.errors import DeviceError
from viewer.runtime import transfer
from viewer.runtime.device import Device
from viewer.runtime.drivers import cuda, external_memory
from viewer.runtime.drivers.opencl import cl, describe, enqueue_copy
from viewer.runtime.surface import Surface

_PROOF_BYTES = 1 << 20


class HostExchange:
    def read(self, device: Device, plan: CopyPlan) -> Surface:
        device.check_allocation(plan.staged_bytes)
        staged = np.empty(plan.staged_bytes, np.uint8)
        _copy(plan, staged.ctypes.data, on_host=True, into_array=False)
        device.host_bytes += staged.nbytes
        return gather(device, transfer.upload_bytes(device, staged), plan.staged)

    def write(self, device: Device, surface: Surface, plan: CopyPlan) -> None:
        block, staged = device.buffer(plan.staged_bytes), np.empty(plan.staged_bytes, np.uint8)
        scatter(device, surface, block, plan.staged)
        device.submit(lambda: enqueue_copy(device.queue, staged, block.memory))
        device.finish()
        device.host_bytes += staged.nbytes
        _copy(plan, staged.ctypes.data, on_host=True, into_array=True)


class SharedExchange:
    """One buffer on the card that both APIs can reach. Making it proves that by reading patterns back."""

    def __init__(self, device: Device, ordinal: int) -> None:
        if not cuda.is_same_card(ordinal, device.info):
            raise DeviceError(f"the array is not on {describe(device.info)}")
        external_memory.check_offered(device.info)
        self._ordinal = ordinal
        self._lock = threading.Lock()
        self._last_read: cl.Event | None = None
        self._allocate(device, _PROOF_BYTES)
        self._prove(device)

    def read(self, device: Device, plan: CopyPlan) -> Surface:
        with self._lock:
            self._make_room(device, plan.staged_bytes)
            if self._last_read:
                self._last_read.wait()
            _copy(plan, self._memory.address, on_host=False, into_array=False)
            surface = gather(device, self._buffer, plan.staged)
            self._last_read = cl.enqueue_marker(device.queue)
            return surface

    def write(self, device: Device, surface: Surface, plan: CopyPlan) -> None:
        with self._lock:
            self._make_room(device, plan.staged_bytes)
            scatter(device, surface, self._buffer, plan.staged)
            device.finish()
            self._last_read = None
            _copy(plan, self._memory.address, on_host=False, into_array=True)

    def _prove(self, device: Device) -> None:
        """Twice in each direction, since a driver that worked on a copy of its own might pass once."""
        shared, seen = cuda.Rows(self._memory.address, 0), np.zeros(_PROOF_BYTES, np.uint8)
        for is_from_cuda in (True, False) * 2:
            pattern = np.frombuffer(os.urandom(_PROOF_BYTES), np.uint8)
            if is_from_cuda:
                cuda.copy(cuda.Rows(pattern.ctypes.data, 0), shared, _PROOF_BYTES, 1)
                cuda.synchronise()
                enqueue_copy(device.queue, seen, self._buffer)
            else:
                enqueue_copy(device.queue, self._buffer, pattern)
                device.finish()
                cuda.copy(shared, cuda.Rows(seen.ctypes.data, 0), _PROOF_BYTES, 1)
            if not np.array_equal(seen, pattern):
                raise DeviceError("CUDA and OpenCL do not see each other's writes to their shared memory")

    def _make_room(self, device: Device, nbytes: int) -> None:
        if nbytes > self._memory.nbytes:
            device.check_allocation(nbytes)
            device.finish()
            self._allocate(device, nbytes)

    def _allocate(self, device: Device, nbytes: int) -> None:
        memory = cuda.Allocation(self._ordinal, nbytes, is_exportable=True)
        self._buffer = external_memory.import_buffer(device.queue, memory.export(), memory.nbytes)
        self._memory = memory


def exchange_for(device: Device, ordinal: int) -> SharedExchange | HostExchange:
    """The way between `device` and CUDA's card `ordinal`. It is chosen once, and a fallback says why."""

    def choose() -> SharedExchange | HostExchange:
        try:
            return SharedExchange(device, ordinal)
        except (DeviceError, cl.Error) as error:
            warn_of_host_route(str(error))
            return HostExchange()

    return device.attached(("CUDA", ordinal), choose)


def _copy(plan: CopyPlan, staging_address: int, *, on_host: bool, into_array: bool) -> None:
    for address, offset in plan.copies():
        ends = (
            cuda.Rows(address, plan.pitch_bytes),
            cuda.Rows(staging_address + offset, plan.width_bytes, on_host),
        )
        source, destination = reversed(ends) if into_array else ends
        cuda.copy(source, destination, plan.width_bytes, plan.height)
    cuda.synchronise()
