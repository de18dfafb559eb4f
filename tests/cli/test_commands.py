"""The commands, as a user runs them."""

import io
import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.support import kernels
from tests.support.commands import COMMAND, PICTURE, names, read
from tests.support.display import clview, environment
from viewer.cli.main import main
from viewer.cli.parsers import COMMANDS
from viewer.filters import catalog


def test_the_steps_come_in_their_order_and_a_recipe_repeats_them(run):
    edit = ["--crop", "10x20+3+5", "--rotate", "-90", "--flip", "h", "--filter", "invert"]
    assert run("render", "in.png", "-o", "a.png", *edit, "--save-recipe", "r.json") == (0, "")
    np.testing.assert_array_equal(read("a.png"), np.rot90(255 - PICTURE[:, ::-1], -1)[5:25, 3:13])
    assert run("render", "in.png", "-o", "b.npy", "--recipe", "r.json", "--crop", "10x20+4+5") == (0, "")
    np.testing.assert_array_equal(np.load("b.npy")[:, :-1], read("a.png")[:, 1:])


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["gone.png"], 1, "gone.png"),
        (["empty.png"], 1, "empty.png: is empty"),
        (["cut.png"], 1, "cut.png"),
        (["in.png", "--rotate", "nan"], 2, "rotate must be a finite number"),
        (["in.png", "--filter", "median:size=4"], 2, "size must be an odd number from 3 to 101, not 4"),
        (["in.png", "--filter", "gausian"], 2, "did you mean 'gaussian'"),
        (["in.png", "--filter", "blend"], 2, "with has no default"),
        (["in.png", "--crop", "50x5+0+0"], 2, "outside the canvas, which is 40x30"),
        (["in.png", "--resize", "900000x900000"], 1, "limit of 2,000,000,000; set CLVIEW_MAX_OUTPUT_PIXELS"),
        (["in.png", "--background", "nocolour"], 2, "background must be a colour"),
        (["in.png", "--device", "nothing"], 2, "no device matches 'nothing'; there are 0: "),
        (["in.png", "--rotat", "3"], 2, "did you mean '--rotate'"),
        (["in.png", "--recipe", ""], 2, "--recipe: a file's name cannot be empty"),
        (["in.png", "--quality", "0"], 2, "--quality is from 1 to 100, not 0"),
        ([""], 2, "INPUT: a file's name cannot be empty"),
        (["in.png", "in.png"], 2, "several inputs need a folder"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(run, tmp_path, words, status, message):
    (tmp_path / "empty.png").touch()
    (tmp_path / "cut.png").write_bytes((tmp_path / "in.png").read_bytes()[:900])
    got, error = run("render", *words, "-o", "out.png", "--save-recipe", "r.json")
    assert (got, error.count("\n")) == (status, 1)
    assert message in error
    assert names(tmp_path) == ["cut.png", "empty.png", "in.png"]


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)])
def test_every_command_has_help(capsys, command):
    with pytest.raises(SystemExit) as stop:
        main([*command, "--help"])
    assert stop.value.code == 0
    text = capsys.readouterr().out
    assert text.startswith(" ".join(["usage: clview", *command]))
    assert "%%" not in text


@pytest.mark.parametrize(
    ("source", "output", "words"),
    [
        ("-old", "a.png", ["-o", "a.png", "--", "-old"]),
        ("--debug", "a.png", ["-o", "a.png", "--", "--debug"]),
        ("-scan.png", "-copy.png", ["-scan.png", "-o", "-copy.png"]),
        ("%03d.png", "é #:%03d.png", ["%03d.png", "-o", "é #:%03d.png"]),
    ],
)
def test_odd_names_are_only_names(run, source, output, words):
    Image.fromarray(PICTURE).save(source, "png")
    assert run("render", *words) == (0, "")
    np.testing.assert_array_equal(read(output), PICTURE)


def test_a_batch_never_takes_a_name_for_a_numbering(run, tmp_path):
    Image.fromarray(PICTURE).save("%d.gif", save_all=True, append_images=[Image.fromarray(~PICTURE)])
    Image.fromarray(PICTURE).save("0.png")
    assert run("render", "0.png", "%d.gif", "-o", "out/", "--save-recipe", "out/r.json") == (0, "")
    assert names(tmp_path / "out") == ["%d.png", "0.png", "r.json"]
    assert run("render", "%d.gif", "-o", "out/f%d.png") == (0, "")
    assert names(tmp_path / "out") == ["%d.png", "0.png", "f0.png", "f1.png", "r.json"]


