import functools
import sys

import imagecodecs
import numpy as np
import pytest

from tests.support import picture_files as make
from tests.support.decoding import RGBA, jxl, opened, read, same
from tests.support.saving import save
from viewer.media.formats.jpeg_xl_header import Header
from viewer.picture.colour import ColourSpace


@pytest.mark.parametrize("has_times", [True, False])
def test_jpeg_xl_animates(has_times, monkeypatch, caplog):
    if not has_times:
        monkeypatch.setattr(Header, "read_durations_s", lambda self: None)
    frames = make.noise(5, 16, 300, 4)
    file = opened(jxl(frames))
    assert (file.is_animation, file.frame_count) == (True, 5)
    for index in (0, 4, 2):
        same(file.read(index).pixels, frames[index])
    assert ("times cannot be read" in caplog.text) != has_times


def test_jpeg_xl_keeps_the_orientation_profile_and_exif_of_its_jpeg():
    profile = make.rgb_profile()
    jpeg = make.by_pillow(make.ramps(), "JPEG", icc_profile=profile, exif=make.camera_exif(6), quality=100)
    found, expected = opened(imagecodecs.jpegxl_encode_jpeg(jpeg)).read(), opened(jpeg).read()
    np.testing.assert_allclose(found.pixels.astype(int), expected.pixels, rtol=0, atol=3)
    assert found.colour_space.icc == profile
    assert b"Maker" in found.metadata.exif


def test_a_jpeg_xl_header_names_its_colour_space():
    # Each field is a value and its width: 8x8, 10 bits, D65, Rec. 2020, PQ, and a peak of 4000 nits.
    fields = [(0x0AFF, 16), (1, 1), (0, 5), (1, 3), (0, 1), (1, 1), (5, 3), (0, 3), (0, 1), (1, 2), (1, 1)]
    fields += [
        (0, 2),
        (1, 1),
        (0, 1),
        (0, 1),
        (0, 2),
        (1, 2),
        (2, 2),
        (7, 4),
        (0, 1),
        (2, 2),
        (14, 4),
        (1, 2),
    ]
    fields += [(0, 1), (0x6BD0, 16), (0, 33), (0, 2), (1, 1)]
    number = functools.reduce(lambda rest, field: rest << field[1] | field[0], reversed(fields), 0)
    header = Header(number.to_bytes(20, "little"))
    assert (header.width, header.bits, header.orientation) == (8, 10, 6)
    assert (header.colour_space.cicp, header.colour_space.peak_nits) == ((9, 16), 4000)


@pytest.mark.parametrize("platform", [b"APPL", b"MSFT", b"SUNW", bytes(4)])
def test_lossless_jpeg_xl_keeps_any_profile(platform, tmp_path, caplog):
    profile = bytes(make.rgb_profile(gamma=1.6)).ljust(5000, b"\0")
    profile = len(profile).to_bytes(4) + profile[4:40] + platform + profile[44:]
    frame = opened(save(tmp_path / "a.jxl", RGBA, ColourSpace.from_icc(profile)).read_bytes()).read()
    same(frame.pixels, RGBA)
    assert frame.colour_space.icc == (None if sys.platform == "win32" else profile)
    assert ("cannot be read" in caplog.text) == (sys.platform == "win32")


def test_a_lossy_jpeg_xl_can_be_asked_for_12_bits():
    data = bytes(imagecodecs.jpegxl_encode(np.dstack([make.ramps(), make.ramps()[..., 0]]), distance=1))
    deeper = read(Header(data).deepened(data))
    assert len(np.unique(deeper)) > 256
    np.testing.assert_allclose(deeper / 257, read(data), atol=1 + 1 / 32)  # libjxl dithers 8 bits.
