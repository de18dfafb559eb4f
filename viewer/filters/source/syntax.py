"""The expressions in a piece of OpenCL C, as trees. Nothing is an error: that is for the compiler to say."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

TYPE = re.compile(
    r"(?:u?(?:char|short|int|long)|float|double|half)\d{0,2}|unsigned|size_t|bool|void|sampler_t|image2d_t"
)

_TOKEN = re.compile(r"\.?\d[\w.]*|\w+|<<=?|>>=?|&&|\|\||\+\+|--|->|[-+*/%&|^<>=!]=?|\S")
_QUALIFIER = re.compile(
    r"_*(?:const|constant|global|local|private|restrict|volatile|static|inline|kernel|(?:read|write)_only)_*"
)
_LEVELS = "= += -= *= /= %= &= |= ^= <<= >>=,? :,||,&&,|,^,&,== !=,< > <= >=,<< >>,+ -,* / %"
_BINDING = {sign: level for level, signs in enumerate(_LEVELS.split(",")) for sign in signs.split()}
_TIGHTEST = max(_BINDING.values()) + 1
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_DEEPEST = 100
_MOST_TOKENS = 50_000
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: int(a / b),
    "&": operator.and_,
    "|": operator.or_,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


@dataclass(frozen=True, eq=False)
class Node:
    """A name or a number; or an operator, a function or a cast's type, with its operands.

    `a[i]` has the head `[`, `a.x` the head `.x`, and a block or a list the head `{`.
    """

    head: str
    parts: tuple[Node, ...] = ()

    @property
    def is_name(self) -> bool:
        return not self.parts and self.head.isidentifier()

    @property
    def is_assignment(self) -> bool:
        return _BINDING.get(self.head) == 0 and len(self.parts) == 2

    def walk(self) -> Iterator[Node]:
        """This node and its descendants, in the order of the text."""
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.parts)


def parse(code: str) -> Node:
    """A block of all that `code` holds. A declaration is its type, then each declarator, then `;`."""
    tokens = [token for token in _TOKEN.findall(code)[:_MOST_TOKENS] if not _QUALIFIER.fullmatch(token)]
    return Node("{", _Parser(tokens).sequence("", 0))


def integer(node: Node, value_of: Callable[[Node], int | None]) -> int | None:
    """What `node` comes to, or None if that is not known. `value_of` is asked about names and calls."""
    if literal := re.fullmatch(r"(?i)(0x[\da-f]{1,16}|[1-9]\d{0,18}|0)[ul]{0,3}", node.head):
        return int(literal[1], 0)
    if node.head.isidentifier():
        return value_of(node)
    match node.head, [integer(part, value_of) for part in node.parts]:
        case "!", [int(a)]:
            return int(not a)
        case "-", [int(a)]:
            return -a
        case "&&", [a, b]:
            return 0 if 0 in (a, b) else None if None in (a, b) else 1
        case "||", [a, b]:
            return 1 if a or b else None if None in (a, b) else 0
        case sign, [int(a), int(b)] if sign in _ARITHMETIC and (b or sign != "/"):
            return result if abs(result := int(_ARITHMETIC[sign](a, b))) < 2**64 else None
    return None


class _Parser:
    def __init__(self, tokens: list[str]) -> None:
        self._tokens = tokens[::-1]

    def sequence(self, closer: str, depth: int) -> tuple[Node, ...]:
        nodes = []
        while self._tokens and self._next != closer:
            if self._next == ",":
                self._take()
            else:
                nodes.append(self._expression(0, depth))
        self._take()
        return tuple(nodes)

    @property
    def _next(self) -> str:
        return self._tokens[-1] if self._tokens else ""

    def _take(self) -> str:
        return self._tokens.pop() if self._tokens else ""

    def _expression(self, level: int, depth: int) -> Node:
        token, depth = self._take(), depth + 1
        if depth > _DEEPEST or token in (";", "else", "do"):
            return Node(token)
        if TYPE.fullmatch(token):
            while self._next == "*" or TYPE.fullmatch(self._next):
                token = "void" if self._take() == "*" else token  # A pointer holds no number.
            return Node(token)
        if token == "{" or (token in ("if", "for", "while", "switch") and self._take()):
            return Node(token, self.sequence("}" if token == "{" else ")", depth))
        if token == "return":
            return Node(token, (self._expression(0, depth),))
        node = self._operand(token, depth)
        while (depth := depth + 1) <= _DEEPEST:
            sign = self._next
            if sign == "[":
                node = Node(sign, (node, *self.sequence(_CLOSERS[self._take()], depth)))
            elif sign in (".", "->"):
                node = Node(self._take() + self._take(), (node,))
            elif sign in ("++", "--"):
                node = Node(self._take()[0] + "=", (node, Node("1")))
            elif (binding := _BINDING.get(sign, -1)) >= level:
                node = Node(self._take(), (node, self._expression(binding and binding + 1, depth)))
            else:
                break
        return node

    def _operand(self, token: str, depth: int) -> Node:
        if token in ("+", "-", "!", "~", "*", "&", "++", "--"):
            return Node(token, (self._expression(_TIGHTEST, depth),))
        if token == "(":
            inside = self.sequence(")", depth)
            if len(inside) != 1:
                return Node("{", inside)
            if not (inside[0].is_name and TYPE.fullmatch(inside[0].head)):
                return inside[0]
            cast = self._expression(_TIGHTEST, depth)
            return Node(inside[0].head, cast.parts if cast.head == "{" else (cast,))
        if token.isidentifier() and self._next == "(":
            return Node(token, self.sequence(_CLOSERS[self._take()], depth))
        return Node(token)
