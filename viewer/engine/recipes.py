"""Writes recipes."""

from __future__ import annotations

from pathlib import Path

from viewer.editing.edit import Edit
from viewer.editing.recipe import recipe_text
from viewer.media.files import atomic_write


def write_recipe(path: Path, edit: Edit, *, force: bool) -> None:
    with atomic_write(path, force=force) as partial:
        partial.write_text(recipe_text(edit, path), "utf-8")
