"""Turns PyAV's frames, and a video's tags, into clview's frames."""

from __future__ import annotations

import contextlib
import math
import struct
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import av
import av.filter
import numpy as np
from av.sidedata.sidedata import SideDataContainer

from viewer.base.geometry import Affine, Point, Rect, Size
from viewer.media.video.containers.decoder import as_fraction
from viewer.media.video.containers.stream_tags import siting_and_margins
from viewer.picture.colour import ColourSpace
from viewer.picture.frame import Frame
from viewer.picture.metadata import Metadata, Resolution
from viewer.picture.pixels import Pixels
from viewer.picture.yuv import CENTRE, LEFT, Field, Matrix, Range, YuvColour, YuvFrame, find_layout

# H.273's codes. SMPTE 240M and FCC are within a level or two of their neighbours here.
MATRIX_OF_CODE: dict[int, Matrix] = {1: "709", 7: "709", 4: "601", 5: "601", 6: "601", 9: "2020", 10: "2020"}
RANGE_OF_CODE: dict[int, Range] = {1: "limited", 2: "full"}
_UNSUPPORTED_MATRICES = {8: "YCgCo", 10: "BT.2020 constant luminance", 11: "YDzDx", 14: "ICtCp", 15: "IPT-C2"}
# FFmpeg's AVFieldOrder, as its own muxers read it.
_FIRST_FIELDS: dict[int, Field] = {2: "top", 3: "bottom", 4: "top", 5: "bottom"}


@dataclass(frozen=True)
class VideoTags:
    """What a video's container and its first frame say about every frame."""

    siting: Point
    pixel_aspect: Fraction
    orientation: Affine
    margins: tuple[int, ...]
    """The stored pixels outside the clean aperture: left, top, right and bottom."""
    first_field: Field | None
    is_tagged_by_frame: bool
    """Each frame says whether it is interlaced. Otherwise `first_field` holds for all."""
    mastering: tuple[Fraction, ...]
    """The mastering display: x and y of red, green, blue and white, then its least and most nits."""
    light_levels: tuple[int, ...]
    """MaxCLL and MaxFALL, in nits."""
    icc: bytes | None
    has_alpha: bool
    notes: tuple[str, ...]

    @classmethod
    def of(cls, stream: av.VideoStream, first: av.VideoFrame, side: dict[str, bytes]) -> VideoTags:
        codec, (siting, margins) = stream.codec_context, siting_and_margins(stream)
        usual_siting = CENTRE if codec.name in ("mjpeg", "mpeg1video", "vp8") else LEFT
        first_field = _first_field(first) if first.interlaced_frame else _FIRST_FIELDS.get(codec.field_order)
        mastering = side.get("MASTERING_DISPLAY_METADATA", b"")[:80]
        matrix = None if first.format.is_rgb else _UNSUPPORTED_MATRICES.get(first.colorspace)
        return cls(
            siting or usual_siting,
            as_fraction(stream.sample_aspect_ratio or codec.sample_aspect_ratio or 1),
            _orientation(side.get("DISPLAYMATRIX")),
            margins,
            first_field,
            first.interlaced_frame or not first_field,
            tuple(Fraction(top, bottom or 1) for top, bottom in struct.iter_unpack("=2i", mastering)),
            struct.unpack_from("=2I", side["CONTENT_LIGHT_LEVEL"]) if "CONTENT_LIGHT_LEVEL" in side else (),
            side.get("ICC_PROFILE"),
            any(part.is_alpha for part in first.format.components),
            (f"its {matrix} matrix is not supported, so its colours are wrong",) if matrix else (),
        )

    def frame_of(self, decoded: av.VideoFrame) -> Frame:
        """YUV stays in the decoder's memory. RGB and palettes become pixels."""
        peak_nits = (self.light_levels or (0,))[0] or float((self.mastering or (0,))[-1])
        codes = decoded.color_primaries, decoded.color_trc
        space = ColourSpace.from_cicp(*codes, "the video's CICP tags", peak_nits)
        if self.icc and not space.is_hdr:
            space = ColourSpace.from_icc(self.icc)
        left, top, right, bottom = self.margins
        aperture = Rect.between(left, top, decoded.width - right, decoded.height - bottom)
        frame = Frame(self._content(decoded, aperture if any(self.margins) and aperture.area else None))
        if not frame.yuv and self.pixel_aspect != 1:  # YUV carries its own aspect.
            aspect = self.pixel_aspect if self.orientation.xx else 1 / self.pixel_aspect
            frame = replace(frame, metadata=Metadata(resolution=Resolution.stated(1, float(aspect), None)))
        return replace(frame, colour_space=space)

    def _content(self, decoded: av.VideoFrame, aperture: Rect | None) -> Pixels | YuvFrame:
        name, size = decoded.format.name, Size(decoded.width, decoded.height)
        parts = decoded.format.components
        is_yuv = len(parts) > 2 and not (decoded.format.is_rgb or name.startswith("xyz"))
        if (
            not (layout := find_layout(name))
            or layout.mosaic
            or any(p.line_size <= 0 for p in decoded.planes)
        ):
            if not is_yuv:
                return self._pixels(decoded, aperture)
            # The samples are only rearranged, so that the matrix and the range are still clview's to apply.
            layout = find_layout(f"yuv{'a' * (len(parts) > 3)}444p{'16' * (parts[0].bits > 8)}")
            assert layout
            decoded = decoded.reformat(format=layout.ffmpeg_name)
        buffers: Any = decoded.planes
        planes = tuple(np.frombuffer(plane, layout.dtype).reshape(plane.height, -1) for plane in buffers)
        colour = YuvColour.usual(layout, size).overridden(
            MATRIX_OF_CODE.get(decoded.colorspace),
            "full" if "yuvj" in name else RANGE_OF_CODE.get(decoded.color_range),
        )
        colour = replace(
            colour, siting=self.siting, primaries=decoded.color_primaries, transfer=decoded.color_trc
        )
        first_field = self.first_field
        if self.is_tagged_by_frame:
            first_field = _first_field(decoded) if decoded.interlaced_frame else None
        return YuvFrame(
            planes, layout, size, colour, self.pixel_aspect, self.orientation, aperture, first_field
        )

    def _pixels(self, decoded: av.VideoFrame, aperture: Rect | None) -> Pixels:
        names = (
            ("rgb48le", "rgba64le")
            if max(p.bits for p in decoded.format.components) > 8
            else ("rgb24", "rgba")
        )
        pixels: Pixels = decoded.to_ndarray(format=names[self.has_alpha or decoded.format.has_palette])
        pixels, turn = pixels[aperture.slices] if aperture else pixels, self.orientation
        if not turn.xx:
            pixels = pixels.swapaxes(0, 1)
        return np.ascontiguousarray(pixels[:: int(turn.yx + turn.yy), :: int(turn.xx + turn.xy)])


