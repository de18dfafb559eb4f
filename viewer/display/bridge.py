"""Joins OpenCL to the current GL context: shared if that works, copied if not, and always saying why."""

from __future__ import annotations

from typing import Literal

from viewer.base import notices
from viewer.display import crash_guard, gl
from viewer.display.interop import SharingError
from viewer.display.screen import Backend
from viewer.display.sharing import create_shared_queue
from viewer.runtime.device import Device
from viewer.runtime.drivers.opencl import all_devices, cl, describe, is_gpu
from viewer.runtime.selection import choose_device, wanted_device


class Bridge:
    """Owns the device. Close it before the GL context goes."""

    def __init__(self, backend: Backend = "auto", device: int | str | None = None) -> None:
        self.backend: Literal["shared", "copy"] = "copy"
        self.reason = "asked for with --backend copy"
        self._insists = backend == "shared"
        chosen = None if wanted_device(device) is None else choose_device(device)
        info, context = chosen or _default_device(), None
        if backend != "copy":
            try:
                queue = self._try_sharing(chosen)
                info, context = queue.device, queue.context
                self.backend, self.reason = "shared", "OpenGL read back a pattern that a kernel wrote"
            except SharingError as error:
                with notices.log_only():  # A window that copies from the start says so in its status bar.
                    self.fall_back(error)
        self.device = Device(info, context, profile=True)

    def close(self) -> None:
        self.device.close()

    def _try_sharing(self, chosen: cl.Device | None) -> cl.CommandQueue:
        drivers = " ".join([gl.renderer(), gl.version(), *map(describe, all_devices())])
        if not self._insists and crash_guard.crashed_before(drivers):
            raise SharingError("the driver crashed when sharing was last tried; --backend shared tries again")
        with crash_guard.guarding(drivers):
            return create_shared_queue(chosen)

    def fall_back(self, error: SharingError) -> None:
        """Copy frames from now on, unless the user insisted on sharing."""
        if self._insists:
            raise SharingError(f"cannot share: {error}; use --backend auto or copy") from error
        self.backend, self.reason = "copy", str(error)
        notices.warn(f"frames are copied, not shared: {self.reason}")


def _default_device() -> cl.Device:
    """Without sharing to tell us which device drives GL, the renderer's name is the best guide."""
    drawing = gl.renderer().lower()
    return (
        next((d for d in all_devices() if is_gpu(d) and d.name.strip().lower() in drawing), None)
        or choose_device()
    )
