"""Edits to and from recipe files."""

from __future__ import annotations

import os
from pathlib import Path

from viewer.base.errors import FileError, UsageError, printable
from viewer.base.values import shown
from viewer.editing.edit import Edit
from viewer.editing.recipe import read_recipe
from viewer.filters import catalog

PathLike = str | os.PathLike[str]


def load_recipe(path: PathLike, *, trust_kernels: bool = False) -> Edit:
    """The edit in a recipe. A kernel is code, so one outside your filter folder needs `trust_kernels`."""

    def may_run(kernel: Path) -> bool:
        if not (trust_kernels or catalog.is_trusted(kernel)):
            raise UsageError(f"it would run the kernel {kernel}; read that, then pass trust_kernels=True")
        return True

    return read_recipe(as_path(path), may_run)


def save_recipe(edit: Edit, path: PathLike, *, force: bool = False) -> None:
    """Write `edit` as a recipe, for `load_recipe` or `--recipe`. Only `force` replaces a file."""
    from viewer.engine.recipes import write_recipe

    target, edit = as_path(path), as_edit(edit)
    if not force and target.is_file():
        raise FileError(f"{printable(target)}: already exists; choose another name, or pass force=True")
    write_recipe(target, edit, force=force)


def as_path(value: object) -> Path:
    if not isinstance(value, str | os.PathLike) or "\0" in os.fsdecode(value):
        raise UsageError(f"expected a file's path, not {shown(value)}")
    return Path(os.fsdecode(value))


def as_edit(value: object) -> Edit:
    if not isinstance(value, Edit):
        raise UsageError(f"expected a viewer.Edit, not {shown(value)}; give options as keywords: rotate=30")
    return value
