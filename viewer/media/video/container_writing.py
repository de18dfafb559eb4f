"""Encodes H.264 into MP4, MOV and MKV, or VP9 into WebM, and copies the source's audio beside it."""

from __future__ import annotations

import contextlib
import io
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import OutputContainer

from viewer.base import notices
from viewer.base.errors import FileError, LimitError
from viewer.base.geometry import Size
from viewer.media.video import boxes
from viewer.media.video.container_frames import as_fraction, complaint, open_local
from viewer.media.video.writing import Destination, FrameWriter
from viewer.picture.frame import Frame
from viewer.picture.yuv import CENTRE, I420, LEFT, TOP_LEFT, YuvFrame, planar_layout

_USUAL_QUALITY = 75
_MOST_PIXELS_A_SIDE = 16384
_MATRIX_CODES = {"601": 6, "709": 1, "2020": 9}
_RANGE_CODES = {"limited": 1, "full": 2}
_SITING_NAMES = {LEFT: "left", CENTRE: "center", TOP_LEFT: "topleft", (0.5, 0.0): "top"}
_SITING_NAMES |= {(0.0, 1.0): "bottomleft", (0.5, 1.0): "bottom"}


class ContainerWriter(FrameWriter):
    def __init__(self, destination: Destination, blank: YuvFrame) -> None:
        self._muxer = boxes.MUXERS[destination.path.suffix.lower()]
        self._codec = "libvpx-vp9" if self._muxer == "webm" else "libx264"
        layout, size = blank.layout, blank.stored_size
        if max(size) > _MOST_PIXELS_A_SIDE:
            raise LimitError(
                f"{destination.name}: {size} is over the codec's limit of {_MOST_PIXELS_A_SIDE:,} "
                "pixels a side; use --resize, or export to .y4m"
            )
        block = (
            layout.block if layout.block in (Size(2, 1), Size(1, 1)) and not layout.is_grey else I420.block
        )
        layout = planar_layout(block, 8 if layout.bits == 8 else 10)
        assert layout.ffmpeg_name
        self._pixel_format = layout.ffmpeg_name
        if self._codec == "libx264":
            size = Size(size.width + size.width % block.width, size.height + size.height % block.height)
        else:  # Only the container could say that VP9's pixels are not square, and PyAV 18 cannot set that.
            blank = replace(blank, pixel_aspect=Fraction(1))
        self._asked_for = blank
        super().__init__(destination, replace(blank, layout=layout, stored_size=size))

    def start(self, file: Path) -> None:
        destination, clip = self.destination, self.destination.clip
        self._tick_s = clip.tick_s if clip else 1 / destination.rate
        self._durations: dict[int, int] = {}
        self._first_time_s: float | None = None
        self._last_pts = -1
        self._lead_s = 0.0
        self._sound: _Sound | None = None
        with contextlib.ExitStack() as stack, self._explained():
            options = {"movflags": "+faststart"} if self._muxer in ("mp4", "mov") else {}
            self._output = av.open(f"file:{file.absolute()}", "w", self._muxer, container_options=options)
            stack.callback(self._close_output)
            self._stream = self._add_video()
            if clip and clip.sound and destination.keeps_sound:
                self._sound = _Sound(clip.sound, self._output, destination.name, clip.start_s)
                stack.callback(self._sound.close)
                self._lead_s = self._sound.lead_s
            self._output.start_encoding()
            self._stack = stack.pop_all()

    def write(self, frame: Frame, content: YuvFrame) -> None:
        if self._first_time_s is None:
            self._first_time_s = frame.time_s
        time_s = frame.time_s - self._first_time_s + self._lead_s
        pts = self._last_pts = max(round(time_s / self._tick_s), self._last_pts + 1)
        self._durations[pts] = max(round((frame.duration_s or 1 / self.destination.rate) / self._tick_s), 1)
        with self._explained():
            picture = av.VideoFrame(*content.stored_size, self._pixel_format)
            for target, plane in zip(picture.planes, content.planes, strict=True):
                rows = np.frombuffer(target, plane.dtype).reshape(target.height, -1)  # type: ignore[call-overload, unused-ignore]
                rows[:, : plane.shape[1]] = plane
            picture.pts, picture.time_base = pts, self._tick_s
            self._encode(picture)
            if self._sound:
                self._sound.copy_until(time_s)

    def finish(self) -> None:
        with self._explained():
            self._encode(None)
            if self._sound:
                self._sound.copy_until(float("inf"))
            self._output.close()
        name, asked_for, blank = self.destination.name, self._asked_for, self.blank
        if blank.stored_size != asked_for.stored_size:
            notices.warn(
                f"{name}: H.264 needs even sides, so {asked_for.stored_size} became {blank.stored_size} "
                "by repeating its edge; use --crop to choose"
            )
        if blank.layout.bits < asked_for.layout.bits:
            notices.warn(f"{name}: {asked_for.layout.bits}-bit samples were rounded to 10 bits")

    def close(self) -> None:
        self._stack.close()

    def _close_output(self) -> None:
        with contextlib.suppress(av.FFmpegError):  # `finish` has succeeded, or another error is on its way.
            self._output.close()

    def _add_video(self) -> av.VideoStream:
        blank, colour = self.blank, self.blank.colour
        if self._codec not in av.codecs_available:
            raise FileError(
                f"{self.destination.name}: this PyAV has no {self._codec}; export to .y4m instead"
            )
        stream = self._output.add_stream(
            self._codec, self.destination.rate.limit_denominator(65535), self._options()
        )
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        codec.width, codec.height = blank.stored_size
        codec.pix_fmt = self._pixel_format
        codec.time_base = stream.time_base = self._tick_s
        codec.sample_aspect_ratio = blank.pixel_aspect
        codec.colorspace, codec.color_range = _MATRIX_CODES[colour.matrix], _RANGE_CODES[colour.range]
        codec.color_primaries, codec.color_trc = colour.primaries, colour.transfer
        codec.thread_type = "AUTO"
        return stream

    def _options(self) -> dict[str, str]:
        """A quality of 100 is lossless. The usual one is x264's CRF 18, or VP9's 24."""
        loss = 100 - (self.destination.quality or _USUAL_QUALITY)
        options = {"chroma_sample_location": _SITING_NAMES.get(self.blank.colour.siting, "center")}
        if self._codec == "libx264":
            return (
                options | {"preset": "veryfast"} | ({"crf": f"{8 + 0.4 * loss:g}"} if loss else {"qp": "0"})
            )
        options |= {"cpu-used": "5", "row-mt": "1", "b": "0"}
        return options | ({"crf": str(round(11 + 0.52 * loss))} if loss else {"lossless": "1"})

    def _encode(self, picture: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(picture):
            # Encoders do not pass durations on, and the last frame's is the end of the clip.
            packet.duration = self._durations.pop(packet.pts or 0, 0)
            self._output.mux(packet)

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except av.FFmpegError as error:
            if isinstance(error, OSError):  # Whoever owns the file words these.
                raise
            raise FileError(
                f"{self.destination.name}: cannot encode it ({complaint(error)}); try .y4m"
            ) from error


class _Sound:
    """The audio tracks that the output can hold, copied packet by packet."""

    def __init__(self, path: Path, output: OutputContainer, name: str, video_start_s: float) -> None:
        with path.open("rb") as file:
            self._input = open_local(path, boxes.demuxer_for(file.read(8)) or "mov")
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
