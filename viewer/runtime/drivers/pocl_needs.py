"""What PoCL needs for a build, checked first: without it, PoCL aborts, crashes or deadlocks the process."""

from __future__ import annotations

import mmap
import os
import shutil
import sys
from pathlib import Path

from viewer.base import remedies
from viewer.base.errors import OUT_OF_MEMORY, DeviceError
from viewer.runtime.drivers import pocl_wheel
from viewer.runtime.drivers.opencl import OutOfMemoryError, cl, is_embedded, is_pocl

_MIB = 1 << 20
# PoCL 3.1 takes 120 MiB to start LLVM, and 256 MiB more to hand over any binary.
_COMPILER_BYTES = 448 * _MIB
_LOADER_BYTES = 32 * _MIB


class UnmetNeedError(DeviceError):
    """The system lacks something that PoCL needs. The driver itself is not at fault."""


def check_linker(device: cl.Device) -> None:
    if is_pocl(device) and not shutil.which("ld"):
        raise UnmetNeedError(f"the CPU's OpenCL driver needs the linker 'ld'; {remedies.linker()}")
    if is_embedded(device) and (library := pocl_wheel.missing_library()):
        raise UnmetNeedError(f"the CPU's OpenCL driver needs {library}; {remedies.linker()}")


def check_room_to_compile(device: cl.Device) -> None:
    _check_room(device, _MIB, _COMPILER_BYTES)


def check_room_to_load(device: cl.Device, binary: bytes) -> None:
    _check_room(device, len(binary), _LOADER_BYTES)


def _check_room(device: cl.Device, file_bytes: int, memory_bytes: int) -> None:
    if sys.platform == "win32" or not is_pocl(device):
        return
    import resource

    folder, most_bytes = os.environ.get("POCL_CACHE_DIR", ""), resource.getrlimit(resource.RLIMIT_FSIZE)[0]
    if most_bytes != resource.RLIM_INFINITY and most_bytes < file_bytes:
        raise UnmetNeedError(
            f"the CPU's OpenCL driver needs files of {file_bytes:,} bytes; raise 'ulimit -f'"
        )
    if folder and Path(folder).is_dir() and shutil.disk_usage(folder).free < file_bytes:
        raise UnmetNeedError(
            f"the CPU's OpenCL driver has no room in {folder}; free some space, or set TMPDIR"
        )
    try:
        mmap.mmap(-1, memory_bytes, mmap.MAP_PRIVATE).close()
    except OSError as error:
        raise OutOfMemoryError(OUT_OF_MEMORY) from error
