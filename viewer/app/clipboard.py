"""Copies the edited picture to the clipboard, and opens what is pasted."""

from __future__ import annotations

from concurrent.futures import Future, wait
from pathlib import Path

from viewer.app.component import Component
from viewer.app.input.binding import Binding
from viewer.app.pane.document import Document
from viewer.app.pane.pane import Pane
from viewer.base import limits, notices
from viewer.base.errors import LimitError, ViewerError
from viewer.display.events import Drop
from viewer.editing.edit import Edit
from viewer.editing.history import History
from viewer.engine.background import in_background
from viewer.engine.frames import frame_source
from viewer.picture.colour import SRGB
from viewer.picture.pixels import PixelFormat, Pixels
from viewer.pipeline.download import to_array
from viewer.pipeline.export import edited
from viewer.pipeline.source import Converted, HostSource
from viewer.runtime.drivers.opencl import driver_errors
from viewer.runtime.priority import Cancelled

_MOST_COPIED_PIXELS = 1 << 27


class Clipboard(Component):
    def __init__(self, pane: Pane) -> None:
        self._pane = pane
        self._copying: Future[None] | None = None
        self._pasting: Future[Pixels | list[Path]] | None = None
        self._is_closed = False

    @property
    def is_pending(self) -> bool:
        return bool(self._copying or self._pasting)

    def copy(self) -> None:
        """Copy the result as a save would make it, in the 8-bit sRGB that other programs expect."""
        pane, document, edit = self._pane, self._pane.document, self._pane.edit
        if document is None or self._copying:
            return
        if (stages := pane.find_stages(edit)) is None:
            raise ViewerError("a filter is still being loaded; copy when its picture shows")
        source = (
            frame_source(pane.device, document.frame)
            if document.plane and document.frame
            else document.source
        )

        def run() -> None:
            with driver_errors(), pane.device.priority.background(lambda: self._is_closed):
                result = edited(source, stages, edit)
                if result.size.area > _MOST_COPIED_PIXELS:
                    raise LimitError(f"{result.size} is over the limit of {_MOST_COPIED_PIXELS:,} pixels")
                rgba = to_array(Converted(result, PixelFormat(4, "uint8"), SRGB))
            pane.screen.copy_picture(rgba)
            pane.messages.say(f"Copied the picture, {result.size.width} × {result.size.height}")

        self._copying = in_background("clipboard", run, pane.screen.wake)

    def paste(self) -> None:
        self._pasting = self._pasting or in_background(
            "clipboard", self._pane.screen.paste, self._pane.screen.wake
        )

    def update(self, now_s: float) -> float | None:
        if (copying := self._copying) and copying.done():
            self._copying = None
            try:
                copying.result()
            except (ViewerError, MemoryError, Cancelled) as error:
                notices.error(f"not copied: {str(error) or 'out of memory'}")
        if (pasting := self._pasting) and pasting.done():
            self._pasting = None
            try:
                self._open(pasting.result())
            except (ViewerError, MemoryError) as error:
                notices.error(f"not pasted: {str(error) or 'out of memory'}")
        return None

    def close(self) -> None:
        self._is_closed = True
        wait([self._copying] if self._copying else [])
        self._copying = self._pasting = None

    def _open(self, pasted: Pixels | list[Path]) -> None:
        pane = self._pane
        if not isinstance(pasted, list):
            limits.INPUT_PIXELS.check(pasted.shape[0] * pasted.shape[1], "the pasted picture")
            pixels = pasted[..., :3].copy() if pasted[..., 3].min() == 255 else pasted
            pane.show(Document("pasted picture", HostSource(pane.device, pixels), History(Edit())))
        elif pasted:
            pane.screen.post(Drop(tuple(pasted)))
        else:
            pane.messages.say("The clipboard holds no picture or file")


BINDINGS = [
    Binding("ctrl+shift+c", "copy the picture", lambda w: w.get(Clipboard).copy()),
    Binding("ctrl+v", "paste a picture, or open copied files", lambda w: w.get(Clipboard).paste()),
]
