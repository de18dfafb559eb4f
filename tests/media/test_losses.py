"""The rule of every save: what the source holds is kept, or else named in one warning."""

import io

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, ImageSequence

from tests.support import more_files as more
from tests.support import picture_files as make
from tests.support.picture_files import noise, ramps
from tests.support.saving import render
from viewer.base.errors import FileError, UsageError
from viewer.editing.edit import Edit
from viewer.engine.conversion import save
from viewer.media.formats.boxes import box
from viewer.media.metadata.summary import summary
from viewer.media.opening import open_input
from viewer.media.picture_file import PictureFile
from viewer.media.reading import read_picture
from viewer.media.write_options import WriteOptions
from viewer.media.writers import WRITERS

SUFFIXES = {writer.name: writer.suffixes.split()[0] for writer in WRITERS}
FRAMES = [np.roll(ramps(), 7 * n, axis=1) // 32 * 32 for n in range(3)]
DURATIONS_MS = [40, 100, 250]


def animated(format, frames=FRAMES, **options):
    others = [Image.fromarray(frame) for frame in frames[1:]]
    return make.by_pillow(frames[0], format, save_all=True, append_images=others, **options)


def full_files():
    """Each format with all that Pillow can put in it."""
    tags = {"exif": make.camera_exif(), "xmp": make.xmp('xmp:Rating="4"'), "dpi": (300, 300)}
    timed = {"duration": DURATIONS_MS, **tags}
    return make.one_of_each() | {
        "JPEG": make.by_pillow(FRAMES[0], "JPEG", comment="a note", **tags),
        "PNG": animated("PNG", pnginfo=make.png_texts({"XML:com.adobe.xmp": tags["xmp"].decode()}), **timed),
        "WebP": animated("WebP", lossless=True, **timed),
        "AVIF": animated("AVIF", **timed),
        "GIF": animated("GIF", comment="a note", duration=DURATIONS_MS),
        "TIFF": animated("TIFF", dpi=(300, 300), tiffinfo={271: "Maker", 700: tags["xmp"]}),
        "HEIC": make.heic(*FRAMES, exif=tags["exif"], xmp=tags["xmp"]),
    }


def rarer_files():
    """The formats that Pillow cannot fill, each with a word for what else its file holds."""
    exif, xmp = make.camera_exif().removeprefix(b"Exif\0\0"), make.xmp('xmp:Rating="4"')
    planes, dpi = np.stack(FRAMES)[..., 0], bytes.fromhex("012c000000010001" * 2)
    np.savez(archive := io.BytesIO(), a=FRAMES[0], b=np.arange(3))
    jpeg = make.by_pillow(FRAMES[0], "JPEG", exif=make.camera_exif(), xmp=xmp)
    jp2 = bytes(imagecodecs.jpeg2k_encode(FRAMES[0], codecformat="jp2"))
    jp2 += box(b"uuid", bytes.fromhex("be7acfcb97a942e89c71999491e3afac"), xmp) + box(b"xml ", b"<a/>")
    psd = more.psd(FRAMES[0], layers=2, resources=[(1005, dpi), (1058, exif), (1060, xmp), (2000, b"ab")])
    light = dict.fromkeys(["R", "G", "B", "depth.Z"], np.ones((4, 4), np.float32))
    return {
        "camera raw": (more.dng((410, 820, 615), (0.5, 1, 0.75), xmp=xmp), ["raw data"]),
        "DICOM": (more.dicom(planes, PixelSpacing=[0.254, 0.254]), ["DICOM tags"]),
        "FITS": (more.fits(planes), ["FITS header"]),
        "PSD": (psd, ["2 layers", "Photoshop paths"]),
        "JPEG XL": (bytes(imagecodecs.jpegxl_encode_jpeg(jpeg)), []),
        "JPEG 2000": (jp2, ["XML descriptions"]),
        "ICO": (make.by_pillow(noise(32, 32, 3), "ICO", sizes=[(16, 16), (32, 32)]), []),
        "DDS": (more.dds(4, 4, bytes(48), dxgi=71, caps=0xFE00), ["5 other faces"]),
        "NumPy archive": (archive.getvalue(), ["1 other array"]),
        "EXR with layers": (make.exr(light, latitude=6.0), ["1 other channel", "1 other attribute"]),
    }


RARER = rarer_files()
FILES = full_files() | {name: data for name, (data, _) in RARER.items()}
FACT_COUNTS = {
    "JPEG": 4,
    "PNG": 4,
    "TIFF": 4,
    "WebP": 3,
    "AVIF": 3,
    "HEIC": 3,
    "GIF": 2,
    "PSD": 3,
    "DICOM": 2,
}
FACT_COUNTS |= {"camera raw": 2, "JPEG XL": 2, "JPEG 2000": 1, "FITS": 1, "ICO": 1}


def facts(path):
    """What a file holds, by a word of the warning that would name each fact's loss."""
    with PictureFile(path) as file:
        metadata = file.read().metadata
        lines = summary(metadata)
        return {
            "more ": file.frame_count if file.frame_count > 1 else None,
            "EXIF": lines.get("Camera"),
            "XMP": lines.get("Rating"),
            "resolution": lines.get("Resolution"),
            "Comment": "a note" in repr((metadata.texts, metadata.xmp)),
        }


@pytest.mark.parametrize("source", FILES)
def test_every_pair_of_formats_keeps_or_names_each_thing(source, tmp_path, caplog):
    (path := tmp_path / "source").write_bytes(FILES[source])
    held = {word: fact for word, fact in facts(path).items() if fact}
    assert len(held) == FACT_COUNTS.get(source, len(held))
    for name, suffix in SUFFIXES.items():
        caplog.clear()
        found = facts(render(path, tmp_path / f"out{suffix}", flip="h"))
        assert sum(f"out{suffix}" in message for message in caplog.messages) <= 1
        assert all(word in caplog.text for word in RARER.get(source, (b"", []))[1]), (name, caplog.text)
        for word, fact in held.items():
            assert (found[word] == fact) != (word in caplog.text), (name, word, caplog.text)
        if name == source:
            assert not caplog.messages


@pytest.mark.parametrize("format", ["GIF", "WebP", "PNG", "AVIF"])
def test_an_animation_keeps_its_frames_timing_and_looping(format, tmp_path):
    frames, durations_ms = [*FRAMES, FRAMES[2].copy()], [*DURATIONS_MS, 60]
    frames[3][9:12, 5:20] = 255
    options = {"lossless": True, "quality": 100, "duration": durations_ms, "loop": 3}
    (source := tmp_path / "source").write_bytes(animated(format, frames, **options))
    with (
        Image.open(render(source, tmp_path / f"a{SUFFIXES[format]}", flip="v")) as image,
        Image.open(source) as old,
    ):
        assert (image.n_frames, image.info.get("loop")) == (4, old.info.get("loop"))
        for frame, before, duration_ms in zip(
            *map(ImageSequence.Iterator, (image, old)), durations_ms, strict=True
        ):
            error = np.abs(np.int16(frame.convert("RGB")) - np.asarray(before.convert("RGB"))[::-1])
            assert error.mean() <= (2 if format == "AVIF" else 0)
            assert frame.info["duration"] == duration_ms


@pytest.mark.parametrize("suffix", [".gif", ".webp", ".png"])
def test_transparent_and_repeated_frames_come_back(suffix, tmp_path):
    frames = [np.dstack([FRAMES[0], np.zeros((32, 48), np.uint8)]) for _ in range(3)]
    for frame, left in zip(frames, (0, 20, 20), strict=True):
        frame[:, left : left + 9, 3] = 255
    np.save(source := tmp_path / "in.npy", np.stack(frames))
    with PictureFile(render(source, tmp_path / f"a{suffix}", frames="all", axes="TYXC", fps=30)) as file:
        found = [file.read(index) for index in range(file.frame_count)]
    assert sum(frame.duration_s for frame in found) == pytest.approx(0.1)
    for frame, expected in zip(found, frames, strict=True):
        assert_array_equal(frame.pixels * (frame.pixels[..., 3:] > 0), expected * (expected[..., 3:] > 0))


def test_gif_counts_repeats_where_others_count_plays(tmp_path):
    for options, plays in (({}, 1), ({"loop": 0}, 0), ({"loop": 2}, 3)):
        (source := tmp_path / "a.gif").write_bytes(animated("GIF", **options))
        with Image.open(render(source, tmp_path / "a.webp", frames="all")) as image:
            assert image.info["loop"] == plays


def test_gif_says_what_it_changes(tmp_path, caplog):
    np.save(source := tmp_path / "in.npy", noise(9, 32, 32, 4))
    render(source, tmp_path / "a.gif", frames="all", axes="TYXC", fps=120)
    assert all(word in caplog.text for word in ("256", "opaque or transparent", "50 frames a second"))


@pytest.fixture
def scan(tmp_path):
    """Three bilevel pages of different sizes, each with its own resolution and name."""
    with tifffile.TiffWriter(path := tmp_path / "scan.tif") as writer:
        for n in range(3):
            page = np.indices((200 + 10 * n, 300)).sum(0) // 40 % 2 > 0
            name = [(285, "s", 0, f"page {n}", False)]
            writer.write(page, resolution=(100 * (n + 1),) * 2, metadata=None, extratags=name)
    return path


def test_a_scan_replaces_itself_with_every_page(scan, caplog):
    before = [read_picture(scan, frame=n).pixels for n in range(3)]
    with tifffile.TiffFile(render(scan, scan, rotate=90)) as file, Image.open(scan) as image:
        for n, page in enumerate(file.pages):
            assert (page.bitspersample, page.compression, page.tags[285].value) == (1, 4, f"page {n}")
            assert page.resolution == (100 * (n + 1),) * 2
            image.seek(n)
            assert_array_equal(image.convert("L"), np.rot90(before[n]))
    with tifffile.TiffFile(render(scan, scan, rotate=1.7)) as file:
        assert [(page.bitspersample, page.compression) for page in file.pages] == [(8, 8)] * 3
    assert not caplog.messages


def test_frames_picks_pages_and_what_the_user_left_out_is_no_loss(scan, tmp_path, caplog):
    with tifffile.TiffFile(render(scan, tmp_path / "b.tif", frames="1:")) as file:
        assert [page.shape[0] for page in file.pages] == [210, 220]
    render(scan, tmp_path / "p-%d.png", frames="0:2")
    assert [summary(read_picture(p).metadata)["Resolution"] for p in sorted(tmp_path.glob("p-*"))] == [
        "100 dpi",
        "200 dpi",
    ]
    assert read_picture(render(scan, scan, frame=2)).size == (300, 220)
    assert not caplog.messages


def test_pages_that_cannot_be_saved_are_named(scan, tmp_path):
    with pytest.raises(FileError, match=r"frame 1 comes out 300x210.*--resize 300x200"):
        render(scan, tmp_path / "a.webp", frames="all")
    with pytest.raises(UsageError, match="page 0: crop"):
        render(scan, tmp_path / "a.tif", crop=(0, 0, 9, 205))
    assert list(tmp_path.iterdir()) == [scan]


def with_segment(marker, body):
    return FILES["JPEG"][:2] + make.jpeg_segment(marker, body) + FILES["JPEG"][2:]


@pytest.mark.parametrize(
    "data",
    [
        with_segment(0xE6, b"GoPro\0DEVC"),
        FILES["JPEG"] + b"a recording" * 9,
        make.png(1, 1, 8, 0, (b"mkBF", b"layers"), (b"IDAT", make.png_rows([[1]]))),
    ],
    ids=["segment", "trailer", "chunk"],
)
def test_private_data_is_named_unless_the_user_strips_it(data, tmp_path, caplog):
    (source := tmp_path / "source").write_bytes(data)
    render(source, tmp_path / "a.png", strip="all")
    assert not caplog.messages
    render(source, tmp_path / "a.png")
    assert "left out another program's private data" in caplog.text


def test_digits_that_float32_lacks_are_named(tmp_path, caplog):
    for exact in (np.int64([[1, 2**24]]), np.float64([[0.5, np.nan]])):
        np.save(source := tmp_path / "a.npy", exact)
        render(source, source)
    assert not caplog.messages
    (source := tmp_path / "a.tif").write_bytes(make.tiff(np.uint32([[1, 2**24 + 1]])))
    render(source, tmp_path / "a.png")
    assert "last digits" not in caplog.text
    render(source, source)
    assert "the last digits of its uint32 values" in caplog.text
    np.save(source := tmp_path / "a.npy", np.float64([[0.1]]))
    render(source, source)
    assert "the last digits of its float64 values" in caplog.text


@pytest.mark.parametrize(
    ("name", "data", "lost"),
    [
        ("a.jpg", animated("MPO"), "2 more pictures"),
        ("a.jpg", FILES["JPEG"] + b"\0\0\0\x18ftypmp42" + bytes(99), "the motion photo's clip"),
        ("a.png", FILES["GIF"], "2 more frames"),
        (
            "a.tif",
            make.tiff(noise(4, 4, 6), photometric="minisblack", planarconfig="contig"),
            "5 more channels",
        ),
        ("a.tif", FILES["camera raw"], "the sensor's raw data"),
        ("a.tif", FILES["PSD"], "2 layers"),
        ("a.exr", FILES["EXR with layers"], "1 other channel"),
        ("a.npy", FILES["NumPy archive"], "1 other array"),
        ("a.jpg", with_segment(0xE2, b"\0\2\0\1IJPEG"), "the thermal data"),
    ],
    ids=range(9),
)
def test_a_source_is_not_replaced_with_less(name, data, lost, tmp_path, caplog):
    (path := tmp_path / name).write_bytes(data)
    with pytest.raises(FileError, match=f"replacing it would lose {lost}"):
        render(path, path, rotate=90)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], data)
    render(path, path.with_stem("b"), rotate=90)
    assert lost in caplog.text


