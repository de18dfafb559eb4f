"""Replays the launches of an edit that a program applies to frame after frame.

Building an edit's stages and walking through them takes longer than a small filter runs. So the second time
that an edit meets a kind of picture its launches are recorded, and from then on only those are enqueued.
"""

from __future__ import annotations

import time
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from viewer.base import limits
from viewer.base.geometry import Rect, Size
from viewer.editing.edit import COLOUR_SPACES, Edit
from viewer.picture.colour import ColourSpace
from viewer.picture.pixels import PixelFormat
from viewer.pipeline.chain import Stage
from viewer.pipeline.export import edited
from viewer.pipeline.source import Derived, Source
from viewer.runtime import transfer
from viewer.runtime.memory import Block
from viewer.runtime.recording import Recording, Slot
from viewer.runtime.surface import Surface

_EDITS_KEPT = 64
# A longer edit gains nothing, and must pass through the throttle.
_LONGEST_S = 0.02


@dataclass(frozen=True)
class _Replay:
    recording: Recording
    regions: list[Rect]
    """Of the source, one for each input of the recording."""
    result: Slot
    lanes: int
    size: Size
    format: PixelFormat
    colour_space: ColourSpace


@dataclass
class _History:
    """Of one edit on one kind of picture."""

    is_worth_recording: bool = True
    replay: _Replay | None = None


def edited_or_replayed(source: Source, stages: Sequence[Stage], edit: Edit) -> Source:
    """As `edited`, for an sRGB `source` and `stages` that follow from `edit` alone, with no file or clock."""
    device = source.device
    if edit.auto_rotate or edit.colour_space not in (None, *COLOUR_SPACES):
        return edited(source, stages, edit)
    histories: dict[Hashable, _History] = device.attached(_History, dict)
    key = edit, type(source), source.size, source.format, device.capacity.tile_pixels
    if (history := histories.get(key)) is None:
        if len(histories) >= _EDITS_KEPT:
            histories.clear()
        histories[key] = _History()
    elif replay := history.replay:
        limits.OUTPUT_PIXELS.check(max(replay.size.area, source.size.area), "the result")
        return _Replayed(source, stages, edit, replay)
    elif history.is_worth_recording:
        return _Recorded(source, stages, edit, history)
    return edited(source, stages, edit)


class _Input(Derived):
    """Tells a recording which of its buffers come from the source."""

    def __init__(self, upstream: Source) -> None:
        super().__init__(upstream)
        self.is_resident = upstream.is_resident
        self.recording: Recording | None = None
        self.regions: list[Rect] = []
        # Held, or the pool could lease an input's buffer again, and a replay would write to the source.
        self._blocks: list[Block] = []

    def read(self, rect: Rect) -> Surface:
        with self.device.recording(None):
            surface = self._upstream.read(rect)
        if self.recording:
            self.regions.append(rect)
            self._blocks.append(surface.samples[0])
            self.recording.add_input(surface.samples[0])
        return surface


class _Recorded(Derived):
    """The edited picture. Reading it whole leaves a replay in `history`, if launches alone made it."""

    def __init__(self, source: Source, stages: Sequence[Stage], edit: Edit, history: _History) -> None:
        self._input, self._history = _Input(source), history
        super().__init__(edited(self._input, stages, edit))

    def read(self, rect: Rect) -> Surface:
        if rect != self.size.rect or not self._history.is_worth_recording:
            return self._upstream.read(rect)
        recording, started_s = Recording(), time.perf_counter()
        self._input.recording = recording
        with self.device.recording(recording):
            surface = self._upstream.read_exactly(rect)
        self._input.recording = None
        self.device.finish()
        block, lanes = surface.samples
        result = recording.slot_of(block)
        if not (recording.is_complete and isinstance(result, Slot) and recording.slot_bytes[result]):
            self._history.is_worth_recording = False
        elif time.perf_counter() - started_s < _LONGEST_S:
            self._history.replay = _Replay(
                recording, self._input.regions[:], result, lanes, self.size, self.format, self.colour_space
            )
        return surface


class _Replayed(Derived):
    def __init__(self, source: Source, stages: Sequence[Stage], edit: Edit, replay: _Replay) -> None:
        super().__init__(source, replay.size, replay.format, replay.colour_space)
        self._stages, self._edit, self._replay = stages, edit, replay

    def read(self, rect: Rect) -> Surface:
        replay, source = self._replay, self._upstream
        if rect.size != self.size:
            return edited(source, self._stages, self._edit).read(rect)
        inputs = [source.read(region).samples[0] for region in replay.regions]
        slots = self.device.replay(replay.recording, iter(inputs))
        return transfer.surface_of(self.device, rect, self.format, slots[replay.result], replay.lanes)

    @property
    def halo_px(self) -> int | None:
        return edited(self._upstream, self._stages, self._edit).halo_px
