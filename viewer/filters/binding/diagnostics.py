"""Turns a compiler's log into the user's own file, line and text."""

from __future__ import annotations

import re

from viewer.base.errors import KernelError, printable
from viewer.runtime.kernel_text import KernelText, SourceFile, without_comments
from viewer.runtime.programs import BuildError

# How PoCL's linker, and NVIDIA's assembler, tell of a function that is called but never defined.
_UNDEFINED = re.compile(r"(?:Cannot find symbol |Unresolved extern function ')(\w+)")
_OUR_PREFIXES = re.compile(r"\b(?:_cl_|clview_)")
_LIKE_A_MACRO = re.compile(
    r"(?:undeclared identifier|unknown type name|identifier) ['\"]([A-Z][A-Z\d_]*)['\"]"
)
_LONGEST_QUOTE = 160


def explain_build_error(error: BuildError, text: KernelText) -> KernelError:
    """The log's first error that names a place in the user's files."""
    files = {file.label: file for file in text.files}
    labels = "|".join(map(re.escape, files))
    for line in error.log.splitlines():
        place = re.search(
            rf"(?<![\w.-])({labels}):(\d+):\d+(?: <Spelling=[^>]*>)?:(?:(?: fatal)? error:)?(.*)", line
        )
        if place and "error" in line and "note:" not in line:
            return _at(files[place[1]], int(place[2]), place[3].strip())
    if undefined := _UNDEFINED.search(error.log):
        for file in text.files:
            for number, line in enumerate(without_comments(file.text).split("\n"), 1):
                if re.search(rf"\b{undefined[1]}\b", line):
                    return _at(file, number, f"the function {undefined[1]} is not defined")
    return KernelError(f"{printable(text.files[0].path)}: {error}")


def _at(file: SourceFile, number: int, message: str) -> KernelError:
    quoted = "".join(file.text.split("\n")[number - 1 : number]).expandtabs(1).strip()[:_LONGEST_QUOTE]
    lines = [f"{file.path}:{number}: {_OUR_PREFIXES.sub('', message)}", quoted]
    if macro := _LIKE_A_MACRO.search(message):
        lines.append(f"if a host program defines {macro[1]}, give @define={macro[1]}=VALUE, or @include=FILE")
    elif "implicit declaration of function" in message:
        lines.append("if another driver or a host program supplies the function, give it with @include=FILE")
    return KernelError("\n    ".join(map(printable, filter(None, lines))))
