import contextlib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from viewer.base.errors import KernelError, ViewerError
from viewer.filters.declaration import declare
from viewer.filters.parameter import Parameter
from viewer.runtime.kernel_text import KernelText, SourceFile, read_kernel_text, without_comments

# Users' files are written like this one. It must go on meaning the same for ever.
PINNED = Path(__file__).parents[1] / "fixtures" / "declaration-version-1.cl"
ROWS = "{ get_global_id(1); }"


def declared(code, kernel=None):
    return declare(KernelText(without_comments(code), (SourceFile(Path("a.cl"), "a.cl", code),)), kernel)


def test_the_first_annotation_syntax():
    found = declare(read_kernel_text(PINNED))
    assert (found.kernel, found.shape, found.tuned) == ("main_one", "buffer", None)
    assert found.help == "Every annotation, on two lines."
    assert [
        (p.name, p.kind, p.default, p.minimum, p.maximum, set(p.flags), p.help) for p in found.parameters
    ] == [
        ("size", "int", 5, 3, 31, {"odd", "pixels"}, "The side: odd."),
        ("gain", "float", 1.5, 0.1, 10, {"log"}, ""),
        ("mode", "choice", "b", None, None, set(), "One of three."),
        ("tint", "list", (1, 0.5, -0.25), -1, 1, set(), ""),
        ("weights", "list", (1,) * 9, None, None, {"list", "square"}, ""),
        ("other", "picture", None, None, None, set(), "A second picture."),
        ("bare", "float", None, None, None, set(), "As Doxygen has it, 0..1 = a fraction"),
    ]
    assert found.parameters[2].choices == ("a", "b", "c")
    assert found.halo_px({"size": 5, "weights": (1,) * 49}) == 4


@pytest.mark.parametrize(
    ("arguments", "body", "shape", "roles"),
    [
        ("global uchar *a, global uchar *b, int w, int h", ROWS, "buffer", "s d w h"),
        ("int rows, int cols, __global float *out, __global float *in", ROWS, "buffer", "h w d s"),
        ("global uchar *a, global uchar *b, uint m, uint n, int k", ROWS, "buffer", "s d w h p"),
        ("global uchar *a, global uchar *b, int m, int n", "{}", "flat", "s d p p"),
        ("global uchar *a, global uchar *b, int width", ROWS, "buffer", "s d w"),
        (
            "global uchar *a, global uchar *b, int r",
            "{ get_global_id(1) * get_global_size(0); }",
            "buffer",
            "s d p",
        ),
        (
            "global uchar *a, global uchar *b, int n",
            "{ if (get_global_id(0) >= n) return; }",
            "flat",
            "s d e",
        ),
        ("global uchar *a, global uchar *b, int n", "{ b[i] = a[i] + n; }", "flat", "s d p"),
        ("global float *a, global float *b, global float *mask", "{}", "flat", "s d p"),
        ("constant float *k, global const float a[], global float *const restrict b", "{}", "flat", "p s d"),
        (
            "global float *a, global float *b, int maskW, int maskH, int imgW, int imgH",
            ROWS,
            "buffer",
            "s d p p w h",
        ),
        ("global float *a, global float *b, int iImageWidth, int n_rows", ROWS, "buffer", "s d w h"),
        (
            "global float *a, global float *b, int inwidth, int inheight, int out_w",
            ROWS,
            "buffer",
            "s d w h o",
        ),
        ("write_only image2d_t b, image2d_t a, int width", ROWS, "image", "d s p"),
    ],
)
def test_roles(arguments, body, shape, roles):
    found = declared(f"__kernel void f({arguments}) {body}")
    assert (found.shape, " ".join(binding.role[0] for binding in found.bindings)) == (shape, roles)


def test_an_annotation_makes_a_parameter_of_any_name_and_doxygen_does_not():
    code = "kernel void f(global uchar *a, global uchar *b, int w, int h, int cols, int rows)" + ROWS
    assert [p.name for p in declared("// @param w = 1\n// @param h 1..2\n" + code).parameters] == ["w", "h"]
    prose = "/** @param w pixels across\n * @param[in] a The input\n * @param gone An old name */"
    assert [p.name for p in declared(prose + code).parameters] == ["cols", "rows"]


def test_several_kernels():
    arguments = "(global uchar *a, global uchar *b)"
    code = f"kernel void one{arguments} {{}}\n#if 0\nkernel void old{arguments} {{}}\n#endif\n"
    assert declared(code).kernel == "one"
    code += f"void kernel __attribute__((vec_type_hint(float4))) two{arguments} {ROWS}"
    assert [declared(code, name).shape for name in ("one", "two")] == ["flat", "buffer"]
    with pytest.raises(KernelError, match=r"kernel=NAME, from one, two$"):
        declared(code)


