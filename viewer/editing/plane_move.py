"""Edits that need no trip through RGB: right angles, flips, and crops that keep chroma blocks whole."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from fractions import Fraction

from viewer.base.geometry import Affine, Size
from viewer.editing.edit import Edit
from viewer.editing.layout import Layout
from viewer.picture.yuv import YuvFrame, YuvLayout, planar_layout


@dataclass(frozen=True)
class PlaneMove:
    stored_from_output: Affine
    size: Size

    @classmethod
    def of(cls, edit: Edit, frame: YuvFrame) -> PlaneMove | None:
        """`edit` as a move, or None if the edit changes a value. Pixels that are not square stay so."""
        if edit.active_filters or edit.rotate % 90 or edit.perspective or edit.auto_rotate:
            return None
        if edit.depth or edit.colour_space or frame.layout.mosaic:
            return None
        if frame.pixel_aspect != 1:
            # Crops, sizes and canvases are measured in square pixels.
            if edit.crop or edit.resize or edit.fit or edit.canvas != "expand":
                return None
            frame = replace(frame, pixel_aspect=Fraction(1))
        layout = Layout.of(edit, frame.size)
        if layout.output != layout.crop.size:
            return None
        mapping = frame.stored_from_upright @ layout.flat_from_output
        rect, (width, height), block = (
            mapping.bounds(layout.output.rect),
            frame.stored_size,
            frame.layout.block,
        )
        x, y = mapping((0, 0))
        # An odd side ends in part of a block. Flipped, that plane is moved whole all the same.
        starts_at_block = (x % block.width == 0 or x == width) and (y % block.height == 0 or y == height)
        return cls(mapping, layout.output) if starts_at_block and frame.shown_rect.contains(rect) else None

    @property
    def swaps_axes(self) -> bool:
        return not self.stored_from_output.xx

    def turned(self, block: Size) -> Size:
        return Size(block.height, block.width) if self.swaps_axes else block

    def layout_after(self, layout: YuvLayout) -> YuvLayout:
        """Hardly anything reads 4:2:2 on its side, so that becomes 4:4:4, with chroma repeated."""
        if self.turned(layout.block) == layout.block:
            return layout
        full = planar_layout(Size(1, 1), layout.bits)
        return full.with_alpha() if layout.has_alpha else full

    def fits(self, source: YuvLayout, output: YuvLayout) -> bool:
        """Whether `output` has a place for every sample."""
        kept = self.layout_after(source)
        return (kept.as_planar(), kept.has_alpha) == (output.as_planar(), output.has_alpha)

    def blank_after(self, frame: YuvFrame) -> YuvFrame:
        """What `frame` becomes, with no planes yet."""
        m, (site_x, site_y) = self.stored_from_output, frame.colour.siting
        x, y = m._replace(tx=0, ty=0).inverse()((site_x - 0.5, site_y - 0.5))
        colour = replace(frame.colour, siting=(x + 0.5, y + 0.5))
        aspect = 1 / frame.pixel_aspect if self.swaps_axes else frame.pixel_aspect
        return YuvFrame((), self.layout_after(frame.layout), self.size, colour, aspect)

    def walk(self, source_block: Size, output_block: Size) -> tuple[tuple[int, ...], ...]:
        """A component's first sample, its steps by column and row, and log2 of how often each repeats."""
        m = self.stored_from_output
        origin = (math.floor(at / side) for at, side in zip(m((0.5, 0.5)), source_block, strict=True))
        repeats = (a // b for a, b in zip(self.turned(source_block), output_block, strict=True))
        return (
            tuple(origin),
            tuple(map(round, (m.xx, m.yx, m.xy, m.yy))),
            tuple(n.bit_length() - 1 for n in repeats),
        )