@pytest.mark.parametrize(
    "words",
    [
        ["render", "in.png", "-o", ""],
        ["render", "in.png", "-o", "a.png", "--save-recipe", "./a.png"],
        ["in.png", "--headless", "--report", "a.json", "--save-recipe", "a.json"],
    ],
)
def test_force_does_not_excuse_a_slip_that_would_lose_a_file(run, tmp_path, words):
    assert run(*words, "--flip", "h", "--force")[0] == 2
    assert names(tmp_path) == ["in.png"]
    np.testing.assert_array_equal(read("in.png"), PICTURE)


def test_none_overrides_a_recipe(run, tmp_path):
    recipe = {"flip": "h", "crop": "5x5+0+0", "resize": "50%", "background": "transparent"}
    (tmp_path / "r.json").write_text(json.dumps({"version": 1, "filters": [{"name": "invert"}], **recipe}))
    cleared = [f"--{key}=none" for key in ("filter", *recipe)]
    assert run("render", "in.png", "-o", "a.png", "--recipe", "r.json", *cleared) == (0, "")
    np.testing.assert_array_equal(read("a.png"), PICTURE)


@pytest.mark.parametrize("name", ["median", "Median", "none"])
def test_a_users_filter_cannot_take_one_of_our_names(run, tmp_path, monkeypatch, name):
    ours = catalog.filter_files()
    monkeypatch.setenv("CLVIEW_FILTERS", str(tmp_path))
    kernels.saved(tmp_path, kernels.INVERT, f"{name}.cl")
    assert catalog.filter_files() == ours
    assert f"{name}.cl: that name is clview's own" in run("filters")[1]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        *(([option, ""], "cannot be empty") for option in ("--reference", "--marks", "--error-map", "--")),
        (["--reference", "in.png", "--marks", "m.png", "--error-map", "m.png", "--force"], "share one file"),
    ],
)
def test_check_refuses_names_that_would_lose_a_result(run, tmp_path, words, message):
    status, error = run("check", kernels.saved(tmp_path, kernels.INVERT), *words)
    assert status == 2
    assert message in error


def test_the_limit_on_filters_can_be_raised(run, monkeypatch):
    words = ["render", "in.png", "-o", "a.png", *["--filter", "invert"] * 401]
    assert "set CLVIEW_MAX_FILTERS" in run(*words)[1]
    monkeypatch.setenv("CLVIEW_MAX_FILTERS", "401")
    assert run(*words) == (0, "")
    np.testing.assert_array_equal(read("a.png"), ~PICTURE)


def test_nothing_is_replaced_without_force(run):
    status, error = run("render", "in.png", "-o", "in.png", "--flip", "v")
    assert (status, "--force" in error) == (1, True)
    assert run("--headless", "--screenshot", "in.png")[0] == 1
    np.testing.assert_array_equal(read("in.png"), PICTURE)
    assert run("render", "in.png", "-o", "in.png", "--flip", "v", "--force") == (0, "")
    np.testing.assert_array_equal(read("in.png"), PICTURE[::-1])


def test_a_batch_goes_on_past_a_bad_file_and_never_collides(run, tmp_path):
    (folder := tmp_path / "many").mkdir()
    for shade, name in enumerate(["a.bmp", "a.png", "a-2.png", "A.tif"]):
        Image.fromarray(PICTURE * 0 + shade).save(folder / name)
    (folder / "bad.jpg").write_text("no picture")
    status, error = run("render", "many", "-o", "out/deep", "--format", "png", "--rotate", "90")
    assert status == 1
    assert "1 of 5 files failed:\n  many/bad.jpg" in error
    results = [read(path) for path in (tmp_path / "out/deep").iterdir()]
    assert sorted((each.shape, each.max()) for each in results) == [((40, 30, 3), n) for n in range(4)]


def test_a_forced_batch_does_not_overwrite_another_input(run):
    Image.fromarray(PICTURE * 0).save("in.bmp")
    assert run("render", "in.bmp", "in.png", "-o", ".", "--format", "png", "--force")[0] == 0
    np.testing.assert_array_equal(read("in.png"), PICTURE)
    assert read("in-2.png").max() == 0


def test_a_batch_shows_progress_on_a_terminal(run):
    ours, theirs = pty.openpty()
    command = [*COMMAND, "render", "in.png", "-o", "out/"]
    subprocess.run(command, env=environment(TQDM_NCOLS=80, TQDM_NROWS=24), stderr=theirs, check=True)
    assert b"1/1" in os.read(ours, 4096)


