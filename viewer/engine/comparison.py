"""Measures how two pictures or clips differ, frame by frame, and says whatever makes them unlike."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, TypedDict

from viewer.base import notices
from viewer.base.errors import UsageError
from viewer.engine.frames import frame_source, read_for
from viewer.engine.matching import Matcher, is_matched_by_time
from viewer.engine.overlap import read_ahead
from viewer.media.opening import Opened, open_input
from viewer.media.read_options import FrameRange, ReadOptions
from viewer.media.stacks.arrays import Sliceable
from viewer.picture.frame import Frame
from viewer.picture.yuv import YuvFrame
from viewer.pipeline.measuring import fidelity
from viewer.pipeline.measuring.fidelity import Score
from viewer.runtime.device import Device

Input = Path | Sliceable | None
"""A file, an array, or None for standard input."""

_SAME_RATE = 2e-4


class Figures(TypedDict):
    largest_error: float
    psnr: dict[str, float]
    ssim: dict[str, float | None]


class FrameFigures(Figures):
    frame: int
    second_frame: int


class Report(TypedDict):
    """What `viewer.compare` returns, and `clview compare --json` prints."""

    measured: str
    frames: list[FrameFigures]
    mean: Figures
    worst: int
    notes: list[str]


class FrameScore(NamedTuple):
    frame: int
    second_frame: int
    score: Score

    @property
    def figures(self) -> FrameFigures:
        return {"frame": self.frame, "second_frame": self.second_frame, **figures_of(self.score)}


def figures_of(score: Score) -> Figures:
    return {
        "largest_error": max(error.largest for error in score.values()),
        "psnr": {name: error.psnr_db for name, error in score.items()},
        "ssim": {name: error.ssim for name, error in score.items()},
    }


def stored_planes(a: Frame, b: Frame) -> tuple[YuvFrame, YuvFrame] | None:
    """Both frames' YUV, if the samples lie on one grid and so can be compared as they are stored."""
    if not (a.yuv and b.yuv) or _grid(a.yuv) != _grid(b.yuv):
        return None
    # The window deinterlaces what it shows, but the fields are measured as they are stored.
    return dataclasses.replace(a.yuv, previous=None), dataclasses.replace(b.yuv, previous=None)


def _grid(frame: YuvFrame) -> object:
    mosaic = frame.layout.mosaic
    return frame.stored_size, frame.shown_rect, frame.orientation, mosaic and mosaic.pattern


def score_frames(device: Device, a: Frame, b: Frame) -> Score:
    if planes := stored_planes(a, b):
        return fidelity.score_planes(device, *planes)
    if a.size != b.size:
        raise UsageError(
            f"the pictures differ in size, {a.size} and {b.size}; "
            f"resize the second with 'clview render --resize {a.size}'"
        )
    return fidelity.score_pictures(frame_source(device, a), frame_source(device, b))


def what_is_measured(a: Frame, b: Frame) -> str:
    """Such as "stored 10-bit YUV"."""
    if planes := stored_planes(a, b):
        kind = "luma" if any(each.layout.is_grey for each in planes) else "YUV"
        kind = "mosaic" if planes[0].layout.mosaic else kind
        return f"stored {max(each.layout.bits for each in planes)}-bit {kind}"
    pixel = fidelity.common_format(a.format, b.format)
    return (
        f"stored {pixel}" if a.format == b.format and not (a.yuv or b.yuv) else f"{pixel}, after conversion"
    )


def mismatches(a: Frame, b: Frame) -> Iterator[str]:
    """A sentence for each way in which two frames are stored differently, and what is done about it."""
    if planes := stored_planes(a, b):
        yield from _yuv_mismatches(*planes)
    elif a.yuv or b.yuv or a.format != b.format:
        kinds = " and ".join(each.yuv.description if each.yuv else str(each.format) for each in (a, b))
        pixel = fidelity.common_format(a.format, b.format)
        cause = "the samples lie on different grids" if a.yuv and b.yuv else f"the formats differ, {kinds}"
        yield f"{cause}, so both are compared upright, as {pixel}"
    if a.colour_space != b.colour_space:
        yield "the colour spaces or profiles differ; the values are compared with no conversion"


