import json
import shlex
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from viewer.base.errors import FileError, LimitError, UsageError
from viewer.base.geometry import Rect, Size
from viewer.base.keys import parse_keys
from viewer.cli.options import edit_from
from viewer.cli.parsers import parser_for
from viewer.editing import screen_edits
from viewer.editing.command import render_command
from viewer.editing.edit import CANVASES, Edit
from viewer.editing.history import History
from viewer.editing.layout import Layout, canvas_size
from viewer.editing.recipe import from_recipe, read_recipe, recipe_text, to_recipe
from viewer.editing.view import Placement, View, zoomed
from viewer.filters.step import split_option

FIXTURE = Path(__file__).parents[1] / "fixtures" / "recipe-version-1.json"
FULL = Edit(
    filters=[
        "median:size=5",
        {"name": "gaussian", "params": {"sigma": 1.5}, "enabled": False},
        {"name": "blend", "params": {"with": FIXTURE.with_name("other.png"), "mode": "add", "amount": 0.5}},
        "matrix:m=1 0 4 5 0 1 0 0 0 0 1 0 0 0 0 1",
    ],
    flip="h",
    rotate=-3.5,
    canvas="inscribed",
    crop=(10, 20, 640, 480),
    resize="50%",
    interp="lanczos",
    edge="mirror",
    background="#ff8000",
    linear=True,
)

FULL_2 = Edit(
    perspective="-4,20.5,900,10,950,700,30,650",
    rotate="auto",
    fit=2048,
    depth=16,
    colour_space=FIXTURE.with_name("press.icc"),
)


def anything(path):
    return True


def test_a_version_1_recipe_opens_whole():
    assert read_recipe(FIXTURE, anything) == FULL


def test_a_version_2_recipe_opens_whole():
    assert read_recipe(FIXTURE.with_name("recipe-version-2.json"), anything) == FULL_2
    assert to_recipe(FULL_2, FIXTURE.parent)["colour_space"] == "press.icc"


@pytest.mark.parametrize("key", ["perspective", "rotate", "fit", "depth", "colour_space"])
def test_a_recipe_is_version_2_only_if_it_must_be(key):
    assert list(to_recipe(FULL, FIXTURE.parent).items()) == list(json.loads(FIXTURE.read_text()).items())
    edit = FULL.replace(**{key: FULL_2.option(key)})
    recipe = to_recipe(edit, FIXTURE.parent)
    assert (recipe["version"], from_recipe(recipe, FIXTURE.parent, anything)) == (2, edit)


def test_the_new_options_survive_the_command():
    words = shlex.split(render_command(Path("a.png"), Path("b.png"), FULL_2))[2:]
    assert edit_from(parser_for("render").parse_intermixed_args(words)) == FULL_2


@pytest.mark.parametrize(
    ("key", "clean", "spellings"),
    [
        ("rotate", 90, ["90°", " 90 deg"]),
        ("rotate", "auto", ["Auto "]),
        ("fit", "64x64", [64, "64", (64, 64), "64 X 64"]),
        ("depth", 16, ["16", "uint16"]),
        ("colour_space", "display-p3", ["Display P3", "P3"]),
        ("perspective", "0,0,9,0,9,9,0,9", ["0,0 9,0; (9, 9) 0 9", [(0, 0), (9, 0), (9, 9), (0, 9)]]),
    ],
)
def test_ordinary_spellings(key, clean, spellings):
    assert {Edit(**{key: each}) for each in spellings} == {Edit(**{key: clean})} != {Edit()}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"perspective": "0,0,9,0,0,9,9,9"}, "the corners cross"),
        ({"perspective": "0,0,0,9,9,9,9,0"}, "counter-clockwise"),
        ({"perspective": "0,0,9,0,2,2,0,9"}, "one corner is inside"),
        ({"perspective": "0,0,5,0,9,0,0,9"}, "in a line"),
        ({"perspective": "0,0,0,0,9,9,0,9"}, "less than a pixel apart"),
        ({"perspective": "0,0,9,0,9,9"}, "8 numbers"),
        ({"perspective": "0,0,1e9,0,1e9,1e9,0,1e9"}, "within 10,000,000"),
        ({"fit": 0}, "sides from 1"),
        ({"resize": "2048"}, "--fit 2048"),
        ({"depth": 12}, "8, 16 or float"),
        ({"colour_space": "srbg"}, "did you mean 'srgb'"),
    ],
)
def test_a_bad_option_is_named_with_its_cause(options, message):
    with pytest.raises(UsageError, match=message):
        Edit(**options)


