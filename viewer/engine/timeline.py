"""Gives filters their frame's number and time, and carries each filter's memory from frame to frame."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from viewer.editing.edit import Edit
from viewer.engine.frames import frame_source
from viewer.filters.binding.call import warn_of
from viewer.filters.moment import Carry, Moment
from viewer.media.opening import Opened
from viewer.picture.frame import Frame
from viewer.pipeline.chain import Stage, filtered
from viewer.pipeline.colour.conversion import deepened
from viewer.runtime.device import Device
from viewer.runtime.priority import stop_if_asked

_ONE_FRAME = (
    "changes with time, but a still picture has one frame; for more, use --new WxH with --frames, "
    "and give the kernel this picture as a second picture"
)
_PREVIOUS_AS_SOURCE = (
    "is given each frame as 'previous', since it has no other source; "
    "to be given its own last result there, it needs a source or an 'int frame' as well"
)


class Timeline:
    """Each frame must have been filtered before the next is asked for. Going back starts afresh."""

    def __init__(self, opened: Opened | None = None) -> None:
        self._is_generated = bool(opened and opened.options.new)
        self._frame: int | None = None
        self._moments: dict[tuple[int, str], Moment] = {}

    def remembers(self, stage: Stage) -> bool:
        declaration = stage.declaration
        return declaration.has_memory and (self._is_generated or not declaration.may_mean_source)

    def animates(self, stage: Stage) -> bool:
        return self.remembers(stage) or not stage.declaration.context.isdisjoint(["time", "frame"])

    def restart(self) -> None:
        self._moments = {}

    def at(
        self, stages: Sequence[Stage], frame: int, time_s: float, mouse_px: tuple[float, float] = (0.0, 0.0)
    ) -> tuple[Stage, ...]:
        """`stages` at this frame. A stage that cannot tell frames apart is unchanged, and so stays cached."""
        last = self._moments if self._frame is not None and frame >= self._frame else {}
        self._frame, self._moments, timed = frame, {}, []
        for index, stage in enumerate(stages):
            declaration, key = stage.declaration, (index, stage.step.name)
            moment = Moment(frame, time_s) if self.animates(stage) else stage.moment
            if self.remembers(stage):
                old = last.get(key) or replace(moment, after=Carry())
                moment = self._moments[key] = old if old.frame == frame else old.followed_by(frame, time_s)
            moment = replace(moment, mouse_px=mouse_px) if "mouse" in declaration.context else moment
            timed.append(stage if moment == stage.moment else replace(stage, moment=moment))
        return tuple(timed)


class Playthrough:
    """An export's stages, frame by frame. A frame is the same whichever frame the export starts from."""

    def __init__(self, device: Device, opened: Opened, stages: Sequence[Stage], edit: Edit) -> None:
        """A filter with a memory is first run on all the frames before the first that is wanted."""
        self._stages, self._timeline, clip = tuple(stages), Timeline(opened), opened.clip
        count = max((at + 1 for at, stage in enumerate(stages) if self._timeline.remembers(stage)), default=0)
        for stage in stages if opened.options.frames and not clip else ():
            if self._timeline.animates(stage):
                warn_of(stage.declaration, _ONE_FRAME)
        for stage in stages if opened.is_whole_clip else ():
            if stage.declaration.has_memory and not self._timeline.remembers(stage):
                warn_of(stage.declaration, _PREVIOUS_AS_SOURCE)
        for index in range(opened.frame.index) if count and clip and clip.can_seek else ():
            stop_if_asked()
            if frame := opened.read(index):
                source = deepened(frame_source(device, frame), edit)
                picture = filtered(source, self.at(frame)[:count], linear=edit.linear)
                picture.read(picture.size.rect)
                device.finish()

    def at(self, frame: Frame) -> tuple[Stage, ...]:
        return self._timeline.at(self._stages, frame.index, frame.time_s)
