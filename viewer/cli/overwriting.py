"""Keeps a command from writing over a file that it reads, even under `--force`."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from viewer.base.errors import UsageError, printable
from viewer.editing.edit import Edit
from viewer.filters.step import FilterStep

Names = Iterable[Path | str | None]


def check_outputs(outputs: Names, read: Names = ()) -> None:
    """Refuse two `outputs` that are one file, and any that is among the files `read`."""
    taken, read_files = set(), {_identity(name) for name in read if name}
    for name in filter(None, outputs):
        if (identity := _identity(name)) in read_files:
            raise UsageError(
                f"{printable(name)}: this command reads it, so cannot write it; choose another name"
            )
        if identity in taken:
            raise UsageError(f"{printable(name)}: two results cannot share one file; give each its own name")
        taken.add(identity)


def other_than(read: Names, spared: Names) -> list[Path | str]:
    """The files `read`, but for those that may be saved over themselves."""
    identities = {_identity(name) for name in spared if name}
    return [name for name in read if name and _identity(name) not in identities]


def files_of_edit(edit: Edit) -> list[Path]:
    """The kernels, headers, second pictures, tables and profile that `edit` reads."""
    profile = [Path(edit.colour_space)] if edit.colour_space and Path(edit.colour_space).is_absolute() else []
    return [*profile, *(path for step in edit.filters for path in files_of_step(step))]


def files_of_step(step: FilterStep) -> Iterator[Path]:
    yield from (file.path for file in step.declaration().text.files)
    # Among a step's values, only a path is absolute.
    yield from (
        Path(value) for _, value in step.settings if isinstance(value, str) and Path(value).is_absolute()
    )


def _identity(name: Path | str) -> object:
    """The same for every name of one file: through links, and where letter case does not count."""
    with contextlib.suppress(OSError, ValueError):
        if (status := Path(name).stat()).st_ino:
            return status.st_dev, status.st_ino
    return os.path.realpath(name)
