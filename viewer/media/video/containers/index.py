"""Which packet holds which frame of a video, and when it is shown, learnt without decoding the video."""

from __future__ import annotations

import bisect
import contextlib
import itertools
from array import array
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

import av

from viewer.media.video.containers.clock import TidyClock
from viewer.media.video.containers.decoder import Decoder, Key, as_fraction, is_bare

TIMED_DEMUXERS = ("mov", "matroska", "mpegts", "flv", "nut", "ivf")
"""These store the time at which each frame is shown. For other formats FFmpeg guesses it."""

# No codec stores a frame this many packets after a frame that is shown later.
_MOST_REORDERING = 64
# Encoders put at most 16 B-frames in a row, so a sample of twice that shows where its first half belongs.
_SAMPLE_FRAMES = 36
_KEYS_TRIED = 3


class FrameIndex:
    """Reads packets only as far as the frames asked about, with decoders of its own from `open_decoder`.

    Where every frame has a timestamp of its own, sorting the timestamps numbers the frames. Otherwise
    packets are counted, and a few frames are decoded at a key frame to see which come before it.
    """

    def __init__(self, open_decoder: Callable[[], Decoder], first_pts: int | None, rate: Fraction) -> None:
        """`first_pts` is the first frame's timestamp, or None if timestamps are not to be trusted."""
        self.is_timed = first_pts is not None
        """False if timestamps are missing, repeat or jump."""
        self.is_complete = False
        self.bytes_read = 0
        self.is_torn = False
        """The last packet is incomplete."""
        self._open_decoder, self._first_pts = open_decoder, first_pts or 0
        self._decoder = decoder = open_decoder()
        self._packets: Iterator[av.Packet[Any]] = decoder.packets()
        self._reorders = decoder.stream.codec_context.has_b_frames
        self._has_times = not is_bare(decoder.container)
        tick_s = as_fraction(decoder.stream.time_base) or 1 / rate
        self._clock, self._frame_ticks = (
            TidyClock(decoder.container, tick_s),
            max(round(1 / rate / tick_s), 1),
        )
        self._shown_times = array("q")
        self._stored_times = array("q")
        self._end_pts = self._first_pts
        self._keys: list[Key] = []
        self._places: dict[int | None, int | None] = {}

    @property
    def count(self) -> int:
        """The frames found so far."""
        return len(self._shown_times) if self.is_timed else len(self._stored_times) - (self._place(None) or 0)

    @property
    def is_usable(self) -> bool:
        """False if packets and frames do not match one to one, as when each field has its own packet."""
        return self.is_timed or self._place(None) is not None

    def cover(self, index: int) -> None:
        """Read on until frame `index` is known, or known not to exist."""
        while not self.is_complete and len(self._stored_times) <= index + _MOST_REORDERING:
            self._read_packet()
        while not self.is_complete and self.count <= index + _MOST_REORDERING:
            self._read_packet()

    def pts_of(self, index: int) -> int:
        """The timestamp of a covered frame, if the index `is_timed`."""
        return self._shown_times[index]

    def ticks_to(self, index: int) -> int:
        """From the first frame to the start of a covered frame, or to the end for an index past the last."""
        if self.is_timed:
            times = self._shown_times
            return (times[index] if index < len(times) else self._end_pts) - self._first_pts
        times, first = self._stored_times, self._place(None) or 0
        return (times[first + index] if index < self.count else times[-1] + self._frame_ticks) - times[first]

    def keys_before(self, index: int) -> Iterator[tuple[Key, Key | None]]:
        """The last few key frames up to a covered frame, latest first, each with the key before."""
        if self.is_timed:
            count = bisect.bisect_right(self._keys, self._shown_times[index], key=lambda key: key.pts or 0)
        else:
            count = bisect.bisect_right(
                self._keys, index + (self._place(None) or 0), key=lambda key: key.number
            )
        for at in range(count - 1, max(count - 1 - _KEYS_TRIED, -1), -1):
            yield self._keys[at], self._keys[at - 1] if at else None

    def index_of(self, key: Key, earlier: Key | None) -> int | None:
        """The number of a key frame, or None if the packets after it cannot be matched to frames."""
        if self.is_timed:
            return bisect.bisect_left(self._shown_times, key.pts or 0)
        place = self._place(key, earlier)
        return None if place is None else place - (self._place(None) or 0)

    def check_one_to_one(self) -> None:
        """Stop trusting timestamps if the first packets do not each give a frame."""
        self.is_timed &= self._place(None) is not None

    def close(self) -> None:
        self._decoder.close()

    def _read_packet(self) -> None:
        try:
            packet = next(self._packets, None)
        except av.FFmpegError as error:  # Decoding meets the same fault, and reports it.
            packet, self.is_torn = None, isinstance(error, av.EOFError)
        if packet is None:
            self.is_complete = True
            self.close()
            return
        self.bytes_read += packet.size
        if packet.is_keyframe and packet.pos is not None:
            self._keys.append(Key(len(self._stored_times), packet.pts, packet.dts, packet.pos, packet.size))
        if not self._decoder.holds_frame(packet):
            return
        dts = packet.dts if self._has_times else None
        self._stored_times.append(self._clock.next(dts, self._frame_ticks))
        self.is_timed &= packet.pts is not None and not self._clock.has_jumped
        if self.is_timed and packet.pts is not None and packet.pts >= self._first_pts:
            times = self._shown_times
            place = bisect.bisect_left(times, packet.pts)
            is_repeat = place < len(times) and times[place] == packet.pts
            is_out_of_order = len(times) - place > (_MOST_REORDERING if self._reorders else 0)
            self.is_timed = not (is_repeat or is_out_of_order)
            times.insert(place, packet.pts)
            self._end_pts = max(self._end_pts, packet.pts + (packet.duration or self._frame_ticks))

    def _place(self, key: Key | None, earlier: Key | None = None) -> int | None:
        """How many packets hold frames that are due before `key`'s, or for None, before the first shown."""
        if key and not self._reorders:
            return key.number
        name = key.number if key else None
        if name not in self._places:
            self._places[name] = _place_in(self._sample(key, earlier), key)
        return self._places[name]

    def _sample(self, key: Key | None, earlier: Key | None) -> list[int]:
        """The numbers of the packets that give the first frames from `key` on, in the order shown."""
        numbers: list[int] = []
        with contextlib.closing(self._open_decoder()) as decoder, contextlib.suppress(av.FFmpegError):
            packets = decoder.packets_from(key, earlier) if key else decoder.packets()
            frames = decoder.frames(packets or iter(()), key.number if key else 0)
            numbers.extend(frame.pts or 0 for frame in itertools.islice(frames, _SAMPLE_FRAMES))
        return numbers


def _place_in(numbers: list[int], key: Key | None) -> int | None:
    """A packet that is passed over holds a frame from before the key frame, which lacks its references."""
    if not numbers or len(set(numbers)) < len(numbers) or (key and key.number not in numbers):
        return None
    bound = min(numbers[_SAMPLE_FRAMES // 2 :]) if len(numbers) == _SAMPLE_FRAMES else max(numbers) + 1
    settled = sorted(number for number in numbers if number < bound)
    # Only the frames that lead a key frame may be missing, and their packets come straight after it.
    if settled[1:] != list(range(bound - len(settled) + 1, bound)):
        return None
    return bound - len(settled) + (numbers.index(key.number) if key else 0)
