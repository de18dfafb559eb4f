"""Nothing that the user typed, or that a command reads, is lost."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import viewer
from tests.support import kernels
from tests.support.display import environment
from tests.support.pictures import RGB8, noise
from viewer.base import budget, limits
from viewer.base.values import as_colour
from viewer.cli.main import main
from viewer.engine.conversion import Converter
from viewer.media import files

PIXELS = noise(12, 8, RGB8)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "abc":
        Image.fromarray(PIXELS).save(f"{name}.png")
    (tmp_path / "h.h").write_text("#define UNUSED 1\n")
    (tmp_path / "k.cl").write_text('#include "h.h"\n' + kernels.INVERT)
    (tmp_path / "r.png").write_text('{"version": 1, "flip": "h"}')
    os.link("a.png", "link.png")
    return tmp_path


@pytest.mark.parametrize(
    "line",
    [
        "render a.png -o y.png --save-recipe a.png",
        "render a.png -o y.png --save-recipe link.png",
        "render a.png -o y.png --filter k.cl --save-recipe h.h",
        "render a.png -o b.png --filter blend:with=b.png",
        "render a.png -o r.png --recipe r.png",
        "render a.png b.png -o . --filter blend:with=a.png",
        "render a.png b.png -o out --save-recipe b.png",
        "a.png --headless --screenshot a.png",
        "a.png --headless --compare b.png --report b.png",
        "a.png --headless --filter k.cl --save-recipe k.cl",
        "check k.cl a.png --marks a.png",
        "check k.cl a.png --reference b.png --error-map b.png",
    ],
)
def test_no_command_writes_a_file_that_it_reads(folder, capsys, line):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert main([*line.split(), "--force"]) == 2
    assert "this command reads it" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in folder.iterdir() if path.is_file()} == before


def test_a_picture_and_a_recipe_may_be_saved_over_themselves():
    line = "render b.png -o b.png --recipe r.png --filter blend:with=b.png --save-recipe r.png --force"
    assert main(line.split()) == 0
    assert_array_equal(viewer.render("b.png"), PIXELS[:, ::-1])
    assert len(viewer.load_recipe("r.png").filters) == 1


@pytest.mark.parametrize(
    ("words", "expected", "warning"),
    [
        ("--flip h --flip V", PIXELS[::-1, ::-1], ""),
        ("--flip h --flip h", PIXELS[:, ::-1], ""),
        ("--flip h --flip none", PIXELS, "--flip is given twice, so 'h' is dropped"),
        ("--rotate 180 --rotate 90°", np.rot90(PIXELS), "--rotate is given twice, so '180' is dropped"),
        ("--rotate −90", np.rot90(PIXELS, -1), ""),
    ],
)
def test_repeated_options_add_up_or_say_what_is_dropped(capsys, words, expected, warning):
    assert main(["render", "a.png", "-o", "out.npy", *words.split()]) == 0
    assert_array_equal(np.load("out.npy"), expected)
    assert capsys.readouterr().err == (warning and f"clview: warning: {warning}\n")


@pytest.mark.parametrize("words", ["--rotate 1,5", "--resize 12,5%", "--filter gaussian:sigma=1,5"])
def test_a_decimal_comma_is_named(capsys, words):
    assert main(["render", "a.png", "-o", "out.png", *words.split()]) == 2
    assert "decimal" in capsys.readouterr().err


def test_a_tilde_that_the_shell_left_alone_is_the_home_folder(folder, monkeypatch):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(folder))
    assert main(["render", "~/a.png", "--output=~/out.npy", "--recipe=~/r.png"]) == 0
    assert_array_equal(np.load("out.npy"), PIXELS[:, ::-1])


@pytest.mark.parametrize(
    ("text", "alpha"),
    [
        ("rgba(255,0,0,0.5)", 0.5),
        ("RGBA(255, 0, 0, 1)", 1),
        ("rgb(255 0 0 / 25%)", 0.25),
        ("rgba(255,0,0,51)", 0.2),
    ],
)
def test_css_colours_take_their_alpha_as_css_does(text, alpha):
    assert as_colour(text, "background") == pytest.approx((1, 0, 0, alpha))


def stop_before_c(monkeypatch, line):
    convert = Converter.convert

    def stop_at_c(self, source, *arguments, **keywords):
        if source.name == "c.png":
            raise RuntimeError("killed")
        convert(self, source, *arguments, **keywords)

    with monkeypatch.context() as patch:
        patch.setattr(Converter, "convert", stop_at_c)
        patch.setattr("viewer.engine.batch.worker_count", lambda: 1)
        assert main(line) == 1


def test_a_resumed_batch_does_not_take_its_results_for_inputs(monkeypatch, folder):
    (folder / "r.png").unlink()
    line = ["render", ".", "-o", ".", "--format", "tif", "--flip", "v"]
    stop_before_c(monkeypatch, line)
    assert main(line) == 0
    assert {path.name for path in folder.glob("*.tif")} == {"a.tif", "b.tif", "c.tif", "link.tif"}


@pytest.mark.parametrize("output", ["out", "."])
def test_a_stopped_batch_goes_on_where_it_was(monkeypatch, capsys, output):
    options = ["-o", output, "--flip", "v", *["--force"] * (output == ".")]
    line = ["render", "a.png", "b.png", "c.png", *options]
    stop_before_c(monkeypatch, line)
    assert main(["render", "link.png", *options]) == 0  # Another batch leaves this one's notes alone.
    assert main(line) == 0
    assert "2 of 3 files were finished" in capsys.readouterr().err
    for name in "abc":
        assert_array_equal(viewer.render(f"{output}/{name}.png"), PIXELS[::-1])
    assert main([word for word in line if word != "--force"]) == 1


@pytest.mark.parametrize("changed", ["a", "c"], ids=["finished", "under way"])
def test_a_resumed_batch_makes_again_what_another_command_has_written_over(monkeypatch, changed):
    line = ["render", "a.png", "b.png", "c.png", "-o", "out", "--flip", "v", "--force"]
    stop_before_c(monkeypatch, line)
    assert main(["render", f"{changed}.png", "-o", f"out/{changed}.png", "--flip", "h", "--force"]) == 0
    assert main(line) == 0
    for name in "abc":
        assert_array_equal(viewer.render(f"out/{name}.png"), PIXELS[::-1])


def test_a_batch_keeps_within_its_memory_budget(monkeypatch):
    claim, peaks = budget.claim, []

    def slow_claim(nbytes):
        claim(nbytes)
        peaks.append(1)
        time.sleep(0.02)
        seen.append(len(peaks))
        peaks.pop()

    monkeypatch.setattr(budget, "claim", slow_claim)
    for room, expected in (1, True), (1 << 30, False):
        seen = []
        monkeypatch.setenv(limits.BATCH_BYTES.variable, str(room))
        assert main(["render", "a.png", "b.png", "c.png", "-o", "out", "--force"]) == 0
        assert (max(seen) == 1) == expected


def test_what_a_killed_run_left_is_cleared_and_a_live_ones_file_is_not(folder):
    program = "import os, pathlib; from viewer.media.files import atomic_write\n"
    program += "with atomic_write(pathlib.Path('x.png'), force=False): os._exit(9)"
    subprocess.run([sys.executable, "-c", program], env=environment(), timeout=60)
    (killed,) = folder.glob(".clview-*")
    live = folder / (files._hidden_name() + ".png")
    elsewhere = folder / killed.name.replace(files._host_mark(socket.gethostname()), "00000000")
    old = folder / ".clview-0123456789abcdef.tif"
    reused_pid = folder / (files._hidden_name() + ".png")
    for path in live, elsewhere, old, reused_pid, folder / ".clview-notes":
        path.touch()
    for path in old, reused_pid, folder / ".clview-notes":
        os.utime(path, (0, 0))
    files._clear_leftovers.cache_clear()
    assert main(["render", "a.png", "-o", "out.png"]) == 0
    assert set(folder.glob(".clview-*")) == {live, elsewhere, folder / ".clview-notes"}


@pytest.mark.posix
def test_a_signal_inside_a_callback_from_c_still_ends_the_command():
    program = """if True:
        import ctypes, signal, time
        from viewer.cli import signals
        signals.catch()
        try:
            ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGTERM))()
            time.sleep(30)
        except KeyboardInterrupt as stop:
            raise SystemExit(stop.number)"""
    done = subprocess.run([sys.executable, "-c", program], env=environment(), capture_output=True, timeout=20)
    assert (done.returncode, done.stderr) == (signal.SIGTERM, b"")


@pytest.mark.parametrize("option", ["--device=no-such-card", "--filter=blend:with=r.png"])
def test_a_batch_with_a_bad_device_or_second_picture_makes_nothing(folder, capsys, option):
    assert main(["render", "a.png", "b.png", "-o", "out", option]) in (1, 2)
    assert capsys.readouterr().err.count("clview:") == 1
    assert not (folder / "out").exists()


def test_a_batch_decodes_while_the_device_starts_and_tells_its_failure_once(capsys, monkeypatch):
    is_decoded = threading.Event()

    def fail(wanted):
        assert is_decoded.wait(20)
        raise viewer.DeviceError("the card has gone")

    monkeypatch.delenv("CLVIEW_DEVICE", raising=False)
    monkeypatch.setattr(Converter, "edit_for", lambda self, opened: is_decoded.set() or self.edit)
    monkeypatch.setattr("viewer.cli.render.shared_device", fail)
    assert main(["render", "a.png", "b.png", "c.png", "-o", "out"]) == 1
    assert capsys.readouterr().err == "clview: the card has gone\n"
