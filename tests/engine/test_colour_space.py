"""A picture's colour space travels with it, so no stage applies a curve twice or leaves one out."""

import imagecodecs
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import viewer
from tests.support import colour as science
from tests.support.picture_files import noise, rgb_profile
from tests.support.saving import save
from viewer.cli.main import main
from viewer.editing.edit import Edit
from viewer.picture.colour import LINEAR, NAMED_SPACES, ColourSpace
from viewer.picture.pixels import PixelFormat
from viewer.pipeline.download import to_array
from viewer.pipeline.export import edited
from viewer.pipeline.source import HostSource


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


@pytest.mark.parametrize("linear", [False, True])
def test_blend_takes_its_second_picture_into_the_first_ones_space_unless_it_is_a_mask(tmp_path, linear):
    pixels, wide, plain = noise(8, 8, 3), tmp_path / "wide.png", tmp_path / "plain.png"
    Image.fromarray(np.full_like(pixels, 255)).save(wide, icc_profile=rgb_profile())
    Image.fromarray(pixels).save(plain)
    found = viewer.render(wide, filters=[f"blend:with={plain},amount=1"], linear=linear)
    assert_allclose(found, 255 * science.by_littlecms(pixels, science.SRGB_PROFILE, rgb_profile()), atol=0.6)
    Image.fromarray(pixels[..., 0]).save(plain)
    masked = viewer.render(wide, filters=[f"blend:with={plain},mode=multiply"])
    assert_array_equal(masked[..., 1], pixels[..., 0])


@pytest.mark.parametrize("suffix", [".tif", ".jpg"])
def test_inks_outside_srgb_reach_a_wider_space(tmp_path, suffix):
    inks, profile, exif = (
        noise(3, 2, 4).repeat(8, 0).repeat(8, 1),
        science.table_profile("CMYK"),
        Image.Exif(),
    )
    inks[:8, :8], exif[274], path = (255, 0, 255, 0), 3, tmp_path / f"print{suffix}"
    options = {"quality": 100} if suffix == ".jpg" else {}
    Image.frombytes("CMYK", (16, 24), inks.tobytes()).save(path, icc_profile=profile, exif=exif, **options)
    p3 = NAMED_SPACES["display-p3"].as_icc(PixelFormat(3, "uint8"))
    expected = 255 * science.by_littlecms(inks[::-1, ::-1], profile, p3)
    assert_allclose(viewer.render(path, colour_space="display-p3"), expected, atol=1)
    assert np.abs(viewer.render(viewer.render(path), colour_space="display-p3") - expected).max() > 20


def test_depth_deepens_the_whole_edit_and_not_only_its_result():
    pixels, dim_and_back = noise(8, 8, 3), ["levels:gamma=0.25", "levels:gamma=4"]
    assert_array_equal(viewer.render(pixels, depth=16), pixels.astype(np.uint16) * 257)
    assert_allclose(viewer.render(pixels, filters=dim_and_back, depth="float"), pixels / 255, atol=1e-5)
    deep = viewer.render(pixels / np.float32(255), filters=dim_and_back, depth=8)
    assert_array_equal(deep, pixels)


@pytest.mark.parametrize(
    "space", [NAMED_SPACES["adobe-rgb"], ColourSpace.from_cicp(9, 16)], ids=["gamma", "pq"]
)
def test_linear_light_follows_the_pictures_own_curve(device, space):
    stripes = HostSource(device, np.uint16(np.indices((8, 8))[1] % 2 * 65535), space)
    mean = to_array(edited(stripes, (), Edit(resize="50%", interp="linear", edge="repeat", linear=True)))
    expected = science.pq_encoded(5000) if space.is_hdr else 0.5 ** (256 / 563)
    assert_allclose(mean, 65535 * expected, atol=1)


def test_a_profile_file_converts_and_tags_and_a_bad_one_is_explained(tmp_path):
    (profile := tmp_path / "wide.icc").write_bytes(rgb_profile())
    np.save(source := tmp_path / "in.npy", pixels := noise(8, 8, 3))
    assert main(["render", str(source), "-o", str(tmp_path / "out.png"), "--colour-space", str(profile)]) == 0
    with Image.open(tmp_path / "out.png") as result:
        assert result.info["icc_profile"] == profile.read_bytes()
        expected = 255 * science.by_littlecms(pixels, science.SRGB_PROFILE, profile.read_bytes())
        assert_allclose(np.asarray(result), expected, atol=0.6)
    assert viewer.render(pixels[..., 0], colour_space=profile).shape == (8, 8, 3)
    faults = {
        b"junk": "not an ICC",
        science.table_profile("CMYK"): "for CMYK",
        rgb_profile()[:200]: "damaged",
    }
    for content, message in faults.items():
        profile.write_bytes(content)
        with pytest.raises(viewer.ViewerError, match=message):
            viewer.render(pixels, colour_space=profile)
    with pytest.raises(viewer.FileError, match="cannot read the colour profile"):
        viewer.render(pixels, colour_space=tmp_path / "none.icc")
