"""Shortens the wait for the first picture, most of which is imports and the drivers' start."""

from __future__ import annotations

import contextlib
import ctypes
import gc
from collections.abc import Iterator

from viewer.base import notices


@contextlib.contextmanager
def opencl_starting() -> Iterator[None]:
    """Load OpenCL's drivers while the block runs, which must not use OpenCL itself."""
    from viewer.runtime.drivers.opencl import loader

    def list_platforms() -> None:
        # Through ctypes, which lets other threads run meanwhile; pyopencl does not.
        with contextlib.suppress(OSError, AttributeError):
            loader().clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_uint32()))

    thread = notices.start_thread("drivers", list_platforms)
    try:
        yield
    finally:
        thread.join()


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """Imports make next to no garbage, yet looking for it takes a tenth of the start."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        # What exists now is here to stay, and scanning it again would cost a frame 30 ms.
        gc.freeze()
        if was_enabled:
            gc.enable()
