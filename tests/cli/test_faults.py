"""The commands when the machine fails them: missing drivers, bad caches, caps, signals and closed streams."""

import os
import resource
import signal
import struct
import subprocess
import sys
import time
import zlib
from pathlib import Path

import numpy as np
import pytest

from tests.support.commands import COMMAND, PICTURE, names, read
from tests.support.display import clview, environment, eventually
from viewer.base.errors import OUT_OF_MEMORY


@pytest.mark.parametrize(
    ("arguments", "variables", "message"),
    [
        ([], {"DISPLAY": None, "WAYLAND_DISPLAY": None}, "there is no display; use 'clview render'"),
        (
            [],
            {"MESA_GL_VERSION_OVERRIDE": "2.1", "__GLX_VENDOR_LIBRARY_NAME": "mesa"},
            "OpenGL 3.3 is needed",
        ),
        (
            ["render", "in.png", "-o", "o.png", "--flip", "h", "--device", "portable"],
            {"PATH": "/nowhere"},
            "needs the linker 'ld'",
        ),
    ],
)
def test_a_missing_part_gets_its_remedy(run, tmp_path, display, arguments, variables, message):
    done = clview(*arguments, **{"DISPLAY": display, "XDG_CACHE_HOME": tmp_path} | variables)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert message in done.stderr


def test_no_driver_gets_its_remedy(run, monkeypatch):
    monkeypatch.setattr("pyopencl.get_platforms", list)
    for words in (["doctor"], ["--headless"]):
        status, error = run(*words)
        assert (status, error.count("\n")) == (1, 1)
        assert "no OpenCL driver was found; run: sudo" in error


