// A box blur of 8-bit pictures for CPUs, by running sums: its cost is nearly free of its size. The sums are
// whole numbers below 2^31, so nothing drifts. A work-item takes a band of rows, and has a line of `scratch`.
//
// A picture with no alpha is given as grey, with a column for each sample. STRIDE is the samples to a real pixel.
#include "samples.h"

typedef struct __attribute__((packed, may_alias)) { mask all; } loose_mask;
typedef union { mask all; int each[VECTOR]; } mask_lanes;
#define SUMS_AT(pointer) (((global loose_mask *)(pointer))->all)

// Each lane plus all the earlier lanes of its channel, and plus that channel's last lane in `before`.
INLINE mask running_sums(mask v, mask before, int zero)
{
    mask_lanes sums = {v}, moved;
    UNROLLED for (int shift = STRIDE; shift < VECTOR; shift *= 2) {
        UNROLLED for (int i = 0; i < VECTOR; i++) moved.each[i] = i < shift ? zero : sums.each[i - shift];
        sums.all += moved.all;
    }
    const mask_lanes earlier = {before};
    UNROLLED for (int i = 0; i < VECTOR; i++) moved.each[i] = earlier.each[VECTOR - STRIDE + i % STRIDE];
    return sums.all + moved.all;
}

// `scratch` has room on either side of a row for `margin` sums, which is at least (radius + 1) × STRIDE + VECTOR.
NO_AUTO_VECTORISE __attribute__((min_vector_width(VECTOR * 32)))
kernel void running_box(global const pixel *src, global pixel *dst, int width, int height, int radius,
                        int band_height, global int *scratch, int line_length, int margin)
{
    const int side = 2 * radius + 1, count = width * LANES, whole_width = width - width % PIXELS;
    const int top = get_global_id(0) * band_height, reach = radius * STRIDE;
    global int *columns = scratch + get_global_id(0) * line_length + margin;
#define ROW(y) (src + nearest_index(y, height) * width)
#define INSIDE(row) times_alpha(load(row + x))
#define NEAR(row) times_alpha(load_near(row, x, width))
#define ADD_TO_COLUMNS(CHANGE)                                                                                    \
    for (int x = 0; x < whole_width; x += PIXELS) SUMS_AT(columns + x * LANES) += CONVERTED(int, CHANGE(INSIDE)); \
    for (int x = whole_width; x < width; x += PIXELS) SUMS_AT(columns + x * LANES) += CONVERTED(int, CHANGE(NEAR))

    for (int i = 0; i < line_length; i++) columns[i - margin] = 0;
    for (int y = top - radius - 1; y < top + radius; y++) {
        global const pixel *entering = ROW(y);
#define ENTERING(TERM) TERM(entering)
        ADD_TO_COLUMNS(ENTERING);
    }
    // With a constant, LLVM shifts by `vpexpand`, which on AMD's processors waits for the vector before.
    const int zero = radius < 0;
    const float per_area = 1.0f / (side * side);
    for (int y = top; y < lesser(top + band_height, height); y++) {
        global const pixel *entering = ROW(y + radius), *leaving = ROW(y - radius - 1);
#define MOVING_DOWN(TERM) TERM(entering) - TERM(leaving)
        ADD_TO_COLUMNS(MOVING_DOWN);

        // The edge columns are repeated for a radius. Further left are zeros, from which the window slides in.
        UNROLLED for (int channel = 0; channel < STRIDE; channel++) {
            const int first = columns[channel], last = columns[count - STRIDE + channel];
            for (int i = channel; i < reach; i += STRIDE) columns[i - reach] = first, columns[count + i] = last;
        }
        mask sums = 0;
        for (int i = -(2 * reach + VECTOR - 1) / VECTOR * VECTOR; i < 0; i += VECTOR)
            sums = running_sums(SUMS_AT(columns + i + reach), sums, zero);
        global const int *ahead = columns + reach, *behind = columns - reach - STRIDE;
#define SLIDE(x, pixels)                                                                           \
    sums = running_sums(SUMS_AT(ahead + (x) * LANES) - SUMS_AT(behind + (x) * LANES), sums, zero); \
    store(dst + y * width + (x), over_alpha(CONVERTED(float, sums) * per_area), pixels)
        for (int x = 0; x < whole_width; x += PIXELS) {
            // Memory would otherwise stand idle through this loop, and then hold up the next.
            PREFETCH(entering + width + x, 0);
            PREFETCH(dst + (y + 1) * width + x, 0);
            SLIDE(x, PIXELS);
        }
        if (whole_width < width) {
            SLIDE(whole_width, width - whole_width);
        }
    }
}
