"""The kernels in a piece of OpenCL C, and their arguments.

Names come from the source, since PoCL renames an argument that is also a built-in (`step`).
"""

from __future__ import annotations

import re
from dataclasses import dataclass

_ATTRIBUTE = r"__attribute__\s*\(\((?:[^()]|\([^()]*\))*\)\)"
_KERNEL = re.compile(r"\b(?:__)?kernel\s+void\s+(\w+)\s*\(([^(){};]*)\)\s*\{")
_ALIAS = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)[ \t]+(\w[\w \t]*)$", re.MULTILINE)
_QUALIFIERS = frozenset(
    ["const", "constant", "global", "local", "private", "read_only", "read_write", "restrict", "volatile"]
) | {"write_only", "signed"}
_SPELLINGS = {
    "unsigned": "uint",
    "unsigned int": "uint",
    "unsigned char": "uchar",
    "unsigned short": "ushort",
    "unsigned long": "ulong",
    "long int": "long",
    "short int": "short",
}


@dataclass(frozen=True)
class Argument:
    name: str
    type: str
    """Without qualifiers or `*`: `uchar4`, `image2d_t`."""
    is_pointer: bool
    qualifiers: frozenset[str]

    @property
    def is_image(self) -> bool:
        return self.type == "image2d_t"

    @property
    def is_buffer(self) -> bool:
        return self.is_pointer and bool(self.qualifiers & {"global", "constant"})

    @property
    def is_writable(self) -> bool:
        if self.is_image:
            return "write_only" in self.qualifiers
        return self.is_buffer and not self.qualifiers & {"const", "constant"}


def find_kernels(code: str) -> dict[str, tuple[Argument, ...]]:
    """Each kernel defined in `code`, which has no comments, in order."""
    code = re.sub(_ATTRIBUTE, " ", code)
    aliases = {name: meaning.split() for name, meaning in _ALIAS.findall(code)}
    for words in map(str.split, re.findall(r"\btypedef\s([\w\s]+);", code)):
        if len(words) > 1:
            aliases[words[-1]] = words[:-1]
    if "CLVIEW_PIXEL_H" in code:
        aliases.pop("pixel", None)  # It stands for whichever format the kernel is built for.
    return {
        name: tuple(
            _argument(text, aliases) for text in listed.split(",") if text.strip() not in ("", "void")
        )
        for name, listed in _KERNEL.findall(code)
    }


def _argument(text: str, aliases: dict[str, list[str]]) -> Argument:
    # A const after the star is about the pointer, not about what it points to.
    *words, name = re.findall(r"\w+", re.sub(r"\*\s*const\b|\[\w*\]", "*", text)) or [""]
    for _ in range(4):
        words = [part for word in words for part in aliases.get(word, [word])][:16]
    words = [word.strip("_") if word.strip("_") in _QUALIFIERS else word for word in words]
    type_name = " ".join(word for word in words if word not in _QUALIFIERS)
    is_pointer = "*" in text or "[" in text
    return Argument(name, _SPELLINGS.get(type_name, type_name), is_pointer, _QUALIFIERS & frozenset(words))
