"""clview from Python. Importing it starts no driver: each name is loaded when it is first used."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from viewer.base.errors import (
    DeviceError,
    DisplayError,
    FileError,
    KernelError,
    LimitError,
    UsageError,
    ViewerError,
)

if TYPE_CHECKING:
    from viewer import sharing
    from viewer.api.comparing import compare
    from viewer.api.recipes import load_recipe, save_recipe
    from viewer.api.rendering import render
    from viewer.api.window import Window, show
    from viewer.editing.edit import Edit

__version__ = "0.1.0"
__all__ = [
    "DeviceError",
    "DisplayError",
    "Edit",
    "FileError",
    "KernelError",
    "LimitError",
    "UsageError",
    "ViewerError",
    "Window",
    "compare",
    "load_recipe",
    "render",
    "save_recipe",
    "sharing",
    "show",
]

_HOMES = {
    "Edit": "viewer.editing.edit",
    "Window": "viewer.api.window",
    "compare": "viewer.api.comparing",
    "load_recipe": "viewer.api.recipes",
    "render": "viewer.api.rendering",
    "save_recipe": "viewer.api.recipes",
    "show": "viewer.api.window",
}

if not TYPE_CHECKING:  # A type checker would take any misspelt name for one of these.

    def __getattr__(name: str) -> Any:
        if name == "sharing":
            return importlib.import_module("viewer.sharing")
        if name not in _HOMES:
            raise AttributeError(f"module 'viewer' has no attribute {name!r}")
        globals()[name] = value = getattr(importlib.import_module(_HOMES[name]), name)
        return value


def __dir__() -> list[str]:
    return __all__
