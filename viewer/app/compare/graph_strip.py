"""The graph of PSNR or SSIM, in a strip over the timeline."""

from __future__ import annotations

import numpy as np
from slimgui import imgui

from viewer.app.compare.bindings import seek
from viewer.app.compare.graph import METRICS
from viewer.app.compare.metrics import Metrics
from viewer.app.measure import plot
from viewer.app.playback.interface import Timeline
from viewer.app.playback.playback import Playback
from viewer.app.ui import theme
from viewer.app.ui.widgets import Ui
from viewer.app.workspace import Workspace
from viewer.base.geometry import Rect

HEIGHT_PT = 72


def is_shown(workspace: Workspace) -> bool:
    return workspace.get(Metrics).graph is not None and not workspace.pane.tool


def strip(ui: Ui) -> None:
    metrics, player = ui.workspace.get(Metrics), ui.workspace.get(Playback).player
    if not (player and (graph := metrics.graph)):
        return
    (left, top), width = imgui.get_cursor_screen_pos(), ui.share(1)
    for metric in METRICS:
        if ui.button(metric, ui.px(52), is_on=metric == metrics.metric):
            ui.later(setattr, metrics, "metric", metric)
        imgui.same_line()
    imgui.new_line()
    ui.key_button("Worst frame", "W", ui.px(104) + ui.gap)

    # A pipe has no timeline to stand over.
    start, end = ui.state(Timeline).span_px or (left + ui.px(120), left + width - ui.px(130))
    rect = Rect.between(
        round(max(start, left + ui.px(120))), round(top), round(end), round(top) + ui.px(HEIGHT_PT - 10)
    )
    if rect.width < 2:
        return
    values = graph.values(metrics.metric)
    count = max(player.frame_count or 0, len(values), player.index + 1)
    ends = plot.value_ends(values)
    plot.curves(ui, rect, values, count, ends, [*map(plot.colour_of, graph.planes.upper())], keep="lowest")
    plot.mark(ui, rect, player.index, count)

    imgui.set_cursor_screen_pos(rect[:2])
    imgui.invisible_button("##graph", rect.size)
    pointed = plot.index_at(rect, imgui.get_mouse_pos()[0], count)
    if imgui.is_item_active() and pointed != ui.memory.held.get("graph"):
        ui.later(seek, ui.workspace, pointed)
    ui.memory.held["graph"] = pointed if imgui.is_item_active() else None
    if imgui.is_item_hovered() and pointed < len(values) and not np.isnan(values[pointed]).all():
        figures = (
            f"{name.upper()} {_number(metrics.metric, each)}"
            for name, each in zip(graph.planes, values[pointed], strict=True)
        )
        ui.tip(f"Frame {pointed}:  {'   '.join(figures)}")

    imgui.set_cursor_screen_pos((rect.right + ui.margin, top))
    imgui.begin_group()
    ui.text(_number(metrics.metric, ends[1]) if np.isfinite(values).any() else "", theme.FAINT)
    for name in graph.planes.upper():
        ui.text(name, plot.colour_of(name))
        imgui.same_line()
    ui.text("measuring..." if graph.is_running else "stopped" if graph.problem else "as stored", theme.FAINT)
    ui.tip(graph.problem or "The graph is of the two files' samples, before any edit")
    ui.text(_number(metrics.metric, ends[0]) if np.isfinite(values).any() else "", theme.FAINT)
    imgui.end_group()


def _number(metric: str, value: float) -> str:
    return f"{value:.2f} dB" if metric == "PSNR" else f"{value:.4f}"
