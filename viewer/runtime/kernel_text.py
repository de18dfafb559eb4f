"""OpenCL source with its `#include`s written out.

Drivers cache a build by its text and split `-I` options at spaces, so they are never shown a path.
"""

from __future__ import annotations

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE, BOM_UTF32_BE, BOM_UTF32_LE
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from viewer.base import limits, resources
from viewer.base.errors import KernelError

_INCLUDE = re.compile(r'[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">]')
_LINE = re.compile(r'#line (\d+) "([^"]*)"')
_PRAGMA_ONCE = re.compile(r"^[ \t]*#[ \t]*pragma[ \t]+once\b", re.MULTILINE)
_COMMENT_OR_LITERAL = re.compile(
    r"""//(?:\\\n|[^\n])*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])'""", re.DOTALL
)
_DEEPEST_INCLUDE = 32
_MOST_INCLUDES = 1000
# Pages and word processors put these where a programmer sees a space or nothing.
_INVISIBLE = dict.fromkeys(map(ord, "\xa0\u2002\u2003\u2009\u202f\u3000\x1a"), " ") | dict.fromkeys(
    map(ord, "\u200b\u2060\ufeff\0"), ""
)
_BYTE_ORDER_MARKS = (((BOM_UTF32_LE, BOM_UTF32_BE), "utf-32"), ((BOM_UTF16_LE, BOM_UTF16_BE), "utf-16"))


@dataclass(frozen=True)
class SourceFile:
    path: Path
    label: str
    """What the compiler calls this file: its name, in characters that are safe in a `#line`."""
    text: str


@dataclass(frozen=True)
class KernelText:
    code: str
    """ASCII for the compiler: no comments, no includes, and each line under its own file and number."""
    files: tuple[SourceFile, ...]
    """The file itself, then all that it includes."""
    missing: tuple[Path, ...] = ()
    """Where the includes that were not found would be."""


def read_kernel_text(path: Path, preambles: Sequence[Path] = ()) -> KernelText:
    """The file at `path`, after the files `preambles`."""
    files: dict[Path, SourceFile] = {}
    missing: list[Path] = []
    total_bytes = includes = 0

    def expand(path: Path, parents: tuple[Path, ...]) -> str:
        nonlocal total_bytes, includes
        if path in parents:
            return ""
        if len(parents) > _DEEPEST_INCLUDE:
            raise KernelError(f"{path}: includes are nested past the limit of {_DEEPEST_INCLUDE}")
        if path not in files:
            files[path] = SourceFile(
                path, _label(path.name, [f.label for f in files.values()]), read_text(path)
            )
        file = files[path]
        total_bytes += len(file.text) + 1
        limits.KERNEL_BYTES.check(total_bytes, f"{path} with its includes")
        text, is_once = _PRAGMA_ONCE.subn("", without_comments(file.text))
        # Only the compiler knows whether an earlier include stood under a false #if, so it is given a guard.
        guard = f"CLVIEW_ONCE_{list(files).index(path)}"
        lines = [f"#ifndef {guard}", f"#define {guard}"] if is_once else []
        lines.append(f'#line 1 "{file.label}"')
        for number, line in enumerate(text.split("\n"), 1):
            if not (match := _INCLUDE.match(line)):
                lines.append(line)
            elif (includes := includes + 1) > _MOST_INCLUDES:
                raise KernelError(f"{path}: there are more includes than the limit of {_MOST_INCLUDES}")
            elif included := _find(match[1].replace("\\", "/"), [path, *reversed(parents)]):
                lines += [expand(included, (*parents, path)), f'#line {number + 1} "{file.label}"']
            else:
                # A missing include is no error under a false #if, which only the compiler can tell.
                missing.append(path.parent / match[1])
                lines.append(f"#error the included file {_label(match[1])} was not found")
        return "\n".join([*lines, "#endif"] if is_once else lines)

    own = expand(path := path.absolute(), ())
    code = "\n".join([*(expand(preamble.resolve(), (path,)) for preamble in preambles), own])
    return KernelText(code.encode("ascii", "replace").decode() + "\n", (*files.values(),), (*missing,))


def with_own_places(log: str, code: str) -> str:
    """A compiler's log, with each place as the `#line`s of `code` have it. NVIDIA's ignores them."""
    lines = code.split("\n")

    def own_place(place: re.Match[str]) -> str:
        for distance, line in enumerate(reversed(lines[: int(place[1]) - 1])):
            if directive := _LINE.match(line):
                return f"{directive[2]}:{int(directive[1]) + distance}:"
        return place[0]

    return re.sub(r"<kernel>:(\d+):", own_place, log)


def without_comments(text: str) -> str:
    """`text` with each comment blanked, so that lines and columns stay where they are."""
    return _COMMENT_OR_LITERAL.sub(lambda match: _blanked(match[0]) if match[0][0] == "/" else match[0], text)


def comment_lines(text: str) -> list[str]:
    """Every line of every comment, bare. An empty line stands between comments that do not touch."""
    lines: list[str] = []
    end = 0
    for match in _COMMENT_OR_LITERAL.finditer(text):
        if match[0][0] == "/":
            gap = text[end : match.start()]
            if gap.strip() or gap.count("\n") > 1:
                lines.append("")
            lines += [line.strip().lstrip("/*!").strip() for line in match[0].removesuffix("*/").split("\n")]
            end = match.end()
    return lines


def read_text(path: Path) -> str:
    """A kernel, or a file of numbers, in any encoding and with any line ending."""
    try:
        limits.KERNEL_BYTES.check(path.stat().st_size, str(path))
        if not path.is_file():
            raise KernelError(f"{path}: not a file")
        data = path.read_bytes()
    except OSError as error:
        raise KernelError(f"{path}: {error.strerror}") from error
    except ValueError as error:
        raise KernelError(f"{str(path)!r}: not a valid file name") from error
    # Code is ASCII, so without a byte-order mark UTF-8 serves for every encoding: only comments can suffer.
    encoding = next((name for marks, name in _BYTE_ORDER_MARKS if data.startswith(marks)), "utf-8")
    text = re.sub(r"\r\n?", "\n", data.decode(encoding, "replace").translate(_INVISIBLE))
    # In Shift JIS, GBK and Big5 a character's second byte can be a backslash, which would join two lines.
    return text.replace("\ufffd\\\n", "\ufffd\n")


def _blanked(comment: str) -> str:
    """A backslash that joins two lines stays."""
    return re.sub(r"(?!\\\n)[^\n]", " ", comment) if "\n" in comment else " " * len(comment)


def _find(name: str, includers: Sequence[Path]) -> Path | None:
    for folder in (*(path.parent for path in includers), resources.KERNELS):
        try:
            if (folder / name).is_file():
                return (folder / name).resolve()
        except OSError:
            continue
    return None


def _label(name: str, taken: Sequence[str] = ()) -> str:
    label = re.sub(r"[^A-Za-z0-9_.-]", "_", name)
    return f"{len(taken)}_{label}" if label in taken else label
