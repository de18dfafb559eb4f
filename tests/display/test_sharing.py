"""The shared path: against the double everywhere, and against the real driver where there is a GPU."""

import contextlib
import os
import subprocess
import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest

from tests.support.display import environment, opened, picture_on_screen
from tests.support.pictures import RGB8, noise
from tests.support.rendering import render_on
from tests.support.sharing_double import PROPERTIES, SharingDouble
from viewer.base.errors import DisplayError
from viewer.base.geometry import Size
from viewer.display import crash_guard, interop, sharing
from viewer.display.gl import GL
from viewer.display.screens import open_screen
from viewer.display.texture import Texture
from viewer.runtime.child import has_crashed
from viewer.runtime.drivers.opencl import all_devices, is_gpu
from viewer.runtime.selection import choose_device

PICTURE = noise(97, 61, RGB8)


@pytest.fixture
def double(monkeypatch):
    double = SharingDouble(monkeypatch, choose_device())
    yield double
    assert double.violations == []


@pytest.fixture(params=["double", pytest.param("driver", marks=pytest.mark.gpu)])
def _can_share(request):
    if request.param == "double":
        request.getfixturevalue("double")
    elif not any(map(is_gpu, all_devices())):
        pytest.skip("no GPU")


@pytest.mark.usefixtures("_can_share")
def test_shared_pixels_are_the_exports_and_never_visit_the_host(device):
    with opened(PICTURE, backend="shared", filters=["invert"]) as app:
        before = app.pane.device.host_bytes
        app.press(["a"] * 7 + ["1"])
        np.testing.assert_array_equal(
            picture_on_screen(app), render_on(device, PICTURE, filters=["invert"], rotate=7)
        )
        assert app.pane.device.host_bytes == before
        assert (app.report()["backend"], app.report()["host_bytes_per_frame"]) == ("shared", 0)


@pytest.mark.usefixtures("_can_share")
def test_shared_and_copied_frames_are_the_same_through_resizes():
    def frames(backend):
        with opened(noise(300, 200), backend=backend, rotate=21) as app:
            for size in [(200, 150), (33, 301), (1, 1), (640, 480)]:
                app.screen.resize(Size(*size))
                app.press(["d"])
                app.settle()
                yield app.screenshot()

    for shared, copied in zip(list(frames("shared")), list(frames("copy")), strict=True):
        np.testing.assert_array_equal(shared, copied)


@pytest.mark.parametrize("system", PROPERTIES)
def test_each_system_names_its_context_as_specified(monkeypatch, system):
    monkeypatch.delenv("CLVIEW_DEVICE", raising=False)  # The driver is asked only when no device is named.
    double = SharingDouble(monkeypatch, choose_device(), system)
    with opened(PICTURE, backend="shared") as app:
        assert app.workspace.bridge.backend == "shared"
    assert double.violations == []
    assert ("clGetGLContextInfoAPPLE" if system == "cgl" else "clGetGLContextInfoKHR") in double.calls


def test_with_gl_event_the_driver_does_the_synchronising(monkeypatch):
    double = SharingDouble(monkeypatch, choose_device(), has_gl_event=True)
    with opened(PICTURE, size=(97, 61), backend="shared") as app:
        app.press("hv")
        np.testing.assert_array_equal(picture_on_screen(app), PICTURE[::-1, ::-1])
    assert double.violations == []


@pytest.mark.usefixtures("_can_share")
def test_no_frame_is_stale_or_torn():
    picture = noise(1024, 768, RGB8)
    with opened(picture, size=(1024, 768), backend="shared") as app:
        swapped = []
        app.screen.swap = lambda: swapped.append(app.screen.begin_capture().read())
        for key in "hvvhh" * 8:
            app.press(key)
            picture = np.flip(picture, "vh".index(key))
            assert np.array_equal(swapped.pop(), picture)


