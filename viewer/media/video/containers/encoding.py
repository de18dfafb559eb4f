"""Which codec an export uses, what that codec can hold, and how it is set up."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from typing import Literal

import av

from viewer.base.geometry import Size
from viewer.media.video.containers.frames import VideoTags
from viewer.picture.yuv import CENTRE, I420, LEFT, TOP_LEFT, YuvColour, YuvFrame, planar_layout

Codec = Literal["libx264", "libvpx-vp9", "prores_ks"]

USUAL_QUALITY = 75
_MATRIX_CODES = {"601": 6, "709": 1, "2020": 9}
_RANGE_CODES = {"limited": 1, "full": 2}
_SITING_NAMES = {LEFT: "left", CENTRE: "center", TOP_LEFT: "topleft", (0.5, 0.0): "top"}
_SITING_NAMES |= {(0.0, 1.0): "bottomleft", (0.5, 1.0): "bottom"}
_FIELD_ORDERS = {"top": 2, "bottom": 3}


def codec_for(muxer: str, *, keeps_alpha: bool) -> Codec:
    """H.264 has no alpha, so MOV and Matroska turn to a codec that has."""
    if muxer == "webm" or (keeps_alpha and muxer == "matroska"):
        return "libvpx-vp9"
    return "prores_ks" if keeps_alpha and muxer == "mov" else "libx264"


def nearest_blank(codec: Codec, wanted: YuvFrame) -> YuvFrame:
    """The frame nearest to `wanted` that `codec` holds."""
    layout, size = wanted.layout, wanted.stored_size
    if codec == "prores_ks":
        colour = wanted.colour.overridden(None, "limited")
        return replace(wanted, layout=planar_layout(Size(1, 1), 10).with_alpha(), colour=colour)
    block = layout.block if layout.block in (Size(2, 1), Size(1, 1)) and not layout.is_grey else I420.block
    held = planar_layout(block, 8 if layout.bits == 8 else 10)
    if codec == "libvpx-vp9":
        # PyAV's wheels have a libvpx that is built for 8 bits.
        held = I420.with_alpha() if layout.has_alpha else planar_layout(block, 8)
        # Only the container could say that VP9's pixels are not square, and PyAV 18 cannot set that.
        return replace(wanted, layout=held, pixel_aspect=Fraction(1), first_field=None)
    rows = block.height * (2 if wanted.first_field else 1)  # Each field needs whole chroma blocks.
    size = Size(size.width + size.width % block.width, size.height + -size.height % rows)
    return replace(wanted, layout=held, stored_size=size)


def set_up(context: av.VideoCodecContext, codec: Codec, blank: YuvFrame, quality: int) -> None:
    """A quality of 100 is lossless, but in ProRes. The usual quality is x264's CRF 18, or VP9's 24."""
    context.width, context.height = blank.stored_size
    assert blank.layout.ffmpeg_name
    context.pix_fmt, context.sample_aspect_ratio = blank.layout.ffmpeg_name, blank.pixel_aspect
    context.thread_type = "AUTO"
    tag_colour(context, blank.colour)
    loss, options = (
        100 - quality,
        {"chroma_sample_location": _SITING_NAMES.get(blank.colour.siting, "center")},
    )
    if codec == "libx264":
        options |= {"preset": "veryfast"} | ({"crf": f"{8 + 0.4 * loss:g}"} if loss else {"qp": "0"})
        options |= {"x264-params": f"{blank.first_field[0]}ff=1"} if blank.first_field else {}
    elif codec == "libvpx-vp9":
        options |= {"cpu-used": "5", "row-mt": "1", "b": "0"}
        options |= {"crf": str(round(11 + 0.52 * loss))} if loss else {"lossless": "1"}
    else:
        options |= {"profile": "4444"}
        context.qscale, context.global_quality = True, 1 + loss // 8
    if blank.first_field:
        context.field_order = _FIELD_ORDERS[blank.first_field]
        context.flags |= av.codec.context.Flags.interlaced_dct | av.codec.context.Flags.interlaced_me
    context.options = {**options}


def tag_colour(target: av.VideoCodecContext | av.VideoFrame, colour: YuvColour) -> None:
    target.colorspace, target.color_range = _MATRIX_CODES[colour.matrix], _RANGE_CODES[colour.range]
    target.color_primaries, target.color_trc = colour.primaries, colour.transfer


def x264_hdr_parameters(tags: VideoTags) -> str:
    """HDR10's mastering display and light levels, in the units of their SEI messages."""
    parameters = ["cll={},{}".format(*tags.light_levels)] if tags.light_levels else []
    if any(tags.mastering):
        rx, ry, gx, gy, bx, by, wx, wy = (round(value * 50000) for value in tags.mastering[:8])
        least, most = (round(nits * 10000) for nits in tags.mastering[8:])
        parameters += [
            f"mastering-display=G({gx},{gy})B({bx},{by})R({rx},{ry})WP({wx},{wy})L({most},{least})"
        ]
    return ":".join(parameters)
