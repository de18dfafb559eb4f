"""OpenCL source with its `#include`s written out.

Drivers cache a build by its text and split `-I` options at spaces, so they are never shown a path.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from viewer.model import limits, resources
from viewer.model.errors import KernelError

_INCLUDE = re.compile(r'[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">]')
_PRAGMA_ONCE = re.compile(r"^[ \t]*#[ \t]*pragma[ \t]+once\b", re.MULTILINE)
_COMMENT_OR_LITERAL = re.compile(
    r"""//(?:\\\n|[^\n])*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL
)
_DEEPEST_INCLUDE = 32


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


def read_kernel_text(path: Path) -> KernelText:
    files: dict[Path, SourceFile] = {}
    total_bytes = 0

    def expand(path: Path, parents: tuple[Path, ...]) -> str:
        nonlocal total_bytes
        if path in parents or (path in files and _PRAGMA_ONCE.search(files[path].text)):
            return ""
        if len(parents) > _DEEPEST_INCLUDE:
            raise KernelError(f"{path}: includes are nested past the limit of {_DEEPEST_INCLUDE}")
        if path not in files:
            files[path] = SourceFile(path, _label(path, [f.label for f in files.values()]), _read(path))
        file = files[path]
        total_bytes += len(file.text) + 1
        limits.KERNEL_BYTES.check(total_bytes, f"{path} with its includes")
        lines = [f'#line 1 "{file.label}"']
        for number, line in enumerate(_PRAGMA_ONCE.sub("", without_comments(file.text)).split("\n"), 1):
            match = _INCLUDE.match(line)
            # An include that is not found stays, for the compiler to report if it is not under an #if 0.
            if match and (included := _find(match[1], path.parent)):
                lines += [expand(included, (*parents, path)), f'#line {number + 1} "{file.label}"']
            else:
                lines.append(line)
        return "\n".join(lines)

    code = expand(path.absolute(), ())
    return KernelText(code.encode("ascii", "replace").decode().replace("\0", " ") + "\n", (*files.values(),))


def without_comments(text: str) -> str:
    """`text` with each comment blanked, so that lines and columns stay where they are."""
    return _COMMENT_OR_LITERAL.sub(lambda m: re.sub(r"[^\n]", " ", m[0]) if m[0][0] == "/" else m[0], text)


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


def _read(path: Path) -> str:
    try:
        limits.KERNEL_BYTES.check(path.stat().st_size, str(path))
        if not path.is_file():
            raise KernelError(f"{path}: not a kernel file")
        data = path.read_bytes()
    except OSError as error:
        raise KernelError(f"{path}: {error.strerror}") from error
    except ValueError as error:
        raise KernelError(f"{str(path)!r}: not a valid file name") from error
    # Any encoding that extends ASCII will do, since other characters stand only in comments.
    encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    return re.sub(r"\r\n?", "\n", data.decode(encoding, "replace")).replace("\xa0", " ")


def _find(name: str, folder: Path) -> Path | None:
    for candidate in (folder / name, resources.KERNELS / name):
        try:
            if candidate.is_file():
                return candidate.resolve()
        except OSError:
            continue
    return None


def _label(path: Path, taken: list[str]) -> str:
    label = re.sub(r"[^A-Za-z0-9_.-]", "_", path.name)
    return f"{len(taken)}_{label}" if label in taken else label