def test_a_frame_acquires_once(double):
    with opened(PICTURE) as app:
        acquired, frames = double.calls.count("clEnqueueAcquireGLObjects"), app.report()["frames"]
        app.press("hvh")
        assert (
            double.calls.count("clEnqueueAcquireGLObjects") - acquired == app.report()["frames"] - frames == 3
        )


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"failures": {"clCreateContext": -1000}}, "clCreateContext failed"),
        ({"failures": {"clCreateFromGLTexture": -59}}, "clCreateFromGLTexture failed with INVALID_OPERATION"),
        ({"failures": {"clEnqueueAcquireGLObjects": -60}}, "clEnqueueAcquireGLObjects failed"),
        ({"failures": {"clEnqueueReleaseGLObjects": -5}}, "clEnqueueReleaseGLObjects failed"),
        ({"loses_writes": True}, "did not see the pattern"),
        ({"drives_gl": False}, "another device"),
    ],
)
def test_a_failure_at_any_step_falls_back_and_says_why(double, caplog, fault, reason):
    vars(double).update(fault)
    with opened(PICTURE, size=(97, 61)) as app:
        np.testing.assert_array_equal(picture_on_screen(app), PICTURE)
        assert app.report()["backend"] == "copy"
        assert reason in app.report()["reason"]
    assert [reason in record.message for record in caplog.records] == [True]
    with pytest.raises(DisplayError, match=reason), opened(PICTURE, backend="shared"):
        pass


@pytest.mark.parametrize(
    "function", ["clEnqueueAcquireGLObjects", "clEnqueueReleaseGLObjects", "clCreateFromGLTexture"]
)
def test_a_failure_midway_carries_on_by_copy_with_the_edit(double, function):
    with opened(PICTURE, size=(97, 61)) as app:
        app.press("h")
        double.failures[function] = -5
        app.screen.resize(Size(97, 62))
        app.press("v")
        np.testing.assert_array_equal(picture_on_screen(app), PICTURE[::-1, ::-1])
        assert app.report()["backend"] == "copy"
        assert f"stopped working: {function}" in app.report()["reason"]


def test_the_double_notices_broken_rules(monkeypatch):
    double = SharingDouble(monkeypatch, choose_device())
    with contextlib.closing(open_screen(Size(8, 8), headless=True)):
        queue, texture = sharing.create_shared_queue(), Texture(Size(8, 8))
        image = interop.image_from_texture(queue.context, texture.name, 2)
        GL.glFinish()
        texture.read()
        interop.acquire(queue, [image])
        texture.read()
        texture.close()
    assert double.violations == [
        "acquired while GL was not finished",
        "GL was used while a texture was acquired",
        "the texture went before its image",
        "the OpenCL context outlived GL",
    ]


@pytest.mark.parametrize(
    ("on_device", "on_platform", "expected"),
    [
        ("cl_khr_fp64 cl_khr_gl_sharing", "cl_khr_icd", True),
        ("cl_khr_gl_event", "cl_khr_gl_event", True),
        ("", "cl_APPLE_gl_sharing", True),
        ("cl_khr_gl_depth_images", "cl_khr_icd", False),
    ],
)
def test_which_extensions_claim_sharing(on_device, on_platform, expected):
    device = SimpleNamespace(extensions=on_device, platform=SimpleNamespace(extensions=on_platform))
    assert sharing.claims_sharing(device) is expected


def test_a_driver_that_claims_nothing_is_never_asked(double, monkeypatch):
    monkeypatch.setattr(sharing, "claims_sharing", lambda device: False)
    with opened(PICTURE) as app:
        assert "cl_khr_gl_sharing is not offered" in app.report()["reason"]
    assert double.calls == []


def test_the_real_loader_has_the_functions_that_we_call():
    wanted = [name for name in interop.PROTOTYPES if "GLContextInfo" not in name]
    assert [name for name in wanted if hasattr(interop.loader(), name)] == wanted


def test_a_driver_that_crashed_is_not_tried_at_the_next_start(tmp_path):
    script = """if True:
        import os, sys
        from viewer.display import bridge
        bridge.create_shared_queue = lambda device: os.abort()
        from viewer.cli.main import main
        sys.exit(main(["--headless", "--bare", "--size", "32x32"]))
    """
    command, variables = [sys.executable, "-c", script], environment(XDG_STATE_HOME=tmp_path)
    first = subprocess.run(command, env=variables, capture_output=True)
    if os.name == "nt":  # There, only its age tells a crash's marker from that of a trial under way.
        time.sleep(crash_guard._LONGEST_TRIAL_S)
    second = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert has_crashed(first.returncode)
    assert second.returncode == 0
    assert "the driver crashed when sharing was last tried" in second.stderr
