// The one resample, for an edit with a perspective. The host's definitions are listed in taps.h.
//
// A position is a quotient of two 64-bit integers, each linear in the pixel's index. As in resample.cl, a pixel
// therefore gets the same value in any tile, and is as precise far from the origin as near it.
#include "taps.h"

// The most that a filter is widened. Pyramid levels take care of any shrinking that the whole page shares.
#define WIDEST_FILTER 64.0f

typedef WIDE(long) fixed;

// A position along one axis: the whole pixel, and a fraction from 0 to 1.
typedef struct { whole index; real fraction; } position;

INLINE whole floored(real v)
{
    const whole nearer_zero = CAST(int, v);
    return CAST(float, nearer_zero) > v ? nearer_zero - 1 : nearer_zero;
}

// Floats estimate the quotient. Its remainder is exact, and gives the fraction.
INLINE position quotient(fixed numerator, fixed w, real over_w)
{
    const real estimate = CAST(float, numerator) * over_w;
    const whole index = CAST(int, CLAMPED(estimate, -1e9f, 1e9f));
    real rest = CAST(float, numerator - CAST(long, index) * w) * over_w;
    rest = CLAMPED(rest, -1e3f, 1e3f);
    return (position){index + floored(rest), rest - CAST(float, floored(rest))};
}

INLINE int largest(whole v)
{
    const lanes each = {v};
    int most = each.lane[0];
    FOR_EACH_LANE(i) most = each.lane[i] > most ? each.lane[i] : most;
    return most;
}

INLINE bool in_any_lane(whole condition) { return largest(condition ? (whole)1 : (whole)0); }

INLINE colour chosen(whole condition, colour a, colour b)
{
    return (colour){condition ? a.r : b.r, condition ? a.g : b.g, condition ? a.b : b.b, condition ? a.a : b.a};
}

// A filter's shape: the symmetric matrix from source offsets to the filter's own, and its reach in the source.
typedef struct { real xx, xy, yy, reach_x, reach_y; } shape;

// A destination pixel covers an ellipse of the source, given by the Jacobian. The filter is stretched along
// each of the ellipse's axes that is longer than a pixel, so it is the plain filter wherever nothing shrinks.
INLINE shape shape_for(real xx, real xy, real yx, real yy)
{
    const real across = xx * xx + xy * xy, down = yx * yx + yy * yy;
    const real unlike = 0.5f * (across - down), skew = xx * yx + xy * yy;
    const real spread = sqrt(unlike * unlike + skew * skew), over = spread > 1e-12f ? 1.0f / spread : (real)0.0f;
    real major = sqrt(0.5f * (across + down) + spread), minor = magnitude(xx * yy - xy * yx) / major;
    major = major > 1.0f ? (major < WIDEST_FILTER ? major : WIDEST_FILTER) : 1.0f;
    minor = minor > 1.0f ? (minor < WIDEST_FILTER ? minor : WIDEST_FILTER) : 1.0f;
    // The cosine and sine of twice the major axis's angle.
    const real c = unlike * over, s = skew * over;
    const real mean = 0.5f * (major + minor), gap = 0.5f * (major - minor), over_area = 1.0f / (major * minor);
    return (shape){(mean - gap * c) * over_area, -gap * s * over_area, (mean + gap * c) * over_area,
                   TAPS / 2.0f * (mean + gap * c + magnitude(gap * s)),
                   TAPS / 2.0f * (mean - gap * c + magnitude(gap * s))};
}

// The taps from (left, top) up to (right, bottom). A lane whose filter is smaller than its run's adds nothing.
INLINE colour widened(SOURCE src, axis across, axis down, position x, position y, shape filter, whole left,
                      whole top, whole right, whole bottom, int2 taps, int edge, float4 background, bool all_inside)
{
    colour sum = uniform_colour((float4)(0.0f));
    real total = 0.0f;
    for (int j = 0; j < taps.y; j++) {
        const place row = locate(top + j, down, edge, all_inside);
        const real dy = CAST(float, top + j - y.index) - y.fraction;
        for (int i = 0; i < taps.x; i++) {
            const real dx = CAST(float, left + i - x.index) - x.fraction;
            const real w = weight_at(filter.xx * dx + filter.xy * dy) * weight_at(filter.xy * dx + filter.yy * dy);
            const place column = locate(left + i, across, edge, all_inside);
            const colour c = fetch(src, across.held_length, column, row, background, all_inside);
            const whole counts = (w != 0.0f) & (left + i < right) & (top + j < bottom);
            sum = chosen(counts, added(sum, c, w), sum);
            total = counts ? total + w : total;
        }
    }
    return averaged(sum, total);
}

