"""The state of one window, which keys, tools and the panel all act on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from viewer.app.document import Document
from viewer.app.messages import Messages, Offer
from viewer.base import notices
from viewer.base.errors import ViewerError, printable_lines, without_traceback
from viewer.base.geometry import Point, Size
from viewer.display.bridge import Bridge
from viewer.display.events import Event
from viewer.display.screen import Screen
from viewer.editing import screen_edits
from viewer.editing.edit import Edit
from viewer.editing.layout import Layout, filtered_size
from viewer.editing.view import Look, Placement, View
from viewer.engine.stages import StageLoader
from viewer.pipeline.chain import Stage
from viewer.pipeline.source import Source


class Part:
    """A piece of the viewer that the loop calls, in the order of `Application.parts`."""

    @property
    def is_pending(self) -> bool:
        """Work is under way that `--keys` and a screenshot must wait for. Wake the screen when it ends."""
        return False

    def handle(self, event: Event) -> bool:
        """True if no later part should have it."""
        return False

    def update(self, now_s: float) -> float | None:
        """Called at each turn of the loop. Returns the seconds within which to call again, if any."""
        return None

    def draw(self) -> None:
        """Draw over the picture."""

    def close(self) -> None:
        """The GL context and the device are still there."""


@dataclass
class Shown:
    """Which parts of the interface are up."""

    panel: bool = True
    information: bool = False
    help: bool = False
    faults: bool = False
    """The marks of `clview check` on the picture."""
    dialog: Literal["open", "kernel"] | None = None
    """A file dialog that has been asked for."""
    has_keys: bool = False
    """The arrows, Tab, Enter and Space work the panel."""


class Workspace:
    """Use it from the window's thread alone; any thread may call `redraw`."""

    def __init__(self, screen: Screen, bridge: Bridge) -> None:
        self.screen = screen
        self.bridge = bridge
        self.device = bridge.device
        self.document: Document | None = None
        self.compared: Source | None = None
        """The second picture of `--compare`. Without one, comparisons are with the unfiltered picture."""
        self.view = View()
        self.look = Look()
        self.shown = Shown()
        self.inset_px = Size(0, 0)
        """What the panel takes from the right of the window, and the status bar from the bottom."""
        self.tool: str | None = None
        """`crop` or `straighten`. While a tool is out, the whole canvas shows."""
        self.pointer: Point | None = None
        """Where the mouse is, while it is in the viewport and not on a widget."""
        self.slot = 0
        """The filter that Tab, Up and Down act on. One past the last is a filter yet to be chosen."""
        self.gesture: object = None
        """The key that is being held."""

        self.messages = Messages(self.redraw)
        self.errors: dict[str, ViewerError] = {}
        """Those that stand until their cause is mended, by topic."""
        self.notes: dict[str, str] = {}
        """Standing lines of status, by topic."""
        self.offer: Offer | None = None

        self.find_stages: Callable[[Edit], tuple[Stage, ...] | None] = StageLoader(self.device).stages
        """Gives None while they are not ready. Raise `stages_version` to be asked again."""
        self.stages_version = 0
        self.marked: Source | None = None
        """Shown in place of the filtered picture: the same, with a kernel's faults painted on."""

        self.needs_redraw = True
        self.is_closing = False

    def redraw(self) -> None:
        """For changes to the interface. Changes to the picture are noticed by themselves."""
        self.needs_redraw = True
        self.screen.wake()

    @property
    def problems(self) -> dict[str, str]:
        """The standing errors, as text."""
        return {topic: str(error) for topic, error in self.errors.items()}

    def set_problem(self, topic: str, error: ViewerError | None) -> None:
        if str(error) != str(self.errors.get(topic)):
            if error is None:
                del self.errors[topic]
            else:
                self.errors[topic] = without_traceback(error)
                with notices.log_only():
                    notices.error(printable_lines(error))
            self.redraw()

    def show(self, document: Document, *, keep_view: bool = False) -> None:
        self.document = document
        if not keep_view:
            self.view, self.tool = View(), None
            self.select_last_filter()
        self.redraw()

    @property
    def edit(self) -> Edit:
        """With its crop inside the canvas, even if the picture has changed size since it was made."""
        if self.document is None:
            return Edit()
        edit = self.document.history.edit
        return (
            screen_edits.made_valid(edit, filtered_size(edit, self.document.source.size))
            if edit.crop
            else edit
        )

    def apply(self, edit: Edit, gesture: object = None) -> None:
        """Changes in a row with the same `gesture` are one step to undo."""
        if self.document:
            self.document.history.change(edit, gesture or self.gesture)
            self.slot = min(self.slot, len(edit.filters))
            self.needs_redraw = True

    def take_out(self, tool: str | None) -> None:
        """Or put the tool away. The picture may change its size, so it is fitted again."""
        self.tool, self.view, self.needs_redraw = tool, View(), True

    def select_last_filter(self) -> None:
        self.slot = max(len(self.edit.filters) - 1, 0)

    @property
    def source_size(self) -> Size:
        """The picture's size after the filters."""
        return filtered_size(self.edit, self.document.source.size) if self.document else Size(1, 1)

    @property
    def shown_range(self) -> tuple[float, float]:
        """The values shown as black and white, with full scale at 1."""
        return self.look.range or (self.document.value_range if self.document else (0.0, 1.0))

    @property
    def shown_edit(self) -> Edit:
        return self.edit.replace(crop=None, resize=None) if self.tool else self.edit

    @property
    def layout(self) -> Layout:
        return Layout.of(self.shown_edit, self.source_size)

    @property
    def viewport(self) -> Size:
        """The part of the window that is the picture's, from its top left."""
        size, inset = self.screen.size, self.inset_px
        return Size(max(size.width - inset.width, 1), max(size.height - inset.height, 1))

    @property
    def placement(self) -> Placement:
        return Placement.of(self.view, self.layout.output, self.viewport)
