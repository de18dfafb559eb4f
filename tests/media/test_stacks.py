import io
import tracemalloc

import numpy as np
import pytest
import tifffile

from tests.support import picture_files as make
from viewer.base.errors import FileError, LimitError, UsageError
from viewer.media.picture_file import PictureFile
from viewer.media.read_options import ReadOptions
from viewer.media.stacks import file_array
from viewer.media.stacks.arrays import array_stack, guess_axes, only_plane
from viewer.media.stacks.clip import StackClip
from viewer.media.stacks.stack import Channel

TZCYX = make.noise(2, 5, 3, 6, 7, dtype=np.uint16)


def opened(data, **options):
    return PictureFile(data, "a", ReadOptions(**options))


def frames(file):
    return np.array([file.read(index).pixels for index in range(file.frame_count)])


def saved(save, *arguments, **keywords):
    save(file := io.BytesIO(), *arguments, **keywords)
    return file.getvalue()


def same(found, expected):
    np.testing.assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ((9, 8), "YX"),
        ((3, 9, 4), "YXC"),
        ((20, 30, 40), "ZYX"),
        ((64, 64, 64), "ZYX"),
        ((1, 9, 8), "ZYX"),
        ((8, 3, 32, 32), "NCYX"),
        ((8, 32, 32, 3), "NYXC"),
    ],
)
def test_a_shape_with_one_likely_meaning_needs_no_option(shape, axes):
    assert guess_axes(shape) == axes


@pytest.mark.parametrize("shape", [(3, 90, 80), (90, 80, 7), (512, 512, 100), (8, 3, 9, 3), TZCYX.shape])
def test_an_ambiguous_shape_names_the_option(shape):
    with pytest.raises(UsageError, match="--axes"):
        guess_axes(shape)


@pytest.mark.parametrize("batch_bytes", [1, 200, 1 << 20])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("axes", ["TZCYX", "YXCZT", "ZYTXC"])
def test_a_plane_is_found_in_any_layout(axes, order, batch_bytes, monkeypatch):
    monkeypatch.setattr(file_array, "_BATCH_BYTES", batch_bytes)
    data = make.npy(np.array(TZCYX.transpose(["TZCYX".index(a) for a in axes]), ">u2", order=order))
    same(frames(opened(data, axes=axes, at="t=1,c=2")), TZCYX[1, :, 2])
    same(opened(data, axes=axes, at="t=1,z=3").read().pixels, np.moveaxis(TZCYX[1, 3], 0, -1))


def test_a_tensors_second_channel_is_alpha_only_when_asked():
    data = make.npy(tensor := TZCYX[0, :, :2])
    same(frames(opened(data)), tensor.reshape(10, 6, 7))
    same(frames(opened(data, axes="NCHW")), np.moveaxis(tensor, 1, -1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"at": "z=9"}, "no plane at z=9; it has z from 0 to 4"),
        ({"at": "t=0"}, "no plane at t=0"),
        ({"axes": "TZYX"}, "names 4 axes"),
        ({"layer": "a"}, "--layer does not apply"),
    ],
)
def test_an_option_that_does_not_fit_is_refused(options, message):
    with pytest.raises(FileError, match=message):
        opened(make.npy(TZCYX[0, :, 0]), **options)


def test_the_count_of_planes_is_limited():
    with pytest.raises(LimitError, match="CLVIEW_MAX_STACK_PLANES"):
        array_stack(np.broadcast_to(0, (10**8, 20, 20)), "a", ReadOptions())


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_an_archive_opens_its_picture_or_the_array_that_is_named(save, caplog):
    volume = TZCYX[0, :, 0]
    same(frames(opened(saved(save, labels=np.arange(4), volume=volume))), volume)
    assert not caplog.text
    data = saved(save, step=3, Images=volume, mask=volume[1])
    same(opened(data, layer="mask").read().pixels, volume[1])
    same(opened(data, layer="images", at="z=4").read().pixels, volume[4])
    same(opened(data).read().pixels, volume[0])
    assert "choose with --layer from Images, mask" in caplog.text
    with pytest.raises(FileError, match="no array 'depth'"):
        opened(data, layer="depth")
    with pytest.raises(FileError, match="cut off"):
        opened(data[:-40])


