"""How the window is shared out."""

from __future__ import annotations

import functools
import itertools
from typing import NamedTuple

from viewer.base.geometry import Rect, Size

_PANEL_PT = 312
_STATUS_PT = 30
# In a smaller window, the region would leave the picture too little.
_LEAST_FOR_PANEL_PT = Size(520, 240)
_LEAST_FOR_BARS_PT = Size(280, 200)


class Regions(NamedTuple):
    """A region that is not shown has no area."""

    viewport: Rect
    panel: Rect
    strips: tuple[Rect, ...]
    """Under the picture, from the top: such as the controls of a tool or of a clip."""
    status: Rect

    @classmethod
    @functools.lru_cache(maxsize=8)
    def of(cls, size: Size, scale: float, has_panel: bool, strips_pt: tuple[int, ...]) -> Regions:
        def fits(least_pt: Size) -> bool:
            return size.width >= least_pt.width * scale and size.height >= least_pt.height * scale

        right = size.width - round(_PANEL_PT * scale) * (has_panel and fits(_LEAST_FOR_PANEL_PT))
        status_top = size.height - round(_STATUS_PT * scale) * fits(_LEAST_FOR_BARS_PT)
        heights = [round(height_pt * scale) * fits(_LEAST_FOR_BARS_PT) for height_pt in strips_pt]
        tops = list(itertools.accumulate(heights, initial=max(status_top - sum(heights), 1)))
        return cls(
            Rect(0, 0, right, tops[0]),
            Rect.between(right, 0, size.width, status_top),
            tuple(Rect(0, top, right, height) for top, height in zip(tops, heights, strict=False)),
            Rect.between(0, status_top, *size),
        )
