"""The white-balance picker: the colour of a spot that should be grey sets `adjust`'s temperature and tint."""

from __future__ import annotations

import math
from dataclasses import replace

from viewer.app.component import Drag, Tool
from viewer.app.input.binding import Binding, arrows
from viewer.app.pane.background_query import BackgroundQuery
from viewer.app.pane.pane import Pane
from viewer.app.tone import adjusting
from viewer.app.tone.entering import chain_before, picture_of
from viewer.base.errors import UsageError
from viewer.base.geometry import Point, Rect
from viewer.editing.edit import Edit
from viewer.filters.tone import white_balance
from viewer.pipeline.colour.light import linear_or_srgb
from viewer.preview.pyramid import Chain
from viewer.runtime import transfer

# The spot is 5 pixels across, which evens out noise.
_SPOT_RADIUS_PX = 2
_STEP_PT = 10


class WhiteBalance(Tool):
    name = "white balance"

    def __init__(self, pane: Pane) -> None:
        self.spot: Point = (0, 0)
        """Where Enter picks, in the viewport. The mouse and the arrows move it."""
        self._pane = pane
        self._pointer: Point | None = None
        self._query = BackgroundQuery(pane, self._measure, 0)
        self._asked: tuple[Chain, Rect] | None = None
        self._document: object = None

    @property
    def is_pending(self) -> bool:
        return self._asked is not None

    def shown_edit(self, edit: Edit) -> Edit:
        return edit

    def toggle(self) -> None:
        """The picture stays as it is, and so keeps its zoom."""
        pane = self._pane
        if pane.tool is self:
            pane.tool = None
        elif pane.document and adjusting.is_available():
            if pane.document.source.format.is_grey:
                pane.messages.say("A grey picture has no white balance")
                return
            pane.tool, self.spot, self._pointer = self, pane.placement.visible.centre, pane.pointer

    def move(self, dx: int, dy: int) -> None:
        step, viewport = _STEP_PT * self._pane.screen.scale, self._pane.viewport
        x, y = self.spot[0] + dx * step, self.spot[1] + dy * step
        self.spot = min(max(x, 0), viewport.width - 1), min(max(y, 0), viewport.height - 1)

    def grab(self, start: Point) -> Drag:
        self.spot = start
        return lambda point: setattr(self, "spot", point)

    def release(self) -> None:
        pane = self._pane
        if (chain := chain_before(pane, adjusting.index_in(pane.edit) or 0)) is None:
            return
        layout = pane.layout
        at = layout.source_from_output(pane.placement.viewport_from_output.inverse()(self.spot))
        x, y = (math.floor(at[i] * chain.size[i] / layout.source[i]) for i in (0, 1))
        if chain.size.rect.contains(pixel := Rect(x, y, 1, 1)):
            self._asked = chain, pixel.grown(_SPOT_RADIUS_PX).clipped(chain.size.rect)
            pane.tool, self._document = None, pane.document

    def update(self, now_s: float) -> float | None:
        pane, query = self._pane, self._query
        if pane.tool is self and pane.pointer and pane.pointer != self._pointer:
            self.spot = self._pointer = pane.pointer
            pane.screen.needs_redraw = True
        wait_s = query.ask(self._asked, now_s)
        if self._asked and not query.is_pending:
            if query.answer is None:
                pane.messages.say(query.problem or "", is_error=True)
            elif pane.document is self._document:
                adjusting.adjust(pane, dict(zip(("temperature", "tint"), query.answer, strict=True)))
            self._asked = self._document = None
            query.ask(None, now_s)
        return wait_s

    def close(self) -> None:
        self._query.close()
        self._asked = self._document = None

    def _measure(self, question: tuple[Chain, Rect]) -> tuple[float, float]:
        chain, spot = question
        picture = linear_or_srgb(picture_of(self._pane, chain))
        pixels = transfer.download(picture.device, picture.read_exactly(spot))
        colour = pixels[..., :3].mean(axis=(0, 1), dtype=float) / picture.format.full_scale
        if not (all(map(math.isfinite, colour)) and colour.min() > 0):
            raise UsageError(
                "that spot lacks one of the colours; pick something that should be grey or white"
            )
        return white_balance(colour.tolist(), chain.linear or picture.colour_space.is_linear)


def _toggle_clipping(pane: Pane) -> None:
    pane.look = replace(pane.look, shows_clipping=not pane.look.shows_clipping)


_TOOL = WhiteBalance.name
BINDINGS = [
    Binding("w", "pick the white balance from something grey", lambda w: w.get(WhiteBalance).toggle()),
    arrows("", "move the spot", lambda w, *way: w.get(WhiteBalance).move(*way), _TOOL),
    Binding("Enter", "pick at the spot", lambda w: w.get(WhiteBalance).release(), tool=_TOOL),
    Binding("Escape", "put the picker away", lambda w: w.get(WhiteBalance).toggle(), tool=_TOOL),
    Binding("!", "warn of clipped highlights and shadows", lambda w: _toggle_clipping(w.pane)),
    Binding("", "reset the adjustments", lambda w: adjusting.remove(w.pane)),
]
