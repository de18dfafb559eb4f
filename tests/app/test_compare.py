import numpy as np
import pytest

from tests.support.interface import noise, using
from viewer.pipeline.measuring.measure import difference
from viewer.pipeline.source import HostSource


@pytest.mark.parametrize("shape", [(3, 5), (401, 397, 3), (20, 30, 4)])
def test_the_difference_matches_float64(each_device, shape):
    random = np.random.default_rng(2)
    a, b = random.integers(0, 256, shape, np.uint8), random.integers(0, 65536, shape, np.uint16)
    error = a / 255 - b / 65535
    found = difference(HostSource(each_device, a), HostSource(each_device, b))
    assert found.psnr_db == pytest.approx(-10 * np.log10(np.mean(error**2)), abs=1e-4)
    assert found.largest == pytest.approx(abs(error).max(), abs=1e-6)


def test_nan_equals_only_nan(device):
    odd = HostSource(device, np.array([[np.nan, np.inf, 1]], np.float32))
    assert difference(odd, odd).psnr_db == np.inf
    assert difference(odd, HostSource(device, np.array([[0, np.inf, 1]], np.float32))).largest == np.inf


def test_the_window_measures_against_a_second_picture():
    pixels, other = noise(), noise()
    other[7, 9, 1] ^= 16
    with using(pixels) as user:
        pane = user.pane
        for compared, words in [
            (other, f"PSNR {10 * np.log10(255**2 * pixels.size / 16**2):.2f} dB, largest error 16"),
            (pixels, "Identical"),
            (pixels[:50], "no PSNR: the pictures differ in size"),
        ]:
            pane.compared = HostSource(pane.device, compared)
            user.app.settle()
            assert words in user.words()
        pane.compared = HostSource(pane.device, other)
        user.keys("b")
        assert "Identical" not in user.words()


def test_the_split_follows_a_drag():
    with using(np.full((100, 200, 3), 40, np.uint8), filters=["invert"]) as user:
        user.click("split")
        width = user.workspace.picture_area.width
        user.drag((width // 2, 300), (150, 320))
        assert list(user.app.screenshot()[300, [140, 160], 0]) == [40, 215]
        assert user.pane.view.zoom is None