def test_standard_input(tmp_path):
    Image.fromarray(PICTURE).save(data := io.BytesIO(), "png")
    assert clview("render", "-", "-o", tmp_path / "o.npy", input=data.getvalue()).returncode == 0
    np.testing.assert_array_equal(np.load(tmp_path / "o.npy"), PICTURE)


def test_filters_lists_them_all(capsys):
    assert main(["filters", "--json"]) == 0
    listed = {entry["name"]: entry for entry in json.loads(capsys.readouterr().out)}
    assert list(listed) == list(catalog.filter_files())
    assert all(entry["help"] and all(p["help"] for p in entry["parameters"]) for entry in listed.values())
    assert listed["median"]["parameters"][0]["maximum"] == 101


def test_doctor_runs_a_kernel_and_tries_sharing():
    findings = json.loads(clview("doctor", "--json").stdout)
    assert findings["ok"]
    assert [device["error"] for device in findings["devices"]] == [None] * len(findings["devices"])
    assert findings["window"]["backend"] in ("shared", "copy")


@pytest.mark.parametrize("output", ["o.webp", "o.jpg"])
def test_a_formats_limit_is_met_before_the_picture_is_made(run, monkeypatch, output):
    monkeypatch.setattr("viewer.pipeline.download.for_each_tile", lambda _: pytest.fail("it was made"))
    status, error = run("render", "in.png", "-o", output, "--resize", "70000x20000")
    assert status == 1
    assert "a side of 70,000 pixels is over" in error


def test_a_copy_that_outgrows_its_format_is_saved_as_png(run):
    Image.fromarray(PICTURE).save("in.webp")
    assert run("in.webp", "--headless", "--resize", "16384x3", "--keys", "ctrl+s")[0] == 0
    assert read("in-edit.png").shape == (3, 16384, 3)


def test_a_refused_save_fails_a_scripted_run(run, monkeypatch):
    monkeypatch.setenv("CLVIEW_MAX_OUTPUT_PIXELS", "2000")
    status, error = run("in.png", "--headless", "--resize", "200%", "--keys", "ctrl+s")
    assert status == 1
    assert "not saved: " in error


@pytest.mark.parametrize(
    ("statement", "unwanted"),
    [
        ("import viewer", {"pyopencl", "OpenGL", "glfw", "numpy"}),
        ("main(['--help'])", {"pyopencl", "OpenGL", "glfw"}),
        ("main(['filters'])", {"pyopencl", "OpenGL", "glfw"}),
        (
            "main(['render', 'in.png', '-o', 'o.png'])",
            {"OpenGL", "glfw", "slimgui", "av", "OpenEXR", "pillow_heif"},
        ),
    ],
)
def test_nothing_is_loaded_before_it_is_needed(run, statement, unwanted):
    script = (
        f"import sys\nfrom viewer.cli.main import main\ntry: {statement}\nfinally: print('\\n', *sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], env=environment(), text=True)
    assert unwanted.isdisjoint(output.splitlines()[-1].split())


def test_a_window_too_large_is_refused(run):
    assert run("--headless", "--size", "99999x9") == (
        1,
        "clview: a window of 99999x9 is over OpenGL's usual limit of 16384 a side\n",
    )


def test_the_printed_command_keeps_a_half_transparent_background(run):
    Image.fromarray(PICTURE).save("in.jpg")
    assert "in-edit.png" in clview("in.jpg", "--headless", "--rotate", 20, "--background", "#00000080").stdout


@pytest.mark.parametrize(
    ("variable", "value", "status"),
    [("CLVIEW_SCALE", "1,5", 2), ("CLVIEW_SCALE", "0", 2), ("CLVIEW_DECODE_AHEAD_BYTES", "0", 0)],
)
def test_settings_are_checked(run, monkeypatch, variable, value, status):
    monkeypatch.setenv(variable, value)
    code, error = run("in.png", "--headless")
    assert (code, variable in error) == (status, bool(status))


@pytest.mark.parametrize("suffix", [".hdr", ".rgbe"])
def test_a_batch_keeps_floats(run, tmp_path, suffix):
    Path(f"bright{suffix}").write_bytes(b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n\x80\x80\x80\x84")
    assert run("render", f"bright{suffix}", "-o", "out/")[0] == 0
    assert names(tmp_path / "out") == ["bright.tif"]
