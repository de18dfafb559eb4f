"""What is shown of a stack: its planes, a projection along an axis, or its channels in colour."""

from __future__ import annotations

import threading
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import NamedTuple

from viewer.media.opening import Opened
from viewer.media.stacks.stack import Channel, Place, Stack, spelled
from viewer.media.video.clip import Clip
from viewer.picture.frame import Frame
from viewer.picture.metadata import Metadata
from viewer.picture.pixels import Pixels
from viewer.pipeline.download import to_array
from viewer.pipeline.measuring.value_spread import ValueSpread
from viewer.pipeline.source import HostSource, Source
from viewer.pipeline.stack import Composite, Projected, Projection, Tinted
from viewer.runtime import transfer
from viewer.runtime.device import Device
from viewer.runtime.drivers.opencl import driver_errors
from viewer.runtime.priority import Cancelled

Rgb = tuple[float, float, float]


class Tint(NamedTuple):
    """How one channel goes into a composite."""

    colour: Rgb
    value_range: tuple[float, float] | None
    """In the file's own units. None stands for the lowest and highest values of the plane on show."""
    is_automatic: bool = False
    """The range was found in one plane, and is widened for any plane that has values beyond it."""


class StackView(NamedTuple):
    fixed: frozenset[str]
    """The axes that stay still. The frames run along the others, as they do with `--at`."""
    projection: Projection | None = None
    projected_axis: str = ""
    tints: tuple[Tint, ...] = ()
    """For each channel, if the channels are composited."""

    @property
    def merged(self) -> set[str]:
        """The axes whose planes all go into each frame."""
        return {*[self.projected_axis] * bool(self.projection), *"C" * bool(self.tints)}

    @property
    def description(self) -> str:
        """Empty for plain planes."""
        projection = f"{self.projection} over {self.projected_axis.lower()}" if self.projection else ""
        return ", ".join(filter(None, (projection, "composite" * bool(self.tints))))


@dataclass(frozen=True, eq=False)
class MergedFrame(Frame):
    """A frame that was made from several planes, and that no options would read from its file."""

    description: str = ""
    channels: tuple[tuple[Channel, Pixels], ...] = ()
    """What a composite was made of, with each channel's colour and range as they were used."""


class ViewClip(Clip):
    """The frames of a view. Projections and composites are made on the device, by whichever thread reads."""

    has_clock, has_pages = False, True

    def __init__(self, device: Device, original: Opened, stack: Stack, view: StackView, place: Place) -> None:
        super().__init__(original.name)
        self.view = view
        self.at = {axis: index for axis, index in place.items() if axis in view.fixed | view.merged}
        self.frame_count = self._count = stack.frame_count(self.at)
        self.rate = original.rate
        self._device, self._original, self._stack = device, original, stack
        self._is_closed = False
        self._reading = threading.Lock()

    def opened_at(self, place: Place, channels: dict[object, list[Pixels]]) -> Opened:
        """The view as an input, with the frame at `place`. `channels` caches a composite's planes."""
        index, original = frame_at(self._stack, place, self.at), self._original
        with self._reading, driver_errors(), self._device.priority.background(lambda: self._is_closed):
            frame = self._frame(index, channels)
        options = replace(original.options, frame=None, frames=None)
        if self.view.merged:  # Whoever merges planes has left out the planes themselves.
            name = f"{PurePath(original.name).name} ({self.view.description})"
            return replace(original, name=name, frame=frame, clip=self, options=options, holdings=())
        return replace(
            original, frame=frame, clip=self, options=replace(options, at=spelled(self.at) or None)
        )

    def close(self) -> None:
        """Stops any work on the device. The file stays open, for the next view."""
        self._is_closed = True

    @property
    def is_reading(self) -> bool:
        return self._reading.locked()

    def wait(self) -> None:
        """Until no thread is reading."""
        with self._reading:
            pass

    def _read(self, index: int) -> Frame | None:
        try:
            with self._reading, driver_errors(), self._device.priority.background(lambda: self._is_closed):
                return self._frame(index, {}) if index < self._count and not self._is_closed else None
        except Cancelled:
            return None

    def _frame(self, index: int, channels: dict[object, list[Pixels]]) -> Frame:
        place, first = self._stack.place(index, self.at), self._original.frame
        timing = index, float(index / self.rate), float(1 / self.rate)
        if not self.view.tints:
            plain = self._plane(place), *timing, first.colour_space, first.metadata
            return (
                MergedFrame(*plain, description=self.view.description) if self.view.merged else Frame(*plain)
            )
        key = self.view.projection, self.view.projected_axis, *place.values()
        if (planes := channels.get(key)) is None:
            planes = [self._plane({**place, "C": each}) for each in range(len(self.view.tints))]
            channels.clear()
            channels[key] = planes
        sources = [HostSource(self._device, plane) for plane in planes]
        ranges = list(map(_range_of, self.view.tints, sources))
        # The first range stays, so that a dim plane looks dim beside a bright plane.
        tints = tuple(
            tint if tint.value_range else Tint(tint.colour, ends, is_automatic=True)
            for tint, ends in zip(self.view.tints, ranges, strict=True)
        )
        self.view = self.view._replace(tints=tints)
        named = [
            Channel(self._stack.channel(each).name, tint.colour, ranges[each])
            for each, tint in enumerate(tints)
        ]
        tinted = [
            Tinted(source, each.colour, each.value_range or (0, 1))
            for source, each in zip(sources, named, strict=True)
        ]
        return MergedFrame(
            to_array(Composite(tinted)),
            *timing,
            metadata=Metadata(value_range=(0, 65535)),  # The channels' own ranges are the only ranges.
            description=self.view._replace(tints=()).description,
            channels=tuple(zip(named, planes, strict=True)),
        )

    def _plane(self, place: Place) -> Pixels:
        projection, axis = self.view.projection, self.view.projected_axis
        if projection is None:
            return self._stack.read(place)

        def plane(index: int) -> Source:
            return HostSource(self._device, self._stack.read({**place, axis: index}))

        projected = Projected(plane, self._stack.lengths[axis], projection)
        # Each tile reads every plane again, so one tile is far the quickest.
        if projected.fits_one_tile(projected.size.rect):
            return transfer.download(self._device, projected.read(projected.size.rect))
        return to_array(projected)


def frame_at(stack: Stack, place: Place, at: Place) -> int:
    """The number of the frame at `place`, among the planes that `at` leaves free."""
    index = 0
    for axis, length in stack.lengths.items():
        index = index if axis in at else index * length + place[axis]
    return index


def _range_of(tint: Tint, plane: Source) -> tuple[float, float] | None:
    """None while a channel has had only flat planes, which say nothing about its range."""
    if tint.value_range and not tint.is_automatic:
        return tint.value_range
    extremes = ValueSpread(plane).extremes()
    low, high = tint.value_range or (extremes.low, extremes.high)
    low, high = min(low, extremes.low), max(high, extremes.high)
    return (low, high) if low < high else None
