import numpy as np
import pytest

from tests.support.interface import using
from tests.support.pages import scan
from viewer.base.geometry import Affine
from viewer.editing.crop_box import levelling_turn_deg


@pytest.mark.parametrize("end", [(100, 7), (-100, -7), (100, -30), (5, 100), (-20, 100), (0, -9)])
def test_the_turn_is_the_smallest_that_levels_the_line(end):
    turn_deg = levelling_turn_deg((0, 0), end)
    assert abs(turn_deg) <= 45
    assert min(map(abs, Affine.turn(turn_deg)(end))) < 1e-9


def test_a_line_turns_the_picture_and_one_click_trims_it():
    with using(np.full((100, 200, 3), 100, np.uint8)) as user:
        user.click("Straighten")
        middle = user.app.screenshot()[300:400, 200:400]
        assert set(np.unique(middle)) > {100}, "the grid shows"
        user.drag((100, 300), (105, 304))
        assert user.pane.edit.rotate == 0
        user.drag((100, 300), (300, 310), (500, 335))
        user.click("Trim the corners")
        user.click("Done")
        edit = user.pane.edit
        assert (edit.rotate, edit.canvas, user.pane.tool) == (5.0, "inscribed", None)
        assert set(np.unique(user.app.screenshot()[300:400, 200:400])) == {100}

        user.keys("s a a t Escape")
        assert user.pane.edit == edit


def test_auto_levels_a_page_and_says_when_it_has_no_lines():
    with using(np.rot90(scan(3, width=400), -1), rotate=85) as user:
        user.keys("s")
        user.click("Auto")
        assert user.pane.edit.rotate == pytest.approx(87, abs=0.1)
        user.keys("] u")
        assert user.pane.edit.rotate == pytest.approx(-3, abs=0.1)
        assert "No lines of text" in user.messages.recent[-1].text
