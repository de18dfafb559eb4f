// The coarse grid of coarse.h on a CPU.
#include "coarse.h"

// A work-item takes NODES nodes in each of two rows, which share three quarters of their pixels.
NO_AUTO_VECTORISE
kernel void shrink(global const pixel *src, int width, int height, global single *grid, int2 nodes,
                   int2 origin)
{
    const int first = get_global_id(0) * NODES, count = lesser(NODES, nodes.x - first);
    const int row = get_global_id(1) * 2;
    const int left = origin.x + (first - 2) * STEP, top = origin.y + (row - 2) * STEP;
    int starts[5 * STEP];
    for (int k = 0; k < 5 * STEP; k++) starts[k] = nearest_index(top + k, height) * width;

    samples lines[2][(NODES + 3) * STEP / PIXELS + 1];
    for (int i = 0; i * PIXELS < (count + 3) * STEP; i++) {
        const int x = left + i * PIXELS;
        samples upper = 0.0f, lower = 0.0f;
#define GATHER(LOAD)                                      \
    for (int k = 1; k < 5 * STEP; k++) {                  \
        const samples v = times_alpha(LOAD);              \
        if (k < 4 * STEP) upper += SPLINE[k] * v;         \
        if (k > STEP) lower += SPLINE[k - STEP] * v;      \
    }
        if (x >= 0 && x + PIXELS <= width) {
            UNROLLED GATHER(load(src + x + starts[k]))
        } else {
            _Pragma("nounroll") GATHER(load_near(src + starts[k], x, width))
        }
        lines[0][i] = upper;
        lines[1][i] = lower;
    }
    for (int n = 0; n < 2 && row + n < nodes.y; n++)
        for (int i = 0; i < count; i++) {
            const single *centre = (const single *)lines[n] + (i + 2) * STEP;
            single sum = SPLINE[2 * STEP] * centre[0];
            UNROLLED for (int k = 1; k < 2 * STEP; k++)
                sum += SPLINE[2 * STEP + k] * (centre[k] + centre[-k]);
            grid[(row + n) * nodes.x + first + i] = sum * (1.0f / (STEP * STEP));
        }
}

// A work-item takes the pixels of NODES × CELL_ROWS cells. The first cell to hold any is (2, 2).
NO_AUTO_VECTORISE
kernel void enlarge(global const single *grid, int2 nodes, int2 origin, global pixel *dst, int width,
                    int height)
{
    const int first = 2 + get_global_id(0) * NODES, count = lesser(NODES, nodes.x - 3 - first);
    const int first_row = 2 + get_global_id(1) * CELL_ROWS;
    const int end_row = lesser(first_row + CELL_ROWS, nodes.y - 3);
    const int left = origin.x + first * STEP;
    const int from = greater(left, 0), to = lesser(left + count * STEP, width);

    // The last four rows of nodes, widened to pixels.
    single lines[4][NODES * STEP + PIXELS] __attribute__((aligned(64)));
    for (int row = first_row - 1; row < end_row + 2; row++) {
        global const single *node = grid + row * nodes.x + first;
        single *line = lines[row & 3];
        for (int i = 0; i < count; i++)
            UNROLLED for (int phase = 0; phase < STEP; phase++)
                line[i * STEP + phase] = BETWEEN(node[i - 1], node[i], node[i + 1], node[i + 2], phase);
        ((loose_samples *)(line + count * STEP))->all = 0.0f;
        if (row < first_row + 2) continue;

        const int top = origin.y + (row - 2) * STEP;
        for (int y = greater(top, 0); y < lesser(top + STEP, height); y++)
            for (int x = from; x < to; x += PIXELS) {
#define LINE(back) ((const loose_samples *)(lines[(row - back) & 3] + x - left))->all
                const samples sum = BETWEEN(LINE(3), LINE(2), LINE(1), LINE(0), y - top);
                const samples result = IS_FAINT(alpha_of(sum)) ? UNDECIDED : over_alpha(sum);
                store(dst + y * width + x, result, to - x);
            }
    }
}
