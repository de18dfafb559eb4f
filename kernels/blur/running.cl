// A box blur of 8-bit pictures for CPUs, by running sums: its cost is nearly free of its size. The sums are
// whole numbers below 2^31, so nothing drifts. A work-item takes SPAN columns of ROWS rows.
#include "samples.h"

#define MAX_RADIUS 50

#if LANES == 1
typedef int single_sum;
#else
typedef JOIN(int, LANES) single_sum;
#endif

INLINE mask term(global const pixel *row, int x, int width)
{
    return CONVERTED(int, times_alpha(load_near(row, x, width)));
}

NO_AUTO_VECTORISE
kernel void running_box(global const pixel *src, global pixel *dst, int width, int height, int radius)
{
    const int left = get_global_id(0) * SPAN, count = lesser(SPAN, width - left), side = 2 * radius + 1;
    const int top = get_global_id(1) * ROWS, bottom = lesser(top + ROWS, height);
    const int vectors = (count + side + PIXELS - 1) / PIXELS;
#define ROW(y) (src + nearest_index(y, height) * width)
#define TERM(row, i) term(row, left - radius + (i) * PIXELS, width)

    union {
        mask all[(SPAN + 2 * MAX_RADIUS) / PIXELS + 2];
        single_sum each[SPAN + 2 * MAX_RADIUS + PIXELS];
    } columns, squares;
    for (int i = 0; i < vectors; i++) columns.all[i] = squares.all[i] = 0;
    for (int y = top - radius - 1; y < top + radius; y++)
        for (int i = 0; i < vectors; i++) columns.all[i] += TERM(ROW(y), i);

    for (int y = top; y < bottom; y++) {
        global const pixel *entering = ROW(y + radius), *leaving = ROW(y - radius - 1);
        for (int i = 0; i < vectors; i++) columns.all[i] += TERM(entering, i) - TERM(leaving, i);

        single_sum sum = 0;
        for (int x = 0; x < side; x++) sum += columns.each[x];
        _Pragma("unroll 4") for (int x = 0; x < count; x++) {
            squares.each[x] = sum;
            sum += columns.each[x + side] - columns.each[x];
        }
        for (int x = 0; x < count; x += PIXELS) {
            const samples mean = CONVERTED(float, squares.all[x / PIXELS]) * (1.0f / (side * side));
            store(dst + y * width + left + x, over_alpha(mean), count - x);
        }
    }
}
