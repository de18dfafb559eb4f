"""Shows a camera's embedded preview while its raw file is being developed."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future

from viewer.app.component import Component
from viewer.app.pane.pane import Pane
from viewer.engine.frames import frame_source
from viewer.engine.loading import Load
from viewer.picture.frame import Frame


class Placeholder(Component):
    def __init__(self, pane: Pane, awaited: Callable[[], Load | None]) -> None:
        """`awaited` gives the file that the user is waiting to see, if any."""
        self._pane, self._awaited = pane, awaited
        self._load: Load | None = None
        self._preview: Future[Frame | None] | None = None

    def update(self, now_s: float) -> float | None:
        pane = self._pane
        if (load := self._awaited()) is not self._load:
            self._load, pane.placeholder = load, None
            self._preview = load.preview(pane.screen.wake) if load and not load.is_done else None
        if (preview := self._preview) and preview.done():
            self._preview = None
            if frame := preview.result():
                pane.placeholder = frame_source(pane.device, frame)
        return None
