"""JPEG files that are only turned, and those that lack their end marker."""

import sys

import imagecodecs
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import viewer
from tests.support import picture_files as make
from tests.support.picture_files import by_pillow, noise
from tests.support.saving import render
from viewer.base.errors import FileError
from viewer.editing.edit import Edit
from viewer.engine.conversion import save
from viewer.media.opening import open_input
from viewer.media.reading import read_picture
from viewer.media.write_options import WriteOptions

KINDS = {
    "420": {"subsampling": 2},
    "422": {"subsampling": 1, "exif": make.camera_exif(6)},
    "progressive": {"subsampling": 0, "progressive": True},
    "restarts": {"restart_marker_rows": 1, "exif": make.camera_exif(5)},
}


@pytest.mark.parametrize("kind", [*KINDS, "grey"])
def test_flips_and_right_angles_lose_nothing(kind, tmp_path):
    pixels = noise(32, 48) if kind == "grey" else noise(32, 48, 3)
    (source := tmp_path / "a.jpg").write_bytes(by_pillow(pixels, "JPEG", quality=60, **KINDS.get(kind, {})))
    upright = render(source, tmp_path / "upright.jpg")
    for edit, undo in [({"rotate": 90}, {"rotate": -90}), *[({"flip": f}, {"flip": f}) for f in ("h", "v")]]:
        result = render(source, tmp_path / "b.jpg", **edit)
        with Image.open(result) as image:
            assert image.getexif().get(274, 1) == 1
            # Only the decoder's rounding differs, which is not the same in every direction.
            assert np.abs(np.int16(image) - viewer.render(source, **edit)).max() <= 4
        assert result.stat().st_size < 1.02 * source.stat().st_size
        assert_array_equal(read_picture(render(result, result, **undo)).pixels, read_picture(upright).pixels)


def test_only_a_reversed_side_must_be_whole_blocks(tmp_path):
    (source := tmp_path / "a.jpg").write_bytes(by_pillow(noise(27, 48, 3), "JPEG", quality=60))

    def is_lossless(**options):
        with Image.open(render(source, tmp_path / "b.jpg", **options)) as image, Image.open(source) as old:
            options.pop("quality", None)
            assert np.abs(np.int16(image) - viewer.render(source, **options)).mean() < 4
            return sorted(image.quantization[0]) == sorted(old.quantization[0])

    assert is_lossless()
    assert is_lossless(flip="h")
    assert is_lossless(rotate=90)
    assert not is_lossless(flip="v")
    assert not is_lossless(flip="h", quality=99)
    assert not is_lossless(rotate=90, canvas="same")


def test_stray_bytes_are_turned_without_noise(tmp_path, capfd):
    data = by_pillow(noise(32, 48, 3), "JPEG")
    (source := tmp_path / "a.jpg").write_bytes(data[:-2] + b"stray bytes" * 9 + data[-2:])
    assert read_picture(render(source, source, rotate=90)).size == (32, 48)
    assert capfd.readouterr() == ("", "")


def test_a_jpeg_that_stores_rgb_keeps_its_colours(tmp_path):
    data = imagecodecs.jpeg8_encode(make.ramps(), 95, colorspace="RGB", outcolorspace="RGB")
    (source := tmp_path / "a.jpg").write_bytes(data)
    assert (
        np.abs(np.int16(read_picture(render(source, source, flip="h")).pixels) - make.ramps()[:, ::-1]).max()
        < 6
    )


@pytest.mark.parametrize("kind", KINDS)
def test_a_whole_picture_needs_no_end_marker_but_a_cut_one_is_refused(kind):
    data = by_pillow(noise(32, 48, 3), "JPEG", **KINDS[kind])
    for whole in (data[:-2], data[:-1], data[:-2] + bytes(500)):
        assert_array_equal(read_picture(whole).pixels, read_picture(data).pixels)
    markers = [at for at in range(len(data) - 3) if data[at] == 0xFF and 0xD0 <= data[at + 1] <= 0xDA]
    for length in [*markers[1:], *range(len(data) - 6, markers[1], -37)]:
        for cut in (data[:length], data[:length] + bytes(500)):
            with pytest.raises(FileError, match="cut off"):
                read_picture(cut)


def test_a_turn_is_of_the_picture_that_was_opened(tmp_path, device):
    (source := tmp_path / "a.jpg").write_bytes(by_pillow(noise(32, 48, 3), "JPEG"))
    with open_input(source) as opened:
        for _ in range(2):
            save(device, opened, (), Edit(flip="h"), source, WriteOptions(force=True))
    assert np.abs(np.int16(read_picture(source).pixels) - opened.frame.pixels[:, ::-1]).max() <= 4


def test_without_jpeglib_a_turn_is_encoded_again_and_says_so(tmp_path, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "jpeglib", None)
    (source := tmp_path / "a.jpg").write_bytes(by_pillow(noise(32, 48, 3), "JPEG"))
    assert read_picture(render(source, source, rotate=90)).size == (32, 48)
    assert "encoded again" in caplog.text


def test_a_depth_that_jpeg_lacks_is_not_ignored(tmp_path, caplog):
    (source := tmp_path / "a.jpg").write_bytes(by_pillow(noise(32, 48, 3), "JPEG"))
    render(source, source, depth=16)
    assert "rounded to 8 bits" in caplog.text
