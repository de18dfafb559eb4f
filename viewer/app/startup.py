"""Shortens the wait for the first picture, most of which is imports and the drivers' start."""

from __future__ import annotations

import importlib
from concurrent.futures import Future
from typing import Any

from viewer.app import window_state
from viewer.app.settings import Settings
from viewer.display.desktop import WindowState
from viewer.display.screen import DEFAULT_SIZE_PT, Screen
from viewer.display.screens import open_screen
from viewer.engine.background import in_background
from viewer.runtime import programs
from viewer.runtime.drivers.opencl import start_loading_drivers
from viewer.runtime.selection import choose_device

_FIRST_KERNELS = "repack.cl", "resample/resample.cl", "colour/present.cl"


def import_features(*, bare: bool) -> Future[list[Any]]:
    """Start to import all that a window needs, on another thread. The result is the table of components."""

    def run() -> list[Any]:
        if not bare:
            importlib.import_module("viewer.app.ui.interface").warm_up()
        components = list(importlib.import_module("viewer.app.components").COMPONENTS)
        for file in _FIRST_KERNELS:
            programs.library_code(file)
        return components

    return in_background("importer", run, lambda: None)


def open_window(settings: Settings) -> Screen:
    """Most of this is spent in the drivers, which lets `import_features` run meanwhile."""
    start_loading_drivers()
    choose_device(settings.device)  # ROCm finds no device if GL has started first.
    # A script's window has no state, and so is the same size on any monitor.
    state = None if settings.is_scripted else WindowState(DEFAULT_SIZE_PT)
    if state and settings.remembers_window:
        state = window_state.recall() or state
    return open_screen(settings.size, headless=settings.headless, state=state)