@pytest.mark.parametrize(
    ("body", "default"),
    [
        ("int2 p; float2 uv = p / (float)get_image_width(a); read_imagef(a, s, p);", "no"),
        ("float2 p = (float2)(x, y) / 2; read_imagef(a, s, p);", "no"),
        ("read_imagef(a, s, (float2)(x / (float)width, y / (float)height));", "yes"),
        ("float2 p = q / (float2)(get_global_size(0), get_global_size(1)); read_imagef(a, s, p);", "yes"),
    ],
)
def test_a_sampler_is_normalised_if_its_coordinates_are(body, default):
    found = declared(f"kernel void f(read_only image2d_t a, write_only image2d_t b, sampler_t s) {{{body}}}")
    assert {p.name: p.default for p in found.parameters}["s_normalized"] == default


@pytest.mark.parametrize(
    ("arguments", "body", "remedy"),
    [
        ("", "", r"read_only image2d_t src.*global const T \*src"),
        ("read_only image3d_t a, write_only image3d_t b", "", "'a' as image3d_t"),
        ("global int *a, global int *b", "", r"'a' as int\*.*@layout=rgba"),
        ("global uchar16 *a, global uchar16 *b", "", "'a'.*@layout.*@launch"),
        ("image2d_t a, write_only image2d_t b, write_only image2d_t c", "", "@destination=ARG.*@buffer=b"),
        ("global float *a, global float *b, global int *h", "b[0] = 1; atomic_inc(h);", "@buffer=h COUNT"),
        ("global float *a, global float *b, struct options o", "", "'o' as struct options"),
        ("global T *a, global T *b", "", "'a'.*@define=T=TYPE"),
        ("global float *RESTRICT a, global float *b", "", "@define=NAME=VALUE"),
    ],
)
def test_a_refusal_names_the_argument_and_the_setting(arguments, body, remedy):
    with pytest.raises(KernelError, match=rf"(?s)a\.cl: .*kernel f .*{remedy}"):
        declared(f"kernel void f({arguments}) {{{body}}}")


@pytest.mark.parametrize(
    ("note", "message"),
    [
        ("gian = 1", "did you mean 'gain'"),
        ("gain 2..1", "empty"),
        ("gain 0..1 = 2", "from 0 to 1"),
        ("gain lgo = 1", "'log'"),
    ],
)
def test_a_wrong_annotation(note, message):
    with pytest.raises(KernelError, match=message):
        declared(f"// @param {note}\nkernel void f(global float *a, global float *b, float gain) {{}}")


def test_values_are_carried_over_a_change_of_declaration():
    odd = Parameter("n", "int").annotated("3..9 odd = 5")
    assert [odd.carried_over(value) for value in (7, 50, 4.2, "fast", None)] == [7, 9, 5, 5, 5]


SIGNS = "// /* */ ( ) { } , ; * = : .. | \" ' \\ #if #define 0 9 1e999 -1 nan é \0 \n @param @reach @kernel"
NAMES = "kernel void global const int float3 sampler_t image2d_t odd log list size gain typedef"
WORDS = [*SIGNS.split(" "), *NAMES.split()]


@settings(max_examples=400)
@given(st.lists(st.tuples(st.integers(0, 130), st.integers(0, 2), st.sampled_from(WORDS)), max_size=4))
def test_a_damaged_file_raises_only_our_errors(changes):
    words = PINNED.read_text().split(" ")
    for place, removed, word in changes:
        words[place : place + removed] = [word]
    with contextlib.suppress(ViewerError):
        found = declared(" ".join(words))
        found.halo_px({p.name: p.default for p in found.parameters})


@pytest.mark.parametrize(
    "piece",
    ['"\\', "typedef ", "__attribute__((", "kernel void f(", "/*", "{", " ", "#if 0\n", "/ (", "if (", "a"],
)
def test_repetition_does_not_stall_the_reader(piece):
    # Were any pattern quadratic, this would stall.
    head = "kernel void f(image2d_t a, write_only image2d_t b, sampler_t s) {"
    assert declared(head + piece * (40_000 // len(piece))).kernel == "f"


@pytest.mark.parametrize("piece", ["a[", "x=x+", "x=y;y=x;", "-", "(int)", "return ", "b[x*w]=", "f(){"])
def test_deep_expressions_do_not_stall_the_inference(piece):
    head = "kernel void f(global float *a, global float *b, int w, int h) { barrier(get_global_id(1));"
    assert declared(head + piece * 2000).passes[0].launch.group == (16, 16)
