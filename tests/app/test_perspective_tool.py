import numpy as np
import pytest

import viewer
from tests.support.interface import noise, on_screen, using
from viewer.app.geometry.perspective import Perspective


def test_dragged_corners_show_flat_at_once_and_become_the_edit():
    y, x = np.indices((100, 200))
    pixels = np.dstack([x, 2 * y, 0 * x]).astype(np.uint8)
    with using(pixels, crop="50x50", rotate=2) as user:
        user.click("Perspective")
        tool = user.workspace.get(Perspective)
        user.drag(on_screen(user, 180, 10), on_screen(user, 150, 30))
        assert tool.corners == pytest.approx((20, 10, 150, 30, 180, 90, 20, 90), abs=1)

        screen, flat = user.app.screenshot(), user.workspace.panes[1]
        page = screen[flat.placement.visible.moved(flat.viewport.x, 0).slices]
        assert page[1, -2, :2] == pytest.approx((150, 60), abs=3), "the page's corner is the dragged corner"
        lens = screen[tool.loupe.viewport.slices].astype(int)
        assert lens[20, -20, :2] + lens[-20, -20, :2] == pytest.approx((2 * 160, 2 * 60), abs=5)

        corners = tool.corners
        user.drag(on_screen(user, 150, 30), on_screen(user, 100, 99))
        assert tool.corners == corners
        assert "Not there: the corners cross" in user.words()

        user.click("Apply")
        assert (user.pane.edit, len(user.workspace.panes)) == (viewer.Edit(perspective=corners), 1)
        user.click("Clear")
        assert user.pane.edit == viewer.Edit()


def test_keys_move_corners_as_seen_and_the_window_shows_the_exports_pixels():
    with using(noise(), (300, 300), bare=True, rotate=90) as user:
        # The top left on screen is the source's top right, and the next corner is its bottom right.
        user.keys("ctrl+k Right Right ctrl+Down Tab Down Enter 1")
        assert user.pane.edit.perspective == (20, 10, 179, 14, 178, 90, 20, 90)
        shown = user.app.screenshot()[user.pane.placement.visible.slices]
        np.testing.assert_array_equal(shown, viewer.render(noise(), user.pane.edit))

        edit = user.pane.edit
        user.keys("ctrl+k Left Escape")
        assert user.pane.edit == edit
        user.keys("ctrl+k Delete Enter")
        assert user.pane.edit == viewer.Edit(rotate=90)
