"""A user's hands on a viewer in this process, and eyes for its widgets and words."""

import contextlib
from unittest import mock

import numpy as np
from slimgui import imgui

from tests.support.display import opened
from viewer.app.ui import scene
from viewer.app.ui.interface import Interface
from viewer.display.events import MouseButton, MouseMove, Scroll

_WIDGETS = (
    "button invisible_button arrow_button checkbox selectable menu_item collapsing_header "
    "slider_float slider_int drag_float drag_float2 drag_int input_text_with_hint"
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

    def find(self, label, nth=0, along=0.5, may_scroll=True):
        """A point on the widget whose label, or the part of it before ##, is `label`."""
        for _ in range(3):
            widgets = self._look()[0]
            found = [box for name, box in widgets if label in (name, name.split("##")[0].strip())]
            if len(found) > nth:
                break
            self._unfold_a_section_with(label)
        assert len(found) > nth, f"no {label!r} among {[name for name, _ in widgets]}"
        (left, top), (right, bottom) = found[nth]
        panel, y = scene.regions(self.workspace).panel, round((top + bottom) / 2)
        if may_scroll and left >= panel.x and found[nth] in self._out_of_sight:
            self.wheel((panel.height / 2 - y) / 85, (panel.x + 3, panel.height // 2))
            return self.find(label, nth, along, may_scroll=False)
        return round(left + (right - left) * along), y

    def _unfold_a_section_with(self, label):
        """As a user would who knew where the widget was."""
        real, title = imgui.collapsing_header, []

        def header(name, **keywords):
            real(name, **keywords)
            title[:] = [name]
            return True, None

        def unfolded(name, **keywords):
            if name in titles:
                imgui.set_next_item_open(True)
            return real(name, **keywords)

        titles = set()
        with mock.patch.object(imgui, "collapsing_header", header):
            self._look(lambda name: label in (name, name.split("##")[0]) and titles.update(title))
        with mock.patch.object(imgui, "collapsing_header", unfolded):
            self._look()

    def words(self):
        """All the text on screen, but for widgets' labels."""
        return "\n".join(self._look()[1])

    def _look(self, on_widget=lambda name: None):
        widgets, words, self._out_of_sight = [], [], []

        def new_frame(real):
            widgets.clear()
            words.clear()
            real()

        def record(label):
            widgets.append((label, box := (imgui.get_item_rect_min(), imgui.get_item_rect_max())))
            top, height = imgui.get_window_pos()[1], imgui.get_window_size()[1]
            if not top <= box[0][1] < box[1][1] <= top + height:
                self._out_of_sight.append(box)
            on_widget(label)

        def widget(real, label, *arguments, **keywords):
            result = real(label, *arguments, **keywords)
            record(label)
            if real.__name__.startswith("slider"):
                words.append(arguments[3] % arguments[0])
            return result

        def combo(real, label, *arguments):
            if not (is_open := real(label, *arguments)):
                record(label)
            return is_open

        def text(real, *arguments):
            words.extend(each for each in arguments if isinstance(each, str))
            real(*arguments)

        spies = [(imgui, name, widget) for name in _WIDGETS.split()]
        spies += [(imgui, "new_frame", new_frame), (imgui, "begin_combo", combo)]
        spies += [
            (imgui, "text", text),
            (imgui, "text_wrapped", text),
            (imgui, "text_colored", text),
            (imgui.DrawList, "add_text", text),
        ]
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
