"""Words over the picture: signs of how it is shown, messages, standing problems and offers."""

from __future__ import annotations

from collections.abc import Iterable

from slimgui import imgui

from viewer.app.ui import theme, widgets
from viewer.app.ui.widgets import Ui, tag
from viewer.base.geometry import Rect

HINT = "s  straighten      c  crop      Tab  filter      ctrl+s  save      ctrl+p  find any command"

_PANEL_KEYS = "Panel keys: arrows move, Space presses, Enter types, Escape leaves"
_MESSAGE_S = 4.0
_ERROR_S = 12.0
_MOST_MESSAGES = 4
_MOST_CHARACTERS = 20_000


def signs(ui: Ui, texts: Iterable[str]) -> None:
    """Stacked downwards from the viewport's top right corner."""
    top = ui.margin
    for text in [*texts, *[_PANEL_KEYS] * ui.shown.panel_has_keys]:
        top = (
            tag(ui, text, (ui.regions.viewport.width - ui.margin, top), (1, 0), theme.WARNING).bottom + ui.gap
        )


def messages(ui: Ui) -> None:
    """Stacked upwards from the viewport's lower left corner."""
    pane, viewport = ui.pane, ui.regions.viewport
    bottom = viewport.height - ui.margin
    if pane.messages.problems:
        bottom = _problems(ui, "\n".join(dict.fromkeys(pane.messages.problems.values())), bottom) - ui.gap
    if pane.messages.offer:
        bottom = _offer(ui, pane.messages.offer.text, bottom) - ui.gap
    if pane.document is None:
        tag(ui, "Drop a picture here, or press ctrl+o", viewport.centre, (0.5, 0.5), theme.FAINT)
    elif ui.is_before(ui.memory.hint_until_s):
        bottom = tag(ui, HINT, (viewport.width / 2, bottom), (0.5, 1)).y - ui.gap
    lines = [(note, theme.FAINT) for note in list(pane.messages.notes.values())]
    recent = {message.text: message for message in tuple(pane.messages.recent)}
    for message in sorted(recent.values(), key=lambda each: -each.time_s)[:_MOST_MESSAGES]:
        colour = theme.ERROR if message.is_error else theme.WARNING if message.is_warning else theme.TEXT
        if ui.is_before(message.time_s + (_MESSAGE_S if colour == theme.TEXT else _ERROR_S)):
            lines.append((message.text, colour))
    for text, colour in lines:
        if bottom > ui.row:
            bottom = tag(ui, text[:1000], (ui.margin, bottom), (0, 1), colour).y - ui.gap


def _problems(ui: Ui, text: str, bottom: int) -> int:
    """A fixed-width font keeps a compiler's carets under their columns. Returns the card's top."""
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
            ui.later(lambda: ui.messages.answer_offer(accept=False))
    return bottom - height
