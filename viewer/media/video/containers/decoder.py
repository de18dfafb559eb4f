"""Opens a container safely, and decodes its video from the start or from a key frame."""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import av
from av.container import InputContainer
from av.stream import Stream

from viewer.base.errors import FileError
from viewer.base.geometry import Size
from viewer.base.limits import INPUT_PIXELS
from viewer.media.files import reason
from viewer.media.video.containers import structure

# Playlists and network sessions; stills, which have readers of their own; and text, which FFmpeg draws.
_NOT_CONTAINERS = {
    *("concat", "dash", "hls", "imf", "rtp", "rtsp", "sap", "sdp", "vobsub", "webm_dash_manifest", "mlv"),
    *("apng", "fits", "gif", "ico", "image2", "image2pipe", "jpegxl_anim", "yuv4mpegpipe"),
    *("adf", "bin", "idf", "tty", "xbin"),
}
# Without this option PyAV 18 refuses a file whose tags are not UTF-8. PyAV 19 neither needs nor takes it.
_LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
# FFmpeg's own VP8 and VP9 decoders pass over the alpha plane.
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}
_FORMAT_FLAGS: Any = av.format.Flags


class Key(NamedTuple):
    """A packet at which decoding can start."""

    number: int
    """Among the packets that hold a frame, in the order stored."""
    pts: int | None
    dts: int | None
    position: int
    """In the file, in bytes."""
    size: int


def probe(path: Path) -> str | None:
    """The demuxer that FFmpeg picks for a file's content, if the file is a container of video.

    FFmpeg gets only the bytes, and no protocol, so a playlist could open nothing even if it were let in.
    """
    options = {"protocol_whitelist": "none", "format_whitelist": _container_names()}
    with contextlib.suppress(av.FFmpegError, OSError, ValueError), path.open("rb") as file:
        nameless: Any = SimpleNamespace(name="", read=file.read, seek=file.seek, tell=file.tell)
        with av.open(nameless, "r", container_options=options, **_LENIENT_TAGS) as container:
            return container.format.name.split(",")[0] if container.streams.video else None
    return None


def open_local(path: Path, demuxer: str) -> InputContainer:
    """Open `path` as a file, even if it looks like a URL. Nothing that the file refers to is opened."""
    options = {"protocol_whitelist": "file"}
    if demuxer == "mov":
        options |= {"enable_drefs": "0", "export_xmp": "1"}
    container: InputContainer = av.open(
        f"file:{path}", "r", demuxer, container_options=options, **_LENIENT_TAGS
    )
    return container


def packets_of(container: InputContainer, *tracks: Stream) -> Iterator[av.Packet[Any]]:
    """The packets of `tracks` that hold data, from where the demuxer is."""
    # PyAV trips at the very end of a broadcast in which a track began after the opening.
    with contextlib.suppress(IndexError):
        yield from (packet for packet in container.demux(tracks) if packet.size)


def main_video(container: InputContainer) -> av.VideoStream | None:
    """The first video track that is not a cover picture."""
    cover = av.stream.Disposition.attached_pic
    return next((each for each in container.streams.video if not each.disposition & cover), None)


def is_bare(container: InputContainer) -> bool:
    """Whether the file is a codec's own stream, with no timestamps."""
    return bool(container.format.flags & _FORMAT_FLAGS.no_timestamps.value)


def is_broadcast(container: InputContainer) -> bool:
    """Whether the format may be cut and joined anywhere, as MPEG's may, so that its times can jump."""
    return bool(container.format.flags & _FORMAT_FLAGS.ts_discont.value)


def as_fraction(ratio: Any) -> Fraction:
    """A ratio from PyAV, or 0 if unset. PyAV 18 gives a `Fraction` or None, and 19 an `AVRational`."""
    return Fraction(ratio.numerator, ratio.denominator) if ratio else Fraction(0)


def complaint(error: Exception) -> str:
    """An error's cause, without the call, options and file name that PyAV adds."""
    return reason(Exception(error.strerror) if isinstance(error, av.FFmpegError) else error)


