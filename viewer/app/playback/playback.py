"""Plays the open clip."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

from viewer.app.component import Component
from viewer.app.pane.document import Document
from viewer.app.pane.pane import Pane
from viewer.base import notices
from viewer.engine.frames import read_for
from viewer.media.opening import Opened
from viewer.picture.frame import Frame

if TYPE_CHECKING:
    from viewer.engine.player import Player


class Transport(Protocol):
    is_playing: bool

    @property
    def is_running(self) -> bool: ...
    def toggle(self) -> None: ...
    def step(self, direction: int) -> None: ...
    def restart(self) -> None: ...


class Playback(Component):
    def __init__(
        self,
        pane: Pane,
        *,
        autoplay: bool,
        is_ready: Callable[[Frame, bool], bool] = lambda frame, is_playing: True,
    ) -> None:
        """A frame is held back until `is_ready` says that whatever is shown with the frame is there too."""
        self.player: Player | None = None
        """None unless a clip is open."""
        self.stand_in: Transport | None = None
        """Takes the keys while no clip is open: the clock of a kernel that changes with time."""
        self._pane = pane
        self._autoplay = autoplay
        self._is_ready = is_ready
        self._held: Frame | None = None
        self._document: Document | None = None
        self._opened: Opened | None = None
        self._stopped_because: str | None = None
        self._is_standing_in = False
        """A frame from before a reload shows until its place has been found again."""

    @property
    def is_pending(self) -> bool:
        return self.player is not None and (self.player.is_seeking or self._held is not None)

    def toggle(self) -> None:
        if self.player:
            self.player.toggle()
        elif self.stand_in and self.stand_in.is_running:
            self.stand_in.toggle()

    def step(self, direction: int) -> None:
        if self.player:
            self.player.step(direction)
        elif self.stand_in and self.stand_in.is_running:
            self.stand_in.step(direction)

    def seek(self, to_share: float | None = None, by_share: float = 0.0) -> None:
        """Go to a share of the clip's length, or move by a share of it."""
        if (player := self.player) and (count := player.frame_count):
            by_frames = int(math.copysign(math.ceil(abs(by_share) * count), by_share))
            player.seek(player.index + by_frames if to_share is None else round(to_share * count))
        elif self.stand_in and self.stand_in.is_running and to_share == 0:
            self.stand_in.restart()

    def toggle_loop(self) -> None:
        if self.player:
            self.player.loop = not self.player.loop

    def pause(self) -> None:
        if self.player and self.player.is_playing:
            self.player.toggle()
        elif self.stand_in and self.stand_in.is_running and self.stand_in.is_playing:
            self.stand_in.toggle()

    def update(self, now_s: float) -> float | None:
        if (document := self._pane.document) is not self._document:
            self._open(document)
        elif document and document.opened is not self._opened:
            self._change_clip(document.opened)
        # A frame that replaced one still being filtered would be replaced in its turn, and none would show.
        if not (self.player and document) or self._pane.is_busy or not self._pane.renderer.shots:
            return None
        if self.player.is_seeking or not self._held:
            self._held = self.player.poll()
        if frame := self._held:
            if not self._is_ready(frame, self.player.is_playing):
                return None
            self._held = None
            document.show_frame(frame)
        elif self._is_standing_in and not self.player.is_seeking and document.opened:
            document.show_frame(document.opened.frame)
        self._is_standing_in &= self.player.is_seeking
        if self.player.stopped_because != self._stopped_because:
            self._stopped_because = self.player.stopped_because
            if self._stopped_because:
                notices.error(self._stopped_because)
        return self.player.wait_s()

    def close(self) -> None:
        if self.player:
            self.player.close()
        self.player = self._document = self._opened = self._stopped_because = self._held = None

    def _change_clip(self, opened: Opened | None) -> None:
        """The document has been given another view of its stack, and shows that view's frame already."""
        from viewer.engine.player import Player

        old, self._opened, self._held, self._is_standing_in = self.player, opened, None, False
        if old and opened and opened.clip:
            was_playing = old.is_playing
            old.close()
            self.player = Player(opened.clip, opened.frame, self._pane.screen.wake)
            self.player.loop = old.loop
            if was_playing != self.player.is_playing:
                self.player.toggle()

    def _open(self, document: Document | None) -> None:
        old_document, old_player = self._document, self.player
        # A clip that is rewritten as it plays stops with an error just before it is reloaded.
        was_playing = bool(old_player and (old_player.is_playing or old_player.stopped_because))
        self.close()
        self._document, self._is_standing_in = document, False
        self._opened = document.opened if document else None
        if not (document and (opened := document.opened) and opened.clip):
            return
        from viewer.engine.player import Player

        read_for(self._pane.device, opened.clip)
        self.player = player = Player(opened.clip, opened.frame, self._pane.screen.wake)
        if old_player and old_document and old_document.frame and old_document.history is document.history:
            should_play, player.loop = was_playing, old_player.loop
            player.seek(old_document.frame.index)
            if player.is_seeking:
                document.show_frame(old_document.frame)
                self._is_standing_in = True
        else:
            is_by_hand = opened.clip.has_pages or opened.stack is not None
            should_play = self._autoplay and opened.options.frame is None and not is_by_hand
        if should_play != player.is_playing:
            player.toggle()
