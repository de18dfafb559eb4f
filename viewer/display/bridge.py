"""Joins OpenCL to the current GL context: shared if that works, copied if not, and always saying why."""

from __future__ import annotations

import contextlib
from typing import Literal

from viewer.base import notices
from viewer.base.geometry import Size
from viewer.display import crash_guard, gl
from viewer.display.interop import SharingError
from viewer.display.sharing import create_shared_queue
from viewer.display.targets import CopyTarget, SharedTarget, Target
from viewer.display.texture import Texture
from viewer.pipeline.present import Presentation
from viewer.runtime.device import Device
from viewer.runtime.drivers.opencl import all_devices, cl, describe, is_gpu
from viewer.runtime.selection import choose_device, wanted_device

Backend = Literal["auto", "shared", "copy"]


class Bridge:
    """Owns the device and the texture. Close it before the GL context goes."""

    def __init__(self, backend: Backend = "auto", device: int | str | None = None) -> None:
        self.backend: Literal["shared", "copy"] = "copy"
        self.reason = "asked for with --backend copy"
        self.texture: Texture | None = None
        self._insists = backend == "shared"
        self._target: Target | None = None
        chosen = None if wanted_device(device) is None else choose_device(device)
        info, context = chosen or _default_device(), None
        if backend != "copy":
            try:
                queue = self._try_sharing(chosen)
                info, context = queue.device, queue.context
                self.backend, self.reason = "shared", "OpenGL read back a pattern that a kernel wrote"
            except SharingError as error:
                self._fall_back(error)
        self.device = Device(info, context, profile=True)

    def write(self, presentation: Presentation) -> None:
        """Bring the texture, which is the size of the viewport, up to date."""
        try:
            self._target_for(presentation.placement.viewport).write(presentation)
        except (SharingError, cl.Error) as error:
            if self.backend == "copy":
                raise
            self._fall_back(SharingError(f"sharing stopped working: {error}"))
            self._drop_texture()
            self.write(presentation)

    def close(self) -> None:
        self._drop_texture()
        self.device.close()

    def _try_sharing(self, chosen: cl.Device | None) -> cl.CommandQueue:
        drivers = " ".join([gl.renderer(), gl.version(), *map(describe, all_devices())])
        if not self._insists and crash_guard.crashed_before(drivers):
            raise SharingError("the driver crashed when sharing was last tried; --backend shared tries again")
        with crash_guard.guarding(drivers):
            return create_shared_queue(chosen)

    def _fall_back(self, error: SharingError) -> None:
        if self._insists:
            raise SharingError(f"cannot share: {error}; use --backend auto or copy") from error
        self.backend, self.reason = "copy", str(error)
        # A window that copies from the start says so in its status bar.
        with contextlib.nullcontext() if self.texture else notices.log_only():
            notices.warn(f"frames are copied, not shared: {self.reason}")

    def _target_for(self, size: Size) -> Target:
        if self.texture is None or self._target is None or self.texture.size != size:
            self._drop_texture()
            self.texture = Texture(size)
            self._target = (SharedTarget if self.backend == "shared" else CopyTarget)(
                self.device, self.texture
            )
        return self._target

    def _drop_texture(self) -> None:
        target, texture, self._target, self.texture = self._target, self.texture, None, None
        # OpenCL lets go first.
        if target:
            with contextlib.suppress(cl.Error):
                target.close()
        if texture:
            texture.close()


def _default_device() -> cl.Device:
    """Without sharing to tell us which device drives GL, its name is the best guide."""
    drawing = gl.renderer().lower()
    return (
        next((d for d in all_devices() if is_gpu(d) and d.name.strip().lower() in drawing), None)
        or choose_device()
    )
