// The coarse grid of coarse.h on a GPU. Neighbouring work-items take neighbouring columns.
#include "coarse.h"

// A work-item takes ROWS nodes of one column, which share most of their pixels.
kernel void shrink_down(global const pixel *src, int width, int height, global samples *columns, int2 nodes,
                        int2 origin)
{
    const int x = get_global_id(0), row = get_global_id(1) * ROWS, top = origin.y + (row - 2) * STEP;
    if (x >= width || row >= nodes.y) return;
    samples sums[ROWS];
    UNROLLED for (int n = 0; n < ROWS; n++) sums[n] = 0.0f;
    UNROLLED for (int k = 1; k < (ROWS + 3) * STEP; k++) {
        const samples v = times_alpha(load(src + nearest_index(top + k, height) * width + x));
        UNROLLED for (int n = 0; n < ROWS; n++)
            if (k > n * STEP && k < (n + 4) * STEP) sums[n] += SPLINE[k - n * STEP] * v;
    }
    UNROLLED for (int n = 0; n < ROWS; n++)
        if (row + n < nodes.y) columns[(row + n) * width + x] = sums[n];
}

kernel void shrink_across(global const samples *columns, int width, global samples *grid, int2 nodes,
                          int2 origin, global int *has_undecided)
{
    const int i = get_global_id(0), row = get_global_id(1), left = origin.x + (i - 2) * STEP;
    if (i >= nodes.x || row >= nodes.y) return;
    if (i == 0 && row == 0) *has_undecided = 0;
    samples sum = 0.0f;
    UNROLLED for (int k = 1; k < 4 * STEP; k++)
        sum += SPLINE[k] * columns[row * width + nearest_index(left + k, width)];
    grid[row * nodes.x + i] = sum * (1.0f / (STEP * STEP));
}

// A work-item takes one column of ROWS cells. The first row of cells to hold any pixel is 2.
kernel void enlarge(global const samples *grid, int2 nodes, int2 origin, global pixel *dst, int width,
                    int height, global int *has_undecided)
{
    const int x = get_global_id(0), row = 2 + get_global_id(1) * ROWS, top = origin.y + row * STEP;
    if (x >= width || top >= height) return;
    const int phase = (x - origin.x) % STEP;
    // Constant memory serves one address at a time, so the weights are looked up only once.
    const float4 w = (float4)(SPLINE[3 * STEP + phase], SPLINE[2 * STEP + phase], SPLINE[STEP + phase], SPLINE[phase]);
    samples lines[ROWS + 3];
    UNROLLED for (int n = 0; n < ROWS + 3; n++) {
        global const samples *node = grid + lesser(row - 1 + n, nodes.y - 1) * nodes.x + (x - origin.x) / STEP;
        lines[n] = w.x * node[-1] + w.y * node[0] + w.z * node[1] + w.w * node[2];
    }
    UNROLLED for (int k = 0; k < ROWS * STEP; k++) {
        const int n = k / STEP, y = top + k;
        if (y < 0 || y >= height) continue;
        const samples sum = BETWEEN(lines[n], lines[n + 1], lines[n + 2], lines[n + 3], k % STEP);
        const bool is_faint = any_lane(IS_FAINT(alpha_of(sum)));
        if (is_faint) *has_undecided = 1;
        store(dst + y * width + x, is_faint ? (samples)UNDECIDED : over_alpha(sum), 1);
    }
}
