"""Opens any input: a still, an animation, a video, raw frames, numbered pictures or an array."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Self

from viewer.base import notices
from viewer.base.errors import FileError, printable
from viewer.media.folders import HEAD_BYTES
from viewer.media.generated import GeneratedClip
from viewer.media.losses import Holding, about_one_frame
from viewer.media.picture_file import PictureFile, no_such_frame
from viewer.media.read_options import ReadOptions
from viewer.media.reading import STILL_SUFFIXES, identify
from viewer.media.stacks.arrays import Sliceable, array_stack
from viewer.media.stacks.clip import StackClip
from viewer.media.stacks.stack import Stack
from viewer.media.video.animated import AnimatedClip
from viewer.media.video.clip import USUAL_RATE, Clip
from viewer.media.video.numbered import NumberedClip, Numbering
from viewer.media.video.recognising import CLIP_SUFFIXES, clip_in, unknown_format
from viewer.media.video.stream import ByteStream
from viewer.picture.frame import Frame

READABLE_SUFFIXES = STILL_SUFFIXES | CLIP_SUFFIXES
"""In lower case, for listing folders."""


@dataclass(frozen=True, eq=False)
class Opened:
    """An open input of any kind: a still, a clip or an array."""

    name: str
    """Printable, for titles and messages."""
    path: Path | None
    frame: Frame
    """The frame that was asked for, else the first."""
    clip: Clip | None = None
    """For seeking and timing, where there is more than a single still."""
    options: ReadOptions = dataclasses.field(default_factory=ReadOptions)
    holdings: tuple[Holding, ...] = ()
    """All that the file holds beside `frame`, for `Losses`."""
    stack: Stack | None = None
    """The axes of an input that is a stack of planes."""
    layers: tuple[str, ...] = ()
    """The names that `--layer` takes."""
    layer: str | None = None
    """Which of `layers` is read, if a name stands for it."""

    @property
    def notes(self) -> tuple[str, ...]:
        """What the user should be told, such as what was guessed."""
        return self.clip.notes if self.clip else ()

    @property
    def is_whole_clip(self) -> bool:
        """Whether `frames` gives a clip, or the part that `--frames` chose, rather than one picture."""
        return self.clip is not None and self.options.frame is None

    @property
    def frame_count(self) -> int | None:
        """How many `frames` gives. None until a pipe ends."""
        if not (self.clip and self.is_whole_clip):
            return 1
        return None if self.clip.end is None else self.clip.end - self.frame.index

    @property
    def rate(self) -> Fraction:
        """Frames a second, on average."""
        return self.clip.rate if self.clip else _given_rate(self.options) or USUAL_RATE

    @property
    def tick_s(self) -> Fraction:
        """Every frame's time is a whole number of ticks."""
        return self.clip.tick_s if self.clip else 1 / self.rate

    def read(self, index: int) -> Frame | None:
        """Any frame of the input, or None past its end. A still has one frame."""
        return self.clip.read(index) if self.clip else self.frame if index == self.frame.index else None

    def frames(self) -> Iterator[Frame]:
        """Every frame that was asked for. A FileError comes where a clip is cut off or damaged."""
        yield self.frame
        if self.clip and self.is_whole_clip:
            yield from self.clip.frames(self.frame.index + 1)

    def close(self) -> None:
        if self.clip:
            self.clip.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def open_input(
    path: Path | Sliceable | None, options: ReadOptions | None = None, *, for_window: bool = False
) -> Opened:
    """Open a local file, an array, or standard input for None, and decode only the first frame asked for.

    `for_window` deinterlaces interlaced video, unless the options say otherwise.
    """
    options = options or ReadOptions()
    if options.new:
        return _open_generated(options, for_window)
    if not isinstance(path, Path | None):
        return _open_array(path, options)
    with ExitStack() as unless_kept:
        found = _found(path, options, unless_kept)
        if isinstance(found, PictureFile):
            opened = _open_picture(found, path, options)
        else:
            found.deinterlace = options.deinterlace or (
                None if for_window and options.deinterlace is None else False
            )
            opened = _open_clip(found, path, options)
        _warn_of_idle_options(opened)
        if opened.clip:
            unless_kept.pop_all()
        return opened


def _open_generated(options: ReadOptions, for_window: bool) -> Opened:
    """A window has a clock of its own for a still picture, which skips no frame of a simulation."""
    clip = GeneratedClip(options, _given_rate(options) or USUAL_RATE)
    _choose_frames(clip, options)
    is_clip = options.frames is not None or (options.frame is not None and not for_window)
    return Opened(
        clip.name, None, _first(clip, options.frame or clip.start), clip if is_clip else None, options
    )


