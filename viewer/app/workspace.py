"""One window: its panes, and the way to each of its components."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeVar, cast

from viewer.app.component import Component
from viewer.app.messages import Messages
from viewer.app.pane.pane import Pane
from viewer.app.settings import Settings
from viewer.app.statistics import Statistics
from viewer.app.viewing.monitor import monitor_space
from viewer.base.geometry import Rect, Size
from viewer.display.bridge import Bridge
from viewer.display.screen import Screen

_C = TypeVar("_C", bound=Component)


class Dialog(Protocol):
    """A box that has all input until it sets `Shown.dialog` to None. It may have a `height_pt`."""

    def press(self, key: str) -> bool:
        """False leaves the key to the dialog's widgets."""

    def show(self, ui: Any) -> None:
        """Make the widgets. `ui` is a `ui.widgets.Ui`, which a bare window never imports."""


@dataclass
class Shown:
    """Which pieces of the interface are up."""

    panel: bool = True
    help: bool = False
    timings: bool = False
    dialog: Dialog | None = None
    panel_has_keys: bool = False
    """The arrows, Tab, Enter and Space work the panel."""


class Workspace:
    """Key bindings and the interface start from here, and hand on the pane or component that is needed."""

    def __init__(self, screen: Screen, bridge: Bridge, settings: Settings) -> None:
        self.screen = screen
        self.bridge = bridge
        self.settings = settings
        self.messages = Messages(screen.redraw)
        self.statistics = Statistics(settings.started_s)
        self.shown = Shown()
        self.components: list[Component] = []
        self._found: dict[type[Component], Component] = {}
        self.inset_px = Size(0, 0)
        """What the panel takes from the right of the window, and the bars from the bottom."""
        self.panes: list[Pane] = []
        """Side by side, from the left. Close a pane after removing it."""
        self.pane = self.add_pane()
        """The first pane. Keys and the panel edit it, and the others follow its view."""
        self.pane.look = self.pane.first_look = replace(
            settings.look, monitor=monitor_space(headless=settings.headless)
        )

    def get(self, kind: type[_C]) -> _C:
        if kind not in self._found:
            self._found[kind] = next(each for each in self.components if isinstance(each, kind))
        return cast(_C, self._found[kind])

    def add_pane(self) -> Pane:
        with self.messages.audience.listening():  # The pane's worker gives its notices to this window.
            self.panes.append(Pane(self.screen, self.bridge, self.messages, bare=self.settings.bare))
        self.arrange_panes()
        return self.panes[-1]

    @property
    def picture_area(self) -> Size:
        """The part of the window that the panes share, from its top left."""
        size, inset = self.screen.size, self.inset_px
        return Size(max(size.width - inset.width, 1), max(size.height - inset.height, 1))

    def arrange_panes(self) -> None:
        """Give the panes equal viewports, and one zoom, pan and look."""
        (width, height), first = self.picture_area, self.panes[0]
        width = max(width // len(self.panes), 1)
        for index, pane in enumerate(self.panes):
            pane.viewport, pane.view, pane.look = (
                Rect(index * width, 0, width, height),
                first.view,
                first.look,
            )
