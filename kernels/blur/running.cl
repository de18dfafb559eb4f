// A box blur of 8-bit pictures for CPUs, by running sums: its cost is nearly free of its size. The sums are
// whole numbers below 2^31, so nothing drifts. A work-item takes SPAN columns of ROWS rows.
#include "samples.h"

#define MAX_RADIUS 50

#if LANES == 1
typedef int single_sum;
#else
typedef JOIN(int, LANES) single_sum;
#endif

// Up to this side, adding a window's columns as vectors beats a running sum of single pixels.
#define DIRECT_SIDE (2 * PIXELS + 1)

typedef struct __attribute__((packed, may_alias)) { mask all; } loose_mask;

INLINE mask term(samples v) { return CONVERTED(int, times_alpha(v)); }

NO_AUTO_VECTORISE __attribute__((min_vector_width(VECTOR * 32)))
kernel void running_box(global const pixel *src, global pixel *dst, int width, int height, int radius)
{
    const int left = get_global_id(0) * SPAN, count = lesser(SPAN, width - left), side = 2 * radius + 1;
    const int top = get_global_id(1) * ROWS, bottom = lesser(top + ROWS, height);
    const int first = left - radius, vectors = (count + side + PIXELS - 1) / PIXELS + 1;
    // Between these, a vector lies wholly in the picture.
    const int inner = lesser((greater(-first, 0) + PIXELS - 1) / PIXELS, vectors);
    const int inner_end = greater(lesser((width - first) / PIXELS, vectors), inner);
#define ROW(y) (src + nearest_index(y, height) * width)
#define INSIDE(row) term(load(row + first + i * PIXELS))
#define NEAR(row) term(load_near(row, first + i * PIXELS, width))
#define ADD_TO_COLUMNS(CHANGE)                                                  \
    for (int i = 0; i < inner; i++) columns.all[i] += CHANGE(NEAR);             \
    for (int i = inner; i < inner_end; i++) columns.all[i] += CHANGE(INSIDE);   \
    for (int i = inner_end; i < vectors; i++) columns.all[i] += CHANGE(NEAR)

    union {
        mask all[(SPAN + 2 * MAX_RADIUS) / PIXELS + 3];
        single_sum each[SPAN + 2 * MAX_RADIUS + 2 * PIXELS];
    } columns, squares;
    for (int i = 0; i < vectors; i++) columns.all[i] = squares.all[i] = 0;
    for (int y = top - radius - 1; y < top + radius; y++) {
#define ENTERING(TERM) TERM(ROW(y))
        ADD_TO_COLUMNS(ENTERING);
    }
    const float per_area = 1.0f / (side * side);
    for (int y = top; y < bottom; y++) {
        global const pixel *entering = ROW(y + radius), *leaving = ROW(y - radius - 1);
#define MOVING_DOWN(TERM) TERM(entering) - TERM(leaving)
        ADD_TO_COLUMNS(MOVING_DOWN);

        if (side > DIRECT_SIDE) {
            single_sum sum = 0;
            for (int x = 0; x < side; x++) sum += columns.each[x];
            _Pragma("unroll 4") for (int x = 0; x < count; x++) {
                squares.each[x] = sum;
                sum += columns.each[x + side] - columns.each[x];
            }
        }
        for (int x = 0; x < count; x += PIXELS) {
#define COLUMNS_AT(k) ((const loose_mask *)(columns.each + x + (k)))->all
            mask sum = side > DIRECT_SIDE ? squares.all[x / PIXELS] : COLUMNS_AT(0);
            if (side <= DIRECT_SIDE)
                _Pragma("nounroll") for (int k = 1; k < side; k += 2) sum += COLUMNS_AT(k) + COLUMNS_AT(k + 1);
            store(dst + y * width + left + x, over_alpha(CONVERTED(float, sum) * per_area), count - x);
        }
    }
}
