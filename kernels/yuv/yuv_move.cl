// Copies one component into another frame, of any layout: turned, flipped and cropped, with no value changed.
//
// Defined by the host: SRC_BYTES, of the source plane's elements (see yuv.h), and DST_BYTES, of a sample.
#include "yuv.h"

#if SRC_BYTES == 1
#define ELEMENT uchar
#elif SRC_BYTES == 2
#define ELEMENT ushort
#else
#define ELEMENT uint
#endif

// `size` samples are written, of which those past `filled` repeat the last. The first comes from `origin`;
// `steps` move that by a column (xy) and by a row (zw), once in every 2 to the power `halvings`.
NO_AUTO_VECTORISE
kernel void yuv_move(global const uchar *plane, int4 form, global uchar *frame, int4 place, int2 size,
                     int2 origin, int4 steps, int2 filled, int2 halvings)
{
    const component c = component_in(plane, form);

    FOR_EACH_RUN_BY_ROWS(x, y, size.x, size.y) {
        const int row = (y < filled.y ? y : filled.y - 1) >> halvings.y;
        const int from_x = origin.x + row * steps.z, from_y = origin.y + row * steps.w;
        whole codes;
        if (x + RUN_WIDTH > filled.x || halvings.x) {
            const whole column = within(x + LANE_INDICES, filled.x) >> halvings.x;
            codes = samples_at(c, from_x + column * steps.x, from_y + column * steps.y, SRC_BYTES);
        } else if (steps.x == 1) {
            codes = samples_from(c, from_x + x, from_y, SRC_BYTES);
        } else {
            // A pointer that steps on costs less than taking each address out of a vector.
            const int stride = (steps.x + steps.y * c.pitch) * SRC_BYTES;
            global const uchar *at = plane + (from_y * c.pitch + from_x) * SRC_BYTES + x * stride;
            lanes got;
            FOR_EACH_LANE(i) {
                got.lane[i] = *(global const ELEMENT *)at;
                at += stride;
            }
            codes = (got.all >> c.shift) & c.mask;
        }
        store_samples(frame, place, x, y, size.x - x, codes, DST_BYTES);
    }
}

#if RUN_WIDTH > 1

#if DST_BYTES == 1
#define SAMPLE uchar
#else
#define SAMPLE ushort
#endif

typedef JOIN(SAMPLE, 16) line;
typedef union { line all; SAMPLE lane[16]; } line_lanes;
// Vectors at any address. With PoCL's vload16 and vstore16 the turn takes twice as long.
typedef struct __attribute__((packed)) { line all; } loose_line;
typedef struct __attribute__((packed)) { JOIN(ELEMENT, 16) all; } loose_elements;

INLINE line line_from(component c, int x, int y)
{
    global const ELEMENT *from = (global const ELEMENT *)c.plane + y * c.pitch + x;
    return JOIN(convert_, JOIN(SAMPLE, 16))(((global const loose_elements *)from)->all >> (ELEMENT)c.shift);
}

INLINE line zipped(JOIN(SAMPLE, 8) a, JOIN(SAMPLE, 8) b)
{
    return (line)(a.s0, b.s0, a.s1, b.s1, a.s2, b.s2, a.s3, b.s3,
                  a.s4, b.s4, a.s5, b.s5, a.s6, b.s6, a.s7, b.s7);
}

// yuv_move for a quarter turn on a CPU, with nothing repeated and no side under 16: squares of 16 samples are
// transposed in registers. The last square of a row or a column overlaps its neighbour.
NO_AUTO_VECTORISE
kernel void yuv_turn(global const uchar *plane, int4 form, global SAMPLE *frame, int4 place, int2 size,
                     int2 origin, int4 steps)
{
    const component c = component_in(plane, form);

    // A work-item takes 8 x 8 squares, so that it uses all of each cache line that it reads or writes.
    for (int n = 0; n < 64; n++) {
        const int left = get_global_id(0) * 128 + n % 8 * 16, top = get_global_id(1) * 128 + n / 8 * 16;
        if (left >= size.x || top >= size.y) continue;
        const int x = left + 16 <= size.x ? left : size.x - 16, y = top + 16 <= size.y ? top : size.y - 16;
        const int from_x = origin.x + (steps.z > 0 ? y : -y - 15);
        line square[16], woven[16];
#pragma unroll
        for (int i = 0; i < 16; i++) square[i] = line_from(c, from_x, origin.y + (x + i) * steps.y);
        // A CPU does not foresee reads down columns, so each square fetches a share of the next block.
        for (int i = 0; i < 4; i++) {
            const int row = origin.y + (left + 128 + n / 8 * 2 + i / 2) * steps.y;
            const int column = origin.x + ((int)get_global_id(1) * 128 + i % 2 * 64 + 63) * steps.z;
            PREFETCH(c.plane, (row * c.pitch + column) * SRC_BYTES);
        }
        // Each round rotates the eight bits of a sample's address by one, so four swap row and column.
#pragma unroll
        for (int pass = 0; pass < 4; pass++) {
#pragma unroll
            for (int i = 0; i < 8; i++) {
                woven[2 * i] = zipped(square[i].lo, square[i + 8].lo);
                woven[2 * i + 1] = zipped(square[i].hi, square[i + 8].hi);
            }
#pragma unroll
            for (int i = 0; i < 16; i++) square[i] = woven[i];
        }
        for (int i = 0; i < 16; i++) {
            global SAMPLE *to = frame + place.x + x * place.y + (y + (steps.z > 0 ? i : 15 - i)) * place.z;
            PREFETCH(to, 128 * DST_BYTES);
            const line_lanes codes = {square[i] << (SAMPLE)place.w};
            if (place.y == 1) ((global loose_line *)to)->all = codes.all;
            else for (int j = 0; j < 16; j++) to[j * place.y] = codes.lane[j];
        }
    }
}

#endif
