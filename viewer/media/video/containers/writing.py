"""Encodes H.264 into MP4, MOV and MKV, or VP9 into WebM, and copies the source's audio beside it."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from viewer.base import notices
from viewer.base.errors import FileError, LimitError, printable
from viewer.base.geometry import Size
from viewer.media.opening import Opened
from viewer.media.video.containers.frames import complaint
from viewer.media.video.containers.sound import Sound
from viewer.media.video.containers.structure import MUXERS
from viewer.media.video.writer import WriteFrame
from viewer.picture.frame import Frame
from viewer.picture.yuv import CENTRE, I420, LEFT, TOP_LEFT, YuvFrame, planar_layout

_USUAL_QUALITY = 75
_MOST_PIXELS_A_SIDE = 16384
_MATRIX_CODES = {"601": 6, "709": 1, "2020": 9}
_RANGE_CODES = {"limited": 1, "full": 2}
_SITING_NAMES = {LEFT: "left", CENTRE: "center", TOP_LEFT: "topleft", (0.5, 0.0): "top"}
_SITING_NAMES |= {(0.0, 1.0): "bottomleft", (0.5, 1.0): "bottom"}


class ContainerWriter:
    def __init__(self, path: Path, source: Opened, blank: YuvFrame, quality: int | None) -> None:
        self._name, self._source, self._quality = printable(path), source, quality or _USUAL_QUALITY
        self._muxer = MUXERS[path.suffix.lower()]
        self._codec = "libvpx-vp9" if self._muxer == "webm" else "libx264"
        layout, size = blank.layout, blank.stored_size
        if max(size) > _MOST_PIXELS_A_SIDE:
            raise LimitError(
                f"{self._name}: {size} is over the codec's limit of {_MOST_PIXELS_A_SIDE:,} "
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
        self.blank = replace(blank, layout=layout, stored_size=size)

    @contextlib.contextmanager
    def writing(self, file: Path) -> Iterator[WriteFrame]:
        source, name, asked_for, blank = self._source, self._name, self._asked_for, self.blank
        self._durations: dict[int, int] = {}
        self._last_pts = -1
        self._sound: Sound | None = None
        with self._explained(), contextlib.ExitStack() as stack:
            options = {"movflags": "+faststart"} if self._muxer in ("mp4", "mov") else {}
            self._output = av.open(f"file:{file.absolute()}", "w", self._muxer, container_options=options)
            stack.callback(self._close_output)
            self._stream = self._add_video()
            if source.clip and source.sound:
                self._sound = Sound(source.sound, self._output, name, source.clip.start_s)
                stack.callback(self._sound.close)
            self._output.start_encoding()
            yield self._write
            self._encode(None, math.inf)
            self._output.close()
        if blank.stored_size != asked_for.stored_size:
            notices.warn(
                f"{name}: H.264 needs even sides, so {asked_for.stored_size} became {blank.stored_size} "
                "by repeating its edge; use --crop to choose"
            )
        if blank.layout.bits < asked_for.layout.bits:
            notices.warn(f"{name}: {asked_for.layout.bits}-bit samples were rounded to 10 bits")

    def _write(self, frame: Frame, content: YuvFrame) -> None:
        source = self._source
        time_s = frame.time_s - source.frame.time_s + (self._sound.lead_s if self._sound else 0)
        pts = self._last_pts = max(round(time_s / source.tick_s), self._last_pts + 1)
        self._durations[pts] = max(round((frame.duration_s or 1 / source.rate) / source.tick_s), 1)
        picture = av.VideoFrame(*content.stored_size, self._pixel_format)
        for target, plane in zip(picture.planes, content.planes, strict=True):
            rows = np.frombuffer(target, plane.dtype).reshape(target.height, -1)  # type: ignore[call-overload, unused-ignore]
            rows[:, : plane.shape[1]] = plane
        picture.pts, picture.time_base = pts, source.tick_s
        self._encode(picture, time_s)

    def _close_output(self) -> None:
        with contextlib.suppress(av.FFmpegError):  # The file is complete, or another error is on its way.
            self._output.close()

    def _add_video(self) -> av.VideoStream:
        blank, colour = self.blank, self.blank.colour
        if self._codec not in av.codecs_available:
            raise FileError(f"{self._name}: this PyAV has no {self._codec}; export to .y4m instead")
        stream = self._output.add_stream(
            self._codec, self._source.rate.limit_denominator(65535), self._options()
        )
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        codec.width, codec.height = blank.stored_size
        codec.pix_fmt = self._pixel_format
        codec.time_base = stream.time_base = self._source.tick_s
        codec.sample_aspect_ratio = blank.pixel_aspect
        codec.colorspace, codec.color_range = _MATRIX_CODES[colour.matrix], _RANGE_CODES[colour.range]
        codec.color_primaries, codec.color_trc = colour.primaries, colour.transfer
        codec.thread_type = "AUTO"
        return stream

    def _options(self) -> dict[str, str]:
        """A quality of 100 is lossless. The usual quality is x264's CRF 18, or VP9's 24."""
        loss = 100 - self._quality
        options = {"chroma_sample_location": _SITING_NAMES.get(self.blank.colour.siting, "center")}
        if self._codec == "libx264":
            return (
                options | {"preset": "veryfast"} | ({"crf": f"{8 + 0.4 * loss:g}"} if loss else {"qp": "0"})
            )
        options |= {"cpu-used": "5", "row-mt": "1", "b": "0"}
        return options | ({"crf": str(round(11 + 0.52 * loss))} if loss else {"lossless": "1"})

    def _encode(self, picture: av.VideoFrame | None, time_s: float) -> None:
        for packet in self._stream.encode(picture):
            # Encoders do not pass durations on, and the last frame's is the end of the clip.
            packet.duration = self._durations.pop(packet.pts or 0, 0)
            self._output.mux(packet)
        if self._sound:
            self._sound.copy_until(time_s)

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except av.FFmpegError as error:
            if isinstance(error, OSError):  # `atomic_write` explains the file system's errors.
                raise
            raise FileError(f"{self._name}: cannot encode it ({complaint(error)}); try .y4m") from error