def test_what_only_a_later_page_holds_is_guarded_too(tmp_path):
    with tifffile.TiffWriter(path := tmp_path / "a.tif") as writer:
        writer.write(noise(4, 4), metadata=None)
        writer.write(noise(4, 4, 6), photometric="minisblack", planarconfig="contig", metadata=None)
    with pytest.raises(FileError, match="would lose 5 more channels"):
        render(path, path, flip="h")


def test_a_copy_of_a_gif_is_an_animated_png(tmp_path, caplog):
    (source := tmp_path / "a.gif").write_bytes(FILES["GIF"])
    assert facts(render(source, tmp_path / "a.png", keeps_frames=True))["more "] == 3
    assert not caplog.messages


def test_a_copy_of_a_cine_loop_keeps_its_frames(tmp_path):
    (source := tmp_path / "a.dcm").write_bytes(more.dicom(noise(5, 8, 9), FrameTime=40))
    assert tifffile.imread(render(source, tmp_path / "a.tif", keeps_frames=True)).shape == (5, 8, 9)


def test_a_full_sized_page_is_kept_whatever_its_mark(tmp_path):
    with tifffile.TiffWriter(path := tmp_path / "a.tif") as writer:
        for n in range(2):
            writer.write(noise(8, 9, seed=n), subfiletype=n, metadata=None)
    assert_array_equal(read_picture(render(path, path), frame=1).pixels, noise(8, 9, seed=1))


