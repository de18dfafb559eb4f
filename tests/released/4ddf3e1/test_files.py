"""docs/files.md and docs/video.md: formats in and out, raw YUV and pipes."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import viewer

# Each case is the arguments of `clview render -o out.npy`, with its tolerance in levels.
# Decoders of lossy formats may round differently from one version to the next.
READS = {
    **dict.fromkeys(
        [
            f"formats/{name}"
            for name in (
                *("palette.png", "bilevel.png", "png-by-content.jpg", "profile.png", "deep.tif", "float.tif"),
                *("signed.tif", "lossless.webp", "still.gif", "plain.bmp", "plain.tga", "plain.ppm"),
                *("text.pgm", "plain.pam", "plain.pfm", "plain.exr", "int.npy", "pages.tif --frame 1"),
                *("animated.gif --frame 2", "animated.png --frame 1", "animated.webp --frame 1"),
                "pages.tif",
            )
        ],
        0,
    ),
    **dict.fromkeys(
        [
            f"formats/{name}"
            for name in ("plain.jpg", "progressive.jpg", "cmyk.jpg", "sideways.jpg", "lossy.webp")
        ],
        3,
    ),
    "formats/plain.avif": 3,
    "formats/plain.heic": 3,
    "formats/plain.hdr": 1,
    "clips/clip.mp4 --frame 2": 1,
    "clips/clip.mov --frame 0": 1,
    "clips/clip.mkv --frame 1": 1,
    "clips/clip.webm --frame 2": 1,
    "clips/short.y4m --frame 1": 1,
    "clips/short.y4m --frame 1 --matrix 601 --range limited": 1,
    "clips/short.y4m --frame 1 --matrix 709": 1,
    "clips/short.y4m --frame 1 --matrix 2020 --range full": 1,
    "clips/named_16x12_30fps.yuv --frame 1": 1,
    "clips/named_16x12.nv12 --frame 0": 1,
}
# Each case is a value of `--raw`, with the bytes in a frame and the bits in use in a 16-bit word.
RAW = {
    **{
        f"8x4:{name}": (48, 0)
        for name in ("I420", "yuv420p", "YU12", "IYUV", "YV12", "NV12", "nv21", "yuvj420p")
    },
    **{f"8x4:{name}": (64, 0) for name in ("I422", "yuv422p", "YUY2", "yuyv422", "UYVY", "uyvy422", "NV16")},
    **{f"8x4:{name}": (96, 0) for name in ("I444", "yuv444p")},
    **{f"8x4:{name}": (32, 0) for name in ("grey", "gray", "Y800")},
    **{f"8x4:{name}": (96, 0xFFC0) for name in ("P010", "p010le", "P016")},
    **{f"8x4:{name}": (96, 0x3FF) for name in ("yuv420p10le", "I010")},
    **{f"8x4:{name}": (128, 0x3FF) for name in ("yuv422p10le", "I210")},
    **{f"8x4:{name}": (192, 0x3FF) for name in ("yuv444p10le", "I410")},
    "8x4:yuv444p12le": (192, 0xFFF),
    "8x4:gray16le": (64, 0xFFFF),
    "7x3:I420": (37, 0),
    "8x4:I420:12": (72, 0),
    "8x4:NV12:12": (72, 0),
}
# Each case is the arguments of `clview render`, with the tolerance in levels of the files that it writes.
WRITES = {
    "rgba.png -o out.png": 0,
    "deep.png -o OUT.PNG": 0,
    "float.npy -o out.png": 0.01,
    "grey-alpha.png -o out.tif": 0,
    "deep.png -o out.tif": 0,
    "float.npy -o out.tiff": 0,
    "rgba.png -o out.webp": 0,
    "grey.png -o out.webp": 0,
    "smooth.png -o out.jpg": 4,
    "smooth.png -o out.jpeg --quality 100": 4,
    "smooth.png -o out.webp --quality 95": 8,
    "grey.png -o still-%d.png": 0,
    "clips/short.y4m -o frame-%04d.png": 1,
    "clips/short.y4m -o out.y4m --rotate 90": 0,
    "clips/short.y4m -o out.y4m --crop 8x6+2+4 --flip v": 0,
    "clips/short.y4m -o out.y4m --filter invert": 2,
    "clips/short.y4m -o out.y4m --frame 2": 0,
    "clips/short.y4m -o out.yuv": 0,
    "clips/short.y4m -o out.nv12 --flip h": 0,
    "clips/short.y4m -o out.i420": 0,
    "clips/named_16x12_30fps.yuv -o out.y4m": 0,
    "clips/clip.mp4 -o out.yuv": 0,
    "clips/cut.y4m -o out.y4m": 0,
    "rgb.png -o out.y4m": 1,
}


@pytest.mark.parametrize("case", READS)
def test_read(case, shell, released):
    assert shell(f"render -o out.npy {case}") == (0, ["out.npy"])
    released.file("out.npy", READS[case])


@pytest.mark.parametrize("case", RAW)
def test_raw(case, shell, released):
    frame_bytes, mask = RAW[case]
    samples = (np.arange(2 * frame_bytes) * 37 % 101 + 80).astype(np.uint8)
    if mask:
        samples = (samples[:frame_bytes].astype("<u2") << (mask.bit_length() - 8)).astype("<u2")
    Path("capture.bin").write_bytes(samples.tobytes())
    assert shell(f"render capture.bin --raw {case} --frame 1 -o out.npy") == (0, ["out.npy"])
    released.file("out.npy", 1)


@pytest.mark.parametrize("case", WRITES)
def test_write(case, shell, released):
    status, written = shell(f"render {case}")
    released.value("status and files", [status, written])
    for name in written:
        released.file(name, WRITES[case])


@pytest.mark.parametrize("case", ["jpg", "webp"])
def test_quality_sets_the_size(case, shell):
    for quality in (10, 95):
        assert shell(f"render rgb.png -o {quality}.{case} --quality {quality}")[0] == 0
    assert Path(f"10.{case}").stat().st_size < Path(f"95.{case}").stat().st_size


def test_jpeg_flattens_alpha_onto_white(shell):
    assert shell("render smooth.png -o out.jpg --rotate 45 --background transparent")[0] == 0
    with Image.open("out.jpg") as image:
        assert min(image.getpixel((0, 0))) > 240


@pytest.mark.parametrize("case", ["png", "jpg", "tif", "webp"])
def test_the_profile_and_exif_are_kept(case, shell):
    assert shell(f"render formats/profile.png -o out.{case} --flip h")[0] == 0
    with Image.open("formats/profile.png") as source, Image.open(f"out.{case}") as result:
        assert result.info["icc_profile"] == source.info["icc_profile"]
        assert result.getexif()[271] == "Maker"


def test_a_batch_names_an_animated_gif_png(shell):
    assert shell("render formats/animated.gif -o out/") == (0, ["out/animated.png"])


@pytest.mark.parametrize("case", ["mp4", "m4v", "mov", "mkv", "webm"])
def test_a_clip_at_quality_100_loses_nothing(case, shell):
    import av

    assert shell(f"render clips/short.y4m -o out.{case} --rotate 90 --quality 100") == (0, [f"out.{case}"])
    assert shell("render clips/short.y4m -o direct.yuv --rotate 90")[0] == 0
    with av.open(f"out.{case}") as container:
        assert container.streams.video[0].codec_context.name == ("vp9" if case == "webm" else "h264")
        frames = list(container.decode(video=0))
    assert [round(frame.time, 3) for frame in frames] == [0, 0.04, 0.08]
    assert b"".join(frame.to_ndarray().tobytes() for frame in frames) == Path("direct.yuv").read_bytes()


def test_an_export_keeps_the_sound(shell):
    import av

    assert shell("render clips/clip.mp4 -o out.mp4 --filter invert") == (0, ["out.mp4"])
    with av.open("out.mp4") as container:
        assert sorted(stream.type for stream in container.streams) == ["audio", "video"]
    result, expected = viewer.render("out.mp4", frame=2), 255 - viewer.render("clips/clip.mp4", frame=2)
    assert np.abs(result.astype(int) - expected).mean() < 8


@pytest.mark.parametrize(
    "case",
    [
        "rgb.png -o out.png",
        "clips/short.y4m -o out.y4m",
        "clips/named_16x12.nv12 --raw 16x12:NV12 -o out.yuv",
    ],
)
def test_standard_input(case, python, released):
    source, *options = case.split()
    done = python("-m", "viewer", "render", "-", "--flip", "v", *options, stdin=Path(source).read_bytes())
    assert done.returncode == 0, done.stderr
    released.file(options[-1])
