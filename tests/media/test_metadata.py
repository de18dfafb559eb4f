"""Resolution, captions, location, orientation and map tags, from file to file."""

import struct

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, IptcImagePlugin

from tests.support import picture_files as make
from tests.support.picture_files import noise, ramps
from tests.support.saving import render
from viewer.editing.edit import Edit
from viewer.media.metadata.exif import from_parts
from viewer.media.metadata.summary import summary
from viewer.media.metadata.xmp import Packet
from viewer.media.reading import read_picture
from viewer.picture.metadata import Metadata
from viewer.pipeline.download import to_array
from viewer.pipeline.no_data import edited_with_gaps
from viewer.pipeline.source import HostSource

WITH_XMP = [".png", ".jpg", ".tif", ".webp", ".avif", ".jxl"]


def written(path, data):
    path.write_bytes(data)
    return path


def with_iptc(jpeg, fields):
    records = b"".join(struct.pack(">BBBH", 0x1C, 2, key, len(value)) + value for key, value in fields)
    resource = b"8BIM\4\4\0\0" + len(records).to_bytes(4) + records + bytes(len(records) % 2)
    return jpeg[:2] + make.jpeg_segment(0xED, b"Photoshop 3.0\0" + resource) + jpeg[2:]


@pytest.mark.parametrize("suffix", [*WITH_XMP, ".bmp"])
def test_resolution_follows_a_resize_and_a_turn(suffix, tmp_path):
    source = written(tmp_path / "fax.tif", make.by_pillow(ramps(), "TIFF", dpi=(204, 98)))
    assert read_picture(source).metadata.pixel_aspect == pytest.approx(98 / 204)
    result = render(source, tmp_path / f"a{suffix}", rotate=90, resize="50%")
    assert read_picture(result).metadata.resolution == (49, 102, True)
    if suffix in (".png", ".jpg", ".tif", ".bmp"):
        with Image.open(result) as image:
            assert_allclose(np.float64(image.info["dpi"]), (49, 102), atol=0.02)


def test_a_stretch_keeps_square_pixels_square_and_orientation_swaps_oblong_ones(tmp_path):
    source = written(tmp_path / "a.png", make.by_pillow(ramps(), "PNG", dpi=(300, 300)))
    assert read_picture(render(source, source, resize="24x32")).metadata.resolution == (150, 150, True)
    sideways = make.by_pillow(ramps(), "JPEG", dpi=(200, 100), exif=make.camera_exif(6))
    assert read_picture(sideways).metadata.resolution == (100, 200, True)


@pytest.mark.parametrize("suffix", [*WITH_XMP, ".gif"])
def test_captions_cross_from_png_text_and_iptc_to_any_format(suffix, tmp_path, caplog):
    texts = {"Title": "A <b> & c", "Description": "東京", "Author": "Zoë", "Copyright": "© Me"}
    fields = zip((5, 120, 80, 116), (text.encode() for text in texts.values()), strict=True)
    grey = np.zeros((8, 8, 3), np.uint8)
    for data in (
        make.by_pillow(grey, "PNG", pnginfo=make.png_texts(texts)),
        with_iptc(make.by_pillow(grey, "JPEG"), fields),
    ):
        result = render(written(tmp_path / "source", data), tmp_path / f"a{suffix}")
        assert summary(read_picture(result).metadata) == texts
    assert not caplog.messages


def test_iptcs_date_and_time_become_one_xmp_date(tmp_path, caplog):
    data = with_iptc(make.by_pillow(ramps(), "JPEG"), [(62, b"20230805"), (63, b"171653+0200")])
    packet = Packet(read_picture(render(written(tmp_path / "a.jpg", data), tmp_path / "a.webp")).metadata.xmp)
    assert packet.values("xmp:CreateDate") == ["2023-08-05T17:16:53+02:00"]
    assert not caplog.messages


def test_other_programs_find_iptc_and_a_pngs_copyright(tmp_path, caplog):
    source = written(
        tmp_path / "a.jpg", with_iptc(make.by_pillow(ramps(), "JPEG"), [(25, b"cat"), (25, b"dog")])
    )
    with Image.open(render(render(source, tmp_path / "a.png"), source)) as image:
        assert IptcImagePlugin.getiptcinfo(image) == {(2, 25): [b"cat", b"dog"]}
    info = make.png_texts({"Copyright": "Me", "parameters": "seed 7"})
    with Image.open(
        render(written(tmp_path / "b.png", make.by_pillow(ramps(), "PNG", pnginfo=info)), source)
    ) as image:
        assert image.getexif()[33432] == "Me"
    assert caplog.messages == [f"{source}: left out the text ('parameters')"]


