"""Moves through the open stack, and chooses its view and its layer."""

from __future__ import annotations

from concurrent.futures import Future, wait
from dataclasses import replace

from viewer.app.component import Component
from viewer.app.files.navigation import Files
from viewer.app.input.binding import Binding, following, useful_if
from viewer.app.pane.document import Document, FileHistory
from viewer.app.pane.pane import Pane
from viewer.app.playback.playback import Playback
from viewer.app.stacks.view import StackView, Tint, ViewClip, frame_at
from viewer.app.workspace import Workspace
from viewer.base import notices
from viewer.base.errors import ViewerError
from viewer.engine.background import in_background
from viewer.media.opening import Opened
from viewer.media.stacks.stack import Stack
from viewer.picture.pixels import Pixels
from viewer.pipeline.stack import Projection
from viewer.runtime.priority import Cancelled

MOST_COMPOSITED_CHANNELS = 16


class Stacks(Component):
    """A move along the frames is a seek. Any other change puts a new clip in the document's place."""

    def __init__(self, pane: Pane, playback: Playback) -> None:
        self.stack: Stack | None = None
        self.view = StackView(frozenset())
        """As it is wanted, which may be ahead of the screen."""
        self.place: dict[str, int] = {}
        self._pane, self._playback = pane, playback
        self._document: Document | None = None
        self._original: Opened | None = None
        self._at: dict[str, int] = {}
        """The indices of the axes that the document's clip does not run along."""
        self._clips: list[ViewClip] = []
        """The clip on show, if it is a view, and the clip that is being prepared."""
        self._job: Future[Opened] | None = None
        self._is_stale = False
        self._tints: tuple[Tint, ...] = ()
        self._channels: dict[object, list[Pixels]] = {}

    @property
    def is_pending(self) -> bool:
        return self._is_stale or self._job is not None

    @property
    def axes(self) -> list[str]:
        """The axes that have more than one plane."""
        return [axis for axis, length in self.stack.lengths.items() if length > 1] if self.stack else []

    @property
    def free_axes(self) -> list[str]:
        """The axes that can be moved along."""
        return [axis for axis in self.axes if axis not in self.view.merged]

    @property
    def played_axes(self) -> list[str]:
        return [axis for axis in self.free_axes if axis not in self.view.fixed]

    @property
    def can_composite(self) -> bool:
        is_grey = self._original is not None and self._original.frame.format.channels == 1
        return is_grey and "C" in self.axes

    def move(self, axis: str, index: int) -> None:
        assert self.stack
        self._follow_player()
        self.place[axis] = min(max(index, 0), self.stack.lengths[axis] - 1)
        player, clip = (
            self._playback.player,
            self._document and self._document.opened and self._document.opened.clip,
        )
        # A TIFF may have pages beside its stack, and --frames may have left planes out.
        is_whole = clip and (clip.start, clip.end) == (0, self.stack.frame_count(self._at))
        if player and is_whole and axis not in self._at and not self.is_pending:
            player.seek(frame_at(self.stack, self.place, self._at))
        else:
            self._is_stale = True

    def play_along(self, axis: str | None) -> None:
        """None runs through every axis, with the last the fastest."""
        self._change(self.view._replace(fixed=frozenset(self.axes) - {axis} if axis else frozenset()))

    def next_axis(self) -> None:
        if free := self.free_axes:
            played = self.played_axes
            self.play_along(axis := following(free, played[0]) if len(played) == 1 else free[0])
            self._pane.messages.say(f"The frames run along {axis.lower()}")

    def project(self, projection: Projection | None, axis: str | None = None) -> None:
        if not self.axes:
            return
        usual = "Z" if "Z" in self.axes else next((each for each in self.axes if each != "C"), "C")
        axis = axis or self.view.projected_axis or usual
        # A projection's values are not those of its planes, so automatic ranges are found anew.
        tints = tuple(Tint(each.colour, None) if each.is_automatic else each for each in self.view.tints)
        tints = () if projection and axis == "C" else tints
        self._change(self.view._replace(projection=projection, projected_axis=axis, tints=tints))

    def toggle_composite(self) -> None:
        stack, view = self.stack, self.view
        if view.tints:
            self._tints = view.tints
            self._change(view._replace(tints=()))
        elif not (stack and self.can_composite):
            self._pane.messages.say("A composite needs a stack of grey planes with a c axis")
        elif stack.lengths["C"] > MOST_COMPOSITED_CHANNELS:
            self._pane.messages.say(f"A composite takes up to {MOST_COMPOSITED_CHANNELS} channels")
        else:
            tagged = (stack.channel(index) for index in range(stack.lengths["C"]))
            tints = self._tints or tuple(Tint(each.colour, each.value_range) for each in tagged)
            projection = None if view.projected_axis == "C" else view.projection
            self._change(view._replace(tints=tints, projection=projection))

    def set_tint(self, channel: int, tint: Tint) -> None:
        tints = self.view.tints
        self._change(self.view._replace(tints=(*tints[:channel], tint, *tints[channel + 1 :])))

    def update(self, now_s: float) -> float | None:
        if self._pane.document is not self._document:
            self._adopt(self._pane.document)
        if not (self.stack and (document := self._document)):
            return None
        if self._job and self._job.done():
            self._finish(self._job, document)
        if self._is_stale and not self._job:
            self._start(self.stack)
        self._follow_player()
        return None

    def close(self) -> None:
        for clip in self._clips:
            clip.close()
        wait([self._job] if self._job else [])
        for clip in self._clips:
            clip.wait()
        self._clips, self._job, self._document, self._original = [], None, None, None

    def _follow_player(self) -> None:
        """Take the place from the frame on show, unless another place is on its way."""
        frame = self._document and self._document.frame
        if self.stack and frame and not (self.is_pending or self._playback.is_pending):
            place = self.stack.place(frame.index, self._at)
            self._pane.screen.needs_redraw |= place != self.place
            self.place = place

    def _adopt(self, document: Document | None) -> None:
        """A stack that has been read again keeps its view and its place."""
        old, opened = self._document, document.opened if document else None
        stack, lengths = opened.stack if opened else None, self.stack and self.stack.lengths
        is_reload = (
            old and document and old.history is document.history and stack and stack.lengths == lengths
        )
        had_view = bool(self._clips)
        for clip in self._clips:
            clip.close()
        self._document, self._original, self.stack = document, opened, stack
        self._job, self._channels, self._is_stale = None, {}, bool(is_reload and had_view)
        self._clips = [clip for clip in self._clips if clip.is_reading]
        self._at = opened.options.plane_at if opened else {}
        if not is_reload:
            self.view, self._tints = StackView(frozenset(self._at)), ()
            self.place = stack.place(opened.frame.index, self._at) if stack and opened else {}

    def _change(self, view: StackView) -> None:
        self._follow_player()
        # With the played axis merged away, the frames run along whatever is left.
        if not set(self.axes) - view.fixed - view.merged and view.merged != self.view.merged:
            view = view._replace(fixed=frozenset())
        is_other = (view.projection, view.projected_axis) != (self.view.projection, self.view.projected_axis)
        if self._job and is_other:  # A long projection need not be waited for.
            self._clips[-1].close()
        self.view, self._is_stale, self._pane.screen.needs_redraw = view, True, True

    def _start(self, stack: Stack) -> None:
        assert self._original
        place, channels = dict(self.place), self._channels
        self._clips.append(clip := ViewClip(self._pane.device, self._original, stack, self.view, place))
        self._job = in_background("stack", lambda: clip.opened_at(place, channels), self._pane.screen.wake)
        self._is_stale = False

    def _finish(self, job: Future[Opened], document: Document) -> None:
        self._job, self._pane.screen.needs_redraw = None, True
        *old, clip = self._clips
        try:
            opened = job.result()
        except Cancelled:
            self._clips = old
            return
        except (ViewerError, MemoryError) as error:
            notices.error(str(error) or "there is not enough memory for this view of the stack")
            shown = document.opened and document.opened.clip
            self.view = shown.view if isinstance(shown, ViewClip) else StackView(frozenset(self._at))
            self._clips = old
            return
        for each in old:
            each.close()
        self._clips, self._at = [*(each for each in old if each.is_reading), clip], clip.at
        self.view = self.view if self._is_stale else clip.view
        document.opened, document.name = opened, opened.name
        document.show_frame(opened.frame)


