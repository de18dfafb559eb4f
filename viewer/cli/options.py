"""From parsed options to the values that they stand for."""

from __future__ import annotations

import glob
import os
from argparse import Namespace
from pathlib import Path
from typing import Any

from viewer.base.errors import UsageError
from viewer.base.values import as_choice, as_integer
from viewer.editing.edit import EDIT_KEYS, Edit
from viewer.editing.recipe import read_recipe
from viewer.engine import inputs
from viewer.filters import catalog
from viewer.media.read_options import READ_KEYS, ReadOptions
from viewer.media.write_options import STRIPS, WriteOptions
from viewer.picture.colormap import mapping_options

_CLEARABLE = tuple(key for key in EDIT_KEYS if getattr(Edit, key) in (None, ()))


def edit_from(options: Namespace) -> Edit:
    given = {key: value for key in EDIT_KEYS if (value := getattr(options, key)) is not None}
    # So that a recipe's can be overridden.
    cleared: dict[str, Any] = {
        key: getattr(Edit, key) for key in _CLEARABLE if given.get(key) in ("none", ["none"])
    }

    def may_run(kernel: Path) -> bool:
        # Filters on the command line replace the recipe's, which then never run.
        return options.trust_kernels or "filters" in given or catalog.is_trusted(kernel)

    edit = read_recipe(Path(options.recipe), may_run) if options.recipe else Edit()
    return edit.replace(**given | cleared)


def reading_from(options: Namespace) -> ReadOptions:
    given = {key: getattr(options, key) for key in READ_KEYS}
    if options.frame is not None:
        given["frame"] = as_integer(options.frame, "--frame")
    return ReadOptions(**given)


def writing_from(options: Namespace) -> WriteOptions:
    quality = None if options.quality is None else as_integer(options.quality, "--quality")
    strip = None if options.strip is None else as_choice(options.strip, STRIPS, "--strip")
    colormap, value_range = mapping_options(options.colormap, options.value_range)
    return WriteOptions(options.force, quality, strip, colormap=colormap, value_range=value_range)


def inputs_from(options: Namespace) -> list[Path | None]:
    """Files, with None for standard input, or for the picture of `--new`."""
    if options.new:
        if options.paths:
            raise UsageError("--new takes the place of an input; give one or the other")
        return [None]
    names = [found for name in options.paths for found in _matches(name)]
    return inputs.expand(None if name == "-" else Path(name) for name in names)


def _matches(name: str) -> list[str]:
    """Windows' shells leave wildcards to the program. Only * and ? are wild there: [ is a plain character."""
    if os.name != "nt":
        return [name]
    drive, rest = os.path.splitdrive(name)
    if "*" not in rest and "?" not in rest:
        return [name]
    return sorted(glob.glob(drive + rest.replace("[", "[[]"))) or [name]  # noqa: PTH207 (it may be absolute)
