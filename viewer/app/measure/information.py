"""The card of pixel values and the histogram."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sized

import numpy as np
from slimgui import imgui

from viewer.app.measure.inspector import Inspector, Probe
from viewer.app.stacks.view import MergedFrame
from viewer.app.ui import theme, widgets
from viewer.app.ui.widgets import Ui
from viewer.base.geometry import Rect
from viewer.base.values import Colour
from viewer.picture.colour_transform import nits_of
from viewer.pipeline.measuring.fidelity import CHANNEL_NAMES
from viewer.pipeline.measuring.histogram import BINS, Histogram
from viewer.pipeline.measuring.regions import Position

_PLOT_HEIGHT_PT = 72
_COLOURS = dict(zip("RGB", theme.CHANNELS, strict=True))


def button(ui: Ui) -> None:
    ui.key_button("Information", "i", ui.share(1), is_on=ui.workspace.get(Inspector).is_shown)


def overlay(ui: Ui) -> None:
    inspector, document = ui.workspace.get(Inspector), ui.pane.document
    if not (document and inspector.is_shown):
        return
    if inspector.position:
        _frame_pixel(ui, *inspector.position)
    pixel, line = document.source.format, imgui.get_text_line_height_with_spacing()
    is_yuv = bool(document.frame and document.frame.yuv)
    pictures, value_rows = (
        2 + bool(ui.pane.compared or ui.pane.compared_edit),
        math.ceil(pixel.channels / _columns(ui)),
    )
    rows = 1 + is_yuv + pictures * (1 + value_rows)
    if isinstance(document.frame, MergedFrame) and document.frame.channels:
        rows += len(document.frame.channels) - value_rows
    width = ui.px(290 if pixel.is_float else BINS)
    height = ui.px(_PLOT_HEIGHT_PT) + int(rows * line) + ui.gap
    rect = Rect(ui.margin, ui.margin, width + 2 * ui.margin, height + 2 * ui.margin).clipped(
        ui.regions.viewport
    )
    with ui.window(
        "information", rect, widgets.CARD | imgui.WindowFlags.NO_INPUTS | imgui.WindowFlags.NO_SCROLLBAR
    ):
        _plot(ui, inspector.histogram.answer, width, pixel.full_scale)
        if problem := inspector.probe.problem or inspector.histogram.problem:
            imgui.text_wrapped(ui.fonts.plain(problem, lines=True))
        elif inspector.position and (probe := inspector.probe.answer):
            _values(ui, probe, width)
        else:
            ui.text(
                "Reading..." if inspector.position else "Point at the picture for its values", theme.FAINT
            )
    # The mouse goes through, so that the pixels under the card can be read too.
    ui.covered.pop()


def _frame_pixel(ui: Ui, x: int, y: int) -> None:
    """A frame round the inspected pixel, where the mouse does not already point it out."""
    placement = ui.pane.placement
    if placement.zoom >= 8 * ui.scale or not ui.pane.pointer:
        centre = placement.viewport_from_output((x + 0.5, y + 0.5))
        half = max(placement.zoom / 2, ui.px(4))
        for colour, more in ((theme.BLACK, 2 * ui.scale), (theme.WHITE, ui.scale)):
            low, high = ([math.floor(middle + way * (half + more)) for middle in centre] for way in (-1, 1))
            imgui.get_background_draw_list().add_rect(
                (low[0], low[1]), (high[0], high[1]), theme.packed(colour), thickness=ui.scale
            )


def _values(ui: Ui, probe: Probe, width: int) -> None:
    nits = None
    if probe.source is not None and (document := ui.pane.document):
        nits = nits_of(
            (probe.source / document.source.format.full_scale).tolist(), document.source.colour_space
        )
    _place(ui, "Source", probe.source_at)
    if nits is not None:
        imgui.same_line()
        ui.text(f"{nits:.0f} nits" if nits >= 100 else f"{nits:.3g} nits")
    if probe.yuv:
        _row(ui, "YUV", probe.yuv, width, {})
    for name, value in probe.channels:
        ui.text(name, theme.FAINT, width / 2)
        imgui.same_line()
        ui.text(value)
    if probe.source is None:
        imgui.new_line()
    elif not probe.channels:
        _row(ui, _names(ui, probe.source), probe.source, width, _COLOURS)
    shown = "Before" if ui.pane.look.comparison == "before" else "Result"
    for title, values in ((shown, probe.result), ("Compared", probe.compared)):
        if values is not None:
            _place(ui, title, probe.result_at)
            _row(ui, _names(ui, values), values, width, _COLOURS)


def _names(ui: Ui, values: Sized) -> str:
    """A letter for each channel. A plane that is shown alone is grey, and keeps its own letter."""
    plane = ui.pane.document.plane if ui.pane.document else None
    return CHANNEL_NAMES[len(values)].upper().replace("Y", plane or "Y")


def _place(ui: Ui, title: str, position: Position | None) -> None:
    ui.text(
        f"{title} at {position[0]}, {position[1]}" if position else f"{title}: outside the picture",
        theme.FAINT,
    )


def _row(ui: Ui, names: str, values: Iterable[object], width: int, colours: dict[str, Colour]) -> None:
    """NumPy prints a float32 with the fewest digits that name it exactly."""
    for index, (name, value) in enumerate(zip(names, values, strict=True)):
        if column := index % _columns(ui):
            imgui.same_line(ui.margin + column * width // _columns(ui))
        ui.text(name, colours.get(name, theme.FAINT))
        imgui.same_line()
        ui.text(value)


def _columns(ui: Ui) -> int:
    """A float may take 15 characters."""
    return 2 if ui.pane.document and ui.pane.document.source.format.is_float else 4


def _plot(ui: Ui, histogram: Histogram | None, width: int, full_scale: float) -> None:
    canvas, (left, top), height = (
        imgui.get_window_draw_list(),
        imgui.get_cursor_screen_pos(),
        ui.px(_PLOT_HEIGHT_PT),
    )
    canvas.add_rect_filled((left, top), (left + width, top + height), theme.packed(theme.BLACK, 0.45))
    imgui.dummy((width, height))
    if histogram is None:
        imgui.new_line()
        return
    # Empty corners and clipped values pile up in the end bins, and would flatten the rest.
    counts = histogram.counts
    shares = np.sqrt(np.minimum(counts / int(counts[:, 1:-1].max() or counts.max() or 1), 1))
    points = np.empty((BINS, 2), np.float32)
    points[:, 0] = np.linspace(left + 0.5, left + width - 0.5, BINS)
    for share, colour in zip(shares, theme.CHANNELS if len(shares) == 3 else [theme.TEXT], strict=True):
        points[:, 1] = top + height - 1 - share * (height - 2)
        canvas.add_polyline(points, theme.packed(colour, 0.9), imgui.DrawFlags.NONE, ui.scale)
    low, high = (f"{end * full_scale:.5g}" for end in histogram.ends)
    ui.text(low, theme.FAINT)
    for words, share in (("sampled" * histogram.is_sampled, 0.5), (high, 1)):
        imgui.same_line(ui.margin + (width - imgui.calc_text_size(words)[0]) * share)
        ui.text(words, theme.FAINT)
