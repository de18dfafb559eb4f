"""The visible part of a picture, and the two quick ways to make it: a draft and a glimpse."""

from __future__ import annotations

from dataclasses import dataclass

from viewer.base.geometry import Rect
from viewer.editing.sampling import Sampling
from viewer.pipeline.chain import filtered
from viewer.pipeline.resample import Resampled
from viewer.pipeline.source import Resident
from viewer.pipeline.taps import taps_for
from viewer.preview.cache import PyramidCache
from viewer.preview.pyramid import Chain, Glimpse, Pyramid
from viewer.preview.tiles import TiledRead
from viewer.runtime.surface import Surface

_GLIMPSE_MARGIN_PX = 32


@dataclass(frozen=True, eq=False)
class Shot:
    """The visible part of one picture."""

    chain: Chain
    sampling: Sampling
    rect: Rect
    """In the sampling's grid."""
    reserve_pixels: int
    """The viewport's area. Reserving it keeps a turning picture from ever needing new memory."""

    def draft(self, pyramid: Pyramid) -> tuple[Surface, bool] | None:
        """The shot from the resident pixels of `pyramid`, and whether it is exact. None if it has none."""
        device, exact, glimpse = self.chain.source.device, self.sampling, pyramid.glimpse
        is_quick = not exact.is_widened and (device.like_gpu or self.rect.area < self.reserve_pixels / 4)
        sampling = exact if is_quick else exact.cheaper()
        wanted_level = sampling.level
        if pyramid.is_complete:
            level, source = pyramid.kept_level(wanted_level)
        elif glimpse and glimpse.rect.contains(self._footprint(sampling, glimpse.level)):
            level, source = glimpse.level, glimpse.source
        else:
            return None
        surface = device.surface(self.rect, sampling.format, self.reserve_pixels)
        draft = Resampled(source, sampling.at_level(level), is_draft=True)
        draft.read_into(self.rect, surface)
        return surface, draft.is_exact and sampling == exact and level == wanted_level

    def glimpse(self, cache: PyramidCache) -> Glimpse | None:
        """Filter the visible part alone, at the scale at which it is seen. None if that would save little."""
        chain, level = self.chain, self.sampling.cheaper().level
        base = cache.base(chain)
        if not base or chain.no_data is not None:
            return None
        stages = [stage.shrunk(1 << level) for stage in chain.stages[len(base.chain.stages) :]]
        for stage in stages:
            # A built-in that reads the whole picture, such as clahe, does the same to a reduced copy.
            is_whole = stage.halo_px is None and not (level and stage.declaration.is_built_in)
            if is_whole or (level and stage.pictures):
                return None
        source = filtered(base.level(level), stages, linear=chain.linear)
        rect = self._footprint(self.sampling, level).grown(_GLIMPSE_MARGIN_PX).clipped(source.size.rect)
        if rect.area * 2 > chain.size.area:
            return None
        if level and source.size.area < 4 * rect.area:
            rect = source.size.rect
        # Shrunk filters are quicker, so what they teach would make the full size's tiles too large.
        budget = cache.chain_budget(chain._replace(stages=tuple(stages)))
        return Glimpse(level, Resident.of(source, TiledRead(source, rect, budget).run()), rect)

    def _footprint(self, sampling: Sampling, level: int) -> Rect:
        return taps_for(sampling.at_level(level)).footprint(self.rect, self.chain.size.halved(level))