def test_a_pyramids_levels_are_not_pages(tmp_path, caplog):
    with tifffile.TiffWriter(path := tmp_path / "a.tif") as writer:
        for level in range(3):
            writer.write(noise(32 >> level, 32 >> level), subfiletype=level > 0, metadata=None)
    assert len(tifffile.imread(render(path, path, crop=(0, 0, 20, 20)))) == 20
    assert caplog.messages == [f"{path}: left out 2 reduced copies"]


@pytest.mark.parametrize(("axes", "options"), [("TZCYX", {"imagej": True}), ("CZTYX", {})])
def test_a_stack_keeps_its_axes(axes, options, tmp_path, caplog):
    volume, tags = noise(5, 2, 5, 8, 9, dtype=np.uint16), {"axes": axes, "unit": "um", "spacing": 0.5}
    tifffile.imwrite(source := tmp_path / "a.tif", volume, metadata=tags, resolution=(4, 4), **options)
    with tifffile.TiffFile(render(source, source, flip="h")) as file:
        assert file.series[0].axes == axes
        assert_array_equal(file.asarray(), volume[..., ::-1])
        assert file.pages[0].resolution == (4, 4)
        assert not options or (file.imagej_metadata["unit"], file.imagej_metadata["spacing"]) == ("um", 0.5)
    with tifffile.TiffFile(render(source, tmp_path / "b.tif", at="c=1")) as file:
        assert not options or file.imagej_metadata["spacing"] == 0.5
    np.savez(source := tmp_path / "a.npz", volume)
    assert_array_equal(np.load(render(source, tmp_path / "b.npy", axes=axes)), volume)
    np.save(source := tmp_path / "a.npy", volume)
    assert_array_equal(np.load(render(source, source, flip="v", axes=axes)), volume[..., ::-1, :])
    assert np.load(render(source, tmp_path / "b.npy", axes=axes, frames="2:7")).shape == (5, 8, 9)
    assert not caplog.messages


def test_a_cancelled_save_leaves_nothing(scan, device):
    class CancelledError(Exception):
        pass

    def progress(done, total):
        seen.append((done, total))
        if done == 2:
            raise CancelledError

    seen, before = [], scan.read_bytes()
    with open_input(scan) as opened, pytest.raises(CancelledError):
        save(device, opened, (), Edit(rotate=90), scan, WriteOptions(force=True), progress)
    assert seen == [(0, 3), (1, 3), (2, 3)]
    assert (list(scan.parent.iterdir()), scan.read_bytes()) == ([scan], before)


def test_numbered_pictures_are_not_replaced_by_their_own_clip(tmp_path):
    for n, frame in enumerate(FRAMES):
        Image.fromarray(frame).save(tmp_path / f"f-{n}.png")
    with pytest.raises(FileError, match="is read by this save"):
        render(tmp_path / "f-%d.png", tmp_path / "f-1.png")
