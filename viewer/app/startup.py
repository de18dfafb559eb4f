"""Shortens the wait for the first picture, most of which is imports and the drivers' start."""

from __future__ import annotations

import contextlib
import ctypes
import importlib
from concurrent.futures import Future
from typing import Any

from viewer.app import window_state
from viewer.app.settings import Settings
from viewer.display.desktop import WindowState
from viewer.display.screen import DEFAULT_SIZE_PT, Screen
from viewer.display.screens import open_screen
from viewer.engine.background import in_background
from viewer.runtime.drivers.opencl import loader
from viewer.runtime.selection import choose_device


def import_features(*, bare: bool) -> Future[list[Any]]:
    """Start to import all that a window needs, on another thread. The result is the table of components."""

    def run() -> list[Any]:
        if not bare:
            importlib.import_module("viewer.app.ui.interface").warm_up()
        return list(importlib.import_module("viewer.app.components").COMPONENTS)

    return in_background("importer", run, lambda: None)


def open_window(settings: Settings) -> Screen:
    """Most of this is spent in the drivers, which lets `import_features` run meanwhile."""
    # The drivers load through ctypes, since pyopencl would hold up every other thread.
    with contextlib.suppress(OSError, AttributeError):
        loader().clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_uint32()))
    choose_device(settings.device)  # ROCm finds no device if GL has started first.
    # A script's window has no state, and so is the same size on any monitor.
    state = None if settings.is_scripted else WindowState(DEFAULT_SIZE_PT)
    if state and settings.remembers_window:
        state = window_state.recall() or state
    return open_screen(settings.size, headless=settings.headless, state=state)
