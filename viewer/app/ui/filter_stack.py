"""The panel's list of filters."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from slimgui import imgui

from viewer.app.ui import theme
from viewer.app.ui.dialog import Dialog
from viewer.app.ui.parameters import parameter_widget
from viewer.app.ui.widgets import Ui, shortened
from viewer.app.workspace import Workspace
from viewer.base.errors import ViewerError
from viewer.filters import catalog
from viewer.filters.declaration import Declaration
from viewer.filters.parameter import Parameter, Value
from viewer.filters.step import FilterStep


class FilterStack:
    def __init__(self, workspace: Workspace, dialog: Dialog) -> None:
        self._workspace = workspace
        self._dialog = dialog
        self._declarations: dict[tuple[str, Value | None], tuple[int, Declaration | None]] = {}
        self._known: list[str] = []

    def show(self, ui: Ui) -> None:
        for index, step in enumerate(ui.edit.filters):
            imgui.push_id(index)
            declaration = self._declaration(step)
            self._heading(ui, index, declaration.help if declaration else "")
            for parameter in declaration.parameters if declaration and step.enabled else ():
                self._parameter(ui, index, parameter)
            imgui.pop_id()
        if ui.button("Add a filter...", -imgui.FLT_MIN):
            self._known = list(catalog.filter_files())
            imgui.open_popup("filters")
        ui.tip("Tab tries each filter in turn, and Enter keeps it")
        if imgui.begin_popup("filters"):
            self._menu(ui)
            ui.watch_shape("filters")
            imgui.end_popup()

    def add(self, name: str | Path, given: dict[str, object] | None = None) -> None:
        """On top. A second picture is asked for, and any other value with no default starts at 1."""
        name, values = str(name), dict(given or {})
        for parameter in catalog.find_filter(name).parameters:
            if parameter.default is None and parameter.name not in values:
                if parameter.kind == "picture":
                    self._ask_for_picture(parameter, partial(self._add_with, name, values, parameter.name))
                    return
                values[parameter.name] = _starting_value(parameter)
        self._set([*self._workspace.edit.filters, FilterStep.of({"name": name, "params": values})])
        self._workspace.select_last_filter()

    def _add_with(self, name: str, given: dict[str, object], key: str, path: Path) -> None:
        self.add(name, given | {key: path})

    def _menu(self, ui: Ui) -> None:
        for index, name in enumerate(self._known):
            if imgui.selectable(f"{ui.as_label(name)}##{index}")[0]:
                ui.later(self.add, name)
            if imgui.is_item_hovered() and (declaration := self._declaration(FilterStep(name))):
                ui.tip(declaration.help)
        imgui.separator()
        if imgui.selectable("A kernel file...")[0]:
            ui.workspace.shown.dialog = "kernel"

    def _heading(self, ui: Ui, index: int, help_text: str) -> None:
        steps = ui.edit.filters
        step = steps[index]
        is_changed, enabled = imgui.checkbox("##enabled", step.enabled)
        ui.tip("On or off")
        if is_changed:
            ui.later(self._replace, index, replace(step, enabled=enabled))
        imgui.same_line()
        width = max(imgui.get_content_region_avail()[0] - 3 * (ui.row + ui.gap), 1)
        imgui.push_style_var(imgui.StyleVar.BUTTON_TEXT_ALIGN, (0, 0.5))
        imgui.push_style_color(imgui.Col.TEXT, theme.ACCENT if index == ui.workspace.slot else theme.TEXT)
        if ui.button(f"{shortened(ui.as_label(step.label), width - ui.px(12))}###name", width):
            ui.later(setattr, ui.workspace, "slot", index)
        imgui.pop_style_color()
        imgui.pop_style_var()
        ui.tip(f"{help_text}\nTab, Up and Down act on the filter whose name is blue.".strip())
        for name, way, target in (("earlier", imgui.Dir.UP, index - 1), ("later", imgui.Dir.DOWN, index + 1)):
            imgui.same_line()
            imgui.begin_disabled(not 0 <= target < len(steps))
            if imgui.arrow_button(name, way):
                ui.later(self._swap, index, target)
            imgui.end_disabled()
            ui.tip(f"Run it {name}")
        imgui.same_line()
        if ui.button("×", ui.row):
            ui.later(self._set, steps[:index] + steps[index + 1 :])
            ui.later(ui.workspace.select_last_filter)
        ui.tip("Remove it")

    def _parameter(self, ui: Ui, index: int, parameter: Parameter) -> None:
        if (value := ui.edit.filters[index].params.get(parameter.name, parameter.default)) is None:
            value = _starting_value(parameter)
        ui.label(parameter.name, f"{parameter.name}: {parameter.describe()}. {parameter.help}")
        if parameter.kind == "picture":
            name = shortened(ui.as_label(Path(str(value)).name), ui.share(1) - ui.px(12))
            if ui.button(f"{name}###{parameter.name}", -imgui.FLT_MIN):
                ui.later(self._ask_for_picture, parameter, partial(self._set_value, index, parameter, None))
        elif (new := parameter_widget(ui, parameter, value)) is not None:
            ui.later(self._set_value, index, parameter, ui.memory.gesture, new)

    def _ask_for_picture(self, parameter: Parameter, choose: Callable[[Path], object]) -> None:
        self._dialog.open(f"Choose the second picture ({parameter.name})", "picture", choose)

    def _set_value(self, index: int, parameter: Parameter, gesture: object, value: object) -> None:
        for step in self._workspace.edit.filters[index : index + 1]:
            self._replace(index, step.with_value(parameter.name, parameter.checked(value)), gesture)

    def _replace(self, index: int, step: FilterStep, gesture: object = None) -> None:
        steps = self._workspace.edit.filters
        self._set([*steps[:index], step, *steps[index + 1 :]], gesture)
        self._workspace.slot = index

    def _swap(self, index: int, target: int) -> None:
        steps = list(self._workspace.edit.filters)
        steps[index], steps[target] = steps[target], steps[index]
        self._set(steps)
        self._workspace.slot = target

    def _set(self, steps: Sequence[FilterStep], gesture: object = None) -> None:
        self._workspace.apply(self._workspace.edit.replace(filters=steps), gesture)

    def _declaration(self, step: FilterStep) -> Declaration | None:
        """A user's file is read again only after a reload. While it is broken, its sliders stay."""
        key, version = (step.name, step.params.get("kernel")), self._workspace.stages_version
        read_at, declaration = self._declarations.get(key, (None, None))
        if read_at != version:
            with contextlib.suppress(ViewerError):
                declaration = step.declaration()
            self._declarations[key] = version, declaration
        return declaration


def _starting_value(parameter: Parameter) -> Value:
    if parameter.kind == "list":
        return (float(parameter.nearest(1)),) * (parameter.length or 1)
    return parameter.nearest(1) if parameter.is_number else next(iter(parameter.choices), "")
