"""Turns a compiler's log into the user's own file, line and text."""

from __future__ import annotations

import re

from viewer.compute.programs import BuildError
from viewer.model.errors import KernelError
from viewer.model.kernel_text import KernelText


def explain_build_error(error: BuildError, text: KernelText) -> KernelError:
    for line in error.log.splitlines():
        for file in text.files:
            place = re.search(rf"(?<![\w.-]){re.escape(file.label)}:(\d+):\d+[^:]*:(?: error:)?(.*)", line)
            if place and "error" in line:
                quoted = file.text.split("\n")[int(place[1]) - 1 :][:1]
                return KernelError(
                    "\n    ".join([f"{file.path}:{place[1]}: {place[2].strip()}", *map(str.strip, quoted)])
                )
    return KernelError(f"{text.files[0].path}: {error}")
