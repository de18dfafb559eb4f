"""ImGui's widgets, in the forms that clview uses."""

from __future__ import annotations

import contextlib
import itertools
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

from slimgui import imgui

from viewer.app.input.keyboard import Keyboard
from viewer.app.ui import theme
from viewer.app.ui.one_pass import Pass
from viewer.base.geometry import Point, Rect
from viewer.base.values import Colour

_T = TypeVar("_T")
_Flags = imgui.WindowFlags
_FIXED = _Flags.NO_TITLE_BAR | _Flags.NO_RESIZE | _Flags.NO_MOVE | _Flags.NO_SAVED_SETTINGS
CARD = _FIXED | _Flags.NO_FOCUS_ON_APPEARING | _Flags.NO_NAV
PANEL = _FIXED | _Flags.NO_BACKGROUND | _Flags.NO_FOCUS_ON_APPEARING | _Flags.NO_BRING_TO_FRONT_ON_FOCUS
BAR = PANEL | _Flags.NO_NAV | _Flags.NO_SCROLLBAR | _Flags.NO_SCROLL_WITH_MOUSE
ON_TOP = _FIXED

_GROUNDS = imgui.Col.FRAME_BG, imgui.Col.FRAME_BG_HOVERED, imgui.Col.FRAME_BG_ACTIVE
_LABEL_PT = 88
_TIP_AFTER_S = 0.5


