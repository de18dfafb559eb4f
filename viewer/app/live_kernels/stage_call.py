"""One stage of the window's chain, to be run again and looked at."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from viewer.filters.binding.call import FilterCall
from viewer.pipeline.chain import Stage, filtered
from viewer.pipeline.source import Source
from viewer.preview.pyramid import Chain
from viewer.runtime.surface import Surface


class StageCall(NamedTuple):
    chain: Chain
    position: int

    @property
    def stage(self) -> Stage:
        return self.chain.stages[self.position]

    def call(self) -> FilterCall:
        """The stage's call on the whole picture. It leaves nothing for the next frame."""
        stage = replace(self.stage, moment=self.stage.moment.without_effect())
        pictures = {name: self.whole(picture, 0) for name, picture in stage.pictures}
        is_linear = self.chain.linear or self.chain.source.colour_space.is_linear
        return stage.call(self.whole(self.chain.source, self.position), pictures, is_linear=is_linear)

    def whole(self, source: Source, length: int) -> Surface:
        """All of `source`, after the chain's first `length` stages."""
        source = filtered(source, self.chain.stages[:length], linear=self.chain.linear)
        return source.read_exactly(source.size.rect)
