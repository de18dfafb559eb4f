// Replaces each integer colour sample by its entry in a table. Alpha is left alone.
#include "pixel.h"

// A work-item takes a row.
NO_AUTO_VECTORISE
kernel void look_up(global const sample *src, global sample *dst, int width, global const sample *table)
{
    const int start = get_global_id(0) * width * LANES;
    for (int i = start; i < start + width * LANES; i += LANES) {
#pragma unroll
        for (int lane = 0; lane < LANES; lane++)
            dst[i + lane] = LANES > 1 && lane == LANES - 1 ? src[i + lane] : table[src[i + lane]];
    }
}
