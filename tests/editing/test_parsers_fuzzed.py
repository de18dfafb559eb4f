"""Whatever our parsers are given, only our own errors come out."""

import contextlib
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from viewer.base.errors import ViewerError
from viewer.base.geometry import Size
from viewer.base.keys import parse_keys
from viewer.editing.edit import EDIT_KEYS, Edit
from viewer.editing.layout import Layout
from viewer.editing.recipe import from_recipe, read_recipe, to_recipe

WORDS = """median gaussian blend matrix convolve size sigma with mode m weights kernel output .cl ctrl+ shift+
Tab 3 0 -1 1e400 nan inf 99999999999999999999 0.5 ² ٣ rgb( hsl( transparent"""
PIECES = [*WORDS.split(), *':=,"x+-%*#/\\() \n\0\ud800é']
texts = st.lists(st.sampled_from(PIECES), max_size=9).map("".join) | st.text(max_size=8)
keys = st.sampled_from(
    ["name", "params", "enabled", "x", "y", "width", "height", "size", "with", "m", "kernel"]
)
values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | texts
    | st.sampled_from(["median", "blend", 10**400]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(keys, inner, max_size=4),
    max_leaves=8,
)
many = settings(max_examples=600)


@many
@given(st.sampled_from(EDIT_KEYS), values)
def test_what_is_accepted_as_an_option_can_be_laid_out_and_stored(tmp_path, key, value):
    try:
        edit = Edit(**{key: value})
    except ViewerError:
        return
    assert from_recipe(json.loads(json.dumps(to_recipe(edit))), tmp_path, lambda path: True) == edit
    with contextlib.suppress(ViewerError):
        assert Layout.of(edit, Size(40, 30)).output.area > 0


@many
@given(st.sampled_from(["", "median:", "blend:with=", "matrix:m=", "convolve:", "gaussian:sigma="]), texts)
def test_a_filter_option_that_is_accepted_reads_back(start, text):
    try:
        edit = Edit(filters=[start + text])
    except ViewerError:
        return
    assert Edit(filters=[str(edit.filters[0])]) == edit


@many
@given(
    st.binary(max_size=30)
    | st.just(b"[" * 100_000)
    | st.dictionaries(st.sampled_from(["version", *EDIT_KEYS]), st.just(1) | values).map(
        lambda d: json.dumps(d).encode()
    )
)
def test_recipe_files(tmp_path, data):
    (path := tmp_path / "r.json").write_bytes(data)
    with contextlib.suppress(ViewerError):
        assert isinstance(read_recipe(path, lambda path: True), Edit)


@many
@given(texts)
def test_key_lists(text):
    with contextlib.suppress(ViewerError):
        assert all(parse_keys(text))
