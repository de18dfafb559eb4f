"""Turns each frame of an export into the YUV that its writer takes, by the shortest way."""

from __future__ import annotations

import math
from dataclasses import replace

from viewer.base.errors import FileError
from viewer.base.geometry import Affine
from viewer.editing.edit import Edit
from viewer.editing.layout import Layout
from viewer.editing.plane_move import PlaneMove
from viewer.engine.frames import frame_source
from viewer.engine.timeline import Playthrough
from viewer.media.losses import Holding
from viewer.media.video.containers.structure import MUXERS
from viewer.media.video.writer import Destination
from viewer.media.video.writing import writer_for
from viewer.picture.colour import SRGB
from viewer.picture.frame import Frame
from viewer.picture.yuv import I420, UNSPECIFIED, Field, YuvColour, YuvFrame, planar_layout
from viewer.pipeline.chain import Stage
from viewer.pipeline.colour.conversion import for_output
from viewer.pipeline.colour.shown_range import colour_mapped
from viewer.pipeline.measuring.skew import levelled
from viewer.pipeline.no_data import edited_with_gaps
from viewer.pipeline.source import Source
from viewer.pipeline.yuv.yuv_export import PlaneMover, from_picture
from viewer.runtime.device import Device

_BT2020_PRIMARIES = 9


