from fractions import Fraction

import pytest

from tests.support.yuv import LAYOUTS, frame_of, packed, random_planes
from viewer.base.geometry import Size
from viewer.editing.edit import Edit
from viewer.editing.plane_move import PlaneMove
from viewer.picture.yuv import I420, LAYOUT_NAMES, YuvColour, find_layout


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize("size", [(8, 4), (7, 3), (1, 1)])
def test_frame_lengths(name, size):
    assert find_layout(name).frame_bytes(Size(*size)) == len(packed(name, *random_planes(name, *size)))


def test_names():
    same = {"yuv420p": "I420", "YU12": "i420", "yuvj422p": "I422", "yuyv422": "YUY2", "gray": "grey"}
    same |= {"p010le": "P010", "yuv420p10": "yuv420p10le", "uyvy422": "uyvy", "I010": "yuv420p10le"}
    assert all(find_layout(name) is find_layout(other) is not None for name, other in same.items())
    assert all(map(find_layout, LAYOUT_NAMES))
    assert find_layout("yuv420p10be") is None


@pytest.mark.parametrize(("size", "matrix"), [((1279, 576), "601"), ((1280, 2), "709"), ((2, 577), "709")])
def test_an_untagged_matrix_goes_by_size(size, matrix):
    assert YuvColour.usual(I420, Size(*size)) == YuvColour(matrix, "limited")


def test_an_override_shares_the_planes():
    content = frame_of("NV12", random_planes("NV12", 4, 4)).content
    assert content.with_colour("709").description == "NV12, BT.709 limited"
    assert content.with_colour(range="full").planes is content.planes


@pytest.mark.parametrize(
    "options",
    [
        {"rotate": 1},
        {"crop": (1, 0, 4, 4)},
        {"crop": (0, 1, 4, 4), "flip": "v"},
        {"resize": "50%"},
        {"filters": ["invert"]},
        {"rotate": 90, "canvas": "same"},
    ],
)
def test_edits_that_change_values_do_not_move_planes(options):
    assert PlaneMove.of(Edit(**options), frame_of("I420", random_planes("I420", 16, 8)).content) is None


def test_tags_turn_with_the_planes():
    content = frame_of("I420", random_planes("I420", 16, 8), pixel_aspect=Fraction(4, 3)).content
    after = PlaneMove.of(Edit(rotate=90), content).blank_after(content)
    assert (after.stored_size, after.pixel_aspect, after.colour.siting) == ((8, 16), Fraction(3, 4), (0.5, 1))
