"""Whatever a host program would have decided can be said, and a kernel that expects more is warned of."""

import contextlib

import numpy as np
import pytest
from PIL import Image

import viewer
from tests.support.filters import apply_filter
from tests.support.kernels import buffer_kernel, saved
from tests.support.pictures import GREY8, RGB8, RGBA8, largest_difference, noise
from viewer.base import notices
from viewer.base.errors import KernelError, UsageError
from viewer.base.geometry import Size
from viewer.editing.edit import Edit
from viewer.engine.stages import FilterLibrary
from viewer.filters.expression import whole
from viewer.filters.step import FilterStep
from viewer.kernel_check import trial
from viewer.picture.pixels import PixelFormat

# One file, so that one build serves them all.
BOOK = """
#define X get_global_id(0)
#define Y get_global_id(1)
#define AT (int2)(X, Y)
#define SIZED int w, int h
#define READ(image) read_imagef(image, AT)
#define IMAGES read_only image2d_t src, write_only image2d_t dst
typedef struct { char on; float3 tint; struct { short lift[2]; } more; } Options;
typedef struct { uchar b, g, r; } Bgr;

kernel void first_channel(IMAGES) { write_imagef(dst, AT, (float4)(READ(src).x, 0, 0, 0)); }
kernel void no_alpha(IMAGES) { write_imagef(dst, AT, (float4)(READ(src).zyx, 0)); }
kernel void doubled(IMAGES) { write_imagef(dst, (int2)(2 * X, Y), READ(src)); }
kernel void unnormalised(IMAGES) {
    const sampler_t sampler = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP;
    write_imagef(dst, AT, read_imagef(src, sampler, AT));
}
kernel void signed_image(IMAGES) { write_imagei(dst, AT, 255 - read_imagei(src, AT)); }
kernel void to_buffer(read_only image2d_t src, global float *gain, global float *out, SIZED) {
    out[Y * w + X] = gain[0] * READ(src).x;
}
kernel void two_outputs(global const float *in, global float *half_, global float *twice) {
    half_[X] = in[X] / 2;
    twice[X] = in[X] * 2;
}
kernel void bordered(global const float4 *src, global float4 *dst) {
    dst[Y * get_global_size(0) + X] = src[(Y + 2) * (get_global_size(0) + 2) + X];
}
kernel void sixteens(global const uchar *src, global uchar *dst, SIZED, int step) {
    *(global uchar16 *)(dst + Y * step + 16 * X) = ~*(global const uchar16 *)(src + Y * step + 16 * X);
}
kernel void packed(global const uint *src, global uint *dst) { dst[X] = src[X] & 0xFF0000FF; }
kernel void levels(global const int *src, global int *dst) { dst[X] = 2 * src[X] - 100; }
kernel void triples(global const uchar *src, global uchar *dst, int n) {
    const int i = X * 3;
    if (i + 2 < n) dst[i] = dst[i + 1] = dst[i + 2] = src[i];
}
kernel void counted(global const uchar *src, global uchar *dst, SIZED, int channels) {
    for (int c = 0, i = (Y * w + X) * channels; c < channels; c++) dst[i + c] = src[i + c] / (c + 1);
}
kernel void to_grey(global const uchar *src, global uchar *dst, SIZED) {
    dst[Y * w + X] = src[3 * (Y * w + X) + 1];
}
kernel void thirds(global const uchar *src, global uchar *dst) { dst[X] = X % 3 ? 0 : src[X]; }
kernel void gamma(global const float *src, global float *dst) { dst[X] = 255.0f * sqrt(src[X] / 255); }
kernel void unpadded(global const uchar *src, global uchar *dst, SIZED, int step) {
    dst[Y * w + X] = src[Y * step + X];
}
typedef struct { uchar a, r, g, b; } Argb;
kernel void alpha_first(global const Argb *src, global Argb *dst) { dst[X] = src[X]; }
kernel void three_of_four(global const uchar *src, global uchar *dst, SIZED) {
    for (int i = 4 * (Y * w + X), c = 0; c < 3; c++) dst[i + c] = src[i + c] / (c + 1);
}
kernel void records(global const Bgr *src, global Bgr *dst) { dst[X] = (Bgr){src[X].b, 0, 9}; }
kernel void over_128(global const float *src, global float *dst) { dst[X] = src[X] > 128 ? 255 : 0; }
kernel void plus_50(global const float *src, global float *dst) { dst[X] = src[X] + 50; }
kernel void planar(global const uchar *src, global uchar *dst) {
    const int i = (get_global_id(2) * get_global_size(1) + Y) * get_global_size(0) + X;
    dst[i] = src[i] >> get_global_id(2);
}
kernel void in_place(global uchar *picture, int n) { if (X < n) picture[X] = 255 - picture[X]; }
kernel void taps(global const float *src, global float *dst, global const float *weights, global int *by,
                 SIZED) {
    dst[Y * w + X] = weights[0] * src[Y * w + X] + weights[2] * by[1];
}
kernel void options(global const float4 *src, global float4 *dst, Options o, constant Options *p) {
    dst[X] = (float4)(o.on, o.tint.z, o.more.lift[1], p->tint.y);
}
kernel void staged(global const uchar *src, global uchar *dst, local uchar *row) {
    row[get_local_id(0)] = src[X];
    barrier(CLK_LOCAL_MEM_FENCE);
    dst[X] = row[get_local_size(0) - 1 - get_local_id(0)];
}
kernel void every_fourth(global const uchar *src, global uchar *dst, SIZED) {
    if (X % 4 == 0) dst[Y * w + X] = 1;
}
kernel void sizes(global const uchar *src, global uchar *dst, size_t w, size_t h) { dst[X] = w + Y; }
"""
RGB, RGBA, GREY = noise(20, 12, RGB8), noise(20, 12, RGBA8), noise(20, 12, GREY8)


