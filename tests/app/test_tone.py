"""The Adjust section, the white-balance picker, clipping and the curve editor."""

import numpy as np
import pytest

from tests.support.display import picture_on_screen, show
from tests.support.interface import on_screen, using
from viewer.app.tone.entering import CurveHistogram

WARM, BLUE = (180, 150, 110), (40, 80, 200)
PICTURE = np.array([[WARM] * 100 + [BLUE] * 100] * 100, np.uint8)
PICTURE[:10, :10], PICTURE[:10, -10:] = 255, 0


@pytest.fixture(scope="module")
def window():
    with using(size=(900, 1000)) as user:
        yield user


@pytest.fixture
def user(window):
    show(window.app, PICTURE)
    window.keys("r 1")
    return window


def _steps(user):
    """Each filter's name, and those of its values that are not the default."""
    return [
        (
            step.name,
            {p.name: v for p in step.declaration().parameters if (v := step.params[p.name]) != p.default},
        )
        for step in user.pane.edit.filters
    ]


def test_a_slider_puts_adjust_first_and_tab_leaves_it_alone(user):
    user.click("##adjust exposure", along=0.6)
    user.click("##adjust shadows", along=0.994)
    assert _steps(user) == [("adjust", {"exposure": pytest.approx(1, abs=0.05), "shadows": 1})]
    user.keys("ctrl+z Tab")
    user.drag(user.find("##adjust exposure"), button="right")
    assert _steps(user) == [("adjust", {}), ("bilateral", {})]
    user.click("Reset##adjust")
    assert _steps(user) == [("bilateral", {})]


def test_the_picker_makes_a_spot_grey_by_mouse_and_by_keys(user):
    user.click("Pick grey")
    user.drag(on_screen(user, 50, 50))
    assert np.ptp(picture_on_screen(user.app)[50, 50]) <= 1
    picked = user.pane.edit
    assert (user.pane.tool, user.pane.view.zoom) == (None, 1)
    # Picking again measures what enters adjust, so the result does not creep; and the flip is followed.
    user.keys("h w Right Right Enter")
    assert user.pane.edit == picked.replace(flip="h")


def test_the_picker_refuses_a_black_spot(user):
    user.keys("w")
    user.drag(on_screen(user, 195, 5))
    assert "lacks one of the colours" in user.messages.recent[-1].text
    assert not user.pane.edit.filters


def test_clipping_is_painted_and_named(user):
    user.click("Clipping")
    shown = picture_on_screen(user.app)
    assert [tuple(shown[5, x]) for x in (5, 50, 195)] == [(255, 0, 0), WARM, (0, 96, 255)]
    assert "Clipping: red" in user.words()


def test_the_menu_is_grouped_and_a_curve_is_drawn_over_what_enters_it(user):
    user.click("Add a filter...")
    assert {"Tone", "Colour", "Blur", "Detail", "Shape", "Combine"} <= set(user.words().splitlines())
    for label in ("invert", "Add a filter...", "curves"):
        user.click(label)
    assert user.workspace.get(CurveHistogram).histogram.counts[0, 255 - WARM[0]] == 9900
    x, y = user.find("##curve")
    user.drag((x, y), (x, y - 20), (x, y - 45))
    assert _steps(user)[1] == ("curves", {"points": pytest.approx((0, 0, 0.5, 0.75, 1, 1), abs=0.006)})
    assert picture_on_screen(user.app)[50, 50, 1] > 255 - WARM[1] + 50
    user.drag((x, y - 45), (x + 400, y - 400))
    assert _steps(user)[1][1]["points"] == (0, 0, 0.996, 1, 1, 1)
    user.keys("ctrl+z")
    user.drag((x, y - 45), button="right")
    assert _steps(user)[1] == ("curves", {})


def test_a_curve_is_made_by_buttons_and_typed_values(user):
    for label in ("Add a filter...", "curves", "G##curve", "Add##point"):
        user.click(label)
    user.click("##out", ctrl=True)
    user.type("0.25")
    user.keys("Enter")
    assert _steps(user) == [("curves", {"green": (0, 0, 0.5, 0.25, 1, 1)})]
    user.click("Reset##curve")
    user.click("all##curve")
    assert _steps(user) == [("curves", {})]


def test_a_lookup_table_is_asked_for(user, tmp_path):
    (table := tmp_path / "negative.cube").write_text("LUT_1D_SIZE 2\n1 1 1\n0 0 0\n")
    user.click("Add a filter...")
    user.click("lut")
    user.type(str(table))
    user.keys("Enter")
    np.testing.assert_array_equal(picture_on_screen(user.app), 255 - PICTURE)


def test_a_slider_and_the_filter_menu_work_by_keys_alone():
    with using(PICTURE) as user:
        user.keys("P" + " Down" * 10 + " Space Right Right Right Space")
        [(name, values)] = _steps(user)
        assert (name, list(values)) == ("adjust", ["exposure"])
        assert 0 < values["exposure"] < 0.5
        user.keys("Down " * 10 + "Space Down Space")
        assert [name for name, _ in _steps(user)] == ["adjust", "clahe"]
