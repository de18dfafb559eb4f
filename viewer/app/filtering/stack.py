"""The panel's list of filters."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from slimgui import imgui

from viewer.app.files.choosing import ask_for_file
from viewer.app.filtering import actions
from viewer.app.filtering.parameters import parameter_widget
from viewer.app.pane.pane import Pane
from viewer.app.ui import theme
from viewer.app.ui.widgets import Ui, shortened
from viewer.base.errors import ViewerError
from viewer.filters import catalog
from viewer.filters.declaration import Declaration
from viewer.filters.parameter import Parameter, Value
from viewer.filters.step import FilterStep


@dataclass
class _Catalog:
    """What has been read from disk, so that no frame need read it again."""

    names: list[str] = field(default_factory=list)
    declarations: dict[tuple[str, Value | None], tuple[int, Declaration | None]] = field(default_factory=dict)


def filter_stack(ui: Ui) -> None:
    for index, step in enumerate(ui.edit.filters):
        imgui.push_id(index)
        declaration = _declaration(ui, step)
        _heading(ui, index, declaration.help if declaration else "")
        for parameter in declaration.parameters if declaration and step.enabled else ():
            _parameter(ui, index, parameter)
        imgui.pop_id()
    if ui.button("Add a filter...", -imgui.FLT_MIN):
        ui.state(_Catalog).names = list(catalog.filter_files())
        imgui.open_popup("filters")
    ui.tip("Tab tries each filter in turn, and Enter keeps it")
    if imgui.begin_popup("filters"):
        _menu(ui)
        ui.watch_shape("filters")
        imgui.end_popup()


def _menu(ui: Ui) -> None:
    for index, name in enumerate(ui.state(_Catalog).names):
        if imgui.selectable(f"{ui.as_label(name)}##{index}")[0]:
            ui.later(actions.add_filter, ui.workspace, name)
        if imgui.is_item_hovered() and (declaration := _declaration(ui, FilterStep(name))):
            ui.tip(declaration.help)
    imgui.separator()
    if imgui.selectable("A kernel file...")[0]:
        ui.later(actions.ask_for_kernel, ui.workspace)


def _heading(ui: Ui, index: int, help_text: str) -> None:
    pane, steps = ui.pane, ui.edit.filters
    is_changed, enabled = imgui.checkbox("##enabled", steps[index].enabled)
    ui.tip("On or off")
    if is_changed:
        ui.later(_replace, pane, index, replace(steps[index], enabled=enabled))
    imgui.same_line()
    width = max(imgui.get_content_region_avail()[0] - 3 * (ui.row + ui.gap), 1)
    imgui.push_style_var(imgui.StyleVar.BUTTON_TEXT_ALIGN, (0, 0.5))
    imgui.push_style_color(imgui.Col.TEXT, theme.ACCENT if index == pane.selected_filter else theme.TEXT)
    if ui.button(f"{shortened(ui.as_label(steps[index].label), width - ui.px(12))}###name", width):
        ui.later(setattr, pane, "selected_filter", index)
    imgui.pop_style_color()
    imgui.pop_style_var()
    ui.tip(f"{help_text}\nTab, Up and Down act on the filter whose name is blue.".strip())
    for name, way, target in (("earlier", imgui.Dir.UP, index - 1), ("later", imgui.Dir.DOWN, index + 1)):
        imgui.same_line()
        imgui.begin_disabled(not 0 <= target < len(steps))
        if imgui.arrow_button(name, way):
            ui.later(_swap, pane, index, target)
        imgui.end_disabled()
        ui.tip(f"Run this filter {name}")
    imgui.same_line()
    if ui.button("×", ui.row):
        ui.change(filters=steps[:index] + steps[index + 1 :])
        ui.later(pane.select_last_filter)
    ui.tip("Remove this filter")


def _parameter(ui: Ui, index: int, parameter: Parameter) -> None:
    if (value := ui.edit.filters[index].params.get(parameter.name, parameter.default)) is None:
        value = actions.starting_value(parameter)
    ui.label(parameter.name, f"{parameter.name}: {parameter.describe()}. {parameter.help}")
    set_value = partial(_set_value, ui.pane, index, parameter, ui.memory.gesture)
    if parameter.kind == "picture":
        name = shortened(ui.as_label(Path(str(value)).name), ui.share(1) - ui.px(12))
        if ui.button(f"{name}###{parameter.name}", -imgui.FLT_MIN):
            ui.later(ask_for_file, ui.workspace, actions.picture_prompt(parameter), set_value)
    elif (new := parameter_widget(ui, parameter, value)) is not None:
        ui.later(set_value, new)


def _set_value(pane: Pane, index: int, parameter: Parameter, gesture: object, value: object) -> None:
    for step in pane.edit.filters[index : index + 1]:
        _replace(pane, index, step.with_value(parameter.name, parameter.checked(value)), gesture)


def _replace(pane: Pane, index: int, step: FilterStep, gesture: object = None) -> None:
    steps = pane.edit.filters
    pane.apply(pane.edit.replace(filters=[*steps[:index], step, *steps[index + 1 :]]), gesture)
    pane.selected_filter = index


def _swap(pane: Pane, index: int, target: int) -> None:
    steps = list(pane.edit.filters)
    steps[index], steps[target] = steps[target], steps[index]
    pane.apply(pane.edit.replace(filters=steps))
    pane.selected_filter = target


def _declaration(ui: Ui, step: FilterStep) -> Declaration | None:
    """A user's file is read again only after a reload. While the file is broken, its sliders stay."""
    known, key = ui.state(_Catalog).declarations, (step.name, step.params.get("kernel"))
    read_at, declaration = known.get(key, (None, None))
    if read_at != ui.pane.loader.version:
        with contextlib.suppress(ViewerError):
            declaration = step.declaration()
        known[key] = ui.pane.loader.version, declaration
    return declaration
