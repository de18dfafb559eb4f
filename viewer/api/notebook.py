"""Windows in IPython and Jupyter: alive between cells, or shown in the cell where there is no display."""

from __future__ import annotations

import base64
import importlib
import io
import sys
import threading
import time
from typing import Any, Protocol

from viewer.base import notices
from viewer.base.errors import ViewerError
from viewer.display.screens import has_display
from viewer.picture.pixels import Pixels

_TURN_S = 0.01
_HOOK_NAME = "clview"


class _Window(Protocol):
    @property
    def is_open(self) -> bool: ...
    def screenshot(self) -> Pixels: ...
    def close(self) -> None: ...


_alive: list[_Window] = []
"""The windows that a terminal's prompt runs."""


def needs_cell() -> bool:
    """Whether this is a notebook's kernel, on a machine with no display."""
    return hasattr(_shell(), "kernel") and not has_display()


def keep_alive(window: _Window) -> None:
    """Have IPython run `window` while no cell is running. Outside IPython, nothing happens."""
    if (shell := _shell()) is None or threading.current_thread() is not threading.main_thread():
        return
    if hasattr(shell, "kernel"):
        # The kernel's own loop has room for any number of windows, and `%gui` and `%matplotlib` leave it be.
        loop = sys.modules["asyncio"].get_running_loop()

        def turn() -> None:
            if _take_turn(window):
                loop.call_later(_TURN_S, turn)

        loop.call_soon(turn)
    elif getattr(shell, "active_eventloop", "") in (None, _HOOK_NAME) and not shell.simple_prompt:
        _alive.append(window)
        importlib.import_module("IPython.terminal.pt_inputhooks").register(_HOOK_NAME, _run_until_typing)
        if shell.active_eventloop is None:
            shell.enable_gui(_HOOK_NAME)
    else:
        notices.warn("this IPython prompt cannot run the window; call its wait() to use it", topic="prompt")


class Cell:
    """Shows a window's picture under each cell that changed it, unless the cell has done so itself."""

    def __init__(self, window: _Window) -> None:
        self.is_changed = False
        self._window = window
        self._shell = _shell()
        self._shell.events.register("post_execute", self._show)

    def close(self) -> None:
        self._shell.events.unregister("post_execute", self._show)
        self._show()

    def _show(self) -> None:
        if self.is_changed:
            self.is_changed = False
            self._shell.display_pub.publish(
                {"image/png": as_png(self._window), "text/plain": "<viewer.Window>"}
            )


def as_png(window: _Window) -> str:
    """The window's pixels as a PNG file, in Base64."""
    from PIL import Image

    Image.fromarray(window.screenshot()).save(data := io.BytesIO(), "png", compress_level=3)
    return base64.b64encode(data.getvalue()).decode()


def _shell() -> Any:
    """IPython's shell, without importing IPython: if nobody has, there is none."""
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def _take_turn(window: _Window) -> bool:
    """One turn of the window's loop. False once the window has been closed, by the user or by a fault."""
    try:
        if window.is_open:
            return True
    except ViewerError as error:
        notices.error(error)
    window.close()
    return False


def _run_until_typing(context: Any) -> None:
    """The terminal's input hook."""
    while _alive and not context.input_is_ready():
        _alive[:] = filter(_take_turn, _alive)
        time.sleep(_TURN_S)
