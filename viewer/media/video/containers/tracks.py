"""Carries a source's sound, subtitles, attachments, chapters and tags into an export."""

from __future__ import annotations

import contextlib
import io
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.container import OutputContainer
from av.stream import Disposition, Stream

from viewer.media.losses import Holding, Losses
from viewer.media.video.containers import holdings
from viewer.media.video.containers.clip import ContainerClip
from viewer.media.video.containers.clock import TidyClock
from viewer.media.video.containers.decoder import as_fraction, main_video, open_local, packets_of
from viewer.media.write_options import Strip

_SUBTITLE_CODECS = {"mp4": "mov_text", "mov": "mov_text", "matroska": "subrip", "webm": "webvtt"}
_TEXT_SUBTITLES = ("mov_text", "subrip", "srt", "text", "ass", "ssa", "webvtt")
# What MP4 and MOV both store where players look. With any other tag, all go in QuickTime's table of keys.
_MP4_TAGS = {"title", "artist", "album", "date", "comment", "description", "genre", "copyright", "keywords"}
_MP4_TAGS |= {"creation_time", "location", "location-eng"}
# An audio decoder needs about this much before the first sample that is heard.
_PREROLL_S = 0.1
_PRIMING_S = 0.05
# Tracks are stored within this much of each other.
_INTERLEAVING_S = 10
_MILLISECOND, _MICROSECOND = Fraction(1, 1000), Fraction(1, 1_000_000)
_ROOMIEST = ((".mkv", "matroska"), (".mov", "mov"), (".mp4", "mp4"))


@dataclass
class _Copy:
    stream: Any
    is_converted: bool
    clock: TidyClock | None = None
    """Made at the first packet, once the muxer has chosen the stream's tick."""
    last_ticks: int | None = None
    earliest_s: float | None = None
    """For audio: packets that start before this time in the output are left out."""