@pytest.mark.parametrize("suffix", WITH_XMP)
def test_strip_takes_the_location_from_every_place(suffix, tmp_path):
    exif = Image.Exif()
    exif.update(
        {
            271: "Maker",
            34665: {37500: b"noted in Zanzibar"},
            34853: {1: "N", 2: (6.0, 9.0, 0.0), 18: "Zanzibar"},
        }
    )
    xmp = make.xmp(
        'xmp:Rating="5" exif:GPSLatitude="Zanzibar" photoshop:City="Zanzibar"',
        '<other:Shot rdf:parseType="Resource"><other:GpsLongitude>Zanzibar</other:GpsLongitude></other:Shot>',
    )
    data = with_iptc(make.by_pillow(ramps(), "JPEG", exif=exif, xmp=xmp), [(90, b"Zanzibar"), (116, b"Me")])
    assert summary(read_picture(data).metadata)["Location"] == "6.15000° N"
    result = render(source := written(tmp_path / "source", data), tmp_path / f"a{suffix}", strip="gps")
    metadata = read_picture(result).metadata
    assert b"Zanzibar" not in result.read_bytes() + (metadata.iptc or b"")
    assert summary(metadata) == {"Camera": "Maker", "Copyright": "Me", "Rating": "5 of 5"}
    bare = read_picture(render(source, result, strip="all")).metadata
    assert (bare.exif, bare.xmp, bare.iptc) == (None, None, None)


def test_strip_all_keeps_the_profile_and_warns_of_nothing(tmp_path, caplog):
    data = make.by_pillow(
        ramps(), "JPEG", exif=make.camera_exif(), icc_profile=make.rgb_profile(), dpi=(9, 9)
    )
    result = read_picture(render(written(tmp_path / "a.jpg", data), tmp_path / "a.bmp", strip="all"))
    assert (result.colour_space, result.metadata.resolution) == (read_picture(data).colour_space, None)
    assert not caplog.messages


def test_damaged_xmp_is_carried_but_never_trusted_to_be_stripped(tmp_path, caplog):
    source = written(tmp_path / "a.jpg", make.by_pillow(ramps(), "JPEG", xmp=b"<x exif:GPSLatitude='1'"))
    assert b"GPSLatitude" in render(source, tmp_path / "a.png").read_bytes()
    assert b"GPSLatitude" not in render(source, tmp_path / "a.png", strip="gps").read_bytes()
    assert "damaged" in caplog.text


def test_xmp_is_made_true_and_cut_to_fit_jpeg(tmp_path, caplog):
    xmp = make.xmp(
        'xmp:Rating="3" exif:PixelXDimension="48" hdrgm:Version="1.0"',
        f"<xmp:Thumbnails>old</xmp:Thumbnails><photoshop:History>{'x' * 70000}</photoshop:History>",
    )
    source = written(tmp_path / "a.webp", make.by_pillow(ramps(), "WebP", xmp=xmp))
    packet = Packet(read_picture(render(source, tmp_path / "a.jpg", rotate=90)).metadata.xmp)
    assert {name: packet.values(name) for name in packet.names} == {
        "xmp:Rating": ["3"],
        "exif:PixelXDimension": ["32"],
    }
    assert "longest parts of the XMP" in caplog.text


@pytest.mark.parametrize(
    "xmp",
    [make.xmp('tiff:Orientation="6"'), make.xmp("", "<tiff:Orientation>6</tiff:Orientation>")],
    ids=[0, 1],
)
def test_xmp_orientation_applies_once_and_yields_to_exif(xmp, tmp_path):
    source = written(tmp_path / "a.webp", make.by_pillow(ramps(), "WebP", lossless=True, xmp=xmp))
    assert_array_equal(read_picture(render(source, tmp_path / "a.png")).pixels, np.rot90(ramps(), -1))
    assert read_picture(make.by_pillow(ramps(), "JPEG", xmp=xmp, exif=make.camera_exif(1))).size == (48, 32)


def test_summary_of_a_camera():
    exif = Image.Exif()
    details = {
        33434: 0.004,
        33437: 2.8,
        34855: 400,
        37386: 50.0,
        42036: "50mm\nf/1.8",
        36867: "2020:01:02 03:04:05",
    }
    exif.update({271: "NIKON CORPORATION", 272: "NIKON D300", 34665: details})
    assert summary(read_picture(make.by_pillow(ramps(), "JPEG", exif=exif)).metadata) == {
        "Camera": "NIKON D300",
        "Lens": "50mm f/1.8",
        "Exposure": "1/250 s, f/2.8, ISO 400, 50 mm",
        "Date": "2020-01-02 03:04:05",
    }


