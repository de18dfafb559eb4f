"""A comparison's panel section, overlay and signs."""

from __future__ import annotations

from collections.abc import Iterator

from slimgui import imgui

from viewer.app.measure.inspector import Inspector
from viewer.app.ui import theme
from viewer.app.ui.widgets import Ui, tag
from viewer.base.geometry import Rect
from viewer.editing.view import Comparison

_COMPARISONS: dict[str, Comparison] = {
    "off": "off",
    "before": "before",
    "split": "split",
    "diff": "difference",
}


def section(ui: Ui) -> None:
    look = ui.pane.look
    ui.label("Compare", "With the unfiltered picture, or the one given with --compare   (b, S, X)")
    ui.segments("compare", _COMPARISONS, look.comparison, lambda each: ui.look(comparison=each))
    if look.comparison == "difference":
        ui.label("Gain", "Multiplies the difference")
        flags = imgui.SliderFlags.LOGARITHMIC | imgui.SliderFlags.ALWAYS_CLAMP
        if gain := ui.slider("##gain", look.difference_gain, (1, 1000), "%.0f×", flags):
            ui.look(difference_gain=gain)


def overlay(ui: Ui) -> None:
    if ui.pane.look.comparison != "split":
        return
    viewport, canvas = ui.regions.viewport, imgui.get_background_draw_list()
    x, y = round(ui.pane.look.split * viewport.width), viewport.height // 2
    line = Rect(x - ui.px(1), 0, ui.px(2), viewport.height)
    ui.fill(line.grown(ui.px(1)), theme.packed(theme.BLACK, 0.4))
    ui.fill(line, theme.packed(theme.WHITE))
    canvas.add_circle_filled((x, y), ui.px(13), theme.packed(theme.WHITE))
    for way in (-1, 1):
        base = x + way * ui.px(2)
        corners = (base, y - way * ui.px(5)), (x + way * ui.px(9), y), (base, y + way * ui.px(5))
        canvas.add_triangle_filled(*corners, theme.packed(theme.PANEL))
    names = ("Compared", "Result") if ui.pane.compared else ("Before", "After")
    tag(ui, names[0], (x - ui.px(20), y), (1, 0.5))
    tag(ui, names[1], (x + ui.px(20), y), (0, 0.5))


def signs(ui: Ui) -> Iterator[str]:
    inspector = ui.workspace.get(Inspector)
    pane, look, document = ui.pane, ui.pane.look, ui.pane.document
    if document is None:
        return
    pixel = document.source.format
    if look.comparison == "before":
        yield "The compared picture" if pane.compared else "Before the filters"
    elif look.comparison == "difference":
        yield f"Difference × {look.difference_gain:g}"
    if inspector.is_comparing and (found := inspector.difference.answer):
        largest = f"{found.largest * pixel.full_scale:.5g}"
        yield f"PSNR {found.psnr_db:.2f} dB, largest error {largest}" if found.largest else "Identical"
    elif inspector.is_comparing and (inspector.difference.problem or inspector.difference.is_pending):
        yield inspector.difference.problem or "Measuring..."
