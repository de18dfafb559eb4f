"""The picture as it enters a filter, which the white-balance picker and the curve editor measure."""

from __future__ import annotations

import math

from viewer.app.component import Component
from viewer.app.pane.background_query import BackgroundQuery
from viewer.app.pane.pane import Pane
from viewer.base.geometry import Affine, Size
from viewer.editing.sampling import Sampling
from viewer.pipeline.chain import filtered
from viewer.pipeline.colour.conversion import deepened
from viewer.pipeline.measuring.histogram import Histogram, histogram
from viewer.pipeline.resample import Resampled
from viewer.pipeline.source import Source
from viewer.preview.pyramid import Chain

_COUNTED_PIXELS = 1 << 18
_PAUSE_S = 0.1


def chain_before(pane: Pane, index: int) -> Chain | None:
    """All that comes before the filter at `index` in the pane's stack."""
    if pane.document is None:
        return None
    edit = pane.edit
    count = sum(step.enabled for step in edit.filters[:index])
    return Chain(deepened(pane.document.source, edit), pane.stages[:count], edit.linear)


def picture_of(pane: Pane, chain: Chain) -> Source:
    """The chain's result, from the preview if that has kept it."""
    pyramid = pane.renderer.preview.pyramid(chain)
    if pyramid and pyramid.is_complete:
        return pyramid.level(0)
    return filtered(chain.source, chain.stages, linear=chain.linear)


class CurveHistogram(Component):
    """Counts the picture that enters the `curves` step whose editor is open."""

    def __init__(self, pane: Pane) -> None:
        self.index: int | None = None
        """The step's place in the stack, which the editor sets."""
        self.histogram: Histogram | None = None
        self._pane = pane
        self._query = BackgroundQuery(pane, self._count, _PAUSE_S, is_slow=True)
        self._asked: Chain | None = None

    @property
    def is_settled(self) -> bool:
        return not self._query.is_pending and self._asked == self._question()

    def update(self, now_s: float) -> float | None:
        self._asked = self._question()
        wait_s = self._query.ask(self._asked, now_s)
        # The old histogram stays until the next is ready, so that it does not blink.
        self.histogram = self._asked and (self._query.answer or self.histogram)
        return wait_s

    def close(self) -> None:
        self._query.close()
        self._asked = None

    def _question(self) -> Chain | None:
        index = self.index
        if index is None or [step.name for step in self._pane.edit.filters[index : index + 1]] != ["curves"]:
            return None
        return chain_before(self._pane, index)

    def _count(self, chain: Chain) -> Histogram:
        picture = picture_of(self._pane, chain)
        step = max(math.sqrt(picture.size.area / _COUNTED_PIXELS), 1)
        grid = Size(*(max(int(side / step), 1) for side in picture.size))
        spread = Sampling(Affine.onto(picture.size.rect, grid), grid, picture.format, "nearest")
        return histogram(Resampled(picture, spread))
