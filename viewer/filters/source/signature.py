"""The kernels in a piece of OpenCL C, and their arguments.

Names come from the source, since PoCL renames an argument that is also a built-in (`step`).
"""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass

from viewer.filters.source.conditionals import live_lines

INTEGER_RANGES = {
    f"{prefix}{name}": (0, 2**bits - 1) if prefix else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
    for name, bits in (("char", 8), ("short", 16), ("int", 32), ("long", 64))
    for prefix in ("", "u")
}

_ATTRIBUTE = re.compile(r"__attribute__\s*\(\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)\)")
_KERNEL = re.compile(
    r"\b(?:(?:__)?kernel\s+void|void\s+(?:__)?kernel)\s+(\w{1,200})\s*\(([^(){};]{0,8000})\)\s*\{"
)
_PICTURE_TYPES = ("uchar", "ushort", "float", "uchar4", "ushort4", "float4", "pixel")
_NUMBER = re.compile(rf"({'|'.join(INTEGER_RANGES)}|float|double)(2|3|4|8|16)?")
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
    "unsigned short int": "ushort",
    "unsigned long int": "ulong",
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
    def is_picture(self) -> bool:
        """Whether its type is one that can hold a picture."""
        return self.is_image or (self.is_buffer and self.type in _PICTURE_TYPES)

    @property
    def is_integer(self) -> bool:
        return self.type in INTEGER_RANGES and not self.is_pointer

    @property
    def number_type(self) -> tuple[str, int | None] | None:
        """A `float4` is `("float", 4)`, and an `int` is `("int", None)`."""
        match = _NUMBER.fullmatch(self.type)
        return match and (match[1], int(match[2]) if match[2] else None)

    @property
    def is_writable(self) -> bool:
        if self.is_image:
            return "write_only" in self.qualifiers
        return self.is_buffer and not self.qualifiers & {"const", "constant"}


def find_kernels(code: str) -> dict[str, tuple[Argument, ...]]:
    """Each kernel defined in `code`, which has no comments, in order."""
    code = _plain(code)
    aliases = {name: meaning.split()[:16] for name, meaning in _ALIAS.findall(code)}
    for words in map(str.split, re.findall(r"\btypedef\s([\w\s]{1,200});", code)):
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


def code_of(kernel: str, code: str) -> str:
    """`code` without the kernels that `kernel` has no use for."""
    code = _plain(code)
    heads = list(_KERNEL.finditer(code))
    ends = [*(head.start() for head in heads[1:]), len(code)]
    texts = [(head[1], code[head.start() : end]) for head, end in zip(heads, ends, strict=True)]
    named = {word for name, text in texts if name == kernel for word in re.findall(r"\b(\w+)\s*\(", text)}
    kept = (text if name in named else _after_body(text) for name, text in texts)
    return code[: heads[0].start()] + "".join(kept)


def _after_body(text: str) -> str:
    depth = 0
    for brace in re.finditer("[{}]", text):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return text[brace.end() :]
    return ""


@functools.lru_cache(1)
def _plain(code: str) -> str:
    """Without attributes, and without what `#if` turns off."""
    return _ATTRIBUTE.sub(" ", "\n".join(live_lines(code)))


def _argument(text: str, aliases: dict[str, list[str]]) -> Argument:
    # A const after the star is about the pointer, not about what it points to.
    *words, name = re.findall(r"\w+", re.sub(r"\*\s*const\b|\[\w*\]", "*", text)) or [""]
    for _ in range(4):
        words = [part for word in words for part in aliases.get(word, [word])][:16]
    words = [word.strip("_") if word.strip("_") in _QUALIFIERS else word for word in words]
    type_name = " ".join(word for word in words if word not in _QUALIFIERS)
    is_pointer = "*" in text or "[" in text
    return Argument(name, _SPELLINGS.get(type_name, type_name), is_pointer, _QUALIFIERS & frozenset(words))
