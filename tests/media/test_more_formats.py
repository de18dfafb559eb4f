import contextlib
import functools
import io
import struct
import sys

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from tests.support import more_files as more
from tests.support import picture_files as make
from tests.support.saving import save
from viewer.base.errors import FileError, LimitError
from viewer.media.formats.boxes import box
from viewer.media.formats.jpeg_xl_header import Header
from viewer.media.picture_file import PictureFile
from viewer.media.read_options import ReadOptions
from viewer.media.reading import identify
from viewer.picture.colour import NAMED_SPACES, ColourSpace

RGB, RGBA = make.noise(16, 24, 3), make.noise(16, 24, 4)
JPEG_FAMILY = "1.2.840.10008.1.2.4."
jxl = functools.partial(imagecodecs.jpegxl_encode, lossless=True, effort=1)
jp2 = functools.partial(imagecodecs.jpeg2k_encode, reversible=True)

MAKERS = {
    "JPEG XL": lambda: jxl(RGB),
    "JPEG 2000": lambda: jp2(RGB),
    "QOI": lambda: imagecodecs.qoi_encode(RGB),
    "DDS": lambda: make.by_pillow(RGB, "DDS"),
    "ICO": lambda: make.by_pillow(RGB, "ICO", sizes=[(24, 16)]),
    "PSD": lambda: more.psd(RGB, is_packed=True),
    "PCX": lambda: make.by_pillow(RGB, "PCX"),
    "SGI": lambda: make.by_pillow(RGB, "SGI"),
    "Sun raster": lambda: struct.pack(">8I", 0x59A66A95, 24, 16, 24, 0, 3, 0, 0) + RGB.tobytes(),
    "DICOM": lambda: more.dicom(RGB, "RGB"),
}


def opened(data, **options):
    return PictureFile(bytes(data), "a", ReadOptions(**options))


def read(data, **options):
    return opened(data, **options).read().pixels


def labels(data):
    file = opened(data)
    return [each.label for each in file.holdings(file.read())]


def same(found, expected):
    np.testing.assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize("name", MAKERS)
