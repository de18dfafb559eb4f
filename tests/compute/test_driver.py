import json
import os
import subprocess
import sys
import types

import pytest

from tests.support.display import environment
from viewer.compute import pocl_wheel, programs
from viewer.compute.driver import cl
from viewer.model.errors import DeviceError


def test_the_embedded_driver_works_on_this_processor_with_no_other(tmp_path):
    (tmp_path / "vendors").mkdir()
    script = """
import numpy, viewer
from viewer.compute.device import shared_device
print(shared_device(None).name)
print(viewer.render(numpy.uint8([[1, 2, 3]]), filters=["invert"]).tolist())
"""
    done = subprocess.run(
        [sys.executable, "-c", script],
        env=environment(OCL_ICD_VENDORS=tmp_path / "vendors", XDG_CACHE_HOME=tmp_path, CLVIEW_DEVICE=""),
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    name, pixels = done.stdout.splitlines()
    assert "embedded" in name
    assert json.loads(pixels) == [[254, 253, 252]]


@pytest.mark.parametrize(
    ("flags", "name"),
    [("sse2 avx2 avx512f avx512bw", b"skylake-avx512"), ("avx avx2 avx512fake", b"haswell"), ("sse2", None)],
)
def test_an_unknown_processor_is_named_by_its_features(flags, name):
    assert pocl_wheel.nearest_cpu(f"model name\t: New\nflags\t\t: {flags}\n") == name


def test_a_pocl_older_than_the_processor_is_blamed_and_not_the_kernel(monkeypatch):
    class RefusalError(cl.RuntimeError):
        code = cl.status_code.BUILD_PROGRAM_FAILURE

    class Program:
        def __init__(self, *_):
            pass

        def build(self, *_, **__):
            raise RefusalError

        def get_build_info(self, *_):
            return "error: unknown target CPU 'generic'\n"

    monkeypatch.setattr(cl, "Program", Program)
    platform = types.SimpleNamespace(name="Portable Computing Language")
    old_pocl = types.SimpleNamespace(name="pthread", driver_version="1.8", platform=platform)
    with pytest.raises(DeviceError, match=r"PoCL 1\.8\) is too old for this processor"):
        programs.build_program(None, old_pocl, "kernel void nothing() {}")


def test_the_libraries_that_the_embedded_driver_links_with_are_looked_for(tmp_path):
    assert pocl_wheel.missing_library(tmp_path) == "libgcc.a"
    (gcc := tmp_path / "usr/lib/gcc/x86_64-redhat-linux/14").mkdir(parents=True)
    (gcc / "libgcc.a").touch()
    assert pocl_wheel.missing_library(tmp_path) == "libc.so"
    (tmp_path / "usr/lib/libc.so").touch()
    assert pocl_wheel.missing_library(tmp_path) is None


def test_a_child_build_survives_a_driver_that_prints(device, tmp_path, monkeypatch):
    (tmp_path / "noisy.py").write_text(
        "import os\nfrom viewer.compute import programs\n"
        "devices = programs.all_devices\n"
        "programs.all_devices = lambda: os.write(1, b'driver loaded') and devices()\n"
        "serve = programs._serve_parent\n"
    )
    serve = types.SimpleNamespace(__module__="noisy", __name__="serve")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(programs, "_serve_parent", serve)
    binary = programs._build_in_child(device.info, "kernel void nothing() {}")
    assert programs._load(device.context, device.info, binary).kernel_names == "nothing"
