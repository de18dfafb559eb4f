"""What a line or a box holds, in the file's own units."""

from __future__ import annotations

import csv
import io
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from viewer.app.measure.result import Result, is_unedited
from viewer.app.stacks.view import MergedFrame
from viewer.base.geometry import Rect
from viewer.engine.frames import frame_source
from viewer.picture.yuv import PLANES
from viewer.pipeline.measuring import regions
from viewer.pipeline.measuring.fidelity import CHANNEL_NAMES
from viewer.pipeline.measuring.regions import Position, Statistics
from viewer.pipeline.no_data import rescaled
from viewer.pipeline.source import HostSource, Source


class Selected(NamedTuple):
    result: Result
    ends: tuple[Position, Position]
    is_line: bool


class Measurement(NamedTuple):
    subject: str
    """What was measured, such as "stored 10-bit YUV"."""
    frame: int
    channels: tuple[str, ...]
    """The name of each: a capital letter, or what a stack calls the channel."""
    ends: tuple[Position, Position]
    profile: npt.NDArray[np.float32] | None = None
    """`(pixels, channels)`, for a line."""
    statistics: tuple[Statistics, ...] = ()
    """For each channel, for a box."""
    colours: tuple[tuple[float, float, float], ...] = ()
    """For each channel of a composite."""

    @property
    def is_line(self) -> bool:
        return self.profile is not None

    def as_csv(self) -> str:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(self._rows())
        return text.getvalue()

    def _rows(self) -> Iterator[list[object]]:
        if self.profile is None:
            box = box_between(*self.ends)
            yield ["frame", "x", "y", "width", "height", "channel", *Statistics._fields]
            for channel, (samples, *figures) in zip(self.channels, self.statistics, strict=True):
                yield [self.frame, *box, _as_text(channel), samples, *(f"{each:.9g}" for each in figures)]
            return
        places = regions.line_places(*self.ends)
        step_px = math.dist(*self.ends) / max(len(places) - 1, 1)
        yield ["frame", "distance", "x", "y", *map(_as_text, self.channels)]
        for index, (place, values) in enumerate(zip(places.tolist(), self.profile, strict=True)):
            yield [self.frame, f"{index * step_px:.9g}", *place, *map(exact_text, values)]


def _as_text(name: str) -> str:
    """A channel's name, which a spreadsheet must not take for a formula."""
    return f"'{name}" if name.startswith(("=", "+", "-", "@")) else name


def exact_text(value: np.float32) -> str:
    """The fewest digits that name a float32 exactly."""
    return str(value).removesuffix(".0")


def box_between(start: Position, end: Position) -> Rect:
    """The box that holds both pixels."""
    (left, right), (top, bottom) = sorted((start[0], end[0])), sorted((start[1], end[1]))
    return Rect.between(left, top, right + 1, bottom + 1)


def measure(selected: Selected) -> Measurement:
    result, ends, is_line = selected
    subject, channels, sources, peak = _sources(result)
    found = Measurement(subject, result.frame.index if result.frame else 0, tuple(channels), ends)
    if len(sources) > 1 and isinstance(result.frame, MergedFrame):
        found = found._replace(colours=tuple(channel.colour for channel, _ in result.frame.channels))
    if (no_data := result.frame.metadata.no_data if result.frame else None) is not None:
        no_data = rescaled(no_data, result.source.format, sources[0].format)
    if is_line:
        places = regions.line_places(*ends)
        return found._replace(
            profile=np.hstack([regions.profile(each, places, peak, no_data) for each in sources])
        )
    box = box_between(*ends)
    return found._replace(
        statistics=tuple(row for each in sources for row in regions.statistics(each, box, peak, no_data))
    )


def _sources(result: Result) -> tuple[str, Sequence[str], list[Source], float | None]:
    """The subject, the channels' names, the pictures that hold those channels, and the value of white."""
    is_shown = result.shown is result.source
    is_stored = is_shown and is_unedited(result.edit)
    if is_stored and result.frame and (yuv := result.frame.yuv):
        planes = [result.plane] if result.plane else PLANES[: len(yuv.layout.components)]
        sources = [frame_source(result.source.device, result.frame, plane) for plane in planes]
        kind = "mosaic" if yuv.layout.mosaic else "YUV"
        return f"stored {yuv.layout.bits}-bit {kind}", "".join(planes), sources, (1 << yuv.layout.bits) - 1
    merged = result.frame if is_stored and isinstance(result.frame, MergedFrame) else None
    if merged and merged.channels:
        sources = [HostSource(result.source.device, plane) for _, plane in merged.channels]
        return (
            merged.description or "stored channels",
            [each.name for each, _ in merged.channels],
            sources,
            None,
        )
    picture = result.picture
    channels = CHANNEL_NAMES[picture.format.channels].upper().replace("Y", result.plane or "Y")
    kind = "stored" if is_stored else "the result, as" if is_shown else "the compared picture, as"
    return merged.description if merged else f"{kind} {picture.format}", channels, [picture], None