def test_an_angle_replaces_auto_and_other_changes_do_not():
    edit = Edit(rotate="auto").replace(flip="h")
    assert (edit.rotate, edit.auto_rotate) == (0, True)
    assert edit.replace(rotate=0) == Edit(flip="h")


@pytest.mark.parametrize(
    ("source", "options", "expected"),
    [
        ((6000, 4000), {"fit": 2048}, (2048, 1365)),
        ((6000, 4000), {"fit": 2048, "rotate": 90}, (1365, 2048)),
        ((600, 400), {"fit": 2048}, (600, 400)),
        ((600, 400), {"fit": "500x100"}, (150, 100)),
        ((600, 400), {"fit": 100, "crop": "200x400"}, (50, 100)),
        ((600, 400), {"fit": 900, "resize": "200%"}, (900, 600)),
        ((6000, 2), {"fit": 10}, (10, 1)),
    ],
)
def test_fit_keeps_the_shape_and_never_enlarges(source, options, expected):
    assert Layout.of(Edit(**options), Size(*source)).output == expected


def test_pasting_with_and_without_geometry():
    copied = Edit(filters=["invert"], rotate=3, crop=(300, 0, 300, 200), fit=99)
    own, portrait = Edit(filters=["gray"], rotate="auto", flip="h"), Size(400, 600)
    look = screen_edits.pasted(copied, own, portrait, with_geometry=False)
    assert look == own.replace(filters=["invert"], fit=99)
    whole = screen_edits.pasted(copied, own, portrait, with_geometry=True)
    assert whole.replace(crop=None) == copied.replace(crop=None)
    assert Layout.of(whole, portrait).crop.size == (300, 200)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_recipe_survives_windows_editors(tmp_path, encoding):
    path = tmp_path / "edit.json"
    path.write_bytes(recipe_text(FULL, path).replace("\n", "\r\n").encode(encoding))
    assert read_recipe(path, anything) == FULL


def test_a_recipe_may_spell_a_depth_as_a_float_and_pad_a_filters_name(tmp_path):
    typed = {"version": 2, "depth": 16.0, "filters": [{"name": " Median "}]}
    assert from_recipe(typed, tmp_path, anything) == Edit(depth=16, filters=["median"])


def test_a_recipes_paths_are_relative_to_it():
    assert to_recipe(FULL, FIXTURE.parents[1])["filters"][2]["params"]["with"] == "fixtures/other.png"


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ({"version": 3}, "version 3 is newer"),
        ({"rotate": 3}, '"version": 1'),
        ({"version": 1, "rotat": 3}, "unknown key 'rotat'; did you mean 'rotate'"),
        ({"version": 1, "crop": {"x": 0, "y": 0, "width": 5}}, "lacks the key 'height'"),
        ({"version": 1, "rotate": float("nan")}, "rotate must be a finite number"),
        ({"version": 1, "filters": [{"name": "median", "parms": {}}]}, "unknown key 'parms'"),
        ({"version": 1, "linear": "false"}, "linear must be true or false"),
    ],
)
def test_a_bad_recipe_is_named_with_its_cause(tmp_path, recipe, message):
    (path := tmp_path / "bad.json").write_text(json.dumps(recipe))
    with pytest.raises(FileError, match=f"bad.json: .*{message}"):
        read_recipe(path, anything)


def test_a_recipe_runs_no_kernel_without_leave(tmp_path):
    (tmp_path / "k.cl").write_text("kernel void k(global const uchar *a, global uchar *b) {}")
    recipe = {"version": 1, "filters": [{"name": "k.cl"}]}
    with pytest.raises(UsageError, match="--trust-kernels"):
        from_recipe(recipe, tmp_path, lambda path: False)
    assert from_recipe(recipe, tmp_path, anything).filters[0].name == str(tmp_path / "k.cl")


