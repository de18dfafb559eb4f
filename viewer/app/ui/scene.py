"""Everything that the interface shows, in one pass."""

from __future__ import annotations

import time
from pathlib import Path

from viewer.app.controls import Controls
from viewer.app.tools.inspector import Inspector
from viewer.app.ui import bars, marks, notices
from viewer.app.ui.dialog import Dialog
from viewer.app.ui.filter_stack import FilterStack
from viewer.app.ui.help import help_card
from viewer.app.ui.information import information
from viewer.app.ui.panel import panel
from viewer.app.ui.widgets import Ui
from viewer.filters import catalog

_HINT_S = 10.0
_GRID_LINGERS_S = 0.8


class Scene:
    """What only passes with time, the hint and the lingering grid, is left out when `is_scripted`."""

    def __init__(self, controls: Controls, inspector: Inspector, *, is_scripted: bool) -> None:
        self.dialog = Dialog(controls.workspace)
        self.hint_until_s = 0.0 if is_scripted else time.perf_counter() + _HINT_S
        self.help_scroll_rows = 0
        self.help_scrolls = False
        self._controls = controls
        self._inspector = inspector
        self._filters = FilterStack(controls.workspace, self.dialog)
        self._is_scripted = is_scripted
        self._had_keys = False
        self._tilt: tuple[object, float] = None, 0.0
        self._grid_until_s = 0.0

    def open_dialog_if_asked(self) -> None:
        shown = self._controls.workspace.shown
        if shown.dialog == "open":
            self.dialog.open("Open a picture or a clip", "picture", self._open)
        elif shown.dialog == "kernel":
            self.dialog.open("Add a kernel file as a filter", "kernel", self._filters.add)
        shown.dialog = None

    def show(self, ui: Ui) -> None:
        regions, shown = ui.regions, ui.workspace.shown
        self._marks(ui)
        if regions.panel.area:
            take_focus = shown.has_keys and not self._had_keys
            panel(ui, self._filters, take_focus=take_focus)
            ui.is_settled &= not take_focus
        self._had_keys = shown.has_keys
        if regions.strip.area:
            bars.strip(ui)
        if regions.status.area:
            bars.status(ui)
        if shown.information:
            information(ui, self._inspector)
        notices.signs(ui, self._inspector)
        notices.notices(ui, self.hint_until_s)
        self.help_scrolls = shown.help and help_card(ui, self.help_scroll_rows)
        self.help_scroll_rows = 0
        if self.dialog.is_open:
            self.dialog.show(ui)
        else:
            self.dialog.put_away()

    def _open(self, path: Path) -> None:
        if catalog.is_path(path.name):
            self._filters.add(path)
        else:
            self._controls.files.open([path])

    def _marks(self, ui: Ui) -> None:
        workspace = ui.workspace
        if workspace.document is None:
            return
        if workspace.look.comparison == "split":
            marks.split(ui)
        if self._is_turning(ui) or workspace.tool == "straighten":
            marks.grid(ui)
        if workspace.tool == "crop":
            marks.crop_box(ui)
        elif workspace.tool and (line := ui.controls.straighten.line):
            marks.straighten_line(ui, *line)
        if workspace.shown.information and self._inspector.position:
            marks.inspected_pixel(ui, *self._inspector.position)

    def _is_turning(self, ui: Ui) -> bool:
        # Measured from the nearest right angle, which a flip or a quarter turn leaves as it was.
        picture, tilt_deg = id(ui.workspace.document), round(abs((ui.edit.rotate + 45) % 90 - 45), 6)
        if picture == self._tilt[0] and tilt_deg != self._tilt[1] and not self._is_scripted:
            self._grid_until_s = ui.now_s + _GRID_LINGERS_S
        self._tilt = picture, tilt_deg
        if is_lingering := ui.now_s < self._grid_until_s:
            ui.expire_at(self._grid_until_s)
        return is_lingering or "angle" in ui.memory.held
