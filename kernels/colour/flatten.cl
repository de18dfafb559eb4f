// Lays a picture with alpha on white, for a file format that has no alpha.
//
// Defined by the host: CHANNELS (2 or 4), SRC_BITS, DST_BITS
#include "wide.h"

// A sample from 0 to 1. NaN becomes 0.
INLINE real unit(real v)
{
    v *= 1.0f / full_scale(SRC_BITS);
    v = v > 0.0f ? v : 0.0f;
    return v < 1.0f ? v : 1.0f;
}

INLINE real on_white(real v, real alpha) { return (unit(v) * alpha + (1.0f - alpha)) * full_scale(DST_BITS); }

// Sets `was_transparent` if any pixel was not opaque.
NO_AUTO_VECTORISE
kernel void flatten(global const uchar *src, global uchar *dst, int width, int height, global int *was_transparent)
{
    FOR_EACH_RUN(x, y, width, height) {
        const whole columns = x + LANE_INDICES;
        const colour c = load_colour(src, y * width + (columns < width ? columns : width - 1), CHANNELS, SRC_BITS);
        const lanes is_opaque = {c.a >= full_scale(SRC_BITS)};
        int are_opaque = 1;
        FOR_EACH_LANE(lane) are_opaque &= is_opaque.lane[lane];
        if (!are_opaque && !*was_transparent) atomic_or(was_transparent, 1);
        const real alpha = unit(c.a);
        const colour flat = {on_white(c.r, alpha), on_white(c.g, alpha), on_white(c.b, alpha), alpha};
        store_colour(dst, y * width + x, width - x, flat, CHANNELS - 1, DST_BITS);
    }
}
