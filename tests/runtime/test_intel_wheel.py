import logging
import types

import pytest

from viewer.base import remedies
from viewer.runtime.drivers import intel_wheel
from viewer.runtime.drivers.opencl import cl


@pytest.fixture
def _fresh():
    intel_wheel._platform_handle.cache_clear()
    yield
    intel_wheel._platform_handle.cache_clear()


def install(prefix, packages, folder, monkeypatch):
    """A wheel's record as pip writes it, with a library that is no library."""
    record = prefix / packages / "intel_opencl_rt-1.0.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Name: intel-opencl-rt\nVersion: 1.0\n")
    names = [f"{intel_wheel._LIBRARY}-gdb.py", intel_wheel._LIBRARY]
    (prefix / folder).mkdir(parents=True, exist_ok=True)
    for name in names:
        (prefix / folder / name).write_text("not a library")
    up = "../" * len(packages.split("/"))
    (record / "RECORD").write_text("".join(f"{up}{folder}/{name},,\n" for name in names))
    monkeypatch.syspath_prepend(record.parent)
    return (prefix / folder / intel_wheel._LIBRARY).resolve()


@pytest.mark.parametrize(
    ("packages", "folder"),
    [
        ("lib/python3.11/site-packages", "lib"),
        ("Lib/site-packages", "Library/bin"),
        ("Python311/site-packages", "Library/bin"),
    ],
)
def test_the_driver_is_found_wherever_the_installer_put_it(tmp_path, monkeypatch, packages, folder):
    library = install(tmp_path / "Zoë's [env]", packages, folder, monkeypatch)
    assert intel_wheel.library_path() == library


@pytest.mark.usefixtures("_fresh")
def test_a_driver_that_does_not_load_is_explained_and_hides_no_other(tmp_path, monkeypatch, caplog):
    install(tmp_path, "Lib/site-packages", "Library/bin", monkeypatch)
    other = types.SimpleNamespace(int_ptr=1)
    with caplog.at_level(logging.WARNING):
        assert intel_wheel.with_platform([other]) == intel_wheel.with_platform([other]) == [other]
    assert ['pip install ".[cpu]"' in message for message in caplog.messages] == [True]


def test_the_driver_comes_last_and_only_once(device, monkeypatch):
    platform, other = device.info.platform, types.SimpleNamespace(int_ptr=1)
    monkeypatch.setattr(intel_wheel, "_platform_handle", lambda: platform.int_ptr)
    assert intel_wheel.with_platform([other]) == [other, cl.Platform.from_int_ptr(platform.int_ptr)]
    assert intel_wheel.with_platform([platform, other]) == [platform, other]


@pytest.mark.parametrize(
    ("machine", "is_offered"), [("x86_64", True), ("AMD64", True), ("aarch64", False), ("ARM64", False)]
)
def test_the_extra_is_offered_where_it_has_wheels(monkeypatch, machine, is_offered):
    monkeypatch.setattr(remedies.platform, "machine", lambda: machine)
    assert ('pip install ".[cpu]"' in remedies.opencl_driver()) is is_offered
