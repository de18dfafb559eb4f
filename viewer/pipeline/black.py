"""A black picture that never crosses from the host."""

from __future__ import annotations

from viewer.base.geometry import Rect
from viewer.filters.binding.fences import fill_bytes
from viewer.pipeline.source import Source
from viewer.runtime.surface import Surface


class Black(Source):
    def read(self, rect: Rect) -> Surface:
        surface = self.device.surface(rect, self.format)
        fill_bytes(self.device, surface.block, 0)
        return surface
