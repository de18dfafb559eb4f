"""Where a copy of a file goes, and the command that would make it."""

from __future__ import annotations

import os
from pathlib import Path

from viewer.app.pane.document import Document, FileHistory, Reading
from viewer.app.stacks.view import MergedFrame
from viewer.base import resources
from viewer.editing import screen_edits
from viewer.editing.command import render_command
from viewer.editing.edit import Edit
from viewer.editing.layout import Layout, filtered_size
from viewer.editing.sampling import Sampling
from viewer.media.files import free_name, takes_files
from viewer.media.writing import copy_suffix
from viewer.picture.colour import SRGB


def copy_path(original: Path | None, edit: Edit, reading: Reading) -> Path:
    """Where a copy of one picture goes, in a format that holds it. The name may be taken."""
    edit = screen_edits.made_valid(edit, size := filtered_size(edit, reading.size))
    result = Sampling.for_export(edit, Layout.of(edit, size), reading.format, SRGB)
    return beside(original, copy_suffix(original or Path("picture.png"), result.format, result.grid))


def command_for(original: Path | None, edit: Edit, reading: Reading) -> str:
    if not edit.auto_rotate:  # The crop may have been made for a larger picture.
        edit = screen_edits.made_valid(edit, filtered_size(edit, reading.size))
    output = free_name(copy_path(original, edit, reading))
    return render_command(original, output, edit, reading.options.arguments())


def reading_of(document: Document) -> Reading:
    """For a command. No command makes a projection or a composite, so the file's planes stand in."""
    if isinstance(document.frame, MergedFrame) and isinstance(document.history, FileHistory):
        return document.history.reading
    return document.reading


def beside(original: Path | None, suffix: str) -> Path:
    """Where a copy goes: by the original if that folder takes files, else in the current one."""
    name = (
        f"{os.fsencode(original.stem)[:200].decode(errors='ignore') if original else 'picture'}-edit{suffix}"
    )
    if original and original != resources.SAMPLE and original.is_file() and takes_files(original.parent):
        return original.with_name(name)
    return Path(name).absolute()
