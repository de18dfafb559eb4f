"""The window's title."""

from __future__ import annotations

from viewer.app.workspace import Workspace
from viewer.base.errors import printable
from viewer.filters.step import FilterStep


def title_of(workspace: Workspace) -> str:
    if workspace.document is None:
        return f"clview | {workspace.bridge.backend}"
    edit = workspace.edit
    filters = " + ".join(map(_summary, edit.active_filters)) or "no filter"
    angle = f"{round(edit.rotate, 2) + 0.0:g}°"
    return printable(f"{workspace.document.name} | {angle} | {filters} | {workspace.bridge.backend} | clview")


def _summary(step: FilterStep) -> str:
    numbers = [f"{value:g}" for _, value in step.settings if isinstance(value, int | float)]
    return " ".join([step.label, *numbers[:1]])
