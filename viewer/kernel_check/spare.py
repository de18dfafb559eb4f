"""Keeps one sandbox started, so that a further trial waits for the kernel and not for a driver to load."""

from __future__ import annotations

import atexit
import os
import threading

from viewer.kernel_check.sandbox import Sandbox
from viewer.runtime.device import Device
from viewer.runtime.drivers.opencl import all_devices

# A probe's guarded memory is never given back, so a sandbox is not used for ever.
_MOST_JOBS = 50
_IDLE_S = 5.0


class Spare:
    """With `idle_s`, the sandbox is closed after that long without a job. Any thread may use this."""

    def __init__(self, idle_s: float | None = None) -> None:
        self._idle_s = idle_s
        self._lock = threading.Lock()
        self._sandbox: Sandbox | None = None
        self._timer: threading.Timer | None = None
        self._process = os.getpid()

    def prepare(self, device: Device) -> None:
        with self._lock:
            self._sandbox = self._sandbox or Sandbox(device, warm=True)

    def take(self, device: Device) -> Sandbox:
        sandbox = self._swap(None)
        if (
            sandbox
            and sandbox.is_alive
            and sandbox.kind == (all_devices().index(device.info), device.like_gpu)
        ):
            return sandbox
        if sandbox:
            sandbox.close()
        return Sandbox(device)

    def give_back(self, sandbox: Sandbox) -> None:
        is_worn = sandbox.jobs_done >= _MOST_JOBS or not sandbox.is_alive
        if unwanted := sandbox if is_worn else self._swap(sandbox):
            unwanted.close()

    def close(self) -> None:
        if os.getpid() == self._process and (sandbox := self._swap(None)):  # A forked child does not own it.
            sandbox.close()

    def _swap(self, sandbox: Sandbox | None) -> Sandbox | None:
        with self._lock:
            if self._timer:
                self._timer.cancel()
            self._timer = threading.Timer(self._idle_s, self.close) if sandbox and self._idle_s else None
            if self._timer:
                self._timer.daemon = True
                self._timer.start()
            old, self._sandbox = self._sandbox, sandbox
        return old


SHARED = Spare(_IDLE_S)
"""For trials outside a window: those of a batch, or of a program that renders in a loop."""
atexit.register(SHARED.close)
