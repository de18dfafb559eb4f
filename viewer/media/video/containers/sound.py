"""Copies a source's audio into an export."""

from __future__ import annotations

import io
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.container import OutputContainer

from viewer.base import notices
from viewer.media.video.containers import structure
from viewer.media.video.containers.frames import as_fraction, open_local


class Sound:
    """The audio tracks that the output can hold, copied packet by packet."""

    def __init__(self, path: Path, output: OutputContainer, name: str, video_start_s: float) -> None:
        with path.open("rb") as file:
            self._input = open_local(path, structure.demuxer_for(file.read(8)) or "mov")
        self._output = output
        self._copies: dict[int, av.AudioStream] = {}
        for track in self._input.streams.audio:
            if _can_hold(output.format.name, track):
                self._copies[track.index] = output.add_stream_from_template(track)
                self._copies[track.index].metadata.update(track.metadata)
            else:
                codec = track.codec_context.codec.canonical_name if track.codec_context else "such"
                notices.warn(
                    f"{name}: cannot hold {codec} audio, so it was left out; export to .mkv to keep it"
                )
        tracks = tuple(self._input.streams[index] for index in self._copies)
        self._packets: Iterator[av.Packet[Any]] = self._input.demux(tracks) if tracks else iter(())
        starts_s = [float((track.start_time or 0) * as_fraction(track.time_base)) for track in tracks]
        self._zero_s = min([video_start_s, *(max(start_s, 0) for start_s in starts_s)])
        self._copied_s = float("-inf")
        self.lead_s = video_start_s - self._zero_s
        """How long the sound plays before the first frame."""

    def copy_until(self, time_s: float) -> None:
        while self._copied_s <= time_s and (packet := self._next_packet()) is not None:
            if packet.size and packet.pts is not None and packet.dts is not None and not packet.is_corrupt:
                tick_s = as_fraction(packet.time_base)
                shift = round(Fraction(self._zero_s) / tick_s)
                packet.pts, packet.dts = packet.pts - shift, packet.dts - shift
                self._copied_s = float(packet.pts * tick_s)
                packet.stream = self._copies[packet.stream_index]
                self._output.mux(packet)

    def close(self) -> None:
        self._input.close()

    def _next_packet(self) -> av.Packet[Any] | None:
        try:
            return next(self._packets, None)
        except av.FFmpegError:  # The source is damaged here, which its video reports.
            return None


def _can_hold(muxer: str, track: av.AudioStream) -> bool:
    """Muxers list codecs that they go on to refuse, such as Opus in MOV, so try."""
    try:
        with av.open(io.BytesIO(), "w", muxer) as trial:
            trial.add_stream_from_template(track)
            trial.start_encoding()
    except (av.FFmpegError, ValueError):
        return False
    return True
