// A work-item takes a block of COLUMNS x ROWS pixels, which it first copies, with their halo, to planes of floats.
#include "denoise/means.h"

#define LONGEST_REACH 17
// The patches of a row of the block need one run more than the row itself.
#define SPAN (COLUMNS + RUN_WIDTH)
#define PITCH (SPAN + 48)
#define PLANE (PITCH * (ROWS + 2 * (RADIUS + LONGEST_REACH)))

INLINE colour read_planes(const float *at)
{
    const real first = LOAD_RUN(at);
    return (colour){first, COLOURS == 3 ? LOAD_RUN(at + PLANE) : first, COLOURS == 3 ? LOAD_RUN(at + 2 * PLANE) : first,
                    HAS_ALPHA ? LOAD_RUN(at + COLOURS * PLANE) : (real)1.0f};
}

NO_AUTO_VECTORISE
kernel void denoise(global const uchar *src, global uchar *dst, int width, int height, int reach, float falloff)
{
    const int left = get_global_id(0) * COLUMNS, top = get_global_id(1) * ROWS, halo = RADIUS + reach;
    float planes[CHANNELS * PLANE] __attribute__((aligned(64)));
    for (int j = 0; j < ROWS + 2 * halo; j++)
        for (int i = 0; i < SPAN + 2 * reach; i += RUN_WIDTH) {
            const int y = CLAMPED(top - halo + j, 0, height - 1);
            const whole x = CLAMPED(left - halo + i + LANE_INDICES, (whole)0, (whole)(width - 1));
            const colour c = premultiplied(load_colour(src, y * width + x, CHANNELS, BITS));
            const real samples[4] = {c.r, CHANNELS == 2 ? c.a : c.g, c.b, c.a};
            UNROLLED for (int n = 0; n < CHANNELS; n++) STORE_RUN(samples[n], planes + n * PLANE + j * PITCH + i);
        }

    real sums[ROWS * COLUMNS / RUN_WIDTH][COLOURS + 1] = {{(real)0.0f}};
#define SUM(n) (colour){sums[n][0], sums[n][COLOURS / 2], sums[n][COLOURS - 1], sums[n][COLOURS]}
    float column_sums[ROWS][SPAN] __attribute__((aligned(64)));
    for (int v = 0; v <= 2 * reach; v++)
        for (int u = 0; u <= 2 * reach; u++) {
            const float *own = planes + reach * PITCH + reach, *other = planes + v * PITCH + u;
#pragma nounroll
            for (int i = 0; i < SPAN; i += RUN_WIDTH) {
                real squares[ROWS + 2 * RADIUS];
                UNROLLED for (int j = 0; j < ROWS + 2 * RADIUS; j++) {
                    squares[j] = squared_distance(read_planes(own + j * PITCH + i), read_planes(other + j * PITCH + i));
                    if (j < 2 * RADIUS) continue;
                    real sum = squares[j];
                    UNROLLED for (int k = 1; k < PATCH; k++) sum += squares[j - k];
                    STORE_RUN(sum, column_sums[j - 2 * RADIUS] + i);
                }
            }
            for (int j = 0; j < ROWS; j++)
                for (int i = 0; i < COLUMNS; i += RUN_WIDTH) {
                    real unlike = LOAD_RUN(column_sums[j] + i);
                    UNROLLED for (int k = 1; k < PATCH; k++) unlike += LOAD_RUN(column_sums[j] + i + k);
                    const int n = (j * COLUMNS + i) / RUN_WIDTH;
                    const colour sum = with_neighbour(SUM(n), read_planes(other + (j + RADIUS) * PITCH + i + RADIUS), unlike, falloff);
                    if (COLOURS == 3) sums[n][COLOURS / 2] = sum.g, sums[n][COLOURS - 1] = sum.b;
                    sums[n][0] = sum.r, sums[n][COLOURS] = sum.a;
                }
        }

    for (int j = 0; j < ROWS && top + j < height; j++)
        for (int i = 0; i < COLUMNS && left + i < width; i += RUN_WIDTH)
            store_mean(src, dst, (top + j) * width + left + i, width - left - i, SUM((j * COLUMNS + i) / RUN_WIDTH));
}
