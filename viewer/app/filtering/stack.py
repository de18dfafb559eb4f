"""The panel's list of filters."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from slimgui import imgui

from viewer.app.filtering import actions
from viewer.app.filtering.parameters import parameter_widget
from viewer.app.pane.pane import Pane
from viewer.app.tone import adjusting
from viewer.app.tone.curve_editor import curve_editor
from viewer.app.ui import theme
from viewer.app.ui.widgets import Ui, shortened
from viewer.base.errors import ViewerError
from viewer.filters import catalog
from viewer.filters.declaration import Declaration
from viewer.filters.parameter import Parameter
from viewer.filters.step import FilterStep

_HEADINGS = ("Tone", "Detail", "Colour", "Blur", "Shape", "Combine")
_MENU_COLUMNS, _MENU_COLUMN_PT = 3, 90


@dataclass
class _Catalog:
    """What has been read from disk, so that no frame need read it again."""

    menu: dict[str, list[str]] = field(default_factory=dict)
    """The filters' names under each heading."""
    declarations: dict[object, tuple[int, Declaration | None]] = field(default_factory=dict)


def filter_stack(ui: Ui) -> None:
    for index, step in enumerate(ui.edit.filters):
        imgui.push_id(index)
        declaration = _declaration(ui, step)
        _heading(ui, index, declaration.help if declaration else "")
        if declaration and step.enabled and index != adjusting.index_in(ui.edit):
            _parameters(ui, index, declaration)
        if index == ui.pane.selected_filter:
            _keep_in_view(ui, (index, step.name))
        imgui.pop_id()
    if ui.button("Add a filter...", -imgui.FLT_MIN):
        ui.state(_Catalog).menu = _by_purpose()
        imgui.open_popup("filters")
    ui.tip("Tab tries each filter in turn, and Enter keeps it")
    if imgui.begin_popup("filters"):
        _menu(ui)
        ui.watch_shape("filters")
        imgui.end_popup()


def _keep_in_view(ui: Ui, selected: object) -> None:
    """Scroll down to a filter that has just been chosen, if its last row is out of sight."""
    is_new, ui.memory.held["selected filter"] = ui.memory.held.get("selected filter") != selected, selected
    if is_new and imgui.get_item_rect_max()[1] > ui.regions.panel.bottom - ui.row:
        imgui.set_scroll_here_y(0.9)
        ui.is_settled = False


def _by_purpose() -> dict[str, list[str]]:
    menu: dict[str, list[str]] = {heading: [] for heading in _HEADINGS}
    for name in sorted(catalog.filter_files()):
        heading = catalog.find_filter(name).menu if catalog.is_built_in(name) else "Your own"
        menu.setdefault(heading, []).append(name)
    return {heading: names for heading, names in menu.items() if names}


def _menu(ui: Ui) -> None:
    for place, (heading, names) in enumerate(ui.state(_Catalog).menu.items()):
        if place % _MENU_COLUMNS:
            imgui.same_line()
        imgui.begin_group()
        ui.text(heading, theme.FAINT)
        for index, name in enumerate(names):
            if imgui.selectable(f"{ui.as_label(name)}##{heading} {index}", size=(ui.px(_MENU_COLUMN_PT), 0))[
                0
            ]:
                ui.later(actions.add_filter, ui.workspace, name)
            if imgui.is_item_hovered() and (declaration := _declaration(ui, FilterStep(name))):
                ui.tip(declaration.help)
        imgui.dummy((0, ui.gap))
        imgui.end_group()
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


def _parameters(ui: Ui, index: int, declaration: Declaration) -> None:
    if not (declaration.is_built_in and ui.edit.filters[index].name == "curves"):
        for parameter in declaration.parameters:
            _parameter(ui, index, parameter)
    elif index == _edited_curves(ui):
        by_name, gesture = {each.name: each for each in declaration.parameters}, ui.memory.gesture
        curve_editor(ui, index, lambda name, value: _set_value(ui.pane, index, by_name[name], gesture, value))


def _edited_curves(ui: Ui) -> int:
    """One `curves` step at a time has the editor: the selected step, or else the last."""
    indices = [index for index, step in enumerate(ui.edit.filters) if step.name == "curves" and step.enabled]
    return ui.pane.selected_filter if ui.pane.selected_filter in indices else indices[-1]


def _parameter(ui: Ui, index: int, parameter: Parameter) -> None:
    if (value := ui.edit.filters[index].params.get(parameter.name, parameter.default)) is None:
        value = actions.starting_value(parameter)
    ui.label(parameter.name, f"{parameter.name}: {parameter.describe()}. {parameter.help}")
    set_value = partial(_set_value, ui.pane, index, parameter, ui.memory.gesture)
    if actions.takes_file(parameter) and not isinstance(value, tuple):
        name = shortened(ui.as_label(Path(str(value)).name), ui.share(1) - ui.px(12))
        if ui.button(f"{name}###{parameter.name}", -imgui.FLT_MIN):
            ui.later(actions.ask_for_value, ui.workspace, parameter, set_value)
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
    settings = (each for each in step.settings if each[0] == "kernel" or each[0].startswith("@"))
    known, key = ui.state(_Catalog).declarations, (step.name, *settings)
    read_at, declaration = known.get(key, (None, None))
    if read_at != ui.pane.loader.version:
        with contextlib.suppress(ViewerError):
            declaration = step.declaration()
        known[key] = ui.pane.loader.version, declaration
    return declaration