def _open_array(array: Sliceable, options: ReadOptions) -> Opened:
    stack = array_stack(array, "array", options)
    clip = StackClip(stack, options.plane_at)
    if not stack.lengths:
        return Opened(stack.name, None, Frame(_first(clip, 0).pixels), holdings=clip.holdings)
    clip.has_clock, clip.rate = False, _given_rate(options) or USUAL_RATE
    _choose_frames(clip, options)
    frame = _first(clip, options.frame or clip.start)
    return Opened(stack.name, None, frame, clip, options, clip.holdings, stack)


def _found(path: Path | None, options: ReadOptions, unless_kept: ExitStack) -> Clip | PictureFile:
    found: Clip | PictureFile | None
    rate = _given_rate(options)
    if path and (numbering := Numbering.of(path)) and not os.path.lexists(path):
        found = NumberedClip(printable(path), numbering, rate or USUAL_RATE, lambda one: _still(one, options))
    else:
        stream = ByteStream(path)
        unless_kept.callback(stream.close)
        if not (found := clip_in(stream, path, options.raw, rate)):
            if not identify(stream.peek(HEAD_BYTES)):
                raise unknown_format(stream.name)
            found = PictureFile(path if path and stream.can_seek else stream.read_all(), stream.name, options)
            stream.close()
    unless_kept.callback(found.close)
    return found


def _still(path: Path, options: ReadOptions) -> Frame:
    with PictureFile(path, None, options) as source:
        return source.read()


def _open_picture(source: PictureFile, path: Path | None, options: ReadOptions) -> Opened:
    name, is_clip = printable(path or "standard input"), source.is_animation or source.stack is not None
    is_clip |= options.frames is not None and source.frame_count > 1
    frame = source.read(0 if options.frames else options.frame)
    opened = Opened(
        name, path, frame, None, options, source.holdings(frame), source.stack, source.layers, source.layer
    )
    if not is_clip:
        if options.frame_range and options.frame_range.start:
            raise FileError(f"{name}: --frames {options.frames} holds no frame; it has 1 frame, numbered 0")
        return opened
    clip = AnimatedClip(name, source, frame, _given_rate(options))
    _choose_frames(clip, options)
    return replace(opened, clip=clip, frame=_first(clip, clip.start) if clip.start else clip.timed(frame))


def _open_clip(clip: Clip, path: Path | None, options: ReadOptions) -> Opened:
    for key in ("axes", "at", "layer"):
        if key in options.given and not isinstance(clip, NumberedClip):
            raise FileError(f"{clip.name}: --{key} does not apply to video")
    clip.matrix, clip.range = options.matrix, options.range
    _choose_frames(clip, options)
    opened = Opened(clip.name, path, _first(clip, options.frame or clip.start), clip, options)
    if options.frame is not None:
        return replace(opened, holdings=about_one_frame(clip.holdings))
    others = opened.frame_count and opened.frame_count - 1
    label = "the other frames" if others is None else f"{others:,} more frame{'s' * (others > 1)}"
    return replace(opened, holdings=(*[Holding("frames", label, True)] * (others != 0), *clip.holdings))


def _choose_frames(clip: Clip, options: ReadOptions) -> None:
    if not (chosen := options.frame_range):
        return
    start, stop = (clip.index_at(end) if isinstance(end, float) else end for end in chosen)
    if stop is not None and stop <= (start or 0):
        raise FileError(f"{clip.name}: --frames {options.frames} holds no frame")
    clip.start, clip.stop = start or 0, stop or clip.stop


def _first(clip: Clip, index: int) -> Frame:
    if not (frame := clip.read(index)):
        raise no_such_frame(clip.name, index, clip.frame_count or 0)
    return frame


def _given_rate(options: ReadOptions) -> Fraction | None:
    """`--fps`, with 29.97 and its like taken for the broadcast rates that they stand for."""
    if not (fps := options.fps):
        return None
    broadcast = Fraction(round(fps) * 1000, 1001)
    is_broadcast = round(fps) % 6 == 0 and abs(broadcast - fps) < 0.005
    return broadcast if is_broadcast and broadcast else Fraction(fps).limit_denominator(1000)


def _warn_of_idle_options(opened: Opened) -> None:
    options, clip, content = opened.options, opened.clip, opened.frame.yuv
    is_yuv = bool(content and not content.layout.mosaic)
    causes = {
        **dict.fromkeys(("matrix", "range", "deinterlace"), None if is_yuv else "it is not YUV"),
        "fps": "it has its own timing" if clip and clip.has_clock else None,
        "raw": None if clip and clip.raw_format else "its header gives its format",
        "gain_map": "it is video" if content else None,
    }
    for key, cause in causes.items():
        if cause and options.given.get(key):
            notices.warn(f"{opened.name}: --{key.replace('_', '-')} does not apply, since {cause}")
