import pytest

from tests.support.interface import noise, using
from viewer.app.bindings import BINDINGS
from viewer.base.keys import parse_keys


@pytest.fixture(scope="module")
def user():
    with using(noise(), (400, 300), bare=True) as user:
        yield user


def _under(user, point):
    return user.pane.placement.viewport_from_output.inverse()(point)


def test_the_wheel_zooms_at_the_cursor(user):
    user.keys("0")
    before = _under(user, (90, 110))
    user.wheel(4, (90, 110))
    assert user.pane.placement.zoom == pytest.approx(4)
    assert _under(user, (90, 110)) == pytest.approx(before, abs=0.25)


@pytest.mark.parametrize(("keys", "button"), [("r 1", "left"), ("r c 1", "right"), ("r s 1", "middle")])
def test_a_drag_takes_the_picture_along(user, keys, button):
    user.keys(keys)
    before = _under(user, (200, 150))
    user.drag((200, 150), (220, 140), (231, 128), button=button)
    assert _under(user, (231, 128)) == before


def test_keys_pan(user):
    user.keys("r 1 shift+Right ctrl+Up")
    assert user.pane.view.pan == (30, -1)


def test_every_key_is_bound_once_and_can_be_scripted():
    keys = [(key, each.tool) for group in BINDINGS.values() for each in group for key in each.keys.split()]
    assert len(keys) == len(set(keys))
    assert all(parse_keys(key) == [key] for key, _ in keys)
