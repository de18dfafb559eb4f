"""What is read from a kernel's code, where a textbook would leave it to the host program."""

import pytest

from tests.filters.test_declaration import declared
from viewer.base.errors import KernelError
from viewer.filters.parameter import Parameter

IDS = "int u = get_global_id(0), v = get_global_id(1);"
ID = "size_t i = get_global_id(0);"
LOCAL = "int lx = get_local_id(0), ly = get_local_id(1); barrier(CLK_LOCAL_MEM_FENCE);"


def buffers(body, more="int w, int h", before=""):
    return declared(f"{before}\nkernel void f(global const float *a, global float *b, {more}) {{{body}}}")


def named(declaration, *roles):
    return " ".join(declaration.binding(role).name for role in roles)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("read_imagef(a, s, (float2)(u + 1, v)) / size;", "no"),
        ("int2 d, p = (int2)(u, v) / get_image_dim(a); read_imagef(a, s, p);", "no"),
        ("float r = (float)u / get_image_width(a); read_imagef(a, s, (float2)(u, v)) * r;", "no"),
        ("float2 p = (float2)(u, v); read_imagef(a, s, floor(p / size) * size);", "no"),
        ("float2 p = (float2)(u, v); read_imagef(a, s, p + sin(p.y / height));", "no"),
        (
            "float2 n = convert_float2(get_image_dim(a)), p = (float2)(u, v) / n; read_imagef(a, s, p * n);",
            "no",
        ),
        ("float2 p = {u, v}; p /= convert_float2(get_image_dim(a)); read_imagef(a, s, p);", "yes"),
        ("float2 p; p.x = (u + .5f) / width; p.y = (v + .5f) / height; read_imagef(a, s, p);", "yes"),
        ("float k = 1.0f / get_global_size(0); read_imagef(a, s, k * (float2)(u + size, v));", "yes"),
        (
            "float2 p = (float2)(u, v) / (float2)(width, height); fetch(a, s, p + 0.1f * sin((float)v));",
            "yes",
        ),
        ("fetch(a, s, (float2)(u, v)) / width;", "no"),
    ],
)
def test_only_a_division_that_feeds_the_coordinates_normalises_them(body, expected):
    helper = "float4 fetch(image2d_t m, sampler_t t, float2 at) { return read_imagef(m, t, at); }"
    head = "kernel void f(image2d_t a, write_only image2d_t b, sampler_t s, int size, int width, int height)"
    found = declared(f"{helper * ('fetch' in body)}{head} {{{IDS}{body}}}")
    assert {p.name: p.default for p in found.parameters}["s_normalized"] == expected


@pytest.mark.parametrize(
    ("body", "grid"),
    [
        (IDS + "b[v * w + u] = a[v * w + u];", "pixels"),
        (IDS + "if (u < h && v < w) b[u * w + v] = a[u * w + v];", "transposed"),
        ("int2 p = (int2)(get_global_id(1), get_global_id(0)); b[mad24(p.y, w, p.x)] = 0;", "transposed"),
        (IDS + "b[u * h + v] = a[v * w + u];", "pixels"),
        (IDS + "if (u < w && v < h) b[u * w + v] = a[v * w + u];", "pixels"),
        (ID + "int x = i % w, y = i / w; b[y * w + x] = a[i];", "elements"),
        (ID + "for (int x = 0; x < w; x++) b[i * w + x] = a[i * w + x];", "rows"),
        (ID + "for (int y = 0; y < h; y++) { int k = i + w * y; b[k] = a[k]; }", "columns"),
        (ID + "b[i] = a[i];", "pixels"),
    ],
)
def test_the_grid_follows_the_destinations_index(body, grid):
    assert buffers(body).passes[0].launch.grid == grid


def test_a_width_alone_is_the_pictures_if_it_steps_from_row_to_row():
    found = buffers(ID + "b[i] = a[i / width * width + width - 1 - i % width];", "int width")
    assert (named(found, "width"), found.passes[0].launch.grid) == ("width", "elements")
    assert [p.name for p in buffers(ID + "b[i] = a[i] * (i % width);", "int width").parameters] == ["width"]


@pytest.mark.parametrize(
    ("body", "sides"),
    [
        ("if (u < N && v < M) b[v * N + u] = a[v * N + u];", "N M"),
        ("if (u >= N || v > M - 1) return;", "N M"),
        ("if (u < K && v < N) b[v * K + u] = a[v * K + u];", "K N"),
        ("if (u < M && v < N) b[v * K + u] = a[v * K + u];", "M N"),
        ("b[u * N + v] = u < K ? a[v * M + u] : 0;", "M N"),
    ],
)
def test_unnamed_sides_follow_the_index_and_the_guards(body, sides):
    assert named(buffers(IDS + body, "int M, int N, int K"), "width", "height") == sides