typedef struct {
    long4 x, y, w;      // The terms for a column, a row and 1. The last of w's is its least, near the horizon.
    float4 background;
    int2 size;          // Of the source picture.
    int2 origin;        // Of the region, in the grid.
    int4 edge;          // The last three are padding.
    int4 held;          // The rectangle of the picture that src holds.
    int4 region;        // As store_result takes it.
} job;

NO_AUTO_VECTORISE
kernel void perspective(SOURCE src, global uchar *dst, job the)
{
    const int4 held = the.held, region = the.region;
    const int2 size = the.size;
    const int edge = the.edge.x;
    const float4 background = the.background * WHITE;
    const axis across = {size.x, held.x, held.z}, down = {size.y, held.y, held.w};
    const int held_right = min(held.x + held.z, size.x), held_bottom = min(held.y + held.w, size.y);
    const fixed lane = CAST(long, LANE_INDICES);
    const fixed lane_x = lane * the.x.x, lane_y = lane * the.y.x, lane_w = lane * the.w.x;

    FOR_EACH_RUN(column, row, region.x, region.y) {
#define LINEAR(terms) (terms.x * (the.origin.x + column) + terms.y * (the.origin.y + row) + terms.z)
        const fixed w = LINEAR(the.w) + lane_w;
        const whole is_past_horizon = CAST(float, w) < (float)the.w.w;
        const real over_w = is_past_horizon ? (real)0.0f : 1.0f / CAST(float, w);
        const position x = quotient(LINEAR(the.x) + lane_x, w, over_w);
        const position y = quotient(LINEAR(the.y) + lane_y, w, over_w);
#if WIDENED
        const real at_x = CAST(float, x.index) + x.fraction, at_y = CAST(float, y.index) + y.fraction;
#define SLOPE(term, at, w_term) (((float)term - at * (float)w_term) * over_w)
        const shape filter = shape_for(SLOPE(the.x.x, at_x, the.w.x), SLOPE(the.x.y, at_x, the.w.y),
                                       SLOPE(the.y.x, at_y, the.w.x), SLOPE(the.y.y, at_y, the.w.y));
        const whole left = x.index + floored(x.fraction - filter.reach_x) + 1;
        const whole top = y.index + floored(y.fraction - filter.reach_y) + 1;
        const whole right = x.index + floored(x.fraction + filter.reach_x) + 1;
        const whole bottom = y.index + floored(y.fraction + filter.reach_y) + 1;
#else
        const whole left = x.index - (TAPS - 1) / 2, top = y.index - (TAPS - 1) / 2;
        const whole right = left + TAPS, bottom = top + TAPS;
#endif
        const whole is_outside = (right <= 0) | (bottom <= 0) | (left >= size.x) | (top >= size.y);
        const whole is_background = edge == BORDER ? is_past_horizon | is_outside : is_past_horizon;
        colour c = uniform_colour(background);
        if (in_any_lane(!is_background)) {
#if WIDENED
            const int2 taps = (int2)(largest(is_background ? 0 : right - left), largest(is_background ? 0 : bottom - top));
#define FILTERED(all_inside) \
    widened(src, across, down, x, y, filter, left, top, right, bottom, taps, edge, background, all_inside)
#else
            const int2 taps = (int2)(TAPS);
#define FILTERED(all_inside) \
    interpolated(src, across, down, left, top, x.fraction, y.fraction, edge, background, all_inside)
#endif
            if (in_any_lane((left < held.x) | (top < held.y) | (left + taps.x + OVERREAD > held_right)
                            | (top + taps.y > held_bottom)))
                c = chosen(is_background, c, FILTERED(false));
            else
                c = chosen(is_background, c, FILTERED(true));
        }
        store_result(dst, region, column, row, c);
    }
}
