"""Writes recipes."""

from __future__ import annotations

from pathlib import Path

from viewer.media.files import atomic_write
from viewer.model.edit import Edit
from viewer.model.recipe import recipe_text


def write_recipe(path: Path, edit: Edit, *, force: bool) -> None:
    with atomic_write(path, force=force) as partial:
        partial.write_text(recipe_text(edit, path), "utf-8")
