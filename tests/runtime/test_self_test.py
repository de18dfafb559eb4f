"""A CPU driver is proved in a child before it is used. The faults here are real ones of the embedded PoCL."""

import json
import os

import numpy as np
import pytest

from tests.support.display import clview, environment
from viewer.base.errors import DeviceError
from viewer.runtime import selection, self_test
from viewer.runtime.drivers import pocl_wheel
from viewer.runtime.drivers.opencl import all_devices, is_embedded

pytestmark = pytest.mark.posix

# Neither agrees with the library that PoCL links. The first has instructions that no processor with AVX2
# runs. The second passes vectors in narrower registers, as on Zen 4, and its kernel crashes or never ends.
WRONG_TARGETS = ["bdver1", "core2"]
RENDER = ["render", "in.npy", "-o", "out.npy", "--force", "--flip", "h", "--device", "embedded"]


@pytest.fixture
def with_target(tmp_path):
    """Runs clview with an empty cache, and with the compiler's target forced, in its children too."""
    np.save(tmp_path / "in.npy", np.uint8([[1, 2, 3]]))
    (tmp_path / "sitecustomize.py").write_text(
        "import os\nfrom viewer.runtime import self_test\nfrom viewer.runtime.drivers import pocl_wheel\n"
        "if name := os.environ.get('TARGET'):\n    pocl_wheel.target_for = lambda _: name.encode()\n"
        "    self_test._TIMEOUT_S = 8\n"
    )
    path = os.pathsep.join([str(tmp_path), environment()["PYTHONPATH"]])
    variables = {"PYTHONPATH": path, "XDG_CACHE_HOME": tmp_path / "cache"}
    return lambda target, *words: clview(*words, cwd=tmp_path, TARGET=target, **variables)


@pytest.mark.parametrize("target", WRONG_TARGETS)
def test_a_wrong_target_is_a_message_and_no_crash(with_target, target):
    done = with_target(target, *RENDER)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "in a test of the driver; for another driver, run: sudo" in done.stderr


def test_the_verdict_is_kept_until_doctor_tests_again(with_target, tmp_path):
    assert with_target(WRONG_TARGETS[0], *RENDER).returncode == 1
    assert "'clview doctor' tests it again" in with_target("", *RENDER).stderr
    assert json.loads(with_target("", "doctor", "--json", "--device", "embedded").stdout)["ok"]
    assert with_target("", *RENDER).returncode == 0
    assert np.load(tmp_path / "out.npy").tolist() == [[3, 2, 1]]


def test_a_crash_that_no_test_foresaw_still_leaves_a_message(with_target, tmp_path):
    assert with_target("", "doctor").returncode == 0
    with (tmp_path / "sitecustomize.py").open("a") as file:
        file.write("import ctypes\nfrom viewer.runtime.drivers import opencl\n")
        file.write("opencl.cl.enqueue_nd_range_kernel = lambda *_: ctypes.string_at(0)\n")
    done = with_target("", *RENDER)
    assert done.returncode != 0
    assert "Segmentation fault" in done.stderr


def test_a_pass_is_read_from_disk_by_the_next_process(monkeypatch):
    embedded = next(filter(is_embedded, all_devices()))
    assert self_test.fault(embedded) is None
    monkeypatch.setattr(self_test, "_verdicts", {})
    monkeypatch.setattr(self_test, "_test_in_child", lambda device: "was tested again")
    assert self_test.fault(embedded) is None


def test_the_next_device_is_taken_and_named(monkeypatch, caplog):
    good = next(filter(is_embedded, all_devices()))

    class Broken:
        name = "Broken"

        def __getattr__(self, name):
            return getattr(good, name)

    monkeypatch.setattr(selection, "candidates", lambda wanted: [Broken(), good])
    monkeypatch.setattr(self_test, "fault", lambda device, again: None if device is good else "crashed")
    assert selection.choose_device() is good
    assert "Broken (embedded PoCL 3.0-rc2) crashed in a test of the driver, so pthread" in caplog.text


def test_a_missing_linker_is_not_held_against_the_driver(monkeypatch, tmp_path):
    embedded = next(filter(is_embedded, all_devices()))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(pocl_wheel, "missing_library", lambda: "libgcc.a")
    with pytest.raises(DeviceError, match=r"needs libgcc\.a"):
        self_test.fault(embedded)
    assert list(tmp_path.rglob("drivers/*")) == []