@pytest.mark.parametrize(
    "flavour",
    [{"ome": True, "compression": "zlib"}, {"imagej": True}, {"imagej": True, "truncate": True}, {}],
    ids=str,
)
def test_a_hyperstack_keeps_its_pages_and_gains_axes(flavour):
    data = saved(tifffile.imwrite, TZCYX, photometric="minisblack", metadata={"axes": "TZCYX"}, **flavour)
    file = opened(data)
    same(frames(file), TZCYX.reshape(-1, 6, 7))
    assert file.stack.lengths == {"T": 2, "Z": 5, "C": 3}
    same(file.stack.read({"Z": 4, "C": 1}), TZCYX[0, 4, 1])
    file = opened(data, at="c=2,t=1")
    same(frames(file), TZCYX[1, :, 2])
    assert "25 other planes" in [each.label for each in file.holdings(file.read())]


def test_plain_pages_volumes_and_later_series_are_stacks():
    volume = make.noise(5, 16, 32, 3)
    same(opened(make.tiff(volume), at="z=2").read().pixels, volume[2])
    same(opened(make.tiff(volume), axes="TYXC", at="t=3").read().pixels, volume[3])
    same(frames(opened(make.tiff(volume, volumetric=True, tile=(2, 16, 16)))), volume)
    with tifffile.TiffWriter(file := io.BytesIO(), ome=True) as writer:
        for name, samples in (("left", TZCYX[0, :, 0]), ("right", TZCYX[1, :, 1])):
            writer.write(samples, metadata={"axes": "ZYX", "Name": name})
    same(frames(opened(file.getvalue(), layer="right")), TZCYX[1, :, 1])


def test_a_wrong_description_does_not_keep_pages_from_opening():
    data = make.tiff(TZCYX[0, :, 0], description='{"shape": [9, 9, "]}')
    same(frames(opened(data)), TZCYX[0, :, 0])


def test_channels_have_their_files_names_colours_and_ranges():
    tags = {"axes": "CYX", "Channel": {"Name": ["DAPI", "GFP"], "Color": [65535, -65281]}}
    stack = opened(saved(tifffile.imwrite, TZCYX[0, 0, :2], ome=True, metadata=tags)).stack
    assert [stack.channel(0), stack.channel(1)] == [Channel("DAPI", (0, 0, 1)), Channel("GFP", (1, 1, 0))]
    tables = [np.outer(colour, np.arange(256)).astype(np.uint8) for colour in ((1, 0, 1), (0, 1, 1))]
    tags = {"axes": "CYX", "LUTs": tables, "Ranges": (1.0, 9.0, 20.0, 300.0)}
    stack = opened(saved(tifffile.imwrite, TZCYX[0, 0, :2], imagej=True, metadata=tags)).stack
    assert stack.channel(1) == Channel("Channel 1", (0, 1, 1), (20, 300))


@pytest.mark.posix  # Windows would write the zeros.
@pytest.mark.parametrize("name", ["a.npy", "a.tif"])
def test_a_stack_of_20_gb_opens_in_the_memory_of_a_few_planes(name, tmp_path):
    path, shape = tmp_path / name, (10_000, 1024, 1024)
    if name == "a.npy":
        samples = np.lib.format.open_memmap(path, "w+", np.uint16, shape)
    else:
        tags = {"axes": "ZYX"}
        samples = tifffile.memmap(
            path, shape=shape, dtype=np.uint16, imagej=True, truncate=True, metadata=tags
        )
    samples[9_999, 5, 6] = 77
    del samples
    tracemalloc.start()
    try:
        with opened(path) as file:
            assert file.frame_count == 10_000
            assert file.read(9_999).pixels[5, 6] == 77
            assert tracemalloc.get_traced_memory()[1] < 12 << 20
            with path.open("r+b") as shortened:
                shortened.truncate(1 << 24)
            with pytest.raises(FileError, match="cut off"):
                file.stack.read({"Z": 5_000})
    finally:
        tracemalloc.stop()
        path.unlink()


def test_a_lazy_array_computes_only_the_plane_on_show():
    import dask.array

    computed = []

    def plane(block_id=None):
        computed.append(block_id[0])
        return np.full((1, 20, 30), block_id[0], np.uint16)

    lazy = dask.array.map_blocks(plane, chunks=((1,) * 500, (20,), (30,)), meta=np.empty((0,) * 3, np.uint16))
    same(only_plane(lazy, ReadOptions(at={"z": 321})), np.full((20, 30), 321, np.uint16))
    clip = StackClip(array_stack(lazy, "a", ReadOptions()), {})
    assert (clip.frame_count, clip.read(7).pixels[0, 0], clip.read(500)) == (500, 7, None)
    with pytest.raises(UsageError, match="at='z=0'"):
        only_plane(lazy, ReadOptions())
    assert computed == [321, 7]
