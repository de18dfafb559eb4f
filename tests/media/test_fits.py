import numpy as np
import pytest

from tests.support import more_files as more
from tests.support import picture_files as make
from tests.support.decoding import read, same
from viewer.base.errors import FileError


@pytest.mark.parametrize("is_compressed", [False, True])
def test_fits_is_in_its_own_units_with_the_first_row_at_the_bottom(is_compressed):
    cube = make.noise(3, 16, 24, dtype=np.uint16)
    data = more.fits(cube, cube[1].view(np.int16), is_compressed=is_compressed)
    same(read(data, at="z=2"), cube[2, ::-1].astype(np.float32))
    same(read(data, layer="err"), cube[1, ::-1].view(np.int16).astype(np.float32))
    same(read(data, axes="CYX"), np.moveaxis(cube[:, ::-1], 0, -1))


def test_fits_scales_marks_blanks_and_notices_a_cut(capfd):
    data = more.fits(np.int16([[4, -1]]), BLANK=-1, BSCALX=0.5).replace(b"BSCALX", b"BSCALE")
    same(read(data), np.float32([[2, np.nan]]))
    with pytest.raises(FileError, match="cut off"):
        read(more.fits(make.noise(90, 90))[:-4000])
    assert capfd.readouterr() == ("", "")


def test_fits_images_of_one_name_differ_by_version():
    data = more.fits(np.int16([[1, 1]]), np.int16([[2, 2]]), EXTVER=1).replace(b"'ERR ", b"'SCI ")
    head, _, tail = data.rpartition(b"EXTVER  =                    1")
    assert read(head + b"EXTVER  =                    2" + tail, layer="sci:2").tolist() == [[2, 2]]
