"""`viewer.Window` and `viewer.show`."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Self, Unpack, get_args

from viewer.api import notebook
from viewer.api.arguments import (
    FileOptions,
    Options,
    edit_from,
    host_pixels,
    names_a_file,
    take_array_reading,
    take_reading,
)
from viewer.api.recipes import as_edit, as_path
from viewer.app.application import Application
from viewer.app.files.navigation import Files
from viewer.app.pane.document import Document, FileHistory
from viewer.app.settings import Settings
from viewer.arrays.opencl_arrays import read_image
from viewer.arrays.recognising import device_array
from viewer.base.errors import UsageError, without_traceback
from viewer.base.keys import parse_keys
from viewer.base.values import as_choice, as_size, check_keys, shown
from viewer.display.screen import Backend
from viewer.editing.edit import Edit
from viewer.editing.history import History
from viewer.editing.view import Look
from viewer.engine.loading import Load, check_edit
from viewer.media.opening import Opened, open_input
from viewer.media.read_options import ReadOptions
from viewer.media.stacks.arrays import array_stack
from viewer.picture.colormap import mapping_options
from viewer.picture.pixels import PixelFormat, Pixels
from viewer.pipeline.source import HostSource, Resident, Source
from viewer.runtime import transfer
from viewer.runtime.drivers.opencl import cl, driver_errors


class WindowOptions(Options, total=False):
    """All that `Window` takes by keyword, for `show` to pass on."""

    title: str
    size: Sequence[int] | str | None
    headless: bool
    backend: Backend
    bare: bool
    device: int | str | None
    value_range: Sequence[float] | str | None
    colormap: str | None


class ShowOptions(WindowOptions, FileOptions, total=False):
    pass


class Window:
    """The viewer, showing whatever a loop of your own gives it. Its keys and panel work as always.

    Use it from the thread that made it, which on macOS must be the main one. `value_range` gives the
    values to show as black and white, and `colormap` colours for grey; further keywords are edit options.
    """

    _reading = ReadOptions()

    def __init__(
        self,
        edit: Edit | None = None,
        *,
        title: str = "array",
        size: Sequence[int] | str | None = None,
        headless: bool = False,
        backend: Backend = "auto",
        bare: bool = False,
        device: int | str | None = None,
        value_range: Sequence[float] | str | None = None,
        colormap: str | None = None,
        **options: Unpack[Options],
    ) -> None:
        check_keys(options, tuple(WindowOptions.__annotations__), "the call")
        self._title = str(title)
        colormap, wanted = mapping_options(colormap, value_range)
        self._history = History(edit_from(edit, dict(options)))
        self._thread = threading.get_ident()
        is_in_cell = not headless and notebook.needs_cell()
        self._is_headless = bool(headless) or is_in_cell
        self._document: Document | None = None
        self._last_report: dict[str, Any] = {}
        settings = Settings(
            self._history.edit,
            self._reading,
            backend=as_choice(backend, get_args(Backend), "backend"),
            device=device,
            size=None if size is None else as_size(size, "size"),
            bare=bool(bare),
            headless=self._is_headless,
            is_scripted=self._is_headless,
            look=Look(colormap=colormap, value_range=wanted),
        )
        self._app: Application | None = Application(settings)
        self._cell = notebook.Cell(self) if is_in_cell else None
        self._app.workspace.shown.panel &= not is_in_cell
        if not self._is_headless:
            notebook.keep_alive(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _repr_png_(self) -> str | None:
        """What a notebook shows for a window that has no other place to be seen."""
        if not (self._is_headless and self._app):
            return None
        self._note_change(is_shown=True)
        return notebook.as_png(self)

    @property
    def is_open(self) -> bool:
        """False once the window is closed. Asking also keeps the window answering to input."""
        if self._app is None or self._app.screen.is_closing:
            return False
        self._current().step(0)
        return not self._app.screen.is_closing

    @property
    def edit(self) -> Edit:
        """What is being done to the picture. Setting it is one step that the user can undo."""
        return self._app.pane.edit if self._app and self._app.pane.document else self._history.edit

    @edit.setter
    def edit(self, edit: Edit) -> None:
        pane = self._current().pane
        (pane.document.history if pane.document else self._history).change(as_edit(edit))
        pane.select_last_filter()
        pane.screen.redraw()
        self._note_change()

    @property
    def context(self) -> cl.Context:
        """The OpenCL context. `update` takes arrays and images made on it with no copy to the host."""
        return self._open_app().pane.device.context

    @property
    def queue(self) -> cl.CommandQueue:
        """An in-order queue on `context`. What is enqueued here before `update` needs no waiting for."""
        return self._open_app().pane.device.queue

    def update(self, frame: Any, *, axes: str | None = None) -> None:
        """Show `frame`, which may be changed or freed as soon as this returns.

        It is a picture on the host, a pyopencl array or image, or a CUDA array; `axes="CHW"` has its channels
        first. Work on a `pyopencl.Image` must be on `queue`, or finished. A stack on the host is not copied:
        its planes are read as they are shown.
        """
        app, reading = self._current(), ReadOptions(axes=axes)
        if app.screen.is_closing:
            return
        if _is_stack(frame, reading):
            self._take_stack(open_input(frame, reading))
        else:
            self._take(frame, reading)

    def wait(self) -> None:
        """Run until the user closes the window; with `headless`, only until the picture is exact."""
        app = self._current()
        if self._is_headless:
            self._settle()
        else:
            app.run()

    def screenshot(self) -> Pixels:
        """The window's own pixels in RGB, once the picture is exact."""
        return self._settle().screenshot()

    def report(self) -> dict[str, Any]:
        """What `--report` writes: the back end, the edit, times and bytes moved. It outlives `close`."""
        return self._current().report() if self._app else self._last_report

    def close(self) -> None:
        """Close the window. A second call is harmless."""
        if self._app:
            with contextlib.closing(self._current()):
                try:
                    if self._cell:
                        self._cell.close()
                    self._last_report, self._history = self.report(), History(self.edit)
                finally:
                    self._app = self._document = None

    def _open_app(self) -> Application:
        if self._app is None:
            raise UsageError("the window is closed")
        return self._app

    def _current(self) -> Application:
        """The application, with its GL context made current: another window may have taken over."""
        app = self._open_app()
        if threading.get_ident() != self._thread:
            raise UsageError("a window can be used only from the thread that made it")
        app.screen.make_current()
        return app

    def _settle(self) -> Application:
        """Raises what the window would only display: nobody may be looking."""
        app = self._current()
        was_closing, app.screen.is_closing = app.screen.is_closing, False
        app.settle()
        app.screen.is_closing |= was_closing
        if self._is_headless and app.messages.errors:
            raise without_traceback(next(iter(app.messages.errors.values())))
        return app

    def _note_change(self, *, is_shown: bool = False) -> None:
        if self._cell:
            self._cell.is_changed = not is_shown

    def _take_stack(self, opened: Opened) -> None:
        app, edit = self._current(), self.edit
        check_edit(edit, opened.frame.size, opened.frame.format)
        is_again = app.pane.document is not None and app.pane.document.history is self._history
        if not isinstance(self._history, FileHistory):
            self._history = FileHistory(edit, opened)
        with driver_errors():
            document = Document.of(app.pane.device, replace(opened, name=self._title), self._history)
        app.pane.show(document, keep_view=is_again)
        self._note_change()
        app.run_until(lambda: not app.pane.is_busy)

    def _take(self, frame: Any, reading: ReadOptions) -> None:
        pane, document = self._open_app().pane, self._document
        source, is_from_device = self._open_app().on_device(lambda: self._source_of(frame, reading))
        if document is None or document is not pane.document:
            check_edit(self._history.edit, source.size, source.format)
            self._document = Document(self._title, source, self._history, is_from_device=is_from_device)
            pane.show(self._document)
        else:
            document.source, document.is_from_device = source, is_from_device
        self._note_change()
        self._open_app().run_until(lambda: not pane.is_busy)

    def _source_of(self, frame: Any, reading: ReadOptions) -> tuple[Source, bool]:
        """A copy of `frame`, and whether `frame` is on a device."""
        device, pixels = self._open_app().pane.device, None
        if isinstance(frame, cl.Image):
            surface = read_image(device, frame)
        elif array := device_array(frame):
            surface = array.read(device, array.layout.as_picture(reading.axes, reading.plane_at))
        else:
            pixels = host_pixels(frame, reading.axes, reading.at)
            if (
                pixels.shape[0] * pixels.shape[1] * PixelFormat.of(pixels).device_bytes
                > device.capacity.resident_bytes
            ):
                return HostSource(device, pixels.copy()), False
            surface = transfer.upload(device, pixels)
        device.finish()
        return Resident(device, surface), pixels is None


