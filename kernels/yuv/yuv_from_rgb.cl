// A picture of any kind to YUV of any layout. In a layout with no alpha, what is transparent becomes black.
//
// Defined by the host:
//   CHANNELS, BITS   of the picture
//   DST_BYTES        of a sample of the frame
//   KEEPS_ALPHA      whether the frame has an alpha plane
#include "yuv.h"

INLINE real unit_clipped(real v) { return v > 0.0f ? (v < 1.0f ? v : (real)1.0f) : (real)0.0f; }

INLINE colour flattened(colour c)
{
    if (BITS == 32) c = (colour){unit_clipped(c.r), unit_clipped(c.g), unit_clipped(c.b), unit_clipped(c.a)};
    const real cover = c.a * (1.0f / full_scale(BITS));
    return CHANNELS % 2 || KEEPS_ALPHA ? c : (colour){c.r * cover, c.g * cover, c.b * cover, c.a};
}

// The pixels at x, x + step, x + 2 step... of row `y`, with the edge pixel repeated.
INLINE colour pixels_from(global const uchar *picture, int2 size, int x, int step, int y)
{
    const int row = (y < 0 ? 0 : y < size.y ? y : size.y - 1) * size.x;
#if RUN_WIDTH > 1 && CHANNELS >= 3 && BITS == 8
    // Plain loads are several times as fast as a gather.
    if (x >= 0 && x + step * RUN_WIDTH <= size.x && step <= 2) {
        global const int *at = (global const int *)picture + row + x;
        whole words = LOAD_RUN(at);
        if (step == 2) words = (whole)(words.even, LOAD_RUN(at + RUN_WIDTH).even);
        return flattened((colour){sample_of(&words, 0, 8), sample_of(&words, 1, 8), sample_of(&words, 2, 8),
                                  sample_of(&words, 3, 8)});
    }
#endif
    return flattened(load_colour(picture, row + within(x + LANE_INDICES * step, size.x), CHANNELS, BITS));
}

INLINE whole code(colour c, float4 row, float top)
{
    const real v = row.x * c.r + row.y * c.g + row.z * c.b + (row.w + 0.5f);
    return CAST(int, CLAMPED(v, (real)0.0f, (real)top));
}

// Each kernel writes `count` samples to their place in `frame`; see store_samples. `top` is the largest code.
NO_AUTO_VECTORISE
kernel void luma_from_rgb(global const uchar *picture, int2 size, global uchar *frame, int2 count, float top,
                          int4 place, float4 row)
{
    FOR_EACH_RUN_BY_ROWS(x, y, count.x, count.y) {
        const whole codes = code(pixels_from(picture, size, x, 1, y), row, top);
        store_samples(frame, place, x, y, count.x - x, codes, DST_BYTES);
    }
}

#if KEEPS_ALPHA
NO_AUTO_VECTORISE
kernel void alpha_from_rgb(global const uchar *picture, int2 size, global uchar *frame, int2 count, float top,
                           int4 place)
{
    FOR_EACH_RUN_BY_ROWS(x, y, count.x, count.y) {
        const real cover = CHANNELS % 2 ? (real)1.0f : pixels_from(picture, size, x, 1, y).a / full_scale(BITS);
        store_samples(frame, place, x, y, count.x - x, CAST(int, cover * top + 0.5f), DST_BYTES);
    }
}
#endif

// The share of pixel `i` in a box as long as a block, which starts at `start`.
INLINE float share(int i, float start, int block)
{
    const float from = i > start ? i : start, to = i + 1 < start + block ? i + 1 : start + block;
    return (to - from) / block;
}

// Chroma is the mean over a block's area, centred where the sample lies. That box starts at `start` from
// the block's corner, and touches the pixels from `taps.xy` up to `taps.zw`.
NO_AUTO_VECTORISE
kernel void chroma_from_rgb(global const uchar *picture, int2 size, global uchar *frame, int2 count,
                            float top, int4 u_place, float4 u_row, int4 v_place, float4 v_row, int2 block,
                            float2 start, int4 taps)
{
    FOR_EACH_RUN_BY_ROWS(x, y, count.x, count.y) {
        colour sum = uniform_colour((float4)(0.0f));
        for (int j = taps.y; j < taps.w; j++)
            for (int i = taps.x; i < taps.z; i++) {
                const colour c = pixels_from(picture, size, x * block.x + i, block.x, y * block.y + j);
                const float w = share(i, start.x, block.x) * share(j, start.y, block.y);
                sum = (colour){sum.r + w * c.r, sum.g + w * c.g, sum.b + w * c.b, sum.a};
            }
        store_samples(frame, u_place, x, y, count.x - x, code(sum, u_row, top), DST_BYTES);
        store_samples(frame, v_place, x, y, count.x - x, code(sum, v_row, top), DST_BYTES);
    }
}
