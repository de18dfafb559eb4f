"""Makes the straight-line minima and maxima that find the medians of a small tile of pixels at once.

Neighbouring windows overlap, so the tile first sorts what all its windows share. Each half of the tile then
merges in what its own windows share, and so on down to single pixels. With n samples of a window unseen,
only the middle n + 1 of those seen can be its median, and the rest are dropped on the way.
(Adams, "Fast median filters using separable sorting networks", 2021; Sugy, arXiv 2507.19926.)
"""

from __future__ import annotations

import functools
from typing import Literal, NamedTuple

from viewer.base.geometry import Size


class Step(NamedTuple):
    """`LOAD` takes a column and a row, counted from the first window's corner; the others take two steps."""

    operation: Literal["LOAD", "LOWER", "HIGHER"]
    a: int
    b: int


class Network(NamedTuple):
    steps: dict[int, Step]
    """By number, each after those that it uses."""
    medians: dict[int, tuple[int, int]]
    """The steps that are results, and the column and row of each in the tile."""


def median_network(size: int, tile: Size) -> Network:
    """For windows of `size` a side. The sides of `tile` are powers of two."""
    builder = _Builder(size)
    builder.narrow(_Block(range(tile.width), range(tile.height)), [], None)
    needed, steps = set(builder.medians), {}
    for step, number in reversed(builder.numbers.items()):
        if number in needed:
            steps[number] = step
            if step.operation != "LOAD":
                needed |= {step.a, step.b}
    return Network(dict(reversed(steps.items())), builder.medians)


@functools.cache
def median_code(size: int, tile: Size) -> str:
    """The network as the body of a macro. The kernel defines `value`, `STORE` and the steps' operations."""
    network, lines = median_network(size, tile), []
    for number, (operation, a, b) in network.steps.items():
        operands = f"{a}, {b}" if operation == "LOAD" else f"v{a}, v{b}"
        lines.append(f"const value v{number} = {operation}({operands});")
        if number in network.medians:
            column, row = network.medians[number]
            lines.append(f"STORE({column}, {row}, v{number});")
    return " \\\n".join(lines)


class _Block(NamedTuple):
    columns: range
    rows: range

    @property
    def area(self) -> int:
        return len(self.columns) * len(self.rows)

    def cut(self, axis: int, index: int) -> tuple[_Block, _Block]:
        if axis == 0:
            return _Block(self.columns[:index], self.rows), _Block(self.columns[index:], self.rows)
        return _Block(self.columns, self.rows[:index]), _Block(self.columns, self.rows[index:])


class _Builder:
    """Lists of steps' numbers stand for samples in rising order. A step asked for twice is made once."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.numbers: dict[Step, int] = {}
        self.medians: dict[int, tuple[int, int]] = {}
        self._sorted: dict[_Block, list[int]] = {}

    def narrow(self, pixels: _Block, candidates: list[int], seen: _Block | None) -> None:
        """Find the medians of `pixels`, given the `candidates` that remain of the samples `seen`."""
        shared = _Block(*(range(side[-1], side[0] + self.size) for side in pixels))
        if shared.area:
            fresh = shared if seen is None else _Block(*map(_beyond, shared, seen))
            candidates, seen = self.merge(candidates, self.sort(fresh)), shared
            unseen = self.size**2 - shared.area
            spare = max(len(candidates) - unseen - 1, 0) // 2
            candidates = candidates[spare : len(candidates) - spare]
        if pixels.area == 1:
            self.medians[candidates[0]] = pixels.columns[0], pixels.rows[0]
        else:
            axis = int(len(pixels.rows) >= len(pixels.columns))
            for half in pixels.cut(axis, len(pixels[axis]) // 2):
                self.narrow(half, candidates, seen)

    def sort(self, block: _Block) -> list[int]:
        if block.area == 1:
            return [self.step(Step("LOAD", block.columns[0], block.rows[0]))]
        if block not in self._sorted:
            self._sorted[block] = self.merge(*map(self.sort, self._parts(block)))
        return self._sorted[block]

    def merge(self, a: list[int], b: list[int]) -> list[int]:
        """Batcher's odd-even merge, for any lengths."""
        if not a or not b:
            return a or b
        if len(a) == len(b) == 1:
            return self.exchange(a[0], b[0])
        evens, odds = self.merge(a[::2], b[::2]), self.merge(a[1::2], b[1::2])
        pairs = [self.exchange(*pair) for pair in zip(odds, evens[1:], strict=False)]
        return [evens[0], *(n for pair in pairs for n in pair), *odds[len(pairs) :], *evens[len(pairs) + 1 :]]

    def exchange(self, a: int, b: int) -> list[int]:
        a, b = sorted((a, b))
        return [self.step(Step("LOWER", a, b)), self.step(Step("HIGHER", a, b))]

    def step(self, step: Step) -> int:
        return self.numbers.setdefault(step, len(self.numbers))

    def _parts(self, block: _Block) -> tuple[_Block, _Block]:
        """Where to cut `block`, so that its parts are sorted already or will be wanted again."""
        axis = int(len(block.rows) <= len(block.columns))
        if len(block[axis]) > 1:
            # Tiles are halved, so the blocks that they ask for start just before multiples of powers of two.
            lines = block[axis]
            return block.cut(axis, max(range(1, len(lines)), key=lambda i: (lines[i] + 1) & ~lines[i]))
        cuts = [block.cut(1 - axis, index) for index in range(1, block.area)]
        return max(cuts, key=lambda parts: (self._sorted_area(parts), min(part.area for part in parts)))

    def _sorted_area(self, parts: tuple[_Block, _Block]) -> int:
        return sum(part.area for part in parts if part in self._sorted)


def _beyond(side: range, inner: range) -> range:
    """The end of `side` that `inner` lacks, or all of it if they are the same."""
    if side == inner:
        return side
    return range(side.start, inner.start) if side.start < inner.start else range(inner.stop, side.stop)
