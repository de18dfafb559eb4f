"""The panel's controls for how the picture is shown, and signs of what they have changed."""

from __future__ import annotations

from collections.abc import Iterator

from slimgui import imgui

from viewer.app.ui.widgets import Ui
from viewer.app.viewing import actions
from viewer.editing.view import Channel

_CHANNELS: dict[str, Channel | None] = {"all": None, "R": "R", "G": "G", "B": "B", "A": "A"}
_CHANNEL_NAMES = {"R": "Red", "G": "Green", "B": "Blue", "A": "Alpha"}


def view(ui: Ui) -> None:
    look = ui.pane.look
    ui.label("Zoom", "The wheel zooms at the cursor, and a drag pans")
    ui.key_buttons(
        {"-##zoom": "-", "+##zoom": "+", "Fit": "0", "1:1": "1"}, on=["0"] * (not ui.pane.view.zoom)
    )
    ui.label("Channel", "One channel alone, as grey   (R, G, B, T)")
    ui.segments("channel", _CHANNELS, look.channel, lambda each: ui.look(channel=each))
    _exposure(ui)


def signs(ui: Ui) -> Iterator[str]:
    look, document = ui.pane.look, ui.pane.document
    if look.channel:
        yield f"{_CHANNEL_NAMES[look.channel]} alone"
    if document and document.plane:
        yield f"{document.plane} plane alone"
    if look.exposure_stops:
        yield f"Exposure {look.exposure_stops:+g} stops"


def _exposure(ui: Ui) -> None:
    look, reset_width = ui.pane.look, ui.px(40)
    ui.label("Exposure", "On screen only: saved values stay as they are   ( and )")
    imgui.set_next_item_width(-reset_width - ui.gap)
    if (stops := ui.slider("##exposure", look.exposure_stops, (-8, 8), "%+.1f stops")) is not None:
        ui.look(exposure_stops=min(max(round(stops, 2), -actions.MOST_STOPS), actions.MOST_STOPS))
    imgui.same_line()
    if ui.button("0##exposure", reset_width, is_enabled=look.exposure_stops != 0):
        ui.look(exposure_stops=0.0)
