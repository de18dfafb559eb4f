"""The filmstrip: a row of thumbnails under the picture, and the buttons for many files."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from slimgui import imgui

from viewer.app.browsing import actions
from viewer.app.browsing.organiser import Organiser
from viewer.app.browsing.thumbnails import Thumbnail, Thumbnails
from viewer.app.files.navigation import Files
from viewer.app.ui import theme
from viewer.app.ui.widgets import Ui, shortened
from viewer.app.workspace import Workspace
from viewer.base.geometry import Point, Rect, Size

HEIGHT_PT = 96
_CELL_PT = Size(104, 74)
_BUTTON_PT = 72
_LEAST_WIDTH_FOR_BUTTONS_PT = 420
_LEAST_WINDOW_HEIGHT_PT = 320
_CELLS_PER_NOTCH = 2


@dataclass
class _Scroll:
    first: float = 0.0
    """The place in the round that is at the strip's left edge."""
    follows: object = None
    """The place, the round's length and the room for which the open file was last brought into view."""


def is_shown(workspace: Workspace) -> bool:
    screen = workspace.screen
    has_room = screen.size.height >= _LEAST_WINDOW_HEIGHT_PT * screen.scale
    return has_room and not workspace.pane.tool and workspace.get(Files).shows_filmstrip


def signs(ui: Ui) -> Iterator[str]:
    files = ui.workspace.get(Files)
    if not is_shown(ui.workspace) and files.chosen and files.catalogue.is_flagged(files.chosen):
        yield "Flagged"


def strip(ui: Ui) -> None:
    (left, top), right = imgui.get_cursor_screen_pos(), imgui.get_window_width() - ui.margin
    if right > ui.px(_LEAST_WIDTH_FOR_BUTTONS_PT):
        _buttons(ui)
        left += 2 * ui.px(_BUTTON_PT) + ui.gap + ui.margin
    _cells(ui, Rect(int(left), int(top), max(int(right - left), 1), ui.px(_CELL_PT.height)))


def _buttons(ui: Ui) -> None:
    workspace, width = ui.workspace, ui.px(_BUTTON_PT)
    files, organiser = workspace.get(Files), workspace.get(Organiser)
    imgui.push_style_var_y(imgui.StyleVar.ITEM_SPACING, ui.px(8))
    ui.key_button("Flag", "*", width, is_on=bool(files.chosen and files.catalogue.is_flagged(files.chosen)))
    imgui.same_line()
    ui.key_button("Trash", "ctrl+Delete", width)
    ui.key_button("Copy edit", "E", width)
    imgui.same_line()
    if ui.button("Paste...", width, is_enabled=organiser.copied is not None):
        ui.later(actions.ask_how_to_paste, workspace)
    ui.tip("Paste the edit onto this file, the flagged or all")
    ui.key_button("Export...", "ctrl+shift+e", width)
    imgui.same_line()
    if ui.button("Show...", width, is_on=files.listing.is_flagged_only or files.keeps_view):
        imgui.open_popup("show")
    imgui.pop_style_var()
    if imgui.begin_popup("show"):
        flagged = f"Only the flagged ({len(files.listing.flagged):,})"
        for label, key, is_on, act in (
            (
                flagged,
                "ctrl+shift+f",
                files.listing.is_flagged_only,
                lambda _: organiser.toggle_flagged_only(),
            ),
            ("Keep the zoom from file to file", "z", files.keeps_view, actions.toggle_keeping_view),
            ("Go to a file...", "g", False, actions.ask_where_to_go),
            ("Hide the filmstrip", "ctrl+f", False, actions.toggle_filmstrip),
        ):
            if imgui.menu_item(label, key, is_on)[0]:
                ui.later(act, workspace)
        ui.watch_shape("show")
        imgui.end_popup()


def _cells(ui: Ui, area: Rect) -> None:
    """Only the cells in view are made, since a folder may hold many thousands."""
    files, scroll = ui.workspace.get(Files), ui.state(_Scroll)
    paths, place = files.round.paths, files.round.place(files.path)
    pitch = ui.px(_CELL_PT.width) + ui.gap
    room = area.width / pitch
    if place is not None and scroll.follows != (place, len(paths), room):
        scroll.follows = place, len(paths), room
        if not scroll.first - 1 <= place <= scroll.first + room:
            scroll.first = place - (room - 1) / 2
        margin = max(min((room - 1) / 2, 1), 0)  # The next file is in view too.
        scroll.first = min(max(scroll.first, place + 1 + margin - room), place - margin)
    if imgui.is_window_hovered():
        scroll.first -= imgui.get_io().mouse_wheel * _CELLS_PER_NOTCH
    _scroll_bar(ui, area, scroll, room, len(paths))
    scroll.first = max(min(scroll.first, len(paths) - room), 0)

    places = range(int(scroll.first), min(math.ceil(scroll.first + room), len(paths)))
    thumbnails, box = ui.workspace.get(Thumbnails), Size(pitch - ui.gap - ui.px(8), area.height - ui.px(8))
    nearest_first = sorted(places, key=lambda each: abs(each - (place or 0)))
    thumbnails.want([path for each in nearest_first if (path := paths[each])], box)
    imgui.push_clip_rect(area[:2], (area.right, area.bottom), True)
    for each in places:
        if path := paths[each]:
            cell = Rect(area.x + round((each - scroll.first) * pitch), area.y, pitch - ui.gap, area.height)
            _cell(ui, cell, each, path, thumbnails.made.get(path), is_open=each == place)
    imgui.pop_clip_rect()


