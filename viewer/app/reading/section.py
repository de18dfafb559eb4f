"""The panel's controls for a raw file's format, and for interlaced video."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from slimgui import imgui

from viewer.app.reading import actions
from viewer.app.ui import theme
from viewer.app.ui.widgets import Ui
from viewer.base.geometry import Size
from viewer.media.video.raw_fits import likely_fits
from viewer.media.video.raw_format import RawFormat
from viewer.picture.yuv import BAYER_PATTERNS, LAYOUT_NAMES, Mosaic, find_layout

_MOST_SIDE = 32768
_BAYER_DEPTHS = ("8", "10", "10P", "12", "12P", "14", "16")
_LAYOUTS = (
    *(name for name in LAYOUT_NAMES if name[:4] not in BAYER_PATTERNS),
    *(pattern + depth for depth in _BAYER_DEPTHS for pattern in BAYER_PATTERNS),
)


def raw(ui: Ui) -> None:
    if not (format := actions.raw_format(ui.workspace)):
        return
    change, choose = (partial(ui.later, each, ui.workspace) for each in (actions.change_raw, actions.set_raw))
    if (width := _side(ui, "Width", format.size.width)) is not None:
        change(replace(format, size=Size(width, format.size.height)))
    if (height := _side(ui, "Height", format.size.height)) is not None:
        change(replace(format, size=Size(format.size.width, height)))
    ui.label("Layout", "YUV, grey, or a Bayer mosaic and its bits; P is MIPI's packing")
    if layout := find_layout(ui.combo("layout", _LAYOUTS, format.layout.name) or ""):
        if layout.mosaic and (old := format.layout.mosaic):
            black = old.black << layout.bits >> format.layout.bits
            layout = replace(layout, mosaic=old._replace(pattern=layout.mosaic.pattern, black=black))
        change(replace(format, layout=layout, is_full_range=False))
    if format.layout.mosaic and (mosaic := _mosaic(ui, format.layout.mosaic, format.layout.bits)):
        change(replace(format, layout=replace(format.layout, mosaic=mosaic)))
    ui.label("--raw", "As on the command line. Strides and padding: 1920x1080:NV12:2048:rows=1088")
    if (typed := ui.field("raw", str(format))) is not None:
        choose(typed)
    _fit(ui, format)


def fields(ui: Ui) -> None:
    """A row of the YUV section, for video that is interlaced or has no tag to say."""
    document = ui.pane.document
    clip = document and document.path and document.opened and document.opened.clip
    if not (document and clip and clip.can_seek and document.frame and (content := document.frame.yuv)):
        return
    if content.first_field or (clip.raw_format and not content.layout.mosaic):
        ui.label("Fields", "An export keeps both fields, unless it is given --deinterlace")
        options, choose = (
            {"as stored": False, "deinterlaced": True},
            partial(actions.set_deinterlace, ui.workspace),
        )
        ui.segments("fields", options, content.previous is not None, choose)


def _side(ui: Ui, name: str, length: int) -> int | None:
    """A side that has just been dragged, typed or stepped."""
    ui.label(name, "Drag, or double-click to type. A picture that slants has the wrong width or stride")
    imgui.set_next_item_width(-2 * (ui.row + ui.gap))
    _, new = imgui.drag_int(f"##{name}", length, 0.25, 1, _MOST_SIDE)
    for label, step in (("-", -1), ("+", 1)):
        imgui.same_line()
        new += step * ui.button(f"{label}##{name}", ui.row)
    return min(max(new, 1), _MOST_SIDE) if new != length else None


def _mosaic(ui: Ui, mosaic: Mosaic, bits: int) -> Mosaic | None:
    """The mosaic with a black level or a gain that has just been changed."""
    changed, most_black = None, 1 << bits - 2
    ui.label("Black", "The code of no light")
    if (black := ui.slider("##black", mosaic.black, (0, most_black), "%d", default=0)) is not None:
        changed = mosaic._replace(black=int(black))
    for index, name in enumerate(("Red", "Green", "Blue")):
        ui.label(f"{name} gain")
        flags = imgui.SliderFlags.LOGARITHMIC
        if (
            gain := ui.slider(f"##{name} gain", mosaic.gains[index], (0.25, 8), "%.2f", flags, 1.0)
        ) is not None:
            changed = mosaic._replace(
                gains=(*mosaic.gains[:index], round(gain, 2), *mosaic.gains[index + 1 :])
            )
    return changed


def _fit(ui: Ui, format: RawFormat) -> None:
    """How the frames fill the file, and a list of formats that fill it exactly."""
    length = actions.file_bytes(ui.workspace)
    count, rest = divmod(length, format.frame_bytes)
    ui.label("Fits", "Formats of which the file is a whole number of frames")
    fits = [str(each) for each in likely_fits(length, replace(format, count=None))]
    if chosen := ui.combo("fits", fits, f"{count:,} frame{'s' * (count != 1)}"):
        ui.later(actions.set_raw, ui.workspace, chosen)
    if rest:
        ui.text(f"{rest:,} bytes are left over", theme.WARNING)
