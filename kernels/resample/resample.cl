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

// How far each lane is from the first, in halves of 32 bits: a vector has twice as many of those as of longs.
typedef struct { whole integer; WIDE(uint) fraction; } positions;

INLINE positions lane_offsets(long step)
{
    const WIDE(long) offset = CAST(long, LANE_INDICES) * step;
    return (positions){CAST(int, offset >> 32), CAST(uint, offset)};
}

INLINE whole integer_part(long first, positions offset)
{
    const whole sum = (int)(first >> 32) + offset.integer;
    return (uint)first + offset.fraction < offset.fraction ? sum + 1 : sum;
}

INLINE real fraction(long first, positions offset)
{
    return CAST(float, AS_WHOLE(((uint)first + offset.fraction) >> 8)) * 0x1p-24f;
}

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

// Some pixels of a row: the position of the first pixel's first tap, and the box that holds all the taps.
typedef struct { long x, y; int left, top, right, bottom; } run;

INLINE run span_at(const job *the, int x, int y, int length)
{
    const long4 steps = the->steps;
    const long px = the->origin.x + x * steps.x + y * steps.z, py = the->origin.y + x * steps.y + y * steps.w;
    const int x0 = px >> 32, x1 = (px + (length - 1) * steps.x) >> 32;
    const int y0 = py >> 32, y1 = (py + (length - 1) * steps.y) >> 32;
    const int2 taps = WIDENED ? the->taps : (int2)(TAPS);
    return (run){px, py, x0 < x1 ? x0 : x1, y0 < y1 ? y0 : y1,
                 (x0 < x1 ? x1 : x0) + taps.x, (y0 < y1 ? y1 : y0) + taps.y};
}

INLINE run run_at(const job *the, int x, int y) { return span_at(the, x, y, RUN_WIDTH); }

INLINE bool is_background(const job *the, run r)
{
    return the->edge.x == BORDER && (r.right <= 0 || r.bottom <= 0 || r.left >= the->size.x || r.top >= the->size.y);
}

INLINE bool is_inside(const job *the, run r)
{
    const int4 held = the->held;
    const int right = held.x + held.z < the->size.x ? held.x + held.z : the->size.x;
    const int bottom = held.y + held.w < the->size.y ? held.y + held.w : the->size.y;
    return r.left >= held.x && r.top >= held.y && r.right + OVERREAD <= right && r.bottom <= bottom;
}

// Any run. `may_be_inside` is false where the runs that are inside have been dealt with.
INLINE colour sampled(SOURCE src, const job *the, run r, positions lane_x, positions lane_y, bool may_be_inside)
{
    const int2 size = the->size, taps = WIDENED ? the->taps : (int2)(TAPS);
    const float4 background = the->background * WHITE;
    const axis across = {size.x, the->held.x, the->held.z}, down = {size.y, the->held.y, the->held.w};
#define FILTERED(all_inside)                                                                                   \
    filtered(src, across, down, integer_part(r.x, lane_x), integer_part(r.y, lane_y), fraction(r.x, lane_x),   \
             fraction(r.y, lane_y), the->edge.x, background, taps, the->first_offset, the->filter_from_source, \
             all_inside)
    if (may_be_inside && is_inside(the, r)) return FILTERED(true);
    if (is_background(the, r)) return uniform_colour(background);
    return FILTERED(false);
}

#if RUN_WIDTH > 1

// A CPU's prefetcher misses reads along a slant, so a row prefetches for every other pixel of a later row.
// Small pixels need fewer prefetches, so two or four rows share them.
#define PREFETCH_ROWS (RUN_WIDTH == 16 && SRC_BYTES <= 4 ? 4 : SRC_BYTES <= 2 ? 2 : 1)
#define ROWS_AHEAD (PREFETCH_ROWS > 1 ? 8 : 4)

// `offset` is in bytes, from the start of the source to the run's first tap.
INLINE void prefetch_ahead(SOURCE src, global uchar *dst, const job *the, long offset, int x, int y)
{
    const long4 steps = the->steps;
    UNROLLED for (int n = 0; n < RUN_WIDTH / PREFETCH_ROWS; n += 2) {
        const int i = (y & (PREFETCH_ROWS - 1)) * (RUN_WIDTH / PREFETCH_ROWS) + n;
        const long columns = (ROWS_AHEAD * steps.z + i * steps.x) >> 32;
        const long rows = (ROWS_AHEAD * steps.w + i * steps.y) >> 32;
        PREFETCH(src, offset + (rows * the->held.z + columns) * SRC_BYTES);
    }
    UNROLLED for (int n = 0; n < RUN_WIDTH * DST_BYTES; n += 64)
        PREFETCH(dst, (the->region.z + (y + 4L) * the->region.w + x) * DST_BYTES + n);
}

#endif

#if RUN_WIDTH > 1 && TAPS > 1 && !WIDENED

