"""Tells whether a sampler's coordinates run from 0 to 1, by their units: pixels over a size have none."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from viewer.filters.inference import name_hints
from viewer.filters.inference.data_flow import INTEGER_TYPE, Flow, flow_of
from viewer.filters.source.syntax import Node

_IN_PIXELS = re.compile(r"get_(?:image_(?:width|height|dim)|global_(?:id|size)|group_id)")
_UNITLESS = re.compile(r"(?:native_)?(?:a?sin|a?cos|a?tan2?|exp2?|log2?)|normalize|read_image\w+|[<>!=]=?|\[")
_DEEPEST = 120


class _Unit(NamedTuple):
    power: float = 0
    """The exponent of pixels: 1 for a length, 0 for a ratio."""
    is_divided: bool = False
    """The value comes from a division by pixels."""


def is_normalised(code: str, sampler: str) -> bool:
    flow = flow_of(code)
    units = _Units(flow)
    places = (
        units.of(node.parts[2])
        for node in flow.nodes
        if node.head.startswith("read_image")
        and len(node.parts) == 3
        and any(each.head == sampler for each in flow.feeding(node.parts[1]))
    )
    place = _widest(places)
    return place.is_divided and place.power <= 0


class _Units:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._named: dict[str, _Unit] = {}

    def of(self, node: Node, depth: int = 0) -> _Unit:
        head = node.head
        if depth > _DEEPEST or _UNITLESS.fullmatch(head):
            return _Unit()
        if _IN_PIXELS.fullmatch(head):
            return _Unit(1)
        if self._flow.values.get(head):
            unit = self._of_name(head, depth + 1)
        elif node.is_name:
            unit = _Unit(int(name_hints.is_picture_size(head)))
        else:
            unit = _combined(head, [self.of(part, depth + 1) for part in node.parts])
        is_whole = head in self._flow.integers or INTEGER_TYPE.fullmatch(head)
        return _Unit(max(unit.power, 0)) if is_whole else unit

    def _of_name(self, name: str, depth: int) -> _Unit:
        if name not in self._named:
            self._named[name] = _Unit(int(name_hints.is_picture_size(name)))
            for index, value in enumerate(self._flow.values[name]):
                unit = self.of(value, depth)
                is_update = any(node.head == name for node in value.walk())
                # A width may be written into the code.
                is_first = not index and not self._named[name].power
                self._named[name] = unit if is_update or is_first else _widest([unit, self._named[name]])
        return self._named[name]


def _combined(head: str, parts: list[_Unit]) -> _Unit:
    match head.removeprefix("native_"), parts:
        case "*", [a, b]:
            return _Unit(a.power + b.power, a.is_divided or b.is_divided)
        case "/" | "divide", [a, b]:
            return _Unit(a.power - b.power, a.is_divided or b.power > 0)
        case "recip", [a]:
            return _Unit(-a.power, a.power > 0)
        case "sqrt", [a]:
            return _Unit(a.power / 2, a.is_divided)
        case "mad" | "fma", [a, b, c]:
            return _widest([_combined("*", [a, b]), c])
    return _widest(parts)


def _widest(units: Iterable[_Unit]) -> _Unit:
    """The unit of a sum: a plain number that is added to pixels is pixels too."""
    units = list(units) or [_Unit()]
    return _Unit(max(unit.power for unit in units), any(unit.is_divided for unit in units))
