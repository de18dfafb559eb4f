"""docs/keys.md and the window's options, through `--headless --keys`."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest

import viewer

PICTURE = "album/a.png"
CLIP = "clips/long.y4m"
# Each case is a key script, whose edit is stored.
EDITS = [
    "a*30 d*2 A*3 D",
    "[ [ ] h",
    "] v",
    "a*10 h",
    "n e x l",
    "n*2 e*2 x*2 l*2",
    "n*3 e*3 x*3",
    "s a*5 t Enter",
    "a s d*5 Escape",
    "c shift+Left*6 shift+Up*5 shift+Right shift+Down Right*3 Down*3 Left Up*2 Enter",
    "c ctrl+shift+Left*6 ctrl+shift+Up*5 ctrl+shift+Right ctrl+shift+Down"
    " ctrl+Right*3 ctrl+Down*3 ctrl+Left ctrl+Up*2 Enter",
    "c o*2 Enter",
    "c O Enter",
    "c o*2 Enter [ h",
    "c o*2 Enter c Delete Enter",
    "c o*2 Escape",
    "Tab*6",
    "shift+Tab",
    "Tab*6 Up*3 Down",
    "Tab*12 shift+Tab Up Enter Tab*2 Down",
    "Tab*8 Enter Tab*2 Backspace",
    "a h ctrl+z",
    "a h v ctrl+z*3 ctrl+y ctrl+shift+z",
    "a h Tab r",
    "a q a",
    "a Right d*2 Left",
    "a y Escape f f ctrl+c a",
    "ctrl+o a Escape d",
    "K a Escape d",
    "? Escape a",
    "tab*2 RETURN esc shift+a CTRL+Z",
]
# Each case is a key script and options, whose screenshot is stored, with its tolerance in levels.
# Zooms are whole numbers where they can be, since a screen pixel could otherwise fall on either of two.
LOOKS = {
    "1": 0,
    "'1 ['": 0,
    "'1 a*30'": 1,
    "'1 + + 1'": 0,
    "'1 +*2'": 0,
    "'1 =*2'": 0,
    "'1 +*4 -*2'": 0,
    "'1 +*2 0'": 0,
    "'1 +*6 ctrl+Right*3 ctrl+Down*2 ctrl+Left ctrl+Up'": 0,
    "'1 +*6 shift+Right*2 shift+Down*2 shift+Left shift+Up'": 0,
    "'1 )'": 1,
    "'1 ( ('": 1,
    "'1 R'": 0,
    "'1 G'": 0,
    "'1 B'": 0,
    "'1 T' --rotate 45 --background transparent": 1,
    "'1 b' --filter invert": 0,
    "'1 b b' --filter invert": 0,
    "'1 S' --filter invert": 0,
    "'1 S < < >' --filter invert": 0,
    "'1 X' --filter median": 1,
    "'1 b' --compare other.png": 0,
    "'1 k' --filter kernels/sharpen-draft.cl": 1,
    "1 --backend copy": 0,
    "1 --backend auto": 0,
}
FRAMES = [". . . ,", "End", "End Home", "PageDown*3 PageUp"]


@pytest.fixture
def press(clview):
    """Runs a headless window, and gives its report."""

    def run(*words, picture=PICTURE, size="80x60"):
        options = ["--headless", "--size", size, "--report", "report.json", "--force"]
        status, run.output, errors = clview(picture, *options, *words)
        assert status == 0, errors
        return json.loads(Path("report.json").read_bytes())

    return run


@pytest.mark.parametrize("case", EDITS)
def test_edit(case, press, released):
    needs_interface = case.split()[0] in ("ctrl+o", "K", "?")
    report = press("--keys", case, size="640x480") if needs_interface else press("--bare", "--keys", case)
    released.value("edit", report["edit"])


@pytest.mark.parametrize("case", LOOKS)
def test_look(case, press, released):
    press("--bare", "--screenshot", "shot.png", "--keys", *shlex.split(case))
    released.file("shot.png", LOOKS[case])


@pytest.mark.parametrize("case", FRAMES)
def test_frame(case, press, released):
    released.value("frame", press("--bare", "--keys", case, picture=CLIP)["frame"])


@pytest.mark.parametrize("case", ["1 .", "1 Y", "1 Y*2", "1 Y*3"])
def test_plane(case, press, released):
    press("--bare", "--keys", case, "--frame", "4", "--screenshot", "shot.png", picture=CLIP)
    released.file("shot.png", 1)


def test_space_plays(press):
    # Each press draws a frame, and the second frame of this clip is due after a millisecond.
    Path("fast.y4m").write_bytes(Path(CLIP).read_bytes().replace(b"F25:1", b"F1000:1"))
    assert press("--bare", "--keys", "1*20", picture="fast.y4m")["frame"] == 0
    assert any(
        press("--bare", "--keys", f"Space 1*{n}", picture="fast.y4m")["frame"] for n in (5, 20, 130, 470)
    )


def test_l_switches_looping(press):
    """A clip that does not loop comes to rest on its last frame, and one that loops is seen elsewhere."""
    Path("fast.y4m").write_bytes(Path(CLIP).read_bytes().replace(b"F25:1", b"F1000:1"))

    def is_seen_elsewhere(start, *counts):
        scripts = (f"{start} End , Space 1*{count}" for count in counts)
        return any(press("--bare", "--keys", keys, picture="fast.y4m")["frame"] < 18 for keys in scripts)

    assert is_seen_elsewhere("", 5, 20, 50, 130, 170, 470)
    assert not is_seen_elsewhere("L", 20, 50)


def test_the_panel_takes_the_arrows_from_capital_p_until_escape(press):
    assert Path(press("--keys", "P Right Escape Right", size="640x480")["file"]).name == "b.png"


def test_clview_scale_enlarges_the_interface(press, monkeypatch):
    shots = []
    for scale in ("1", "2"):
        monkeypatch.setenv("CLVIEW_SCALE", scale)
        press("--screenshot", "shot.png", size="640x480")
        shots.append(viewer.render("shot.png"))
    assert shots[0].shape != shots[1].shape or np.any(shots[0] != shots[1], axis=2).mean() > 0.02


def test_a_window_opens_standard_input(python, released):
    words = "-m viewer - --headless --bare --size 80x60 --keys 1 --screenshot shot.png"
    done = python(*words.split(), stdin=Path("clips/short.y4m").read_bytes())
    assert done.returncode == 0, done.stderr
    released.file("shot.png", 1)


def test_tab_reaches_the_built_ins_and_then_the_users_filters(press, folder, monkeypatch, released):
    monkeypatch.setenv("CLVIEW_FILTERS", str(folder / "own-filters"))
    for group in ("1 2 3 4 5 6", "7 8 9 10 11", "12 13 14 15 16"):
        keys = " Enter ".join(f"Tab*{count}" for count in group.split())
        released.value(group, press("--bare", "--keys", keys)["edit"]["filters"])
    released.value("backwards", press("--bare", "--keys", "shift+Tab Up")["edit"]["filters"])


@pytest.mark.parametrize("case", ["Right", "Right Right Left Left"])
def test_arrows_go_through_the_folder(case, press, released):
    released.value("file", Path(press("--bare", "--keys", case)["file"]).name)


@pytest.mark.parametrize("case", ["album", "album/c.png album/a.png"])
def test_a_folder_or_several_files_open(case, press, released):
    first, *more = case.split()
    released.value("file", Path(press(*more, "--bare", "--keys", "Right", picture=first)["file"]).name)


@pytest.mark.parametrize("case", ["'[ ctrl+s'", "'h ctrl+shift+s'", "'[ v' --save-recipe look.json"])
def test_save(case, shell, released):
    status, written = shell(f"{PICTURE} --headless --bare --size 80x60 --keys {case}")
    released.value("status and files", [status, written])
    for name in written:
        released.file(name)


@pytest.mark.parametrize("case", ["p", "i", "?"])
def test_a_part_of_the_interface_is_shown_or_hidden(case, press):
    shots = []
    for keys in ("0", f"0 {case}"):
        press("--keys", keys, "--screenshot", "shot.png", size="640x480")
        shots.append(viewer.render("shot.png"))
    # The status bar's times change under a hundredth of the window by themselves.
    assert np.any(shots[0] != shots[1], axis=2).mean() > 0.02


@pytest.mark.posix
def test_an_unsaved_edit_is_printed_as_a_command(press, clview, released):
    press("--bare", "--keys", "[ h Tab*8")
    (line,) = [line for line in press.output.splitlines() if line.startswith("clview render ")]
    words = shlex.split(line)
    assert clview(*words[1:])[0] == 0
    released.pixels("result", viewer.render(words[words.index("-o") + 1]))


def test_the_report(press, monkeypatch):
    monkeypatch.setenv("CLVIEW_DECODE_AHEAD_BYTES", "0")
    monkeypatch.setenv("CLVIEW_GL_DEBUG", "1")
    report = press("--backend", "copy", "--keys", "a*3")
    assert (report["backend"], report["frame"], report["dropped_frames"], report["errors"]) == (
        "copy",
        0,
        0,
        [],
    )
    assert all(isinstance(report[key], str) for key in ("reason", "device", "gl_renderer"))
    assert Path(report["file"]).samefile(PICTURE)
    assert report["frames"] >= 3
    assert min(report["first_frame_s"], report["host_bytes_per_frame"]) >= 0
    assert all(0 <= report[key]["median"] <= report[key]["p99"] for key in ("frame_ms", "swap_ms"))


def test_backend_shared_fails_where_auto_copies(press, shell):
    can_share = press("--bare")["backend"] == "shared"
    assert shell(f"{PICTURE} --headless --bare --backend shared")[0] == (0 if can_share else 1)


def test_with_no_path_the_sample_opens(shell):
    assert shell("--headless --bare --size 80x60 --screenshot shot.png") == (0, ["shot.png"])
    assert viewer.render("shot.png").any()


@pytest.mark.parametrize(
    "case",
    [
        "missing.png",
        "rgb.png --keys NoSuchKey",
        "rgb.png --screenshot other.png",
        "rgb.png --filter kernels/unfinished.cl",
    ],
)
def test_failure(case, shell, released):
    released.value("status and files", shell(f"--headless --bare --size 80x60 {case}"))
