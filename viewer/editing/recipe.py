"""An edit as JSON. Every version ever written must keep opening."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from viewer.base import limits
from viewer.base.errors import FileError, UsageError
from viewer.base.values import check_keys, shown
from viewer.editing.edit import EDIT_KEYS, Edit
from viewer.filters import catalog
from viewer.filters.step import FilterStep

VERSION = 1


def to_recipe(edit: Edit, folder: Path | None = None) -> dict[str, Any]:
    """`edit` as a JSON object, with paths relative to `folder` if that is given."""
    recipe = {"version": VERSION} | {key: getattr(edit, key) for key in EDIT_KEYS}
    recipe["filters"] = [_entry(step, folder) for step in edit.filters]
    recipe["crop"] = edit.crop and edit.crop._asdict()
    return recipe


def recipe_text(edit: Edit, path: Path) -> str:
    """What to write to a recipe file at `path`."""
    return json.dumps(to_recipe(edit, path.absolute().parent), indent=2) + "\n"


def from_recipe(recipe: object, folder: Path, may_run: Callable[[Path], bool]) -> Edit:
    """The edit in parsed JSON. A kernel is code, so `may_run` must allow each `.cl` file named."""
    if not isinstance(recipe, dict) or "version" not in recipe:
        raise UsageError(f'a recipe is a JSON object with "version": {VERSION}')
    version = recipe["version"]
    if isinstance(version, bool) or not isinstance(version, int | float) or not version >= VERSION:
        raise UsageError(f"version {shown(version)} is not a recipe version; use {VERSION}")
    if version != VERSION:
        raise UsageError(
            f"version {shown(version)} is newer than this clview reads ({VERSION}); upgrade clview"
        )
    check_keys(recipe, ("version", *EDIT_KEYS), "the recipe")
    options = {key: value for key, value in recipe.items() if key != "version"}
    if isinstance(entries := options.get("filters", []), list):
        limits.FILTERS.check(len(entries), "the filter chain")
        options["filters"] = [_step(entry, folder, may_run) for entry in entries]
    else:
        raise UsageError(f"filters must be a list, not {shown(entries)}")
    return Edit(**options)


def read_recipe(path: Path, may_run: Callable[[Path], bool]) -> Edit:
    try:
        with path.open("rb") as file:
            limits.RECIPE_BYTES.check(os.fstat(file.fileno()).st_size, str(path))
            data = file.read(limits.RECIPE_BYTES.value + 1)
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from error
    limits.RECIPE_BYTES.check(len(data), str(path))
    try:
        # Given bytes, json finds the encoding and any byte-order mark by itself.
        return from_recipe(json.loads(data), path.absolute().parent, may_run)
    except UsageError as error:
        raise FileError(f"{path}: {error}") from error
    except json.JSONDecodeError as error:
        raise FileError(
            f"{path}: not JSON: {error.msg} at line {error.lineno}, column {error.colno}"
        ) from error
    except (ValueError, RecursionError) as error:
        raise FileError(f"{path}: not a recipe, which is JSON in UTF-8") from error


def _step(entry: object, folder: Path, may_run: Callable[[Path], bool]) -> FilterStep:
    step = FilterStep.of(entry, folder)
    if catalog.is_path(step.name) and not may_run(Path(step.name)):
        raise UsageError(
            f"it would run the kernel {step.name}; read that, then allow it with --trust-kernels"
        )
    return step


def _entry(step: FilterStep, folder: Path | None) -> dict[str, Any]:
    def portable(value: Any) -> Any:
        if isinstance(value, tuple):
            return list(value)
        # Only a path is absolute: choices, sizes and kernels' names never are.
        if folder is None or not isinstance(value, str) or not Path(value).is_absolute():
            return value
        try:
            return Path(os.path.relpath(value, folder)).as_posix()
        except ValueError:  # On another Windows drive.
            return value

    params = {key: portable(value) for key, value in step.settings}
    return {"name": portable(step.name), "params": params, "enabled": step.enabled}
