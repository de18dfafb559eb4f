"""Cuts preprocessed OpenCL C into its top-level pieces: type declarations, kernels and helper functions."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass

_ATTRIBUTE = re.compile(
    r"__attribute(?:__)?\s*\(\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)\)|_Pragma\s*\([^()]*\)"
)
_LITERAL = re.compile(r""""(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])'""")
_NAME_AND_ARGUMENTS = re.compile(r"\b(\w{1,200})\s*(\(.*\))\s*", re.DOTALL)
_LONGEST_HEAD = 20_000
PACKED, ALIGNED = " clview_packed ", " clview_aligned "
"""What a type declaration's text holds in place of the attributes that change its layout."""
PACK_PRAGMA = " clview_pragma_pack "
"""What preprocessed code starts with if it has a `#pragma pack`."""


@dataclass(frozen=True)
class Function:
    name: str
    is_kernel: bool
    arguments: str
    """With their parentheses."""
    text: str


@dataclass(frozen=True)
class Program:
    declarations: tuple[str, ...]
    """All that ends in a semicolon: types, constants and prototypes."""
    functions: tuple[Function, ...]
    has_pack_pragma: bool

    @property
    def kernels(self) -> dict[str, Function]:
        return {function.name: function for function in self.functions if function.is_kernel}

    def code_of(self, kernel: str) -> str:
        """The constants, `kernel`, and the functions that it calls, directly or not."""
        called, waiting = {kernel}, [kernel]
        by_name: dict[str, list[Function]] = {}
        for function in self.functions:
            by_name.setdefault(function.name, []).append(function)
        while waiting:
            for function in by_name.get(waiting.pop(), ()):
                names = set(re.findall(r"\b(\w+)\s*\(", function.text)) - called
                called |= names
                waiting += names
        functions = (function.text for function in self.functions if function.name in called)
        return without_layout_marks("\n".join([*self.declarations, *functions]))


@functools.lru_cache(16)
def split_program(code: str) -> Program:
    """Nothing is an error: that is for the compiler to say."""
    code, has_pack_pragma = code.replace(PACK_PRAGMA, ""), PACK_PRAGMA in code
    code = _ATTRIBUTE.sub(_layout_marks, _LITERAL.sub("0", code))
    declarations, functions = [], []
    for head, text in _pieces(code):
        if head is None:
            declarations.append(text)
        elif match := _NAME_AND_ARGUMENTS.search(head := without_layout_marks(head[-_LONGEST_HEAD:])):
            is_kernel = re.search(r"\b(?:__)?kernel\b", head[: match.start()]) is not None
            functions.append(Function(match[1], is_kernel, match[2], text))
    return Program(tuple(declarations), tuple(functions), has_pack_pragma)


def without_layout_marks(text: str) -> str:
    return text.replace(PACKED, " ").replace(ALIGNED, " ")


def _layout_marks(attribute: re.Match[str]) -> str:
    return " " + PACKED * ("packed" in attribute[0]) + ALIGNED * ("aligned" in attribute[0])


def _pieces(code: str) -> Iterator[tuple[str | None, str]]:
    """Each piece's text, after its head if it is a function."""
    start = depth = 0
    head: str | None = None
    for sign in re.finditer("[{};]", code):
        if sign[0] == "{":
            if not depth and without_layout_marks(code[start : sign.start()][-200:]).rstrip().endswith(")"):
                head = code[start : sign.start()]
            depth += 1
        elif sign[0] == "}":
            depth = max(depth - 1, 0)
        if not depth and (sign[0] == ";" or head is not None):
            yield head, code[start : sign.end()]
            start, head = sign.end(), None
    if head is not None:
        yield head, code[start:]
