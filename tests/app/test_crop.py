import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.display import picture_on_screen
from tests.support.interface import noise, on_screen, using
from viewer.app.geometry.crop import Crop
from viewer.base.geometry import Rect, Size
from viewer.editing import crop_box


@st.composite
def boxes(draw):
    canvas = Size(draw(st.integers(1, 300)), draw(st.integers(1, 300)))
    x, y = (draw(st.integers(0, side - 1)) for side in canvas)
    size = draw(st.integers(1, canvas.width - x)), draw(st.integers(1, canvas.height - y))
    return Rect(x, y, *size), canvas


_SIDES, _DISTANCES = st.sampled_from([-1, 0, 1]), st.floats(-500, 500)


@given(
    boxes(), st.tuples(_SIDES, _SIDES), st.tuples(_DISTANCES, _DISTANCES), st.sampled_from(crop_box.ASPECTS)
)
def test_any_drag_leaves_a_box_of_the_chosen_shape_on_the_canvas(start, handle, by, aspect):
    box, canvas = start
    ratio = crop_box.ratio_of(aspect, canvas)
    box = crop_box.dragged(crop_box.shaped(box, ratio, canvas), handle, by, ratio, canvas)
    assert box.area > 0
    assert canvas.rect.contains(box)
    if ratio and min(box.size) > 1:
        assert abs(box.width - box.height * ratio) <= (1 + ratio) / 2


@pytest.mark.parametrize(
    ("handle", "by", "expected"),
    [
        ((0, 0), (500, -5), (60, 15, 40, 30)),
        ((-1, 0), (5, 9), (15, 20, 35, 30)),
        ((1, 1), (500, 5), (10, 20, 90, 35)),
        ((0, -1), (3, 40), (10, 50, 40, 10)),
    ],
)
def test_a_handle_moves_its_own_sides(handle, by, expected):
    assert crop_box.dragged(Rect(10, 20, 40, 30), handle, by, None, Size(100, 80)) == expected


@pytest.fixture(scope="module")
def bare_user():
    with using(noise(), (200, 100), bare=True) as user:
        yield user


@pytest.fixture
def user(bare_user):
    bare_user.keys("r")
    return bare_user


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("c Enter", None),
        ("c shift+Left shift+Up Escape", None),
        ("c shift+Left shift+Left shift+Up Right Down Down Enter", (2, 2, 196, 98)),
        ("c ctrl+shift+Left ctrl+Right Enter", (1, 0, 199, 100)),
        ("c shift+Left Enter c shift+Left Enter", (0, 0, 196, 100)),
        ("c shift+Left Enter c shift+Left Escape", (0, 0, 198, 100)),
        ("c shift+Left Enter c Delete Enter", None),
        ("c shift+Left shift+Left Enter ctrl+z", None),
        ("c o o Enter", (50, 0, 100, 100)),
        ("c o o shift+Left Enter", (50, 0, 98, 98)),
        ("c shift+Left h Enter", (2, 0, 198, 100)),
        ("c shift+Left [ Enter", (0, 2, 100, 198)),
    ],
)
def test_keys_crop_with_no_interface(user, keys, expected):
    user.keys(keys)
    assert (user.pane.edit.crop, user.pane.tool) == (expected, None)


def test_a_bare_window_shows_no_box(user):
    user.keys("c shift+Left shift+Left shift+Up")
    assert np.array_equal(picture_on_screen(user.app), noise())


def test_the_box_stays_valid_at_every_angle(user):
    user.keys("x x c shift+Left Right")
    for _ in range(12):
        user.keys("a a a")
        assert user.pane.layout.canvas.rect.contains(user.app.workspace.get(Crop).box)
    box = user.app.workspace.get(Crop).box
    user.keys("Enter")
    assert user.pane.layout.crop == box


def test_a_preset_turns_with_the_picture(user):
    user.keys("c o o o ]")
    crop = user.app.workspace.get(Crop)
    assert (crop.aspect, crop.box.size) == ("2:3", (100, 150))


def test_the_mouse_draws_adjusts_and_applies_a_box():
    with using(np.full((100, 200, 3), 200, np.uint8)) as user:
        user.click("Crop")
        user.drag(on_screen(user, 40, 20), on_screen(user, 120, 80))
        user.drag(on_screen(user, 80, 50), on_screen(user, 90, 55))
        user.drag(on_screen(user, 130, 55), on_screen(user, 150, 60))
        assert "100 × 60  at 50, 25" in user.words()
        screen = user.app.screenshot()
        inside, outside = (screen[y, x, 0] for x, y in (on_screen(user, 70, 35), on_screen(user, 20, 35)))
        assert (inside, outside) == (200, 80)
        user.click("Apply")
        assert user.pane.edit.crop == (50, 25, 100, 60)
        user.click("Clear")
        assert user.pane.edit.crop is None


@pytest.mark.parametrize(
    ("edit", "canvas_after"),
    [
        ({"canvas": "inscribed", "rotate": 4}, "expand"),
        ({"canvas": "inscribed", "rotate": 4, "crop": (4, 4, 150, 60)}, "expand"),
        ({"canvas": "same", "crop": (0, 0, 40, 30)}, "expand"),
        ({"canvas": "same", "crop": (80, 30, 40, 30)}, "same"),
    ],
)
def test_a_quarter_turn_keeps_what_was_shown_on_any_canvas(edit, canvas_after):
    with using(noise(), bare=True, **edit) as user:
        before = user.pane.layout
        user.keys("]")
        after = user.pane.layout
        assert (after.output, user.pane.edit.canvas) == (before.output[::-1], canvas_after)
        corner = after.source_from_output((after.output.width, 0))
        assert corner == pytest.approx(before.source_from_output((0, 0)), abs=1)