@pytest.mark.parametrize(
    ("body", "destination"),
    [
        ("P[i] = Q[i];", "P"),
        ("*(P + i) += mean(Q, i);", "P"),
        ("vstore4(vload4(i, Q), i, P);", "P"),
        ("put(P, i, Q[i]);", "P"),
        ("put(&Q[i], P[i]);", "Q"),
        ("P[i] *= 2; Q[i] = P[i];", "Q"),
    ],
)
def test_the_destination_is_the_buffer_that_is_written(body, destination):
    found = declared(f"kernel void f(global float *P, global float *Q) {{{ID}{body}}}")
    assert named(found, "destination") == destination


@pytest.mark.parametrize(
    ("macros", "body", "group"),
    [
        ("#define TS 8", "int x = get_group_id(0) * TS + lx, y = ly + 4 * get_group_id(1);", (8, 4)),
        ("#define A (2 * 4)\n#define R 1", "local float t[A + 2 * R][A + 2]; t[ly + R][lx + R] = 0;", (8, 8)),
        ("", "local float t[4][8]; t[ly][lx] = 0;", (8, 4)),
        ("", "local float t[18][18]; t[ly][lx] = 0;", (16, 16)),
        ("#define BLOCK_SIZE 32", "int x = get_group_id(0) * 8 + lx, y = get_group_id(1) * 8 + ly;", (8, 8)),
        ("#define BLOCK_SIZE 4\n#define TS 8", "local float t[TS][TS]; t[ly][lx] = BLOCK_SIZE;", (4, 4)),
    ],
)
def test_work_groups_follow_the_code(macros, body, group):
    assert buffers(LOCAL + body, before=macros).passes[0].launch.group == group


@pytest.mark.parametrize(
    ("name", "body", "role"),
    [
        ("iNumElements", "if (i >= iNumElements) return;", "elements"),
        ("count", "if (i < (size_t)count) b[i] = a[i];", "elements"),
        ("len", "if (len > i && a[i] > 0) b[i] = a[i];", "elements"),
        ("n", "for (int k = get_global_id(0); k < n; k += get_global_size(0)) b[k] = a[k];", "elements"),
        ("n", "for (int k = 0; k < n; k++) b[i] += a[i];", "parameter"),
        ("n", "if (a[i] < n) b[i] = 0;", "parameter"),
        ("split", "if (i < split) b[i] = 0;", "parameter"),
    ],
)
def test_the_number_of_elements(name, body, role):
    assert named(buffers(ID + body, f"int {name}"), role) == name


@pytest.mark.parametrize(
    ("before", "condition", "expected"),
    [
        ("", "#if 1", "float"),
        ("", "#ifndef WIDE", "float"),
        ("", "#ifdef WIDE", "int"),
        ("#define WIDE", "#ifdef WIDE", "float"),
        ("#define WIDE\n#undef WIDE", "#if !defined WIDE", "float"),
        ("#define N 3\n#define M (N + 1)", "#if defined(N) && M == 4", "float"),
        ("#if 0\n#define N 1\n#endif", "#if N", "int"),
        ("#define N 2", "#if N == 1\n#define T char\n#elif N == 2", "float"),
        ("", "#if 1 || defined(cl_khr_fp64)", "float"),
    ],
)
def test_only_the_branch_that_is_compiled_is_read(before, condition, expected):
    macros = f"{before}\n{condition}\n#define T float\n#else\n#define T int\n#endif"
    assert buffers("", "T gain", macros).parameters[0].kind == expected


def test_with_no_device_a_usual_compiler_is_assumed():
    code = "#ifdef cl_khr_fp64\nkernel void f(global float *a, global float *b) {}\n#endif"
    assert declared(code).kernel == "f"
    with pytest.raises(KernelError, match="no kernel found"):
        declared(code.replace("cl_khr_fp64", "MINE"))


@pytest.mark.parametrize(
    "note", ["= how strong it is", "= strength", "0 = off, 1 = on", "= 0 means off", "0..1 how strong it is"]
)
def test_doxygen_prose_is_help_alone(note):
    comment = f"/** @param w pixels\n @param h {note} more\n @param gone pixels\n @param gain {note} */"
    found = buffers(IDS, "int w, int h, float gain", comment)
    assert found.parameters == (Parameter("gain", "float", help=note.strip("= ")),)


def test_a_samplers_setting_can_have_a_default():
    code = "// @param s_address = repeat\nkernel void f(image2d_t a, write_only image2d_t b, sampler_t s) {}"
    assert declared(code).parameters[0].default == "repeat"


@pytest.mark.parametrize("value", ["1 0 0", [1, 0, 0]])
def test_a_buffer_that_could_be_a_picture_takes_numbers_too(value):
    assert buffers("", "global const float *mask").parameters[0].checked(value) == (1, 0, 0)
