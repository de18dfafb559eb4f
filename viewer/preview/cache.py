"""The pyramids that a preview keeps on the device, and the rule for dropping them."""

from __future__ import annotations

import threading
from collections.abc import Hashable

from viewer.preview.pyramid import Chain, Pyramid
from viewer.preview.tiles import TileBudget
from viewer.runtime.device import Device

_BUDGETS_KEPT = 256


class PyramidCache:
    """Keeps the wanted chains, and those first stages of each that make its next change quick.

    The window's thread and the worker may both use it.
    """

    def __init__(self, device: Device) -> None:
        self.stand_in: Pyramid | None = None
        """The last main pyramid that had anything to show. It is shown until the wanted one has."""
        self._device = device
        self._lock = threading.RLock()
        self._pyramids: dict[Chain, Pyramid] = {}
        self._wanted: list[Chain] = []
        self._previous: Chain | None = None
        self._budgets: dict[Hashable, TileBudget] = {}

    def want(self, chains: list[Chain]) -> None:
        """Add a pyramid for each new chain, and drop the unwanted. The first chain is the main one."""
        with self._lock:
            if self._wanted and chains and self._wanted[0] != chains[0]:
                self._previous = self._wanted[0]
            self._wanted = chains
            self._drop_unwanted()
            for chain in chains:
                self.get_or_add(chain)

    def adopt(self, pyramid: Pyramid) -> None:
        with self._lock:
            self.stand_in = self._pyramids[pyramid.chain] = pyramid

    def get(self, chain: Chain) -> Pyramid | None:
        return self._pyramids.get(chain)

    def get_or_add(self, chain: Chain) -> Pyramid:
        with self._lock:
            if chain not in self._pyramids:
                self._pyramids[chain] = Pyramid(chain)
            return self._pyramids[chain]

    def note_complete(self, pyramid: Pyramid) -> None:
        with self._lock:
            if self._wanted[:1] == [pyramid.chain]:
                self.stand_in = pyramid
            self._drop_unwanted()

    def empty(self) -> None:
        """Free all device memory. The wanted chains start again."""
        with self._lock:
            self.stand_in, self._pyramids = None, {chain: Pyramid(chain) for chain in self._wanted}

    def base(self, chain: Chain) -> Pyramid | None:
        """The complete pyramid of the longest proper prefix of `chain`, if any is kept."""
        prefixes = (self.get(chain.prefix(length)) for length in reversed(range(len(chain.stages))))
        return next((pyramid for pyramid in prefixes if pyramid and pyramid.is_complete), None)

    def unchanged_prefix(self, chain: Chain) -> Chain:
        """The stages of `chain` before the one that the user last changed, and is likely to change again."""
        length, previous = 0, self._previous
        if previous and previous.prefix(0) == chain.prefix(0):
            for stage, before in zip(chain.stages[:-1], previous.stages, strict=False):
                if stage != before:
                    break
                length += 1
        return chain.prefix(length)

    def budget(self, work: Hashable) -> TileBudget:
        """The tile size learnt for `work`, which is any key that decides a pixel's cost."""
        if len(self._budgets) > _BUDGETS_KEPT:
            self._budgets.clear()
        return self._budgets.setdefault(work, TileBudget(self._device))

    def chain_budget(self, chain: Chain) -> TileBudget:
        """Filters of the same names and about the same halo cost about the same, and so share a budget."""
        costs = ((stage.step.name, (stage.halo_px or 0).bit_length()) for stage in chain.stages)
        return self.budget((chain.linear, *costs))

    def _drop_unwanted(self) -> None:
        keep: set[Chain] = set()
        for chain in self._wanted:
            base = self.base(chain)
            keep |= {chain, chain.prefix(0), self.unchanged_prefix(chain), base.chain if base else chain}
        self._pyramids = {chain: pyramid for chain, pyramid in self._pyramids.items() if chain in keep}
        sources = [chain.source for chain in self._wanted]
        if self.stand_in and self.stand_in.chain.source not in sources:
            self.stand_in = None
        if self._previous and self._previous.source not in sources:
            self._previous = None