class Decoder:
    """One pass at a time over a file's video. `check` is called for each packet, and raises to stop."""

    def __init__(self, name: str, path: Path, demuxer: str, check: Callable[[], None]) -> None:
        self.met_damage = False
        """A packet was incomplete, and the decoder has painted over what it lacked."""
        self._path, self._check = path, check
        # Streams are cut anywhere, so their first packets may need headers that come later.
        self._may_start_anywhere = demuxer not in ("mov", "matroska")
        self.container = open_local(path, demuxer)
        try:
            if not (stream := main_video(self.container)):
                raise (
                    av.EOFError(0, "") if structure.is_cut_off(path) else FileError(f"{name}: holds no video")
                )
            self.stream = stream
            if not stream.codec_context:
                raise FileError(f"{name}: there is no decoder for its video; convert it to H.264")
            size = Size(stream.codec_context.width, stream.codec_context.height)
            INPUT_PIXELS.check(size.area, f"{name}, {size}")
        except BaseException:
            self.close()
            raise
        self._codec = _codec_for(stream)
        self.gives_side_data = self._codec is stream.codec_context
        """False for the decoders of alpha, whose frames lack the container's tags, such as its rotation."""
        self._is_vp8 = stream.name == "vp8"
        for other in self.container.streams:
            if other is not stream:
                other.discard = av.stream.Discard.all

    def packets(self) -> Iterator[av.Packet[Any]]:
        """The video's packets, from where the demuxer is. EOFError comes in place of a torn last packet."""
        torn = None
        for packet in packets_of(self.container, self.stream):
            self._check()
            if torn is not None:
                self.met_damage = True
                yield torn
            torn = packet if packet.is_corrupt else None
            if torn is None:
                yield packet
        if torn is not None:
            raise av.EOFError(0, "cut off")

    def holds_frame(self, packet: av.Packet[Any]) -> bool:
        """False for what an edit list cuts out, and for VP8's hidden reference frames."""
        return not (packet.is_discard or (self._is_vp8 and not memoryview(packet)[0] & 0x10))

    def frames(self, packets: Iterator[av.Packet[Any]], number: int | None = None) -> Iterator[av.VideoFrame]:
        """Decode `packets`. A fault is raised after all the frames before it.

        With the `number` of the first packet, each frame's `pts` is the number of the packet that held it.
        """
        fault, has_begun = None, not self._may_start_anywhere
        try:
            for packet in packets:
                if number is not None:
                    packet.pts = packet.dts = number
                    number += self.holds_frame(packet)
                with contextlib.suppress(*() if has_begun else (av.InvalidDataError,)):
                    for frame in self._codec.decode(packet):
                        has_begun = True
                        yield frame
        except av.FFmpegError as error:
            fault = error
        try:
            yield from self._codec.decode(None)
        except av.FFmpegError as error:
            fault = fault or error
        if structure.is_cut_off(self._path):
            raise av.EOFError(0, "cut off")
        if fault:
            raise fault

    def packets_from(self, key: Key, earlier: Key | None) -> Iterator[av.Packet[Any]] | None:
        """The packets from `key` on, or None if it cannot be reached.

        Demuxers land where they like, so each way of seeking counts only if it comes upon the very packet.
        """
        by_byte = is_bare(self.container) or is_broadcast(self.container)
        for target in (key, earlier) if earlier else (key,):
            for offset in [target.position] if by_byte else dict.fromkeys((target.pts, target.dts)):
                if offset is None:
                    continue
                with contextlib.suppress(av.FFmpegError):
                    self.container.seek(
                        offset, stream=None if by_byte else self.stream, unsupported_byte_offset=by_byte
                    )
                    self._codec.flush_buffers()
                    packets = self.packets()
                    for packet in packets:
                        if (packet.pos, packet.size) == (key.position, key.size):
                            return itertools.chain([packet], packets)
                        if (packet.pos or 0) > key.position:
                            break
        return None

    def close(self) -> None:
        self.container.close()


def _codec_for(stream: av.VideoStream) -> av.VideoCodecContext:
    codec: Any = stream.codec_context
    has_alpha = any(key.lower() == "alpha_mode" and value == "1" for key, value in stream.metadata.items())
    if has_alpha and codec.name in _ALPHA_DECODERS:
        codec = av.CodecContext.create(_ALPHA_DECODERS[codec.name], "r")
        for tag in ("color_primaries", "color_trc", "colorspace", "color_range"):
            setattr(codec, tag, getattr(stream.codec_context, tag))
    codec.options = {"max_pixels": str(min(2 * INPUT_PIXELS.value + (1 << 16), 2**31 - 1))}
    codec.thread_type = "AUTO"
    return codec  # type: ignore[no-any-return]


@functools.cache
def _container_names() -> str:
    names = (name for name in av.formats_available if "," not in name and not name.endswith("_pipe"))
    return ",".join(sorted(set(names) - _NOT_CONTAINERS))
