"""Small kernels as users write them."""

XY = "const int x = get_global_id(0), y = get_global_id(1), i = y * width + x;"
SAMPLER = "constant sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;"


def buffer_kernel(body, more="", element="uchar4"):
    """`body` is on line 4, and has `x`, `y` and `i`."""
    return (
        f"kernel void f(global const {element} *src, global {element} *dst, int width, int height{more})\n"
        f"{{\n    {XY}\n    {body}\n}}\n"
    )


def image_kernel(body, more=""):
    """`body` has the place `at`, and the colour `c` there."""
    return (
        f"{SAMPLER}\nkernel void f(read_only image2d_t src, write_only image2d_t dst{more})\n{{\n"
        "    const int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
        f"    const float4 c = read_imagef(src, nearest, at);\n    {body}\n}}\n"
    )


def saved(folder, code, name="mine.cl"):
    (folder / name).write_text(code, "utf-8")
    return folder / name


INVERT = buffer_kernel("dst[i] = (uchar4)((uchar3)(255) - src[i].xyz, src[i].w);")
CRASH = buffer_kernel("dst[i + ((long)width << 36)] = src[i];")
HANG = buffer_kernel("while (((volatile global const uchar *)src)[0] < 256 + x) dst[i] = src[i];")
BROKEN = buffer_kernel("dst[i] = nonsense; // 誤り")
