"""What a host program would have decided for a kernel. A setting stands in a comment, or among the values."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, get_args

from viewer.base.errors import UsageError, suggest
from viewer.base.values import as_choice, shown
from viewer.filters.expression import names_in, split_outside, split_words

Layout = Literal["planes", "gray", "rgb", "bgr", "rgba", "bgra", "rgbx", "bgrx", "planar"]
LAYOUTS: tuple[Layout, ...] = get_args(Layout)

SETTINGS = {
    "layout": f"IN [OUT], from {', '.join(LAYOUTS)}",
    "white": "N [OUT]: the value of white in the kernel's samples",
    "pad": "N: the source has N more pixels on each side",
    "align": "BYTES [OUT]: rows start on a multiple of this",
    "source": "ARG: the argument that is given the picture",
    "destination": "ARG: the argument that holds the result",
    "define": "NAME=VALUE...: macros, as the compiler's -D",
    "include": "FILE: a preamble",
    "launch": "X [Y [Z]]: the number of work-items",
    "group": "X [Y [Z]]: the size of a work-group",
    "buffer": "ARG COUNT [keep]: scratch memory of COUNT elements",
    "pass": "KERNEL [launch=X[,Y]] [group=X[,Y]] [repeat=N] [ARG=NAME...]",
}
"""Each setting's form. Among a filter's values, its key has an `@` in front."""

REPEATABLE = ("define", "buffer", "pass")
"""Among a filter's values, several of one of these are joined with semicolons."""

_MOST_PASSES = 64
_DEFINE = re.compile(r"(?:-D)?([A-Za-z_]\w*(?:\([\w,]*\))?)(?:=([ -\[\]-~]*))?", re.ASCII)


class Scratch(NamedTuple):
    name: str
    elements: str | None
    """An expression. An image has the source's size, and needs none."""
    is_kept: bool


@dataclass(frozen=True)
class PassSetting:
    kernel: str
    launch: tuple[str, ...] = ()
    group: tuple[str, ...] = ()
    repeat: str = "1"
    bound: tuple[tuple[str, str], ...] = ()
    """Arguments, each with the shared name or the expression that it is given."""


class Vocabulary(NamedTuple):
    """What a file's settings may name."""

    kernels: Mapping[str, Collection[str]]
    """Each kernel's arguments."""
    buffers: Collection[str]
    numbers: Collection[str]


@dataclass(frozen=True)
class Settings:
    """Numbers are kept as expressions, to be evaluated for each picture."""

    layout: tuple[Layout, Layout] | None = None
    white: tuple[str, ...] = ()
    pad: str | None = None
    align: tuple[str, ...] = ()
    source: str | None = None
    destination: str | None = None
    launch: tuple[str, ...] = ()
    group: tuple[str, ...] = ()
    buffers: tuple[Scratch, ...] = ()
    passes: tuple[PassSetting, ...] = ()

    def with_setting(self, key: str, text: str, known: Vocabulary) -> Settings:
        """With one more setting, other than `define` and `include`, which come before the code is read."""
        words = split_words(text)
        match key, words:
            case "layout", [first, *rest] if len(rest) < 2:
                return replace(self, layout=_layout_pair(first, rest[0] if rest else first))
            case "white", [_] | [_, _]:
                return replace(self, white=_expressions(words, known))
            case "pad", [_]:
                return replace(self, pad=_expressions(words, known)[0])
            case "align", [_] | [_, _]:
                return replace(self, align=_expressions(words, known))
            case "source", [name]:
                return replace(self, source=_buffer_name(name, known))
            case "destination", [name]:
                return replace(self, destination=_buffer_name(name, known))
            case "launch", [_, *_]:
                return replace(self, launch=_sizes(words, known))
            case "group", [_, *_]:
                return replace(self, group=_sizes(words, known))
            case "buffer", [name, *rest] if len(count := [word for word in rest if word != "keep"]) < 2:
                (elements,) = _expressions(count, known) or (None,)
                others = (scratch for scratch in self.buffers if scratch.name != name)
                return replace(
                    self, buffers=(*others, Scratch(_buffer_name(name, known), elements, "keep" in rest))
                )
            case "pass", [kernel, *rest]:
                if len(self.passes) >= _MOST_PASSES:
                    raise UsageError(f"there are more passes than the limit of {_MOST_PASSES}")
                return replace(self, passes=(*self.passes, _pass(kernel, rest, known)))
        raise UsageError(f"its form is @{key} {SETTINGS[key]}")

    def scratch(self, name: str) -> Scratch | None:
        return next((scratch for scratch in self.buffers if scratch.name == name), None)


