"""MP4, MOV, MKV and WebM, decoded by PyAV, with seeking that is exact to the frame."""

from __future__ import annotations

import contextlib
import itertools
import threading
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer

from viewer.base.errors import FileError
from viewer.base.geometry import Size
from viewer.base.limits import INPUT_PIXELS
from viewer.media.video.clip import USUAL_RATE, Clip
from viewer.media.video.containers import frames, structure
from viewer.media.video.containers.frames import as_fraction
from viewer.media.video.containers.index import FrameIndex
from viewer.picture.frame import Frame

# Reading every packet of a file this small takes no time worth saving, and gives the exact count at once.
_INDEX_AT_ONCE_BYTES = 32 << 20
_HDR_TRANSFERS = {16: "PQ", 18: "HLG"}


class ContainerClip(Clip):
    """Frames are numbered in the order that a decoder gives them from the start."""

    _tick_s: Fraction

    def __init__(self, name: str, path: Path, demuxer: str) -> None:
        super().__init__(name)
        self._path = path.absolute()
        self._demuxer = demuxer
        self._lock = threading.Lock()
        self._is_closed = False
        self._container: InputContainer | None = None
        self._index: FrameIndex | None = None
        self._duration_s: float | None = None
        self._decoded: Iterator[av.VideoFrame] = iter(())
        self._next_index = -1
        """The number of the frame that the decoder gives next; -1 if unknown."""
        try:
            with self._explained():
                self._restart()
                self._describe()
        except BaseException:
            self.close()
            raise

    @property
    def duration_s(self) -> float | None:
        return self._duration_s or super().duration_s

    @property
    def tick_s(self) -> Fraction:
        return self._tick_s

    def close(self) -> None:
        self._is_closed = True
        # FFmpeg must not be freed under a read, which gives up at its next packet.
        with self._lock:
            for each in (self._container, self._index):
                if each:
                    each.close()
            self._decoded = iter(())

    def _describe(self) -> None:
        assert self._container
        stream, container, first = self._stream, self._container, next(self._decoded, None)
        if first is None:
            raise FileError(f"{self.name}: its video has no frames")
        self._decoded = itertools.chain([first], self._decoded)
        self._first_pts = first.pts or 0
        self._tick_s = as_fraction(stream.time_base) or 1 / USUAL_RATE
        self._siting = frames.chroma_siting(stream)
        self._orientation = frames.orientation_of(first)
        self._pixel_aspect = as_fraction(
            stream.sample_aspect_ratio or stream.codec_context.sample_aspect_ratio or 1
        )
        self.rate = as_fraction(stream.average_rate or stream.guessed_rate or USUAL_RATE)
        self.start_s = float(self._first_pts * self._tick_s)
        self.sound = self._path if container.streams.audio else None
        if curve := _HDR_TRANSFERS.get(first.color_trc):
            self.notes = (f"its {curve} high dynamic range is shown as stored, with no tone mapping",)
        self._duration_s = (
            float((stream.duration or 0) * self._tick_s) or (container.duration or 0) / av.time_base
        )
        self.frame_count = stream.frames or round(self._duration_s * self.rate) or None
        if (container.size or 0) <= _INDEX_AT_ONCE_BYTES:
            self._indexed(1 << 62)

    def _read(self, index: int) -> Frame | None:
        with self._lock, self._explained():
            self._check_open()
            if index != self._next_index and not self._move_towards(index):
                return None
            for decoded in self._decoded:
                self._next_index += 1
                if self._next_index > index:
                    return self._frame(decoded, index)
            self.frame_count = self._next_index
            return None

    def _frame(self, decoded: av.VideoFrame, index: int) -> Frame:
        content = frames.content_of(decoded, self._siting, self._pixel_aspect, self._orientation)
        size = Frame(content).size  # Pixels that are not square can make a frame larger than it is stored.
        INPUT_PIXELS.check(size.area, f"{self.name}, {size}")
        known = self._index
        is_timed = decoded.pts is not None and (not known or known.is_usable)
        time_s = ((decoded.pts or 0) - self._first_pts) * self._tick_s if is_timed else index / self.rate
        ticks = decoded.duration
        if known and is_timed and known.covers(index) and index + 1 < len(known.times):
            ticks = known.times[index + 1] - known.times[index]
        if self.frame_count is not None:
            self.frame_count = max(self.frame_count, index + 1)
        return Frame(
            content, index, float(time_s), float(ticks * self._tick_s if ticks > 0 else 1 / self.rate)
        )

    def _move_towards(self, index: int) -> bool:
        """Place the decoder at or before frame `index`. False if the clip has no such frame."""
        known = self._indexed(index) if index else None
        if known and known.is_usable:
            if index >= len(known.times):
                if structure.is_cut_off(self._path):
                    raise self._cut_off(len(known.times))
                return False
            keys = known.keys_before(index)
            if 0 <= self._next_index < index and not (keys and keys[0] > known.times[self._next_index]):
                return True
            # A demuxer may land late, and a frame may refer to frames before its key frame.
            if any(self._seek(key_pts, known.times[index], index) for key_pts in keys):
                return True
            self._restart()
        elif not 0 <= self._next_index <= index:
            self._restart()
        return True

    def _seek(self, key_pts: int, wanted_pts: int, index: int) -> bool:
        assert self._container
        self._next_index = -1
        with contextlib.suppress(av.FFmpegError):
            self._container.seek(key_pts, stream=self._stream)
            decoded = self._decode()
            frame = next((each for each in decoded if each.pts is None or each.pts >= wanted_pts), None)
            if frame and frame.pts == wanted_pts:
                self._decoded, self._next_index = itertools.chain([frame], decoded), index
        return self._next_index == index

    def _restart(self) -> None:
        if self._container:
            self._container.close()
        self._next_index = -1
        self._container = frames.open_local(self._path, self._demuxer)
        videos = [
            each
            for each in self._container.streams.video
            if not each.disposition & av.stream.Disposition.attached_pic
        ]
        if not videos:
            raise (
                self._cut_off(0)
                if structure.is_cut_off(self._path)
                else FileError(f"{self.name}: holds no video")
            )
        self._stream = videos[0]
        if not (codec := self._stream.codec_context):
            raise FileError(f"{self.name}: there is no decoder for its video; convert it to H.264")
        size = Size(codec.width, codec.height)
        INPUT_PIXELS.check(size.area, f"{self.name}, {size}")
        codec.options = {"max_pixels": str(min(2 * INPUT_PIXELS.value + (1 << 16), 2**31 - 1))}
        codec.thread_type = "AUTO"
        self._decoded = self._decode()
        self._next_index = 0

    def _decode(self) -> Iterator[av.VideoFrame]:
        """The frames from the demuxer's position on. A fault is raised after all the frames before it."""
        assert self._container
        codec, fault, is_torn = self._stream.codec_context, None, False
        try:
            for packet in self._container.demux(self._stream):
                self._check_open()
                if is_torn := packet.is_corrupt:
                    break
                if packet.size:
                    yield from codec.decode(packet)
        except av.FFmpegError as error:
            fault = error
        try:
            yield from codec.decode(None)
        except av.FFmpegError as error:
            fault = fault or error
        if is_torn or structure.is_cut_off(self._path):
            raise av.EOFError(0, "cut off")
        if fault:
            raise fault

    def _indexed(self, index: int) -> FrameIndex:
        if not self._index:
            container = frames.open_local(self._path, self._demuxer)
            self._index = FrameIndex(container, self._stream.index, self._first_pts)
        known = self._index
        while not known.covers(index):
            self._check_open()
            known.read_packet()
            if known.is_complete and known.is_usable and known.times:
                self.frame_count = len(known.times)
                self._duration_s = float((known.end_pts - self._first_pts) * self._tick_s)
        return known

    def _check_open(self) -> None:
        if self._is_closed:
            raise FileError(f"{self.name}: is closed")

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (av.FFmpegError, OSError, ValueError, MemoryError) as error:
            # The decoder is spent, so the next read must find its place again.
            whole_frames, self._next_index = max(self._next_index, 0), -1
            if isinstance(error, av.EOFError) or structure.is_cut_off(self._path):
                self.frame_count = whole_frames or self.frame_count
                raise self._cut_off(whole_frames) from error
            place = f"after frame {whole_frames - 1}" if whole_frames else "at all"
            cause = frames.complaint(error)
            raise FileError(f"{self.name}: is damaged, and cannot be decoded {place} ({cause})") from error
