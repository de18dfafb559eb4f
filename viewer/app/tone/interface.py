"""The Adjust section, the picker's spot, and the signs of the picker and of clipping."""

from __future__ import annotations

from collections.abc import Iterator

from slimgui import imgui

from viewer.app.tone import adjusting
from viewer.app.tone.picker import WhiteBalance
from viewer.app.ui import theme
from viewer.app.ui.widgets import Ui
from viewer.filters import catalog


def section(ui: Ui) -> None:
    index = adjusting.index_in(ui.edit)
    values = {} if index is None else ui.edit.filters[index].params
    for parameter in catalog.find_filter(adjusting.NAME).parameters:
        name, value, most = parameter.name, values.get(parameter.name, 0), parameter.maximum or 1
        assert isinstance(value, int | float)
        ui.label(name.capitalize(), f"{parameter.help} A right click resets it.")
        new = ui.slider(f"##adjust {name}", value, (-most, most), "%+.2f" if value else "%.2f", default=0)
        if new is not None and (new := parameter.nearest(round(new, 2)) + 0.0) != value:
            ui.later(adjusting.adjust, ui.pane, {name: new}, ui.memory.gesture)
    width = ui.share(3)
    ui.key_button("Pick grey", "w", width, is_on=ui.tool_name == WhiteBalance.name)
    imgui.same_line()
    ui.key_button("Clipping", "!", width, is_on=ui.pane.look.shows_clipping)
    imgui.same_line()
    if ui.button("Reset##adjust", width, is_enabled=index is not None):
        ui.later(adjusting.remove, ui.pane)


def overlay(ui: Ui) -> None:
    if isinstance(tool := ui.pane.tool, WhiteBalance):
        for colour, width_pt in ((theme.BLACK, 3), (theme.WHITE, 1.5)):
            imgui.get_background_draw_list().add_circle(
                tool.spot, ui.px(8), theme.packed(colour), thickness=width_pt * ui.scale
            )


def signs(ui: Ui) -> Iterator[str]:
    if ui.tool_name == WhiteBalance.name:
        yield "Click something that should be grey or white, or use the arrows and Enter"
    if ui.pane.look.shows_clipping:
        yield "Clipping: red is at white, blue is at black"
