"""Changes the settings of a user's kernel while it runs."""

from __future__ import annotations

import contextlib
from dataclasses import replace

from viewer.app.filtering.actions import starting_value
from viewer.app.pane.pane import Pane
from viewer.base.errors import ViewerError
from viewer.base.values import as_size
from viewer.filters import catalog
from viewer.filters.step import FilterStep


def chosen_index(pane: Pane) -> int | None:
    """In the edit's filters: the user's kernel under the keys, or else the last."""
    steps = pane.edit.filters
    indices = [
        index for index, step in enumerate(steps) if step.enabled and not catalog.is_built_in(step.name)
    ]
    return pane.selected_filter if pane.selected_filter in indices else indices[-1] if indices else None


def change_setting(pane: Pane, index: int, key: str, text: str) -> None:
    """A refused setting is kept, with its error on show: mending a kernel may take two settings."""
    steps = list(pane.edit.filters)
    text = str(as_size(text, key)) if key == "output" and text.strip() else text
    steps[index] = steps[index].with_setting(key, text)
    with contextlib.suppress(ViewerError):
        steps[index] = _with_every_value(steps[index])
    pane.apply(pane.edit.replace(filters=steps))


def _with_every_value(step: FilterStep) -> FilterStep:
    """A setting can bring parameters in, and take others away."""
    declaration, old = step.declaration(), step.params
    kept = {"kernel", "output", *(parameter.name for parameter in declaration.overrides)}
    values = {key: value for key, value in old.items() if key in kept or key.startswith("@")}
    for parameter in declaration.parameters:
        if (value := parameter.carried_over(old.get(parameter.name))) is None and parameter.kind != "picture":
            value = parameter.example or starting_value(parameter)
        values |= {} if value is None else {parameter.name: value}
    return replace(step, settings=tuple(values.items()))
