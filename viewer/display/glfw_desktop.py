"""Puts a GLFW window in its place on the desktop, and follows it from there."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from viewer.base.geometry import Rect, Size
from viewer.display.desktop import Borders, Monitor, WindowState, place
from viewer.display.glfw_library import counts_in_points, glfw, is_wayland

# Wayland tells neither a frame's size before it is shown, nor where panels are: this allows for both.
_WAYLAND_BORDERS = Borders(8, 80, 8, 8)


def size_to_create(state: WindowState) -> Size:
    """On Wayland the first frame has the size that its window was made with, so that must fit already."""
    if is_wayland() and (monitors := _monitors()):
        return place(state, monitors, _WAYLAND_BORDERS).size
    return state.size_pt


def show_window(window: Any, state: WindowState) -> None:
    """Show a window that was made hidden, as near to `state` as the monitors allow."""
    if not is_wayland() and (monitors := _monitors()):
        rect = place(state, monitors, Borders(*glfw.get_window_frame_size(window)))
        # Windows rescales a window that moves to another monitor, and macOS resizes from the bottom left.
        glfw.set_window_pos(window, rect.x, rect.y)
        glfw.set_window_size(window, *rect.size)
        glfw.set_window_pos(window, rect.x, rect.y)
    glfw.show_window(window)


def state_of(window: Any, last: WindowState) -> WindowState:
    """A window that is minimised, maximised or full screen keeps the size and corner of `last`."""
    if glfw.get_window_attrib(window, glfw.ICONIFIED) or glfw.get_window_monitor(window):
        return last
    if glfw.get_window_attrib(window, glfw.MAXIMIZED):
        return replace(last, is_maximised=True)
    units_per_pt = 1 if counts_in_points() else glfw.get_window_content_scale(window)[0] or 1
    return WindowState(
        Size(*(round(side / units_per_pt) for side in glfw.get_window_size(window))),
        None if is_wayland() else glfw.get_window_pos(window),
        work_areas=tuple(monitor.work_area for monitor in _monitors()),
    )


def monitor_of(window: Any) -> Any:
    """The monitor that holds the window's centre."""
    (x, y), (width, height) = glfw.get_window_pos(window), glfw.get_window_size(window)
    for monitor in glfw.get_monitors():
        (left, top), size = glfw.get_monitor_pos(monitor), glfw.get_video_mode(monitor).size
        if 0 <= x + width / 2 - left < size.width and 0 <= y + height / 2 - top < size.height:
            return monitor
    return glfw.get_primary_monitor()


def _monitors() -> list[Monitor]:
    monitors = []
    for handle in glfw.get_monitors():
        area, scale = Rect(*glfw.get_monitor_workarea(handle)), glfw.get_monitor_content_scale(handle)[0] or 1
        if is_wayland():  # There GLFW gives the whole video mode, in pixels.
            area = Rect(area.x, area.y, round(area.width / scale), round(area.height / scale))
        if area.area:
            monitors.append(Monitor(area, 1 if counts_in_points() else scale))
    return monitors
