"""A setting must be what it claims, or its other tests prove nothing. It makes its claims in these variables:

EXPECT_PLATFORM       `sys.platform`
EXPECT_PYTHON         such as 3.11
EXPECT_VERSIONS       of the libraries: lowest, locked or newest
EXPECT_DRIVER         a regular expression, sought in the name of the default device
EXPECT_WINDOW_SYSTEM  X11, Wayland, Win32 or Cocoa; the journeys use the display that they are given
"""

import json
import os
import re
import sys
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

CHECKOUT = Path(__file__).resolve().parents[2]


def applies(requirement):
    return not requirement.marker or requirement.marker.evaluate({"extra": ""})


def test_the_platform_and_python():
    assert sys.platform == os.environ["EXPECT_PLATFORM"]
    assert "{}.{}".format(*sys.version_info) == os.environ["EXPECT_PYTHON"]


def test_clview_is_an_installed_copy_of_this_checkout(python):
    installed = Path(python("import viewer; print(viewer.__path__[0])"))
    assert installed.samefile(metadata.distribution("clview").locate_file("viewer"))
    assert not installed.samefile(CHECKOUT / "viewer")
    for source in (CHECKOUT / "viewer").rglob("*.py"):
        assert (installed / source.relative_to(CHECKOUT / "viewer")).read_bytes() == source.read_bytes()


def test_the_libraries_versions():
    lines = (CHECKOUT / "requirements-dev.lock").read_text().splitlines()
    lock = [Requirement(line) for line in lines if not line.startswith("#")]
    for need in filter(applies, map(Requirement, metadata.requires("clview"))):
        installed = Version(metadata.version(need.name))
        pins = [pin for pin in lock if pin.name == canonicalize_name(need.name)]
        holds = {
            "lowest": installed
            in [Version(bound.version) for bound in need.specifier if bound.operator == ">="],
            "locked": any(installed in pin.specifier for pin in pins if applies(pin)),
            "newest": all(installed >= Version(bound.version) for pin in pins for bound in pin.specifier),
        }
        assert holds[os.environ["EXPECT_VERSIONS"]], f"{need.name} is {installed}"


def test_doctor_finds_the_driver_and_the_display_in_order(clview):
    findings = json.loads(clview("doctor", "--json").stdout)
    (default,) = (device for device in findings["devices"] if device["default"])
    assert (findings["ok"], default["error"]) == (True, None)
    assert re.search(os.environ["EXPECT_DRIVER"], default["name"])
    assert findings["window"].get("display"), findings["window"]
    assert findings["window"]["device"] == default["name"]


def test_the_window_system(python):
    program = f"""
import viewer

with viewer.Window(size=(64, 64), bare=True):
    import glfw

    print(glfw.get_platform() == glfw.PLATFORM_{os.environ["EXPECT_WINDOW_SYSTEM"].upper()})
"""
    assert python(program) == "True"
