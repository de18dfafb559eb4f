"""The panel's controls for everything in the edit but its filters, and the tools' strips."""

from __future__ import annotations

from slimgui import imgui

from viewer.app.geometry import actions
from viewer.app.geometry.crop import Crop
from viewer.app.geometry.perspective import Perspective
from viewer.app.ui import theme
from viewer.app.ui.widgets import Ui
from viewer.base.values import as_colour
from viewer.editing import screen_edits
from viewer.editing.corners import flat_size
from viewer.editing.crop_box import ASPECTS
from viewer.editing.edit import CANVASES, EDGES, INTERPS

_BACKGROUNDS = ("default", "transparent", "black", "gray", "white")
_RESIZES = ("none", "25%", "50%", "75%", "200%", "400%")
_LIST_ONLY = imgui.ComboFlags.NO_PREVIEW | imgui.ComboFlags.POPUP_ALIGN_LEFT


def geometry(ui: Ui) -> None:
    edit, pane = ui.edit, ui.pane
    _angle(ui)
    ui.key_buttons({"90° left": "[", "90° right": "]", "Flip H": "h", "Flip V": "v"})
    tools = {"Straighten": "s", "Perspective": "ctrl+k", "Crop": "c"}
    ui.key_buttons(tools, on=[key for label, key in tools.items() if label.lower() == ui.tool_name])
    if edit.perspective and _cleared(ui, "Perspective", flat_size(edit.perspective)):
        ui.change(perspective=None, crop=None)
    if edit.crop and _cleared(ui, "Crop", edit.crop):
        ui.change(crop=None)
    ui.label("Canvas", "All of the picture, the source's size, or the largest box with no empty corner   (x)")
    ui.segments("canvas", {c: c for c in CANVASES}, edit.canvas, lambda c: actions.set_canvas(pane, c))
    ui.label("Interpolation", "How values between pixels are made   (n)")
    if interp := ui.combo("interp", INTERPS, edit.interp):
        ui.change(interp=interp)
    ui.label("Edge", "What lies beyond the picture's edge   (e)")
    if edge := ui.combo("edge", EDGES, edit.edge):
        ui.change(edge=edge)


def output(ui: Ui) -> None:
    edit = ui.edit
    ui.label("Background", "What fills the pixels that the picture does not cover")
    colour = as_colour(edit.background or "black", "background")
    is_changed, colour = imgui.color_edit4(
        "##colour", colour, imgui.ColorEditFlags.NO_INPUTS | imgui.ColorEditFlags.ALPHA_BAR
    )
    if is_changed:
        ui.change(background="#" + bytes(round(255 * min(max(level, 0), 1)) for level in colour).hex())
    imgui.same_line()
    imgui.set_next_item_width(-imgui.FLT_MIN)
    if background := ui.combo("background", _BACKGROUNDS, edit.background or "default"):
        ui.change(background=None if background == "default" else background)

    ui.label("Resize", "WxH or N%")
    imgui.set_next_item_width(-ui.row - ui.gap)
    typed = ui.field("resize", edit.resize or "", "WxH or N%")
    imgui.same_line()
    if (resize := ui.combo("resizes", _RESIZES, edit.resize or "none", _LIST_ONLY) or typed) is not None:
        ui.change(resize=None if resize.strip() in ("", "none") else resize)

    is_changed, linear = imgui.checkbox("Work in linear light", edit.linear)
    ui.tip("Filter and resample light itself, not the stored sRGB values   (l)")
    if is_changed:
        ui.change(linear=linear)
    ui.text(f"The result is {ui.pane.layout.output} pixels", theme.FAINT)


def crop_strip(ui: Ui) -> None:
    ui.tool_buttons("Apply")
    crop = ui.workspace.get(Crop)
    ui.key_button("Whole", "Delete")
    imgui.same_line(0, 2 * ui.margin)
    if ui.share(1) < ui.px(480):
        imgui.set_next_item_width(min(ui.px(110), ui.share(1)))
        if aspect := ui.combo("aspect", ASPECTS, crop.aspect):
            ui.later(crop.set_aspect, aspect)
        return
    for aspect in ASPECTS:
        if ui.button(f"{aspect}##aspect", is_on=aspect == crop.aspect):
            ui.later(crop.set_aspect, aspect)
        ui.tip(
            "The original shape, turned on its side   (o, O)"
            if aspect == "upright"
            else "The box's shape   (o, O)"
        )
        imgui.same_line()
    imgui.new_line()


def straighten_strip(ui: Ui) -> None:
    ui.tool_buttons("Done")
    ui.key_button("Auto", "u")
    imgui.same_line()
    ui.key_button("Trim the corners", "t", is_on=ui.edit.canvas == "inscribed")
    imgui.same_line(0, 2 * ui.margin)
    ui.text(f"{ui.pane.levelled_edit.rotate:.2f}°")
    imgui.same_line(0, 2 * ui.margin)
    ui.text("Drag a line along a horizon or an upright, or turn with a and d", theme.FAINT, ui.share(1))


def perspective_strip(ui: Ui) -> None:
    ui.tool_buttons("Apply")
    tool = ui.workspace.get(Perspective)
    ui.key_button("Whole", "Delete")
    imgui.same_line(0, 2 * ui.margin)
    ui.text(flat_size(tool.corners))
    imgui.same_line(0, 2 * ui.margin)
    if tool.refusal:
        ui.text(f"Not there: {tool.refusal.partition(';')[0]}", theme.WARNING, ui.share(1))
    else:
        ui.text("Drag each corner onto the page's, or use Tab and the arrows", theme.FAINT, ui.share(1))


def _cleared(ui: Ui, label: str, value: object) -> bool:
    """A row that shows a part of the edit. Returns whether its Clear button was pressed."""
    ui.label(label)
    ui.text(value)
    imgui.same_line(imgui.get_cursor_pos_x() + imgui.get_content_region_avail()[0] - ui.px(48))
    return ui.button(f"Clear##{label}", ui.px(48))


def _angle(ui: Ui) -> None:
    """The slider spans a quarter turn, for finer steps; the buttons below it reach the rest."""
    ui.label("Angle", "Counter-clockwise. Ctrl+click any slider to type a value   (a, d)")
    edit = ui.pane.levelled_edit
    middle_deg = ui.memory.held.get("angle", 90 * round(edit.rotate / 90))
    ui.key_button("-##angle", "D", ui.row)
    imgui.same_line()
    imgui.set_next_item_width(-ui.row - ui.gap)
    angle_deg = ui.slider("##angle", edit.rotate, (middle_deg - 45, middle_deg + 45), "%.2f°")
    if imgui.is_item_active():
        ui.memory.held["angle"] = middle_deg
    else:
        ui.memory.held.pop("angle", None)
    if angle_deg is not None:
        ui.apply(lambda: screen_edits.turned_to(edit, round(angle_deg, 2), ui.pane.source_size))
    imgui.same_line()
    ui.key_button("+##angle", "A", ui.row)