def _yuv_mismatches(a: YuvFrame, b: YuvFrame) -> Iterator[str]:
    if a.layout != b.layout:
        steps = []
        if a.layout.is_grey != b.layout.is_grey:
            steps.append("only luma is compared")
        elif a.layout.block != b.layout.block:
            steps.append("the coarser chroma is repeated to fit the finer")
        if a.layout.has_alpha != b.layout.has_alpha:
            steps.append("alpha is not compared")
        if a.layout.bits != b.layout.bits:
            steps.append(f"the shallower samples are scaled to {max(a.layout.bits, b.layout.bits)} bits")
        outcome = ", and ".join(steps) or "they hold the same kind of samples"
        yield f"the layouts differ, {a.layout.name} and {b.layout.name}; {outcome}"
    if (a.colour.matrix, a.colour.range) != (b.colour.matrix, b.colour.range):
        tags = " and ".join(f"BT.{each.colour.matrix} {each.colour.range}" for each in (a, b))
        yield f"the colour tags differ, {tags}; the samples are compared as stored"
    if a.shown_rect != a.stored_size.rect:
        yield f"all {a.stored_size} stored samples count, though the container shows only {a.shown_rect}"
    if a.pixel_aspect != b.pixel_aspect:
        yield f"the pixels' shapes differ, {a.pixel_aspect} and {b.pixel_aspect}"


def rounding_notes(opened: Opened) -> list[str]:
    """A sentence if the samples were rounded as they were read, so that no figure is of the file's own."""
    # A clip learns of its later frames as it reads them.
    holdings = dict.fromkeys((*opened.holdings, *(opened.clip.holdings if opened.clip else ())))
    return [f"figures leave out {each.label}" for each in holdings if each.key == "precision"]


def clip_mismatches(first: Opened, second: Opened) -> Iterator[str]:
    """A sentence for each way in which two inputs differ in time."""
    for opened in (first, second):
        for holding in () if opened.clip else opened.holdings:
            if holding.key == "frames":
                yield f"{opened.name} also holds {holding.label}; for those, use clview compare --frames all"
    if first.clip and second.clip:
        rates = " and ".join(f"{float(clip.rate):.5g}" for clip in (first.clip, second.clip))
        if abs(first.clip.rate / second.clip.rate - 1) > _SAME_RATE:
            if is_matched_by_time(first.clip, second):
                yield f"the frame rates differ, {rates}; each frame meets the one on show at its time"
            else:
                yield "an input has no frame rate of its own, so frames are matched by their numbers"
    elif first.clip or second.clip:
        still, clip = (second, first) if first.clip else (first, second)
        yield f"{still.name} is a single picture, and is compared with each frame of {clip.name}"


