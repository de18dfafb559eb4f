import io

import numpy as np
import pytest
import tifffile

from tests.support import more_files as more
from tests.support import picture_files as make
from tests.support.decoding import RGB, opened, read, same
from viewer.base.errors import FileError


def test_camera_raw_is_developed_with_its_white_balance_and_has_a_preview(capfd):
    data = more.dng((410, 820, 615), neutral=(0.5, 1, 0.75), orientation=6)
    file = opened(data)
    frame, preview = file.read(), file.preview()
    assert (frame.pixels.shape, frame.pixels.dtype) == ((96, 64, 3), np.uint16)
    grey = 1.055 * (820 / 4095) ** (1 / 2.4) - 0.055
    np.testing.assert_allclose(frame.pixels[48, 32] / 65535, grey, atol=0.002)
    assert b"Maker" in frame.metadata.exif
    same(preview.pixels, np.full((24, 16, 3), (0, 0, 200), np.uint8))
    with pytest.raises(FileError, match="cut off"):
        read(data[:-3000])


def test_a_developed_tiff_that_keeps_its_cameras_tags_is_still_a_tiff():
    same(read(make.tiff(RGB, extratags=[(271, "s", 0, "Canon"), (50706, "B", 4, (1, 4, 0, 0))])), RGB)


def test_a_dng_that_lacks_whole_tiles_is_cut_off():
    tags = [(271, "s", 0, "Maker"), (272, "s", 0, "Model"), (50706, "B", 4, (1, 4, 0, 0))]
    tags += [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    coding = {
        "compression": "jpeg",
        "compressionargs": {"lossless": True, "bitspersample": 16},
        "bitspersample": 16,
    }
    data = make.tiff(
        make.noise(64, 64, dtype=np.uint16), photometric="cfa", tile=(32, 32), extratags=tags, **coding
    )
    assert read(data).shape == (64, 64, 3)
    with pytest.raises(FileError, match="cut off"):
        read(data[: tifffile.TiffFile(io.BytesIO(data)).pages.first.dataoffsets[2]])
