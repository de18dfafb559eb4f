"""Reads the open file again with other options. Its edit, its view and its frame stay."""

from __future__ import annotations

from dataclasses import replace

from viewer.app.files.navigation import Files
from viewer.app.files.raw_guess import guessed
from viewer.app.pane.document import FileHistory
from viewer.app.workspace import Workspace
from viewer.base.errors import FileError, UsageError
from viewer.engine.loading import Load, stamp_of
from viewer.media.read_options import ReadOptions
from viewer.media.video.raw_format import RawFormat


def guessing_raw(load: Load, options: ReadOptions) -> Load:
    """`load`; or, for a raw file whose format is in doubt, a guess that the user can correct in the panel."""
    try:
        load.result()
    except FileError as error:  # Without a guess, whoever shows the file reports this.
        if guess := guessed(error, options):
            return Load(load.path, guess)
    return load


def raw_format(workspace: Workspace) -> RawFormat | None:
    """The format last asked for, which may still be loading. None unless a raw file is open."""
    document = workspace.pane.document
    clip = document and document.opened and document.opened.clip
    if not (document and clip and clip.raw_format and clip.can_seek and document.path):
        return None
    asked = document.history.options.raw if isinstance(document.history, FileHistory) else None
    return RawFormat.parse(asked) if asked else clip.raw_format


def file_bytes(workspace: Workspace) -> int:
    document = workspace.pane.document
    stamp = document and document.path and stamp_of(document.path)
    return stamp[1] if stamp else 0


def set_raw(workspace: Workspace, text: str) -> None:
    """Show the file as `text`, a value of `--raw`, even if its length is not a whole number of frames."""
    try:
        format = RawFormat.parse(text).within(file_bytes(workspace))
    except UsageError as error:
        workspace.pane.messages.say(str(error))
        return
    _read_again(workspace, raw=str(format))


def change_raw(workspace: Workspace, format: RawFormat) -> None:
    """As `set_raw`, but padding that no longer suits the size or the layout is dropped."""
    format = replace(format, rows=format.rows if (format.rows or 0) > format.size.height else None)
    try:
        RawFormat.parse(str(format))
    except UsageError:
        format = replace(format, strides_bytes=())
    set_raw(workspace, str(format))


def set_deinterlace(workspace: Workspace, is_on: bool) -> None:
    _read_again(workspace, deinterlace=is_on)


def _read_again(workspace: Workspace, **options: str | bool) -> None:
    if (document := workspace.pane.document) and isinstance(history := document.history, FileHistory):
        # A raw file read another way may have fewer frames, so the player finds the frame again.
        history.options = replace(history.options, frame=None, **options)  # type: ignore[arg-type]
        workspace.get(Files).reload()
