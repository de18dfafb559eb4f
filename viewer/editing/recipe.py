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
from viewer.editing.edit import EDIT_KEYS, Edit, is_profile_path
from viewer.filters import catalog
from viewer.filters.step import FilterStep

NEWEST_VERSION = 2
_KEYS_OF_VERSION_2 = ("perspective", "fit", "depth", "colour_space")


def to_recipe(edit: Edit, folder: Path | None = None) -> dict[str, Any]:
    """`edit` as a JSON object, with paths relative to `folder` if that is given.

    The version is the lowest that can hold the edit, so that older releases read all that they can.
    """
    unused = [key for key in _KEYS_OF_VERSION_2 if edit.option(key) is None]
    is_new = edit.auto_rotate or len(unused) < len(_KEYS_OF_VERSION_2) or any(map(_is_new, edit.filters))
    recipe: dict[str, Any] = {"version": 2 if is_new else 1}
    recipe |= {key: _portable(edit.option(key), folder) for key in EDIT_KEYS if key not in unused}
    recipe["filters"] = [_entry(step, folder) for step in edit.filters]
    recipe["crop"] = edit.crop and edit.crop._asdict()
    return recipe


def recipe_text(edit: Edit, path: Path) -> str:
    """What to write to a recipe file at `path`."""
    return json.dumps(to_recipe(edit, path.absolute().parent), indent=2) + "\n"


def from_recipe(recipe: object, folder: Path, may_run: Callable[[Path], bool]) -> Edit:
    """The edit in parsed JSON. A kernel is code, so `may_run` must allow each `.cl` file named."""
    if not isinstance(recipe, dict) or "version" not in recipe:
        raise UsageError('a recipe is a JSON object with "version": 1')
    version = recipe["version"]
    if isinstance(version, bool) or not isinstance(version, int | float) or not version >= 1:
        raise UsageError(f"version {shown(version)} is not a recipe version; use 1 or 2, with no quotes")
    if version not in range(1, NEWEST_VERSION + 1):
        raise UsageError(
            f"version {shown(version)} is newer than this clview reads ({NEWEST_VERSION}); upgrade clview"
        )
    check_keys(recipe, ("version", *EDIT_KEYS), "the recipe")
    options = {key: value for key, value in recipe.items() if key != "version"}
    if isinstance(entries := options.get("filters", []), list):
        limits.FILTERS.check(len(entries), "the filter chain")
        options["filters"] = [_step(entry, folder, may_run) for entry in entries]
    else:
        raise UsageError(f"filters must be a list, not {shown(entries)}")
    if isinstance(profile := options.get("colour_space"), str) and is_profile_path(profile):
        options["colour_space"] = profile if profile.startswith("~") else folder / profile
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
    for code in step.foreign_code:
        if not may_run(code):
            raise UsageError(f"it would run the kernel {code}; read that, then allow it with --trust-kernels")
    return step


def _is_new(step: FilterStep) -> bool:
    return step.needs_version_2 or catalog.is_later_built_in(step.name)


def _entry(step: FilterStep, folder: Path | None) -> dict[str, Any]:
    params = {key: _portable(value, folder) for key, value in step.settings}
    return {"name": _portable(step.name, folder), "params": params, "enabled": step.enabled}


def _portable(value: Any, folder: Path | None) -> Any:
    if isinstance(value, tuple):
        return list(value)
    # Only a path is absolute: choices, sizes and kernels' names never are.
    if folder is None or not isinstance(value, str) or not Path(value).is_absolute():
        return value
    try:
        return Path(os.path.relpath(value, folder)).as_posix()
    except ValueError:  # On another Windows drive.
        return value
