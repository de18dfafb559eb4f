"""The live kernels' button and sign."""

from __future__ import annotations

from collections.abc import Iterator

from viewer.app.live_kernels.live_kernels import LiveKernels
from viewer.app.ui.widgets import Ui


def button(ui: Ui) -> None:
    ui.key_button("Kernel faults", "k", ui.share(1), is_on=ui.workspace.get(LiveKernels).shows_faults)


def signs(ui: Ui) -> Iterator[str]:
    if ui.workspace.get(LiveKernels).shows_faults:
        yield "Marking kernel faults"