def test_each_format_is_read_exactly_and_refused_when_cut_off(name, capfd):
    data = bytes(MAKERS[name]())
    assert identify(data[:4096]) == name
    same(read(data), RGB)
    for length in (len(data) // 2, len(data) - 30):
        with pytest.raises(FileError, match="cut off"):
            read(data[:length])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", [*MAKERS, "FITS", "camera raw"])
def test_each_format_obeys_the_limit_on_pixels(name, monkeypatch):
    others = {"FITS": lambda: more.fits(RGB[..., 0]), "camera raw": lambda: more.dng((9, 9, 9), (1, 1, 1))}
    data = (MAKERS | others)[name]()
    monkeypatch.setenv("CLVIEW_MAX_INPUT_PIXELS", "383")
    with pytest.raises(LimitError):
        read(data)


@pytest.mark.parametrize("name", ["JPEG XL", "QOI", "DDS", "PSD", "PCX", "DICOM"])
def test_a_damaged_header_gives_a_picture_or_a_clear_error(name, monkeypatch):
    monkeypatch.setenv("CLVIEW_MAX_INPUT_PIXELS", "100000")
    data, refused = bytes(MAKERS[name]()), 0
    for at in range(132, 400, 9) if name == "DICOM" else range(30):
        with contextlib.suppress(FileError, LimitError):
            refused += 1
            read(data[:at] + bytes([data[at] ^ 0x55]) + data[at + 1 :])
            refused -= 1
    assert refused


@pytest.mark.parametrize("encode", [jxl, jp2, functools.partial(jp2, codecformat="j2k")])
@pytest.mark.parametrize("bits", [4, 10, 12, 16])
def test_samples_of_any_depth_span_their_type(encode, bits):
    samples = make.noise(16, 24, dtype=np.uint16, top=2**bits - 1).astype("u1" if bits < 8 else "u2")
    expected = np.rint(samples / (2**bits - 1) * np.iinfo(samples.dtype).max).astype(samples.dtype)
    same(read(encode(samples, bitspersample=bits)), expected)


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


def test_jpeg_2000_keeps_its_stored_values_beside_its_profile():
    data, profile = bytes(jp2(RGB, codecformat="jp2")), bytes(make.rgb_profile())
    header, colour = data.index(b"jp2h") - 4, data.index(b"colr") - 4
    box = (11 + len(profile)).to_bytes(4) + b"colr\2\0\0" + profile
    size = int.from_bytes(data[header : header + 4]) + len(box) - 15
    frame = opened(
        data[:header] + size.to_bytes(4) + data[header + 4 : colour] + box + data[colour + 15 :]
    ).read()
    same(frame.pixels, RGB)
    assert frame.colour_space.icc == profile


def test_dds_reads_masks_floats_and_blocks(caplog):
    same(read(more.dds(24, 16, RGBA[..., [2, 1, 0, 3]].tobytes(), dxgi=87)), RGBA)
    data = more.dds(2, 1, struct.pack("<2H", 0xF800, 0x041F), bits=16, masks=(0xF800, 0x7E0, 0x1F, 0))
    assert read(data).tolist() == [[[255, 0, 0], [0, 130, 255]]]
    light = (RGBA * np.float32(4)).astype("<f2")
    same(read(more.dds(24, 16, light.tobytes(), dxgi=10)), light.astype(np.float32))
    red = struct.pack("<HH4x", 0xF800, 0)
    assert read(more.dds(3, 2, red * 6, dxgi=72, caps=0xFE00)).tolist() == [[[255, 0, 0, 255]] * 3] * 2
    assert "first of its 6 faces" in caplog.text
    brightest = (3 | (1 << 60) - 1 << 5).to_bytes(16, "little")
    same(read(more.dds(3, 2, brightest, dxgi=95)), np.full((2, 3, 3), 65504, np.float32))
    with pytest.raises(FileError, match="holds DXGI format 133"):
        read(more.dds(4, 4, bytes(16), dxgi=133))


def test_an_icon_opens_at_its_largest_size():
    data = make.by_pillow(
        icon := make.noise(32, 32, 4), "ICO", sizes=[(16, 16), (32, 32)], bitmap_format="bmp"
    )
    same(read(data), icon)
    assert opened(data).read(1).pixels.shape == (16, 16, 4)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_psd_reads_every_depth_and_takes_no_selection_for_alpha(dtype, version):
    pixels = make.noise(5, 7, 4, dtype=dtype)
    data = more.psd(pixels, layers=2, version=version, is_packed=version == 2)
    same(read(data), pixels[..., :3])
    assert {"2 layers", "1 extra channel"} <= set(labels(data))


def test_psd_loses_its_white_matte_and_refuses_a_blank_merged_picture():
    assert read(more.psd(np.uint8([[[255, 204, 204, 51]]]), layers=-1)).tolist() == [[[255, 0, 0, 51]]]
    assert read(more.psd(np.uint8([[[0, 255, 255, 255]]]), mode=4)).tolist() == [[[0, 255, 255]]]
    with pytest.raises(FileError, match="Maximize Compatibility"):
        read(more.psd(RGB, resources=[(1057, b"\0\0\0\1\0")]))


def test_imageio_gives_a_palette_its_colours():
    image = Image.fromarray(RGB).quantize(16)
    same(read(make.by_pillow(image, "PCX")), np.asarray(image.convert("RGB")))
    xpm = b'/* XPM */\nstatic char *a[] = {\n"2 1 2 1",\n"r c #ff0000",\n"b c #0000ff",\n"rb"\n};\n'
    assert read(xpm).tolist() == [[[255, 0, 0], [0, 0, 255]]]
    same(read(make.by_pillow(np.full((16, 16, 4), 200, np.uint8), "ICNS"))[0, 0, 3], np.uint8(200))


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


def test_exr_layers_and_channels_can_be_chosen():
    names = [
        "R",
        "G",
        "B",
        "diffuse.R",
        "diffuse.G",
        "diffuse.B",
        "N.X",
        "N.Y",
        "N.Z",
        "depth.Z",
        "flow.u",
        "flow.v",
    ]
    data = make.exr({name: np.full((2, 2), value, np.float32) for value, name in enumerate(names, 1)})
    cases = {None: [1, 2, 3], "Diffuse": [4, 5, 6], "N": [7, 8, 9], "depth": 10, "flow": [11, 12, 0], "G": 2}
    assert {layer: read(data, layer=layer)[0, 0].tolist() for layer in cases} == cases
    assert "9 other channels" in labels(data)
    with pytest.raises(FileError, match=r"no layer 'sheen'.*diffuse"):
        read(data, layer="sheen")


def test_exr_parts_can_be_chosen_by_name():
    import OpenEXR

    parts = [OpenEXR.Part({}, {"Y": np.full((2, 2), i, np.float32)}, name) for i, name in enumerate("ab")]
    OpenEXR.File(parts).write(file := io.BytesIO())
    assert read(file.getvalue(), layer="b")[0, 0] == 1


def test_exr_chromaticities_name_its_primaries():
    rec2020 = NAMED_SPACES["rec2020"]
    data = make.exr({"RGB": np.ones((2, 2, 3), np.float32)}, chromaticities=rec2020.chromaticities)
    space = opened(data).read().colour_space
    assert (space.primaries, space.is_linear) == (rec2020.primaries, True)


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


def test_a_gif_has_its_profile():
    data, profile = make.by_pillow(RGB, "GIF"), bytes(make.rgb_profile())
    blocks = b"".join(
        bytes([len(profile[at : at + 255])]) + profile[at : at + 255] for at in range(0, len(profile), 255)
    )
    assert opened(data[:-1] + b"!\xff\x0bICCRGBG1012" + blocks + b"\0;").read().colour_space.icc == profile


def test_jpeg_2000_has_its_resolution():
    data = bytes(jp2(RGB, codecformat="jp2"))
    header, added = (
        data.index(b"jp2h") - 4,
        box(b"res ", box(b"resc", struct.pack(">4H2b", 100, 254, 300, 254, 4, 4))),
    )
    end = header + int.from_bytes(data[header : header + 4])
    data = data[:header] + box(b"jp2h", data[header + 8 : end], added) + data[end:]
    assert opened(data).read().metadata.resolution == (300, 100, True)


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


def test_fits_images_of_one_name_differ_by_version():
    data = more.fits(np.int16([[1, 1]]), np.int16([[2, 2]]), EXTVER=1).replace(b"'ERR ", b"'SCI ")
    head, _, tail = data.rpartition(b"EXTVER  =                    1")
    assert read(head + b"EXTVER  =                    2" + tail, layer="sci:2").tolist() == [[2, 2]]
