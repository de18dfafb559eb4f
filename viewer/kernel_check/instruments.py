"""Rewrites a kernel's calls of `printf` and `read_image`, so that one work-item tells what it does."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

from viewer.filters.declaration import Declaration

_NOBODY_ASKED = "#ifndef CLVIEW_ASKED\n#define CLVIEW_ASKED 0\n#endif\n"
_STRING = r'"(?:\\.|[^"\\\n])*"'
_SIGN = re.compile(rf"{_STRING}|'(?:\\.|[^'\\\n])'|[(),]")


def muted(declaration: Declaration) -> Declaration:
    """With `printf` silent but for the work-item that the macro `CLVIEW_ASKED` picks, if that is defined."""
    code = declaration.text.code
    if "printf" not in code or code.startswith(_NOBODY_ASKED):
        return declaration
    code = rewritten(code, "printf", lambda name, given: f"(CLVIEW_ASKED ? {name}({','.join(given)}) : 0)")
    return replace(declaration, text=replace(declaration.text, code=_NOBODY_ASKED + code))


def rewritten(code: str, names: str, rewrite: Callable[[str, list[str]], str]) -> str:
    """`code` with each call of a function that the pattern `names` matches. Lines keep their numbers."""
    calls = [
        match for match in re.finditer(rf"{_STRING}|#\s*define\s+\w+|\b({names})\s*\(", code) if match[1]
    ]
    for call in reversed(calls):  # A call among another's arguments is so rewritten first.
        depth, start, arguments = 1, call.end(), []
        for sign in _SIGN.finditer(code, call.end()):
            depth += (sign[0] == "(") - (sign[0] == ")")
            if not depth or (depth == 1 and sign[0] == ","):
                arguments.append(code[start : sign.start()])
                start = sign.end()
            if not depth:
                code = code[: call.start()] + rewrite(call[1], arguments) + code[start:]
                break
    return code
