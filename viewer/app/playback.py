"""Plays the open clip."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

from viewer.app.document import Document
from viewer.app.picture import Picture
from viewer.app.workspace import Part, Workspace
from viewer.engine.frames import read_for

if TYPE_CHECKING:
    from viewer.engine.player import Player

_log = logging.getLogger(__name__)


class Playback(Part):
    def __init__(self, workspace: Workspace, picture: Picture, *, autoplay: bool) -> None:
        self.player: Player | None = None
        """None unless a clip is open."""
        self._workspace = workspace
        self._picture = picture
        self._autoplay = autoplay
        self._document: Document | None = None
        self._stopped_because: str | None = None

    @property
    def is_pending(self) -> bool:
        return self.player is not None and self.player.is_seeking

    def toggle(self) -> None:
        if self.player:
            self.player.toggle()

    def step(self, direction: int) -> None:
        if self.player:
            self.player.step(direction)

    def pause(self) -> None:
        if self.player and self.player.is_playing:
            self.player.toggle()

    def update(self, now_s: float) -> float | None:
        if (document := self._workspace.document) is not self._document:
            self._open(document)
        # A frame that replaced one still being filtered would be replaced in its turn, and none would show.
        if not (self.player and document) or self._picture.is_busy or not self._picture.shots:
            return None
        if frame := self.player.poll():
            document.show_frame(frame)
        if self.player.stopped_because != self._stopped_because:
            self._stopped_because = self.player.stopped_because
            if self._stopped_because:
                _log.error("%s", self._stopped_because)
        return self.player.wait_s()

    def close(self) -> None:
        if self.player:
            self.player.close()
        self.player, self._document, self._stopped_because = None, None, None

    def _open(self, document: Document | None) -> None:
        self.close()
        self._document = document
        if document and document.opened and document.opened.clip:
            from viewer.engine.player import Player

            opened = document.opened
            read_for(self._workspace.device, document.opened.clip)
            self.player = Player(document.opened.clip, opened.frame, self._workspace.screen.wake)
            # The pages of a TIFF are for turning by hand.
            is_pages = opened.path is not None and opened.path.suffix.lower() in (".tif", ".tiff")
            should_play = self._autoplay and opened.options.frame is None and not is_pages
            if should_play != self.player.is_playing:
                self.player.toggle()