def parse_defines(text: str) -> dict[str, str]:
    """From `A=1 B T='unsigned char'`. A name alone stands for 1, as with `-D`."""
    defines = {}
    for word in re.findall(r"(?:[^\s']|'[^']*')+", re.sub(r"\s*=\s*", "=", text.replace("-D ", ""))):
        if not (match := _DEFINE.fullmatch(word)) or re.search(r"/[*/]", word):
            raise UsageError(f"{shown(word)} is not NAME=VALUE; a value with spaces goes in single quotes")
        defines[match[1]] = "1" if match[2] is None else match[2].strip("'")
    if not defines:
        raise UsageError(f"its form is @define {SETTINGS['define']}")
    return defines


def shared_names(text: str) -> list[str]:
    """Each NAME of `ARG=NAME` in a pass."""
    pairs = (word.partition("=") for word in split_words(text))
    return [
        name for key, _, name in pairs if key not in ("launch", "group", "repeat") and name.isidentifier()
    ]


def _layout_pair(*words: str) -> tuple[Layout, Layout]:
    source, result = (as_choice(word.lower().replace("grey", "gray"), LAYOUTS, "a layout") for word in words)
    if (source == "planes") != (result == "planes"):
        raise UsageError("planes is a run for each colour plane, so it goes for both sides or neither")
    return source, result


def _expressions(words: list[str], known: Vocabulary) -> tuple[str, ...]:
    for word in words:
        if (names := names_in(word)) is None:
            raise UsageError(f"{shown(word)} is not a number or a piece of arithmetic")
        for name in names:
            if name.partition(".")[0] not in known.numbers:
                raise UsageError(f"{shown(name)} is not a number; {suggest(name, sorted(known.numbers))}")
    return tuple(words)


def _sizes(words: list[str], known: Vocabulary) -> tuple[str, ...]:
    text = re.sub(r"(?<=\d)[x×](?=\d)", ",", ",".join(words))
    if not 1 <= len(sizes := split_outside(text, ",")) <= 3:
        raise UsageError("a launch has 1 to 3 dimensions")
    return _expressions(sizes, known)


def _buffer_name(name: str, known: Vocabulary) -> str:
    if name not in known.buffers:
        raise UsageError(f"{shown(name)} is not a buffer or an image; {suggest(name, sorted(known.buffers))}")
    return name


def _pass(kernel: str, words: list[str], known: Vocabulary) -> PassSetting:
    if kernel not in known.kernels:
        raise UsageError(f"no kernel is called {shown(kernel)}; {suggest(kernel, known.kernels)}")
    found = PassSetting(kernel)
    for key, _, value in (word.partition("=") for word in words):
        if not value:
            raise UsageError(f"its form is @pass {SETTINGS['pass']}")
        if key == "launch":
            found = replace(found, launch=_sizes([value], known))
        elif key == "group":
            found = replace(found, group=_sizes([value], known))
        elif key == "repeat":
            found = replace(found, repeat=_expressions([value], known)[0])
        elif key in known.kernels[kernel]:
            found = replace(found, bound=(*found.bound, (key, _expressions([value], known)[0])))
        else:
            raise UsageError(f"{kernel} has no argument {shown(key)}; {suggest(key, known.kernels[kernel])}")
    return found
