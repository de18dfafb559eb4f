"""Any container that PyAV reads, as a clip, with seeking that is exact to the frame."""

from __future__ import annotations

import bisect
import contextlib
import itertools
import math
import threading
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av

from viewer.base import notices
from viewer.base.errors import FileError
from viewer.base.limits import INPUT_PIXELS
from viewer.media.video.clip import SAME_TIME_S, USUAL_RATE, Clip
from viewer.media.video.containers import structure
from viewer.media.video.containers.decoder import (
    Decoder,
    as_fraction,
    complaint,
    is_bare,
    main_video,
    open_local,
)
from viewer.media.video.containers.frames import VideoTags, side_data
from viewer.media.video.containers.holdings import holdings_of
from viewer.media.video.containers.index import TIMED_DEMUXERS, FrameIndex
from viewer.picture.frame import Frame

# Reading every packet of a file this small takes no time worth saving, and gives the exact count at once.
_INDEX_AT_ONCE_BYTES = 32 << 20
_FRAMES_TO_ESTIMATE_BY = 250
_MOST_RATE = 10_000
_PAST_ANY_END = 1 << 60


class ContainerClip(Clip):
    """Frames are numbered in the order that a decoder gives them from the start."""

    _tick_s: Fraction

    def __init__(self, name: str, path: Path, demuxer: str, rate: Fraction | None) -> None:
        """`rate` is for a bare stream, which has no times."""
        super().__init__(name)
        self.path, self.demuxer = path.absolute(), demuxer
        self._lock = threading.Lock()
        self._is_closed = False
        self._decoder: Decoder | None = None
        self._index: FrameIndex | None = None
        self._duration_s: float | None = None
        self._decoded: Iterator[av.VideoFrame] = iter(())
        self._next_index = -1
        """The number of the frame that the decoder gives next; -1 if unknown."""
        try:
            with self._explained():
                self._describe(self._restart(), rate)
        except BaseException:
            self.close()
            raise

    @property
    def duration_s(self) -> float | None:
        return self._duration_s or super().duration_s

    @property
    def tick_s(self) -> Fraction:
        return self._tick_s

    def index_at(self, time_s: float) -> int:
        with self._lock, self._explained():
            ticks, guess = (time_s - SAME_TIME_S / 2) / self._tick_s, super().index_at(time_s)
            if self._is_bare or not (known := self._indexed(reach := guess)).is_usable:
                return guess
            while not known.is_complete and known.ticks_to(reach) < ticks:
                self._indexed(reach := 2 * reach + 1)
            return bisect.bisect_left(range(known.count), ticks, key=known.ticks_to)

    def stop_s(self) -> float:
        """When the frames that `--frames` chose end, or infinity if they run to the end of the clip."""
        if self.stop is None:
            return math.inf
        with self._lock, self._explained():
            if not (known := self._indexed(self.stop)).is_usable:
                return float(self.stop / self.rate)
            return float(known.ticks_to(self.stop) * self._tick_s) if self.stop < known.count else math.inf

    def close(self) -> None:
        self._is_closed = True
        # FFmpeg must not be freed under a read, which gives up at its next packet.
        with self._lock:
            self._decoded = iter(())
            for each in (self._decoder, self._index):
                if each:
                    each.close()

    def _describe(self, decoder: Decoder, given_rate: Fraction | None) -> None:
        stream, container, first = decoder.stream, decoder.container, next(self._decoded, None)
        if first is None:
            raise FileError(f"{self.name}: its video has no frames")
        self._decoded = itertools.chain([first], self._decoded)
        side = side_data(first if decoder.gives_side_data else self._first_by_usual_decoder(first))
        self.tags = VideoTags.of(stream, first, side)
        self.holdings, self.notes = holdings_of(container, stream, side), self.tags.notes
        self._first_pts = first.pts if self.demuxer in TIMED_DEMUXERS else None
        self._tick_s = as_fraction(stream.time_base) or 1 / USUAL_RATE
        self.start_s = float((first.pts if first.pts is not None else stream.start_time or 0) * self._tick_s)
        """When the first frame is shown, by the clock of the file's other tracks."""
        self._is_bare = is_bare(container)
        coded_rate = as_fraction(stream.codec_context.framerate)
        if self._is_bare:
            self.has_clock = bool(coded_rate) and not given_rate and self.demuxer != "mjpeg"
            self.rate = given_rate or coded_rate or USUAL_RATE
            self._tick_s = 1 / self.rate
        else:
            average, guessed = as_fraction(stream.average_rate), as_fraction(stream.guessed_rate)
            # DV gives its tick as its average rate, and AVI counts the empty slots between frames.
            is_sound = average <= _MOST_RATE and self.demuxer != "avi"
            self.rate = (is_sound and average) or guessed or average or USUAL_RATE
            duration_s = float((stream.duration or 0) * self._tick_s)
            self._duration_s = duration_s or (container.duration or 0) / av.time_base
            stated = stream.frames if self.demuxer == "mov" else 0
            self.frame_count = stated or round(self._duration_s * self.rate) or None
        if (container.size or 0) <= _INDEX_AT_ONCE_BYTES:
            self._indexed(_PAST_ANY_END)
        if self.frame_count is None and self._is_bare:  # The first packets' sizes give an estimate.
            known = self._indexed(_FRAMES_TO_ESTIMATE_BY)
            self.frame_count = self.frame_count or known.count * (container.size or 0) // max(
                known.bytes_read, 1
            )

    def _first_by_usual_decoder(self, otherwise: av.VideoFrame) -> av.VideoFrame:
        with open_local(self.path, self.demuxer) as container:
            stream = main_video(container)
            return next(container.decode(stream), otherwise) if stream else otherwise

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
        frame = self.tags.frame_of(decoded)
        # Pixels that are not square can make a frame larger than it is stored.
        INPUT_PIXELS.check(frame.size.area, f"{self.name}, {frame.size}")
        if self._decoder and self._decoder.met_damage:
            text = f"{self.name}: some packets are damaged or missing, so frames may show flaws"
            notices.warn(text, topic=text)
        if self.frame_count is not None:
            self.frame_count = max(self.frame_count, index + 1)
        start_s, duration_s = self._timing(decoded, index)
        return replace(
            frame, index=index, time_s=float(start_s), duration_s=float(duration_s or 1 / self.rate)
        )

    def _timing(self, decoded: av.VideoFrame, index: int) -> tuple[Fraction, Fraction]:
        """A frame's start and its duration, which is 0 if unknown. MP4 and Matroska play with no index."""
        if self._is_bare:
            return index / self.rate, Fraction(0)
        if self._index or self.demuxer not in ("mov", "matroska") or decoded.pts is None:
            known = self._indexed(index + 1)
            if not (known.is_usable and index < known.count):
                return index / self.rate, Fraction(0)
            start, end = known.ticks_to(index), known.ticks_to(index + 1)
        else:
            start = decoded.pts - (self._first_pts or 0)
            end = start + decoded.duration
        return start * self._tick_s, max(end - start, 0) * self._tick_s

    def _move_towards(self, index: int) -> bool:
        """Place the decoder at or before frame `index`. False if the clip has no such frame."""
        known = self._indexed(index) if index else None
        if known and known.is_usable:
            if index >= known.count:
                if known.is_torn or structure.is_cut_off(self.path):
                    raise self._cut_off(known.count)
                return False
            # A frame may refer to frames before its key frame, so earlier key frames are tried too.
            for key, earlier in known.keys_before(index):
                key_index = known.index_of(key, earlier)
                if key_index is None or key_index > index:
                    continue
                if key_index <= self._next_index <= index:
                    return True
                assert self._decoder
                self._next_index, packets = -1, self._decoder.packets_from(key, earlier)
                if packets and known.is_timed:
                    is_there = self._skip_to(self._decoder.frames(packets), known.pts_of(index), index)
                else:
                    is_there = packets is not None and self._skip_to(
                        self._decoder.frames(packets, key.number), key.number, key_index
                    )
                if is_there:
                    return True
        if not 0 <= self._next_index <= index:
            self._restart()
        return True

    def _skip_to(self, decoded: Iterator[av.VideoFrame], pts: int, index: int) -> bool:
        """Go on from the frame of `decoded` that has `pts`, as frame `index`. False if it does not come."""
        with contextlib.suppress(av.FFmpegError):
            for frame in decoded:
                if frame.pts == pts:
                    self._decoded, self._next_index = itertools.chain([frame], decoded), index
                    return True
                if frame.pts is None or frame.pts > pts + (0 if self._indexed(0).is_timed else 64):
                    break
        return False

    def _restart(self) -> Decoder:
        self._decoded, self._next_index = iter(()), -1
        if self._decoder:
            self._decoder.close()
        decoder = self._decoder = self._open_decoder()
        self._decoded, self._next_index = decoder.frames(decoder.packets()), 0
        return decoder

    def _open_decoder(self) -> Decoder:
        return Decoder(self.name, self.path, self.demuxer, self._check_open)

    def _indexed(self, index: int) -> FrameIndex:
        if not self._index:
            self._index = FrameIndex(self._open_decoder, self._first_pts, self.rate)
            if self.tags.first_field:
                self._index.check_one_to_one()
        known, was_complete = self._index, self._index.is_complete
        known.cover(index)
        if known.is_complete and not was_complete and known.is_usable and known.count:
            self.frame_count = known.count
            self._duration_s = None if self._is_bare else float(known.ticks_to(known.count) * self._tick_s)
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
            if isinstance(error, av.EOFError) or structure.is_cut_off(self.path):
                self.frame_count = whole_frames or self.frame_count
                raise self._cut_off(whole_frames) from error
            place = f"after frame {whole_frames - 1}" if whole_frames else "at all"
            raise FileError(
                f"{self.name}: is damaged, and cannot be decoded {place} ({complaint(error)})"
            ) from error
