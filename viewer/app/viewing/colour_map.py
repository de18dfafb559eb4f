"""The panel's rows for the colour map and the range, the colour bar, and the counts of NaN and infinity."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

from slimgui import imgui

from viewer.app.pane.pane import Pane
from viewer.app.ui import theme
from viewer.app.ui.widgets import Ui, tag
from viewer.app.viewing.range_follower import RangeFollower
from viewer.base.geometry import Rect
from viewer.picture.colormap import COLORMAPS, ValueRange, colormap_table
from viewer.pipeline.colour.display import exposure_gain

_USUAL_PERCENTILES = ValueRange(1, 99, is_percent=True)
_BAR_WIDTH_PT, _BAR_HEIGHT_PT, _LEAST_BAR_HEIGHT_PT = 14, 256, 48
_TICKS = 5


def is_grey(pane: Pane) -> bool:
    presented = pane.renderer.presented
    return bool(pane.look.channel or (presented and presented.surface.format.is_grey))


def range_rows(ui: Ui) -> None:
    look, document = ui.pane.look, ui.pane.document
    if document is None:
        return
    wanted = look.value_range
    ui.label(
        "Range",
        "Automatic stretches data that would be all but black or white. Percentiles follow each frame",
    )
    mode = (
        "fixed" if look.range or (wanted and not wanted.is_percent) else "percentiles" if wanted else "auto"
    )
    modes = {name: name for name in ("auto", "percentiles", "fixed")}
    ui.segments("range mode", modes, mode, lambda chosen: _choose_mode(ui.pane, chosen))
    if wanted and mode == "percentiles":
        ui.label("Percentiles", "The shares of the samples that lie below black, and below white")
        is_changed, ends = imgui.drag_float2(
            "##percentiles", (wanted.low, wanted.high), 0.05, 0, 100, "%.2f%%"
        )
        if is_changed and 0 <= ends[0] < ends[1] <= 100:
            ui.look(value_range=ValueRange(*ends, is_percent=True))

    ui.label(
        "Black, white",
        "The values shown as black and as white, on screen only. Drag, or double-click to type",
    )
    pixel = document.source.format
    low, high = (min(max(end * pixel.full_scale, -1e38), 1e38) for end in ui.pane.shown_range)
    speed = max(abs(high - low), 1e-6 if pixel.is_float else 32) / ui.px(300)
    is_changed, ends = imgui.drag_float2(
        "##ends", (low, high), speed, format="%.4g" if pixel.is_float else "%.0f"
    )
    if is_changed and max(map(abs, ends)) <= 1e38:
        ui.look(range=(ends[0] / pixel.full_scale, ends[1] / pixel.full_scale))


def map_row(ui: Ui) -> None:
    if not is_grey(ui.pane):
        return
    name = ui.pane.look.colormap or "none"
    plain, is_reversed, button_width = name.removesuffix("_r"), name.endswith("_r"), ui.px(60)
    ui.label("Colour map", "On screen only. 'clview render --colormap NAME' saves the colours")
    imgui.set_next_item_width(-button_width - ui.gap)
    if chosen := ui.combo("colour map", ["none", *COLORMAPS], plain):
        ui.look(colormap=None if chosen == "none" else chosen + "_r" * is_reversed)
    imgui.same_line()
    if ui.button("reverse", button_width, is_on=is_reversed):
        ui.look(colormap=plain if is_reversed else f"{ui.pane.look.colormap or 'gray'}_r")


def signs(ui: Ui) -> Iterator[str]:
    look, document = ui.pane.look, ui.pane.document
    wanted = None if look.range else look.value_range
    if document and ((ends := ui.pane.shown_range) != (0, 1) or wanted):
        low, high = (end * document.source.format.full_scale for end in ends)
        kind = "Range" if look.range or wanted else "Automatic range"
        shares = f" ({wanted.low:.4g}% to {wanted.high:.4g}%)" if wanted and wanted.is_percent else ""
        yield f"{kind} {low:.5g} to {high:.5g}{shares}"
    if extremes := ui.workspace.get(RangeFollower).extremes:
        if extremes.nan_count:
            is_no_data = document and math.isnan(document.metadata.no_data or 0)
            yield f"{extremes.nan_count:,} NaN" + (", which marks no data" if is_no_data else ", in magenta")
        if extremes.infinite_count:
            yield f"{extremes.infinite_count:,} infinite, in cyan"
        if extremes.no_data_count:
            yield f"{extremes.no_data_count:,} with no data"


def colour_bar(ui: Ui) -> None:
    """At the middle of the viewport's right side, with values in the file's own units."""
    pane, viewport = ui.pane, ui.regions.viewport
    look, height = pane.look, min(ui.px(_BAR_HEIGHT_PT), viewport.height // 2)
    if not (pane.document and look.colormap and is_grey(pane)) or look.comparison == "difference":
        return
    if height < ui.px(_LEAST_BAR_HEIGHT_PT):
        return
    width, table = ui.px(_BAR_WIDTH_PT), colormap_table(look.colormap)
    bar = Rect(viewport.width - ui.margin - width, (viewport.height - height) // 2, width, height)
    ui.fill(bar.grown(ui.px(1)), theme.packed(theme.PANEL))
    for row in range(height):
        red, green, blue, _ = table[(height - 1 - row) * (len(table) - 1) // (height - 1)].tolist()
        ui.fill(Rect(bar.x, bar.y + row, width, 1), theme.packed((red, green, blue, 1)))
    ends = (0, 1) if look.channel == "A" else pane.shown_range
    low, high = (end * pane.document.source.format.full_scale for end in ends)
    span = (high - low) / exposure_gain(look.exposure_stops * (look.channel != "A"))
    ticks = _TICKS if height >= _TICKS * ui.px(30) else 2
    for tick in range(ticks):
        share = tick / (ticks - 1)
        tag(ui, f"{low + span * share:.5g}", (bar.x - ui.gap, bar.bottom - share * height), (1, 0.5))


def _choose_mode(pane: Pane, mode: str) -> None:
    fixed = pane.shown_range if mode == "fixed" else None
    wanted = pane.look.value_range
    percentiles = wanted if wanted and wanted.is_percent else _USUAL_PERCENTILES
    pane.look = replace(pane.look, range=fixed, value_range=percentiles if mode == "percentiles" else None)
