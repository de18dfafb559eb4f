"""Colours and spacing."""

from __future__ import annotations

from slimgui import imgui

from viewer.base.values import Colour


def _colour(rgb: int, alpha: float = 1.0) -> Colour:
    return (rgb >> 16) / 255, (rgb >> 8 & 255) / 255, (rgb & 255) / 255, alpha


def packed(colour: Colour, alpha: float | None = None) -> int:
    """A colour as ImGui's draw lists take it."""
    return imgui.color_convert_float4_to_u32((*colour[:3], colour[3] if alpha is None else alpha))


# The greys are neutral, so that they do not bias the eye that judges a picture's colour.
PANEL = _colour(0x212121)
CARD = _colour(0x292929)
FIELD = _colour(0x161616)
FIELD_LIT = _colour(0x303030)
LINE = _colour(0x383838)
TEXT = _colour(0xE6E6E6)
FAINT = _colour(0xA0A0A0)
ACCENT = _colour(0x78B4FF)
CHOSEN = _colour(0x30609F)
GOOD = _colour(0x6CCB85)
WARNING = _colour(0xF2C166)
ERROR = _colour(0xFF9087)
CLEAR = _colour(0, 0)
WHITE = _colour(0xFFFFFF)
BLACK = _colour(0x000000)
CHANNELS = _colour(0xFF6B63), _colour(0x62D67A), _colour(0x62A0FF)

ROW_PT = 22
GAP_PT = 4
MARGIN_PT = 10

_COLOURS = {
    TEXT: "TEXT CHECK_MARK INPUT_TEXT_CURSOR",
    FAINT: "TEXT_DISABLED",
    CARD: "WINDOW_BG POPUP_BG",
    LINE: "BORDER SEPARATOR SCROLLBAR_GRAB",
    CHOSEN: "BUTTON_ACTIVE HEADER_ACTIVE CHECKBOX_SELECTED_BG TEXT_SELECTED_BG",
    ACCENT: "NAV_CURSOR",
    FIELD: "FRAME_BG",
    FIELD_LIT: "FRAME_BG_HOVERED FRAME_BG_ACTIVE HEADER",
    _colour(0x353535): "BUTTON",
    _colour(0x484848): "BUTTON_HOVERED HEADER_HOVERED SCROLLBAR_GRAB_HOVERED SCROLLBAR_GRAB_ACTIVE",
    CLEAR: "SCROLLBAR_BG MODAL_WINDOW_DIM_BG SLIDER_GRAB SLIDER_GRAB_ACTIVE",
}


def apply(scale: float, font_px: float) -> None:
    """Style the current ImGui context."""
    style = imgui.get_style()
    for colour, names in _COLOURS.items():
        for name in names.split():
            style.colors[imgui.Col[name]] = colour
    gap, margin = round(GAP_PT * scale), round(MARGIN_PT * scale)
    style.window_padding = margin, margin
    style.frame_padding = round(6 * scale), max((round(ROW_PT * scale) - font_px) / 2, 0)
    style.item_spacing = style.item_inner_spacing = gap, gap
    style.window_min_size = 1, 1
    style.window_border_size = 0
    style.popup_border_size = max(round(scale), 1)
    style.frame_rounding = style.grab_rounding = 3 * scale
    style.window_rounding = style.popup_rounding = style.scrollbar_rounding = 5 * scale
    style.scrollbar_size, style.grab_min_size = round(10 * scale), 1
    style.disabled_alpha = 0.4
