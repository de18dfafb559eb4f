"""One window, and the loop that runs its components and draws its panes."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple, Self, TypeVar

from viewer.app import startup, window_state
from viewer.app.pane.renderer import build_in_background
from viewer.app.playback.playback import Playback
from viewer.app.settings import Settings
from viewer.app.workspace import Workspace
from viewer.base import notices
from viewer.base.errors import DisplayError, ViewerError, printable
from viewer.base.geometry import Rect, Size
from viewer.display import gl, painter
from viewer.display.bridge import Bridge
from viewer.display.events import Close, Event, KeyDown, KeyUp, Redraw
from viewer.display.screen import Screen
from viewer.editing.recipe import to_recipe
from viewer.filters.step import FilterStep
from viewer.picture.pixels import Pixels
from viewer.runtime.device import NotBuilt
from viewer.runtime.drivers.opencl import driver_errors
from viewer.runtime.priority import Busy

_T = TypeVar("_T")
_BACKDROP, _BARE_BACKDROP = (0.08, 0.08, 0.08, 1), (0, 0, 0, 1)


class _Prepared(NamedTuple):
    """A frame that was begun ahead, and the sizes that it holds for."""

    window: Size
    picture_area: Size
    uncleared: list[Rect]


class Application:
    """For use from one thread, which on macOS must be the main thread."""

    def __init__(self, settings: Settings, screen: Screen | None = None) -> None:
        """Takes over `screen`, if `startup.open_window` has been called already."""
        features = startup.import_features(bare=settings.bare)
        with contextlib.ExitStack() as stack, contextlib.ExitStack() as listening:
            self.screen = stack.enter_context(contextlib.closing(screen or startup.open_window(settings)))
            if settings.remembers_window:
                stack.callback(lambda: window_state.remember(self.screen.state))
            bridge = stack.enter_context(contextlib.closing(Bridge(settings.backend, settings.device)))
            self.workspace = workspace = Workspace(self.screen, bridge, settings)
            self.pane, self.messages = workspace.pane, workspace.messages
            listening.enter_context(workspace.messages.audience.listening())
            stack.callback(self._close_panes)
            for make in reversed(features.result()):
                if component := make(workspace):
                    workspace.components.insert(0, stack.enter_context(contextlib.closing(component)))
            self._stack: contextlib.ExitStack | None = stack.pop_all()
        self._wait_s: float | None = 0
        self._was_busy = False
        self._covered: list[Rect] = []
        self._prepared: _Prepared | None = None
        self.screen.draw_frame = lambda: self._respond([Redraw()])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the components, then OpenCL, then GL. A second call is harmless."""
        stack, self._stack = self._stack, None
        if stack:
            self.screen.is_closing = True
            self.screen.draw_frame = lambda: None  # The screen would otherwise keep the application alive.
            self.screen.make_current()
            with self.workspace.messages.audience.listening():
                stack.close()

    def run(self) -> None:
        while not self.screen.is_closing:
            self.step(None)

    def run_until(self, is_done: Callable[[], bool]) -> None:
        self.step(0)
        while not is_done() and not self.screen.is_closing and self.screen.size.area:
            self.step(0.05)

    def settle(self) -> None:
        """Run until the screen shows the exact picture, and nothing is under way."""
        workspace = self.workspace
        workspace.get(Playback).pause()
        self.run_until(
            lambda: (
                all(each.is_settled for each in workspace.components)
                and all(pane.renderer.is_settled and not pane.is_busy for pane in workspace.panes)
                and not self.screen.needs_redraw
            )
        )

    def press(self, keys: Iterable[str]) -> None:
        """Press keys through the real bindings, with a frame for each."""
        self.run_until(self._has_answered)
        for key in keys:
            if self.screen.is_closing:
                return
            self.screen.post(KeyDown(key))
            self.screen.post(KeyUp(key))
            self.run_until(self._has_answered)

    def on_device(self, work: Callable[[], _T]) -> _T:
        """Run `work`, which must be safe to repeat. The window stays alive while its kernels are compiled."""
        while True:
            try:
                with driver_errors(), self.pane.device.priority.foreground():
                    return work()
            except NotBuilt as missing:
                build = build_in_background(self.pane.device, missing, self.screen)
                self.run_until(build.done)
                build.result()
            except Busy:
                self.step(0)

    def step(self, timeout_s: float | None) -> None:
        """One turn of the loop: wait so long for input, act on it, and draw if anything changed."""
        self._respond(self.screen.events(_soonest([timeout_s, self._wait_s])))

    def _respond(self, events: Iterable[Event]) -> None:
        workspace, started_s = self.workspace, time.perf_counter()
        self.screen.make_current()  # The program may have other windows.
        with workspace.messages.audience.listening():
            for event in events:
                self._dispatch(event)
            now_s = time.perf_counter()
            waits = [component.update(now_s) for component in workspace.components]
            has_changed = self._refresh_panes(now_s, waits)
            is_busy = any(pane.is_busy for pane in workspace.panes)
            if (
                has_changed or self.screen.needs_redraw or is_busy != self._was_busy
            ) and self.screen.size.area:
                self._show_frame(started_s)
        # What waited for the picture may go on now.
        self._wait_s = 0 if has_changed else _soonest(waits)
        self._was_busy = is_busy

    def screenshot(self) -> Pixels:
        """The window as it looks now, in RGB."""
        if not self.screen.size.area:
            raise DisplayError("there is no screenshot of a minimised window")
        self.screen.make_current()
        framebuffer = self.screen.begin_capture()
        self._prepared = None
        for component in self.workspace.components:
            component.handle(Redraw())
        self._draw()
        return framebuffer.read()

    def report(self) -> dict[str, object]:
        workspace, document, player = self.workspace, self.pane.document, self.workspace.get(Playback).player
        return {
            "backend": workspace.bridge.backend,
            "reason": workspace.bridge.reason,
            "device": self.pane.device.name,
            "gl_renderer": gl.renderer(),
            "file": str(document.path or document.name) if document else None,
            "frame": document.frame.index if document and document.frame else 0,
            "dropped_frames": player.dropped if player else 0,
            "edit": to_recipe(self.pane.edit),
            "errors": list(self.messages.problems.values()),
            **self.workspace.statistics.summary(),
        }

    def _has_answered(self) -> bool:
        return not any(each.is_pending for each in self.workspace.components) and all(
            pane.renderer.has_answered and not pane.loader.is_decoding for pane in self.workspace.panes
        )

    def _refresh_panes(self, now_s: float, waits: list[float | None]) -> bool:
        """Returns whether any pane's texture changed, and adds to `waits`."""
        self.workspace.arrange_panes()
        has_changed = False
        for pane in self.workspace.panes:
            is_new, wait_s = pane.refresh(now_s)
            has_changed |= is_new
            waits.append(wait_s)
        errors = self.pane.errors
        for pane in self.workspace.panes[1:]:
            errors = {topic: errors[topic] or error for topic, error in pane.errors.items()}
        for topic, error in errors.items():
            if error or topic in self.messages.errors:
                self.messages.set_problem(topic, error)
        return has_changed

    def _dispatch(self, event: Event) -> None:
        self.screen.is_closing |= isinstance(event, Close)
        if isinstance(event, Redraw):
            self.screen.needs_redraw, self._prepared = True, None
            self.workspace.arrange_panes()
        try:
            for component in self.workspace.components:
                # Every component hears of a key's release, or a key that is held would stay held.
                if component.handle(event) and not isinstance(event, KeyUp):
                    break
        except ViewerError as error:
            notices.error(error)

    def _show_frame(self, started_s: float) -> None:
        self.screen.needs_redraw = False
        self.screen.begin_frame()
        self._draw()
        gl.GL.glFinish()
        drawn_s = time.perf_counter()
        self.screen.swap()
        frame_s, swap_s = drawn_s - started_s, time.perf_counter() - drawn_s
        if self.screen.may_draw_ahead:
            self._prepare()
        has_picture = self.pane.renderer.presented is not None
        self.workspace.statistics.add(frame_s, swap_s, self.pane.device.host_bytes, has_picture=has_picture)
        self.screen.set_title(_title(self.workspace))
        self.pane.device.pool.trim(self.pane.device.queue)

    def _prepare(self) -> None:
        """Draw what is known of the next frame before its input comes, so that the answer is quicker."""
        area = self.workspace.picture_area
        # The next pictures will most likely cover all but the rims of these.
        cores = [rect.grown(-(min(rect.size) // 8)) for rect in self._covered if rect.area]
        self._clear([area.rect], cores)
        for component in self.workspace.components:
            component.prepare()
        self._prepared = _Prepared(self.screen.size, area, cores)

    def _clear(self, areas: list[Rect], holes: list[Rect]) -> None:
        for hole in holes:
            areas = [piece for area in areas if not hole.contains(area) for piece in area.around(hole)]
        if areas:
            painter.clear(
                areas, self.screen.size, _BARE_BACKDROP if self.workspace.settings.bare else _BACKDROP
            )

    def _draw(self) -> None:
        area, prepared, self._prepared = self.workspace.picture_area, self._prepared, None
        if prepared and prepared[:2] != (self.screen.size, area):
            prepared = None
        self._covered = [pane.renderer.draw(pane.viewport) for pane in self.workspace.panes]
        self._clear(prepared.uncleared if prepared else [area.rect], self._covered)
        for component in reversed(self.workspace.components):
            try:
                component.draw(is_prepared=prepared is not None)
            except ViewerError as error:
                notices.error(error)
        gl.check_errors("drawing")

    def _close_panes(self) -> None:
        for pane in self.workspace.panes:
            pane.close()


def _title(workspace: Workspace) -> str:
    if (document := workspace.pane.document) is None:
        return f"clview | {workspace.bridge.backend}"
    edit = workspace.pane.levelled_edit
    filters = " + ".join(map(_summary, edit.active_filters)) or "no filter"
    angle = f"{round(edit.rotate, 2) + 0.0:g}°"
    name = document.path.name if document.path else document.name
    return printable(f"{name} | {angle} | {filters} | {workspace.bridge.backend} | clview")


def _summary(step: FilterStep) -> str:
    numbers = [f"{value:g}" for _, value in step.settings if isinstance(value, int | float)]
    return " ".join([step.label, *numbers[:1]])


def _soonest(waits_s: Iterable[float | None]) -> float | None:
    return min((max(wait_s, 0) for wait_s in waits_s if wait_s is not None), default=None)
