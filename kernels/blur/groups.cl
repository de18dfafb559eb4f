// A separable blur for GPUs: in one pass while the window is narrow beside a work-group, and else in two.
#include "separable.h"

#define WEIGHT_AT(k) weights[k]

INLINE void share_weights(local float *weights, int radius, float2 bell)
{
    const int id = get_local_id(1) * get_local_size(0) + get_local_id(0);
    for (int k = id; k <= 2 * radius; k += get_local_size(0) * get_local_size(1))
        weights[k] = WEIGHT(bell, k - radius);
    barrier(CLK_LOCAL_MEM_FENCE);
}

// BLOCK rows from `top` of one column, blurred downwards.
INLINE void blur_down(samples *sums, global const pixel *column, int width, int height, int top, int radius,
                      local const float *weights)
{
#define INPUT_DOWN(k) times_alpha(load(column + nearest_index(top - radius + (k), height) * width))
    CONVOLVE_BLOCK(sums, 2 * radius + 1, WEIGHT_AT, INPUT_DOWN);
}

#ifdef COLUMNS

// A work-group blurs COLUMNS columns down into local memory, and gets `span` results from each line of them.
// `span` is a multiple of BLOCK, and leaves a radius on either side.
NO_AUTO_VECTORISE
kernel __attribute__((reqd_work_group_size(COLUMNS, 1, 1)))
void blur_at_once(global const pixel *src, global pixel *dst, int width, int height, int radius, float2 bell,
                  float2 sharpen, int span)
{
    // Neighbouring work-items take different lines, which the odd length puts in different banks.
    local samples lines[BLOCK][COLUMNS + 1];
    local float weights[COLUMNS];
    share_weights(weights, radius, bell);

    const int id = get_local_id(0), x = get_group_id(0) * span + id, top = get_group_id(1) * BLOCK;
    ZEROED(down, BLOCK);
    blur_down(down, src + nearest_index(x - radius, width), width, height, top, radius, weights);
    UNROLLED for (int n = 0; n < BLOCK; n++) lines[n][id] = down[n];
    barrier(CLK_LOCAL_MEM_FENCE);

    local samples *piece = &lines[id % BLOCK][id / BLOCK * BLOCK];
    ZEROED(along, BLOCK);
#define INPUT_ALONG(k) piece[k]
    if (id < span) CONVOLVE_BLOCK(along, 2 * radius + 1, WEIGHT_AT, INPUT_ALONG);
    barrier(CLK_LOCAL_MEM_FENCE);

    // Back through local memory, so that neighbouring work-items write neighbouring pixels.
    UNROLLED for (int n = 0; n < BLOCK; n++) piece[n] = along[n];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id >= span || x >= width) return;
    for (int n = 0; n < BLOCK && top + n < height; n++) {
        const int start = (top + n) * width;
        store(dst + start + x, finished(lines[n][id], src + start, x, width, 2 * radius + 1, sharpen), 1);
    }
}

#else

// The first pass writes the picture transposed, so that the second can also read across its work-items.
// With `has_undecided`, which may be null, only the pixels that the coarse grid has left undecided are written.
// If it has left none, the kernels still pass their barrier: PoCL crashes on a return before one.
NO_AUTO_VECTORISE
kernel void blur_columns(global const pixel *src, global samples *transposed, int width, int height,
                         int radius, float2 bell, global const int *has_undecided)
{
    local float weights[MAX_TAPS];
    const bool is_idle = has_undecided && !*has_undecided;
    share_weights(weights, is_idle ? 0 : radius, bell);
    const int x = get_global_id(0), top = get_global_id(1) * BLOCK;
    if (is_idle || x >= width || top >= height) return;
    ZEROED(sums, BLOCK);
    blur_down(sums, src + x, width, height, top, radius, weights);
    UNROLLED for (int n = 0; n < BLOCK; n++)
        if (top + n < height) transposed[x * height + top + n] = sums[n];
}

NO_AUTO_VECTORISE
kernel void blur_rows(global const samples *transposed, global const pixel *src, global pixel *dst, int width,
                      int height, int radius, float2 bell, global const int *has_undecided, float2 sharpen)
{
    local float weights[MAX_TAPS];
    const bool is_idle = has_undecided && !*has_undecided;
    share_weights(weights, is_idle ? 0 : radius, bell);
    const int y = get_global_id(0), left = get_global_id(1) * BLOCK, taps = 2 * radius + 1;
    if (is_idle || y >= height || left >= width) return;
    ZEROED(sums, BLOCK);
#define INPUT_ACROSS(k) transposed[nearest_index(left - radius + (k), width) * height + y]
    CONVOLVE_BLOCK(sums, taps, WEIGHT_AT, INPUT_ACROSS);
    UNROLLED for (int n = 0; n < BLOCK; n++) {
        const int start = y * width, x = left + n;
        if (x < width && (!has_undecided || any_lane(alpha_of(load(dst + start + x)) == UNDECIDED)))
            store(dst + start + x, finished(sums[n], src + start, x, width, taps, sharpen), 1);
    }
}

#endif
