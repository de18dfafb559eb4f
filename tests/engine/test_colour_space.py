"""A picture's colour space travels with it, so no stage applies a curve twice or leaves one out."""

import imagecodecs
import numpy as np
import pytest

import viewer
from tests.support.saving import save
from viewer.cli.main import main
from viewer.picture.colour import LINEAR


def linear_png(path, light):
    """16 bits under a linear profile."""
    save(path, np.float32(light), LINEAR)
    return path


@pytest.mark.parametrize("suffix", [".mp4", ".y4m"])
def test_linear_integers_get_the_curve_on_the_way_to_video(tmp_path, suffix):
    source = linear_png(tmp_path / "grey.png", np.full((32, 32, 3), 0.18))
    assert main(["render", str(source), "-o", str(tmp_path / f"out{suffix}")]) == 0
    video = viewer.render(tmp_path / f"out{suffix}")
    assert video.dtype == np.uint16
    assert np.abs(video.astype(int) - 30224).max() <= 1


def test_linear_light_leaves_linear_integers_undecoded(tmp_path):
    source = linear_png(tmp_path / "stripes.png", np.indices((8, 8))[1] % 2)
    assert imagecodecs.imread(source).dtype == np.uint16
    mean = viewer.render(source, resize="50%", interp="linear", edge="repeat", linear=True) / 65535
    np.testing.assert_allclose(mean, 0.5, atol=1e-4)


def test_a_second_picture_keeps_its_own_colour_space_and_may_be_a_clip(tmp_path):
    light, black = linear_png(tmp_path / "light.png", np.full((8, 8), 0.5)), np.zeros((8, 8), np.uint8)
    assert viewer.render(black, filters=[f"blend:with={light},mode=add"], linear=True)[0, 0] == 188
    (clip := tmp_path / "clip.y4m").write_bytes(b"YUV4MPEG2 W8 H8 F25:1 Cmono\nFRAME\n" + b"\x64" * 64)
    assert viewer.render(black, filters=[f"blend:with={clip},mode=add"])[0, 0] == 100
