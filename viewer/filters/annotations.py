"""What a kernel file's comments and a filter's values say, before the file's code is understood."""

from __future__ import annotations

import difflib
import functools
import itertools
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from viewer.base.errors import UsageError
from viewer.filters.settings import REPEATABLE, SETTINGS, parse_defines
from viewer.runtime.kernel_text import KernelText, comment_lines, read_kernel_text

Notes = tuple[tuple[str, str], ...]
"""Each `@TAG TEXT`, as its tag and text."""


class Setting(NamedTuple):
    key: str
    text: str
    is_given: bool
    """It is among the filter's values. Otherwise it stands in a comment."""


@functools.lru_cache(64)
def read_comments(text: str) -> tuple[str, Notes]:
    """A file's help, which is its first paragraph of comment, and its annotations."""
    comments = comment_lines(text)
    opening = itertools.dropwhile(lambda line: not line, comments)
    summary = " ".join(itertools.takewhile(lambda line: line and line[0] != "@", opening))
    matches = (re.match(r"@(\w+)(.*)", line) for line in comments)
    return summary, tuple(_note(match[1], match[2]) for match in matches if match)


def _note(tag: str, text: str) -> tuple[str, str]:
    """A setting may be in any letter case, and have a comment of its own after it."""
    if tag.lower() in SETTINGS:
        return tag.lower(), re.split(r"\s(?://|/\*)", text)[0].strip()
    return tag, text.strip()


@functools.lru_cache(32)
def doubts_about_comments(text: KernelText, notes: Notes) -> tuple[str, ...]:
    """Warnings of settings that would otherwise be lost, or be obeyed, with no word."""
    doubts, said = [], dict(notes)
    for tag, words in notes:
        near = difflib.get_close_matches(tag.lower(), SETTINGS, 1, 0.8) if tag not in SETTINGS else []
        if near and not tag.endswith(near[0]):  # Doxygen has @ingroup.
            doubts.append(f"has the comment '@{tag}', which is ignored: did you mean '@{near[0]}'?")
        elif (
            tag in SETTINGS
            and tag not in (*REPEATABLE, "include")
            and words != said[tag]
            and "/" not in words
        ):
            doubts.append(f"has '@{tag} {words}', which is ignored: a later '@{tag} {said[tag]}' wins")
    for file in text.files[1:]:
        for tag in {tag for tag, _ in read_comments(file.text)[1]} & SETTINGS.keys() - {"source"}:
            doubts.append(
                f"includes a '@{tag}' in {file.path.name}, which is ignored: move it to the kernel's file"
            )
    conditions: list[str] = []
    for line in text.files[0].text.split("\n"):
        if directive := re.match(r"\s*#\s*(if\w*|endif)", line):
            conditions = conditions[:-1] if directive[1] == "endif" else [*conditions, directive[1]]
        elif (
            set(conditions) - {"ifndef"}
            and (match := re.search(r"@(\w+)", line))
            and match[1].lower() in SETTINGS
        ):
            doubts.append(f"has a '@{match[1]}' under an #if; a setting holds whichever way the #if goes")
    return tuple(doubts)


def settings_in(notes: Notes, given: Mapping[str, object]) -> tuple[Setting, ...]:
    """Those of the comments, then those that are given, which so win. Given passes replace the file's."""

    def found() -> Iterator[Setting]:
        for tag, text in notes:
            is_citation = tag == "source" and "/" in text
            if tag in SETTINGS and not is_citation and not (tag == "pass" and "@pass" in given):
                yield Setting(tag, text.removeprefix("=").strip(), False)
        for key, value in given.items():
            if key.startswith("@"):
                texts = str(value).split(";") if key[1:] in REPEATABLE else [str(value)]
                yield from (Setting(key[1:], text.strip(), True) for text in texts if text.strip())

    return tuple(found())


def apply_setting(setting: Setting, apply: Callable[[], None], doubts: list[str]) -> None:
    """A comment that is no valid setting may be prose from before settings existed, so it only warns."""
    try:
        apply()
    except UsageError as error:
        subject = f"@{setting.key} {setting.text[:60]}".strip()
        if setting.is_given:
            raise UsageError(f"{subject}: {error}") from error
        doubts.append(f"has the comment '{subject}', which is ignored: {error}")


def with_preamble(text: KernelText, settings: tuple[Setting, ...]) -> tuple[KernelText, tuple[str, ...]]:
    """`text` after its `@define`s and `@include`s, and the doubts about them."""
    defines: dict[str, str] = {}
    preambles: list[Path] = []
    missing: list[Path] = []
    doubts: list[str] = []

    def add(setting: Setting) -> None:
        if setting.key == "include":
            path = text.files[0].path.parent / setting.text.strip('"<>')
            (preambles if _is_file(path) else missing).append(path)
            if path in missing:
                raise UsageError("there is no such file")
        elif setting.key == "define":
            own = rf"#\s*define\s+{re.escape(setting.text.partition(' ')[0])}\b"
            if not setting.is_given and "=" not in setting.text and re.search(own, text.code):
                return  # HeaderDoc describes a macro so.
            if not (setting.is_given or "=" in setting.text or setting.text.isupper()):
                raise UsageError(f"its form is @define {SETTINGS['define']}")
            defines.update(parse_defines(setting.text))

    for setting in settings:
        apply_setting(setting, functools.partial(add, setting), doubts)
    if preambles:
        text = read_kernel_text(text.files[0].path, preambles)
    code = text.code
    for macro in defines:
        name = macro.partition("(")[0]
        if not re.search(
            rf"\b{name}\b",
            " ".join([code, *defines.values(), *(s.text for s in settings if s.key != "define")]),
        ):
            doubts.append(f"does not use the macro {name}")
        # The file's own definition would win over the compiler's -D, and leave the setting with no effect.
        own = re.compile(rf"^[ \t]*#[ \t]*define[ \t]+{name}\b(?:\\\n|.)*", re.MULTILINE)
        code = own.sub(lambda match: "\n" * match[0].count("\n"), code)
    lines = "".join(f"#define {macro} {value}\n" for macro, value in defines.items())
    return replace(text, code=lines + code, missing=(*text.missing, *missing)), tuple(doubts)


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False