def test_limits_name_themselves_and_can_be_raised(tmp_path, monkeypatch):
    (path := tmp_path / "big.json").write_text('{"version": 1}' + " " * 2**20)
    with pytest.raises(LimitError, match=r"limit.*CLVIEW_MAX_RECIPE_BYTES"):
        read_recipe(path, anything)
    with pytest.raises(LimitError, match=r"limit.*CLVIEW_MAX_FILTERS"):
        Edit(filters=["invert"] * 101)
    monkeypatch.setenv("CLVIEW_MAX_RECIPE_BYTES", "2e6")
    assert read_recipe(path, anything) == Edit()


@pytest.mark.parametrize("name", ["plain.png", "-a b'c\"$(touch x);é.png", "new\nline\x1b[2J.png"])
def test_the_command_gives_a_shell_the_same_edit(tmp_path, name):
    edit = FULL.replace(filters=[*FULL.active_filters, {"name": "blend", "params": {"with": '/a,"b" c.png'}}])
    command = render_command(tmp_path / name, tmp_path / "out.png", edit)
    assert command.isprintable()
    script = f"clview() {{ printf '%s\\0' \"$@\"; }}; {command}" if "\n" in name else None
    words = (
        subprocess.check_output(["bash", "-c", script], text=True).split("\0")[:-1]
        if script
        else shlex.split(command)[1:]
    )
    options = parser_for("render").parse_intermixed_args(words[1:])
    assert (options.paths, edit_from(options)) == ([str(tmp_path / name)], edit)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"C:\k\mine.cl:gain=2", (r"C:\k\mine.cl", {"gain": "2"})),
        (r"blend:with=C:\a.png,mode=add", ("blend", {"with": r"C:\a.png", "mode": "add"})),
        ('blend:with="a,b.cl"', ("blend", {"with": "a,b.cl"})),
        ("a:b.cl", ("a:b.cl", {})),
        ("matrix:m=1 2 3", ("matrix", {"m": "1 2 3"})),
    ],
)
def test_filter_options(text, expected):
    assert split_option(text) == expected


@pytest.mark.parametrize(
    ("canvas", "angle", "expected"),
    [
        ("expand", 30, (497, 460)),
        ("expand", 90, (300, 400)),
        ("same", 30, (400, 300)),
        ("inscribed", 30, (260, 195)),
    ],
)
def test_canvases(canvas, angle, expected):
    assert canvas_size(Edit(rotate=angle, canvas=canvas), Size(400, 300)) == expected


@given(
    st.floats(-720, 720),
    st.floats(-720, 720),
    st.sampled_from(CANVASES),
    st.integers(1, 300),
    st.integers(1, 300),
)
def test_every_move_leaves_the_crop_on_the_canvas(first, second, canvas, width, height):
    source, edit = Size(width, height), Edit(rotate=first, canvas=canvas)
    edit = edit.replace(crop=canvas_size(edit, source).rect)
    for moved in (
        screen_edits.turned_to(edit, second, source),
        screen_edits.quarter_turned(edit, 1, source),
        screen_edits.flipped(edit, "h", source),
    ):
        assert Layout.of(moved, source).crop.area > 0


def test_turning_there_and_back_does_not_move_the_crop():
    edit = start = Edit(crop=(100, 80, 50, 40))
    for angle in [*range(40), *range(40, -1, -1)]:
        edit = screen_edits.turned_to(edit, angle, Size(301, 200))
    assert edit == start


def test_zooming_keeps_the_point_under_the_cursor():
    before = Placement.of(View(), Size(4000, 3000), Size(800, 500))
    after = Placement.of(zoomed(before, 3, (250, 120)), before.output, before.viewport)
    assert after.viewport_from_output(before.viewport_from_output.inverse()((250, 120))) == pytest.approx(
        (250, 120), abs=1
    )
    assert after.visible == Rect(0, 0, 800, 500)


def test_a_gesture_is_one_step():
    history = History(Edit())
    for angle, gesture in [(1, "drag"), (2, "drag"), (3, None), (4, None)]:
        history.change(Edit(rotate=angle), gesture)
    assert [history.undo() or history.edit.rotate for _ in range(4)] == [3, 2, 0, 0]


def test_key_lists():
    assert parse_keys("a*2 tab Ctrl+Z shift+a + * **2 ctrl++ shift+Tab") == [
        *("a", "a", "Tab", "ctrl+shift+z", "A", "+", "*", "*", "*", "ctrl++", "shift+Tab")
    ]
