"""The parts beyond the keyboard and files. The first has the first say on each event, and draws on top."""

from __future__ import annotations

from collections.abc import Iterator

from viewer.app.controls import Controls
from viewer.app.workspace import Part


def extra_parts(controls: Controls, bare: bool, is_scripted: bool) -> Iterator[Part]:
    yield from ()
