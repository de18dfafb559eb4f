"""Kernels as the textbooks write them run unchanged."""

import logging
import shutil

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from tests.support import kernels
from tests.support.filters import apply_filter
from tests.support.kernels import SAMPLER, buffer_kernel, image_kernel, saved
from tests.support.pictures import GREY8, RGB8, RGBA8, largest_difference, noise
from tests.support.rendering import capacity, render_on
from viewer.base.errors import KernelError, LimitError
from viewer.filters import catalog
from viewer.filters.binding import launching
from viewer.filters.step import FilterStep
from viewer.kernel_check import spare, verdicts
from viewer.picture.pixels import PixelFormat

# One file, so that one build serves them all.
BOOK = """
#define SIDE 8
#define BLOCK_W 8
#define BLOCK_H 4
typedef unsigned char byte;

__kernel void by_planes(__global unsigned char* in, __global unsigned char* out, const int rows, int cols) {
    int col = get_global_id(0), row = get_global_id(1);
    out[row * cols + col] = in[row * cols + (cols - 1 - col)];
}
__kernel void output_first(__global byte *result, __global byte *data, unsigned int a, unsigned int b) {
    result[get_global_id(1) * a + get_global_id(0)] = data[(b - 1 - get_global_id(1)) * a + get_global_id(0)];
}
__kernel void by_launch(__global const float4 *src, __global float4 *dst, float step) {
    size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
    dst[i] = src[i] * step;
}
__kernel void flat(__global const ushort *a, __global ushort *b, const unsigned int n) {
    int i = get_global_id(0);
    if (i < n) b[i] = 65535 - a[i];
}
__kernel void counted(__global const uchar4 *src, __global uchar4 *dst, int width, int height) {
    int i = get_global_id(0);
    if (i < width * height) dst[i] = src[i].zyxw;
}
__kernel void add(__global float *a, __global float *b, __global float *c) {
    int i = get_global_id(0);
    c[i] = a[i] + b[i];
}
__kernel void careless(__global uchar *src, __global uchar *dst, int w, int h) {
    int i = get_global_id(1) * w + get_global_id(0);
    dst[i] = src[i - w];
    src[-1 - w] = dst[w * h + i] = 9;
}
__kernel __attribute__((reqd_work_group_size(SIDE, SIDE * 2, 1)))
void grouped(__global const uchar *src, __global uchar *dst, int width, int height) {
    int x = get_group_id(0) * SIDE + get_local_id(0), y = get_group_id(1) * SIDE * 2 + get_local_id(1);
    if (x < width && y < height) dst[y * width + x] = src[y * width + x];
}
__kernel void tiled(__global const uchar *src, __global uchar *dst, int width, int height) {
    __local uchar tile[BLOCK_H][BLOCK_W];
    int x = get_global_id(0), y = get_global_id(1), inside = x < width && y < height;
    tile[3 - get_local_id(1)][7 - get_local_id(0)] = inside ? src[y * width + x] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (inside) dst[y * width + x] = tile[3 - y % 4][7 - x % 8];
}
__kernel void row_first(__global uchar *B, __global uchar *A, int M, int N) {
    int row = get_global_id(0), col = get_global_id(1);
    if (row < M && col < N) B[row * N + col] = A[row * N + N - 1 - col];
}
__kernel void split(__global const uchar *src, __global uchar *dst, int width, int height) {
    int x = get_global_id(0) % width, y = get_global_id(0) / width;
    dst[y * width + x] = src[(height - 1 - y) * width + x];
}
__kernel void by_rows(__global const uchar *src, __global uchar *dst, int width, int height) {
    uchar sum = 0;
    for (int x = 0, y = get_global_id(0); x < width; x++) dst[y * width + x] = sum += src[y * width + x];
}
__kernel void sized_by_launch(__global const uchar *src, __global uchar *dst) {
    __local uchar tile[4][8];
    int x = get_global_id(0), y = get_global_id(1), w = get_global_size(0);
    tile[get_local_id(1)][get_local_id(0)] = src[y * w + w - 1 - x];
    barrier(CLK_LOCAL_MEM_FENCE);
    dst[y * w + x] = tile[get_local_id(1)][get_local_id(0)];
}
__kernel void halve(__global const uchar4 *src, __global uchar4 *output, int srcW, int srcH, int dstWidth) {
    int x = get_global_id(0), y = get_global_id(1);
    output[y * dstWidth + x] = src[2 * y * srcW + 2 * x];
}
__kernel void constants(__global const float4 *src, __global float4 *dst, float3 v, char c, ulong big,
                        __constant int *t) {
    dst[get_global_id(0)] = (float4)(v.z, c, big >> 32, t[2]);
}
"""
IMAGE_BOOK = f"""{SAMPLER}
__kernel void convolution(__read_only image2d_t in, __write_only image2d_t out, int rows, int cols,
                          __constant float *filter, int filterWidth, sampler_t sampler) {{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0;
    for (int k = 0; k < filterWidth * filterWidth; k++) {{
        int2 from = at + (int2)(k % filterWidth, k / filterWidth) - filterWidth / 2;
        sum += filter[k] * read_imagef(in, sampler, from);
    }}
    if (at.x < cols && at.y < rows) write_imagef(out, at, sum);
}}
__kernel void shift(image2d_t src, __write_only image2d_t dst, sampler_t s, float by) {{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float2 uv = (convert_float2(at) + (float2)(0.5f + by, 0.5f)) / convert_float2(get_image_dim(dst));
    write_imagef(dst, at, read_imagef(src, s, uv));
}}
__kernel void integers(__read_only image2d_t src, __write_only image2d_t dst) {{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imageui(dst, at, read_imageui(src, nearest, at) + (uint4)(100, 0, 0, 0));
}}
__kernel void second(__read_only image2d_t a, __read_only image2d_t b, __write_only image2d_t dst) {{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(dst, at, fmax(read_imagef(a, nearest, at), read_imagef(b, nearest, at)));
}}
__kernel void strays(__read_only image2d_t src, __write_only image2d_t dst) {{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(dst, at + (int2)(1, 0), read_imagef(src, nearest, at));
    write_imagef(dst, at - 1000000, (float4)(1));
}}
"""


