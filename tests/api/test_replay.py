"""A repeated `render` replays recorded launches. Each result must be what the stages themselves give."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import viewer
from tests.support import kernels
from tests.support.pictures import GREY8, RGB8, RGBA8, noise
from tests.support.rendering import capacity, render_on
from viewer.editing.edit import Edit
from viewer.engine.stages import FilterLibrary
from viewer.pipeline import replay
from viewer.pipeline.download import to_array
from viewer.pipeline.source import HostSource, Resident
from viewer.runtime import transfer
from viewer.runtime.device import Device, shared_device

EDITS = [
    {},
    {"crop": (3, 2, 40, 9)},
    {"filters": ["median"]},
    {"filters": ["median", "invert", "median", "invert"], "flip": "h"},
    {"filters": ["median"], "crop": (3, 2, 40, 9)},
    {"filters": ["curves:points=0 0 0.5 0.7 1 1", "levels:gamma=2"]},
    {"rotate": 20, "interp": "linear", "edge": "repeat"},
    {"rotate": 20, "interp": "linear", "crop": (20, 20, 9, 9)},
]


@pytest.fixture(autouse=True)
def replays(monkeypatch):
    """Grows with each replay. A busy machine must not decide whether an edit is recorded."""
    made, real = [], Device.replay
    monkeypatch.setattr(replay, "_LONGEST_S", 60)
    monkeypatch.setattr(Device, "replay", lambda *arguments: made.append(1) or real(*arguments))
    return made


def replayed_on(source, **options):
    edit = Edit(**options)
    return to_array(replay.edited_or_replayed(source, FilterLibrary(source.device).stages(edit), edit))


@pytest.mark.parametrize("options", EDITS, ids=str)
@pytest.mark.parametrize("is_resident", [False, True])
def test_each_frame_gets_its_own_result_and_stays_unchanged(each_device, options, is_resident):
    frames = [noise(70, 41, RGB8, seed) for seed in range(4)]
    frames.append(noise(140, 41, RGB8)[:, ::2])
    sources = [
        Resident(each_device, transfer.upload(each_device, frame))
        if is_resident
        else HostSource(each_device, frame)
        for frame in frames
    ]
    expected = [render_on(each_device, frame, **options) for frame in frames]
    results = [replayed_on(source, **options) for source in sources]
    for frame, source, result, wanted in zip(frames, sources, results, expected, strict=True):
        assert_array_equal(result, wanted)
        assert_array_equal(to_array(source), frame)


def test_render_replays_from_the_third_call_for_each_kind_of_picture(replays):
    for count, (width, pixel) in enumerate([(613, GREY8), (614, GREY8), (613, RGBA8)]):
        frames = [noise(width, 450, pixel, seed) for seed in range(4)]
        results = [viewer.render(frame, filters=["median"]) for frame in frames]
        assert len(replays) == 2 * (count + 1)
        for frame, result in zip(frames, results, strict=True):
            assert_array_equal(result, render_on(shared_device(None), frame, filters=["median"]))


def test_threads_share_a_replay(replays):
    frames = [noise(615, 450, GREY8, seed) for seed in range(12)]
    expected = [render_on(shared_device(None), frame, filters=["median", "invert"]) for frame in frames]
    with ThreadPoolExecutor(3) as pool:
        results = pool.map(lambda frame: viewer.render(frame, filters=["median", "invert"]), frames)
        assert all(map(np.array_equal, results, expected))
    assert replays


def test_a_replay_keeps_to_the_limits(device, monkeypatch, replays):
    source = HostSource(device, noise(90, 80, GREY8))
    results = [replayed_on(source, filters=["median"]) for _ in range(3)]
    with capacity(device, tile_pixels=3000):
        assert_array_equal(replayed_on(source, filters=["median"]), results[0])
    assert len(replays) == 1
    monkeypatch.setenv("CLVIEW_MAX_OUTPUT_PIXELS", "7000")
    with pytest.raises(viewer.LimitError):
        replayed_on(source, filters=["median"])


def test_a_users_kernel_is_read_again_each_time(tmp_path, replays):
    pixels, path = noise(9, 8, RGB8), kernels.saved(tmp_path, kernels.INVERT)
    for _ in range(3):
        assert_array_equal(viewer.render(pixels, filters=[path]), 255 - pixels)
    assert not replays
