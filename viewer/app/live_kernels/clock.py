"""The time, the frame and the mouse that the window gives to kernels."""

from __future__ import annotations

import math

from viewer.app.pane.pane import Pane
from viewer.engine.timeline import Timeline
from viewer.media.video.clip import USUAL_RATE
from viewer.pipeline.chain import Stage


class Clock:
    """A clip's kernels follow its frames. A still picture has this clock, which a clip's keys drive."""

    def __init__(self, pane: Pane, *, autoplay: bool) -> None:
        self.is_playing = autoplay
        self.frame = 0
        self.time_s = 0.0
        self._pane = pane
        self._timeline = Timeline()
        self._mouse_px = 0.0, 0.0
        self._history: object = None
        self._last_s: float | None = None
        self._position = 0.0
        """In frames, with the fraction that has gone by since `frame` began."""
        self._steps = 0
        """Frames that have been asked for by hand, and are yet to be run."""

    @property
    def is_running(self) -> bool:
        """Whether a still picture is being filtered by a kernel that changes with time."""
        document = self._pane.document
        is_still = document is not None and not (document.opened and document.opened.clip)
        return is_still and any(map(self._timeline.animates, self._pane.stages))

    @property
    def is_pending(self) -> bool:
        return self.is_running and self._steps > 0 and not self._is_stuck

    def toggle(self) -> None:
        self.is_playing, self._steps = not self.is_playing, 0
        self._go_to(self.frame)

    def step(self, direction: int) -> None:
        """A filter with a memory cannot go back, but by starting again and running up to the frame before."""
        self.is_playing, wanted = False, max(self.frame + self._steps + direction, 0)
        if not self._has_memory:
            self._go_to(wanted)
            return
        if wanted < self.frame:
            self.restart()
        self._steps = wanted - self.frame

    def restart(self) -> None:
        self._timeline.restart()
        self._steps = 0
        self._go_to(0)

    def timed(self, stages: tuple[Stage, ...]) -> tuple[Stage, ...]:
        """`stages` at the moment that is to be shown."""
        document = self._pane.document
        if not (
            document and any(stage.declaration.context or stage.declaration.has_memory for stage in stages)
        ):
            self._timeline.restart()
            return stages
        if document.history is not self._history:
            self._history, self._timeline = document.history, Timeline(document.opened)
            self.restart()
            options = document.opened.options if document.opened else None
            self._steps = document.opened.frame.index if document.opened and options and options.new else 0
            self.is_playing &= not (options and options.frame is not None)
        if document.opened and document.opened.clip and document.frame:
            self.frame, self.time_s = document.frame.index, document.frame.time_s
        return self._timeline.at(stages, self.frame, self.time_s, self._follow_mouse())

    def update(self, now_s: float) -> float | None:
        """Returns the seconds to the next frame. No frame is begun before the last one shows."""
        last_s, self._last_s = self._last_s, now_s if self.is_playing and self.is_running else None
        if not self.is_running or self._is_stuck:
            return None
        if last_s is not None and self.is_playing:
            self._position += (now_s - last_s) * self._rate
        if not self._is_shown:
            return None
        if self._steps:
            count = 1 if self._has_memory else self._steps
            self._steps -= count
            self._go_to(self.frame + count)
            return 0
        if not self.is_playing:
            return None
        if self._has_memory:
            # Every frame is run, so a slow filter slows the clock down.
            if self._position >= self.frame + 1:
                self._go_to(self.frame + 1, min(self._position - self.frame - 1, 1))
        elif any("time" in stage.declaration.context for stage in self._pane.stages):
            # Between frames the time goes on, so that motion is as smooth as the display allows.
            self.frame, self.time_s = math.floor(self._position), self._position / self._rate
            return 0
        else:
            self._go_to(math.floor(self._position), self._position % 1)
        return max(self.frame + 1 - self._position, 0) / self._rate

    def close(self) -> None:
        self._timeline.restart()

    @property
    def _rate(self) -> float:
        document = self._pane.document
        return float(document.opened.rate if document and document.opened else USUAL_RATE)

    @property
    def _has_memory(self) -> bool:
        return any(map(self._timeline.remembers, self._pane.stages))

    @property
    def _is_stuck(self) -> bool:
        return any(self._pane.errors[topic] for topic in ("filter", "display"))

    @property
    def _is_shown(self) -> bool:
        moments = [stage.moment for stage in self._pane.stages if self._timeline.animates(stage)]
        is_asked_for = all(moment.frame == self.frame for moment in moments)
        return is_asked_for and not self._pane.is_busy

    def _go_to(self, frame: int, fraction: float = 0.0) -> None:
        self.frame, self.time_s, self._position = frame, frame / self._rate, frame + fraction
        self._pane.screen.needs_redraw = True

    def _follow_mouse(self) -> tuple[float, float]:
        """Off the picture, and while the last picture is still being made, the mouse stays where it was."""
        pane = self._pane
        if pane.pointer and pane.document and not pane.is_busy:
            x, y = pane.layout.source_from_output(pane.placement.viewport_from_output.inverse()(pane.pointer))
            size, filtered = pane.document.source.size, pane.layout.source
            self._mouse_px = x * size.width / filtered.width, y * size.height / filtered.height
        return self._mouse_px
