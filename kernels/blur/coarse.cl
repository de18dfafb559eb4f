// For wide Gaussians of 8-bit pictures on CPUs: to a grid with a node at every fourth pixel, where the blur
// is cheap, and back. Both ways use the cubic B-spline, which is positive and lets little alias.
//
// `origin` is the pixel of the surface, above and left of it, where the first node lies.
#include "separable.h"

#define STEP 4

// The spline at 0 to 15 pixels past a point two nodes before its peak.
constant float SPLINE[4 * STEP] = {
    0 / 384.0f,   1 / 384.0f,   8 / 384.0f,   27 / 384.0f,
    64 / 384.0f,  121 / 384.0f, 184 / 384.0f, 235 / 384.0f,
    256 / 384.0f, 235 / 384.0f, 184 / 384.0f, 121 / 384.0f,
    64 / 384.0f,  27 / 384.0f,  8 / 384.0f,   1 / 384.0f,
};

// Alpha below this is the work of the Gaussian's far tail, or may be. The grid does not cut the tail off
// where the definition does, and dividing by so small an alpha would show the difference.
#define FAINT 16.0f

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

// The value `phase` pixels past the second of four nodes.
#define BETWEEN(a, b, c, d, phase)                                                                   \
    (SPLINE[3 * STEP + (phase)] * (a) + SPLINE[2 * STEP + (phase)] * (b) + SPLINE[STEP + (phase)] * (c) \
     + SPLINE[phase] * (d))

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
                const samples alpha = alpha_of(sum);
                const samples result = alpha > 0.0f && alpha < FAINT ? UNDECIDED : over_alpha(sum);
                store(dst + y * width + x, result, to - x);
            }
    }
}
