"""A folder of pictures, and a user who has it open."""

import contextlib

import numpy as np
from PIL import Image

from tests.support.interface import User
from viewer.app.application import Application
from viewer.app.files.navigation import Files
from viewer.app.settings import Settings
from viewer.base.geometry import Size
from viewer.base.keys import parse_keys
from viewer.editing.edit import Edit


class Browser(User):
    @property
    def files(self):
        return self.workspace.get(Files)

    def keys(self, text):
        """As `--keys` takes them."""
        self.app.press(parse_keys(text))
        self.app.settle()
        self.app.step(0)  # The interface is not repainted in the turn that shows another picture.


def album_picture(number, width=60, height=40):
    """Its left half tells its number, and its right half is white."""
    pixels = np.full((height, width, 3), 255, np.uint8)
    pixels[:, : width // 2] = 10 * (number % 20), 200 - 10 * (number % 20), 50
    return pixels


def make_album(folder, count=4):
    folder.mkdir(exist_ok=True)
    for number in range(1, count + 1):
        Image.fromarray(album_picture(number)).save(folder / f"{number}.png")
    return folder


@contextlib.contextmanager
def browsing(*paths, bare=False, keeps_work=False, **edit):
    size = Size(90, 60) if bare else Size(900, 560)
    settings = Settings(
        Edit(**edit), size=size, bare=bare, headless=True, is_scripted=True, keeps_work=keeps_work
    )
    with Application(settings) as app:
        user = Browser(app)
        user.files.open(paths)
        app.settle()
        yield user


def name_on_screen(user):
    return user.pane.document.path.name


def said(user):
    return "\n".join(message.text for message in user.messages.recent)


def read(path):
    return np.asarray(Image.open(path))
