// Flip, rotation, crop, resize, zoom and pan, as one affine resample.
//
// Positions are in 32.32 fixed point. Sums of integers do not round, so a pixel gets the same value whichever
// tile, crop or window it is computed for, and is as precise at column 40,000 as at column 0.
#include "taps.h"

// The filter, with its first tap at (column, row) and the position (fx, fy) of a pixel further on.
INLINE colour filtered(SOURCE src, axis across, axis down, whole column, whole row, real fx, real fy, int edge,
                       float4 background, int2 taps, float2 first_offset, float4 filter_from_source,
                       bool all_inside)
{
#if WIDENED
    const int pitch = across.held_length;
    colour sum = uniform_colour((float4)(0.0f));
    real total = 0.0f;
    const float4 m = filter_from_source;
    const real u0 = m.x * fx + m.y * fy, v0 = m.z * fx + m.w * fy;
    const float2 reach = (TAPS + fabs(m.xz) + fabs(m.yw)) / 2.0f, middle = (m.xz + m.yw) / 2.0f;
    // A turned filter may fill very little of its bounding box, so each row takes only the span that it crosses.
    const float2 per_unit = 1.0f / (fabs(m.xz) > 1e-20f ? m.xz : (float2)(1e-20f));
    const float2 half_span = reach * fabs(per_unit);
    for (int j = 0; j < taps.y; j++) {
        const place y = locate(row + j, down, edge, all_inside);
        const float dy = first_offset.y + j;
        const float2 centre = (middle - m.yw * dy) * per_unit - first_offset.x;
        const float2 low = centre - half_span, high = centre + half_span;
        const float from = low.x > low.y ? low.x : low.y, to = high.x < high.y ? high.x : high.y;
        const int end = CLAMPED(to + 1.0f, 0.0f, (float)taps.x);
        for (int i = CLAMPED(from + 1.0f, 0.0f, (float)taps.x); i < end; i++) {
            const float dx = first_offset.x + i;
            const float u = m.x * dx + m.y * dy, v = m.z * dx + m.w * dy;
            const real w = weight_at(u - u0) * weight_at(v - v0);
            const place x = locate(column + i, across, edge, all_inside);
            sum = added(sum, fetch(src, pitch, x, y, background, all_inside), w);
            total += w;
        }
    }
    return averaged(sum, total);
#else
    return interpolated(src, across, down, column, row, fx, fy, edge, background, all_inside);
#endif
}

INLINE whole integer_part(WIDE(long) position) { return CAST(int, position >> 32); }
INLINE real fraction(WIDE(long) position) { return CAST(float, CAST(int, position >> 8) & 0xffffff) * 0x1p-24f; }

// The arguments are one structure, since setting a dozen takes the host nearly as long as a GPU's launch.
typedef struct {
    long4 steps;                // How far the first tap moves with a column (xy) and with a row (zw).
    float4 background;
    float4 filter_from_source;  // For a widened filter: a 2x2 matrix, its taps each way,
    int2 taps;
    float2 first_offset;        // and how far the first is from the position, less the fraction.
    int2 size;                  // Of the source picture.
    int2 edge;                  // The second is padding.
    long2 origin;               // The first tap of the region's first pixel.
    int4 held;                  // The rectangle of the picture that src holds.
    int4 region;                // In dst: width, height, the index of its first pixel, and the pitch.
} job;

NO_AUTO_VECTORISE
kernel void resample(SOURCE src, global uchar *dst, job the)
{
    const long4 steps = the.steps;
    const long2 origin = the.origin;
    const int4 held = the.held, region = the.region;
    const int2 size = the.size, taps = WIDENED ? the.taps : (int2)(TAPS);
    const int edge = the.edge.x;
    const float4 background = the.background * WHITE;
    const axis across = {size.x, held.x, held.z}, down = {size.y, held.y, held.w};
    const int right = min(held.x + held.z, size.x), bottom = min(held.y + held.w, size.y);
    const WIDE(long) lane = CAST(long, LANE_INDICES), lane_x = lane * steps.x, lane_y = lane * steps.y;

    FOR_EACH_RUN(x, y, region.x, region.y) {
        const long px = origin.x + x * steps.x + y * steps.z, py = origin.y + x * steps.y + y * steps.w;
        const int x0 = px >> 32, x1 = (px + (RUN_WIDTH - 1) * steps.x) >> 32;
        const int y0 = py >> 32, y1 = (py + (RUN_WIDTH - 1) * steps.y) >> 32;
        const int x_low = x0 < x1 ? x0 : x1, x_high = (x0 < x1 ? x1 : x0) + taps.x;
        const int y_low = y0 < y1 ? y0 : y1, y_high = (y0 < y1 ? y1 : y0) + taps.y;

#if RUN_WIDTH > 1
        // A CPU's prefetcher misses reads along a slant, so each row prefetches a quarter of a later row's source.
        for (int i = y % 4 * RUN_WIDTH / 4, end = i + RUN_WIDTH / 4; i < end; i += 2) {
            const long column = ((px + 8 * steps.z + i * steps.x) >> 32) - held.x;
            const long row = ((py + 8 * steps.w + i * steps.y) >> 32) - held.y;
            PREFETCH(src, (row * held.z + column) * pixel_bytes(SRC_CHANNELS, SRC_BITS));
        }
        PREFETCH(dst, (region.z + (y + 4L) * region.w + x) * pixel_bytes(DST_CHANNELS, DST_BITS));
#endif

#define FILTERED(all_inside)                                                                                 \
    filtered(src, across, down, integer_part(px + lane_x), integer_part(py + lane_y), fraction(px + lane_x), \
             fraction(py + lane_y), edge, background, taps, the.first_offset, the.filter_from_source, all_inside)
        colour c;
        if (x_low >= held.x && y_low >= held.y && x_high + OVERREAD <= right && y_high <= bottom)
            c = FILTERED(true);
        else if (edge == BORDER && (x_high <= 0 || y_high <= 0 || x_low >= size.x || y_low >= size.y))
            c = uniform_colour(background);
        else
            c = FILTERED(false);
        store_result(dst, region, x, y, c);
    }
}
