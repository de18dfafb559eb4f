"""Starts OpenCL and lists its devices. The rest of clview takes `cl` from here."""

from __future__ import annotations

import atexit
import contextlib
import ctypes
import functools
import os
import platform
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from viewer.base.errors import OUT_OF_MEMORY, DeviceError
from viewer.runtime.drivers import intel_wheel, pocl_wheel


def _prepare_environment() -> None:
    # PoCL would compile a kernel again for each work-group size, mid-frame, holding up every other launch.
    os.environ.setdefault("POCL_WORK_GROUP_SPECIALIZATION", "0")
    # Linux often wakes two of PoCL's threads on one core, doubling a short kernel's time. Pinning them would
    # override a narrower set of cores that the user has chosen, though.
    if sys.platform == "linux" and len(os.sched_getaffinity(0)) == os.cpu_count():
        os.environ.setdefault("POCL_AFFINITY", "1")
    # pyopencl raises, and PoCL aborts, on a corrupt or read-only cache. `programs` keeps builds instead.
    os.environ.setdefault("PYOPENCL_NO_CACHE", "1")
    if "POCL_CACHE_DIR" not in os.environ:
        with contextlib.suppress(OSError):
            scratch = os.environ["POCL_CACHE_DIR"] = tempfile.mkdtemp(prefix="clview-pocl-")
            atexit.register(_remove_scratch, scratch, os.getpid())


def _remove_scratch(folder: str, owner_pid: int) -> None:
    if os.getpid() == owner_pid:  # A forked child inherits the handler.
        shutil.rmtree(folder, ignore_errors=True)


_prepare_environment()

import pyopencl as cl  # noqa: E402

__all__ = ["cl"]

# pyopencl reads the variable as it is imported, which the program around us may have done already.
cl._PYOPENCL_NO_CACHE |= os.environ["PYOPENCL_NO_CACHE"] == "1"

# pyopencl's annotations for these lack forms that it documents and runs.
enqueue_copy: Callable[..., cl.Event] = cl.enqueue_copy
enqueue_map_buffer: Callable[..., Any] = cl.enqueue_map_buffer

_NO_ROOM = (cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE, cl.status_code.OUT_OF_HOST_MEMORY)
# NVIDIA's driver gives this one code for both causes.
_NO_RESOURCES = "the device is out of memory, or a kernel crashed it (OUT_OF_RESOURCES)"
_FORKED = (
    "OpenCL was started before this process was forked, and does not survive a fork; start workers with "
    "multiprocessing.get_context('spawn'), or a data loader with multiprocessing_context='spawn'"
)

_CREATE_CONTEXT: Any = ctypes.CFUNCTYPE(
    ctypes.c_void_p, ctypes.c_void_p, ctypes.c_uint32, *[ctypes.c_void_p] * 4
)

_starter_pid: int | None = None
_loading: threading.Thread | None = None


class OutOfMemoryError(DeviceError):
    """The device, or the host, has no room. Smaller tiles may still work."""


@contextlib.contextmanager
def driver_errors() -> Iterator[None]:
    """Turns the driver's failures into ours."""
    _refuse_after_fork()
    try:
        yield
    except (cl.Error, MemoryError) as error:
        if isinstance(error, MemoryError) or error.code in _NO_ROOM:
            raise OutOfMemoryError(OUT_OF_MEMORY) from error
        if error.code == cl.status_code.OUT_OF_RESOURCES:
            raise OutOfMemoryError(f"{_NO_RESOURCES};{OUT_OF_MEMORY.partition(';')[2]}") from error
        raise DeviceError(f"the OpenCL driver failed: {error}; run 'clview doctor'") from error


def _refuse_after_fork() -> None:
    """A fork leaves the driver's threads behind, so the first wait for a kernel would last for ever."""
    if _starter_pid not in (None, os.getpid()):
        raise DeviceError(_FORKED)


@functools.cache
def loader() -> Any:
    """The OpenCL library that pyopencl itself uses, for ctypes; handles from any other would mean nothing."""
    if sys.platform == "darwin":
        return ctypes.CDLL("/System/Library/Frameworks/OpenCL.framework/OpenCL")
    extension = Path(str(sys.modules[cl.Context.__module__].__file__))
    if sys.platform == "win32":
        bundled = sorted((extension.parents[1] / "pyopencl.libs").glob("[oO]pen[cC][lL]*.dll"))
        return ctypes.CDLL(str(bundled[0]) if bundled else "OpenCL.dll")
    # A symbol is also looked for in the libraries that the extension module links to.
    return ctypes.CDLL(str(extension))


def start_loading_drivers() -> None:
    """The slow part of `all_devices`, on a thread. Python waits for it before it exits."""
    global _loading

    def load() -> None:
        with contextlib.suppress(OSError, AttributeError):  # pyopencl would hold up every other thread.
            loader().clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_uint32()))

    _note_start()
    if _loading is None:
        (thread := threading.Thread(target=load, name="clview drivers")).start()
        _loading = thread


def new_context(device: cl.Device) -> cl.Context:
    """Through ctypes, so that other threads run for a card's 0.1 s. pyopencl explains failures."""
    with contextlib.suppress(OSError, AttributeError):
        create = ctypes.cast(loader().clCreateContext, _CREATE_CONTEXT)
        if handle := create(None, 1, ctypes.byref(ctypes.c_void_p(device.int_ptr)), None, None, None):
            return cl.Context.from_int_ptr(handle, retain=False)
    return cl.Context([device])


def _note_start() -> None:
    global _starter_pid
    _refuse_after_fork()
    _starter_pid = os.getpid()


def all_devices() -> list[cl.Device]:
    """Every device, in the order that `--device` counts them."""
    _note_start()
    if _loading:
        _loading.join()
    try:
        platforms = cl.get_platforms()
    except cl.Error:
        platforms = []
    devices: list[cl.Device] = []
    for found in intel_wheel.with_platform(platforms):
        with contextlib.suppress(cl.Error):
            devices += found.get_devices()
    for device in filter(is_embedded, devices):
        pocl_wheel.retarget(device)
    # A driver that two vendor files name is listed twice.
    return list(dict.fromkeys(devices))


def describe(device: cl.Device) -> str:
    driver = f"{'embedded ' * is_embedded(device)}PoCL " if is_pocl(device) else "driver "
    return f"{device.name.strip()} ({driver}{device.driver_version.strip()})"


def is_gpu(device: cl.Device) -> bool:
    return bool(device.type & cl.device_type.GPU)


def is_pocl(device: cl.Device) -> bool:
    return device.platform.name == "Portable Computing Language"


def is_embedded(device: cl.Device) -> bool:
    """Whether this is the PoCL of the wheel, which shows only in its version."""
    has_wheel = sys.platform == "linux" and platform.machine() == "x86_64"
    return has_wheel and is_pocl(device) and device.driver_version == "3.0-rc2"


def is_integrated(device: cl.Device) -> bool:
    """Whether the device shares the host's memory."""
    try:
        return bool(device.host_unified_memory)
    except cl.Error:
        return False


def profiling_tick_ns(device: cl.Device) -> float:
    """The unit of an event's times. Apple's own GPUs give ticks of a 24 MHz clock in place of nanoseconds."""
    return 125 / 3 if device.vendor.strip() == "Apple" and is_gpu(device) else 1


def fingerprint(device: cl.Device) -> str:
    """Differs wherever a build might: machines with other processors can share one home folder."""
    processor = () if is_gpu(device) else sorted(pocl_wheel.cpu_features())
    return " ".join([describe(device), device.version, device.platform.version, *processor])
