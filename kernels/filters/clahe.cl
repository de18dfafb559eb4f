// Local contrast, by contrast-limited adaptive histogram equalisation, as OpenCV's. In a colour picture the luma
// is equalised, and each channel gains what the luma gains. Alpha is left alone.
//
// 8-bit samples have 256 levels, and others 65536, which for floats span 0 to 1.
//
// @param clip 0..40 soft = 2: The most that a level may count, as a multiple of the mean. 0 or less sets no limit.
// @param tiles 1..32 = 8: How many tiles there are across, and down.
// @menu Tone
// @tuned clahe.run
// @buffer counts tiles * tiles * 65536
// @buffer sums tiles * tiles * 256
// @pass count launch=width+tiles,height+tiles
// @pass sum_runs launch=256,tiles*tiles
// @pass accumulate launch=256,tiles*tiles
// @pass clahe
#include "pixel.h"
#include "tone/clahe.h"

// A histogram is worked through as RUNS runs of RUNS levels.
#define RUNS (BITS == 8 ? 16 : 256)

static inline int level_of(pixel p)
{
    const float4 c = to_rgba(p) * (LEVELS - 1.0f), level = QUANTISED(c, LEVELS - 1.0f);
    return LUMA_LEVEL((uint)level.x, (uint)level.y, (uint)level.z);
}

// Parameters are listed in the order of the first pass, so this pass names `clip` too.
kernel void count(global const pixel *src, global int *counts, int width, int height, float clip, int tiles)
{
    const int x = get_global_id(0), y = get_global_id(1);
    const int2 tile = tile_size(width, height, tiles);
    if (x >= tile.x * tiles || y >= tile.y * tiles) return;
    const int level = level_of(src[mirrored(y, height) * width + mirrored(x, width)]);
    atomic_inc(counts + (y / tile.y * tiles + x / tile.x) * LEVELS + level);
}

kernel void sum_runs(global int *counts, global int *sums, int width, int height, float clip, int tiles)
{
    const int run = get_global_id(0), tile = get_global_id(1);
    if (run >= RUNS || tile >= tiles * tiles) return;
    const int limit = limit_for(clip, tile_size(width, height, tiles));
    int sum = 0;
    for (int i = 0; i < RUNS; i++) sum += min(counts[tile * LEVELS + run * RUNS + i], limit);
    sums[tile * RUNS + run] = sum;
}

// Replaces each count by the level's new value.
kernel void accumulate(global int *counts, global int *sums, int width, int height, float clip, int tiles)
{
    const int run = get_global_id(0), tile = get_global_id(1);
    if (run >= RUNS || tile >= tiles * tiles) return;
    const int2 size = tile_size(width, height, tiles);
    const int limit = limit_for(clip, size);
    int below = 0, total = 0;
    for (int i = 0; i < RUNS; i++) {
        if (i == run) below = total;
        total += sums[tile * RUNS + i];
    }
    for (int level = run * RUNS; level < (run + 1) * RUNS; level++) {
        below += min(counts[tile * LEVELS + level], limit);
        counts[tile * LEVELS + level] = equalised(level, below, total, size);
    }
}

kernel void clahe(global const pixel *src, global pixel *dst, global int *counts, int width, int height, int tiles)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    const pixel own = src[y * width + x];
    const int level = level_of(own);
    // The four tiles whose centres are round the pixel.
    const int2 tile = tile_size(width, height, tiles);
    const float across = (float)x / tile.x + 0.5f, down = (float)y / tile.y + 0.5f;
    const int column = across, row = down;
    const int left = column ? column - 1 : 0, right = column < tiles ? column : tiles - 1;
    const int above = row ? row - 1 : 0, below = row < tiles ? row : tiles - 1;
#define NEW(i, j) counts[(j * tiles + i) * LEVELS + level]
    const float top = NEW(left, above) + (across - column) * (NEW(right, above) - NEW(left, above));
    const float bottom = NEW(left, below) + (across - column) * (NEW(right, below) - NEW(left, below));
    const float gain = ((int)(top + (down - row) * (bottom - top) + 0.5f) - level) / (LEVELS - 1.0f);
    dst[y * width + x] = from_rgba(to_rgba(own) + (float4)(gain, gain, gain, 0.0f));
}