@pytest.fixture
def book(tmp_path, each_device):
    def run(kernel, pixels, settings="", code=BOOK, **pictures):
        option = f"{saved(tmp_path, code)}:kernel={kernel},{settings}"
        return apply_filter(each_device, pixels, option, **pictures)

    return run


@pytest.mark.parametrize("size", [(1, 1), (67, 13), (128, 16)])
def test_buffer_kernels_of_every_habit(book, size):
    rgba, grey = noise(*size), noise(*size, GREY8)
    assert np.array_equal(book("by_planes", rgba), np.dstack([rgba[:, ::-1, :3], rgba[..., 3]]))
    assert np.array_equal(book("output_first", grey), grey[::-1])
    assert largest_difference(book("by_launch", rgba, "step=0.25"), rgba / 4) <= 0.5
    assert np.array_equal(book("flat", grey), 255 - grey)
    assert np.array_equal(book("counted", rgba), rgba[..., [2, 1, 0, 3]])
    assert np.array_equal(book("grouped", grey), grey)
    assert np.array_equal(book("tiled", grey), grey)
    assert np.array_equal(book("row_first", grey), grey[:, ::-1])
    assert np.array_equal(book("split", grey), grey[::-1])
    assert np.array_equal(book("by_rows", grey), grey.cumsum(1, np.uint8))
    assert np.array_equal(book("sized_by_launch", grey), grey[:, ::-1])


def test_a_length_can_still_be_given(book):
    assert book("flat", np.zeros((1, 4), np.uint8), "n=3").tolist() == [[255, 255, 255, 0]]


def test_second_pictures_and_output_sizes(book, tmp_path, each_device):
    a, b = (noise(10, 6, PixelFormat(1, "float32"), seed) for seed in (1, 2))
    assert np.array_equal(book("add", a, "b=b.npy", b=b), a + b)
    rgba, other = noise(10, 6), noise(10, 6, seed=1)
    halve = f"{saved(tmp_path, BOOK)}:kernel=halve,output=5x3"
    assert np.array_equal(render_on(each_device, rgba, filters=[halve]), rgba[::2, ::2])
    assert np.array_equal(book("second", rgba, "b=b.png", IMAGE_BOOK, b=other), np.maximum(rgba, other))


def test_a_second_picture_keeps_its_own_kind(book):
    colour, levels = noise(10, 6, RGB8), noise(10, 6)
    luma = book("add", np.zeros((6, 10), np.uint8), "b=b.png", b=colour)
    assert largest_difference(luma, colour @ [0.2126, 0.7152, 0.0722]) < 0.501
    deep = book("second", np.zeros((6, 10, 4), np.float32), "b=b.png", IMAGE_BOOK, b=noise(10, 6))
    assert largest_difference(deep, noise(10, 6) / 255) < 1e-6
    shallow = book(
        "second", np.zeros((6, 10, 4), np.uint8), "b=b.npy", IMAGE_BOOK, b=np.float32(levels / 255)
    )
    assert np.array_equal(shallow, levels)  # On whole levels, since a driver may round near a tie either way.


