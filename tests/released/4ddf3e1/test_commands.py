"""docs/usage.md and docs/filters.md: the commands, their options, recipes, limits and exit statuses."""

import json
import signal
import subprocess
import time
from pathlib import Path

import pytest

import viewer

# Each case is the arguments of `clview render -o out.npy`, with its tolerance in levels.
EDITS = {
    "rgb.png": 0,
    "rgb.png --flip h": 0,
    "rgba.png --flip v": 0,
    "deep.png --flip hv": 0,
    "rgb.png --rotate 90": 0,
    "float.npy --rotate -90": 0,
    "grey-alpha.png --rotate=180": 0,
    "rgb.png --crop 10x6+3+2": 0,
    "rgb.png --crop 10x6+3+2 --rotate 90 --flip h --filter invert": 0,
    "rgb.png --rotate 30": 1,
    "rgba.png --rotate -12.5 --canvas expand": 1,
    "deep.png --rotate 30 --canvas same": 1,
    "float.npy --rotate 10 --canvas inscribed": 1,
    "grey.png --rotate 30 --interp nearest": 0,
    "grey.png --rotate 30 --interp linear": 1,
    "grey.png --rotate 30 --interp cubic": 1,
    "grey.png --rotate 30 --interp lanczos": 1,
    "grey.png --rotate 30 --edge border": 1,
    "grey.png --rotate 30 --edge edge": 1,
    "grey.png --rotate 30 --edge repeat": 1,
    "grey.png --rotate 30 --edge mirror": 1,
    "rgb.png --rotate 20 --background teal": 1,
    "rgb.png --rotate 20 --background '#ff000080'": 1,
    "rgb.png --rotate 20 --background 'rgb(10, 200, 30)'": 1,
    "rgb.png --rotate 20 --background transparent": 1,
    "rgb.png --resize 30x10": 1,
    "rgb.png --resize 50%": 1,
    "rgb.png --resize 2x1": 1,
    "grey.png --resize 200% --interp nearest": 0,
    "rgb.png --resize 25% --linear": 1,
    "rgb.png --filter box --linear": 1,
    "rgb.png --filter bilateral": 2,
    "rgb.png --filter bilateral:sigma=1,range=0.5": 2,
    "rgb.png --filter blend:with=other.png": 1,
    "rgb.png --filter blend:with=other.png,mode=mix,amount=0.2": 1,
    "rgb.png --filter blend:with=other.png,mode=add": 0,
    "rgba.png --filter blend:with=other.png,mode=difference": 0,
    """rgb.png --filter 'blend:with="other.png",mode=multiply'""": 1,
    "rgba.png --filter box": 1,
    "rgb.png --filter box:size=3": 1,
    "rgb.png --filter convolve": 1,
    "rgb.png --filter 'convolve:weights=2 1 0 0 0 0 0 0 1,scale=0.5,offset=0.1,normalize=yes'": 1,
    "rgb.png --filter dilate": 0,
    "rgb.png --filter dilate:size=7": 0,
    "rgb.png --filter erode": 0,
    "rgb.png --filter erode:size=7": 0,
    "rgba.png --filter gaussian": 2,
    "rgb.png --filter gaussian:sigma=1": 2,
    "float.npy --filter gaussian:sigma=1": 2,
    "rgba.png --filter gray": 1,
    "rgba.png --filter Invert": 0,
    "rgb.png --filter levels": 0,
    "rgb.png --filter levels:black=0.1,white=0.8,gamma=1.5": 1,
    "rgb.png --filter matrix": 0,
    "rgba.png --filter 'matrix:m=0 1 0 0 0 0 0.5 0 1 0 0 0 0 0 0 1'": 1,
    "rgb.png --filter median": 0,
    "rgb.png --filter median:size=5": 0,
    "deep.png --filter median": 0,
    "rgb.png --filter sobel": 1,
    "rgb.png --filter sobel:scale=0.25": 1,
    "grey.png --filter threshold": 0,
    "rgba.png --filter threshold:level=0.3": 0,
    "rgb.png --filter unsharp": 2,
    "smooth.png --filter unsharp:amount=5,sigma=3,threshold=0.2": 1,
    "rgb.png --filter unsharp:amount=0.5,sigma=1": 2,
    "rgb.png --filter dilate --filter invert": 0,
    "rgb.png --recipe recipes/empty.json": 0,
    "rgb.png --recipe recipes/full.json": 1,
    "rgb.png --recipe recipes/nulls.json": 0,
    "rgb.png --recipe recipes/windows.json": 0,
    "rgb.png --recipe recipes/values.json": 2,
    "rgb.png --recipe recipes/kernel.json --trust-kernels": 0,
    "rgb.png --recipe recipes/kernel.json --filter invert": 0,
    "rgb.png --recipe recipes/full.json --rotate 20 --filter invert --no-linear": 1,
    "rgb.png --recipe recipes/full.json --filter none --flip none --crop none --resize none"
    " --background none --no-linear": 1,
}
# Each case is a command line, whose status and written files are stored. All are exact.
LINES = [
    "render rgb.png --output out.png --debug",
    "render --flip h -o out.png -- rgb.png",
    "render rgb.png -o rgb.png --force --flip h",
    "render rgb.png -o other.png",
    "render missing.png -o out.png",
    "render broken.png -o out.png",
    "render rgb.png",
    "render rgb.png -o out.png --no-such-option",
    "render rgb.png -o out.png --rotate sideways",
    "render rgb.png -o out.png --filter no-such-filter",
    "render rgb.png -o out.png --filter median:size=4",
    "render rgb.png -o out.png --filter kernels/unfinished.cl",
    "render rgb.png -o out.png --filter kernels/sampler.cl",
    "render rgb.png -o out.png --recipe recipes/kernel.json",
    "render rgb.png -o out.png --device no-such-device",
    "render grey.png -o out/",
    "render album -o out --flip v",
    "render grey.png rgba.png -o out --format webp",
    "render grey.png broken.png rgba.png -o out/",
    "render formats/plain.bmp formats/plain.ppm formats/plain.exr -o out/",
    "render rgb.png -o out.png --filter median --flip h --rotate 90 --save-recipe look.json",
    "CLVIEW_FILTERS=own-filters render grey.png -o out.png --filter curves --filter mine:by=5",
    "CLVIEW_FILTERS=own-filters render rgb.png -o out.png --filter median",
    "CLVIEW_FILTERS=own-filters render grey.png -o out.png --recipe recipes/own-filter.json",
    "CLVIEW_MAX_INPUT_PIXELS=383 render grey.png -o out.png",
    "CLVIEW_MAX_INPUT_PIXELS=384 render grey.png -o out.png",
    "CLVIEW_MAX_OUTPUT_PIXELS=500 render grey.png -o out.png --resize 200%",
    "CLVIEW_MAX_FILTERS=1 render grey.png -o out.png --filter invert --filter invert",
    "CLVIEW_MAX_RECIPE_BYTES=50 render grey.png -o out.png --recipe recipes/nulls.json",
    "CLVIEW_MAX_KERNEL_BYTES=50 render grey.png -o out.png --filter kernels/uchar.cl",
    "CLVIEW_MAX_KERNEL_SECONDS=120 render grey.png -o out.png --filter kernels/uchar.cl",
]
OPTIONS = {
    "": "--version --backend --size --bare --compare --headless --keys --screenshot --report --rotate",
    "render": "--output --format --quality --force --recipe --save-recipe --frame --raw --device",
    "filters": "--json",
    "check": "--reference --tolerance --error-map --marks --force --timeout --json --device",
    "doctor": "--json --device",
}


