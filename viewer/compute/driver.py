"""Starts OpenCL and chooses a device. The rest of clview takes `cl` from here."""

from __future__ import annotations

import atexit
import contextlib
import os
import platform
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from typing import Any

from viewer.compute import pocl_wheel
from viewer.model import remedies
from viewer.model.errors import OUT_OF_MEMORY, DeviceError, UsageError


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

_NO_ROOM = (
    cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE,
    cl.status_code.OUT_OF_HOST_MEMORY,
)


class OutOfMemoryError(DeviceError):
    """The device, or the host, has no room. Smaller tiles may still work."""


@contextlib.contextmanager
def driver_errors() -> Iterator[None]:
    """Turns the driver's failures into ours."""
    try:
        yield
    except (cl.Error, MemoryError) as error:
        if isinstance(error, MemoryError) or error.code in _NO_ROOM:
            raise OutOfMemoryError(OUT_OF_MEMORY) from error
        raise DeviceError(f"the OpenCL driver failed: {error}; run 'clview doctor'") from error


def all_devices() -> list[cl.Device]:
    """Every device, in the order that `--device` counts them."""
    try:
        platforms = cl.get_platforms()
    except cl.Error:
        return []
    devices: list[cl.Device] = []
    for found in platforms:
        with contextlib.suppress(cl.Error):
            devices += found.get_devices()
    for device in filter(is_embedded, devices):
        pocl_wheel.name_unknown_cpu(device)
    return devices


def wanted_device(option: int | str | None) -> int | str | None:
    return os.environ.get("CLVIEW_DEVICE") or None if option is None else option


def choose_device(wanted: int | str | None = None) -> cl.Device:
    """By index or by a part of its name; else a GPU, else the system's CPU driver, else the embedded one."""
    devices = all_devices()
    if not devices:
        raise DeviceError(f"no OpenCL driver was found; {remedies.opencl_driver()}")
    if (wanted := wanted_device(wanted)) is None:
        return min(devices, key=_rank)
    text = str(wanted).strip().lower()
    by_index = text.isdecimal() and len(text) < 3
    for index, device in enumerate(devices):
        if text == str(index) if by_index else text in f"{describe(device)} {device.platform.name}".lower():
            return device
    listed = "; ".join(f"{index}: {describe(device)}" for index, device in enumerate(devices))
    raise UsageError(f"no device matches {wanted!r}; there are {listed}")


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


def _rank(device: cl.Device) -> tuple[bool, bool, bool]:
    try:
        is_integrated = bool(device.host_unified_memory)
    except cl.Error:
        is_integrated = False
    return not is_gpu(device), is_embedded(device), is_integrated