def test_a_corrupt_or_unwritable_cache_does_no_harm(run, tmp_path):
    def render(cache):
        done = clview("render", "in.png", "-o", "o.npy", "--force", XDG_CACHE_HOME=cache)
        assert (done.returncode, done.stderr) == (0, "")
        np.testing.assert_array_equal(np.load("o.npy"), PICTURE)

    render(tmp_path / "cache")
    files = [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    assert files
    for path in files:
        path.write_bytes(path.read_bytes()[::-1])
    render(tmp_path / "cache")
    render(tmp_path / "in.png" / "no folder can be made here")


def test_nor_does_it_to_a_program_that_imported_pyopencl_first(run, tmp_path):
    script = "import pyopencl, viewer; assert viewer.render([[True]], filters=['invert']) == 0"
    subprocess.run(
        [sys.executable, "-c", script], env=environment(XDG_CACHE_HOME=tmp_path / "in.png"), check=True
    )


def test_a_vast_header_is_refused_under_a_cap_on_memory_and_time(run, tmp_path):
    data = bytearray((tmp_path / "in.png").read_bytes())
    data[16:24] = struct.pack(">II", 200_000, 200_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "vast.png").write_bytes(data)

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    command = [*COMMAND, "render", "vast.png", "-o", "o.png"]
    done = subprocess.run(command, env=environment(), preexec_fn=cap, capture_output=True, text=True)
    assert done.returncode == 1
    assert "limit of 1,000,000,000; set CLVIEW_MAX_INPUT_PIXELS" in done.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize(
    "words", [["render", "in.npy", "-o", "out.png"], ["in.png", "--headless", "--bare", "--keys", "h ctrl+s"]]
)
def test_a_signal_during_a_save_leaves_no_half_file(run, tmp_path, number, words):
    np.save("in.npy", PICTURE)
    slow_disk = "import os, time; os.fsync = lambda fd: time.sleep(1); import viewer.__main__"
    before = set(names(tmp_path))
    with subprocess.Popen(
        [sys.executable, "-c", slow_disk, *words], env=environment(), stderr=subprocess.PIPE, text=True
    ) as child:
        eventually(lambda: set(names(tmp_path)) - before)
        child.send_signal(number)
        assert "Traceback" not in child.communicate(timeout=60)[1]
    assert child.returncode == 128 + number
    # The window finishes the copy that it was asked for; render leaves nothing.
    assert set(names(tmp_path)) - before == (set() if words[0] == "render" else {"in-edit.png"})
    if words[0] != "render":
        np.testing.assert_array_equal(read("in-edit.png"), PICTURE[:, ::-1])


@pytest.mark.parametrize(
    "words", [["render", "in.png", "-o", "out/"], ["in.png", "--headless", "--keys", "h ctrl+s"]]
)
def test_a_second_signal_gives_a_save_up_and_keeps_the_edit(run, tmp_path, words):
    stuck_disk = "import os, time; os.fsync = lambda fd: time.sleep(600); import viewer.__main__"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", stuck_disk, *words], env=environment(), **pipes) as child:
        try:
            eventually(lambda: list(tmp_path.rglob(".clview-*")))
            child.terminate()
            time.sleep(1)
            child.terminate()
            output, error = child.communicate(timeout=30)
        finally:
            child.kill()
    assert (child.returncode, error.splitlines()[-1]) == (128 + signal.SIGTERM, "clview: interrupted")
    assert "Traceback" not in error
    assert ("--flip h" in output) == (words[0] != "render")
    assert [path.name for path in tmp_path.rglob("*.png")] == ["in.png"]


@pytest.mark.parametrize("spare_mb", [40, 100, 250])
def test_too_little_memory_for_the_cpus_compiler_is_an_error(run, tmp_path, spare_mb):
    script = f"""if True:
        import resource, sys
        import viewer.cli.render
        from viewer.cli.main import main
        viewer.cli.render.shared_device("portable")
        cap = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + ({spare_mb} << 20)
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
        sys.exit(main(["render", "in.npy", "-o", "o.npy", "--rotate", "3", "--device", "portable"]))"""
    np.save("in.npy", PICTURE)
    variables = environment(XDG_CACHE_HOME=tmp_path)
    done = subprocess.run(
        [sys.executable, "-c", script], env=variables, capture_output=True, text=True, timeout=60
    )
    assert (done.returncode, done.stderr) == (1, f"clview: {OUT_OF_MEMORY}\n")


def test_a_closed_pipe_is_no_traceback():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "filters"], env=environment(), stdout=writer, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, b"")


def test_closed_streams_do_not_stop_a_render(run):
    command = [*COMMAND, "render", "in.png", "-o", "out/"]
    subprocess.run(command, env=environment(), preexec_fn=lambda: os.closerange(1, 3), check=True)
    np.testing.assert_array_equal(read("out/in.png"), PICTURE)


def test_standard_output_on_a_full_disk_gets_one_line():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*COMMAND, "filters"], env=environment(), stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)
    assert done.stderr.startswith(b"clview: cannot write the output: no space left")


def test_a_cap_on_file_size_is_named_before_the_cpu_driver_aborts(run, tmp_path):
    done = subprocess.run(
        [*COMMAND, "render", "in.png", "-o", "o.png", "--rotate", "3", "--device", "portable"],
        env=environment(),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (done.returncode, names(tmp_path)) == (1, ["in.png"])
    assert "ulimit -f" in done.stderr


def test_a_cap_on_memory_is_named_when_no_driver_loads(run, monkeypatch):
    monkeypatch.setattr("pyopencl.get_platforms", list)
    monkeypatch.setattr(resource, "getrlimit", lambda limit: (300 << 20, 300 << 20))
    assert "ulimit -v" in run("--headless")[1]


def test_with_standard_output_closed_the_unsaved_edit_goes_to_standard_error(run):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*COMMAND, "in.png", "--headless", "--keys", "a*3"]
    done = subprocess.run(command, env=environment(), stdout=writer, stderr=subprocess.PIPE, timeout=120)
    assert done.returncode == 1
    assert b"--rotate 3" in done.stderr.replace(b"=", b" ")
