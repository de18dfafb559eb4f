"""How the window is shared out."""

from __future__ import annotations

import functools
from typing import NamedTuple

from viewer.app.workspace import Workspace
from viewer.base.geometry import Rect, Size

_PANEL_PT = 312
_STATUS_PT = 42
_STRIP_PT = 34
# In a smaller window, the part would leave the picture too little.
_LEAST_FOR_PANEL_PT = Size(520, 240)
_LEAST_FOR_BARS_PT = Size(280, 200)


class Regions(NamedTuple):
    """One that is not shown has no area."""

    viewport: Rect
    panel: Rect
    strip: Rect
    """Under the picture: the controls of a tool or of a clip."""
    status: Rect

    @classmethod
    def of(cls, workspace: Workspace, size: Size, scale: float) -> Regions:
        document = workspace.document
        has_strip = bool(workspace.tool or (document and document.opened and document.opened.clip))
        return cls._shared_out(size, scale, workspace.shown.panel, has_strip)

    @classmethod
    @functools.lru_cache(maxsize=8)
    def _shared_out(cls, size: Size, scale: float, has_panel: bool, has_strip: bool) -> Regions:
        def fits(least_pt: Size) -> bool:
            return size.width >= least_pt.width * scale and size.height >= least_pt.height * scale

        right = size.width - round(_PANEL_PT * scale) * (has_panel and fits(_LEAST_FOR_PANEL_PT))
        status_top = size.height - round(_STATUS_PT * scale) * fits(_LEAST_FOR_BARS_PT)
        bottom = status_top - round(_STRIP_PT * scale) * (has_strip and fits(_LEAST_FOR_BARS_PT))
        return cls(
            Rect(0, 0, right, bottom),
            Rect.between(right, 0, size.width, status_top),
            Rect.between(0, bottom, right, status_top),
            Rect.between(0, status_top, *size),
        )