class Tracks:
    """Copies packet by packet, in step with the video, and tells `losses` what it has kept."""

    def __init__(
        self, clip: ContainerClip, output: OutputContainer, strip: Strip | None, losses: Losses
    ) -> None:
        self._clip, self._output, self._strip, self._losses = clip, output, strip, losses
        self._muxer = output.format.name
        self._input = open_local(clip.path, clip.demuxer)
        self._copies: dict[int, _Copy] = {}
        self._covers: list[Holding] = []
        self._tags: dict[str, str] = {}
        self._packets: Iterator[tuple[float, av.Packet[Any]]] = iter(())
        self._waiting: tuple[float, av.Packet[Any]] | None = None
        self.lead_s = 0.0
        """How long the sound plays before the first frame."""

    def copy_tags(self, video: Stream, *, starts_late: bool) -> None:
        source, strip = main_video(self._input), self._strip
        self._tags = holdings.own_tags(self._input.metadata, strip)
        if stamp := self._tags.get("creation_time"):  # FFmpeg joins the two that a MOV may hold.
            self._tags["creation_time"] = stamp.partition(";")[0]
        video.metadata.update(holdings.own_tags(source.metadata, strip) if source else {})
        if starts_late and any([self._tags.pop("timecode", None), video.metadata.pop("timecode", None)]):
            self._losses.add(Holding("timecode", "the timecode"))
        self._output.metadata.update(self._tags)
        self._losses.settle("tags")
        if self._muxer in ("mp4", "mov") and {key.lower() for key in self._tags} - _MP4_TAGS:
            self._output.container_options["movflags"] += "+use_metadata_tags"

    def add_tracks(self, first_frame_s: float) -> None:
        """Add the chapters, and every track that the output holds. `first_frame_s` is a frame's `time_s`."""
        clip, video = self._clip, main_video(self._input)
        for track in holdings.other_tracks(self._input, video):
            self._add(track)
        for track in self._input.streams:
            track.discard = (
                av.stream.Discard.default if track.index in self._copies else av.stream.Discard.all
            )
        self._zero_s = video_s = clip.start_s + first_frame_s
        if not clip.start:
            sounds = (track for track in self._input.streams.audio if track.index in self._copies)
            starts_s = (float((track.start_time or 0) * as_fraction(track.time_base)) for track in sounds)
            self._zero_s = min([video_s, *(max(start_s, 0) for start_s in starts_s)])
        self.lead_s = video_s - self._zero_s
        self._end_s = clip.start_s + clip.stop_s() - self._zero_s
        self._copy_chapters()
        self._packets = self._timed_packets()

    def copy_until(self, time_s: float) -> None:
        while (waiting := self._waiting or next(self._packets, None)) and waiting[0] <= time_s:
            self._waiting = None
            self._output.mux(waiting[1])
        self._waiting = waiting

    def check_written(self, file: Path) -> None:
        """Muxers drop tags and covers without a word, so the finished file is read back."""
        if not (self._tags or self._covers):
            return
        with open_local(file, "mov" if self._muxer in ("mp4", "mov") else "matroska") as written:
            kept = {_plain(key) for tags in (written, *written.streams) for key in tags.metadata}
            covers = sum(bool(each.disposition & Disposition.attached_pic) for each in written.streams)
        remedy = "" if self._muxer == "matroska" else "export to .mkv to keep more"
        if lost := [key for key in self._tags if _plain(key) not in kept]:
            self._losses.add(holdings.tags_holding(lost, remedy))
        for cover in self._covers[covers:]:
            self._losses.add(cover._replace(remedy=remedy))

    def close(self) -> None:
        self._input.close()

    def _add(self, track: Stream) -> None:
        holding, is_cover = holdings.track_holding(track), bool(track.disposition & Disposition.attached_pic)
        # A route may be kept in a data track or an attachment, and a cover may have EXIF data of its own.
        is_opaque = track.type == "data" or (track.type == "attachment" and not _is_font(track))
        if self._strip and (is_opaque or (is_cover and self._may_not_keep_cover(track))):
            if self._strip == "all":
                self._losses.settle(holding.key)
            else:
                self._losses.add(
                    holding._replace(is_content=False, remedy="--strip gps cannot look inside it")
                )
            return
        if not (way := _way_into(self._muxer, track)):
            better = next((suffix for suffix, muxer in _ROOMIEST if _way_into(muxer, track)), None)
            self._losses.add(holding._replace(remedy=f"export to {better} to keep it" if better else ""))
            return
        self._losses.settle(holding.key)
        self._covers += [holding] * is_cover
        if way == "attach":
            name = track.metadata.get("filename") or f"cover.{'png' if track.name == 'png' else 'jpg'}"
            self._output.add_attachment(
                name, f"image/{'png' if track.name == 'png' else 'jpeg'}", self._cover(track)
            )
            return
        stream: Any = _text_stream(self._output, track) if way == "convert" else _copy_of(self._output, track)
        tags = holdings.own_tags(track.metadata, self._strip)
        stream.metadata.clear()
        stream.metadata.update({"title" if key == "name" else key: value for key, value in tags.items()})
        stream.disposition = track.disposition.value
        if track.type != "attachment":
            self._copies[track.index] = _Copy(stream, is_converted=way == "convert")
        if way == "convert" and track.name in ("ass", "ssa"):
            self._losses.change("subtitles lost their ASS styling")

    def _may_not_keep_cover(self, track: Stream) -> bool:
        data = self._cover(track)
        return self._strip == "all" or any(mark in data for mark in (b"Exif", b"eXIf", b"GPS"))

    def _cover(self, track: Stream) -> bytes:
        with open_local(self._clip.path, self._clip.demuxer) as again:
            return bytes(next(again.demux(again.streams[track.index])))

    def _copy_chapters(self) -> None:
        chapters: list[Any] = []
        for chapter in self._input.chapters():
            start_s, end_s = (
                float(chapter[end] * as_fraction(chapter["time_base"])) - self._zero_s
                for end in ("start", "end")
            )
            start, end = round(1000 * max(start_s, 0)), round(1000 * min(end_s, self._end_s))
            if end > start or (end == start and start_s == end_s):
                times = {"start": start, "end": end, "time_base": _MILLISECOND}
                chapters.append({"id": len(chapters) + 1, **times, "metadata": chapter["metadata"]})
        if self._strip != "all":
            self._output.set_chapters(chapters)
        self._losses.settle("chapters")

    def _timed_packets(self) -> Iterator[tuple[float, av.Packet[Any]]]:
        """The packets that belong in the output, each with its time there."""
        tracks = tuple(self._input.streams[index] for index in self._copies)
        with contextlib.suppress(av.FFmpegError):  # The source is damaged here, which its video reports.
            for packet in packets_of(self._input, *tracks) if tracks else ():
                if packet.is_corrupt:
                    continue
                copy = self._copies[packet.stream_index]
                start_s, end_s = (0.0, 0.0) if _track_of(packet).type == "video" else self._span(copy, packet)
                if start_s > self._end_s + _INTERLEAVING_S:
                    return
                if start_s >= self._end_s or not self._is_wanted(copy, packet, start_s, end_s):
                    continue
                start_s = start_s if _track_of(packet).type == "audio" else max(start_s, 0)
                if (ready := _converted(packet, copy.stream) if copy.is_converted else packet) is not None:
                    yield start_s, self._placed(copy, ready, start_s, min(end_s, self._end_s))

    def _span(self, copy: _Copy, packet: av.Packet[Any]) -> tuple[float, float]:
        """When a packet starts and ends in the output."""
        tick_s, stated = as_fraction(packet.time_base), packet.pts if packet.pts is not None else packet.dts
        start_s, duration_s = (stated or 0) * tick_s, (packet.duration or 0) * tick_s
        if (
            _track_of(packet).type == "audio"
        ):  # By a fine tick, since some packets are shorter than the file's.
            copy.clock = copy.clock or TidyClock(self._input, _MICROSECOND)
            ticks = None if stated is None else round(start_s / _MICROSECOND)
            start_s = copy.clock.next(ticks, round(duration_s / _MICROSECOND)) * _MICROSECOND
        return float(start_s) - self._zero_s, float(start_s + duration_s) - self._zero_s

    def _placed(self, copy: _Copy, packet: av.Packet[Any], start_s: float, end_s: float) -> av.Packet[Any]:
        packet.stream = copy.stream
        packet.time_base = tick_s = as_fraction(copy.stream.time_base)
        ticks = round(start_s / tick_s)
        if copy.last_ticks is not None:  # Only Matroska lets two packets of a track share a time.
            ticks = max(ticks, copy.last_ticks + (self._muxer in ("mp4", "mov")))
        packet.pts = packet.dts = copy.last_ticks = ticks
        packet.duration = max(round(end_s / tick_s) - ticks, 0)
        return packet

    def _is_wanted(self, copy: _Copy, packet: av.Packet[Any], start_s: float, end_s: float) -> bool:
        if _track_of(packet).type == "video":
            return True
        if _track_of(packet).type != "audio":
            if self._strip and holdings.gives_a_place(bytes(packet).decode("latin-1")):
                self._losses.change("subtitles that give a location were removed")
                return False
            return end_s > 0 or start_s >= 0
        if copy.earliest_s is None:
            # MP4's edit list hides what comes before 0. Matroska would play it, so it gets only the
            # silence with which an encoder begins.
            is_priming = start_s >= -_PRIMING_S and not self._clip.start
            copy.earliest_s = -_PREROLL_S if self._muxer in ("mp4", "mov") or is_priming else 0
        return start_s >= copy.earliest_s - _MICROSECOND and not (packet.is_discard and start_s >= 0)