class Comparison:
    """Two open inputs. Iterate over `scores` to measure them, then ask for the `report`."""

    def __init__(
        self,
        device: Device,
        first: Opened,
        second: Opened,
        wanted: FrameRange,
        offset: int,
        warn: Callable[[str], object],
    ) -> None:
        if offset and not (first.clip and second.clip):
            raise UsageError("--offset shifts one clip against another, and needs two clips")
        self.measured = what_is_measured(first.frame, second.frame)
        self.is_complete = True
        """False once a clip has ended before the other, or before the frames that were asked for."""
        self._device = device
        self._warn = warn
        # The frames of a clip are counted, even where a single picture is named before it.
        self._first, self._second = (second, first) if second.clip and not first.clip else (first, second)
        self._wanted = wanted
        self._offset = offset
        self._scores: list[FrameScore] = []
        self._notes: list[str] = []
        for opened in (first, second):
            for note in opened.notes:
                self._note(f"{opened.name}: {note}")
            if opened.clip:
                read_for(device, opened.clip)
        for note in clip_mismatches(first, second):
            self._note(note)
        self._is_swapped = self._first is not first

    @classmethod
    @contextlib.contextmanager
    def opened(
        cls, device: Device, first: Input, second: Input, options: ReadOptions, offset: int = 0
    ) -> Iterator[Comparison]:
        """`options` say how to read both inputs, but `frame` and `frames` count in the first clip."""
        if options.new:
            raise UsageError("--new takes the place of an input, and a comparison has two of its own")
        if options.deinterlace:
            raise UsageError("fields are compared as they are stored; render both with --deinterlace first")
        if first is None and second is None:
            raise UsageError("only one of the two can come from standard input")
        wanted = options.frame_range or FrameRange()
        if options.frame is not None:
            wanted = FrameRange(options.frame, options.frame + 1)
        # Asking for all frames also makes a clip of a file's pages.
        is_chosen = options.frame is not None or options.frames is not None
        whole = dataclasses.replace(options, frame=None, frames="all" if is_chosen else None)
        with open_input(first, whole) as a, open_input(second, whole) as b:
            yield cls(device, a, b, wanted, offset, notices.warn)

    def scores(self) -> Iterator[FrameScore]:
        """Each input is decoded on a thread of its own, while the device measures."""
        with read_ahead(self._first_frames()) as frames, read_ahead(self._pairs(frames)) as pairs:
            for a, b in pairs:
                shown = (b, a) if self._is_swapped else (a, b)
                try:
                    score = score_frames(self._device, *shown)
                except UsageError as error:
                    raise UsageError(f"frame {a.index}: {error}" if self._scores else str(error)) from None
                for note in (*mismatches(*shown), *_score_notes(score)):
                    self._note(note)
                self._scores.append(FrameScore(a.index, b.index, score))
                yield self._scores[-1]
        if not self._scores:
            raise UsageError(
                "no frames meet; check --offset, --frame and --frames against the clips' lengths"
            )
        for opened in (self._first, self._second):
            for note in rounding_notes(opened):
                self._note(f"{opened.name}: {note}")

    def report(self) -> Report:
        return {
            "measured": self.measured,
            "frames": [each.figures for each in self._scores],
            "mean": figures_of(fidelity.total(each.score for each in self._scores)),
            "worst": self.worst.frame,
            "notes": self._notes,
        }

    @property
    def worst(self) -> FrameScore:
        """The first frame with the lowest PSNR in any plane."""
        return min(self._scores, key=lambda each: fidelity.lowest_psnr_db(each.score))

    def _first_frames(self) -> Iterator[Frame]:
        first, clip = self._first, self._first.clip
        if clip is None:
            yield from [] if self._wanted.start else [first.frame]
            return
        start, stop = (clip.index_at(end) if isinstance(end, float) else end for end in self._wanted)
        frame = None
        for index in itertools.count(start or 0) if stop is None else range(start or 0, stop):
            if not (following := clip.read(index) if index else first.frame):
                break
            yield (frame := following)
        if frame and _ends_before(frame, self._wanted.stop):
            self._note_gap(f"{first.name} ends with frame {frame.index}, before the end of --frames")

    def _pairs(self, frames: Iterator[Frame]) -> Iterator[tuple[Frame, Frame]]:
        first, second, matcher = self._first, self._second, Matcher(self._first.clip, self._second)
        last: Frame | None = None
        met = 0
        for frame in frames:
            matcher.note_time(frame)
            if match := matcher.match(frame, self._offset):
                last, met = frame, match.index
                yield frame, match
            elif frame.index >= -self._offset:
                if last:
                    self._note_excess(first, frame.index, second)
                return
        if last and self._wanted.stop is None and second.clip:
            # A change of rate may leave either clip part of a frame longer.
            step_s = last.duration_s
            if first.clip and abs(first.clip.rate / second.clip.rate - 1) > _SAME_RATE:
                step_s += float(1 / second.clip.rate)
            beyond = dataclasses.replace(last, index=last.index + 1, time_s=last.time_s + step_s)
            if (match := matcher.match(beyond, self._offset)) and match.index > met:
                self._note_excess(second, met + 1, first)

    def _note_excess(self, longer: Opened, index: int, shorter: Opened) -> None:
        count = f" ({longer.frame_count - index} of {longer.frame_count})" if longer.frame_count else ""
        self._note_gap(
            f"the lengths differ: {longer.name} goes on after {shorter.name} ends, "
            f"so its frames from {index} on{count} are not compared"
        )

    def _note_gap(self, text: str) -> None:
        self.is_complete = False
        self._note(text)

    def _note(self, text: str) -> None:
        if text not in self._notes:
            self._notes.append(text)
            self._warn(text)


def _ends_before(last: Frame, stop: int | float | None) -> bool:
    """Whether a clip's `last` frame falls short of a range's `stop`: a frame's number, or a time."""
    if isinstance(stop, float):
        return last.time_s + 2 * last.duration_s <= stop
    return stop is not None and last.index + 1 < stop


def _score_notes(score: Score) -> Iterator[str]:
    if any(error.ssim is None for error in score.values()):
        yield "a plane under 8x8 samples has no SSIM"
    if fidelity.lowest_psnr_db(score) == float("-inf"):
        yield "a sample is NaN or infinite in one input alone, which counts as an infinite error"
