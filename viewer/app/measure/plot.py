"""Curves of values against a position: a line's profile, or a figure for each frame."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import numpy as np
import numpy.typing as npt
from slimgui import imgui

from viewer.app.ui import theme
from viewer.app.ui.widgets import Ui
from viewer.base.geometry import Rect
from viewer.base.values import Colour

Values = npt.NDArray[np.float32]
"""`(positions, curves)`."""

_RED, _GREEN, _BLUE = theme.CHANNELS
_COLOURS = {"R": _RED, "G": _GREEN, "B": _BLUE, "U": _BLUE, "V": _RED, "A": theme.FAINT}


def colour_of(channel: str) -> Colour:
    return _COLOURS.get(channel, theme.TEXT)


def value_ends(values: Values) -> tuple[float, float]:
    """The lowest and the highest finite value."""
    finite = values[np.isfinite(values)]
    return (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)


def curves(
    ui: Ui,
    rect: Rect,
    values: Values,
    count: int,
    ends: tuple[float, float],
    colours: Sequence[Colour],
    keep: Literal["lowest", "extremes"] = "extremes",
) -> None:
    """Draws `values` as the first of `count` positions. NaN leaves a gap, and infinity lies on the edge.

    Where positions share a pixel, the pixel shows what `keep` names, so that no spike is lost.
    """
    canvas = imgui.get_window_draw_list()
    canvas.add_rect_filled(rect[:2], (rect.right, rect.bottom), theme.packed(theme.BLACK, 0.45))
    if not len(values):
        return
    xs = _x_of(rect, np.arange(len(values)), count)
    if count > rect.width:
        starts = np.flatnonzero(np.diff(xs.astype(int), prepend=-1))
        kept = [np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)][
            : 1 + (keep == "extremes")
        ]
        xs, values = xs[starts].repeat(len(kept)), np.stack(kept, 1).reshape(-1, values.shape[1])
    low, high = ends if ends[0] < ends[1] else (ends[0] - 1, ends[1] + 1)
    shares = np.clip((values.astype(np.float64) - low) / (high - low), -0.04, 1.04)
    heights = rect.bottom - (0.06 + 0.88 * shares) * rect.height
    # The first channel, which is usually luma, is drawn last and so on top.
    for ys, tone in zip(heights.T[::-1], colours[::-1], strict=True):
        points, colour = np.stack([xs, ys], 1).astype(np.float32), theme.packed(tone, 0.9)
        edges = np.flatnonzero(np.diff(~np.isnan(ys), prepend=False, append=False))
        for start, stop in edges.reshape(-1, 2):
            if stop - start > 1:
                canvas.add_polyline(points[start:stop], colour, imgui.DrawFlags.NONE, ui.scale)
            else:
                canvas.add_circle_filled((float(xs[start]), float(ys[start])), ui.scale, colour)


def mark(ui: Ui, rect: Rect, index: int, count: int) -> None:
    """An upright line at one position."""
    x = float(_x_of(rect, np.array(index), count))
    imgui.get_window_draw_list().add_line(
        (x, rect.y), (x, rect.bottom), theme.packed(theme.WARNING), ui.scale
    )


def index_at(rect: Rect, x: float, count: int) -> int:
    """The position that is drawn at `x`."""
    return min(max(int((x - rect.x) / rect.width * count), 0), count - 1)


def _x_of(rect: Rect, indices: npt.NDArray[np.int_], count: int) -> npt.NDArray[np.float64]:
    return rect.x + (indices + 0.5) * (rect.width / count)
