// Erosion and dilation on a GPU: one kernel down the columns, and one along the rows.
#include "extremes.h"

#if LANES == 1
typedef word texel;
#else
typedef JOIN(WORD, LANES) texel;
#endif

INLINE texel extreme(texel a, texel b) { return EXTREME(a, b); }

#define SOURCE_ROW(y) src[WITHIN(y, height) * width + x]

// A work-item takes one column of one block.
NO_AUTO_VECTORISE
kernel void down_columns(global const texel *restrict src, global texel *restrict dst, int width, int height,
                         int size)
{
    const int x = get_global_id(0), top = get_global_id(1) * size, radius = size / 2;
    if (x >= width || top >= height) return;
    // All the windows of this block hold row `top + radius`. What each has above that goes in its own row.
    const texel shared = SOURCE_ROW(top + radius);
    texel above = shared, below = shared;
    _Pragma("unroll 4") for (int y = top + size - 1; y >= top; y--) {
        above = extreme(above, SOURCE_ROW(y - radius));
        if (y < height) dst[y * width + x] = above;
    }
    _Pragma("unroll 4") for (int y = top + 1; y < LESSER(top + size, height); y++) {
        below = extreme(below, SOURCE_ROW(y + radius));
        dst[y * width + x] = extreme(dst[y * width + x], below);
    }
}

#define EACH (LINE / GROUP)

// A work-group takes LINE pixels of a row, of which `size - 1` are margins.
NO_AUTO_VECTORISE
kernel void along_rows(global const texel *restrict src, global texel *restrict dst, int width, int size)
{
    local texel line[LINE];
    const int item = get_local_id(0), count = LINE - (size - 1), left = get_group_id(0) * count;
    const int row = get_global_id(1) * width;
    texel own[EACH];
    UNROLLED for (int i = 0; i < EACH; i++)
        own[i] = src[row + WITHIN(left + i * GROUP + item - size / 2, width)];
    FOR_EACH_DOUBLING(step, size) {
        UNROLLED for (int i = 0; i < EACH; i++) line[i * GROUP + item] = own[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLLED for (int i = 0; i < EACH; i++)
            own[i] = extreme(own[i], line[LESSER(i * GROUP + item + step, LINE - 1)]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    UNROLLED for (int i = 0; i < EACH; i++) {
        const int x = i * GROUP + item;
        if (x < count && left + x < width) dst[row + left + x] = own[i];
    }
}
