import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from tests.support.pages import scan
from tests.support.pictures import GREY8, noise
from viewer.base import resources
from viewer.editing.edit import Edit
from viewer.pipeline.measuring.skew import NO_LINES, levelled, levelling_angle_deg
from viewer.pipeline.source import HostSource


def angle_for(device, pixels, quarter_turns=0, **options):
    return levelling_angle_deg(HostSource(device, pixels), (), Edit(**options), quarter_turns)


@pytest.mark.parametrize("angle_deg", [-15, -6.37, -0.4, 0.2, 3.3, 15])
def test_a_page_is_levelled_within_a_tenth_of_a_degree(each_device, angle_deg):
    assert angle_for(each_device, scan(angle_deg)) == pytest.approx(-angle_deg, abs=0.1)


def bordered(page):
    page[:30] = page[-40:] = page[:, :20] = 0
    return page


@pytest.mark.parametrize(
    "page",
    [
        lambda: scan(1.1, columns=2),
        lambda: scan(1.1, columns=3),
        lambda: scan(1.1, grain=40),
        lambda: scan(1.1, width=1900),
        lambda: bordered(scan(1.1, lines=5)),
        lambda: (scan(1.1) > 140).astype(np.uint8) * 255,
        lambda: np.where(bordered(np.ones((1128, 800))) == 0, np.nan, 3000.0 - scan(1.1)).astype(np.float32),
        lambda: np.dstack([np.zeros((1128, 800, 3), np.uint8), 235 - scan(1.1, grain=0).clip(0, 235)]),
    ],
    ids=["2 columns", "3 columns", "grain", "large", "border", "bilevel", "floats", "ink on nothing"],
)
def test_pages_as_scanners_make_them(device, page):
    assert angle_for(device, page()) == pytest.approx(-1.1, abs=0.1)


def test_the_angle_is_that_after_the_perspective_flip_and_quarter_turns(device):
    assert angle_for(device, scan(4), flip="h") == pytest.approx(4, abs=0.1)
    assert angle_for(device, np.rot90(scan(4), -1), quarter_turns=1) == pytest.approx(86, abs=0.1)
    # These corners are an upright square's, turned clockwise by atan(1 / 10).
    corners = "100,100,700,160,640,760,40,700"
    assert angle_for(device, scan(4), perspective=corners) == pytest.approx(-9.71, abs=0.1)


@pytest.mark.parametrize(
    "picture",
    [
        lambda: scan(3, lines=0),
        lambda: scan(3, lines=0, grain=0),
        lambda: scan(25),
        lambda: noise(1, 1),
        lambda: noise(200, 200, GREY8),
        lambda: ndimage.gaussian_filter(noise(500, 400, GREY8), 8),
        lambda: np.asarray(Image.open(resources.SAMPLE).convert("L")),
    ],
    ids=["blank", "flat", "too steep", "one pixel", "noise", "clouds", "landscape"],
)
def test_a_page_with_no_lines_is_left_alone_with_a_warning(device, caplog, picture):
    assert levelled(HostSource(device, picture()), (), Edit(rotate="auto")) == Edit()
    assert caplog.messages == [NO_LINES]


def test_a_level_page_is_not_blurred(device):
    assert angle_for(device, scan(0)) == 0