def geotiff(path, heights, raster_type=1, no_data="-9999", **options):
    tags = [
        (33550, "d", 3, (30, 30, 0), False),
        (33922, "d", 6, (0, 0, 0, 500000, 4000000, 0), False),
        (34735, "H", 12, (1, 1, 0, 2, 1025, 0, 1, raster_type, 3072, 0, 1, 32633), False),
        (42113, "s", 0, no_data, False),
    ]
    return written(path, make.tiff(heights, extratags=tags, **options))


@pytest.mark.parametrize(("raster_type", "inset_m"), [(1, 0), (2, 15)])
def test_a_geotiff_keeps_its_place(raster_type, inset_m, tmp_path, caplog):
    """A raster of points is tied at its first pixel's centre, which moves when pixels grow."""
    source = geotiff(tmp_path / "a.tif", noise(20, 40, dtype=np.float32), raster_type)
    with tifffile.TiffFile(render(source, tmp_path / "b.tif", crop=(10, 4, 20, 10), resize="50%")) as file:
        found = file.geotiff_metadata
        assert (found["ModelPixelScale"], found["ProjectedCSTypeGeoKey"]) == ([60, 60, 0], 32633)
        assert found["ModelTiepoint"] == [0, 0, 0, 500300 + inset_m, 3999880 - inset_m, 0]
        assert file.pages[0].nodata == -9999
    turned = read_picture(render(source, tmp_path / "c.tif", rotate=90)).metadata.georeference
    assert turned.map_from_pixels((0.5, 0.5)) == (501185 - inset_m, 3999985 + inset_m)
    assert not caplog.messages
    with tifffile.TiffFile(render(source, tmp_path / "d.tif", strip="gps")) as file:
        assert not file.is_geotiff


@pytest.mark.parametrize(
    ("dtype", "no_data", "edit"),
    [
        (np.int16, -9999, {"resize": "50%"}),
        (np.float32, np.nan, {"rotate": 20}),
        (np.uint16, 0, {"resize": "150%"}),
        (np.float32, -9999, {"filters": ["gaussian:sigma=1"]}),
    ],
)
def test_no_data_is_never_blended(dtype, no_data, edit, tmp_path):
    heights = np.full((30, 40), 150, dtype)
    heights[:, :14] = no_data
    result = tifffile.imread(
        render(geotiff(tmp_path / "a.tif", heights, 1, str(no_data)), tmp_path / "b.tif", **edit)
    )
    is_missing = (result == no_data) | np.isnan(result)
    assert_allclose(result[~is_missing], 150, atol=0.01)
    assert 0.3 < is_missing.mean() < 0.65


def test_a_real_value_never_becomes_no_data(each_device):
    values = np.uint8([[99, 101, 100, 100]] * 2)
    result = edited_with_gaps(HostSource(each_device, values), (), Edit(resize="2x1", interp="linear"), 100)
    assert to_array(result).tolist() == [[99, 100]]


@pytest.mark.parametrize(
    "edit", [{"resize": "50%"}, {"filters": ["gaussian:sigma=1"]}, {"flip": "v"}], ids=str
)
def test_no_data_beside_alpha_is_never_blended(edit, tmp_path):
    pixels = np.full((30, 40, 2), (150, 200), np.uint8)
    pixels[:, :15, 0] = 9
    tags = [(42113, "s", 0, "9", False)]
    source = written(
        tmp_path / "a.tif", make.tiff(pixels, extratags=tags, planarconfig="contig", extrasamples=[2])
    )
    result = tifffile.imread(render(source, tmp_path / "b.tif", **edit))
    assert set(result[..., 0].ravel()) == {9, 150}
    assert (result[:, -1] == (150, 200)).all()
    assert "flip" not in edit or (result == pixels).all()


def test_no_data_follows_samples_that_are_stretched_or_looked_up():
    tag, indices = [(42113, "s", 0, "1", False)], np.uint8([[0, 1]])
    palette = read_picture(make.tiff(indices, colormap=np.full((3, 256), 257, np.uint16), extratags=tag))
    assert (palette.pixels.tolist(), palette.metadata.no_data) == ([[[1, 1, 1, 255], [1, 1, 1, 0]]], None)
    shallow = read_picture(make.bare_tiff(b"\1\0", 2, 1, 4, more={42113: ord("1")}))
    assert shallow.metadata.no_data == shallow.pixels[0, 1] == 17


