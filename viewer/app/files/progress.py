"""The card that shows how far a save or an export has come."""

from __future__ import annotations

from slimgui import imgui

from viewer.app.files.saving import Saver
from viewer.app.ui import theme, widgets
from viewer.app.ui.widgets import Ui
from viewer.base.geometry import Rect

_WIDTH_PT = 300


def overlay(ui: Ui) -> None:
    saver, viewport = ui.workspace.get(Saver), ui.regions.viewport
    if not (jobs := [job for job in saver.jobs if job.is_export or (job.total or 0) > 1]):
        return
    job, width, height = jobs[0], ui.px(_WIDTH_PT), 2 * (ui.row + ui.margin) + ui.gap
    rect = Rect(viewport.width - width - ui.margin, viewport.height - height - ui.margin, width, height)
    with ui.window("progress", rect, widgets.CARD | imgui.WindowFlags.NO_SCROLLBAR):
        count = f"{job.done:,}{f' of {job.total:,}' if job.total else ''} {job.unit}"
        right = width - ui.margin - imgui.calc_text_size(count)[0]
        imgui.align_text_to_frame_padding()
        ui.text(job.title + f" (+{len(jobs) - 1})" * (len(jobs) > 1), width=right - 2 * ui.margin)
        imgui.same_line(right)
        ui.text(count, theme.FAINT)
        (left, top), length = imgui.get_cursor_screen_pos(), ui.share(1) - ui.px(72) - ui.margin
        done = min(job.done / job.total, 1) if job.total else 0
        for share, colour in ((1, theme.FIELD), (done, theme.ACCENT)):
            corners = (left, top + ui.px(8)), (left + length * share, top + ui.row - ui.px(8))
            imgui.get_window_draw_list().add_rect_filled(*corners, theme.packed(colour), ui.px(3))
        imgui.set_cursor_pos_x(width - ui.margin - ui.px(72))
        if ui.button("Cancel##job", ui.px(72), is_enabled=not job.is_cancelled.is_set()):
            ui.later(job.is_cancelled.set)
