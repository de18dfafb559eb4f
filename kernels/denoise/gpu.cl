// A work-item takes ROWS pixels of a column, and shares its sums down that column with its work-group, which is
// a row of at most COLUMNS items. The RADIUS items at each end of a group only lend their sums.
#include "denoise/means.h"

#define TALL (ROWS + 2 * RADIUS)

NO_AUTO_VECTORISE
kernel void denoise(global const uchar *src, global uchar *dst, int width, int height, int reach, float falloff)
{
    // Offsets use the two halves in turn, so that each needs only one barrier.
    local float column_sums[2][ROWS][COLUMNS];
    const int item = get_local_id(0), columns = get_local_size(0) - 2 * RADIUS;
    const int x = get_group_id(0) * columns + item - RADIUS, top = get_group_id(1) * ROWS;
    const bool has_pixels = item >= RADIUS && item < RADIUS + columns && x < width;
#define AT(i, j) \
    premultiplied(load_run(src, clamp(top - RADIUS + (j), 0, height - 1) * width + clamp(x + (i), 0, width - 1), 1))

    colour own[TALL], others[TALL], sums[ROWS];
    UNROLLED for (int j = 0; j < TALL; j++) own[j] = AT(0, j);
    UNROLLED for (int j = 0; j < ROWS; j++) sums[j] = uniform_colour((float4)(0.0f));
    int turn = 0;
    for (int u = -reach; u <= reach; u++) {
        // The other column slides down through registers, so an offset reads only one new pixel.
        UNROLLED for (int j = 1; j < TALL; j++) others[j] = AT(u, j - 1 - reach);
        for (int v = -reach; v <= reach; v++, turn ^= 1) {
            UNROLLED for (int j = 1; j < TALL; j++) others[j - 1] = others[j];
            others[TALL - 1] = AT(u, v + TALL - 1);
            float squares[TALL];
            UNROLLED for (int j = 0; j < TALL; j++) squares[j] = squared_distance(own[j], others[j]);
            UNROLLED for (int j = 0; j < ROWS; j++) {
                float sum = squares[j];
                UNROLLED for (int k = 1; k < PATCH; k++) sum += squares[j + k];
                column_sums[turn][j][item] = sum;
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            if (has_pixels) UNROLLED for (int j = 0; j < ROWS; j++) {
                float unlike = column_sums[turn][j][item - RADIUS];
                UNROLLED for (int k = 1; k < PATCH; k++) unlike += column_sums[turn][j][item - RADIUS + k];
                sums[j] = with_neighbour(sums[j], others[j + RADIUS], unlike, falloff);
            }
        }
    }
    UNROLLED for (int j = 0; j < ROWS; j++)
        if (has_pixels && top + j < height) store_mean(src, dst, (top + j) * width + x, 1, sums[j]);
}