class Ui(Pass):
    """What each section, strip and overlay is given."""

    @contextlib.contextmanager
    def window(
        self, name: str, rect: Rect, flags: imgui.WindowFlags, padding: Point | None = None
    ) -> Iterator[None]:
        imgui.set_next_window_pos((rect.x, rect.y))
        imgui.set_next_window_size((max(rect.width, 1), max(rect.height, 1)))
        imgui.push_style_var(imgui.StyleVar.WINDOW_PADDING, padding or (self.margin, self.margin))
        imgui.push_style_var(
            imgui.StyleVar.WINDOW_BORDER_SIZE, 0 if flags & _Flags.NO_BACKGROUND else self.px(1)
        )
        imgui.begin(name, flags=flags)
        imgui.pop_style_var(2)
        self.covered.append(rect)
        self.windows[name] = rect
        yield
        self.watch_shape(name)
        imgui.end()

    def watch_shape(self, name: str) -> None:
        """Call at the end of an ImGui window. ImGui sizes and scrolls by what it saw in the pass before."""
        shape = imgui.get_cursor_screen_pos(), imgui.get_window_size(), imgui.get_scroll_max_y()
        if self.memory.shapes.get(name) != shape or imgui.is_window_appearing():
            self.memory.shapes[name], self.is_settled = shape, False

    def text(self, text: object, colour: Colour = theme.TEXT, width: float | None = None) -> None:
        """Anyone's text, cut short if it is wider than `width`."""
        plain = self.fonts.plain(text)
        imgui.text_colored(colour, plain if width is None else shortened(plain, width))

    def tip(self, text: str) -> None:
        """A tooltip for the last widget, shown once the mouse rests there."""
        if (
            not text
            or not imgui.is_item_hovered(imgui.HoveredFlags.NO_NAV_OVERRIDE)
            or imgui.is_any_item_active()
        ):
            return
        if not self.is_before(self.memory.moved_s + _TIP_AFTER_S) and imgui.begin_tooltip():
            imgui.push_text_wrap_pos(self.px(360))
            imgui.text(self.fonts.plain(text, lines=True))
            imgui.pop_text_wrap_pos()
            self.watch_shape("tip")
            imgui.end_tooltip()

    def label(self, text: str, tip: str = "") -> None:
        """Starts a row, whose widget takes the rest of the width."""
        imgui.align_text_to_frame_padding()
        self.text(text, theme.FAINT, self.px(_LABEL_PT) - self.gap)
        self.tip(tip)
        imgui.same_line(self.margin + self.px(_LABEL_PT))
        imgui.set_next_item_width(-imgui.FLT_MIN)

    def button(self, label: str, width: float = 0, *, is_on: bool = False, is_enabled: bool = True) -> bool:
        if is_on:
            imgui.push_style_color(imgui.Col.BUTTON, theme.CHOSEN)
            imgui.push_style_color(imgui.Col.BUTTON_HOVERED, theme.CHOSEN)
        if not is_enabled:
            imgui.begin_disabled()
        is_pressed = imgui.button(label, (width, 0))
        if not is_enabled:
            imgui.end_disabled()
        if is_on:
            imgui.pop_style_color(2)
        return is_pressed

    def key_button(self, label: str, key: str, width: float = 0, **state: bool) -> None:
        """A button that does what `key` does, and names the key in its tip."""
        is_pressed = self.button(label, width, **state)
        if (is_pressed or imgui.is_item_hovered()) and (
            binding := self.workspace.get(Keyboard).binding_for(key)
        ):
            self.tip(f"{binding.help[0].upper()}{binding.help[1:]}   ({key})")
            if is_pressed:
                self.later(binding.press, self.workspace)

    def key_buttons(self, keys: Mapping[str, str], on: Sequence[str] = ()) -> None:
        """A row of equal buttons, from label to key. The keys in `on` are lit."""
        width = self.share(len(keys))
        for index, (label, key) in enumerate(keys.items()):
            if index:
                imgui.same_line()
            self.key_button(label, key, width, is_on=key in on)

    def tool_buttons(self, finish_label: str) -> None:
        """Starts a tool's strip, with buttons for the tool's Enter and Escape."""
        self.key_button(finish_label, "Enter", self.px(64), is_on=True)
        imgui.same_line()
        self.key_button("Cancel", "Escape", self.px(64))
        imgui.same_line(0, 2 * self.margin)

    def fill(self, rect: Rect, colour: int) -> None:
        """A rectangle on the picture. `colour` is from `theme.packed`."""
        if (rect := rect.clipped(self.regions.viewport)).area:
            imgui.get_background_draw_list().add_rect_filled(rect[:2], (rect.right, rect.bottom), colour)

    def share(self, count: int) -> float:
        """The width of each of so many widgets in the rest of the row."""
        return max((imgui.get_content_region_avail()[0] - (count - 1) * self.gap) // count, 1)

    def segments(
        self, name: str, options: Mapping[str, _T], current: _T, choose: Callable[[_T], object]
    ) -> None:
        """A choice with all its options in view."""
        widths = [imgui.calc_text_size(label)[0] for label in options]
        spare = (imgui.get_content_region_avail()[0] - sum(widths) - (len(widths) - 1) * self.px(2)) / len(
            widths
        )
        imgui.push_style_var_x(imgui.StyleVar.FRAME_PADDING, 0)
        for index, (label, option) in enumerate(options.items()):
            if index:
                imgui.same_line(0, self.px(2))
            if self.button(f"{label}##{name}", max(int(widths[index] + spare), 1), is_on=option == current):
                self.later(choose, option)
        imgui.pop_style_var()

    def combo(
        self,
        name: str,
        options: Sequence[str],
        current: str,
        flags: imgui.ComboFlags = imgui.ComboFlags.HEIGHT_LARGE,
    ) -> str | None:
        """The option that has just been chosen."""
        chosen, (left, top), canvas = None, imgui.get_cursor_screen_pos(), imgui.get_window_draw_list()
        if is_list_only := flags & imgui.ComboFlags.NO_PREVIEW:
            imgui.set_next_item_width(self.row)
        right = left + imgui.calc_item_width()
        flags = flags & ~imgui.ComboFlags.NO_PREVIEW | imgui.ComboFlags.NO_ARROW_BUTTON
        is_open = imgui.begin_combo(f"##{name}", "" if is_list_only else self.as_label(current), flags)
        self._chevron(canvas, (right, top))
        if is_open:
            for index, option in enumerate(options):
                if imgui.selectable(f"{self.as_label(option)}##{index}", option == current)[0]:
                    chosen = option
                if option == current:
                    imgui.set_item_default_focus()
            self.watch_shape("combo")
            imgui.end_combo()
        return chosen

    def slider(
        self,
        name: str,
        value: float,
        ends: tuple[float, float],
        format: str,
        flags: imgui.SliderFlags = imgui.SliderFlags.NONE,
        default: float | None = None,
    ) -> float | None:
        """The value that has just been chosen: a whole number if `format` has `%d`.

        A bar and a pointer below the number take the place of a knob. A right click chooses `default`.
        """
        self._bar(value, ends, is_log=bool(flags & imgui.SliderFlags.LOGARITHMIC))
        for ground in _GROUNDS:
            imgui.push_style_color(ground, theme.CLEAR)
        new: float
        if "%d" in format:
            is_changed, new = imgui.slider_int(name, int(value), int(ends[0]), int(ends[1]), format, flags)
        else:
            is_changed, new = imgui.slider_float(name, value, *ends, format, flags)
        imgui.pop_style_color(len(_GROUNDS))
        if default is not None and imgui.is_item_clicked(imgui.MouseButton.RIGHT):
            return default
        return new if is_changed else None

    def _bar(self, value: float, ends: tuple[float, float], *, is_log: bool) -> None:
        """The next slider's ground, with a bar to `value` from the left, or from 0 if that is the middle."""
        (left, top), width, canvas = (
            imgui.get_cursor_screen_pos(),
            imgui.calc_item_width(),
            imgui.get_window_draw_list(),
        )
        corner, rounding = (left + width, top + self.row), 3 * self.scale
        is_lit = imgui.is_mouse_hovering_rect((left, top), corner) and imgui.is_window_hovered()
        canvas.add_rect_filled((left, top), corner, imgui.get_color_u32(_GROUNDS[is_lit]), rounding)
        low, high, at = *ends, min(max(value, ends[0]), ends[1])
        if is_log and low > 0:
            low, high, at = math.log(low), math.log(high), math.log(at)
        start = left + width / 2 * (ends[0] == -ends[1])
        end = left + width * (at - low) / ((high - low) or 1)
        bar = (min(start, end), corner[1] - self.px(2)), (max(start, end), corner[1])
        canvas.add_rect_filled(*bar, theme.packed(theme.ACCENT, 0.7))
        x = round(min(max(end, left + self.px(4)), corner[0] - self.px(4)))
        foot = (x + self.px(4), corner[1]), (x - self.px(4), corner[1])
        canvas.add_triangle_filled((x, corner[1] - self.px(5)), *foot, theme.packed(theme.ACCENT))

    def field(self, name: str, text: str, hint: str = "") -> str | None:
        """The text, once the user has finished changing it."""
        key = f"{name} field"
        is_changed, typed = imgui.input_text_with_hint(
            f"##{name}", hint, text, imgui.InputTextFlags.AUTO_SELECT_ALL
        )
        if is_changed:
            self.memory.held[key] = typed
        if imgui.is_item_deactivated() and (typed := self.memory.held.pop(key, text)) != text:
            return typed
        return None

    def as_label(self, text: object) -> str:
        """ImGui hides whatever follows ## in a label."""
        return re.sub("#(?=#|$)", "# ", self.fonts.plain(text))

    def section(self, title: str, *, is_open: bool = True) -> bool:
        """A heading that folds what follows. Returns whether the section is open."""
        (left, top), width = imgui.get_cursor_screen_pos(), self.share(1)
        for colour in (imgui.Col.TEXT, imgui.Col.HEADER):  # ImGui's own arrow and label are too heavy.
            imgui.push_style_color(colour, theme.CLEAR)
        flags = imgui.TreeNodeFlags.DEFAULT_OPEN if is_open else imgui.TreeNodeFlags.NONE
        is_open = imgui.collapsing_header(title, flags=flags)[0]
        imgui.pop_style_color(2)
        size, colour_bits = imgui.get_font_size(), theme.packed(theme.TEXT)
        imgui.get_window_draw_list().add_text(
            self.fonts.bold, size, (left, top + (self.row - size) // 2), colour_bits, title
        )
        self._chevron(imgui.get_window_draw_list(), (left + width, top), points_down=is_open)
        return is_open

    def _chevron(self, canvas: imgui.DrawList, top_right: Point, *, points_down: bool = True) -> None:
        x, y, arm = top_right[0] - self.row / 2, top_right[1] + self.row / 2, 4 * self.scale
        shape = [(-arm, -arm / 2), (0, arm / 2), (arm, -arm / 2)]
        points = [
            (x + along, y + across) if points_down else (x + across, y + along) for along, across in shape
        ]
        canvas.add_polyline(points, theme.packed(theme.FAINT), imgui.DrawFlags.NONE, 1.5 * self.scale)

    def fact(self, label: str, text: object) -> None:
        """A row of a card: a label, and anyone's text, which wraps."""
        self.text(label, theme.FAINT, self.px(_LABEL_PT) - self.gap)
        imgui.same_line(self.margin + self.px(_LABEL_PT))
        imgui.text_wrapped(self.fonts.plain(text))

    @contextlib.contextmanager
    def card(self, name: str, at: Point, width_pt: int, pivot: Point = (0, 0)) -> Iterator[None]:
        """A box on the picture, as tall as its rows or as there is room for. The mouse goes through."""
        imgui.set_next_window_pos(at, pivot=pivot)
        room = at[1] if pivot[1] else self.regions.viewport.bottom - at[1]
        imgui.set_next_window_size_constraints((1, 1), (imgui.FLT_MAX, max(room, 1)))
        imgui.set_next_window_size(
            (max(min(self.px(width_pt), self.regions.viewport.width - 2 * self.margin), 1), 0)
        )
        imgui.push_style_var(imgui.StyleVar.WINDOW_BORDER_SIZE, self.px(1))
        imgui.begin(name, flags=CARD | _Flags.NO_INPUTS | _Flags.NO_SCROLLBAR)
        imgui.pop_style_var()
        yield
        self.watch_shape(name)
        imgui.end()


class TextField:
    """A dialog's line of text, which keeps the keyboard. Make a new field to empty it."""

    _numbers = itertools.count()

    def __init__(self) -> None:
        self.text = ""
        self._name = f"##typed {next(self._numbers)}"  # ImGui keeps its own copy of the text, by name.
        self._is_active = False

    def show(self, ui: Ui, hint: str) -> bool:
        """Returns whether the text changed."""
        left = imgui.MouseButton.LEFT
        if not (self._is_active or imgui.is_mouse_down(left) or imgui.is_mouse_released(left)):
            imgui.set_keyboard_focus_here()
            ui.is_settled = False
        imgui.set_next_item_width(-imgui.FLT_MIN)
        is_changed, self.text = imgui.input_text_with_hint(self._name, hint, self.text)
        self._is_active = imgui.is_item_active()
        ui.fonts.plain(self.text)  # Asks for a font for each script typed.
        return is_changed


def shortened(text: str, width: float) -> str:
    """`text`, with its middle left out if need be, since the end of a name tells as much as its start."""
    short, keep = text, len(text)
    while keep > 0 and (measured := imgui.calc_text_size(short)[0]) > width:
        keep = max(min(int(keep * width / measured), keep - 1), 0)
        short = f"{text[: keep - keep // 3]}...{text[len(text) - keep // 3 :]}" if keep else ""
    return short


def tag(ui: Ui, text: str, at: Point, pivot: Point = (0, 0), colour: Colour = theme.TEXT) -> Rect:
    """Words on a dark ground, over the picture and inside the viewport. The mouse goes through."""
    viewport, pad_x, pad_y = ui.regions.viewport, ui.px(8), ui.px(4)
    text, wrap = ui.fonts.plain(text, lines=True), max(viewport.width - 2 * (ui.margin + pad_x), 1)
    width, height = imgui.calc_text_size(text, wrap_width=wrap)
    width, height = int(width) + 2 * pad_x, int(height) + 2 * pad_y
    x = max(min(round(at[0] - pivot[0] * width), viewport.width - width), 0)
    y = max(min(round(at[1] - pivot[1] * height), viewport.height - height), 0)
    canvas = imgui.get_background_draw_list()
    canvas.add_rect_filled((x, y), (x + width, y + height), theme.packed(theme.PANEL, 0.92), ui.px(4))
    canvas.add_text(
        imgui.get_font(), imgui.get_font_size(), (x + pad_x, y + pad_y), theme.packed(colour), text, wrap
    )
    return Rect(x, y, width, height)
