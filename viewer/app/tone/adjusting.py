"""The `adjust` filter, which has a section of its own and joins the stack when a control is first moved."""

from __future__ import annotations

from viewer.app.pane.pane import Pane
from viewer.editing.edit import Edit
from viewer.filters import catalog
from viewer.filters.step import FilterStep

NAME = "adjust"


def is_available() -> bool:
    """False where a user's own filter has taken the name."""
    return catalog.is_built_in(NAME)


def index_in(edit: Edit) -> int | None:
    """Where the section's step is in the stack: the first `adjust`, if there is any."""
    found = next((index for index, step in enumerate(edit.filters) if step.name == NAME), None)
    return found if found is not None and is_available() else None


def adjust(pane: Pane, values: dict[str, float], gesture: object = None) -> None:
    """A new step goes first in the stack, and leaves Tab, Up and Down to the filter that had them."""
    steps, index = list(pane.edit.filters), index_in(pane.edit)
    old = {} if index is None else steps.pop(index).params
    steps.insert(index or 0, FilterStep.of({"name": NAME, "params": old | values}))
    pane.apply(pane.edit.replace(filters=steps), gesture)
    pane.selected_filter += index is None


def remove(pane: Pane) -> None:
    if (index := index_in(pane.edit)) is not None:
        steps = pane.edit.filters
        pane.selected_filter -= pane.selected_filter > index
        pane.apply(pane.edit.replace(filters=steps[:index] + steps[index + 1 :]))
