// Moves a picture to and from the layout that a user's kernel expects.
//
// Defined by the host: TYPE, a sample in the kernel's buffer; IS_INTEGER and IS_HALF, which describe TYPE.
// `strides` are in samples: from pixel to pixel, from row to row, and from lane to lane within a pixel.
#include "pixel.h"

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#if IS_HALF
#define LOAD(samples, i) vload_half(i, samples)
#define STORE(samples, i, value) vstore_half(value, i, samples)
#elif IS_INTEGER
#define LOAD(samples, i) ((float)samples[i])
#define STORE(samples, i, value) samples[i] = JOIN(JOIN(convert_, TYPE), _sat)((value) + 0.5f)
#else
#define LOAD(samples, i) ((float)samples[i])
#define STORE(samples, i, value) samples[i] = (value)
#endif

enum { RED, GREEN, BLUE, ALPHA, GREY, OPAQUE };

static inline float picked(float4 c, int pick)
{
    return pick == RED ? c.x : pick == GREEN ? c.y : pick == BLUE ? c.z : pick == ALPHA ? c.w : pick == GREY ? luma(c) : FULL_SCALE;
}

// `width` and `height` include the padding. `picks` says what goes into each of the first `lanes` lanes.
kernel void pack(global const pixel *src, global TYPE *dst, int width, int height, int pad, int4 picks, int lanes,
                 int4 strides, float scale)
{
    const int x = get_global_id(0), y = get_global_id(1), i = x * strides.x + y * strides.y;
    if (x >= width || y >= height) return;
    // Whole levels, so that a kernel's `> 128` means what it does in its own host program.
    float4 c = rgba_at(src, width - 2 * pad, height - 2 * pad, x - pad, y - pad) * FULL_SCALE;
#if BITS < 32
    c = convert_float4(convert_int4(c + 0.5f));
#endif
    STORE(dst, i, picked(c, picks.x) * scale);
    if (lanes > 1) STORE(dst, i + strides.z, picked(c, picks.y) * scale);
    if (lanes > 2) STORE(dst, i + 2 * strides.z, picked(c, picks.z) * scale);
    if (lanes > 3) STORE(dst, i + 3 * strides.z, picked(c, picks.w) * scale);
}

// `offsets` lead from a pixel to its red, green, blue and alpha. With a negative offset for alpha, that comes
// from `original`, stretched if the kernel has changed the picture's size.
kernel void unpack(global const TYPE *red, global const TYPE *green, global const TYPE *blue, global pixel *dst,
                   int width, int height, int4 offsets, int4 strides, float scale, global const pixel *original,
                   int2 original_size)
{
    const int x = get_global_id(0), y = get_global_id(1), i = x * strides.x + y * strides.y;
    if (x >= width || y >= height) return;
    float4 c = (float4)(LOAD(red, i + offsets.x), LOAD(green, i + offsets.y), LOAD(blue, i + offsets.z), 0) * scale;
#if HAS_ALPHA
    const int from = (long)y * original_size.y / height * original_size.x + (long)x * original_size.x / width;
    c.w = offsets.w < 0 ? to_rgba(original[from]).w : LOAD(red, i + offsets.w) * scale;
#endif
    dst[y * width + x] = from_rgba(c);
}
