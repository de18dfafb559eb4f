"""One window: its parts, and the loop that runs them."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Self

from viewer.app import window_state
from viewer.app.controls import Controls
from viewer.app.files import Files
from viewer.app.keyboard import Keyboard
from viewer.app.parts import extra_parts
from viewer.app.picture import Picture
from viewer.app.playback import Playback
from viewer.app.saving import Saver
from viewer.app.statistics import Statistics
from viewer.app.title import title_of
from viewer.app.workspace import Part, Workspace
from viewer.base import notices
from viewer.base.errors import DisplayError, ViewerError
from viewer.base.geometry import Size
from viewer.display import gl
from viewer.display.bridge import Backend, Bridge
from viewer.display.desktop import WindowState
from viewer.display.events import Close, Event, KeyDown, KeyUp, Redraw
from viewer.display.screen import DEFAULT_SIZE_PT
from viewer.display.screens import open_screen
from viewer.editing.edit import Edit
from viewer.editing.recipe import to_recipe
from viewer.media.read_options import ReadOptions
from viewer.picture.pixels import Pixels
from viewer.runtime.selection import choose_device


@dataclass(frozen=True)
class Settings:
    edit: Edit = field(default_factory=Edit)
    """What each file starts with."""
    reading: ReadOptions = field(default_factory=ReadOptions)
    backend: Backend = "auto"
    device: int | str | None = None
    size: Size | None = None
    bare: bool = False
    headless: bool = False
    is_scripted: bool = False
    """Nobody is at the keys, so a clip waits to be played, and no offer is made."""
    started_s: float = field(default_factory=time.perf_counter)
    remembers_window: bool = False
    """The window opens as the last such one was left."""


class Application:
    """Use it from one thread, which on macOS must be the main one."""

    def __init__(self, settings: Settings) -> None:
        # ROCm finds no device if GL has started first.
        choose_device(settings.device)
        with contextlib.ExitStack() as stack, contextlib.ExitStack() as listening:
            self.screen = stack.enter_context(
                contextlib.closing(
                    open_screen(settings.size, headless=settings.headless, state=_first_state(settings))
                )
            )
            if settings.remembers_window:
                stack.callback(lambda: window_state.remember(self.screen.state))
            bridge = stack.enter_context(contextlib.closing(Bridge(settings.backend, settings.device)))
            self.workspace = workspace = Workspace(self.screen, bridge)
            listening.enter_context(workspace.messages.audience.listening())
            stack.callback(self._forget_pictures)
            self.picture = stack.enter_context(contextlib.closing(Picture(workspace, bare=settings.bare)))
            self.controls = controls = Controls(
                workspace,
                self.picture,
                Files(workspace, settings.edit, settings.reading),
                Playback(workspace, self.picture, autoplay=not settings.is_scripted),
                Saver(workspace),
                Statistics(settings.started_s),
            )
            own: list[Part] = [Keyboard(controls), controls.files, controls.playback, controls.saver]
            for part in own:
                stack.callback(part.close)
            extra = [
                stack.enter_context(contextlib.closing(part))
                for part in extra_parts(controls, settings.bare, settings.is_scripted)
            ]
            self.parts = [*extra, *own]
            self._stack: contextlib.ExitStack | None = stack.pop_all()
        self._wait_s: float | None = 0
        self._was_busy = False
        self._cleared: tuple[Size, Size] | None = None
        """The sizes of screen and viewport, while the next frame's viewport is known to be blank."""
        self.screen.draw_frame = lambda: self._respond([Redraw()])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """In the reverse order of making: parts, then OpenCL, then GL. Calling it twice is harmless."""
        stack, self._stack = self._stack, None
        if stack:
            self.workspace.is_closing = True
            self.screen.draw_frame = lambda: None  # The screen would otherwise keep the application alive.
            self.screen.make_current()
            with self.workspace.messages.audience.listening():
                stack.close()

    def run(self) -> None:
        while not self.workspace.is_closing:
            self.step(None)

    def run_until(self, is_done: Callable[[], bool]) -> None:
        self.step(0)
        while not is_done() and not self.workspace.is_closing and self.screen.size.area:
            self.step(0.05)

    def settle(self) -> None:
        """Until the screen shows the exact picture, and nothing is under way."""
        self.controls.playback.pause()
        self.run_until(
            lambda: not self._is_pending and self.picture.is_settled and not self.workspace.needs_redraw
        )

    def press(self, keys: Iterable[str]) -> None:
        """Through the real bindings, with a frame for each."""
        self.run_until(lambda: not self._is_pending and self.picture.has_answered)
        for key in keys:
            if self.workspace.is_closing:
                return
            self.screen.post(KeyDown(key))
            self.screen.post(KeyUp(key))
            self.run_until(lambda: not self._is_pending and self.picture.has_answered)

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
            waits = [part.update(now_s) for part in self.parts]
            has_changed, wait_s = self.picture.refresh(now_s)
            is_busy = self.picture.is_busy
            if (has_changed or workspace.needs_redraw or is_busy != self._was_busy) and self.screen.size.area:
                self._show_frame(started_s)
        # What waited for the picture may go on now.
        self._wait_s = 0 if has_changed else _soonest([*waits, wait_s])
        self._was_busy = is_busy

    def screenshot(self) -> Pixels:
        """The window as it looks now, in RGB."""
        if not self.screen.size.area:
            raise DisplayError("there is no screenshot of a minimised window")
        self.screen.make_current()
        framebuffer = self.screen.begin_capture()
        self._cleared = None
        self._draw()
        return framebuffer.read()

    def report(self) -> dict[str, object]:
        workspace, document, player = self.workspace, self.workspace.document, self.controls.playback.player
        return {
            "backend": workspace.bridge.backend,
            "reason": workspace.bridge.reason,
            "device": workspace.device.name,
            "gl_renderer": gl.renderer(),
            "file": str(document.path or document.name) if document else None,
            "frame": document.frame.index if document and document.frame else 0,
            "dropped_frames": player.dropped if player else 0,
            "edit": to_recipe(workspace.edit),
            "errors": list(workspace.problems.values()),
            **self.controls.statistics.summary(),
        }

    @property
    def _is_pending(self) -> bool:
        return any(part.is_pending for part in self.parts)

    def _dispatch(self, event: Event) -> None:
        self.workspace.is_closing |= isinstance(event, Close)
        if isinstance(event, Redraw):
            self.workspace.needs_redraw, self._cleared = True, None
        try:
            for part in self.parts:
                # Every part hears of a key's release, or one that is held would stay held.
                if part.handle(event) and not isinstance(event, KeyUp):
                    break
        except ViewerError as error:
            notices.error(error)

    def _show_frame(self, started_s: float) -> None:
        self.workspace.needs_redraw = False
        self.screen.begin_frame()
        self._draw()
        gl.GL.glFinish()
        drawn_s = time.perf_counter()
        self.screen.swap()
        frame_s, swap_s = drawn_s - started_s, time.perf_counter() - drawn_s
        self._clear_ahead()
        has_picture = self.picture.presented is not None
        self.controls.statistics.add(
            frame_s, swap_s, self.workspace.device.host_bytes, has_picture=has_picture
        )
        self.screen.set_title(title_of(self.workspace))
        self.workspace.device.pool.trim(self.workspace.device.queue)

    def _clear_ahead(self) -> None:
        """While we wait for input, so that the answer to it need not."""
        if self.screen.may_draw_ahead:
            self.picture.clear()
            self._cleared = self.screen.size, self.workspace.viewport

    def _draw(self) -> None:
        self.picture.draw(is_cleared=self._cleared == (self.screen.size, self.workspace.viewport))
        self._cleared = None
        for part in reversed(self.parts):
            try:
                part.draw()
            except ViewerError as error:
                notices.error(error)
        gl.check_errors("drawing")

    def _forget_pictures(self) -> None:
        """Their device memory must go before the context does."""
        workspace = self.workspace
        workspace.document = workspace.compared = workspace.marked = None
        workspace.find_stages = lambda _: None


def _first_state(settings: Settings) -> WindowState | None:
    """None for a script, whose window is the same size on any monitor."""
    if settings.is_scripted:
        return None
    return (window_state.recall() if settings.remembers_window else None) or WindowState(DEFAULT_SIZE_PT)


def _soonest(waits_s: Iterable[float | None]) -> float | None:
    return min((max(wait_s, 0) for wait_s in waits_s if wait_s is not None), default=None)
