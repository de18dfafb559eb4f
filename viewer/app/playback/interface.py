"""A clip's strip, and the panel's section for YUV."""

from __future__ import annotations

from functools import partial

from slimgui import imgui

from viewer.app.playback import actions
from viewer.app.playback.playback import Playback
from viewer.app.stacks.stacks import Stacks
from viewer.app.ui import theme
from viewer.app.ui.widgets import Ui
from viewer.app.workspace import Workspace
from viewer.engine.player import Player
from viewer.picture.yuv import MATRICES, PLANES, RANGES, Plane

_PLANES: dict[str, Plane | None] = {"all": None, **{plane: plane for plane in PLANES}}


class Timeline:
    span_px: tuple[float, float] | None = None
    """The left and right of the slider that seeks, for a graph to stand over."""


def has_transport(workspace: Workspace) -> bool:
    document, tool = workspace.pane.document, workspace.pane.tool
    if not (document and document.opened and (clip := document.opened.clip)):
        return False
    return not (clip.has_pages and clip.frame_count == 1) and (not tool or tool.keeps_transport)


def has_yuv(workspace: Workspace) -> bool:
    document = workspace.pane.document
    return bool(document and document.frame and document.frame.yuv and not document.frame.yuv.layout.mosaic)


def transport(ui: Ui) -> None:
    player, document = ui.workspace.get(Playback).player, ui.pane.document
    if not (player and document and document.opened and (clip := document.opened.clip)):
        return
    first, last = clip.start, min((clip.end or 0) - 1, 2**30 - 2)
    if clip.has_pages:
        _pages(ui, player, first, last)
        return
    ui.key_button("Pause###play" if player.is_playing else "Play###play", "Space", ui.px(56))
    for label, key in (("<##frame", ","), (">##frame", ".")):
        imgui.same_line()
        ui.key_button(label, key, ui.row)
    imgui.same_line()
    ui.key_button("Loop", "L", is_on=player.loop, is_enabled=player.can_seek)
    imgui.same_line(0, ui.margin)
    duration_s = player.duration_s
    is_narrow = ui.share(1) < ui.px(400)
    words = _clock(player.time_s) + (f" / {_clock(duration_s)}" if duration_s and not is_narrow else "")
    timeline, span_px = ui.state(Timeline), None
    if player.can_seek and last > first:
        imgui.set_next_item_width(max(ui.share(1) - ui.px(145 if is_narrow else 230), ui.share(3)))
        index = ui.slider(
            "##seek", player.index, (first, last), "%d" if is_narrow else f"frame %d of {first}-{last}"
        )
        if index is not None and index != ui.memory.held.get("seek"):
            ui.later(player.seek, int(index))
        ui.memory.held["seek"] = index if imgui.is_item_active() else None
        span_px = imgui.get_item_rect_min()[0], imgui.get_item_rect_max()[0]
    else:
        ui.text(f"frame {player.index}")
    ui.is_settled &= span_px == timeline.span_px
    timeline.span_px = span_px
    imgui.same_line(0, ui.margin)
    ui.text(words)
    if player.dropped:
        imgui.same_line(0, ui.margin)
        ui.text(f"{player.dropped} dropped", theme.WARNING)


def _pages(ui: Ui, player: Player, first: int, last: int) -> None:
    """A document's pages are counted from 1, and a stack's planes from 0, as its sliders count them."""
    is_stack = bool(ui.workspace.get(Stacks).axes)
    words = f"plane %d of {first}-{last}" if is_stack else f"page %d of {player.frame_count}"
    origin = 0 if is_stack else 1
    page, first, last = player.index + origin, first + origin, last + origin
    ui.key_button("<##frame", ",", ui.px(40), is_enabled=page > first)
    imgui.same_line()
    ui.key_button(">##frame", ".", ui.px(40), is_enabled=page < last)
    imgui.same_line(0, ui.margin)
    imgui.set_next_item_width(ui.share(1))
    if (chosen := ui.slider("##seek", page, (first, max(last, first)), words)) is not None:
        ui.later(player.seek, int(chosen) - origin)
    ui.state(Timeline).span_px = imgui.get_item_rect_min()[0], imgui.get_item_rect_max()[0]


def yuv(ui: Ui) -> None:
    pane, document = ui.pane, ui.pane.document
    if not (document and document.frame and (content := document.frame.yuv)):
        return
    ui.label("Matrix", "In place of the one that the file names, or that its size suggests")
    choose = partial(actions.override_colour, pane, "matrix")
    ui.segments("matrix", {f"BT.{each}": each for each in MATRICES}, content.colour.matrix, choose)
    ui.label("Range", "Limited has black at 16 and white at 235")
    choose = partial(actions.override_colour, pane, "range")
    ui.segments("range", {each: each for each in RANGES}, content.colour.range, choose)
    ui.label("Plane", "One plane alone, as grey   (Y)")
    ui.segments("plane", _PLANES, document.plane, partial(actions.show_plane, pane))


def _clock(time_s: float) -> str:
    minutes, hundredths = divmod(round(time_s * 100), 6000)
    return f"{minutes}:{hundredths / 100:05.2f}"
