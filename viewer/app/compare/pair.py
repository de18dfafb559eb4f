"""What the picture is compared with, kept in step with it, and how the two are shown."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from viewer.app.compare.second import Match, Second
from viewer.app.component import Component, Drag
from viewer.app.pane.document import Document
from viewer.app.pane.pane import Pane
from viewer.app.pane.scene import KeptEdit
from viewer.app.stacks.view import MergedFrame
from viewer.app.watching import Watcher
from viewer.app.workspace import Workspace
from viewer.base import notices
from viewer.base.errors import ViewerError
from viewer.base.geometry import Point
from viewer.editing import view
from viewer.engine.comparison import clip_mismatches, mismatches, rounding_notes
from viewer.engine.frames import frame_source, read_for
from viewer.engine.loading import Load, Stamp, stamp_of
from viewer.engine.matching import second_options
from viewer.media.opening import Opened
from viewer.media.read_options import ReadOptions
from viewer.picture.frame import Frame

Mode = view.Comparison | Literal["side", "flicker"]

_SPLIT_REACH_PT = 12
_FLICKER_S = 0.4
_BLACK = Frame(np.zeros((1, 1), np.uint8))


class _SidePane(Pane):
    """Shows the first pane's compared picture, through the first pane's view."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.screen, workspace.bridge, workspace.messages, bare=workspace.settings.bare)
        self._first = workspace.pane

    def refresh(self, now_s: float) -> tuple[bool, float | None]:
        if (scene := self._first.renderer.scene) is None:
            return False, None
        look = replace(self._first.look, comparison="before")
        return self.renderer.refresh(
            scene._replace(comparison="before"), look, self._first.shown_range, now_s
        )


