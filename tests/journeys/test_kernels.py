from pathlib import Path

import numpy as np
from numpy.testing import assert_array_equal
from pictures import middle, read

SLIDE = """// @param by 0..20 = 1: How far the picture slides to the left.
kernel void slide(global const float *src, global float *dst, int width, int height, int by)
{
    const int x = get_global_id(0), y = get_global_id(1);
    dst[y * width + x] = src[y * width + (x + by) % width];
}
"""


def test_a_kernel_is_checked_rendered_and_seen(clview, photo):
    Path("slide.cl").write_text(SLIDE)
    assert "no fault" in clview("check", "slide.cl", "photo.jpg").stdout
    clview("render", "photo.jpg", "-o", "slid.png", "--filter", "slide.cl:by=7")
    assert_array_equal(read("slid.png"), np.roll(photo, -7, axis=1))
    window = ["--bare", "--size", "400x300", "--screenshot", "shot.png"]
    clview("photo.jpg", "--filter", "slide.cl:by=7", "--keys", "1", *window)
    assert_array_equal(middle(read("shot.png"), photo), np.roll(photo, -7, axis=1))


def test_check_finds_a_read_past_the_end(clview, photo):
    Path("slide.cl").write_text(SLIDE.replace("(x + by) % width", "x + by"))
    done = clview("check", "slide.cl", "photo.jpg", status=1)
    assert "outside" in done.stdout + done.stderr


def test_a_mistake_in_a_kernel_is_given_with_its_line(clview, photo):
    Path("slide.cl").write_text(SLIDE.replace("% width", "% widht"))
    message = clview("render", "photo.jpg", "-o", "slid.png", "--filter", "slide.cl", status=1).stderr
    assert "slide.cl:5" in message
    assert "widht" in message
