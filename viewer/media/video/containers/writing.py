"""Encodes frames into MP4, MOV, MKV or WebM, with the source's other tracks beside them."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np

from viewer.base.errors import FileError, LimitError
from viewer.media.losses import Holding
from viewer.media.video.containers import encoding
from viewer.media.video.containers.clip import ContainerClip
from viewer.media.video.containers.decoder import complaint
from viewer.media.video.containers.frames import through_filter
from viewer.media.video.containers.structure import MUXERS
from viewer.media.video.containers.tracks import Tracks
from viewer.media.video.writer import Destination, WriteFrame
from viewer.picture.frame import Frame
from viewer.picture.yuv import YuvFrame

_MOST_PIXELS_A_SIDE = 16384


class ContainerWriter:
    def __init__(self, destination: Destination, wanted: YuvFrame) -> None:
        if max(size := wanted.stored_size) > _MOST_PIXELS_A_SIDE:
            raise LimitError(
                f"{destination.name}: {size} is over the codec's limit of {_MOST_PIXELS_A_SIDE:,} "
                "pixels a side; use --resize, or export to .y4m"
            )
        self._destination, self._source, self._wanted = destination, destination.source, wanted
        self._clip = clip if isinstance(clip := self._source.clip, ContainerClip) else None
        self._muxer = MUXERS[destination.path.suffix.lower()]
        keeps_alpha = bool(wanted.layout.has_alpha and self._clip and self._clip.tags.has_alpha)
        self._codec = encoding.codec_for(self._muxer, keeps_alpha=keeps_alpha)
        self.blank = encoding.nearest_blank(self._codec, wanted)

    @contextlib.contextmanager
    def writing(self, file: Path) -> Iterator[WriteFrame]:
        source, losses = self._source, self._destination.losses
        self._durations: dict[int, int] = {}
        self._last_pts = -1
        self._tracks: Tracks | None = None
        with self._explained(), contextlib.ExitStack() as stack:
            options = {"movflags": "+faststart"} if self._muxer in ("mp4", "mov") else {}
            self._output = av.open(f"file:{file.absolute()}", "w", self._muxer, container_options=options)
            stack.callback(self._close_output)
            self._stream = self._add_video()
            if self._clip:
                self._tracks = Tracks(self._clip, self._output, self._destination.options.strip, losses)
                stack.callback(self._tracks.close)
                self._tracks.copy_tags(self._stream, starts_late=source.frame.index > 0)
                if source.is_whole_clip:
                    self._tracks.add_tracks(source.frame.time_s)
            self._output.start_encoding()
            yield self._write
            self._encode(None, math.inf)
            self._output.close()
            if self._tracks:
                self._tracks.check_written(file)
        if (size := self.blank.stored_size) != self._wanted.stored_size:
            need = "whole chroma blocks in each field" if self.blank.first_field else "even sides"
            losses.change(
                f"H.264 needs {need}, so {self._wanted.stored_size} became {size} by repeating its edge "
                "(use --crop to choose)"
            )

    def _write(self, frame: Frame, content: YuvFrame) -> None:
        source, blank = self._source, self.blank
        time_s = frame.time_s - source.frame.time_s + (self._tracks.lead_s if self._tracks else 0)
        pts = self._last_pts = max(round(time_s / source.tick_s), self._last_pts + 1)
        self._durations[pts] = max(round((frame.duration_s or 1 / source.rate) / source.tick_s), 1)
        picture: Any = av.VideoFrame(*blank.stored_size, str(blank.layout.ffmpeg_name))
        for target, plane in zip(picture.planes, content.planes, strict=True):
            np.frombuffer(target, plane.dtype).reshape(target.height, -1)[:, : plane.shape[1]] = plane
        if blank.first_field:  # Encoders go by each frame's own flag.
            picture = through_filter(picture, "setfield", "tff" if blank.first_field == "top" else "bff")
        encoding.tag_colour(picture, blank.colour)
        picture.pts, picture.time_base = pts, source.tick_s
        self._encode(picture, time_s)

    def _encode(self, picture: av.VideoFrame | None, time_s: float) -> None:
        for packet in self._stream.encode(picture):
            # Encoders do not pass durations on, and the last frame's is the end of the clip.
            packet.duration = self._durations.pop(packet.pts or 0, 0)
            self._output.mux(packet)
        if self._tracks:
            self._tracks.copy_until(time_s)

    def _add_video(self) -> av.VideoStream:
        destination, source = self._destination, self._source
        if self._codec not in av.codecs_available:
            raise FileError(f"{destination.name}: this PyAV has no {self._codec}; export to .y4m instead")
        stream = self._output.add_stream(self._codec, source.rate.limit_denominator(65535))
        assert isinstance(stream, av.VideoStream)
        context = stream.codec_context
        context.time_base = stream.time_base = source.tick_s
        stream.disposition = av.stream.Disposition.default
        encoding.set_up(
            context, self._codec, self.blank, destination.options.quality or encoding.USUAL_QUALITY
        )
        is_still_hdr = source.frame.colour_space.is_hdr and self.blank.colour.is_hdr
        if self._clip and is_still_hdr and (hdr := encoding.x264_hdr_parameters(self._clip.tags)):
            if self._codec == "libx264":
                context.options["x264-params"] = f"{hdr}:{context.options.get('x264-params', '')}".rstrip(":")
            else:
                destination.losses.add(
                    Holding("hdr10", "HDR10's light levels", remedy="export to .mp4 to keep them")
                )
        return stream

    def _close_output(self) -> None:
        with contextlib.suppress(av.FFmpegError):  # The file is complete, or another error is on its way.
            self._output.close()

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except av.FFmpegError as error:
            if isinstance(error, OSError):  # `atomic_write` explains the file system's errors.
                raise
            raise FileError(
                f"{self._destination.name}: cannot encode it ({complaint(error)}); try .y4m"
            ) from error