class _Showing(Window):
    """A window that can also open a file and press keys, for `show`."""

    def __init__(self, reading: ReadOptions | None, edit: Edit | None, **options: Any) -> None:
        self._reading = reading or self._reading
        super().__init__(edit, **options)

    def open(self, load: Load) -> None:
        app = self._current()
        check_edit(self.edit, load.result().frame.size, load.result().frame.format)
        app.workspace.get(Files).start([load.path], load)
        self._note_change()

    def press(self, keys: Iterable[str]) -> None:
        self._current().press(keys)
        self._settle()


def show(
    picture: Any,
    edit: Edit | None = None,
    *,
    keys: str | None = None,
    **options: Unpack[ShowOptions],
) -> Edit:
    """Show an array, a stack, a PIL image or a file until the window is closed, and return its edit.

    Keywords are those of `Window` and of `render`. `keys` presses those keys, as `--keys` does, and returns.
    """
    check_keys(options, (*ShowOptions.__annotations__, "keys"), "the call")
    if not isinstance(keys, str | None):
        raise UsageError(f"keys is one string, such as 'a*30 Tab', not {shown(keys)}")
    given: dict[str, Any] = dict(options)
    is_file = names_a_file(picture, options)
    reading = take_reading(picture, given) if is_file else take_array_reading(given)
    assert reading
    presses = None if keys is None else parse_keys(keys)
    with contextlib.ExitStack() as stack:
        # A picture that is wrong is refused before any window flashes up.
        content: Any = picture
        if is_file:
            content = Load(None if picture is None else as_path(picture), reading)
            stack.callback(content.discard)
            content.result()
        elif array := device_array(picture):
            array.layout.as_picture(reading.axes, reading.plane_at)
        elif _is_stack(picture, reading):
            content = stack.enter_context(open_input(picture, reading))
        else:
            content, reading = host_pixels(picture, reading.axes, reading.at), ReadOptions()
        window = stack.enter_context(_Showing(reading if is_file else None, edit, **given))
        if isinstance(content, Load):
            window.open(content)
        elif isinstance(content, Opened):
            window._take_stack(content)
        else:
            window._take(content, reading)
        if presses is None:
            window.wait()
        else:
            window.press(presses)
        return window.edit


def _is_stack(picture: Any, reading: ReadOptions) -> bool:
    """Whether `picture` is an array on the host with more axes than a picture has."""
    is_on_host = len(getattr(picture, "shape", ())) > 2 and not (
        isinstance(picture, cl.Image) or device_array(picture)
    )
    return is_on_host and bool(array_stack(picture, "array", reading).lengths)
