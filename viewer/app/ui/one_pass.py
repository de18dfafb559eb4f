"""One pass through the interface: what it may read, and how it asks for changes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar, Unpack, cast

from viewer.app.ui import theme
from viewer.app.ui.fonts import Fonts
from viewer.app.ui.regions import Regions
from viewer.app.workspace import Workspace
from viewer.base.geometry import Rect
from viewer.editing.edit import Edit, EditOptions

_T = TypeVar("_T")


@dataclass
class Memory:
    """What lasts from one pass to the next."""

    gesture: object = field(default_factory=object)
    """The same object for as long as a widget is held, so that a drag is one step to undo."""
    moved_s: float = 0.0
    """When the mouse last moved."""
    held: dict[str, Any] = field(default_factory=dict)
    """What a widget needs while it is held or typed in."""
    hint_until_s: float = 0.0
    """When the line of first keys goes away."""
    help_scroll_rows: int | None = None
    """Rows by which the help has yet to scroll. None while the help needs no scrolling."""
    shapes: dict[str, object] = field(default_factory=dict)
    states: dict[type, Any] = field(default_factory=dict)


class Pass:
    """Widgets change nothing themselves. They leave `actions`, so that an error cannot break off a pass."""

    def __init__(
        self, workspace: Workspace, fonts: Fonts, memory: Memory, regions: Regions, scale: float, now_s: float
    ) -> None:
        self.workspace, self.pane, self.edit = workspace, workspace.pane, workspace.pane.edit
        self.shown, self.messages = workspace.shown, workspace.messages
        self.tool_name = self.pane.tool.name if self.pane.tool else None
        self.fonts = fonts
        self.memory = memory
        self.regions = regions
        self.scale = scale
        self.now_s = now_s
        self.gap, self.margin, self.row = (
            self.px(theme.GAP_PT),
            self.px(theme.MARGIN_PT),
            self.px(theme.ROW_PT),
        )
        self.actions: list[Callable[[], object]] = []
        self.covered: list[Rect] = []
        """Where the mouse belongs to the interface."""
        self.windows: dict[str, Rect] = {}
        """Where the windows that this pass has made so far lie, by name."""
        self.expires_s: float | None = None
        """When this pass will be out of date, though nothing happens."""
        self.is_settled = True
        """False if ImGui needs another pass to lay things out."""

    def px(self, length_pt: float) -> int:
        return round(length_pt * self.scale)

    def is_before(self, time_s: float) -> bool:
        """Whether `time_s` is still to come. If so, the interface is drawn again at that time."""
        if self.now_s < time_s:
            self.expires_s = min(self.expires_s or time_s, time_s)
        return self.now_s < time_s

    def state(self, kind: type[_T]) -> _T:
        """This window's one `kind()`, for what a section or overlay keeps from pass to pass."""
        if kind not in self.memory.states:
            self.memory.states[kind] = kind()
        return cast(_T, self.memory.states[kind])

    def later(self, action: Callable[..., object], *arguments: object) -> None:
        self.actions.append(partial(action, *arguments))

    def apply(self, make: Callable[[], Edit]) -> None:
        gesture = self.memory.gesture
        self.later(lambda: self.pane.apply(make(), gesture))

    def change(self, **options: Unpack[EditOptions]) -> None:
        self.apply(lambda: self.edit.replace(**options))

    def look(self, **changes: Any) -> None:
        self.later(lambda: setattr(self.pane, "look", replace(self.pane.look, **changes)))
