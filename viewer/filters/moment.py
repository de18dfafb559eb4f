"""When a filter runs, and what it is left from the frame before."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from viewer.filters.binding.held import Held
    from viewer.runtime.surface import Surface


@dataclass(eq=False)
class Carry:
    """What one frame of a filter leaves for the next. It stays on the device."""

    result: Surface | None = None
    """None until the frame has been run."""
    kept: dict[tuple[str, int | None], Held] = field(default_factory=dict)
    """Each `@buffer ... keep`, by its name and colour plane."""


@dataclass(frozen=True)
class Moment:
    """A frame may be run any number of times, as when a slider moves: each run starts from `before`."""

    frame: int = 0
    time_s: float = 0.0
    mouse_px: tuple[float, float] = (0.0, 0.0)
    before: Carry | None = None
    after: Carry | None = None
    """Filled in by the run."""

    def without_effect(self) -> Moment:
        """The same moment, for a run that is only looked at, and leaves nothing for the next frame."""
        return replace(self, after=None)

    def followed_by(self, frame: int, time_s: float) -> Moment:
        """The next moment of a filter with a memory. A frame that was never run leaves no trace."""
        before = self.after if self.after and self.after.result else self.before
        return Moment(frame, time_s, self.mouse_px, before, Carry())
