"""How GLFW and PyOpenGL are loaded. Each program has a process of its own, since each loads only once."""

import re
import subprocess
import sys

import pytest

from tests.support.display import ROOT, environment, opened
from viewer.base import resources
from viewer.base.errors import DisplayError
from viewer.display.gl import GL
from viewer.display.shaders import link_program

WHICH_GLFW = """
import os, subprocess
from viewer.display import wayland
subprocess.Popen = None
from viewer.display.glfw_library import glfw
print("wayland" if glfw.platform_supported(glfw.PLATFORM_WAYLAND) else "x11", "PYGLFW_LIBRARY" in os.environ)
"""
A_WINDOW = """
import numpy as np, viewer
{before}
import viewer.display.gl
{after}
with viewer.Window(headless=True, size=(600, 400)) as window:
    window.update(np.full((8, 8), 200, np.uint8))
    print(*window.screenshot()[150, 150], bool(window.report()["gl_renderer"]))
"""
WITHOUT_OPENGL = """
import ctypes
from viewer.cli.main import main
load = ctypes.CDLL.__init__
ctypes.CDLL.__init__ = lambda self, name, *more, **named: load(
    self, f"missing-{name}" if str(name).startswith(("libGL", "libOpenGL")) else name, *more, **named
)
main(["--keys", "q"])
"""


def output_of(program, **variables):
    command = [sys.executable, "-c", program]
    return subprocess.check_output(command, env=environment(**variables), text=True).strip()


@pytest.mark.posix
@pytest.mark.parametrize(
    ("displays", "session", "chosen", "expected"),
    [
        ("x", "wayland", None, "x11"),
        ("w", "x11", None, "wayland"),
        ("xw", "wayland", None, "wayland"),
        ("xw", None, None, "x11"),
        ("xw", "wayland", "X11", "x11"),
    ],
)
def test_glfw_suits_the_display_and_starts_no_process(displays, session, chosen, expected):
    variables = {
        "DISPLAY": ":0" if "x" in displays else None,
        "WAYLAND_DISPLAY": "none" if "w" in displays else None,
        "XDG_SESSION_TYPE": session,
        "PYGLFW_LIBRARY_VARIANT": chosen,
    }
    assert output_of(WHICH_GLFW, **variables) == f"{expected} False"


@pytest.mark.posix
@pytest.mark.parametrize("order", ["before", "after"])
def test_a_program_may_import_all_of_pyopengl(order):
    program = A_WINDOW.format_map({"before": "", "after": "", order: "import OpenGL.GL"})
    assert output_of(program) == "200 200 200 True"


@pytest.mark.posix
def test_a_missing_opengl_library_is_named(display):
    command = [sys.executable, "-c", WITHOUT_OPENGL]
    done = subprocess.run(command, env=environment(DISPLAY=display), capture_output=True, text=True)
    assert done.stderr.startswith("clview: no OpenGL library was found")


def test_every_opengl_name_in_the_source_is_imported():
    """Some are used only with a card."""
    source = "".join(path.read_text("utf-8") for path in (ROOT / "viewer").rglob("*.py"))
    names = set(re.findall(r"\bGL\.((?:gl|GL_)\w+)", source))
    assert "glMapBufferRange" in names
    assert names <= set(vars(GL))


def test_a_shader_that_is_refused_gives_the_drivers_words(tmp_path, monkeypatch):
    (tmp_path / "bad.vert").write_text("#version 330 core\nvoid main() { gl_Position = nonesuch; }\n")
    with opened():
        monkeypatch.setattr(resources, "SHADERS", tmp_path)
        with pytest.raises(DisplayError, match=r"cannot compile bad\.vert: .*nonesuch"):
            link_program("bad")
