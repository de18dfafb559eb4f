"""Finds Intel's CPU driver in the wheels that the `cpu` extra installs.

The wheels do not register the driver, and an OpenCL loader is hard to tell of it: an elevated process on
Windows ignores `OCL_ICD_FILENAMES`, and every loader reads that variable only once, perhaps before clview is
imported. So the driver itself is asked for its platform. That is all a loader needs, since it routes each
call by the table in the handle (`cl_khr_icd`).
"""

from __future__ import annotations

import ctypes
import functools
import importlib.metadata
import logging
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from viewer.base import remedies

if TYPE_CHECKING:  # `driver` must be the first to import pyopencl.
    import pyopencl as cl

_log = logging.getLogger(__name__)

_LIBRARY = "intelocl64.dll" if sys.platform == "win32" else "libintelocl.so"
_GET_ADDRESS = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p)
_GET_PLATFORMS = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_uint32, ctypes.c_void_p, ctypes.c_void_p)


def with_platform(registered: list[cl.Platform]) -> list[cl.Platform]:
    """The loader's platforms, then the wheel's if it is installed and is not among them."""
    import pyopencl as cl

    handle = _platform_handle()
    if handle is None or any(platform.int_ptr == handle for platform in registered):
        return registered
    return [*registered, cl.Platform.from_int_ptr(handle)]


def library_path() -> Path | None:
    """Where the installer's record puts the driver, which is outside `site-packages`."""
    try:
        files = importlib.metadata.files("intel-opencl-rt") or []
    except importlib.metadata.PackageNotFoundError:
        return None
    return next((Path(file.locate()).resolve() for file in files if file.name == _LIBRARY), None)


@functools.cache
def _platform_handle() -> int | None:
    if (path := library_path()) is None:
        return None
    handle = ctypes.c_void_p()
    try:
        get_address = _GET_ADDRESS(("clGetExtensionFunctionAddress", ctypes.CDLL(str(path))))
        _GET_PLATFORMS(get_address(b"clIcdGetPlatformIDsKHR"))(1, ctypes.byref(handle), None)
    except OSError as error:
        _log.warning("Intel's CPU driver does not load (%s); %s", error, remedies.intel_wheel())
    return handle.value
