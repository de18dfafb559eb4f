"""A user's hands on a viewer in this process, and eyes for its widgets and words."""

import contextlib
from unittest import mock

import numpy as np
from slimgui import imgui

from tests.support.display import opened
from viewer.app.ui.interface import Interface
from viewer.display.events import MouseButton, MouseMove, Scroll

_WIDGETS = (
    "button arrow_button checkbox selectable menu_item collapsing_header slider_float slider_int "
    "drag_float drag_float2 drag_int input_text_with_hint"
)


class User:
    def __init__(self, app):
        self.app, self.workspace, self.pane, self.messages = app, app.workspace, app.pane, app.messages

    @property
    def interface(self):
        return self.workspace.get(Interface)

    def keys(self, text):
        self.app.press(text.split())
        self.app.settle()

    def type(self, text):
        self.app.press(["Space" if character == " " else character for character in text])

    def post(self, *events):
        for event in events:
            self.app.screen.post(event)
            self.app.step(0)
        self.app.settle()

    def point_at(self, point):
        self.post(MouseMove(point))

    def wheel(self, notches, point):
        self.post(MouseMove(point), Scroll(notches, point))

    def drag(self, start, *path, button="left", ctrl=False):
        self.post(
            MouseMove(start),
            MouseButton(button, True, start, ctrl=ctrl),
            *map(MouseMove, path),
            MouseButton(button, False, (start, *path)[-1], ctrl=ctrl),
        )

    def click(self, label, nth=0, along=0.5, ctrl=False):
        self.drag(self.find(label, nth, along), ctrl=ctrl)

    def find(self, label, nth=0, along=0.5):
        """A point on the widget whose label, or the part of it before ##, is `label`."""
        widgets = self._look()[0]
        found = [box for name, box in widgets if label in (name, name.split("##")[0])]
        assert len(found) > nth, f"no {label!r} among {[name for name, _ in widgets]}"
        (left, top), (right, bottom) = found[nth]
        return round(left + (right - left) * along), round((top + bottom) / 2)

    def words(self):
        """All the text on screen, but for widgets' labels."""
        return "\n".join(self._look()[1])

    def _look(self):
        widgets, words = [], []

        def new_frame(real):
            widgets.clear()
            words.clear()
            real()

        def widget(real, label, *arguments, **keywords):
            result = real(label, *arguments, **keywords)
            widgets.append((label, (imgui.get_item_rect_min(), imgui.get_item_rect_max())))
            return result

        def combo(real, label, *arguments):
            if not (is_open := real(label, *arguments)):
                widgets.append((label, (imgui.get_item_rect_min(), imgui.get_item_rect_max())))
            return is_open

        def text(real, *arguments):
            words.extend(each for each in arguments if isinstance(each, str))
            real(*arguments)

        spies = [(imgui, name, widget) for name in _WIDGETS.split()]
        spies += [(imgui, "new_frame", new_frame), (imgui, "begin_combo", combo)]
        spies += [(imgui, "text", text), (imgui, "text_colored", text), (imgui.DrawList, "add_text", text)]
        with contextlib.ExitStack() as stack:
            for owner, name, spy in spies:
                stack.enter_context(mock.patch.object(owner, name, _through(spy, getattr(owner, name))))
            self.app.screenshot()
        return widgets, words


def _through(spy, real):
    return lambda *arguments, **keywords: spy(real, *arguments, **keywords)


@contextlib.contextmanager
def using(pixels=None, size=(900, 760), bare=False, **edit):
    with opened(pixels, size, bare, **edit) as app:
        yield User(app)


def noise():
    return np.random.default_rng(0).integers(0, 256, (100, 200, 3), np.uint8)


def on_screen(user, x, y):
    """The window's pixel at a point of the result."""
    return tuple(map(round, user.pane.placement.viewport_from_output((x, y))))