def _cell(ui: Ui, cell: Rect, place: int, path: Path, thumbnail: Thumbnail | None, *, is_open: bool) -> None:
    files, canvas = ui.workspace.get(Files), imgui.get_window_draw_list()
    is_flagged, is_edited = files.catalogue.is_flagged(path), files.catalogue.is_edited(path)
    imgui.set_cursor_screen_pos(cell[:2])
    imgui.push_style_color(imgui.Col.BUTTON, theme.FIELD_LIT if is_open else theme.FIELD)
    if imgui.button(f"##file {place}", cell.size):
        ui.later(files.go_to, path)
    imgui.pop_style_color()
    if imgui.is_item_hovered():
        marks = [*["flagged"] * is_flagged, *["edited"] * is_edited]
        heading = "  ·  ".join([path.name, f"{place + 1:,} of {len(files.round):,}", *marks])
        ui.tip(f"{heading}\n{thumbnail.problem}" if thumbnail and thumbnail.problem else heading)
    if thumbnail and (texture := thumbnail.texture):
        (width, height), centre = texture.size, cell.centre
        x, y = int(centre[0] + 0.5) - width // 2, int(centre[1] + 0.5) - height // 2
        canvas.add_image(texture.name, (x, y), (x + width, y + height))
    else:
        name = shortened(ui.fonts.plain(path.name), cell.width - 2 * ui.gap)
        extent = imgui.calc_text_size(name)
        corner = int(cell.centre[0] - extent[0] / 2), int(cell.centre[1] - extent[1] / 2)
        canvas.add_text(corner, theme.packed(theme.FAINT, 1 if thumbnail else 0.5), name)
    if is_open:
        corners = (cell.x + 1, cell.y + 1), (cell.right - 1, cell.bottom - 1)
        canvas.add_rect(*corners, theme.packed(theme.ACCENT), 3 * ui.scale, thickness=2 * ui.scale)
    if is_flagged:
        _flag(ui, (cell.x + ui.px(14), cell.y + ui.px(14)))
    if is_edited:
        _pencil(ui, (cell.right - ui.px(14), cell.y + ui.px(14)))


def _scroll_bar(ui: Ui, area: Rect, scroll: _Scroll, room: float, count: int) -> None:
    """A press anywhere on the bar goes to that part of the folder."""
    if count <= room:
        return
    length = max(area.width * room / count, min(ui.px(32), area.width / 2))
    imgui.set_cursor_screen_pos((area.x, area.bottom))
    imgui.invisible_button("scroll", (area.width, ui.px(14)))
    if imgui.is_item_active():
        scroll.first = (
            (imgui.get_mouse_pos()[0] - area.x - length / 2) / (area.width - length) * (count - room)
        )
    left = area.x + (area.width - length) * min(max(scroll.first / (count - room), 0), 1)
    is_lit = imgui.is_item_hovered() or imgui.is_item_active()
    for start, end, colour in (
        (area.x, area.right, theme.packed(theme.FIELD)),
        (left, left + length, theme.packed(theme.FAINT, 0.9 if is_lit else 0.45)),
    ):
        corners = (start, area.bottom + ui.px(5)), (end, area.bottom + ui.px(11))
        imgui.get_window_draw_list().add_rect_filled(*corners, colour, ui.px(3))


def _badge(ui: Ui, centre: Point, *shapes: Sequence[Point], colour: int) -> None:
    """Convex shapes on a dark disc. Their corners are in points from the centre, clockwise."""
    canvas = imgui.get_window_draw_list()
    canvas.add_circle_filled(centre, 9.5 * ui.scale, theme.packed(theme.BLACK, 0.72))
    for shape in shapes:
        canvas.add_convex_poly_filled(
            [(centre[0] + x * ui.scale, centre[1] + y * ui.scale) for x, y in shape], colour
        )


def _flag(ui: Ui, centre: Point) -> None:
    pole, cloth = [(-4, -6), (-2.5, -6), (-2.5, 6), (-4, 6)], [(-3, -6), (6, -2.2), (-3, 1.6)]
    _badge(ui, centre, pole, cloth, colour=theme.packed(theme.WARNING))


def _pencil(ui: Ui, centre: Point) -> None:
    shaft = [(-5, 5), (-4.3, 1.5), (2.7, -5.5), (5.5, -2.7), (-1.5, 4.3)]
    _badge(ui, centre, shaft, colour=theme.packed(theme.ACCENT))
