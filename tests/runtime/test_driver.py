import json
import os
import subprocess
import sys
import types

import numpy as np
import pytest

from tests.support.display import environment
from tests.support.pictures import noise
from viewer.base.errors import DeviceError
from viewer.pipeline.download import to_array
from viewer.pipeline.source import HostSource
from viewer.runtime import programs, transfer
from viewer.runtime.capacity import Capacity
from viewer.runtime.device import Device
from viewer.runtime.drivers import opencl, pocl_wheel
from viewer.runtime.drivers.opencl import cl
from viewer.runtime.selection import choose_device
from viewer.runtime.stopwatch import Stopwatch


def test_the_embedded_driver_works_on_this_processor_with_no_other(tmp_path):
    (tmp_path / "vendors").mkdir()
    script = """
import numpy, viewer
from viewer.runtime.device import shared_device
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
    ("features", "name"),
    [
        ("SSSE3 SSE41 AVX F16C FMA3 AVX2 AVX512F", b"skylake-avx512"),
        ("SSSE3 SSE41 AVX F16C FMA3 AVX2", b"haswell"),
        ("SSSE3 SSE41 AVX AVX2", b"sandybridge"),  # A virtual machine that hides FMA.
        ("SSSE3 SSE41 AVX F16C FMA3 XOP FMA4", b"bdver1"),
        ("SSSE3 SSE41 AVX F16C", b"ivybridge"),
        ("SSSE3 SSE41", b"penryn"),
        ("", b"x86-64"),
    ],
)
def test_the_target_follows_the_processors_features(features, name):
    assert pocl_wheel.target_for(set(features.split())) == name


def test_builds_are_not_shared_between_processors(monkeypatch):
    cpu = next(each for each in opencl.all_devices() if not opencl.is_gpu(each))
    own = programs._cache_path(cpu, "")
    monkeypatch.setattr(pocl_wheel, "cpu_features", lambda: {"SSE2"})
    assert programs._cache_path(cpu, "") != own


def test_a_driver_that_two_vendor_files_name_is_listed_once(monkeypatch):
    once, platforms = opencl.all_devices(), cl.get_platforms()
    monkeypatch.setattr(cl, "get_platforms", lambda: platforms * 2)
    assert opencl.all_devices() == once


def test_out_of_resources_is_met_with_smaller_tiles(monkeypatch):
    class NoResourcesError(cl.RuntimeError):
        code = cl.status_code.OUT_OF_RESOURCES

    def download(device, surface, real=transfer.download, **options):
        if surface.rect.area > 1 << 17:
            raise NoResourcesError
        return real(device, surface, **options)

    monkeypatch.setattr(transfer, "download", download)
    pixels = noise(600, 400)
    np.testing.assert_array_equal(to_array(HostSource(Device(choose_device()), pixels)), pixels)


@pytest.mark.parametrize(("vendor", "tick_ns"), [("Apple", 125 / 3), ("AMD", 1)])
def test_apple_silicons_times_are_in_ticks(vendor, tick_ns):
    gpu = types.SimpleNamespace(vendor=vendor, type=cl.device_type.GPU)
    profile = types.SimpleNamespace(start=1000, end=25_000)
    watch = Stopwatch()
    watch.add(
        types.SimpleNamespace(command_execution_status=0, profile=profile), opencl.profiling_tick_ns(gpu)
    )
    assert watch.elapsed_ms == pytest.approx(0.024 * tick_ns)


def test_a_small_gpu_gets_small_tiles():
    def tile_pixels(units, is_integrated):
        sizes = dict.fromkeys(["max_mem_alloc_size", "global_mem_size"], 4 << 30)
        kind = {"type": cl.device_type.GPU, "max_compute_units": units, "host_unified_memory": is_integrated}
        return Capacity.of(types.SimpleNamespace(image_support=False, **sizes, **kind)).tile_pixels

    assert tile_pixels(132, False) >= 4 * max(tile_pixels(3, False), tile_pixels(96, True))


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
        "import os\nfrom viewer.runtime import programs\n"
        "devices = programs.all_devices\n"
        "programs.all_devices = lambda: os.write(1, b'driver loaded') and devices()\n"
        "serve = programs._serve_parent\n"
    )
    serve = types.SimpleNamespace(__module__="noisy", __name__="serve")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(programs, "_serve_parent", serve)
    binary = programs._build_in_child(device.info, "kernel void nothing() {}")
    assert programs._load(device.context, device.info, binary).kernel_names == "nothing"
