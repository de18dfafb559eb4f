"""Changes to the view, and their keys."""

from __future__ import annotations

from dataclasses import replace

from viewer.app.input.binding import Binding, arrows
from viewer.app.pane.pane import Pane
from viewer.editing.view import Channel, View, panned, zoomed

MOST_STOPS = 16.0


def zoom_by(pane: Pane, factor: float) -> None:
    placement = pane.placement
    zoom = placement.zoom * factor
    # Steps that add up to a whole zoom must land on that zoom, for even pixels.
    zoom = round(zoom) if abs(zoom - round(zoom)) < 1e-9 * zoom else zoom
    # Actual size is worth stopping at on the way past.
    pane.view = zoomed(placement, 1.0 if (placement.zoom - 1) * (zoom - 1) < 0 else zoom)


def zoom_to_fit(pane: Pane) -> None:
    pane.view = View()


def zoom_to_actual_size(pane: Pane) -> None:
    pane.view = View(1.0, pane.view.pan if pane.view.zoom else (0.0, 0.0))


def pan(pane: Pane, dx: int, dy: int, *, by_pixel: bool = False) -> None:
    """Look further that way, by a tenth of the viewport or by one of the picture's pixels."""
    placement = pane.placement
    step_px = placement.zoom if by_pixel else min(placement.viewport) / 10
    pane.view = panned(pane.view, placement, (-dx * step_px, -dy * step_px))


def expose(pane: Pane, by_stops: float) -> None:
    stops = min(max(pane.look.exposure_stops + by_stops, -MOST_STOPS), MOST_STOPS)
    pane.look = replace(pane.look, exposure_stops=stops)


def toggle_channel(pane: Pane, channel: Channel) -> None:
    pane.look = replace(pane.look, channel=None if pane.look.channel == channel else channel)


BINDINGS = [
    Binding("+ =", "zoom in", lambda w: zoom_by(w.pane, 2**0.5), repeats=True),
    Binding("-", "zoom out", lambda w: zoom_by(w.pane, 2**-0.5), repeats=True),
    Binding("0", "fit the window", lambda w: zoom_to_fit(w.pane)),
    Binding("1", "actual pixels", lambda w: zoom_to_actual_size(w.pane)),
    arrows("shift+", "pan", lambda w, *way: pan(w.pane, *way)),
    arrows("ctrl+", "pan one pixel", lambda w, *way: pan(w.pane, *way, by_pixel=True)),
    Binding(")", "show brighter", lambda w: expose(w.pane, 0.5), repeats=True),
    Binding("(", "show darker", lambda w: expose(w.pane, -0.5), repeats=True),
    Binding("R", "red alone", lambda w: toggle_channel(w.pane, "R")),
    Binding("G", "green alone", lambda w: toggle_channel(w.pane, "G")),
    Binding("B", "blue alone", lambda w: toggle_channel(w.pane, "B")),
    Binding("T", "alpha alone", lambda w: toggle_channel(w.pane, "A")),
]
