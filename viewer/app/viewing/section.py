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
    _levels(ui)


def signs(ui: Ui) -> Iterator[str]:
    look, document = ui.pane.look, ui.pane.document
    if look.channel:
        yield f"{_CHANNEL_NAMES[look.channel]} alone"
    if document and document.plane:
        yield f"{document.plane} plane alone"
    if look.exposure_stops:
        yield f"Exposure {look.exposure_stops:+g} stops"
    if document and (ends := ui.pane.shown_range) != (0, 1):
        low, high = (end * document.source.format.full_scale for end in ends)
        yield f"{'Range' if look.range else 'Automatic range'} {low:.5g} to {high:.5g}"


def _levels(ui: Ui) -> None:
    look, document, reset_width = ui.pane.look, ui.pane.document, ui.px(40)
    ui.label("Exposure", "On screen only: saved values stay as they are   ( and )")
    imgui.set_next_item_width(-reset_width - ui.gap)
    if (stops := ui.slider("##exposure", look.exposure_stops, (-8, 8), "%+.1f stops")) is not None:
        ui.look(exposure_stops=min(max(round(stops, 2), -actions.MOST_STOPS), actions.MOST_STOPS))
    imgui.same_line()
    if ui.button("0##exposure", reset_width, is_enabled=look.exposure_stops != 0):
        ui.look(exposure_stops=0.0)
    if document is None:
        return

    ui.label(
        "Black, white",
        "The values shown as black and as white, on screen only. Drag, or double-click to type",
    )
    pixel = document.source.format
    low, high = (min(max(end * pixel.full_scale, -1e38), 1e38) for end in ui.pane.shown_range)
    speed = max(abs(high - low), 1e-6 if pixel.is_float else 32) / ui.px(300)
    imgui.set_next_item_width(-reset_width - ui.gap)
    is_changed, ends = imgui.drag_float2(
        "##ends", (low, high), speed, format="%.4g" if pixel.is_float else "%.0f"
    )
    if is_changed and max(map(abs, ends)) <= 1e38:
        ui.look(range=(ends[0] / pixel.full_scale, ends[1] / pixel.full_scale))
    imgui.same_line()
    if ui.button("auto", reset_width, is_on=look.range is None):
        ui.look(range=None)
