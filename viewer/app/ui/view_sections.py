"""The panel's controls for how the picture is read and shown."""

from __future__ import annotations

from functools import partial

from slimgui import imgui

from viewer.app import actions
from viewer.app.ui.widgets import Ui
from viewer.editing.view import Channel, Comparison
from viewer.picture.yuv import MATRICES, PLANES, RANGES, Plane

_COMPARISONS: dict[str, Comparison] = {
    "off": "off",
    "before": "before",
    "split": "split",
    "diff": "difference",
}
_CHANNELS: dict[str, Channel | None] = {"all": None, "R": "R", "G": "G", "B": "B", "A": "A"}
_PLANES: dict[str, Plane | None] = {"all": None, **{plane: plane for plane in PLANES}}


def view(ui: Ui) -> None:
    look, shown = ui.workspace.look, ui.workspace.shown
    ui.label("Zoom", "The wheel zooms at the cursor, and a drag pans")
    ui.key_buttons(
        {"-##zoom": "-", "+##zoom": "+", "Fit": "0", "1:1": "1"}, on=["0"] * (not ui.workspace.view.zoom)
    )
    ui.label("Compare", "With the unfiltered picture, or the one given with --compare   (b, S, X)")
    ui.segments("compare", _COMPARISONS, look.comparison, lambda each: ui.look(comparison=each))
    if look.comparison == "difference":
        ui.label("Gain", "Multiplies the difference")
        flags = imgui.SliderFlags.LOGARITHMIC | imgui.SliderFlags.ALWAYS_CLAMP
        if gain := ui.slider("##gain", look.difference_gain, (1, 1000), "%.0f×", flags):
            ui.look(difference_gain=gain)
    ui.label("Channel", "One channel alone, as grey   (R, G, B, T)")
    ui.segments("channel", _CHANNELS, look.channel, lambda each: ui.look(channel=each))
    _levels(ui)
    ui.key_buttons(
        {"Information": "i", "Kernel faults": "k"}, on=["i"] * shown.information + ["k"] * shown.faults
    )


def yuv(ui: Ui) -> None:
    workspace, document = ui.workspace, ui.workspace.document
    if not (document and document.frame and (content := document.frame.yuv)):
        return
    if ui.section("YUV"):
        ui.label("Matrix", "In place of the one that the file names, or that its size suggests")
        choose = partial(actions.override_colour, workspace, "matrix")
        ui.segments("matrix", {f"BT.{each}": each for each in MATRICES}, content.colour.matrix, choose)
        ui.label("Range", "Limited has black at 16 and white at 235")
        choose = partial(actions.override_colour, workspace, "range")
        ui.segments("range", {each: each for each in RANGES}, content.colour.range, choose)
        ui.label("Plane", "One plane alone, as grey   (Y)")
        ui.segments("plane", _PLANES, document.plane, partial(actions.show_plane, workspace))


def _levels(ui: Ui) -> None:
    look, document, reset_width = ui.workspace.look, ui.workspace.document, ui.px(40)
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
    low, high = (min(max(end * pixel.full_scale, -1e38), 1e38) for end in ui.workspace.shown_range)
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
