"""A built-in that is added later takes neither a user's name nor a place in Tab's order."""

import numpy as np
import pytest

import viewer
from viewer.base import resources
from viewer.filters import catalog

PICTURE = np.arange(48, dtype=np.uint8).reshape(6, 8)
HALVE = "kernel void f(global const uchar *a, global uchar *b) { int i = get_global_id(0); b[i] = a[i] / 2; }"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The user's empty filter folder, in a clview with a new built-in, `aaa`, whose name sorts first."""
    files = {"aaa": resources.KERNELS / "filters" / "invert.cl"} | catalog._built_in_files()
    monkeypatch.setattr(catalog, "_built_in_files", lambda: files)
    monkeypatch.setenv("CLVIEW_FILTERS", str(tmp_path))
    return tmp_path


def picked(keys):
    return [step.name for step in viewer.show(PICTURE, keys=keys, headless=True, bare=True).filters]


@pytest.mark.parametrize("name", ["aaa", "AAA"])
def test_a_later_built_in_runs_by_its_name_in_any_case(folder, name):
    np.testing.assert_array_equal(viewer.render(PICTURE, filters=[name]), 255 - PICTURE)
    assert catalog.is_built_in("aaa")


@pytest.mark.parametrize("name", ["aaa", "Aaa"])
def test_a_users_filter_wins_over_a_later_built_in(folder, name):
    catalog.find_filter("aaa")  # A declaration that is cached must not outlast the user's file's arrival.
    (folder / f"{name}.cl").write_text(HALVE)
    np.testing.assert_array_equal(viewer.render(PICTURE, filters=[name]), PICTURE // 2)
    assert not catalog.is_built_in(name)
    assert not catalog.is_reserved(name)


def test_a_users_filter_keeps_its_place_when_a_built_in_takes_its_name(folder):
    for name in ("aaa", "mine"):
        (folder / f"{name}.cl").write_text(HALVE)
    assert list(catalog.filter_files())[14:17] == ["unsharp", "aaa", "mine"]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("Tab*6", "gaussian"),
        ("Tab*15", "mine"),
        ("Tab*16", "aaa"),
        ("Tab*16 shift+Tab", "mine"),
        ("shift+Tab", "mine"),
    ],
)
def test_later_built_ins_come_last(folder, keys, expected):
    (folder / "mine.cl").write_text(HALVE)
    assert picked(keys) == [expected]