class YuvRenderer:
    """The first frame decides what the file holds. Planes are moved where they can be, else made from RGB."""

    def __init__(
        self, device: Device, stages: tuple[Stage, ...], edit: Edit, destination: Destination
    ) -> None:
        self._device, self._destination = device, destination
        self._stages = Playthrough(device, destination.source, stages, edit)
        frame = destination.source.frame
        self._maps_grey = bool(destination.options.colormap or destination.options.value_range)
        self._edit = levelled(frame_source(device, frame), self._stages.at(frame), edit)
        picture, move = self._picture(frame), self._move(frame)
        if move and frame.yuv:
            wanted = replace(
                move.blank_after(frame.yuv), first_field=_first_field(frame, move.stored_from_output)
            )
            self.writer = writer_for(destination, wanted)
        if not (move and self._fits(move, frame)):
            wanted = self._blank_for(picture, frame)
            self.writer = writer_for(destination, wanted)
        self._size = wanted.stored_size
        self._planned: tuple[object, PlaneMover | None] = None, None
        self._name_losses(frame, wanted)

    def render(self, frame: Frame) -> YuvFrame:
        if frame.yuv and (mover := self._mover(frame, frame.yuv)):
            return mover.moved(frame.yuv)
        picture = self._picture(frame)
        if picture.size != self._size:
            raise FileError(
                f"{self._destination.source.name}: frame {frame.index} comes out {picture.size}, "
                f"unlike the first, {self._size}; use --resize {self._size}, or export numbered pictures"
            )
        return from_picture(picture, self.writer.blank)

    def _mover(self, frame: Frame, content: YuvFrame) -> PlaneMover | None:
        """Planning a move takes longer than the move itself, so a plan serves until the frames change."""
        kind = content.layout, content.stored_size, content.colour, content.pixel_aspect, content.aperture
        if kind != self._planned[0]:
            move = self._move(frame)
            fits = move and move.size == self._size and self._fits(move, frame)
            self._planned = (
                kind,
                PlaneMover(self._device, content.layout, move, self.writer.blank) if move and fits else None,
            )
        return self._planned[1]

    def _move(self, frame: Frame) -> PlaneMove | None:
        if not frame.yuv or frame.colour_space.profile or self._maps_grey:
            return None
        return PlaneMove.of(self._edit, frame.yuv)

    def _fits(self, move: PlaneMove, frame: Frame) -> bool:
        content, blank = frame.yuv, self.writer.blank
        if not content or not move.fits(content.layout, blank.layout):
            return False
        after = move.blank_after(content)
        return (after.colour, after.pixel_aspect) == (blank.colour, blank.pixel_aspect)

    def _picture(self, frame: Frame) -> Source:
        """The edited frame, in colours that the output can name. Video stays in its own colours."""
        source, options = frame_source(self._device, frame), self._destination.options
        picture = edited_with_gaps(source, self._stages.at(frame), self._edit, frame.metadata.no_data)
        picture = colour_mapped(
            picture, source, options.colormap, options.value_range, frame.metadata, is_yuv=bool(frame.yuv)
        )
        if _keeps_colour(frame, picture):
            return picture
        has_tags = self._destination.path.suffix.lower() in MUXERS or self._edit.colour_space
        converted = for_output(picture, {"cicp"} if has_tags else set(), "uint16")
        if converted.colour_space != picture.colour_space and picture.colour_space.is_tagged:
            names = picture.colour_space.name, converted.colour_space.name
            self._destination.losses.change("colours were converted from {} to {}".format(*names))
        return converted

    def _blank_for(self, picture: Source, frame: Frame) -> YuvFrame:
        """YUV keeps its subsampling, depth and colour. Other pictures become 4:2:0, as any player expects."""
        content = frame.yuv if frame.yuv and not (frame.yuv.layout.mosaic or self._maps_grey) else None
        is_deep, space = picture.format.sample != "uint8", picture.colour_space
        layout = planar_layout(I420.block, 10 if is_deep else 8)
        if content:
            layout = content.layout.as_planar() if content.layout.has_alpha else content.layout
        if self._edit.depth:
            layout = planar_layout(None if layout.is_grey else layout.block, 16 if is_deep else 8)
        colour = YuvColour.usual(layout, picture.size)
        if content and _keeps_colour(frame, picture):
            colour = content.colour
        elif space.is_tagged or space != SRGB:
            primaries, transfer = space.cicp or (UNSPECIFIED, UNSPECIFIED)
            matrix = "2020" if primaries == _BT2020_PRIMARIES else colour.matrix
            colour = replace(colour, matrix=matrix, primaries=primaries, transfer=transfer)
        first_field = None
        if content and content.is_woven and not (self._edit.perspective):
            mapping = content.stored_from_upright @ Layout.of(self._edit, frame.size).flat_from_output
            first_field = _first_field(frame, mapping)
        if picture.format.has_alpha and not layout.is_grey:
            layout = planar_layout(
                layout.block if layout.block.width < 4 else I420.block, layout.bits
            ).with_alpha()
        return YuvFrame((), layout, picture.size, colour, first_field=first_field)

    def _name_losses(self, frame: Frame, wanted: YuvFrame) -> None:
        losses, blank = self._destination.losses, self.writer.blank
        if blank.layout.bits < wanted.layout.bits:
            losses.change(f"{wanted.layout.bits}-bit samples were rounded to {blank.layout.bits} bits")
        if self._picture(frame).format.has_alpha and not blank.layout.has_alpha:
            losses.change("it holds no alpha, so anything transparent became black (.webm keeps alpha)")
        if frame.yuv and frame.yuv.is_woven and not blank.first_field:
            if wanted.first_field:
                losses.add(
                    Holding("fields", "the field order", remedy="use --deinterlace, or export to .mp4")
                )
            else:
                losses.change("the edit mixed its two interlaced fields (use --deinterlace)")


def _keeps_colour(frame: Frame, picture: Source) -> bool:
    """Whether `picture` is still in the colours that the tags of a YUV `frame` name."""
    is_video = frame.yuv is not None and not frame.yuv.layout.mosaic
    return is_video and picture.colour_space == frame.colour_space and not frame.colour_space.profile


def _first_field(frame: Frame, stored_from_output: Affine) -> Field | None:
    """The result's first field. None if the frame shows no fields, or if their rows do not stay rows."""
    content, mapping = frame.yuv, stored_from_output
    if not (content and content.is_woven) or mapping.yx or abs(mapping.yy) != 1 or mapping.ty % 1:
        return None
    starts_on_top_field = math.floor(mapping((0, 0.5))[1]) % 2 == 0
    return "top" if (content.first_field == "top") == starts_on_top_field else "bottom"
