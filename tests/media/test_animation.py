import struct

import imagecodecs
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from tests.support import picture_files as make
from viewer.base.errors import FileError
from viewer.media.picture_file import PictureFile
from viewer.media.reading import read_picture

FRAMES = [np.full((16, 20, 3), (60 * n, 200, 30), np.uint8) for n in range(4)]


def animated(format):
    others = [Image.fromarray(frame) for frame in FRAMES[1:]]
    return make.by_pillow(FRAMES[0], format, save_all=True, append_images=others, duration=[20, 40, 60, 80])


@pytest.mark.parametrize("format", ["GIF", "WEBP", "PNG", "AVIF", "TIFF"])
def test_frames_in_any_order_are_those_of_read_picture(format):
    data = animated(format)
    animation = PictureFile(data)
    assert (animation.is_animation, animation.frame_count) == (True, 4)
    frames = [
        (frame.index, frame, frame.duration_s) for frame in map(animation.read, (0, 1, 2, 3, 3, 0, 2, 1))
    ]
    animation.close()
    animation.close()
    for index, picture, duration_s in frames:
        assert_array_equal(picture.pixels, read_picture(data, frame=index).pixels)
        assert_allclose(picture.pixels[..., :3], FRAMES[index].astype(int), atol=5)
        assert duration_s == pytest.approx(0.1 if format == "TIFF" else 0.02 * (index + 1))


def test_stills_and_alternatives_are_not_animations():
    assert not PictureFile(make.by_pillow(FRAMES[0], "GIF")).is_animation
    assert not PictureFile(make.heic(*FRAMES[:2])).is_animation


def test_playing_decodes_each_frame_once(monkeypatch):
    animation, decode, calls = PictureFile(animated("PNG")), imagecodecs.png_decode, []
    monkeypatch.setattr(imagecodecs, "png_decode", lambda data: calls.append(data) or decode(data))
    for index in range(4):
        animation.read(index)
    assert len(calls) == 4


def test_a_gif_cut_off_in_a_later_frame_is_an_error():
    with pytest.raises(FileError, match="cut off"):
        read_picture(animated("GIF")[:-12])


def test_a_deep_avif_sequence_keeps_its_depth():
    frames = make.noise(3, 16, 16, 3, dtype=np.uint16, top=1023)
    animation = PictureFile(bytes(imagecodecs.avif_encode(frames, 100, bitspersample=10, speed=10)))
    assert_array_equal(animation.read(1).pixels, np.rint(frames[1] * (65535 / 1023)))


def test_apng_blends_and_disposes_in_sixteen_bits():
    def frame(x, greys, disposal, blend):
        control = struct.pack(">5I2H2B", 0, len(greys), 1, x, 0, 1, 10, disposal, blend)
        return (b"fcTL", control), (b"fdAT", bytes(4) + make.png_rows([np.array(greys, ">u2").tobytes()]))

    solid, half = (1001, 65535), (3001, 32768)
    poster = (b"IDAT", make.png_rows([bytes(8)]))
    frames = [
        frame(0, [solid] * 2, 0, 0),
        frame(1, [half], 2, 1),
        frame(0, [half], 1, 0),
        frame(0, [half], 0, 1),
    ]
    data = make.png(2, 1, 16, 4, (b"acTL", struct.pack(">II", 4, 0)), poster, *sum(frames, ()))
    animation = PictureFile(data)
    expected = [[solid, solid], [solid, (2001, 65535)], [half, solid], [half, solid]]
    assert_array_equal([animation.read(index).pixels[0] for index in range(4)], expected)
