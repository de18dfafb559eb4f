"""A GL context with something to draw on, and the input that comes with it."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from viewer.base.errors import UsageError
from viewer.base.geometry import Size
from viewer.base.values import as_number
from viewer.display.desktop import WindowState
from viewer.display.events import Event
from viewer.picture.pixels import Pixels

if TYPE_CHECKING:
    from viewer.display.framebuffer import Framebuffer

Backend = Literal["auto", "shared", "copy"]
"""How frames reach the screen."""

DEFAULT_SIZE_PT = Size(1280, 720)
LARGEST_SIDE_PX = 16384


class Screen:
    """An off-screen framebuffer and a queue of events. A real window overrides what it has of its own.

    Only `wake`, `redraw` and `post` may be called from other threads.
    """

    def __init__(self, size: Size) -> None:
        self.needs_redraw = True
        self.is_closing = False
        self.may_draw_ahead = True
        """After a swap, the next frame can be begun before its input comes."""
        self.draw_frame: Callable[[], None] = lambda: None
        """Called from within `events`, where the system holds on to that call while the user resizes."""
        self.state: WindowState | None = None
        """The window's size and place at the last `events`, if it was opened with a state."""
        self.title = ""
        self.clipboard = ""
        self._copied: Pixels | list[Path] = []
        self._size = size
        self._scale = chosen_scale() or 1.0
        self._events: deque[Event] = deque()
        self._woken = threading.Event()
        self._framebuffer: Framebuffer | None = None

    @property
    def size(self) -> Size:
        """In real pixels. A minimised window may have none."""
        return self._size

    @property
    def scale(self) -> float:
        """Real pixels to a point: 2 on a typical HiDPI screen."""
        return self._scale

    def make_current(self) -> None:
        raise NotImplementedError

    def begin_frame(self) -> None:
        """Direct drawing to this screen."""
        self.begin_capture()

    def begin_capture(self) -> Framebuffer:
        """Direct drawing to a framebuffer that can be read back."""
        if self._framebuffer is None or self._framebuffer.size != self.size:
            # PyOpenGL is slow to import, and a window can be opened meanwhile.
            from viewer.display.framebuffer import Framebuffer

            self._drop_framebuffer()
            self._framebuffer = Framebuffer(self.size)
        self._framebuffer.bind()
        return self._framebuffer

    def swap(self) -> None:
        """Show what was drawn."""

    def events(self, timeout_s: float | None) -> list[Event]:
        """The new events. If there are none, wait for one, for `wake`, or for `timeout_s`."""
        self._wait(0 if self._events else timeout_s)
        return [self._events.popleft() for _ in range(len(self._events))]

    def post(self, event: Event) -> None:
        self._events.append(event)
        self.wake()

    def wake(self) -> None:
        self._woken.set()

    def redraw(self) -> None:
        """Ask for a frame, after a change to the interface. Panes notice their own changes."""
        self.needs_redraw = True
        self.wake()

    def resize(self, size: Size) -> None:
        self._size = size

    def set_title(self, title: str) -> None:
        self.title = title

    def get_clipboard(self) -> str:
        """The clipboard's text, or an empty string."""
        return self.clipboard

    def set_clipboard(self, text: str) -> None:
        self.clipboard = text

    def copy_picture(self, rgba: Pixels) -> None:
        """Put 8-bit sRGB on the clipboard. This may be slow, and any thread may call it."""
        self._copied = rgba

    def paste(self) -> Pixels | list[Path]:
        """The clipboard's picture in 8-bit RGBA, or else its files. This may be slow, like `copy_picture`."""
        return self._copied

    def set_cursor(self, shape: str) -> None:
        """`arrow`, `crosshair`, `move`, `ew`, `ns`, `nwse` or `nesw`."""

    def toggle_full_screen(self) -> None:
        pass

    def close(self) -> None:
        self._drop_framebuffer()

    def _wait(self, timeout_s: float | None) -> None:
        self._woken.wait(timeout_s)
        self._woken.clear()

    def _drop_framebuffer(self) -> None:
        if self._framebuffer:
            self._framebuffer.close()
            self._framebuffer = None


def chosen_scale() -> float | None:
    if not (text := os.environ.get("CLVIEW_SCALE")):
        return None
    if not 0.25 <= (scale := as_number(text, "CLVIEW_SCALE")) <= 8:
        raise UsageError(f"CLVIEW_SCALE must be from 0.25 to 8, not {text}")
    return scale
