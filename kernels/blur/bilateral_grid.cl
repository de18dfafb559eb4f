// The bilateral filter on a grid, at a cost that falls as sigma grows.
//
// For each square cell of pixels, each channel and each of a ladder of levels, the grid holds the weighted
// sum of the values, and the sum of the weights, that a pixel of that level would gather from the cell. The
// grid is blurred across and down; a pixel then interpolates between four cells and two levels, and divides.
#include "bell.h"
#include "pixel.h"

#define COLOURS (CHANNELS < 3 ? 1 : 3)

// A work-item takes one cell and eight levels. `ladder` is the lowest level and the step, with white at 1.
NO_AUTO_VECTORISE
kernel void gather(global const pixel *src, int width, int height, global float16 *grid, int2 cells,
                   int2 origin, int cell, int octets, float2 ladder, float closeness)
{
    const int column = get_global_id(0) / octets, octet = get_global_id(0) % octets, row = get_global_id(1);
    if (column >= cells.x || row >= cells.y) return;
    closeness *= sqrt(BELL_SCALE);
    const float8 levels = closeness * (ladder.x + ladder.y * ((float8)(0, 1, 2, 3, 4, 5, 6, 7) + 8 * octet));

    float8 sums[COLOURS], totals[COLOURS];
    UNROLLED for (int n = 0; n < COLOURS; n++) sums[n] = totals[n] = 0.0f;
    const int left = origin.x + column * cell, top = origin.y + row * cell;
    for (int y = top; y < top + cell; y++)
        for (int x = left; x < left + cell; x++) {
            const float4 c = rgba_at(src, width, height, x, y);
            const float colours[3] = {c.x, c.y, c.z};
            UNROLLED for (int n = 0; n < COLOURS; n++) {
                const float alpha = HAS_ALPHA ? c.w : 1.0f, share = alpha * colours[n];
                if (BITS == 32 && !(alpha > 0.0f && fabs(share) < INFINITY)) continue;
                const float8 apart = levels - closeness * colours[n];
                float8 weight = apart * apart;
                TURN_TO_BELL(weight);
                sums[n] += weight * share;
                totals[n] += weight * alpha;
            }
        }
    UNROLLED for (int n = 0; n < COLOURS; n++) {
        float16 pairs;
        pairs.even = sums[n];
        pairs.odd = totals[n];
        grid[((row * cells.x + column) * COLOURS + n) * octets + octet] = pairs;
    }
}

// Blurs along the axis whose cells lie `stride` pieces apart. The result moves `radius` cells towards the
// start. The weights need no scaling, since sums are divided by totals. The host defines PIECE and EACH.
NO_AUTO_VECTORISE
kernel void smooth(global const PIECE *grid, global PIECE *smoothed, int count, int stride, int radius,
                   float decay)
{
    for (int i = get_global_id(0) * EACH, end = i + EACH; i < end && i < count; i++) {
        global const PIECE *centre = grid + i + radius * stride;
        PIECE sum = *centre;
        float weight = decay, ratio = decay;
        for (int k = 1; k <= radius; k++) {
            sum += weight * (centre[k * stride] + centre[-k * stride]);
            ratio *= decay * decay;
            weight *= ratio;
        }
        smoothed[i] = sum;
    }
}

// Two levels' pairs, `share` of the way from one cell to the cell `next` pairs on.
static inline float4 between(global const float2 *at, int next, float share)
{
    return (1.0f - share) * (float4)(at[0], at[1]) + share * (float4)(at[next], at[next + 1]);
}

// Fills the `block` (x, y, width, height) of the result. Its first pixel lies `phase` half pixels past the
// centre of the first cell. A float outside `bounds` is off the ladder, and stays as it is.
kernel void slice(global const pixel *src, global pixel *dst, int width, int4 block,
                  global const float2 *grid, int columns, int2 phase, int cell, int octets, float2 ladder,
                  float2 bounds)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= block.z || y >= block.w) return;
    const float per_half = 0.5f / cell, per_step = 1.0f / ladder.y;
    const int u = 2 * x + phase.x, v = 2 * y + phase.y;
    const int column = (int)((u + 0.5f) * per_half), row = (int)((v + 0.5f) * per_half);
    const float across = (u - 2 * cell * column) * per_half, down = (v - 2 * cell * row) * per_half;
    const int levels = 8 * octets, right = COLOURS * levels, below = columns * right;

    const int index = (block.y + y) * width + block.x + x;
    const float4 c = to_rgba(src[index]);
    float colours[3] = {c.x, c.y, c.z};
    UNROLLED for (int n = 0; n < COLOURS; n++) {
        const float own = colours[n], rung = (own - ladder.x) * per_step;
        if (c.w == 0.0f || (BITS == 32 && !(own >= bounds.x && own <= bounds.y))) continue;
        const int level = (int)rung < levels - 2 ? (int)rung : levels - 2;
        global const float2 *at = grid + row * below + column * right + n * levels + level;
        const float4 upper = between(at, right, across), lower = between(at + below, right, across);
        const float4 both = (1.0f - down) * upper + down * lower;
        const float2 pair = (level + 1 - rung) * both.lo + (rung - level) * both.hi;
        const float mean = pair.x / pair.y;
        // A change as small as the sums' rounding is none, so that flat stays exactly flat.
        if (pair.y > 0.0f && (BITS == 8 || fabs(mean - own) > 2e-5f * fabs(own))) colours[n] = mean;
    }
    const float3 colour = COLOURS == 1 ? (float3)(colours[0]) : (float3)(colours[0], colours[1], colours[2]);
    dst[index] = from_rgba((float4)(colour, c.w));
}
