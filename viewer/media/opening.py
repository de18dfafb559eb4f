"""Opens any input: a still, an animation, a video, Y4M, raw YUV or an array. Only a video loads PyAV."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Self

from viewer.base.errors import FileError
from viewer.media.folders import HEAD_BYTES
from viewer.media.losses import Holding
from viewer.media.picture_file import PictureFile, no_such_frame
from viewer.media.read_options import ReadOptions
from viewer.media.reading import STILL_SUFFIXES, identify
from viewer.media.video import y4m
from viewer.media.video.animated import AnimatedClip
from viewer.media.video.clip import USUAL_RATE, Clip
from viewer.media.video.containers import structure
from viewer.media.video.raw import open_raw
from viewer.media.video.raw_format import RAW_SUFFIXES, RawFormat, format_in_name, is_raw_name
from viewer.media.video.stream import ByteStream
from viewer.picture.frame import Frame
from viewer.picture.pixels import Pixels

READABLE_SUFFIXES = STILL_SUFFIXES | RAW_SUFFIXES | {".y4m", *structure.MUXERS}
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

    @property
    def notes(self) -> tuple[str, ...]:
        """What the user should be told, such as what was guessed."""
        return self.clip.notes if self.clip else ()

    @property
    def is_whole_clip(self) -> bool:
        """Whether `frames` gives a clip from its start to its end, rather than one picture."""
        return self.clip is not None and self.options.frame is None

    @property
    def frame_count(self) -> int | None:
        """How many `frames` gives. None until a pipe ends."""
        return self.clip.frame_count if self.clip and self.is_whole_clip else 1

    @property
    def rate(self) -> Fraction:
        """Frames a second, on average."""
        return self.clip.rate if self.clip else USUAL_RATE

    @property
    def tick_s(self) -> Fraction:
        """Every frame's time is a whole number of ticks."""
        return self.clip.tick_s if self.clip else 1 / USUAL_RATE

    @property
    def sound(self) -> Path | None:
        """The file whose audio goes with `frames`."""
        return self.clip.sound if self.clip and self.is_whole_clip else None

    def read(self, index: int) -> Frame | None:
        """Any frame of the input, or None past its end. A still has one frame."""
        return self.clip.read(index) if self.clip else self.frame if index == self.frame.index else None

    def frames(self) -> Iterator[Frame]:
        """Every frame that was asked for. A FileError comes where a clip is cut off or damaged."""
        yield self.frame
        if self.clip and self.is_whole_clip:
            yield from self.clip.frames(1)

    def close(self) -> None:
        if self.clip:
            self.clip.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def open_input(path: Path | Pixels | None, options: ReadOptions | None = None) -> Opened:
    """Open a local file, an array, or standard input for None, and decode only the frame asked for."""
    options = options or ReadOptions()
    if not isinstance(path, Path | None):
        return Opened("array", None, Frame(path))
    with ExitStack() as unless_kept:
        stream = ByteStream(path)
        unless_kept.callback(stream.close)
        clip = _open_clip(stream, path, options)
        if clip is None:
            return _open_picture(stream, path, options)
        unless_kept.callback(clip.close)
        clip.matrix, clip.range = options.matrix, options.range
        if not (frame := clip.read(options.frame or 0)):
            raise no_such_frame(clip.name, options.frame or 0, clip.frame_count or 0)
        unless_kept.pop_all()
        return Opened(clip.name, path, frame, clip, options)


def _open_clip(stream: ByteStream, path: Path | None, options: ReadOptions) -> Clip | None:
    """The clip in `stream`, or None if the stream can only hold a picture."""
    # A pipe's first frame may be shorter than a file's head, and the second long in coming.
    head = stream.peek(HEAD_BYTES if stream.can_seek else len(y4m.MAGIC))
    if not head:
        raise FileError(f"{stream.name}: is empty")
    if head.startswith(y4m.MAGIC):
        return y4m.Y4mClip(stream)

    format = RawFormat.parse(options.raw) if options.raw else None
    demuxer, is_still = structure.demuxer_for(head), identify(head) is not None
    may_be_raw = format or (path and is_raw_name(path))
    if may_be_raw and (not (demuxer or is_still) or _is_raw_after_all(stream, path, format)):
        return open_raw(stream, path, format)
    if is_still or not demuxer:
        return None
    if not (path and stream.can_seek):
        if identify(stream.peek(HEAD_BYTES)):  # HEIC and AVIF begin as MP4 does.
            return None
        raise FileError(
            f"{stream.name}: MP4, MOV, MKV and WebM are read from files only; "
            "give the file's name, or pipe Y4M"
        )
    from viewer.media.video.containers.clip import ContainerClip

    stream.close()
    return ContainerClip(stream.name, path, demuxer)


def _is_raw_after_all(stream: ByteStream, path: Path | None, format: RawFormat | None) -> bool:
    """Whether a signature is only samples that spell it by chance, as luma of 66 and 77 begins a BMP."""
    if not stream.can_seek:
        return True
    if path and path.suffix.lower() in READABLE_SUFFIXES - RAW_SUFFIXES:
        return False
    format = format or (format_in_name(path) if path else None)
    return format is not None and stream.length % format.frame_bytes == 0


def _open_picture(stream: ByteStream, path: Path | None, options: ReadOptions) -> Opened:
    name = stream.name
    if not identify(stream.peek(HEAD_BYTES)):
        raise FileError(
            f"{name}: is not a picture or video in any format that clview reads; "
            "for raw YUV, give --raw WxH:LAYOUT"
        )
    with ExitStack() as unless_animated:
        source = unless_animated.enter_context(
            PictureFile(path if path and stream.can_seek else stream.read_all(), name)
        )
        frame = source.read(options.frame)
        if not source.is_animation:
            return Opened(name, path, frame, None, options)
        clip = AnimatedClip(name, source, frame.duration_s)
        unless_animated.pop_all()
        return Opened(name, path, clip.timed(frame), clip, options)
