"""A comparison's panel section, overlay and signs."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePath

from slimgui import imgui

from viewer.app.compare.metrics import Metrics, Reading
from viewer.app.compare.pair import Comparison, Mode
from viewer.app.ui import theme
from viewer.app.ui.widgets import Ui, shortened, tag
from viewer.base.geometry import Rect
from viewer.pipeline.measuring.fidelity import PlaneError

_ALONE: dict[str, Mode] = {"off": "off", "before": "before", "split": "split", "diff": "difference"}
_IN_TURN: dict[str, Mode] = {"side by side": "side", "flicker": "flicker"}


def section(ui: Ui) -> None:
    comparison, look = ui.workspace.get(Comparison), ui.pane.look
    ui.label("Show", "Beside the unfiltered picture, a second file or a held edit   (b, S, X, V, F)")
    ui.segments("compare", _ALONE, comparison.mode, comparison.choose_mode)
    ui.label("")
    ui.segments("compare", _IN_TURN, comparison.mode, comparison.choose_mode)
    if look.comparison == "difference":
        ui.label("Gain", "Multiplies the difference")
        flags = imgui.SliderFlags.LOGARITHMIC | imgui.SliderFlags.ALWAYS_CLAMP
        if gain := ui.slider("##gain", look.difference_gain, (1, 1000), "%.0f×", flags):
            ui.look(difference_gain=gain)
    ui.label("With", "Another picture or clip, or this picture with the edit as it is now")
    ui.key_buttons({"A file...": "C", "This edit": "Q"}, on=["Q"] * bool(ui.pane.compared_edit))
    if second := comparison.second:
        ui.label("Second")
        if ui.button("Close##second"):
            ui.later(comparison.stop)
        imgui.same_line()
        ui.text(_names(ui)[0], width=ui.share(1))
        if second.opened.clip:
            _offset(ui, comparison)
        imgui.push_text_wrap_pos(0)
        for note in comparison.notes:
            ui.text(note[0].upper() + note[1:] if note.startswith(("the ", "an ")) else note, theme.WARNING)
        imgui.pop_text_wrap_pos()


def _offset(ui: Ui, comparison: Comparison) -> None:
    ui.label("Offset", "The second clip is read this many frames later than the first   ({, })")
    imgui.set_next_item_width(-2 * (ui.row + ui.gap))
    is_changed, offset = imgui.drag_int("##offset", comparison.offset, 0.1, format="%+d frames")
    if is_changed:
        ui.later(comparison.nudge, offset - comparison.offset)
    for label, key in (("-##offset", "{"), ("+##offset", "}")):
        imgui.same_line()
        ui.key_button(label, key, ui.row)


def overlay(ui: Ui) -> None:
    mode, viewport = ui.workspace.get(Comparison).mode, ui.regions.viewport
    compared, own = _names(ui)
    if mode == "split":
        x, y = _split(ui)
        tag(ui, _fitted(ui, compared), (x - ui.px(20), y), (1, 0.5))
        tag(ui, _fitted(ui, own), (x + ui.px(20), y), (0, 0.5))
    elif mode == "side":
        for pane, name in zip(ui.workspace.panes, (own, compared), strict=False):
            tag(ui, _fitted(ui, name), (pane.viewport.centre[0], viewport.height - ui.margin), (0.5, 1))
        ui.fill(
            Rect(ui.pane.viewport.right - ui.px(1), 0, ui.px(2), viewport.height), theme.packed(theme.PANEL)
        )
    elif mode == "flicker":
        name = compared if ui.pane.look.split else own
        tag(ui, _fitted(ui, name), (viewport.width / 2, viewport.height - ui.margin), (0.5, 1))


def _names(ui: Ui) -> tuple[str, str]:
    """Of the compared picture, and of the pane's own."""
    pane, second = ui.pane, ui.workspace.get(Comparison).second
    if second and pane.document:
        names = [second.opened.name, pane.document.name]
        short = [PurePath(name).name for name in names]
        compared, own = names if short[0] == short[1] else short
        return compared + ", held edit" * bool(pane.compared_edit), own
    if pane.compared_edit:
        return "Held edit", "Present edit"
    return ("Compared", "Result") if pane.compared else ("Before", "After")


def _fitted(ui: Ui, name: str) -> str:
    return shortened(ui.fonts.plain(name), ui.regions.viewport.width / 3)


def _split(ui: Ui) -> tuple[int, int]:
    """Draws the split's line and handle. Returns the handle's place."""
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
    return x, y


def signs(ui: Ui) -> Iterator[str]:
    pane, comparison = ui.pane, ui.workspace.get(Comparison)
    if pane.document is None:
        return
    if comparison.mode == "before":
        yield "The compared picture" if pane.compared or pane.compared_edit else "Before the filters"
    elif comparison.mode == "difference":
        yield f"Difference × {pane.look.difference_gain:g}"
    if comparison.offset:
        yield f"Offset {comparison.offset:+d}"
    if comparison.second and comparison.frame is None:
        yield (comparison.match and comparison.match.problem) or "Finding the second clip's frame..."
    elif pane.document.plane and comparison.frame and not comparison.frame.yuv:
        yield f"The compared picture has no plane {pane.document.plane}, and is shown whole"
    if reading := ui.workspace.get(Metrics).reading:
        yield reading if isinstance(reading, str) else "\n".join(_figures(reading))


def _figures(reading: Reading) -> Iterator[str]:
    whole = sum(reading.score.values(), PlaneError())
    yield f"PSNR {whole.psnr_db:.2f} dB, largest error {whole.largest:.5g}" if whole.largest else "Identical"
    if whole.largest:
        for plane, error in reading.score.items():
            ssim = "" if error.ssim is None else f"   SSIM {error.ssim:.4f}"
            yield f"{plane.upper()}   {error.psnr_db:.2f} dB{ssim}"
    yield reading.subject[0].upper() + reading.subject[1:]
