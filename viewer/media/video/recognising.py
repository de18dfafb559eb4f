"""Tells which kind of clip a file or pipe holds. The content decides; only raw frames go by their name."""

from __future__ import annotations

from fractions import Fraction
from pathlib import Path

from viewer.base.errors import FileError
from viewer.media.folders import HEAD_BYTES
from viewer.media.reading import STILL_SUFFIXES, identify
from viewer.media.video import y4m
from viewer.media.video.clip import Clip
from viewer.media.video.containers import structure
from viewer.media.video.raw import open_raw
from viewer.media.video.raw_format import RAW_SUFFIXES, RawFormat, format_in_name, is_raw_name
from viewer.media.video.stream import ByteStream

CLIP_SUFFIXES = RAW_SUFFIXES | structure.SUFFIXES | {".y4m"}
"""In lower case, for listing folders."""


def clip_in(stream: ByteStream, path: Path | None, raw: str | None, rate: Fraction | None) -> Clip | None:
    """None if the stream holds no clip. `rate` is for frames with no times. Only a container loads PyAV."""
    # A pipe's first frame may be shorter than a file's head, and the second long in coming.
    head = stream.peek(HEAD_BYTES if stream.can_seek else len(y4m.MAGIC))
    if not head:
        raise FileError(f"{stream.name}: is empty")
    if head.startswith(y4m.MAGIC):
        return y4m.Y4mClip(stream, rate)

    format = RawFormat.parse(raw) if raw else None
    demuxer, still = structure.demuxer_for(head), identify(head)
    has_header = bool(demuxer or still or (path and path.suffix.lower() in structure.SUFFIXES))
    may_be_raw = format or (path and is_raw_name(path))
    if may_be_raw and (not has_header or _is_raw_after_all(stream, path, format)):
        return open_raw(stream, path, format, rate)
    if not (path and stream.can_seek):
        if demuxer and not identify(stream.peek(HEAD_BYTES)):  # HEIC and AVIF begin as MP4 does.
            raise FileError(
                f"{stream.name}: compressed video is read from files only; give the file's name, or pipe Y4M"
            )
        return None
    if still and not structure.is_motion_jpeg(path, head):
        return None
    from viewer.media.video.containers.clip import ContainerClip
    from viewer.media.video.containers.decoder import probe

    if not (demuxer := "mjpeg" if still else demuxer or probe(path)):
        return None
    stream.close()
    return ContainerClip(stream.name, path, demuxer, rate)


def unknown_format(name: str) -> FileError:
    return FileError(
        f"{name}: is not a picture or video in any format that clview reads; "
        "for raw YUV, give --raw WxH:LAYOUT"
    )


def _is_raw_after_all(stream: ByteStream, path: Path | None, format: RawFormat | None) -> bool:
    """Whether a signature is only samples that spell it by chance, as luma of 66 and 77 begins a BMP."""
    if not stream.can_seek:
        return True
    if path and path.suffix.lower() in STILL_SUFFIXES - {".raw"} | {".y4m", *structure.MUXERS}:
        return False
    format = format or (format_in_name(path) if path else None)
    return format is not None and (bool(format.count) or stream.length % format.frame_bytes == 0)
