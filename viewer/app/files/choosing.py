"""Asks the user for a file."""

from __future__ import annotations

from collections.abc import Callable, Collection
from pathlib import Path

from viewer.app.workspace import Workspace
from viewer.base import resources
from viewer.media.opening import READABLE_SUFFIXES


def ask_for_file(
    workspace: Workspace,
    title: str,
    choose: Callable[[Path], object],
    suffixes: Collection[str] = READABLE_SUFFIXES,
) -> None:
    """Open the file dialog in the picture's folder. A bare window has no dialog."""
    if not workspace.settings.bare:
        from viewer.app.files.dialog import FileDialog

        path = workspace.pane.document.path if workspace.pane.document else None
        folder = path.parent if path and path != resources.SAMPLE else Path()
        workspace.shown.dialog = FileDialog(workspace.shown, title, folder, suffixes, choose)