def _way_into(muxer: str, track: Stream) -> str | None:
    """How a track can go into a container: `copy`, `convert` or `attach`. A second video is never kept."""
    if track.type == "attachment":
        return "copy" if muxer == "matroska" else None
    if not track.codec_context:
        return None
    if track.type == "video":
        is_cover = track.disposition & Disposition.attached_pic and track.name in ("png", "mjpeg")
        return {"mp4": "copy", "matroska": "attach"}.get(muxer) if is_cover else None
    # Muxers list codecs that they go on to refuse, such as Opus in MOV, so only a trial tells.
    with contextlib.suppress(av.FFmpegError, ValueError), av.open(io.BytesIO(), "w", muxer) as trial:
        _copy_of(trial, track)
        trial.start_encoding()
        return "copy"
    return "convert" if track.type == "subtitle" and track.name in _TEXT_SUBTITLES else None


def _is_font(track: Stream) -> bool:
    return track.metadata.get("filename", "").lower().endswith((".ttf", ".otf", ".ttc", ".woff", ".woff2"))


def _copy_of(output: OutputContainer, track: Stream) -> Stream:
    return output.add_stream_from_template(track, opaque=True)


def _text_stream(output: OutputContainer, track: Stream) -> Stream:
    """A stream for the subtitles of `track`, in the kind of text that the output holds."""
    decoder: Any = track.codec_context
    decoder.open(strict=False)
    stream: Any = output.add_stream(_SUBTITLE_CODECS[output.format.name], time_base=_MILLISECOND)
    stream.codec_context.subtitle_header = decoder.subtitle_header
    return stream  # type: ignore[no-any-return]


def _track_of(packet: av.Packet[Any]) -> Any:
    """A packet that was read always has a stream, though PyAV's annotation allows None."""
    return packet.stream


def _converted(packet: av.Packet[Any], stream: Any) -> av.Packet[Any] | None:
    """A subtitle in the text format of `stream`. None for the blanks that MP4 puts between subtitles."""
    subtitles = _track_of(packet).codec_context.decode2(packet)
    if not subtitles:
        return None
    result: av.Packet[Any] = stream.codec_context.encode_subtitle(subtitles)
    return result


def _plain(key: str) -> str:
    """A tag's name as any container spells it."""
    return key.lower().replace(" ", "_")
