import contextlib
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import viewer
from tests.support.display import environment
from viewer import sharing
from viewer.base.geometry import Size
from viewer.display.screens import open_screen
from viewer.display.texture import Texture
from viewer.runtime.drivers.opencl import cl

PAINT = """kernel void paint(write_only image2d_t image) {
    write_imagef(image, (int2)(get_global_id(0), get_global_id(1)), (float4)(1, 0, 0.2f, 1));
}"""


def test_a_driver_that_cannot_share_says_why():
    plain = SimpleNamespace(extensions="", platform=SimpleNamespace(extensions="", name="Plain"))
    screen = open_screen(Size(8, 8), headless=True)
    with contextlib.closing(screen), pytest.raises(sharing.SharingError, match="not offered by Plain"):
        sharing.create_shared_queue(plain)
    with pytest.raises(viewer.DisplayError, match="no OpenGL context"):
        sharing.create_shared_queue()


@pytest.mark.gpu
def test_a_program_of_its_own_writes_a_texture():
    with contextlib.closing(open_screen(Size(8, 8), headless=True)):
        try:
            queue = sharing.create_shared_queue()
        except sharing.SharingError as error:
            pytest.skip(str(error))
        with contextlib.closing(Texture(Size(4, 2))) as texture:
            with sharing.SharedTexture(queue, texture.name) as shared, shared.acquired() as image:
                cl.Program(queue.context, PAINT).build().paint(queue, (4, 2), None, image)
            assert np.array_equal(texture.read(), np.full((2, 4, 4), (255, 0, 51, 255)))


@pytest.mark.parametrize(("first", "checks_errors"), [("OpenGL.GL", "True"), ("OpenGL", "False")])
def test_importing_after_pyopengl_gives_no_warning(first, checks_errors):
    code = f"import {first}, viewer.sharing; print(OpenGL.ERROR_CHECKING)"
    done = subprocess.run([sys.executable, "-c", code], env=environment(), capture_output=True, text=True)
    assert (done.stdout.strip(), done.stderr) == (checks_errors, "")