def side_data(frame: av.VideoFrame) -> dict[str, bytes]:
    """A frame's side data, by FFmpeg's names for the kinds."""
    # `frame.side_data` makes a cycle of references, which would keep the frame until the next collection.
    container: Any = SideDataContainer
    return {getattr(data.type, "name", ""): bytes(data) for data in container(frame).values()}


def through_filter(frame: av.VideoFrame, name: str, arguments: str) -> av.VideoFrame | None:
    """What one of FFmpeg's filters gives for a lone frame. It is for flags that PyAV cannot reach."""
    graph = av.filter.Graph()
    graph.threads = 1
    source = graph.add_buffer(
        width=frame.width, height=frame.height, format=frame.format, time_base=frame.time_base or Fraction(1)
    )
    graph.link_nodes(source, graph.add(name, arguments), graph.add("buffersink")).configure()
    graph.vpush(frame)
    with contextlib.suppress(av.BlockingIOError):
        return graph.vpull()
    return None


def _first_field(frame: av.VideoFrame) -> Field:
    return "top" if through_filter(frame, "select", "eq(interlace_type,TOPFIRST)") else "bottom"


def _orientation(matrix: bytes | None) -> Affine:
    """The quarter turns and flips nearest to a display matrix."""
    if matrix is None:
        return Affine()
    xx, yx, _, xy, yy = struct.unpack_from("=5i", matrix)
    if abs(xx) >= abs(xy):
        return Affine(xx=math.copysign(1, xx), yy=math.copysign(1, yy))
    return Affine(xx=0, xy=math.copysign(1, xy), yx=math.copysign(1, yx), yy=0)
