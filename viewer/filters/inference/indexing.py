"""How a kernel finds its place in its buffers. An axis is the argument of `get_global_id`."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import NamedTuple

from viewer.filters.inference.data_flow import flow_of
from viewer.filters.source.syntax import Node

_IDS = ("get_global_id", "get_group_id", "get_local_id")


class Stride(NamedTuple):
    """An index such as `y * width + x`."""

    name: str
    row_axes: frozenset[int | None]
    """The axes that `y` comes from; none for a loop's counter."""
    column_axes: frozenset[int | None]


class Indexing:
    def __init__(self, code: str) -> None:
        self._flow = flow_of(code)

    def is_assigned(self, buffer: str) -> bool:
        return any(_array_of(target) == buffer for target in self._targets)

    def is_only_read(self, buffer: str) -> bool:
        """Whether each use of `buffer` is plainly a read, so that no pointer or helper can write there."""
        flow = self._flow
        uses = sum(node.head == buffer and node not in flow.declarators for node in flow.nodes)
        reads = sum(node.head == "[" and node.parts[0].head == buffer for node in self._operations)
        is_lent = any(n.head == "&" and len(n.parts) == 1 and _array_of(n) == buffer for n in flow.nodes)
        return uses == reads > 0 and not is_lent and not self.is_assigned(buffer)

    def is_only_assigned(self, buffer: str) -> bool:
        """Whether each use of `buffer` is plainly a store, so that what it held cannot matter."""
        flow = self._flow
        uses = sum(node.head == buffer and node not in flow.declarators for node in flow.nodes)
        return uses == sum(n.head == "=" and _array_of(n.parts[0]) == buffer for n in self._operations) > 0

    def strides(self, buffer: str) -> set[Stride]:
        flow, found = self._flow, set()
        for node in self._operations:
            if node.head == "[" and flow.plain(node.parts[0]).head == buffer:
                terms = flow.terms(node.parts[-1])
                for term in terms:
                    for row, factor in self._factors(term):
                        if factor.is_name or factor.head == "get_global_size":
                            rest = (other for other in terms if other is not term)
                            found.add(Stride(factor.head, self._axes(row), self._axes(*rest)))
        return found

    def pixel_steps(self, buffer: str, *, is_flat: bool) -> set[str]:
        """The 3 of `buffer[3 * i]`, or a 4 or `channels` there, where `i` comes from an id.

        In a flat kernel, `i % 3` and `i / 3` count too.
        """
        flow = self._flow
        indices = [
            n.parts[-1] for n in self._operations if n.head == "[" and flow.plain(n.parts[0]).head == buffer
        ]
        scaled = [
            (str(flow.constant(factor) or factor.head), place)
            for node in flow.feeding(*indices)
            for place, factor in self._factors(node)
            if self._axes(place) and place.head != "/"  # `x / 4 * 4` is the corner of a block.
        ]
        # Where the row and the column are each scaled, the kernel shrinks or enlarges the picture.
        axes_of = {
            step: [at for s, at in scaled if s == step and at.head == "get_global_id"] for step, _ in scaled
        }
        steps = {step for step, ids in axes_of.items() if len(self._axes(*ids)) < 2}
        parted = (
            n
            for n in self._operations
            if n.head in ("%", "/") and flow.plain(n.parts[0]).head == "get_global_id"
        )
        steps |= {"3" for node in parted if is_flat and flow.constant(node.parts[1]) == 3}
        moves = (node for node in flow.nodes if node.head.startswith(("vload", "vstore")))
        steps |= {n.head[-1] for n in moves if n.parts and flow.plain(n.parts[-1]).head == buffer}
        return {
            step for step in steps if step in ("3", "4") or "chan" in step.lower() or step in ("cn", "bpp")
        }

    def limits(self, axis: int) -> set[str]:
        """Each `n` of `i < n` or `i >= n`, where `i` is a place along `axis`."""
        flow, found = self._flow, set()
        for node in self._operations:
            if node.head in ("<", ">=", ">", "<="):
                for place, limit in (node.parts, node.parts[::-1]):
                    limit = flow.plain(limit)
                    if limit.head == "-" and limit.parts[1:] and flow.constant(limit.parts[1]) is not None:
                        limit = flow.plain(limit.parts[0])
                    if limit.is_name and self._axes(place) == {axis}:
                        found.add(limit.head)
        return found

    def splits_by(self, name: str) -> bool:
        """Whether the kernel gets a row or a column from its only id, as `i / width` does."""
        return any(
            node.head in ("/", "%")
            and self._flow.plain(node.parts[1]).head == name
            and self._axes(node.parts[0]) == {0}
            for node in self._operations
        )

    def group_step(self, axis: int) -> int | None:
        """The 8 of `get_group_id(axis) * 8 + get_local_id(axis)`."""
        flow = self._flow
        for node in self._operations:
            terms = flow.terms(node) if node.head == "+" else []
            if any(self._is_id(term, "get_local_id", axis) for term in terms):
                for group, step in (pair for term in terms for pair in self._factors(term)):
                    if self._is_id(group, "get_group_id", axis) and (side := flow.constant(step) or 0) > 0:
                        return side
        return None

    def tile_side(self, axis: int) -> int | None:
        """The 8 of an array `[8]` or `[8 + 2 * RIM]` that is indexed by `get_local_id(axis)`."""
        flow, sides = self._flow, []
        subscripts = [node for node in self._operations if node.head == "["]
        declared = {_dimension(n): n.parts[1] for top in flow.declarators for n in top.walk() if _is_item(n)}
        for node in subscripts:
            if (length := declared.get(_dimension(node))) and any(
                self._is_id(term, "get_local_id", axis) for term in flow.terms(node.parts[1])
            ):
                sides.append(max(flow.constant(term) or 0 for term in flow.terms(length)))
        return min((side for side in sides if side > 0), default=None)

    @functools.cached_property
    def _operations(self) -> list[Node]:
        return [node for node in self._flow.nodes if len(node.parts) == 2]

    @functools.cached_property
    def _targets(self) -> list[Node]:
        """What is stored to, other than variables."""
        nodes = self._flow.nodes
        stores = [node.parts[-1] for node in nodes if node.head.startswith("vstore") and node.parts]
        stores += [
            node.parts[0] for node in nodes if node.head.startswith(("atomic_", "atom_")) and node.parts
        ]
        return stores + [node.parts[0] for node in nodes if node.is_assignment and node.parts[0].parts]

    def _factors(self, node: Node) -> Iterator[tuple[Node, Node]]:
        """The two factors of the product `node`, in both orders."""
        if node.head in ("*", "mul24") and len(node.parts) == 2:
            first, second = map(self._flow.plain, node.parts)
            yield from ((first, second), (second, first))

    def _axes(self, *nodes: Node) -> frozenset[int | None]:
        flow = self._flow
        return frozenset(
            flow.constant(n.parts[0]) for n in flow.feeding(*nodes) if n.head in _IDS and n.parts
        )

    def _is_id(self, node: Node, function: str, axis: int) -> bool:
        return node.head == function and len(node.parts) == 1 and self._flow.constant(node.parts[0]) == axis


def _is_item(node: Node) -> bool:
    return node.head == "[" and len(node.parts) == 2


def _array_of(node: Node) -> str:
    """The `a` of `a[i].x` or `*(a + i)`."""
    while node.parts:
        node = node.parts[0]
    return node.head


def _dimension(subscript: Node) -> tuple[str, int]:
    """The array that `subscript` indexes, and the number of subscripts up to and including this."""
    count = 0
    while _is_item(subscript):
        subscript, count = subscript.parts[0], count + 1
    return subscript.head, count
