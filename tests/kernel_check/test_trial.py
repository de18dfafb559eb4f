"""A kernel that would stray beyond its margins on the real picture is refused before it meets it."""

from unittest import mock

import numpy as np
import pytest
from PIL import Image

from tests.support import kernels
from tests.support.kernels import buffer_kernel, saved
from viewer.base.errors import KernelError
from viewer.base.geometry import Size
from viewer.cli.main import main
from viewer.editing.edit import Edit
from viewer.engine.stages import FilterLibrary
from viewer.filters.step import FilterStep
from viewer.kernel_check import trial, verdicts
from viewer.pipeline.chain import Stage
from viewer.pipeline.source import HostSource

INTERLEAVED = buffer_kernel("for (int c = 0; c < 3; c++) dst[3 * i + c] = src[3 * i + c];", element="uchar")


@pytest.fixture(autouse=True)
def no_passes(tmp_path, monkeypatch):
    monkeypatch.setattr(verdicts, "_passed", {})
    monkeypatch.setattr(verdicts, "_record", lambda key: tmp_path / "trials" / key)


def vet(device, path, size):
    step = FilterStep.of(path)
    return trial.vet(device, trial.Case.of(Stage(step, step.declaration()), trial.Meeting(size=Size(*size))))


@pytest.mark.parametrize(
    "code", [INTERLEAVED, INTERLEAVED.replace("c < 3", "c < 3 + get_local_id(2)")], ids=["sampled", "whole"]
)
def test_interleaved_channels_are_refused_with_advice(tmp_path, each_device, code):
    with pytest.raises(KernelError, match=r"not loaded.* uchar\* is one colour plane.* @layout=rgb"):
        vet(each_device, saved(tmp_path, code), (6000, 4000))


def test_a_far_read_is_refused_where_it_could_be_fatal(tmp_path, each_device):
    if each_device.on_host:
        with pytest.raises(KernelError, match=r"crashed .* on a 1800x1200 picture"):
            vet(
                each_device, saved(tmp_path, buffer_kernel("dst[i] = src[y > 99 ? 3 * i : i];")), (1800, 1200)
            )
    path = saved(tmp_path, buffer_kernel("dst[i + 9 * width] = src[i - 9 * width];"))
    assert "writes beyond the ends of 'dst'" in vet(each_device, path, (1800, 1200))[0]


def test_a_pass_holds_for_its_own_size_and_values_alone(tmp_path, device):
    code = buffer_kernel("dst[i + (width == 600 || far ? (long)width << 36 : 0)] = src[i];", ", int far")
    path = saved(tmp_path, code)
    assert vet(device, f"{path}:far=0", (640, 8)) == ()
    for option, size in [("far=0", (600, 8)), ("far=1", (640, 8))]:
        with pytest.raises(KernelError, match=rf"crashed .* on a {size[0]}x8 picture"):
            vet(device, f"{path}:{option}", size)


def test_a_small_second_picture_keeps_its_size_in_the_trial(tmp_path, device):
    code = kernels.image_kernel(
        "while (get_image_width(taps) != 3) write_imagef(dst, at, c);", ", image2d_t taps"
    )
    Image.new("L", (3, 3)).save(tmp_path / "taps.png")
    edit = Edit(filters=[f"{saved(tmp_path, code)}:taps={tmp_path / 'taps.png'}"])
    assert FilterLibrary(device).stages(edit, HostSource(device, np.zeros((6, 8), np.uint8)))


def test_a_small_pictures_pass_does_not_let_a_large_one_through(tmp_path, capsys):
    option = f"--filter={saved(tmp_path, INTERLEAVED)}"
    for size, output, status in [((8, 8), "a.png", 0), ((1200, 800), "b.png", 1), ((1200, 800), "c.y4m", 1)]:
        Image.new("L", size).save(tmp_path / "in.png")
        assert main(["render", str(tmp_path / "in.png"), "-o", str(tmp_path / output), option]) == status
    assert capsys.readouterr().err.count("not loaded") == 2


def test_a_batch_stops_at_a_bad_kernel_after_one_trial(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(trial, "vet", spy := mock.Mock(wraps=trial.vet))
    names = [str(tmp_path / f"{index}.npy") for index in range(9)]
    for name in names:
        np.save(name, np.zeros((4, 4), np.uint8))
    assert (
        main(["render", *names, "-o", f"{tmp_path}/out/", f"--filter={saved(tmp_path, kernels.CRASH)}"]) == 1
    )
    (line,) = capsys.readouterr().err.splitlines()
    assert "not loaded" in line
    assert (spy.call_count, list((tmp_path / "out").iterdir())) == (1, [])


def test_each_use_of_a_file_is_tried_at_its_own_size(tmp_path, device, monkeypatch):
    sizes, path = [], saved(tmp_path, kernels.image_kernel("write_imagef(dst, at, c);"))
    monkeypatch.setattr(trial, "vet", lambda _, case, sandbox: sizes.append(case.meeting.size) or ())
    edit = Edit(filters=[f"{path}:output=64x48", path])
    FilterLibrary(device).stages(edit, HostSource(device, np.zeros((6, 8), np.uint8)))
    assert sizes == [Size(8, 6), Size(64, 48)]