class Comparison(Component):
    """Without a second input, the picture is compared with itself: unfiltered, or with a kept edit."""

    def __init__(self, workspace: Workspace) -> None:
        self.second: Second | None = None
        self.offset = 0
        """As `--offset`."""
        self.match: Match | None = None
        """The second input's frame, once it is the frame that goes with the picture on show."""
        self.notes: list[str] = []
        """The ways in which the two inputs are unlike."""
        self._workspace, self._pane = workspace, workspace.pane
        self._load: Load | None = None
        self._is_reloading = False
        self._watcher = Watcher(self._pane.screen.wake)
        self._side: _SidePane | None = None
        self._split_before_flicker: float | None = None
        self._shown: object = None
        self._matched: Frame | None = None
        self._tagged: Frame | None = None
        self._noted_for: Document | None = None
        self._reopened_for: Opened | None = None
        self._kept_for: object = None
        self._is_playing = False

    @property
    def is_pending(self) -> bool:
        return bool(self._load or (self.second and self._pane.document and not self.match))

    @property
    def frame(self) -> Frame | None:
        """The second input's frame on show, with the user's colour tags, if one goes with the first's."""
        return self._tagged if self.match and self.match.frame else None

    @property
    def mode(self) -> Mode:
        look = self._pane.look
        if self._side and look.comparison == "off":
            return "side"
        is_flickering = self._split_before_flicker is not None and look.comparison == "split"
        return "flicker" if is_flickering else look.comparison

    def choose_mode(self, mode: Mode) -> None:
        pane, split = self._pane, self._split_before_flicker
        split = pane.look.split if split is None else split
        # Flicker moves the split from edge to edge, so that both pictures stay on the device.
        shown: view.Comparison = "off" if mode == "side" else "split" if mode == "flicker" else mode
        pane.look = replace(pane.look, comparison=shown, split=split)
        self._split_before_flicker = split if mode == "flicker" else None
        if mode == "side" and not self._side:
            self._side = _SidePane(self._workspace)
            self._workspace.panes.append(self._side)
        elif mode != "side" and self._side:
            self._workspace.panes.remove(self._side)
            self._side.close()
            self._side = None
        self._workspace.arrange_panes()
        pane.screen.needs_redraw = True

    def toggle(self, mode: Mode) -> None:
        self.choose_mode("off" if self.mode == mode else mode)

    def move_split(self, to_share: float | None = None, by_share: float = 0.0) -> None:
        self.choose_mode("split")
        look = self._pane.look
        share = look.split + by_share if to_share is None else to_share
        self._pane.look = replace(look, split=min(max(share, 0.0), 1.0))

    def open(self, path: Path) -> None:
        """Decode a second input in the background, and then compare with it."""
        if self._load:
            self._load.discard()
        opened = self._pane.document and self._pane.document.opened
        options = second_options(opened.options, opened.path, path) if opened else ReadOptions()
        self._load, self._is_reloading = Load(path, options, self._pane.screen.wake), False

    def start(self, opened: Opened, offset: int = 0) -> None:
        """Compare with an input that is open already. The comparison closes the input in the end."""
        self._take(opened, offset, stamp_of(opened.path) if opened.path else None)
        self._show_both()

    def stop(self) -> None:
        """Go back to comparing with the unfiltered picture."""
        self._close_second()
        self._watcher.watch({})
        self._pane.compared = self._pane.compared_edit = None

    def nudge(self, frames: int) -> None:
        if self.second and self.second.opened.clip:
            self.offset += frames
            self.match, self._pane.screen.needs_redraw = None, True
        else:
            self._pane.messages.say("An offset needs a second clip; choose one with C")

    def toggle_kept_edit(self) -> None:
        """Give the compared picture the edit as it is now, or take that edit away again."""
        pane = self._pane
        if pane.compared_edit:
            pane.compared_edit = None
        elif scene := pane.renderer.scene:
            pane.compared_edit, self._kept_for = (
                KeptEdit(pane.levelled_edit, scene.stages),
                self._compared_kind(),
            )
            pane.messages.say("This edit is held for comparison; now change it")
            if self.mode == "off":
                self.choose_mode("split")

    def is_ready(self, frame: Frame, is_playing: bool) -> bool:
        """Whether the first input may move on to `frame` without the two pictures falling out of step."""
        self._is_playing = is_playing
        if self._side and self._side.is_busy:
            return False
        return not self.second or self._match_for(self.second, frame) is not None

    def grab(self, start: Point) -> Drag | None:
        width = self._pane.viewport.width
        return (lambda point: self.move_split(point[0] / width)) if self.cursor_at(start) else None

    def cursor_at(self, point: Point) -> str | None:
        pane = self._pane
        is_near = abs(point[0] - pane.look.split * pane.viewport.width) <= _SPLIT_REACH_PT * pane.screen.scale
        return "ew" if is_near and self.mode == "split" else None

    def update(self, now_s: float) -> float | None:
        pane = self._pane
        if (load := self._load) and load.is_done:
            self._load = None
            self._arrive(load)
        if self.second and not self._load and self._watcher.changed():
            self._reload(self.second.opened, self.second.opened.options)
        if self.second and pane.document:
            self._follow(self.second, pane.document)
        if pane.compared_edit and self._kept_for != self._compared_kind():
            pane.compared_edit = None
            pane.messages.say("The held edit was for a picture of another size or type, and is dropped")

        mode = self.mode
        if (self._side and mode != "side") or (self._split_before_flicker is not None and mode != "flicker"):
            self.choose_mode(mode)
        if mode != "flicker":
            return None
        turns, into_s = divmod(now_s, _FLICKER_S)
        pane.look = replace(pane.look, split=turns % 2)
        return _FLICKER_S - into_s

    def close(self) -> None:
        self._watcher.close()
        self._close_second()

    def _reload(self, second: Opened, options: ReadOptions) -> None:
        self._load, self._is_reloading = Load(second.path, options, self._pane.screen.wake), True

    def _arrive(self, load: Load) -> None:
        try:
            opened = load.result()
        except ViewerError as error:
            # A file that is being rewritten will change again, and is then read again.
            notices.error(f"{error}{'; the comparison is still with the old file' * self._is_reloading}")
            return
        is_same = self.second and self.second.opened.path == load.path
        self._take(opened, self.offset if is_same else 0, load.stamp)
        self._pane.messages.withdraw_errors(opened.name)
        if not self._is_reloading:
            self._show_both()

    def _take(self, opened: Opened, offset: int, stamp: Stamp) -> None:
        self._close_second()
        if opened.clip:
            read_for(self._pane.device, opened.clip)
        with self._pane.messages.audience.listening():
            self.second, self.offset = Second(opened, self._pane.screen.wake), offset
        self._watcher.watch({opened.path: stamp} if opened.path and opened.path.is_file() else {})
        self._show(_BLACK, None)

    def _show_both(self) -> None:
        if self.mode == "off" and not self._workspace.settings.bare:
            self.choose_mode("split")

    def _match_for(self, second: Second, frame: Frame) -> Match | None:
        opened = self._pane.document and self._pane.document.opened
        return second.match(opened.clip if opened else None, frame, self.offset, is_playing=self._is_playing)

    def _follow(self, second: Second, document: Document) -> None:
        if problem := self._align_stacks(second.opened, document):
            self.match, self._matched = Match(None, problem), None
        elif not self.match or document.frame is not self._matched:
            match, self._matched = self._match_for(second, document.frame or _BLACK), document.frame
            self._pane.screen.needs_redraw |= (match is None) != (self.match is None)
            self.match = match
        if self.match:
            self._show(self.match.frame or _BLACK, document)
        if document is not self._noted_for and document.opened:
            self._noted_for, said = document, self.notes
            self.notes = list(_unlike(document.opened, second.opened))
            for note in self.notes:
                if note not in said:
                    notices.warn(note)

    def _align_stacks(self, second: Opened, document: Document) -> str | None:
        """Have a second stack's frames run along the first's axes. Returns why they do not, as yet."""
        first = document.opened
        if not (first and first.stack and second.stack):
            return None
        if isinstance(document.frame, MergedFrame):
            return "a projection or composite is not compared with the planes of a second stack"
        if first.options.at == second.options.at:
            return None
        if second.path and not self._load and first is not self._reopened_for:
            self._reopened_for = first
            self._reload(second, replace(second.options, at=first.options.at))
        return "the two stacks are not at the same planes"

    def _show(self, frame: Frame, document: Document | None) -> None:
        """The second picture is read as the first is: the same plane, and the same colour tags."""
        plane, tags = (document.plane, dict(document.colour_tags)) if document else (None, {})
        if (frame, plane, tags) != self._shown:
            self._shown, self._tagged = (frame, plane, tags), frame.with_colour(**tags)
            self._pane.compared = frame_source(self._pane.device, self._tagged, plane)

    def _compared_kind(self) -> object:
        """A kept edit's stages suit only pictures of one size and format."""
        document = self._pane.document
        return document and (document.source.size, document.frame and document.frame.format)

    def _close_second(self) -> None:
        if self._load:
            self._load.discard()
        if self.second:
            self.second.close()
        self.second = self.match = self._shown = self._matched = self._tagged = self._noted_for = None
        self.offset, self.notes, self._reopened_for, self._load = 0, [], None, None


def _unlike(first: Opened, second: Opened) -> list[str]:
    notes = [*(f"{second.name}: {note}" for note in second.notes), *clip_mismatches(first, second)]
    if first.frame.size == second.frame.size:
        notes += mismatches(first.frame, second.frame)
    else:
        notes.append(f"the sizes differ, {first.frame.size} and {second.frame.size}")
    notes += [f"{each.name}: {note}" for each in (first, second) for note in rounding_notes(each)]
    counts = [each.clip.frame_count for each in (first, second) if each.clip and each.clip.frame_count]
    if len(set(counts)) == 2:
        notes.append(f"the lengths differ, {counts[0]} and {counts[1]} frames")
    return notes