@pytest.mark.parametrize("case", EDITS)
def test_edit(case, shell, released):
    assert shell(f"render -o out.npy {case}") == (0, ["out.npy"])
    released.file("out.npy", EDITS[case])


@pytest.mark.parametrize("case", LINES)
def test_line(case, shell, released):
    status, written = shell(case)
    released.value("status and files", [status, written])
    for name in written:
        released.file(name)


@pytest.mark.parametrize("case", ["full", "nulls", "values", "kernel"])
def test_a_recipe_is_saved_again_whole(case, shell, released):
    options = f"--recipe recipes/{case}.json --trust-kernels --save-recipe again.json"
    assert shell(f"render rgb.png -o out.png {options}") == (0, ["again.json", "out.png"])
    released.file("again.json")


def test_names_that_look_like_options_or_commands(shell, folder):
    for name in ("-scan.png", "render"):
        (folder / name).write_bytes(Path("grey.png").read_bytes())
    assert shell("render -o out.png -- -scan.png") == (0, ["out.png"])
    assert shell("./render --headless --bare --size 64x48") == (0, [])


@pytest.mark.parametrize("case", OPTIONS)
def test_help(case, clview):
    status, output, _ = clview(*case.split(), "--help")
    assert status == 0
    assert [option for option in OPTIONS[case].split() if option not in output] == []


