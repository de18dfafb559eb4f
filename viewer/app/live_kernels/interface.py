"""The live kernels' panel section, strip, overlay and signs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from slimgui import imgui

from viewer.app.live_kernels.live_kernels import LiveKernels
from viewer.app.live_kernels.settings import change_setting, chosen_index
from viewer.app.ui import theme
from viewer.app.ui.widgets import Ui
from viewer.app.workspace import Workspace
from viewer.filters.annotations import read_comments
from viewer.filters.settings import LAYOUTS, SETTINGS

if TYPE_CHECKING:
    from viewer.app.live_kernels.buffers import Buffers
    from viewer.app.live_kernels.why import Why

_AUTOMATIC = "as inferred"
_PLANE_COLOURS = (1, 0.4, 0.4, 1), (0.4, 0.9, 0.4, 1), (0.45, 0.6, 1, 1)
_PLOT_PT = 360, 140
_LINES_SHOWN = 24


@dataclass
class _Folds:
    shows_settings: bool = False
    edges: tuple[object, list[tuple[tuple[int, int], tuple[int, int]]]] = field(default=(None, []))
    """An explanation, and the outline of its texels."""


def section(ui: Ui) -> None:
    kernels, folds = ui.workspace.get(LiveKernels), ui.state(_Folds)
    width = ui.share(2)
    ui.key_button("Kernel faults", "k", width, is_on=kernels.shows_faults)
    imgui.same_line()
    ui.key_button("Ask a pixel why", "H", width, is_on=bool(kernels.bench and kernels.bench.why.position))
    if ui.button("Settings", ui.share(1), is_on=folds.shows_settings):
        folds.shows_settings, ui.is_settled = not folds.shows_settings, False
    ui.tip("What a host program would have decided: the layout, macros, the launch and more")
    if kernels.bench:
        _passes(ui, kernels.bench.buffers)
    if folds.shows_settings and (index := chosen_index(ui.pane)) is not None:
        _settings(ui, index)


def has_clock(workspace: Workspace) -> bool:
    return workspace.get(LiveKernels).clock.is_running and not workspace.pane.tool


def transport(ui: Ui) -> None:
    clock = ui.workspace.get(LiveKernels).clock
    ui.key_button("Pause###play" if clock.is_playing else "Play###play", "Space", ui.px(56))
    for label, key, width in (("<##frame", ",", ui.row), (">##frame", ".", ui.row), ("Restart", "Home", 0)):
        imgui.same_line()
        ui.key_button(label, key, width)
    imgui.same_line(0, ui.margin)
    ui.text(f"frame {clock.frame}    {clock.time_s:.2f} s")


def overlay(ui: Ui) -> None:
    if bench := ui.workspace.get(LiveKernels).bench:
        _plot(ui, bench.buffers)
        _explanation(ui, bench.why, has_plot=bool(bench.buffers.place and not bench.buffers.picture))


def signs(ui: Ui) -> Iterator[str]:
    kernels = ui.workspace.get(LiveKernels)
    if kernels.bench and kernels.bench.buffers.picture and (place := kernels.bench.buffers.place):
        yield f"Showing the buffer {place.name}"
    elif kernels.shows_faults:
        yield "Marking kernel faults"


def _settings(ui: Ui, index: int) -> None:
    step, bench = ui.edit.filters[index], ui.workspace.get(LiveKernels).bench
    text = bench and bench.text_of(step)
    notes = read_comments(text.files[0].text)[1] if text else ()
    for key, form in SETTINGS.items():
        given = str(step.params.get(f"@{key}", ""))
        in_file = "; ".join(words for tag, words in notes if tag == key)
        ui.label(key, f"@{key} {form}" + f"\nThe file says: {in_file}" * bool(in_file))
        if key == "layout":
            new = _layouts(ui, given, in_file)
        else:
            new = ui.field(f"@{key}", given, ui.fonts.plain(in_file or form.partition(":")[0]))
        if new is not None:
            ui.later(change_setting, ui.pane, index, f"@{key}", new)
    for key, hint, tip in (
        ("output", "WxH", "The result's size"),
        ("kernel", "NAME", "One kernel of several"),
    ):
        ui.label(key, tip)
        if (new := ui.field(f"{key}=", str(step.params.get(key, "")), hint)) is not None:
            ui.later(change_setting, ui.pane, index, key, new.strip())


def _layouts(ui: Ui, given: str, in_file: str) -> str | None:
    """A choice for the source, and one for the result."""
    words, width = (given or in_file).split() or [_AUTOMATIC], ui.share(2)
    imgui.set_next_item_width(width)
    source = ui.combo("@layout in", [_AUTOMATIC, *LAYOUTS], words[0])
    ui.tip("The source's layout")
    imgui.same_line()
    imgui.set_next_item_width(width)
    result = ui.combo("@layout out", LAYOUTS, words[-1])
    ui.tip("The result's layout")
    if result:
        return result if result == "planes" or words[0] in (_AUTOMATIC, "planes") else f"{words[0]} {result}"
    return "" if source == _AUTOMATIC else source


def _passes(ui: Ui, buffers: Buffers) -> None:
    if not (buffers.subject and (places := buffers.places)):
        return
    seen = buffers.seen
    for index, each in enumerate(buffers.subject.stage.declaration.passes):
        ui.label(each.kernel, f"Pass {index + 1}, {each.kernel}, and its time on the device")
        ui.text(f"{seen.peek.times_ms[index]:.2f} ms" if seen else "...")
        for place in (place for place in places if place.pass_index == index):
            imgui.same_line()
            if ui.button(f"{ui.as_label(place.name)}##pass {index}", is_on=place == buffers.place):
                ui.later(buffers.choose, None if place == buffers.place else place)
            ui.tip("Look at this buffer, as the pass has left it   (N)")
    if buffers.place and seen and seen.picture:
        ui.label("Show as")
        options = {"Picture": False, "Plot": True}
        ui.segments(
            "buffer", options, buffers.prefers_plot, lambda new: setattr(buffers, "prefers_plot", new)
        )


def _plot(ui: Ui, buffers: Buffers) -> None:
    if not (buffers.place and (seen := buffers.seen) and seen.place) or buffers.picture:
        return
    viewport, peek = ui.regions.viewport, seen.peek
    low, high = min(peek.ends[0], 0), max(peek.ends[1], 0)
    corner = viewport.right - ui.margin, viewport.bottom - 6 * ui.margin
    with ui.card("buffer", corner, _PLOT_PT[0], (1, 1)):
        ui.text(f"{seen.place.name}[0] to [{peek.samples - 1:,}], from {low:.6g} to {high:.6g}")
        (left, top), width, height = imgui.get_cursor_screen_pos(), ui.share(1), ui.px(_PLOT_PT[1])
        imgui.dummy((width, height))
        colours = _PLANE_COLOURS if len(peek.curves) > 1 else [theme.TEXT]
        for curve, colour in zip(peek.curves, colours, strict=False):
            values = curve.tolist() * (1 if len(curve) > 1 else 2)
            points = [
                (left + width * at / (len(values) - 1), top + height * (high - value) / ((high - low) or 1))
                for at, value in enumerate(values)
            ]
            imgui.get_window_draw_list().add_polyline(
                points, theme.packed(colour), imgui.DrawFlags.NONE, ui.scale
            )


def _explanation(ui: Ui, why: Why, *, has_plot: bool) -> None:
    if not (position := why.position):
        return
    answer, folds, viewport = why.answer, ui.state(_Folds), ui.pane.viewport
    if folds.edges[0] is not answer:
        folds.edges = answer, _outline(answer.texels if answer else frozenset())
    canvas = imgui.get_background_draw_list()
    canvas.push_clip_rect(viewport[:2], (viewport.right, viewport.bottom), True)
    for edges, colour in ((folds.edges[1], theme.WARNING), (_outline(frozenset([position])), theme.ACCENT)):
        ends = why.on_screen([end for edge in edges for end in edge])
        for packed, width_pt in ((theme.packed(theme.BLACK, 0.6), 4), (theme.packed(colour), 2)):
            for start, end in zip(ends[::2], ends[1::2], strict=True):
                canvas.add_line(start, end, packed, ui.px(width_pt))
    canvas.pop_clip_rect()

    # The inspector has the top left corner, and a plot the bottom right. The pixel must stay in view.
    area = ui.regions.viewport
    is_low = why.on_screen([position])[0][1] > 0.45 * area.height
    y, pivot_y = (ui.margin, 0) if has_plot or is_low else (area.bottom - 6 * ui.margin, 1)
    with ui.card("why", (area.right - ui.margin, y), 300, (1, pivot_y)):
        ui.text(f"Pixel {position[0]}, {position[1]}", theme.ACCENT)
        if not answer:
            imgui.text_wrapped(ui.fonts.plain(why.problem or "Asking its work-item..."))
            return
        if answer.has_images:
            ui.text(f"{len(answer.texels):,} texel{'s' * (len(answer.texels) != 1)} read", theme.WARNING)
        rows = [
            (line, line is each.heading) for each in answer.printed for line in (each.heading, *each.lines)
        ]
        for line, is_heading in rows[:_LINES_SHOWN]:
            ui.text(line, theme.FAINT if is_heading else theme.TEXT, ui.share(1))
        if len(rows) > _LINES_SHOWN:
            ui.text(f"and {len(rows) - _LINES_SHOWN} more lines, in the terminal", theme.FAINT)
        if not rows:
            ui.text("Call printf in the kernel to see values here.", theme.FAINT)


def _outline(texels: frozenset[tuple[int, int]]) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    """The edges between `texels` and the texels around them."""
    sides = (
        ((0, -1), (0, 0), (1, 0)),
        ((0, 1), (0, 1), (1, 1)),
        ((-1, 0), (0, 0), (0, 1)),
        ((1, 0), (1, 0), (1, 1)),
    )
    return [
        ((x + start[0], y + start[1]), (x + end[0], y + end[1]))
        for x, y in texels
        for (across, down), start, end in sides
        if (x + across, y + down) not in texels
    ]
