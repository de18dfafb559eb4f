import functools
import struct

import imagecodecs
import numpy as np
import pytest

from tests.support import more_files as more
from tests.support import picture_files as make
from tests.support.decoding import RGB, jp2, opened, read, same
from viewer.base.errors import FileError, LimitError

JPEG_FAMILY = "1.2.840.10008.1.2.4."


@pytest.mark.parametrize(
    "coding",
    [
        {},
        {"syntax": "1.2.840.10008.1.2.1.99"},
        {"syntax": JPEG_FAMILY + "90", "encode": functools.partial(jp2, codecformat="j2k")},
        {"syntax": JPEG_FAMILY + "80", "encode": lambda f: imagecodecs.jpegls_encode(f.view("u2") & 0xFFF)},
        {
            "syntax": JPEG_FAMILY + "70",
            "encode": lambda f: imagecodecs.jpeg8_encode(
                f.view("u2") & 0xFFF, lossless=True, bitspersample=12
            ),
        },
    ],
    ids=["plain", "deflated", "JPEG 2000", "JPEG-LS", "lossless JPEG"],
)
def test_dicom_is_in_its_own_units_in_every_coding(coding):
    stored = make.noise(3, 16, 24, dtype=np.uint16, top=4095).astype(np.int16) - 2048
    tags = {"RescaleSlope": 2, "RescaleIntercept": -1024, "WindowCenter": [40, 9], "WindowWidth": [400, 9]}
    file = opened(more.dicom(stored, bits=12, **coding, **tags))
    assert file.stack.lengths == {"Z": 3}
    same(file.read(2).pixels, stored[2] * np.float32(2) - 1024)
    assert file.read(2).metadata.value_range == (-160, 239)


def test_dicom_inverts_monochrome1_and_takes_each_frames_own_rescale():
    from pydicom import Dataset

    groups = [Dataset(), Dataset()]
    for slope, group in enumerate(groups, 2):
        group.PixelValueTransformationSequence = [rescale := Dataset()]
        rescale.update({"RescaleSlope": slope, "RescaleIntercept": 0})
    data = more.dicom(np.uint8([[[1, 5]], [[2, 7]]]), "MONOCHROME1", PerFrameFunctionalGroupsSequence=groups)
    frame = opened(data, at="z=1").read()
    assert (frame.pixels.tolist(), frame.metadata.value_range) == ([[6, 21]], (21, 6))


def test_dicom_applies_its_palette_and_names_a_coding_that_it_lacks():
    tags = {}
    for colour, entries in (("Red", (0, 65535)), ("Green", (9, 8)), ("Blue", (700, 0))):
        tags[f"{colour}PaletteColorLookupTableDescriptor"] = [2, 0, 16]
        tags[f"{colour}PaletteColorLookupTableData"] = struct.pack("<2H", *entries)
    assert read(more.dicom(np.uint8([[1, 0]]), "PALETTE COLOR", **tags)).tolist() == [
        [[65535, 8, 0], [0, 9, 700]]
    ]
    with pytest.raises(FileError, match="holds pixels coded as MPEG2"):
        read(more.dicom(RGB, "RGB", syntax=JPEG_FAMILY + "100", encode=bytes))


def test_a_deflated_dicom_is_measured_before_it_is_inflated(monkeypatch):
    data = more.dicom(np.zeros((99, 16, 24), np.uint16), syntax="1.2.840.10008.1.2.1.99")
    monkeypatch.setenv("CLVIEW_MAX_INPUT_PIXELS", "10000")
    monkeypatch.setattr("pydicom.dcmread", None)
    with pytest.raises(LimitError):
        opened(data)


def test_a_dicoms_voi_table_sets_the_range(caplog):
    from pydicom import Dataset

    table = Dataset()
    table.add_new("LUTDescriptor", "US", [6, 100, 16])
    table.add_new("LUTData", "OW", struct.pack("<6H", 0, 0, 9, 500, 900, 900))
    assert opened(more.dicom(np.uint8([[1]]), VOILUTSequence=[table])).read().metadata.value_range == (
        101,
        104,
    )
    assert "straight ramp" in caplog.text
