// filters/clahe.cl for 8-bit pictures, with no global atomics and one lookup to a pixel.
// The host defines CHANNELS and BITS, and launches the three kernels in order. With IN_WORDS, the picture is grey
// and its tiles are whole words wide and need no padding, so that a GPU can take four pixels in one load.
#include "tone/runs.h"
#include "tone/clahe.h"

INLINE whole level_of(colour c)
{
    if (CHANNELS <= 2) return CAST(int, c.r);
    return AS_WHOLE(LUMA_LEVEL(CAST(uint, CAST(int, c.r)), CAST(uint, CAST(int, c.g)), CAST(uint, CAST(int, c.b))));
}

// A work-group counts one of the `bands` of rows in one tile.
NO_AUTO_VECTORISE
kernel void count(global const uchar *src, global int *counts, int width, int height, int tiles, int bands)
{
    // Neighbours often share a level. Counting them apart spares each a wait for the one before.
    local int histograms[4][LEVELS];
    const int item = get_local_id(0), items = get_local_size(0), column = get_group_id(0), band = get_group_id(1);
    for (int i = item; i < 4 * LEVELS; i += items) histograms[i / LEVELS][i % LEVELS] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    const int2 tile = tile_size(width, height, tiles);
    const int left = column * tile.x, right = left + tile.x, inside = min(right, width);
    const int top = (long)band * tile.y / bands, bottom = (band + 1L) * tile.y / bands;
#if RUN_WIDTH == 1
    const int row_items = min(items, 32), rows = items / row_items;
    for (int y = item < rows * row_items ? top + item / row_items : bottom; y < bottom; y += rows) {
        const int row = mirrored(y, height) * width;
#if IN_WORDS
#pragma unroll 4
        for (int x = left + item % row_items * 4; x < right; x += row_items * 4) {
            const uint word = *(global const uint *)(src + row + x);
            UNROLLED for (int i = 0; i < 4; i++) atomic_inc(&histograms[item % 4][word >> 8 * i & 255]);
        }
#else
#pragma unroll 8
        for (int x = left + item % row_items; x < inside; x += row_items)
            atomic_inc(&histograms[item % 4][level_of(load_run(src, row + x, 1))]);
        for (int x = max(left, inside) + item % row_items; x < right; x += row_items)
            atomic_inc(&histograms[0][level_of(load_run(src, row + mirrored(x, width), 1))]);
#endif
    }
#else
    for (int y = top; y < bottom; y++) {
        const int row = mirrored(y, height) * width;
        int x = left;
        for (; x + RUN_WIDTH <= inside; x += RUN_WIDTH) {
            const lanes levels = {level_of(load_run(src, row + x, RUN_WIDTH))};
            FOR_EACH_LANE(i) histograms[i % 4][CHANNELS == 1 ? src[row + x + i] : levels.lane[i]]++;
        }
        for (; x < right; x++) histograms[0][level_of(load_run(src, row + mirrored(x, width), 1)).s0]++;
    }
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = item; i < LEVELS; i += items)
        counts[(band * tiles + column) * LEVELS + i] =
            histograms[0][i] + histograms[1][i] + histograms[2][i] + histograms[3][i];
}

// A cell is the area between the centres of four tiles. For each level, it has a byte from each tile's table.
// A work-group makes one tile's table, and writes it into every cell that uses it.
NO_AUTO_VECTORISE
kernel void make_tables(global const int *counts, global uchar *cells, int width, int height, int tiles, int bands,
                        float clip)
{
    local int clipped[LEVELS], sums[16];
    const int item = get_local_id(0), items = get_local_size(0), column = get_group_id(0), row = get_group_id(1);
    const int2 tile = tile_size(width, height, tiles);
    for (int level = item; level < LEVELS; level += items) {
        int sum = 0;
        for (int band = row * bands; band < (row + 1) * bands; band++) sum += counts[(band * tiles + column) * LEVELS + level];
        clipped[level] = min(sum, limit_for(clip, tile));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int run = item; run < 16; run += items) {
        int sum = 0;
        for (int level = 16 * run; level < 16 * (run + 1); level++) clipped[level] = sum += clipped[level];
        sums[run] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    // Along an axis, slot 2i is the near tile of cell i, and slot 2i + 1 the far one.
    const int first_x = column ? 2 * column + 1 : 0, last_x = 2 * column + (column == tiles - 1 ? 3 : 2);
    const int first_y = row ? 2 * row + 1 : 0, last_y = 2 * row + (row == tiles - 1 ? 3 : 2);
    for (int level = item; level < LEVELS; level += items) {
        int below = clipped[level], total = 0;
        for (int run = 0; run < 16; run++) below += run < level / 16 ? sums[run] : 0, total += sums[run];
        const uchar value = equalised(level, below, total, tile);
        for (int y = first_y; y <= last_y; y++)
            for (int x = first_x; x <= last_x; x++)
                cells[((y / 2 * (tiles + 1) + x / 2) * LEVELS + level) * 4 + y % 2 * 2 + x % 2] = value;
    }
}

// What a pixel of this `level` gains at (x, y).
INLINE real gain_at(whole level, whole x, int y, global const uchar *cells, int tiles, float2 tiles_per_px)
{
    const real at_x = CAST(float, x) * tiles_per_px.x + 0.5f;
    const float at_y = y * tiles_per_px.y + 0.5f;
    const whole column = at_x < (float)tiles ? CAST(int, at_x) : (whole)tiles;
    const int row = at_y;
    const whole four = gather(cells, (row * (tiles + 1) + column) * LEVELS + level, 4);
    const real fx = at_x - CAST(float, column), left_top = sample_of(&four, 0, 8), left_bottom = sample_of(&four, 2, 8);
    const real top = left_top + fx * (sample_of(&four, 1, 8) - left_top);
    const real bottom = left_bottom + fx * (sample_of(&four, 3, 8) - left_bottom);
    return top + (at_y - row) * (bottom - top) - CAST(float, level);
}

NO_AUTO_VECTORISE
kernel void equalise(global const uchar *src, global uchar *dst, global const uchar *cells, int width, int height,
                     int tiles, float2 tiles_per_px)
{
#if IN_WORDS
    FOR_EACH_RUN(word, y, width / 4, height) {
        const int index = y * (width / 4) + word;
        union { uint all; uchar each[4]; } pixels = {((global const uint *)src)[index]};
        UNROLLED for (int i = 0; i < 4; i++)
            pixels.each[i] = pixels.each[i] + gain_at(pixels.each[i], 4 * word + i, y, cells, tiles, tiles_per_px) + 0.5f;
        ((global uint *)dst)[index] = pixels.all;
    }
#else
    FOR_EACH_RUN(x, y, width, height) {
        const colour c = load_run(src, y * width + x, width - x);
        const real gain = gain_at(level_of(c), x + LANE_INDICES, y, cells, tiles, tiles_per_px);
        store_colour(dst, y * width + x, width - x, (colour){c.r + gain, c.g + gain, c.b + gain, c.a}, CHANNELS, BITS);
    }
#endif
}