def test_a_value_does_not_claim_a_buffer_of_the_same_letters(tmp_path):
    code = "kernel void f(float a, global const float *A, global float *B, float gain) {}"
    step = FilterStep.of(f"{saved(tmp_path, code)}:a=1,GAIN=2")
    assert (step.params, step.declaration().binding("source").name) == ({"a": 1, "gain": 2}, "A")


def test_a_trial_does_not_convict_a_kernel_for_its_output_size(tmp_path, device):
    code = buffer_kernel("dst[y * 4 * width + x] = src[y / 4 * width + x / 4];", element="uchar")
    pixels, option = noise(400, 300, GREY8), f"{saved(tmp_path, code)}:output=1600x1200"
    assert np.array_equal(render_on(device, pixels, filters=[option]), pixels.repeat(4, 0).repeat(4, 1))


def test_a_trial_does_not_convict_a_kernel_for_a_width_written_into_it(tmp_path, device):
    path, pixels = saved(tmp_path, buffer_kernel("dst[y * 1920 + x] = src[y * 1920 + x];")), noise(1920, 3)
    assert np.array_equal(render_on(device, pixels, filters=[path]), pixels)


def test_scalars_vectors_and_lists_arrive(book):
    result = book("constants", np.zeros((1, 1, 4), np.float32), f"v=1 2 3,c=-5,big={7 << 32},t=4 5 -6")
    assert result.tolist() == [[[3, -5, 7, -6]]]


def test_slips_at_the_edge_harm_nothing(book):
    grey = noise(33, 9, GREY8)
    before = grey.copy()
    assert np.array_equal(book("careless", grey), np.vstack([np.zeros((1, 33)), before[:-1]]))
    assert np.array_equal(grey, before)
    rgba = noise(33, 9)
    assert np.array_equal(
        book("strays", rgba, code=IMAGE_BOOK), np.pad(rgba[:, :-1], [(0, 0), (1, 0), (0, 0)])
    )


@pytest.mark.parametrize(("address", "mode"), [("edge", "nearest"), ("border", "constant")])
def test_a_sampler_argument_with_whole_coordinates(book, address, mode):
    pixels = noise(13, 7, PixelFormat(4, "float32"))
    settings = f"filter=0 1 0 1 2 1 0 1 0,filterWidth=3,sampler_address={address}"
    expected = ndimage.correlate(pixels, np.array([[0, 1, 0], [1, 2, 1], [0, 1, 0]])[..., None], mode=mode)
    assert largest_difference(book("convolution", pixels, settings, IMAGE_BOOK), expected) < 1e-5


def test_a_sampler_argument_with_normalised_coordinates(book):
    pixels = noise(16, 8, RGB8)
    assert np.array_equal(book("shift", pixels, "by=0", IMAGE_BOOK), pixels)
    assert np.array_equal(book("shift", pixels, "by=3,s_address=repeat", IMAGE_BOOK), np.roll(pixels, -3, 1))
    between = book("shift", pixels, "by=0.5,s_filter=linear", IMAGE_BOOK)[:, :-1]
    assert largest_difference(between, pixels[:, :-1] / 2 + pixels[:, 1:] / 2) <= 1


@pytest.mark.parametrize("pixel", [GREY8, PixelFormat(2, "uint16"), RGB8, PixelFormat(3, "float32")], ids=str)
def test_an_image_kernel_keeps_the_format(book, pixel):
    pixels = noise(16, 8, pixel)
    result = book("shift", pixels, "by=0", IMAGE_BOOK)
    assert result.dtype == pixels.dtype
    assert np.array_equal(result, pixels)


def test_integer_images(book):
    pixels = noise(9, 5)
    assert np.array_equal(
        book("integers", pixels, code=IMAGE_BOOK), np.minimum(pixels + np.array([100, 0, 0, 0]), 255)
    )


def test_losing_depth_is_said_once(tmp_path, device, caplog):
    option = f"{saved(tmp_path, BOOK, 'shallow.cl')}:kernel=output_first"
    with caplog.at_level(logging.WARNING):
        for _ in range(2):
            apply_filter(device, noise(4, 4, PixelFormat(1, "uint16")), option)
    assert caplog.messages == ["shallow.cl works in uint8, so this grey uint16 picture loses depth"]


