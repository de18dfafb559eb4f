"""The cards that name the picture's camera and colour space, and the device and its timings."""

from __future__ import annotations

from slimgui import imgui

from viewer.app.ui.widgets import Ui

_WIDTH_PT = 340


def timings(ui: Ui) -> None:
    if not ui.shown.timings:
        return
    bridge, renderer, viewport = ui.workspace.bridge, ui.pane.renderer, ui.regions.viewport
    with ui.card("timings", (viewport.right - ui.margin, viewport.bottom - ui.margin), _WIDTH_PT, (1, 1)):
        ui.fact("Device", bridge.device.name)
        how = "Shared with OpenGL" if bridge.backend == "shared" else "Copied to OpenGL"
        ui.fact("Frames", f"{how}: {bridge.reason}")
        imgui.separator()
        filters = renderer.pyramid.watches.items() if renderer.pyramid else ()
        for name, watch in [
            *((stage.step.label, watch) for stage, watch in filters),
            *renderer.watches.items(),
        ]:
            if watch.is_used:
                ui.fact(name, f"{watch.elapsed_ms:.2f} ms on the device")
        if frames_ms := ui.workspace.statistics.frame_ms:
            ui.fact("Last frame", f"{frames_ms[-1]:.2f} ms from input to drawing")
