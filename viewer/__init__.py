"""clview from Python. Importing it starts no driver: each name is loaded when it is first used."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from viewer.model.errors import (
    DeviceError,
    DisplayError,
    FileError,
    KernelError,
    LimitError,
    UsageError,
    ViewerError,
)

if TYPE_CHECKING:
    from viewer.api.rendering import render
    from viewer.model.edit import Edit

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
    "render",
]

_HOMES = {"Edit": "viewer.model.edit", "render": "viewer.api.rendering"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'viewer' has no attribute {name!r}")
    globals()[name] = value = getattr(importlib.import_module(_HOMES[name]), name)
    return value


def __dir__() -> list[str]:
    return __all__
