"""The commands, as a user runs them."""

import io
import json
import os
import pty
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
from PIL import Image

from tests.support import kernels
from tests.support.display import clview, environment, eventually
from tests.support.pictures import RGB8, noise
from viewer.cli.main import main
from viewer.cli.parsers import COMMANDS
from viewer.model import catalog
from viewer.model.errors import OUT_OF_MEMORY

PICTURE = noise(40, 30, RGB8)
COMMAND = [sys.executable, "-m", "viewer"]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in this process, in a folder that holds in.png. Gives its status and standard error."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    Image.fromarray(PICTURE).save("in.png")
    return lambda *words: (main(list(map(str, words))), capsys.readouterr().err)


def read(path):
    return np.asarray(Image.open(path))


def names(folder):
    return sorted(path.name for path in folder.iterdir())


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


@pytest.mark.parametrize("output", ["o.webp", "o.jpg"])
def test_a_formats_limit_is_met_before_the_picture_is_made(run, monkeypatch, output):
    monkeypatch.setattr("viewer.engine.conversion.to_array", lambda _: pytest.fail("it was made"))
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


def test_a_window_too_large_is_refused(run):
    assert run("--headless", "--size", "99999x9") == (
        1,
        "clview: a window of 99999x9 is over OpenGL's usual limit of 16384 a side\n",
    )


def test_with_standard_output_closed_the_unsaved_edit_goes_to_standard_error(run):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*COMMAND, "in.png", "--headless", "--keys", "a*3"]
    done = subprocess.run(command, env=environment(), stdout=writer, stderr=subprocess.PIPE, timeout=120)
    assert done.returncode == 1
    assert b"--rotate 3" in done.stderr.replace(b"=", b" ")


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