// Fractions less a half, since AVX2 compares only signed integers.
INLINE WIDE(uint) centred_fraction(long first, positions offset) { return (uint)first + offset.fraction + 0x80000000u; }
INLINE real uncentred(WIDE(uint) centred) { return CAST(float, AS_WHOLE(centred) >> 8) * 0x1p-24f + 0.5f; }

// Adds the fraction of `step`. Returns all ones in the lanes that carry into the next pixel.
INLINE WIDE(uint) advanced(WIDE(uint) *centred, long step)
{
    const whole before = AS_WHOLE(*centred);
    *centred += (uint)step;
    return CAST(uint, AS_WHOLE(*centred) < before);
}

// Whole runs that are all inside. The offsets come first, in a loop of their own: a processor can then start
// on a run's reads while it finishes the run before.
INLINE void sample_inside(SOURCE src, global uchar *dst, const job *the, int left, int right, int y, positions lane_x,
                          positions lane_y)
{
    const int4 held = the->held;
    const run first = run_at(the, left, y);
    const long step_x = RUN_WIDTH * the->steps.x, step_y = RUN_WIDTH * the->steps.y;
    const int runs = (right - left) / RUN_WIDTH;
    lanes offsets[ITEM_WIDTH / RUN_WIDTH];
    real fx[ITEM_WIDTH / RUN_WIDTH], fy[ITEM_WIDTH / RUN_WIDTH];
    const uint pitch = held.z * SRC_BYTES, stride = (uint)(step_y >> 32) * pitch + (uint)(step_x >> 32) * SRC_BYTES;
    const whole column = integer_part(first.x, lane_x) - held.x, row = integer_part(first.y, lane_y) - held.y;
    WIDE(uint) offset = CAST(uint, row) * pitch + CAST(uint, column) * SRC_BYTES;
    WIDE(uint) part_x = centred_fraction(first.x, lane_x), part_y = centred_fraction(first.y, lane_y);
    NOT_UNROLLED for (int n = 0; n < runs; n++) {
        offsets[n].all = AS_WHOLE(offset), fx[n] = uncentred(part_x), fy[n] = uncentred(part_y);
        offset += stride + (advanced(&part_x, step_x) & SRC_BYTES) + (advanced(&part_y, step_y) & pitch);
    }
    NOT_UNROLLED for (int n = 0; n < runs; n++) {
        const int x = left + n * RUN_WIDTH;
        prefetch_ahead(src, dst, the, offsets[n].lane[0], x, y);
        const colour c = interpolated_inside(src, held.z, offsets[n].lane, fx[n], fy[n]);
        // A linear filter never overshoots.
        store_pixels(dst, the->region, x, y, RUN_WIDTH, c, TAPS == 2 && SRC_BITS < 32 && DST_BITS < 32);
    }
}

// The runs of a row that are inside lie together, between those that reach past the source's edges.
NO_AUTO_VECTORISE
kernel void resample(SOURCE src, global uchar *dst, job given)
{
    const job the = given;
    const positions lane_x = lane_offsets(the.steps.x), lane_y = lane_offsets(the.steps.y);
    const int left = get_global_id(0) * ITEM_WIDTH, top = get_global_id(1) * ITEM_HEIGHT;
    const int right = left + ITEM_WIDTH < the.region.x ? left + ITEM_WIDTH : the.region.x;
    for (int y = top; y < top + ITEM_HEIGHT && y < the.region.y; y++) {
        int from = left, to = right - right % RUN_WIDTH;
        const run row = span_at(&the, left, y, ITEM_WIDTH);
        if (is_background(&the, row)) {
            const colour background = uniform_colour(the.background * WHITE);
            NOT_UNROLLED for (int x = from; x < to; x += RUN_WIDTH)
                store_pixels(dst, the.region, x, y, RUN_WIDTH, background, false);
        } else {
            if (!is_inside(&the, row)) {
                while (from < to && !is_inside(&the, run_at(&the, from, y))) from += RUN_WIDTH;
                while (from < to && !is_inside(&the, run_at(&the, to - RUN_WIDTH, y))) to -= RUN_WIDTH;
            }
            sample_inside(src, dst, &the, from, to, y, lane_x, lane_y);
        }
        for (int x = left; (x = x == from ? to : x) < right; x += RUN_WIDTH)
            store_result(dst, the.region, x, y, sampled(src, &the, run_at(&the, x, y), lane_x, lane_y, false));
    }
}

#else

NO_AUTO_VECTORISE
kernel void resample(SOURCE src, global uchar *dst, job given)
{
    const job the = given;
    const positions lane_x = lane_offsets(the.steps.x), lane_y = lane_offsets(the.steps.y);
    FOR_EACH_RUN(x, y, the.region.x, the.region.y) {
        const run r = run_at(&the, x, y);
#if RUN_WIDTH > 1
        const long index = ((r.y >> 32) - the.held.y) * the.held.z + (r.x >> 32) - the.held.x;
        prefetch_ahead(src, dst, &the, index * SRC_BYTES, x, y);
#endif
        store_result(dst, the.region, x, y, sampled(src, &the, r, lane_x, lane_y, true));
    }
}

#endif
