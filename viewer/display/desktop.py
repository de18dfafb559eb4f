"""Where a window goes on the desktop.

Places are in screen coordinates, as the window system counts them: pixels on X11 and Windows, points on macOS
and Wayland.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from viewer.base.geometry import Rect, Size


class Monitor(NamedTuple):
    work_area: Rect
    """What task bars and docks leave free."""
    units_per_pt: float = 1.0


class Borders(NamedTuple):
    """The thickness of a window's frame, with its title bar."""

    left: int
    top: int
    right: int
    bottom: int


@dataclass(frozen=True)
class WindowState:
    """Size and corner are of the window's content, while the window is neither maximised nor full screen."""

    size_pt: Size
    corner: tuple[int, int] | None = None
    """None where the window has had no place yet, and on Wayland, which tells none."""
    is_maximised: bool = False
    work_areas: tuple[Rect, ...] = ()
    """The monitors' work areas when the state was taken."""


def place(state: WindowState, monitors: Sequence[Monitor], borders: Borders) -> Rect:
    """The content's place: as it was on an unchanged desktop, and otherwise wholly in one work area.

    The first of `monitors` is the primary monitor, which takes a window that is on no monitor.
    """

    def rect_on(monitor: Monitor) -> Rect:
        width, height = (round(side * monitor.units_per_pt) for side in state.size_pt)
        return Rect(*state.corner or (0, 0), width, height)

    def overlap(monitor: Monitor) -> int:
        return rect_on(monitor).clipped(monitor.work_area).area if state.corner else 0

    monitor = max(monitors, key=overlap)
    rect, area = rect_on(monitor), monitor.work_area
    if state.work_areas == tuple(each.work_area for each in monitors) and (
        overlap(monitor) or not state.corner
    ):
        return rect
    room = Rect.between(
        area.x + borders.left, area.y + borders.top, area.right - borders.right, area.bottom - borders.bottom
    )
    width, height = max(min(rect.width, room.width), 1), max(min(rect.height, room.height), 1)
    if not overlap(monitor):
        return Rect(room.x + (room.width - width) // 2, room.y + (room.height - height) // 2, width, height)
    x, y = min(max(rect.x, room.x), room.right - width), min(max(rect.y, room.y), room.bottom - height)
    return Rect(x, y, width, height)
