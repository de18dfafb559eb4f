"""What each name in a kernel is given, through variables and helper functions.

Scopes and branches are ignored, so a name may have several values. Callers take several as no evidence.
"""

from __future__ import annotations

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator

from viewer.filters.source.syntax import TYPE, Node, integer, parse

INTEGER_TYPE = re.compile(r"(?:convert_)?(?:u?(?:char|short|int|long)|unsigned|size_t)\d*(?:_sat|_rt\w)*")

_LANES = {".x": 0, ".s0": 0, ".y": 1, ".s1": 1}
_LONGEST_TRAIL = 8


class Flow:
    def __init__(self, code: str) -> None:
        tree = parse(code)
        self.nodes = list(tree.walk())
        self.values: dict[str, list[Node]] = defaultdict(list)
        """Each name's values, in the order of the text. `a += b` gives `a + b`; a function, its results."""
        self.integers: set[str] = set()
        self.declarators: set[Node] = set()
        parameters = dict(self._functions(tree))
        for node in self.nodes:
            self._note_declarators(node)
            if node.is_assignment:
                target, value = node.parts
                target = target.parts[0] if target.head.startswith(".") and target.parts else target
                if target.is_name:
                    self.values[target.head].append(
                        value if node.head == "=" else Node(node.head[:-1], node.parts)
                    )
            elif node.head in parameters and node not in self.declarators:
                for name, value in zip(parameters[node.head], node.parts, strict=False):
                    if not (value.is_name and value.head == name):
                        self.values[name].append(value)

    def plain(self, node: Node) -> Node:
        """`node` without casts. A name that has a single value is replaced by the value."""
        for _ in range(_LONGEST_TRAIL):
            if len(node.parts) == 1 and TYPE.fullmatch(node.head):
                node = node.parts[0]
            elif node.head in _LANES and len((vector := self._only_value(node.parts[0])).parts) == 2:
                if not (vector.head == "{" or TYPE.fullmatch(vector.head)):
                    break
                node = vector.parts[_LANES[node.head]]
            else:
                node = self._only_value(node)
        return node

    def feeding(self, *nodes: Node) -> Iterator[Node]:
        """All that the values of `nodes` are made from, but for what is read from memory."""
        waiting, seen = list(nodes), set()
        while waiting:
            if (node := self.plain(waiting.pop())) not in seen and node.head != "[":
                seen.add(node)
                yield node
                waiting += [*node.parts, *self.values.get(node.head, ())]

    def terms(self, node: Node, depth: int = 6) -> list[Node]:
        """The terms of the sum `node`."""
        node = self.plain(node)
        if node.head == "mad24" and len(node.parts) == 3:
            return [Node("*", node.parts[:2]), self.plain(node.parts[2])]
        if node.head == "+" and depth:
            return [term for part in node.parts for term in self.terms(part, depth - 1)]
        if node.head == "-" and len(node.parts) == 2 and depth:
            return [*self.terms(node.parts[0], depth - 1), Node("-", node.parts[1:])]
        return [node]

    def constant(self, node: Node, depth: int = 3) -> int | None:
        def value_of(name: Node) -> int | None:
            return self.constant(self.plain(name), depth - 1) if depth else None

        return integer(node, value_of)

    def _only_value(self, node: Node) -> Node:
        values = self.values.get(node.head, ())
        return values[0] if len(values) == 1 else node

    def _functions(self, tree: Node) -> Iterator[tuple[str, list[str]]]:
        for head, body in itertools.pairwise(tree.parts):
            if body.head == "{" and head.head.isidentifier():
                self.declarators |= {head, *head.parts}
                self.values[head.head] += [n.parts[0] for n in body.walk() if n.head == "return" and n.parts]
                yield head.head, [part.head for part in head.parts if not TYPE.fullmatch(part.head)]

    def _note_declarators(self, block: Node) -> None:
        declared = ""
        for node in block.parts:
            if node.head == ";" or (node.is_name and TYPE.fullmatch(node.head)):
                declared = node.head.strip(";")
            elif node.head == "{":
                declared = ""
            elif declared:
                self.declarators.add(target := node.parts[0] if node.is_assignment else node)
                if INTEGER_TYPE.fullmatch(declared):
                    self.integers.add(target.head)


@functools.lru_cache(8)
def flow_of(code: str) -> Flow:
    return Flow(code)