def choose_layer(workspace: Workspace, layer: str | None) -> None:
    """Read the file again. Another layer may have other axes, so the options about axes are dropped."""
    if (document := workspace.pane.document) and isinstance(history := document.history, FileHistory):
        history.options = replace(history.options, layer=layer, axes=None, at=None, frame=None)
        workspace.get(Files).reload()


def layers_of(workspace: Workspace) -> tuple[str, ...]:
    """The names of the open file's layers, if it has several."""
    opened = workspace.pane.document and workspace.pane.document.opened
    return opened.layers if opened and opened.path and len(opened.layers) > 1 else ()


def _next_layer(w: Workspace) -> None:
    if (layers := layers_of(w)) and w.pane.document and (opened := w.pane.document.opened):
        choose_layer(w, layer := following(layers, opened.layer) if opened.layer in layers else layers[0])
        w.pane.messages.say(f"Layer {layer}")


def _next_projection(w: Workspace) -> None:
    projections: list[Projection | None] = [None, "maximum", "mean"]
    w.get(Stacks).project(following(projections, w.get(Stacks).view.projection))


BINDINGS = [
    *useful_if(
        lambda w: w.get(Stacks).axes,
        [
            Binding("j", "step and play along the stack's next axis", lambda w: w.get(Stacks).next_axis()),
            Binding("J", "next projection: maximum, mean, none", _next_projection),
            Binding("U", "composite the channels in colour", lambda w: w.get(Stacks).toggle_composite()),
        ],
    ),
    Binding("ctrl+j", "next layer of the file", _next_layer, is_useful=layers_of),
]
