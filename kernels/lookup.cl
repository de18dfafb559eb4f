// Replaces each integer colour sample by its entry in a table. Alpha is left alone.
// A channel's table starts `stride` entries after the one before, so with 0 all channels share one.
#include "pixel.h"

#define COLOURS (CHANNELS <= 2 ? 1 : 3)
#ifndef STORED_LANES
#define STORED_LANES LANES
#endif

// For a CPU. A work-item takes a row, whose pixels are STORED_LANES samples apart.
NO_AUTO_VECTORISE
kernel void look_up_rows(global const sample *restrict src, global sample *restrict dst, int width,
                         global const sample *restrict table, int stride)
{
    const size_t length = width * STORED_LANES;
    src += get_global_id(0) * length, dst += get_global_id(0) * length;
    global const sample *tables[3] = {table, table + stride, table + 2 * stride};
#pragma unroll 4
    for (size_t i = 0; i < length; i += STORED_LANES)
        UNROLLED for (int lane = 0; lane < STORED_LANES; lane++)
            dst[i + lane] = lane < COLOURS ? tables[lane % 3][src[i + lane]] : src[i + lane];
}

// For a GPU. A work-item takes 16 bytes in one load, of a picture that has `count` samples.
kernel void look_up_pieces(global const sample *src, global sample *dst, int count, global const sample *restrict table,
                           int stride)
{
#define PIECE (128 / BITS)
#define LOOKED_UP(value, i) (i % LANES < COLOURS ? table[i % LANES * stride + value] : value)
    const int start = get_global_id(0) * PIECE;
    if (start + PIECE > count) {
        for (int i = start; i < count; i++) dst[i] = LOOKED_UP(src[i], i);
        return;
    }
    union { uint4 all; sample each[PIECE]; } piece = {*(global const uint4 *)(src + start)};
    UNROLLED for (int i = 0; i < PIECE; i++) piece.each[i] = LOOKED_UP(piece.each[i], i);
    *(global uint4 *)(dst + start) = piece.all;
}
