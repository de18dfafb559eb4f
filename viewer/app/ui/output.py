"""The panel's controls for the result's largest size, depth and colour space."""

from __future__ import annotations

from pathlib import Path

from slimgui import imgui

from viewer.app.files.choosing import ask_for_file
from viewer.app.ui.widgets import Ui
from viewer.editing.edit import COLOUR_SPACES, Depth

_FITS = ("none", "1024", "1920x1080", "2048", "3840x2160")
_DEPTHS: dict[str, Depth | None] = {"same": None, "8": 8, "16": 16, "float": "float"}
_PROFILE = "an ICC profile..."


def conversion(ui: Ui) -> None:
    edit, pane = ui.edit, ui.pane
    ui.label("Fit in", "Shrinks the result to fit, keeping its shape: a longer side, or WxH")
    imgui.set_next_item_width(-ui.row - ui.gap)
    typed = ui.field("fit", edit.fit or "", "N or WxH")
    imgui.same_line()
    flags = imgui.ComboFlags.NO_PREVIEW | imgui.ComboFlags.POPUP_ALIGN_LEFT
    if (fit := ui.combo("fits", _FITS, edit.fit or "none", flags) or typed) is not None:
        ui.change(fit=None if fit.strip() in ("", "none") else fit)

    ui.label("Depth", "The bits in each of the result's samples")
    ui.segments("depth", _DEPTHS, edit.depth, lambda depth: ui.change(depth=depth))

    ui.label("Colour space", "The result is converted to this space, and tagged with it")
    space = ui.combo(
        "colour space", ("same", *COLOUR_SPACES, _PROFILE), Path(edit.colour_space or "same").name
    )
    if space == _PROFILE:

        def choose(path: Path) -> None:
            pane.apply(pane.edit.replace(colour_space=path))

        ui.later(ask_for_file, ui.workspace, "Choose an ICC profile", choose, (".icc", ".icm"))
    elif space:
        ui.change(colour_space=None if space == "same" else space)
