"""Words over the picture: signs of how it is shown, messages, standing problems and offers."""

from __future__ import annotations

from collections.abc import Iterator

from slimgui import imgui

from viewer.app import actions
from viewer.app.tools.inspector import Inspector
from viewer.app.ui import theme, widgets
from viewer.app.ui.widgets import Ui, tag
from viewer.base.geometry import Rect

HINT = "a d  turn      s  straighten      c  crop      Tab  filter      ctrl+s  save      ?  all keys"

_MESSAGE_S = 4.0
_ERROR_S = 12.0
_MOST_MESSAGES = 4
_MOST_CHARACTERS = 20_000
_CHANNEL_NAMES = {"R": "Red", "G": "Green", "B": "Blue", "A": "Alpha"}


def signs(ui: Ui, inspector: Inspector) -> None:
    """All the ways in which the screen differs from what would be saved."""
    top = ui.margin
    for text in _signs(ui, inspector):
        top = (
            tag(ui, text, (ui.regions.viewport.width - ui.margin, top), (1, 0), theme.WARNING).bottom + ui.gap
        )


def notices(ui: Ui, hint_until_s: float) -> None:
    """Stacked upwards from the viewport's lower left corner."""
    workspace, viewport = ui.workspace, ui.regions.viewport
    bottom = viewport.height - ui.margin
    if workspace.problems:
        bottom = _problems(ui, "\n".join(dict.fromkeys(workspace.problems.values())), bottom) - ui.gap
    if workspace.offer:
        bottom = _offer(ui, workspace.offer.text, bottom) - ui.gap
    if workspace.document is None:
        tag(ui, "Drop a picture here, or press ctrl+o", viewport.centre, (0.5, 0.5), theme.FAINT)
    elif ui.now_s < hint_until_s:
        ui.expire_at(hint_until_s)
        bottom = tag(ui, HINT, (viewport.width / 2, bottom), (0.5, 1)).y - ui.gap
    lines = [(note, theme.FAINT) for note in list(workspace.notes.values())]
    recent = {message.text: message for message in tuple(workspace.messages.recent)}
    for message in sorted(recent.values(), key=lambda each: -each.time_s)[:_MOST_MESSAGES]:
        if ui.now_s < (until_s := message.time_s + (_ERROR_S if message.is_error else _MESSAGE_S)):
            ui.expire_at(until_s)
            lines.append((message.text, theme.ERROR if message.is_error else theme.TEXT))
    for text, colour in lines:
        if bottom > ui.row:
            bottom = tag(ui, text[:1000], (ui.margin, bottom), (0, 1), colour).y - ui.gap


def _signs(ui: Ui, inspector: Inspector) -> Iterator[str]:
    workspace, look, document = ui.workspace, ui.workspace.look, ui.workspace.document
    if document is None:
        return
    pixel = document.source.format
    if look.comparison == "before":
        yield "The compared picture" if workspace.compared else "Before the filters"
    elif look.comparison == "difference":
        yield f"Difference × {look.difference_gain:g}"
    if inspector.is_comparing and (found := inspector.difference.answer):
        largest = f"{found.largest * pixel.full_scale:.5g}"
        yield f"PSNR {found.psnr_db:.2f} dB, largest error {largest}" if found.largest else "Identical"
    elif inspector.is_comparing and (inspector.difference.problem or inspector.difference.is_pending):
        yield inspector.difference.problem or "Measuring..."
    if look.channel:
        yield f"{_CHANNEL_NAMES[look.channel]} alone"
    if document.plane:
        yield f"{document.plane} plane alone"
    if look.exposure_stops:
        yield f"Exposure {look.exposure_stops:+g} stops"
    if (ends := workspace.shown_range) != (0, 1):
        low, high = (end * pixel.full_scale for end in ends)
        yield f"{'Range' if look.range else 'Automatic range'} {low:.5g} to {high:.5g}"
    if workspace.shown.faults:
        yield "Marking kernel faults"
    if workspace.shown.has_keys:
        yield "Panel keys: arrows move, Space presses, Enter types, Escape leaves"


def _problems(ui: Ui, text: str, bottom: int) -> int:
    """In a fixed-width font, which keeps a compiler's carets under their columns. Returns the top."""
    viewport, text = ui.regions.viewport, ui.fonts.plain(text[:_MOST_CHARACTERS], lines=True)
    imgui.push_font(ui.fonts.for_code(text), 0)
    wrap = max(viewport.width - 5 * ui.margin, 1)
    width, height = (int(side) + 2 * ui.margin + 1 for side in imgui.calc_text_size(text, wrap_width=wrap))
    height = min(height, viewport.height * 2 // 5)
    with ui.window("problems", Rect(ui.margin, bottom - height, width + ui.margin, height), widgets.CARD):
        imgui.push_text_wrap_pos(ui.margin + wrap)
        imgui.text_colored(theme.ERROR, text)
        imgui.pop_text_wrap_pos()
    imgui.pop_font()
    return bottom - height


def _offer(ui: Ui, text: str, bottom: int) -> int:
    text, wrap = (
        ui.fonts.plain(text, lines=True),
        max(min(ui.regions.viewport.width - 4 * ui.margin, ui.px(560)), 1),
    )
    width, height = map(int, imgui.calc_text_size(text, wrap_width=wrap))
    width, height = max(width, ui.px(210)) + 2 * ui.margin, height + ui.gap + ui.row + 2 * ui.margin + 1
    with ui.window("offer", Rect(ui.margin, bottom - height, width, height), widgets.CARD):
        imgui.push_text_wrap_pos(ui.margin + wrap)
        imgui.text(text)
        imgui.pop_text_wrap_pos()
        ui.key_button("Yes (y)", "y", ui.px(100), is_on=True)
        imgui.same_line()
        if ui.button("No (Escape)", ui.px(100)):
            ui.later(lambda: actions.answer_offer(ui.workspace, accept=False))
    return bottom - height
