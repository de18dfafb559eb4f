"""Finds filters by name: the built-in ones, those in the user's folder, and any `.cl` file."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from viewer.base import resources
from viewer.base.errors import UsageError, suggest
from viewer.base.values import shown
from viewer.filters.declaration import Declaration, declare
from viewer.filters.parameter import absolute_path
from viewer.runtime.kernel_text import read_kernel_text

if TYPE_CHECKING:
    from viewer.runtime.device import Device

# The first release's built-ins, in Tab's order. Never add a name: users may have a filter called that.
_ORIGINAL_NAMES = (
    *("bilateral", "blend", "box", "convolve", "dilate", "erode", "gaussian", "gray"),
    *("invert", "levels", "matrix", "median", "sobel", "threshold", "unsharp"),
)


def filter_files() -> dict[str, Path]:
    """Every filter known by name, in Tab's order: the original built-ins, the user's, then later built-ins.

    A new built-in so neither replaces a user's filter nor changes what `--keys 'Tab*6'` picks.
    """
    built_in = _built_in_files()
    files = {name: built_in[name] for name in _ORIGINAL_NAMES} | _user_filters()
    return files | {name: path for name, path in built_in.items() if name not in files}


def user_files() -> list[Path]:
    try:
        return sorted(resources.user_filter_folder().glob("*.cl"))
    except OSError:
        return []


def is_reserved(name: str) -> bool:
    """A user's file cannot take an original built-in's name, which recipes rely on, nor `none`."""
    return name.lower() in ("none", *_ORIGINAL_NAMES)


def is_path(name: str) -> bool:
    """Whether a filter's `name` is a file's path, rather than a name to look up."""
    return name.lower().endswith(".cl")


def is_built_in(name: str) -> bool:
    return name in _ORIGINAL_NAMES or is_later_built_in(name)


def is_later_built_in(name: str) -> bool:
    """Whether `name` means a built-in that the first release lacked. A user's filter of that name wins."""
    return name in _built_in_files() and name not in _ORIGINAL_NAMES and name not in _user_filters()


def is_trusted(kernel: Path) -> bool:
    """Whether a recipe may run `kernel` unasked: the user has put the file in the filter folder."""
    return kernel.parent == resources.user_filter_folder().absolute()


def canonical_name(name: str, folder: Path | None = None) -> str:
    """A known name, or an absolute path. A relative path starts from `folder`."""
    if is_path(name):
        return absolute_path(name, folder)
    name = name.strip()
    if name.lower() in _ORIGINAL_NAMES:
        return name.lower()
    if name in (files := filter_files()):
        return name
    if is_later_built_in(name.lower()):
        return name.lower()
    if name.lower() == "grey":
        return "gray"
    raise UsageError(f"no filter is called {shown(name)}; {suggest(name, files)}")


def path_of(name: str) -> Path:
    """The file of the filter `name`."""
    name = canonical_name(name)
    return Path(name) if is_path(name) else filter_files()[name]


def find_filter(name: str, given: Mapping[str, object] = {}, device: Device | None = None) -> Declaration:
    """The declaration of a filter with the `given` values and settings. A user's file is read anew."""
    kernel = str(given["kernel"]) if "kernel" in given else None
    if is_built_in(name):
        return _built_in(name, kernel)
    return declare(read_kernel_text(path_of(name)), kernel, given, device)


def _user_filters() -> dict[str, Path]:
    return {path.stem: path for path in user_files() if not is_reserved(path.stem)}


@functools.cache
def _built_in_files() -> dict[str, Path]:
    return {path.stem: path for path in sorted((resources.KERNELS / "filters").glob("*.cl"))}


@functools.cache
def _built_in(name: str, kernel: str | None) -> Declaration:
    return declare(read_kernel_text(_built_in_files()[name]), kernel)
