"""What the window's loop calls."""

from __future__ import annotations

from collections.abc import Callable

from viewer.base.geometry import Point
from viewer.display.events import Event
from viewer.editing.edit import Edit

Drag = Callable[[Point], None]
"""Called with each position of the mouse during a drag, in a pane's pixels."""


class Component:
    """A feature's state and its work in the loop. `components.py` lists them all."""

    @property
    def is_pending(self) -> bool:
        """Work is under way that the next key of `--keys` must wait for. Wake the screen when it ends."""
        return False

    @property
    def is_settled(self) -> bool:
        """Nothing is under way that a screenshot must wait for."""
        return not self.is_pending

    def handle(self, event: Event) -> bool:
        """True keeps the event from later components."""
        return False

    def grab(self, start: Point) -> Drag | None:
        """The left button went down on the picture. None leaves the drag to later components, or to pan."""
        return None

    def release(self) -> None:
        """The drag that `grab` took has ended."""

    def cursor_at(self, point: Point) -> str | None:
        """A shape for `Screen.set_cursor`. None leaves the choice to later components."""
        return None

    def update(self, now_s: float) -> float | None:
        """Called at each turn of the loop. Returns the seconds within which to call again, if any."""
        return None

    def prepare(self) -> None:
        """Called after a swap, to draw whatever of the next frame lies beside the panes."""

    def draw(self, *, is_prepared: bool) -> None:
        """Draw over the panes, with OpenGL. With `is_prepared`, what `prepare` drew is still there."""

    def close(self) -> None:
        """Called while the GL context and the device still exist."""


class Tool(Component):
    """A component that has the left button and its own keys, but only while it is the pane's `tool`."""

    name: str
    """As `Binding.tool` spells it."""
    keeps_transport = False
    """A clip's controls stay up while the tool is out."""

    def shown_edit(self, edit: Edit) -> Edit:
        """What the pane shows in place of `edit` while the tool is out: by default, the whole canvas."""
        return edit.replace(crop=None, resize=None, fit=None)

    def cursor_at(self, point: Point) -> str | None:
        return "crosshair"
