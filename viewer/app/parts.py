"""The parts beyond the keyboard and files. The first has the first say on each event, and draws on top."""

from __future__ import annotations

from collections.abc import Iterator

from viewer.app.controls import Controls
from viewer.app.journal import Journal
from viewer.app.live_kernels.part import KernelBench
from viewer.app.tools.pointer import Pointer
from viewer.app.workspace import Part


def extra_parts(controls: Controls, bare: bool, is_scripted: bool) -> Iterator[Part]:
    if not bare:
        from viewer.app.ui.interface import Interface

        yield Interface(controls, is_scripted=is_scripted)
    yield KernelBench(controls, is_scripted)
    if not is_scripted:
        yield Journal(controls.workspace)  # After the bench, to record a dropped kernel before it runs.
    yield Pointer(controls)
