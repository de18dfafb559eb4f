"""The cards that name the picture's camera and colour space, and the device and its timings."""

from __future__ import annotations

from slimgui import imgui

from viewer.app.ui.widgets import Ui

_WIDTH_PT = 340


def picture(ui: Ui) -> None:
    """Under the card of pixel values, for as long as that is up."""
    document, above = ui.pane.document, ui.windows.get("information")
    if not (document and above):
        return
    from viewer.media.metadata.summary import summary

    with ui.card("picture", (above.x, above.bottom + ui.gap), round(above.width / ui.scale)):
        for label, text in summary(document.metadata).items():
            ui.fact(label, text)
        ui.fact("Colour", document.source.colour_space.describe())
        if (presented := ui.pane.renderer.presented) and ui.edit.colour_space:
            ui.fact("Saved as", presented.colour_space.name)
        if ui.pane.look.monitor.is_tagged:
            ui.fact("Monitor", ui.pane.look.monitor.describe())
        if (aspect := document.metadata.pixel_aspect) != 1:
            ui.fact("Pixels", f"{aspect:.3g} times as wide as they are high")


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
