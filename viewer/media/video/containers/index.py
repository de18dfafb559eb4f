"""Which frame of a video has which timestamp, learnt from its packets without decoding them."""

from __future__ import annotations

import bisect
from array import array
from collections.abc import Iterator

import av
from av.container import InputContainer

# No codec stores a frame this many packets after a frame that is shown later.
_MOST_REORDERING = 64


class FrameIndex:
    """Reads packets only as far as the frames asked about, and closes `container` after the last packet."""

    def __init__(self, container: InputContainer, stream_index: int, first_pts: int) -> None:
        self.times = array("q")
        """Each frame's timestamp, in the order shown."""
        self.is_complete = False
        self.is_usable = True
        """False if timestamps are missing or repeat, so that frames can only be counted from the start."""
        self.end_pts = first_pts
        self._key_times = array("q")
        self._container = container
        self._first_pts = first_pts
        stream = container.streams[stream_index]
        for other in container.streams:
            if other is not stream:
                other.discard = av.stream.Discard.all
        self._is_vp8 = stream.name == "vp8"
        self._packets: Iterator[av.Packet[av.stream.Stream]] = container.demux(stream)

    def covers(self, index: int) -> bool:
        return self.is_complete or len(self.times) > index + _MOST_REORDERING

    def read_packet(self) -> None:
        try:
            packet = next(self._packets, None)
        except av.FFmpegError:  # Decoding meets the same fault, and reports it.
            packet = None
        if packet is None or packet.is_corrupt:
            self.is_complete = True
            self.close()
        elif packet.size and packet.pts is None:
            self.is_usable = False
        elif packet.size and packet.pts is not None:
            if packet.is_keyframe:
                bisect.insort(self._key_times, packet.pts)
            # VP8 gives its hidden reference frames packets of their own.
            is_hidden = self._is_vp8 and not memoryview(packet)[0] & 0x10
            if not (is_hidden or packet.is_discard or packet.pts < self._first_pts):
                place = bisect.bisect_left(self.times, packet.pts)
                self.is_usable &= place == len(self.times) or self.times[place] != packet.pts
                self.times.insert(place, packet.pts)
                self.end_pts = max(self.end_pts, packet.pts + (packet.duration or 0))

    def keys_before(self, index: int) -> list[int]:
        """The timestamps of the last three key frames up to frame `index`, latest first."""
        count = bisect.bisect_right(self._key_times, self.times[index])
        return self._key_times[max(count - 3, 0) : count].tolist()[::-1]

    def close(self) -> None:
        self._container.close()