@pytest.fixture
def book(tmp_path):
    return lambda kernel, settings="": f"{saved(tmp_path, BOOK)}:kernel={kernel},{settings}"


def with_alpha(colour):
    return np.dstack([colour, RGBA[..., 3]])


def grey(plane):
    return np.dstack([plane] * 3)


@pytest.mark.parametrize(
    ("kernel", "settings", "pixels", "expected"),
    [
        ("first_channel", "@layout=gray", GREY, GREY),
        ("first_channel", "@layout=planes", RGBA, RGBA),
        ("no_alpha", "@layout=rgb", RGBA, with_alpha(RGBA[..., 2::-1])),
        ("signed_image", "", RGBA, 255 - RGBA),
        ("to_buffer", "gain=1,@layout=planes", RGB, RGB),
        ("to_buffer", "gain=1,@layout=rgba gray", RGB, grey(RGB[..., 0])),
        ("two_outputs", "@destination=twice,@buffer=half_ width*height", GREY, np.minimum(GREY * 2.0, 255)),
        ("bordered", "@pad=1", RGBA, np.pad(RGBA, [(1, 1), (1, 1), (0, 0)], "edge")[2:, :-2]),
        ("sixteens", "@align=16,step=pitch,@launch=width / 16 height", RGB, 255 - RGB),
        ("packed", "@layout=rgba", RGBA, RGBA * [1, 0, 0, 1]),
        ("packed", "@layout=bgra", RGBA, RGBA * [0, 0, 1, 1]),
        ("levels", "@layout=planes", RGB, np.clip(2.0 * RGB - 100, 0, 255)),
        ("levels", "@layout=rgb,@white=255", RGB, np.clip(2.0 * RGB - 100, 0, 255)),
        ("triples", "@layout=bgr", RGBA, with_alpha(grey(RGBA[..., 2]))),
        ("counted", "@layout=rgb", RGB, RGB // [1, 2, 3]),
        ("counted", "@layout=rgba", RGBA, RGBA // [1, 2, 3, 4]),
        ("to_grey", "@layout=rgb gray", RGB, grey(RGB[..., 1])),
        ("records", "", RGB, RGB * [0, 0, 1] + [9, 0, 0]),
        ("over_128", "@white=255", np.uint8([[127, 128, 129]]), [[0, 0, 255]]),
        ("planar", "@layout=planar", RGBA, with_alpha(RGBA[..., :3] >> [0, 1, 2])),
        ("in_place", "", RGB, 255 - RGB),
        ("taps", "weights=1 9 0.2,by=7 1", GREY, np.minimum(GREY + 51.0, 255)),
        ("taps", "weights=1 -9 1 / (width - 15),by=7 height/12", GREY, np.minimum(GREY + 51.0, 255)),
        ("unpadded", "@align=16 1,step=(width+15)/16*16,@launch=(width*2+1)/2 height", GREY, GREY),
        ("three_of_four", "@layout=bgrx", RGBA, RGBA // [3, 2, 1, 1]),
        ("staged", "@group=4,row=group_width", GREY, GREY.reshape(12, 5, 4)[..., ::-1].reshape(12, 20)),
        ("sizes", "w=width-1,@launch=width 1", GREY[:1], np.full((1, 20), 19)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_habit_of_a_host_program(book, each_device, kernel, settings, pixels, expected):
    assert np.array_equal(apply_filter(each_device, pixels, book(kernel, settings)), expected)


def test_a_structures_fields_arrive(book, device):
    fields = "o.on=-3,o.tint=1 2 3,o.more.lift=4 5,p.on=0,p.tint=6 7 8,p.more.lift=0 0"
    result = apply_filter(device, np.zeros((1, 1, 4), np.float32), book("options", fields))
    assert result.tolist() == [[[-3, 3, 5, 7]]]


@pytest.mark.parametrize(
    ("kernel", "settings", "pixel", "remedy", "settled"),
    [
        ("first_channel", "", GREY8, "@layout=gray", "@layout=gray"),
        ("no_alpha", "", RGBA8, "@layout=rgb to keep", "@layout=rgb"),
        ("to_buffer", "gain=1,", RGB8, "@layout=planes", "@layout=planes"),
        ("bordered", "", RGB8, "@pad=N", "@pad=1"),
        ("triples", "", RGB8, "@layout=rgb", "@layout=rgb"),
        ("over_128", "", RGB8, "@white=255", "@white=255"),
        ("plus_50", "", RGB8, "@white=255", "@white=255"),
        ("planar", "", RGB8, "@layout=planar", "@layout=planar"),
        ("thirds", "", RGB8, "@layout=rgb", None),
        ("gamma", "", RGB8, "@white=255", "@white=255"),
        ("alpha_first", "", RGB8, "in the order argb", "@layout=rgba"),
        ("unpadded", "step=pitch,@align=16", GREY8, "'@align=N 1'", " 1"),
        ("three_of_four", "@layout=bgra", RGBA8, "@layout=bgrx to keep", None),
        ("doubled", "", RGB8, "give the @launch", None),
        ("unnormalised", "", RGB8, "@define=CLK_NORMALIZED_COORDS_TRUE=0", None),
        ("every_fourth", "", GREY8, "75% of its result unwritten", None),
    ],
)
def test_a_kernel_that_expects_more_is_told_the_setting(
    book, device, kernel, settings, pixel, remedy, settled
):
    def warnings(option):
        (stage,) = FilterLibrary(device).stages(Edit(filters=[option]), vet=False)
        case = trial.Case.of(stage, trial.Meeting(pixel, Size(20, 12)))
        found = trial.try_on_noise(
            device, case, lambda _: contextlib.nullcontext(), has_alpha=pixel.has_alpha
        )
        return [*stage.declaration.doubts, *found]

    assert remedy in " ".join(warnings(book(kernel, settings)))
    assert settled is None or warnings(book(kernel, settings + settled)) == []


def test_a_warning_reaches_every_render(book, caplog):
    for count in (1, 2):  # The second time, the trial's verdict is remembered.
        with notices.anew():
            viewer.render(GREY, filters=[book("first_channel")])
        assert sum("mine.cl writes its first channel alone" in text for text in caplog.messages) == count


@pytest.mark.parametrize(
    "text", ["1 9 0.2", "\ufeff1,9,0.2\r\n\r\n", "1;9;0,2", "1\n9\n0,2\n", "# taps\n{1.0f, 9,\n0.2f}"]
)
def test_weights_come_from_a_file_of_numbers(book, tmp_path, device, text):
    (tmp_path / "w.CSV").write_text(text, "utf-8")
    edit = Edit(filters=[book("taps", f"weights={tmp_path / 'w.CSV'},by=0 0")])
    assert FilterLibrary(device).stages(edit, vet=False)[0].values["weights"] == (1, 9, 0.2)


def test_weights_come_from_a_small_picture(book, tmp_path):
    Image.fromarray(np.uint8([[255, 0, 51]])).save(tmp_path / "w.png")
    result = viewer.render(GREY, filters=[book("taps", f"weights={tmp_path / 'w.png'},by=0 1")])
    assert np.array_equal(result, np.minimum(GREY + 51.0, 255))


GAIN = "kernel void f(global const T *a, global T *b) { b[get_global_id(0)] = GAIN * a[get_global_id(0)]; }"


def test_macros_and_a_preamble_in_comments_options_and_recipes(tmp_path, device):
    pixels = noise(5, 3, PixelFormat(1, "float32"))
    saved(tmp_path, "typedef float T;", "types.h")
    path = saved(tmp_path, "// @include types.h\n// @define GAIN=2\n#define GAIN 7\n" + GAIN)
    assert largest_difference(apply_filter(device, pixels, path), 2 * pixels) == 0
    assert largest_difference(apply_filter(device, pixels, f"{path}:@define=GAIN=4"), 4 * pixels) == 0

    bare = saved(tmp_path, GAIN, "bare.cl")
    step = FilterStep.of(
        {"name": "bare.cl", "params": {"@define": {"GAIN": "a[0]"}, "@include": "types.h"}}, tmp_path
    )
    assert FilterStep.of(str(step)) == step
    assert step.needs_version_2
    assert not FilterStep.of(path).needs_version_2
    assert [each.name for each in step.foreign_code] == [bare.name, "types.h", "@define GAIN=a[0]"]
    with pytest.raises(KernelError, match="@define=GAIN=VALUE"):
        apply_filter(device, pixels, f"{bare}:@define=T=float")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("@layuot=rgb", "did you mean 'layout'"),
        ("layout=rgb", "did you mean '@layout'"),
        ("@layout=rbg", "did you mean 'rgb'"),
        ("@layout=planes rgb", "both sides or neither"),
        ("@source=scr", "did you mean 'src'"),
        ("@launch=widht", "did you mean 'width'"),
        ("@buffer=half_ 4", "no pass takes 'half_'"),
        ("@define=A=/*", "is not NAME=VALUE"),
        ("@include=gone.h", "no such file"),
        ("@launch=width-20", "comes to 0"),
        ("@group=65536", "over this device's limit"),
        ("@pad=1/0", "division by zero"),
    ],
)
def test_a_wrong_setting_is_refused(book, device, settings, message):
    with pytest.raises(viewer.ViewerError, match=message):
        apply_filter(device, GREY, book("plus_50", settings))


def test_built_in_filters_take_no_settings():
    with pytest.raises(UsageError, match="kernels of your own"):
        FilterStep.of("invert:@layout=rgb")


def test_prose_that_looks_like_a_setting_only_warns(tmp_path):
    prose = "// @source https://example.org/a\n// @group filters\n// @define the gain\n#define T float\n"
    declaration = FilterStep.of(saved(tmp_path, prose + GAIN)).declaration()
    assert [doubt.split("'")[1] for doubt in declaration.doubts] == ["@define the gain", "@group filters"]
    assert declaration.settings.group == ()


@pytest.mark.parametrize(
    ("comments", "layout", "warning"),
    [
        ("// @Layout bgr  // as OpenCV has it\n// @ingroup filters", "bgr", None),
        ("// @layuot bgr", None, "did you mean '@layout'"),
        ("// @layout bgr\n// @layout rgb", "rgb", "a later '@layout rgb' wins"),
        ("#if 0\n// @layout rgb\n#endif", "rgb", "under an #if"),
        ('#include "said.h"', None, "in said.h, which is ignored"),
    ],
)
def test_no_setting_is_lost_or_obeyed_with_no_word(tmp_path, comments, layout, warning):
    saved(tmp_path, "// @layout bgr", "said.h")
    declaration = FilterStep.of(saved(tmp_path, f"{comments}\n#define T float\n{GAIN}")).declaration()
    assert declaration.settings.layout == (layout and (layout, layout))
    assert [warning in doubt for doubt in declaration.doubts] == [True] * bool(warning)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("width/4", 25),
        ("(width+15)/16", 7),
        ("(width*3+3)/4*4", 292),
        ("ceil(width/16)*16", 112),
        ("width/2.0+1", 50),
    ],
)
def test_a_count_divides_as_its_host_program_did(text, count):
    assert whole(text, {"width": 97}, "", 0, 999) == count


@pytest.mark.parametrize(
    ("before", "element", "body"),
    [
        ("/// @define GAIN\n#define GAIN 0.5f\n", "float", "dst[i] = GAIN * src[i];"),
        ("", "float", "dst[i] = round(src[i] * 255.0f) / 255.0f;"),
        ("", "uchar", "dst[i] = src[y / 4 * 4 * width + x / 4 * 4];"),
        ("", "uchar", "dst[y * (width / 4) + x] = src[y * 4 * width + x * 4];"),
    ],
)
def test_a_kernel_that_needs_no_setting_is_left_alone(tmp_path, before, element, body):
    code = before + buffer_kernel(body, element=element).replace("int width", "__const int width")
    declaration = FilterStep.of(saved(tmp_path, code)).declaration()
    assert declaration.doubts == ()
    assert "GAIN 1" not in declaration.text.code