def test_version(python):
    done = python("-m", "viewer", "--version")
    assert (done.returncode, done.stdout.decode().split()) == (0, ["clview", viewer.__version__])


def test_debug_adds_a_traceback(python):
    done = python("-m", "viewer", "render", "missing.png", "-o", "out.png", "--debug")
    assert done.returncode == 1
    assert b"Traceback" in done.stderr


def test_filters_keep_their_parameters_and_ranges_never_narrow(clview, released):
    status, output, _ = clview("filters", "--json")
    assert status == 0
    assert all(entry.keys() >= {"name", "help", "file", "parameters"} for entry in json.loads(output))
    today = {entry["name"]: {p["name"]: p for p in entry["parameters"]} for entry in json.loads(output)}
    text = clview("filters")[1]
    for name, parameters in released.stored("filters", today).items():
        assert name in text
        for key, old in parameters.items():
            new = today[name][key]
            assert new.keys() >= old.keys()
            released.holds([new["type"], new["default"]], [old["type"], old["default"]], f"{name}:{key}")
            assert set(new["choices"] or ()) >= set(old["choices"] or ())
            assert new["minimum"] is None or new["minimum"] <= old["minimum"]
            assert new["maximum"] is None or new["maximum"] >= old["maximum"]


def test_doctor_lists_devices_that_can_be_chosen(clview, shell):
    status, output, _ = clview("doctor", "--json")
    report = json.loads(output)
    assert (status, report["ok"], report["error"]) == (0, True, None)
    assert report.keys() >= {"clview", "python", "system"}
    assert all(device.keys() >= {"index", "name", "type", "default", "error"} for device in report["devices"])
    window_keys = {"display", "binding", "gl_renderer", "gl_version", "backend", "reason", "device"}
    assert report["window"].keys() >= window_keys
    device = next(device for device in report["devices"] if device["default"])
    index, name = device["index"], device["name"]
    assert shell(f"render grey.png -o a.png --device {index}") == (0, ["a.png"])
    assert shell(f"render grey.png -o b.png --device '{name[1:]}'") == (0, ["b.png"])
    assert shell(f"CLVIEW_DEVICE={index} render grey.png -o c.png") == (0, ["c.png"])
    assert shell(f"CLVIEW_DEVICE=no-such-device render grey.png -o d.png --device {index}") == (0, ["d.png"])


def test_clview_device_is_the_default_device(python, monkeypatch):
    monkeypatch.setenv("CLVIEW_DEVICE", "no-such-device")
    assert python("-m", "viewer", "render", "grey.png", "-o", "out.png").returncode == 2


@pytest.mark.posix
def test_a_signal_gives_128_plus_its_number_and_leaves_no_file(start_clview, folder):
    before = set(folder.iterdir())
    process = start_clview("render", "-", "--raw", "640x480:I420", "-o", "out.y4m", stdin=subprocess.PIPE)
    # These frames are more than a pipe holds, so the write returns only once clview is reading.
    process.stdin.write(bytes(640 * 480 * 6))
    process.stdin.flush()
    time.sleep(0.2)
    process.send_signal(signal.SIGTERM)
    assert process.wait(120) == 128 + signal.SIGTERM
    assert set(folder.iterdir()) == before
