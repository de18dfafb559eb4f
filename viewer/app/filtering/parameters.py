"""A widget for each kind of parameter, made from its declaration."""

from __future__ import annotations

import math

from slimgui import imgui

from viewer.app.ui.widgets import Ui
from viewer.filters.parameter import Parameter, Value, value_text
from viewer.picture.pixels import within_float32

# ImGui's sliders take half the range of an int; what is larger is typed.
_LARGEST = 2**30 - 1
_LARGEST_GRID_SIDE = 5


def parameter_widget(ui: Ui, parameter: Parameter, value: Value) -> object:
    """The widget for any parameter but a file. Returns a new, unchecked value, or None."""
    if isinstance(value, tuple):
        return _numbers(ui, parameter, value)
    if parameter.kind == "choice":
        return ui.combo(parameter.name, parameter.choices, str(value))
    if isinstance(value, str) or abs(value) > _LARGEST:  # Text is an expression, or a file of numbers.
        return ui.field(parameter.name, value_text(value))
    return (_whole if parameter.kind == "int" else _real)(ui, parameter, value)


def _ends(parameter: Parameter) -> tuple[float, float] | None:
    low, high = parameter.minimum, parameter.maximum
    return None if low is None or high is None or max(-low, high) > _LARGEST else (low, high)


def _default(parameter: Parameter) -> float | None:
    return parameter.default if isinstance(parameter.default, int | float) else None


def _scale(parameter: Parameter) -> imgui.SliderFlags:
    # A length has its fine steps at the short end, where they matter.
    is_log = "log" in parameter.flags or ("pixels" in parameter.flags and (parameter.minimum or 0) > 0)
    return imgui.SliderFlags.LOGARITHMIC if is_log else imgui.SliderFlags.NONE


def _whole(ui: Ui, parameter: Parameter, value: float) -> float | None:
    name = f"##{parameter.name}"
    if ends := _ends(parameter):
        flags = imgui.SliderFlags.NONE if ui.shown.panel_has_keys else _scale(parameter)
        new = ui.slider(name, value, (math.ceil(ends[0]), ends[1]), "%d", flags, _default(parameter))
    else:
        is_changed, dragged = imgui.drag_int(name, int(value), max(abs(value) / 200, 0.1) / ui.scale)
        new = dragged if is_changed else None
    if new is None:
        return None
    if ui.shown.panel_has_keys and abs(new - value) == 1:
        return parameter.stepped(value, int(new - value))
    return parameter.nearest(new)


def _real(ui: Ui, parameter: Parameter, value: float, name: str = "") -> float | None:
    name = f"##{parameter.name}{name}"
    if parameter.is_number and (ends := _ends(parameter)):
        if "soft" in parameter.flags:  # Float data may be in any units, so the slider spans what is shown.
            ends = (
                min(ends[0], max(ui.pane.shown_range[0], -_LARGEST)),
                max(ends[1], min(ui.pane.shown_range[1], _LARGEST)),
            )
        finest = ends[0] / 10 if "log" in parameter.flags else (ends[1] - ends[0]) / 200
        decimals = min(max(math.ceil(-math.log10(finest)), 0), 12)
        new = ui.slider(name, value, ends, f"%.{decimals}f", _scale(parameter), _default(parameter))
    else:
        speed = max(abs(value), 1) / ui.px(200)
        is_changed, dragged = imgui.drag_float(name, within_float32(value), speed, format="%.6g")
        new = dragged if is_changed else None
    if new is None or not math.isfinite(new):
        return None
    # ImGui works in float32, whose dust would end up in recipes.
    return float(f"{new:.6g}") if "soft" in parameter.flags else parameter.nearest(float(f"{new:.6g}"))


def _numbers(ui: Ui, parameter: Parameter, numbers: tuple[float, ...]) -> object:
    """A text field for a list of numbers, and for a short list also a grid to drag."""
    result: object = ui.field(parameter.name, value_text(numbers))
    side = math.isqrt(len(numbers))
    columns = side if side * side == len(numbers) and side > 2 else min(len(numbers), 4)
    if len(numbers) <= _LARGEST_GRID_SIDE**2:
        width = ui.share(columns)
        for index, number in enumerate(numbers):
            if index % columns:
                imgui.same_line()
            imgui.set_next_item_width(width)
            if (new := _real(ui, parameter, number, f" {index}")) is not None:
                result = (*numbers[:index], new, *numbers[index + 1 :])
    return result