def test_gdals_mask_is_alpha_and_not_a_page(tmp_path, caplog):
    with tifffile.TiffWriter(path := tmp_path / "a.tif") as writer:
        writer.write(ramps(), metadata=None)
        writer.write(mask := noise(32, 48) > 99, photometric="mask", subfiletype=4, metadata=None)
    assert_array_equal(tifffile.imread(render(path, path)), np.dstack([ramps(), mask * 255]))
    assert not caplog.messages


@pytest.mark.parametrize("layout", ["contig", "separate"])
def test_any_band_of_a_map_can_be_read(layout, tmp_path, caplog):
    bands = noise(5, 6, 4, dtype=np.uint16)
    stored = bands if layout == "contig" else np.moveaxis(bands, 2, 0)
    source = geotiff(tmp_path / "a.tif", stored, photometric="minisblack", planarconfig=layout)
    band = read_picture(render(source, tmp_path / "b.tif", at="c=3"))
    assert_array_equal(band.pixels, bands[..., 3])
    assert band.metadata.georeference
    assert not caplog.messages
    read_picture(source)
    assert "is taken for alpha" in caplog.text


def test_strip_knows_the_location_in_a_drones_xmp_and_in_gdals_list(tmp_path):
    xmp = make.xmp('other:LRFTargetLat="Zanzibar" other:Flat="kept"')
    gdal = (
        '<GDALMetadata><Item name="EXIF_GPSLatitude">Zanzibar</Item><Item name="A">kept</Item></GDALMetadata>'
    )
    tags = [(700, "B", len(xmp), xmp, False), (42112, "s", 0, gdal, False)]
    source = written(tmp_path / "a.tif", make.tiff(ramps(), extratags=tags))
    data = render(source, source, strip="gps").read_bytes()
    assert (data.count(b"Zanzibar"), data.count(b"kept")) == (0, 2)


def test_a_preview_in_the_makers_note_is_erased(tmp_path):
    preview, exif = make.by_pillow(noise(16, 16, 3), "JPEG"), Image.Exif()
    exif[34665] = {37500: b"before\xd8\xff\xdb\0\2..." + preview + b"after"}
    source = written(tmp_path / "a.jpg", make.by_pillow(ramps(), "JPEG", exif=exif))
    data = render(source, source, crop=(0, 0, 9, 9)).read_bytes()
    assert b"before\xd8\xff\xdb\0\2...\xff" + bytes(len(preview) - 1) + b"after" in data


@pytest.mark.parametrize("encoding", ["utf-16-be", "utf-16", "latin-1"])
def test_xmp_in_another_encoding_is_not_damaged(encoding):
    text = make.xmp("", "<dc:rights>Zoë</dc:rights>").decode() + '<?xpacket end="w"?>remains>'
    metadata = read_picture(make.by_pillow(ramps(), "JPEG", xmp=text.encode(encoding))).metadata
    assert summary(metadata) == {"Copyright": "Zoë"}


def test_exifs_resolution_outranks_a_default_in_jfif():
    for jfif, stated in ((72, 300), (300, 72)):
        (exif := Image.Exif()).update({282: stated, 283: stated, 296: 2})
        data = make.by_pillow(ramps(), "JPEG", exif=exif, dpi=(jfif, jfif))
        assert read_picture(data).metadata.resolution == (300, 300, True)


def test_a_thumbnail_that_is_not_compressed_is_erased():
    main = struct.pack("<H2HII4x", 1, 274, 3, 1, 1)[:-4] + (26).to_bytes(4, "little")
    thumbnail = struct.pack("<H2HII2HII4x", 2, 273, 4, 1, 56, 279, 4, 1, 6)
    data = make.by_pillow(
        ramps(), "JPEG", exif=b"Exif\0\0II*\0\x08\0\0\0" + main + thumbnail + b"secret, more"
    )
    assert read_picture(data).metadata.exif.endswith(bytes(6) + b", more")


def test_a_cr3s_three_directories_become_one_block():
    main, details, gps = (Image.Exif() for _ in range(3))
    main[271], details[36867] = "Maker", "2020:01:02 03:04:05"
    gps.update({1: "N", 2: (6.0, 9.0, 0.0)})
    joined = from_parts(main.tobytes(), details.tobytes(), gps.tobytes())
    assert summary(Metadata(joined)) == {
        "Camera": "Maker",
        "Date": "2020-01-02 03:04:05",
        "Location": "6.15000° N",
    }
