"""The table of the window's components."""

from __future__ import annotations

from collections.abc import Callable

from viewer.app.bindings import BINDINGS
from viewer.app.browsing.organiser import Organiser
from viewer.app.browsing.thumbnails import Thumbnails
from viewer.app.clipboard import Clipboard
from viewer.app.compare.metrics import Metrics
from viewer.app.compare.pair import Comparison
from viewer.app.component import Component
from viewer.app.files.journal import Journal
from viewer.app.files.navigation import Files
from viewer.app.files.saving import Saver
from viewer.app.geometry.crop import Crop
from viewer.app.geometry.perspective import Perspective
from viewer.app.geometry.straighten import Straighten
from viewer.app.input.keyboard import Keyboard
from viewer.app.input.pointer import Pointer
from viewer.app.live_kernels.live_kernels import LiveKernels
from viewer.app.measure.inspector import Inspector
from viewer.app.measure.selection import Selection
from viewer.app.pane.levelling import Levelling
from viewer.app.pane.placeholder import Placeholder
from viewer.app.playback.playback import Playback
from viewer.app.stacks.stacks import Stacks
from viewer.app.tone.entering import CurveHistogram
from viewer.app.tone.picker import WhiteBalance
from viewer.app.viewing.range_follower import RangeFollower
from viewer.app.workspace import Workspace


def _interface(workspace: Workspace) -> Component:
    from viewer.app.ui.interface import Interface  # Only here, so that a bare window never loads ImGui.

    return Interface(workspace)


# Events and updates go from the top down. Rows are made from the bottom up, so each may `get` those below.
COMPONENTS: list[Callable[[Workspace], Component | None]] = [
    lambda w: None if w.settings.bare else _interface(w),
    lambda w: None if w.settings.bare else Thumbnails(w.pane, w.get(Files)),
    lambda w: LiveKernels(
        w.pane,
        w.get(Files),
        w.get(Playback),
        w.get(Inspector),
        is_scripted=w.settings.is_scripted,
        is_bare=w.settings.bare,
    ),
    # Below the live kernels, to record a dropped kernel before it runs.
    lambda w: None if w.settings.is_scripted else Journal(w.pane),
    lambda w: Crop(w.pane),
    lambda w: Straighten(w.pane),
    lambda w: WhiteBalance(w.pane),
    lambda w: CurveHistogram(w.pane),
    Perspective,
    lambda w: Selection(w.pane),
    Pointer,
    # Above the keyboard, to see each file's edit before a key changes it.
    lambda w: Organiser(w.pane, w.get(Files)),
    lambda w: Keyboard(w, BINDINGS),
    lambda w: Inspector(w.pane, has_readout=not w.settings.bare),
    lambda w: Metrics(w.pane, w.get(Comparison), has_readout=not w.settings.bare),
    lambda w: Files(w.pane, w.settings.edit, w.settings.reading, keeps_work=w.settings.keeps_work),
    lambda w: Stacks(w.pane, w.get(Playback)),
    lambda w: Playback(w.pane, autoplay=not w.settings.is_scripted, is_ready=w.get(Comparison).is_ready),
    # Below whatever changes the picture, to follow the change in the same turn.
    Comparison,
    lambda w: Saver(w.pane),
    lambda w: Clipboard(w.pane),
    lambda w: Placeholder(w.pane, lambda: w.get(Files).awaited),
    lambda w: Levelling(w.pane),
    # Last, to see the frame that the other components have chosen.
    lambda w: RangeFollower(w.panes, counts=not w.settings.bare),
]
