"""What the last save did: to a kernel's time on the device, and to the picture."""

from __future__ import annotations

from viewer.app.pane.background_query import BackgroundQuery
from viewer.app.pane.pane import Pane
from viewer.pipeline.measuring.measure import Difference, difference
from viewer.pipeline.source import Source
from viewer.preview.pyramid import Chain, Pyramid


class Progress:
    def __init__(self, pane: Pane) -> None:
        self._query: BackgroundQuery[tuple[Source, Source], Difference] = BackgroundQuery(
            pane, lambda pair: difference(*pair), 0, is_slow=True
        )
        self._chain: Chain | None = None
        self._picture: Source | None = None
        self._pair: tuple[Source, Source] | None = None
        self._times_ms: list[float | None] = []
        self._before_ms: list[float | None] = []
        self._change: str | None = None

    def is_behind(self, pyramid: Pyramid | None) -> bool:
        return self._pair is not None or self._is_new(pyramid)

    def update(self, pyramid: Pyramid | None, now_s: float) -> None:
        """`pyramid` is what the window shows, if that has a kernel of the user's."""
        if pyramid and self._is_new(pyramid):
            self._take(pyramid)
        self._query.ask(self._pair, now_s)
        if self._pair and not self._query.is_pending:
            self._change = _describe(self._query.answer, self._pair[0]) if self._query.answer else None
            self._pair = None
            self._query.ask(None, now_s)

    def lines(self) -> list[str]:
        lines = []
        for stage, now_ms, before_ms in zip(
            self._chain.stages if self._chain else (), self._times_ms, self._before_ms, strict=True
        ):
            if now_ms is not None and not stage.declaration.is_built_in:
                since = f", {now_ms / before_ms - 1:+.0%} since the last save" if before_ms else ""
                lines.append(f"{stage.step.label}: {now_ms:.2f} ms on the device{since}")
        return [*lines, self._change] if self._change else lines

    def clear(self) -> None:
        if self._chain:
            self._query.close()
        self._chain = self._picture = self._pair = self._change = None
        self._times_ms, self._before_ms = [], []

    def _is_new(self, pyramid: Pyramid | None) -> bool:
        return pyramid is not None and pyramid.is_complete and pyramid.chain != self._chain

    def _take(self, pyramid: Pyramid) -> None:
        old, new, picture = self._chain, pyramid.chain, pyramid.level(0)
        if old is None or [s.step.name for s in old.stages] != [s.step.name for s in new.stages]:
            self._before_ms, self._change, self._pair = [None] * len(new.stages), None, None
        elif any(a.declaration != b.declaration for a, b in zip(old.stages, new.stages, strict=True)):
            self._before_ms, self._change, self._pair = self._times_ms, None, None
            # A picture too large to keep would have to be filtered twice more.
            if self._picture and picture.is_resident and (old.source, old.size) == (new.source, new.size):
                self._pair = picture, self._picture
        elif [s.step for s in old.stages] != [s.step for s in new.stages] or old.size != new.size:
            self._before_ms = [None] * len(new.stages)  # The times are no longer of like things.
        watches = [pyramid.watches[stage] for stage in new.stages]
        self._times_ms = [watch.elapsed_ms if watch.is_used else None for watch in watches]
        self._chain, self._picture = new, picture


def _describe(change: Difference, picture: Source) -> str:
    if not change.largest:
        return "The last save changed no pixel"
    largest = change.largest * picture.format.full_scale
    return f"The last save changed pixels by up to {largest:.5g} (PSNR {change.psnr_db:.1f} dB)"