@pytest.mark.parametrize(("kernel", "smallest"), [("by_planes", 256), ("by_launch", 120)])
def test_a_prime_width_still_fills_its_work_groups(tmp_path, other_device, monkeypatch, kernel, smallest):
    launches, enqueue = [], launching.cl.enqueue_nd_range_kernel

    def spy(queue, launched, items, group, *more):
        if launched.function_name == kernel:
            launches.append((np.prod(items), np.prod(group)))
        return enqueue(queue, launched, items, group, *more)

    monkeypatch.setattr(launching.cl, "enqueue_nd_range_kernel", spy)
    settings = f"kernel={kernel}" + ",step=1" * (kernel == "by_launch")
    apply_filter(other_device, noise(1009, 120, GREY8), f"{saved(tmp_path, BOOK)}:{settings}")
    assert sum(items for items, _ in launches) == 1009 * 120
    assert max(launches)[1] >= smallest


def test_a_kernel_may_be_named_like_a_built_in_function(tmp_path, device):
    code = buffer_kernel("dst[i] = rotate(src[i], (uchar4)(4));").replace("void f", "void rotate")
    pixels = noise(5, 3)
    assert np.array_equal(apply_filter(device, pixels, saved(tmp_path, code)), pixels << 4 | pixels >> 4)


def test_a_copy_of_a_built_in_filter_gives_its_result(tmp_path, device):
    path, pixels = shutil.copy(catalog.filter_files()["sobel"], tmp_path), noise(19, 11)
    assert np.array_equal(apply_filter(device, pixels, path), apply_filter(device, pixels, "sobel"))


def test_only_a_declared_reach_allows_tiles(tmp_path, device):
    code, pixels = (
        image_kernel("write_imagef(dst, at, read_imagef(src, nearest, at + (int2)(2, 0)));"),
        noise(90, 9),
    )
    with capacity(device, image_side=32):
        with pytest.raises(LimitError, match="declare @reach"):
            render_on(device, pixels, filters=[saved(tmp_path, code)])
        result = render_on(device, pixels, filters=[saved(tmp_path, "/* @reach 2 */" + code)])
    assert np.array_equal(result, pixels[:, np.minimum(np.arange(90) + 2, 89)])


def test_a_second_picture_comes_from_its_path(tmp_path, device):
    pixels, other = noise(9, 5), noise(9, 5, RGBA8, seed=1)
    Image.fromarray(other).save(tmp_path / "b.png")
    option = f"{saved(tmp_path, IMAGE_BOOK)}:kernel=second,b={tmp_path / 'b.png'}"
    assert np.array_equal(render_on(device, pixels, filters=[option]), np.maximum(pixels, other))


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (
            kernels.BROKEN,
            r"mine\.cl:4: .*undeclared identifier 'nonsense'\n    dst\[i\] = nonsense; // 誤り$",
        ),
        ('\n#include "part.h"\n' + kernels.INVERT, r"part\.h:2: .*\n    int int;$"),
        ('\n#include "gone.h"\n' + kernels.INVERT, r"mine\.cl:2: the included file gone\.h was not found"),
        ("int g(int);\n" + buffer_kernel("dst[i] = g(x);"), r"mine\.cl:1: the function g is not defined"),
        (kernels.CRASH, r"mine\.cl: not loaded, since it crashed"),
        (kernels.HANG, r"mine\.cl: not loaded, since it did not finish in 1 s.*CLVIEW_MAX_KERNEL_SECONDS"),
        (buffer_kernel("dst[i + 500000] = src[i];"), r"not loaded, since it wrote dst\[500000\]"),
    ],
    ids=["compile", "include", "missing", "link", "crash", "hang", "wild"],
)
def test_a_bad_kernel_is_reported_and_nothing_else_is_printed(
    tmp_path, device, capfd, monkeypatch, code, message
):
    monkeypatch.setenv("CLVIEW_MAX_KERNEL_SECONDS", "1" if code == kernels.HANG else "60")
    saved(tmp_path, "// Line one.\nint int;\n", "part.h")
    with pytest.raises(KernelError, match=message):
        render_on(device, noise(8, 8), filters=[saved(tmp_path, code)])
    assert capfd.readouterr() == ("", "")


def test_a_build_that_passed_is_not_tried_again(tmp_path, device, monkeypatch):
    first = render_on(device, noise(8, 8), filters=[saved(tmp_path, kernels.INVERT)])
    monkeypatch.setattr(verdicts, "_passed", {})
    monkeypatch.setattr(spare, "SHARED", None)
    assert np.array_equal(render_on(device, noise(8, 8), filters=[tmp_path / "mine.cl"]), first)
