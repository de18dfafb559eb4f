"""Inputs and right answers, made without clview."""

import av
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

TINT = (118, 140)
"""U and V, all over each frame of a clip."""


def read(path):
    with Image.open(path) as image:
        return np.asarray(image)


def largest_difference(actual, expected):
    assert actual.shape == expected.shape
    return np.abs(actual.astype(float) - expected).max()


def middle(screenshot, picture):
    """The part of a bare window that shows `picture` at actual pixels."""
    top, left = (np.subtract(screenshot.shape, picture.shape) // 2)[:2]
    return screenshot[top : top + picture.shape[0], left : left + picture.shape[1]]


def neighbourhoods(pixels, size):
    padded = np.pad(pixels, [(size // 2, size // 2)] * 2 + [(0, 0)], "edge")
    return sliding_window_view(padded, (size, size), (0, 1))


def median_3(pixels):
    return np.median(neighbourhoods(pixels, 3), (3, 4)).astype(pixels.dtype)


def gaussian(pixels, sigma):
    offsets = np.arange(-4 * sigma, 4 * sigma + 1)
    bell = np.exp(-0.5 * (offsets / sigma) ** 2)
    return neighbourhoods(pixels, len(bell)) @ bell @ bell / bell.sum() ** 2


def write_clip(path):
    """Writes six lossless frames with sound, in colours that RGB can hold. Returns their luma."""
    lumas = np.random.default_rng(1).integers(60, 190, (6, 48, 64), np.uint8)
    chroma = np.repeat(np.uint8(TINT), 12 * 64).reshape(24, 64)
    is_webm = path.endswith(".webm")
    codec, options = ("libvpx-vp9", {"lossless": "1"}) if is_webm else ("libx264", {"qp": "0"})
    with av.open(path, "w") as output:
        video = output.add_stream(codec, 25, options)
        video.codec_context.width, video.codec_context.height = 64, 48
        sound = output.add_stream("libopus" if is_webm else "aac", 48000, layout="mono")
        for luma in lumas:
            output.mux(video.encode(av.VideoFrame.from_ndarray(np.vstack([luma, chroma]), "yuv420p")))
        tone = av.AudioFrame.from_ndarray(np.sin(np.arange(11520, dtype=np.float32) / 9)[None], "flt", "mono")
        tone.sample_rate, tone.pts = 48000, 0
        output.mux(video.encode(None) + sound.encode(tone) + sound.encode(None))
    return lumas


def rgb_of_clip(luma):
    """A frame of `write_clip` in RGB, by BT.601 with limited range."""
    y = (luma - 16.0) * 255 / 219
    u, v = (np.array(TINT) - 128) * 255 / 224
    return np.dstack([y + 1.402 * v, y - 0.344136 * u - 0.714136 * v, y + 1.772 * u])
