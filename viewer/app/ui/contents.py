"""The tables of what the interface shows. Each row is a function of a feature's own folder."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from viewer.app.browsing import filmstrip
from viewer.app.compare import graph_strip
from viewer.app.compare import section as compare
from viewer.app.details import cards as details
from viewer.app.files import progress
from viewer.app.filtering.actions import has_users_kernel
from viewer.app.filtering.stack import filter_stack
from viewer.app.geometry import overlays as geometry_overlays
from viewer.app.geometry import sections as geometry
from viewer.app.live_kernels import interface as live_kernels
from viewer.app.measure import information
from viewer.app.measure import interface as measure
from viewer.app.playback import interface as playback
from viewer.app.reading import section as reading
from viewer.app.reading.actions import raw_format
from viewer.app.stacks import section as stacks
from viewer.app.stacks.stacks import layers_of
from viewer.app.tone import adjusting
from viewer.app.tone import interface as tone
from viewer.app.ui import output
from viewer.app.ui.widgets import Ui
from viewer.app.viewing import colour_map
from viewer.app.viewing import section as viewing
from viewer.app.workspace import Workspace

Draw = Callable[[Ui], None]


class Section(NamedTuple):
    title: str
    rows: list[Draw]
    is_open: bool = True
    is_shown: Callable[[Workspace], object] = lambda _: True


class Strip(NamedTuple):
    draw: Draw
    is_shown: Callable[[Workspace], object]
    height_pt: int = 34


def _with_tool(name: str) -> Callable[[Workspace], object]:
    return lambda w: w.pane.tool and w.pane.tool.name == name


SECTIONS = [
    Section("Layer", [stacks.layer], is_shown=layers_of),
    Section("Stack", [stacks.section], is_shown=stacks.has_stack),
    Section("Raw", [reading.raw], is_shown=raw_format),
    Section("Geometry", [geometry.geometry]),
    Section("Adjust", [tone.section], is_shown=lambda _: adjusting.is_available()),
    Section("Filters", [filter_stack]),
    Section("Kernel", [live_kernels.section], is_shown=lambda w: has_users_kernel(w.pane)),
    Section("Output", [geometry.output, output.conversion], is_open=False),
    Section("YUV", [playback.yuv, reading.fields], is_shown=playback.has_yuv),
    Section(
        "View",
        [viewing.view, colour_map.range_rows, colour_map.map_row, information.button],
        is_open=False,
    ),
    Section("Compare and measure", [compare.section, measure.button], is_open=False),
]
"""The panel, from the top."""

STRIPS = [
    Strip(geometry.crop_strip, _with_tool("crop")),
    Strip(geometry.perspective_strip, _with_tool("perspective")),
    Strip(geometry.straighten_strip, _with_tool("straighten")),
    Strip(measure.strip, _with_tool("measure"), measure.HEIGHT_PT),
    Strip(graph_strip.strip, graph_strip.is_shown, graph_strip.HEIGHT_PT),
    Strip(playback.transport, playback.has_transport),
    Strip(live_kernels.transport, live_kernels.has_clock),
    Strip(filmstrip.strip, filmstrip.is_shown, filmstrip.HEIGHT_PT),
]
"""The bars under the picture, from the top."""

OVERLAYS: list[Draw] = [
    colour_map.colour_bar,
    compare.overlay,
    geometry_overlays.overlay,
    measure.overlay,
    live_kernels.overlay,
    information.overlay,
    tone.overlay,
    details.picture,
    details.timings,
    progress.overlay,
]
"""Drawn on the picture, if there is one. The last is on top."""

SIGNS: list[Callable[[Ui], Iterable[str]]] = [
    stacks.signs,
    compare.signs,
    viewing.signs,
    tone.signs,
    colour_map.signs,
    live_kernels.signs,
    filmstrip.signs,
]
"""The ways in which the screen differs from what would be saved, named at the picture's top right."""
