"""A kernel file's code as the compiler will see it: branches chosen and macros expanded, by pcpp."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from viewer.base.errors import UsageError
from viewer.filters.source.program import PACK_PRAGMA
from viewer.filters.source.syntax import integer, parse

Macros = frozenset[tuple[str, int]]
"""The macros that a compiler defines by itself, each with its value in an `#if`."""

_LINE = re.compile(r"^#line .*", re.MULTILINE)
_MOST_EXPANDED_TOKENS = 500_000


@dataclass(frozen=True)
class Preprocessed:
    code: str
    numbers: Mapping[str, int] = field(default_factory=dict)
    """The file's macros that stand for whole numbers, in the order of their definitions."""
    expanded: frozenset[str] = frozenset()
    """The macros that the code uses."""
    foreign: frozenset[str] = frozenset()
    """The names that conditions test and the file does not define. Only the compiler knows these."""
    error: str | None = None
    """The first `#error` that is reached, or the first misuse of a directive."""


@functools.lru_cache(16)
def preprocess(code: str, macros: Macros) -> Preprocessed:
    """`code` is a `KernelText`'s, and so has no comments or includes."""
    code = _LINE.sub("", code).replace("\\\n", "")
    if "#" not in code:
        return Preprocessed(code)
    preprocessor = _preprocessor_class()(dict(macros))
    try:
        preprocessor.parse(code)
        tokens = list(iter(preprocessor.token, None))
        numbers = {name: preprocessor.number(name) for name in list(preprocessor.macros)}
    except UsageError:
        raise
    except Exception as error:  # pcpp meets a directive that lacks its operand with errors of many kinds.
        directive = preprocessor.lastdirective
        raise UsageError(f"the directive #{directive.value if directive else ''} is malformed") from error
    return Preprocessed(
        PACK_PRAGMA * bool(re.search(r"#\s*pragma\s+pack\b", code))
        + "".join(token.value for token in tokens),
        {name: value for name, value in numbers.items() if value is not None},
        frozenset(name for token in tokens for name in getattr(token, "expanded_from", ())),
        frozenset(preprocessor.foreign),
        preprocessor.error,
    )


def whole_number(text: str) -> int | None:
    """The value of a constant expression in C, or None."""
    nodes = parse(text).parts if len(text) < 200 else ()
    return integer(nodes[0], lambda name: None) if len(nodes) == 1 else None


@functools.cache
def _preprocessor_class() -> Any:
    """Importing pcpp takes a tenth of a second, which only a user's file with directives has to pay."""
    import pcpp  # type: ignore[import-untyped]

    class Preprocessor(pcpp.Preprocessor):  # type: ignore[misc]
        def __init__(self, compiler_macros: dict[str, int]) -> None:
            self.compiler_macros = compiler_macros
            self.foreign: set[str] = set()
            self.undefined: set[str] = set()
            self.error: str | None = None
            self.expanded_tokens = 0
            super().__init__()
            self.macros.pop("__PCPP__", None)

        def number(self, name: str) -> int | None:
            return whole_number("".join(token.value for token in self.expand_macros(self.tokenize(name))))

        def expand_macros(self, tokens: list[Any], expanding_from: list[str] | None = None) -> Any:
            self.expanded_tokens += len(tokens) + 1 if expanding_from else 0
            if self.expanded_tokens > _MOST_EXPANDED_TOKENS:
                raise UsageError(f"its macros expand past the limit of {_MOST_EXPANDED_TOKENS:,} tokens")
            return super().expand_macros(tokens, expanding_from or [])

        def undef(self, tokens: list[Any]) -> None:
            self.undefined.add(tokens[0].value)
            super().undef(tokens)

        def compiler_value(self, name: str) -> int | None:
            if name in self.undefined or name.startswith("CLVIEW_"):
                return None
            self.foreign.add(name)
            return self.compiler_macros.get(name)

        def on_unknown_macro_in_defined_expr(self, token: Any) -> bool:
            return self.compiler_value(token.value) is not None

        def on_unknown_macro_in_expr(self, name: str) -> int:
            return 1 if name == "true" else self.compiler_value(name) or 0

        def on_unknown_macro_function_in_expr(self, name: str) -> Callable[..., int]:
            return lambda *arguments: 0

        def on_error(self, file: str, line: int, message: str) -> None:
            self.error = self.error or message

        def on_directive_handle(self, directive: Any, *rest: Any) -> bool:
            if directive.value == "include":  # What `kernel_text` has left is for the compiler to refuse.
                raise pcpp.OutputDirective(pcpp.Action.IgnoreAndRemove)
            self.lastdirective = directive
            return True

        def on_directive_unknown(self, directive: Any, tokens: list[Any], *rest: Any) -> bool:
            if directive.value == "error":
                self.on_error("", 0, "#error " + "".join(token.value for token in tokens))
            return True

    return Preprocessor
