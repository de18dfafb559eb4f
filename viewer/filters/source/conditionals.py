"""Drops the branches of `#if`, `#ifdef` and `#ifndef` that a file's own macros rule out."""

from __future__ import annotations

import re
from dataclasses import dataclass

from viewer.filters.source.syntax import Node, integer, parse

_DIRECTIVE = re.compile(r"[ \t]*#[ \t]*(\w+)[ \t]*(\w*)(.*)")
# The compiler or clview may define these, so a branch that depends on one may be taken or not.
_FOREIGN = re.compile(r"__\w*[^H_]_*|(?:cl|cles|CL|CLK|FP|FLT|DBL|M)_\w+|CHANNELS|BITS")


@dataclass
class _Block:
    """Here and below, None stands for not known."""

    is_open: bool | None
    """Whether the lines around it count."""
    is_spent: bool | None = False
    """Whether an earlier branch was taken."""

    def enter(self, holds: bool | None) -> bool | None:
        """Whether the lines of its next branch count."""
        needs = (self.is_open, None if self.is_spent is None else not self.is_spent, holds)
        self.is_spent = True if self.is_spent or holds else None if None in needs[1:] else False
        return False if False in needs else None if None in needs else True


class _Macros:
    def __init__(self) -> None:
        self._known: dict[str, tuple[bool | None, int | None]] = {}

    def set(self, name: str, text: str | None, *, is_certain: bool) -> None:
        value = None if text is None else self.evaluate(text)
        self._known[name] = (text is not None, 0 if text is None else value) if is_certain else (None, None)

    def evaluate(self, text: str) -> int | None:
        nodes = parse(re.sub(r"\bdefined\s+(\w+)", r"defined(\1)", text)).parts if len(text) < 400 else ()
        return integer(nodes[0], self._value_of) if len(nodes) == 1 else None

    def _value_of(self, node: Node) -> int | None:
        if node.head == "defined" and node.parts:
            return self._look_up(node.parts[0].head)[0]
        return None if node.parts else self._look_up(node.head)[1]

    def _look_up(self, name: str) -> tuple[bool | None, int | None]:
        return self._known.get(name, (None, None) if _FOREIGN.fullmatch(name) else (False, 0))


def live_lines(code: str) -> list[str]:
    """The lines that the compiler may read. Where a condition cannot be told, each branch stays."""
    macros, lines = _Macros(), []
    blocks: list[_Block] = []
    counts: bool | None = True
    for line in code.replace("\\\n", "").split("\n"):
        directive, name, rest = match.groups() if (match := _DIRECTIVE.match(line)) else ("", "", "")
        conditions = {
            "if": name + rest,
            "ifdef": f"defined({name})",
            "ifndef": f"!defined({name})",
            "elif": name + rest,
            "else": "1",
        }
        if directive in conditions:
            if directive.startswith("if"):
                blocks.append(_Block(counts))
            if blocks:
                value = macros.evaluate(conditions[directive])
                counts = blocks[-1].enter(None if value is None else bool(value))
        elif directive == "endif":
            counts = blocks.pop().is_open if blocks else counts
        elif counts is not False:
            lines.append(line)
            if directive in ("define", "undef"):
                macros.set(name, rest if directive == "define" else None, is_certain=bool(counts))
    return lines
