"""An edit as a `clview render` command, for pasting into a shell."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from viewer.base.values import number_text
from viewer.editing.edit import EDIT_KEYS, Edit


def edit_arguments(edit: Edit) -> list[str]:
    """The options that differ from the defaults. A filter that is switched off is left out."""
    arguments = [word for step in edit.active_filters for word in ("--filter", str(step))]
    for key in EDIT_KEYS:
        value, flag = edit.option(key), f"--{key.replace('_', '-')}"
        if key == "filters" or value == getattr(Edit, key):
            continue
        if key == "perspective":
            value = ",".join(map(number_text, value))
        text = number_text(value) if isinstance(value, float) else str(value)
        if value is True:
            arguments.append(flag)
        else:
            arguments += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return arguments


def render_command(source: Path | None, output: Path, edit: Edit, reading: Sequence[str] = ()) -> str:
    """The command, quoted for a POSIX shell or Windows' PowerShell. `reading` is options like `--frame`."""
    words = [
        *([str(source.absolute())] if source else [] if "--new" in reading else ["-"]),
        "-o",
        str(output.absolute()),
        *reading,
        *edit_arguments(edit),
    ]
    return " ".join(["clview", "render", *map(_quote_powershell if os.name == "nt" else _quote_posix, words)])


def _quote_posix(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    # Printed as they are, control characters would act on the terminal.
    escaped = (chr(b) if 32 <= b < 127 and b not in b"'\\" else f"\\x{b:02x}" for b in os.fsencode(word))
    return f"$'{''.join(escaped)}'"


def _quote_powershell(word: str) -> str:
    if re.fullmatch(r"-{0,2}[A-Za-z][A-Za-z0-9]*", word):
        return word
    return "'" + re.sub("(['‘’‚‛])", r"\1\1", word) + "'"
