"""The kernel of PSNR and SSIM, against their definitions."""

import math
from dataclasses import replace

import numpy as np
import pytest

from tests.support import fidelity as reference
from tests.support.yuv import LAYOUTS, frame_of, random_planes
from viewer.pipeline.measuring.fidelity import score_pictures, score_planes
from viewer.pipeline.source import HostSource


def disturbed(plane, peak):
    noise = np.random.default_rng(1).normal(0.02 * peak, 0.1 * peak, plane.shape)
    return (plane + noise).clip(0, peak).astype(plane.dtype)


def assert_scored(score, first, second, peak):
    assert len(score) == len(first)
    for error, a, b in zip(score.values(), first, second, strict=True):
        assert error.psnr_db == pytest.approx(reference.psnr_db(a, b, peak), abs=1e-4)
        assert error.ssim == pytest.approx(reference.ssim(a, b, peak), abs=1e-5)
        assert error.largest == pytest.approx(np.abs(a.astype(float) - b).max(), rel=1e-6)


@pytest.mark.parametrize(
    ("names", "width", "height"),
    [(("I420", "I420"), *size) for size in [(16, 16), (131, 37), (256, 264), (2115, 22)]]
    + [(("P010", "yuv420p10le"), 150, 34)],
)
def test_stored_planes(each_device, names, width, height):
    peak = 2 ** LAYOUTS[names[0]][2] - 1
    first = random_planes(names[0], width, height)
    second = [disturbed(plane, peak) for plane in first]
    score = score_planes(each_device, frame_of(names[0], first).yuv, frame_of(names[1], second).yuv)
    assert_scored(score, first, second, peak)


def test_equal_planes_score_exactly(each_device):
    frame = frame_of("I420", random_planes("I420", 70, 30)).yuv
    score = score_planes(each_device, frame, frame)
    assert [(each.psnr_db, each.ssim, each.largest) for each in score.values()] == [(math.inf, 1, 0)] * 3


def test_shallower_samples_are_scaled_and_coarser_chroma_repeated(device):
    shallow, deep = random_planes("I420", 139, 33), random_planes("yuv444p10le", 139, 33, seed=1)
    score = score_planes(device, frame_of("I420", shallow).yuv, frame_of("yuv444p10le", deep).yuv)
    fitted = [shallow[0], *(plane.repeat(2, 0).repeat(2, 1)[:33, :139] for plane in shallow[1:])]
    assert_scored(score, [plane * 4.0 for plane in fitted], deep, 1023)


@pytest.mark.parametrize(("sample", "channels", "peak"), [("uint8", 3, 255), ("uint16", 4, 65535)])
def test_pictures_in_tiles(device, monkeypatch, sample, channels, peak):
    monkeypatch.setattr(device, "capacity", replace(device.capacity, tile_pixels=1 << 16))
    first = np.random.default_rng(0).integers(0, peak, (134, 259, channels), sample)
    second = disturbed(first, peak)
    score = score_pictures(HostSource(device, first), HostSource(device, second))
    assert "".join(score) == "rgba"[:channels]
    assert_scored(score, np.moveaxis(first, 2, 0), np.moveaxis(second, 2, 0), peak)


def test_floats_far_from_zero_and_floats_that_are_not_numbers(each_device):
    def score(a, b):
        return score_pictures(HostSource(each_device, a), HostSource(each_device, b))

    rng = np.random.default_rng(0)
    first, second = (300 + rng.normal(0, 0.1, (40, 90)).astype(np.float32) for _ in "ab")
    assert score(first, second)["y"].ssim == pytest.approx(reference.ssim(first, second, 1), abs=1e-4)

    first[3, 3:6] = np.nan, np.inf, -np.inf
    assert score(first, first.copy())["y"].psnr_db == math.inf
    unlike = score(first, second)["y"]
    assert (unlike.psnr_db, unlike.largest) == (-math.inf, math.inf)
    assert -1 < unlike.ssim < 1
