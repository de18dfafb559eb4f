"""Changes to the filter stack, and their keys."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

from viewer.app.files.choosing import ask_for_file
from viewer.app.input.binding import Binding, following
from viewer.app.pane.pane import Pane
from viewer.app.workspace import Workspace
from viewer.base.errors import ViewerError
from viewer.filters import catalog
from viewer.filters.parameter import Parameter, Value
from viewer.filters.step import FilterStep


def ready_filters() -> dict[str, FilterStep]:
    """Each known filter that needs no value from the user, at its defaults."""
    steps = {}
    for name in catalog.filter_files():
        with contextlib.suppress(ViewerError):
            steps[name] = FilterStep.of({"name": name})
    return steps


def next_filter(pane: Pane, direction: int) -> None:
    steps, slot, ready = list(pane.edit.filters), pane.selected_filter, ready_filters()
    # Leaving a gap in the middle of the stack would put another filter under the keys.
    names: list[str | None] = [*ready] if slot < len(steps) - 1 else [None, *ready]
    current = steps[slot].name if slot < len(steps) else None
    if direction < 0 and not (current and catalog.is_later_built_in(current)):
        # Going back past the start lands where it did in the first release, for the sake of key scripts.
        names = [name for name in names if not (name and catalog.is_later_built_in(name))]
    name = following(names, current if current in names else names[0], direction)
    steps[slot : slot + 1] = [ready[name]] if name else []
    pane.apply(pane.edit.replace(filters=steps))


def step_main_parameter(pane: Pane, direction: int) -> None:
    steps, slot = list(pane.edit.filters), pane.selected_filter
    if slot < len(steps) and (parameter := steps[slot].declaration().main_parameter):
        value = steps[slot].params.get(parameter.name)
        if isinstance(value, int | float):
            steps[slot] = steps[slot].with_value(parameter.name, parameter.stepped(value, direction))
            pane.apply(pane.edit.replace(filters=steps))


def keep_filter(pane: Pane) -> None:
    pane.selected_filter = len(pane.edit.filters)


def remove_last_filter(pane: Pane) -> None:
    pane.apply(pane.edit.replace(filters=pane.edit.filters[:-1]))
    pane.select_last_filter()


def add_filter(workspace: Workspace, name: str | Path, given: dict[str, object] | None = None) -> None:
    """Add a filter on top. A file that it needs is asked for; any other value with no default starts at 1."""
    pane, values = workspace.pane, dict(given or {})

    def add_with(key: str, path: Path) -> None:
        add_filter(workspace, name, values | {key: path})

    for parameter in catalog.find_filter(str(name)).parameters:
        if parameter.default is None and parameter.name not in values:
            if takes_file(parameter):
                ask_for_value(workspace, parameter, partial(add_with, parameter.name))
                return
            values[parameter.name] = starting_value(parameter)
    step = FilterStep.of({"name": str(name), "params": values})
    pane.apply(pane.edit.replace(filters=[*pane.edit.filters, step]))
    pane.select_last_filter()


def has_users_kernel(pane: Pane) -> bool:
    return not all(catalog.is_built_in(step.name) for step in pane.edit.filters)


def ask_for_kernel(workspace: Workspace) -> None:
    ask_for_file(workspace, "Add a kernel file as a filter", partial(add_filter, workspace), (".cl",))


def takes_file(parameter: Parameter) -> bool:
    return parameter.kind == "picture" or "cube" in parameter.flags


def ask_for_value(workspace: Workspace, parameter: Parameter, choose: Callable[[Path], object]) -> None:
    if "cube" in parameter.flags:
        ask_for_file(workspace, "Choose a lookup table", choose, (".cube",))
    else:
        ask_for_file(workspace, f"Choose the second picture ({parameter.name})", choose)


def starting_value(parameter: Parameter) -> Value:
    if parameter.kind == "list":
        return (float(parameter.nearest(1)),) * (parameter.length or 1)
    return parameter.nearest(1) if parameter.is_number else next(iter(parameter.choices), "")


BINDINGS = [
    Binding("Tab", "next filter", lambda w: next_filter(w.pane, 1), repeats=True),
    Binding("shift+Tab", "previous filter", lambda w: next_filter(w.pane, -1), repeats=True),
    Binding(
        "Up", "raise the filter's main parameter", lambda w: step_main_parameter(w.pane, 1), repeats=True
    ),
    Binding(
        "Down",
        "lower the filter's main parameter",
        lambda w: step_main_parameter(w.pane, -1),
        repeats=True,
    ),
    Binding("Enter", "keep the filter and start another on top", lambda w: keep_filter(w.pane)),
    Binding("Backspace", "remove the last filter", lambda w: remove_last_filter(w.pane)),
    Binding("K", "add a kernel file", ask_for_kernel),
]
