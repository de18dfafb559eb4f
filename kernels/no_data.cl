// Changes how a picture marks its missing pixels: by a value, by NaN, or by an alpha of 0.
//
// Defined by the host:
//   SRC_CHANNELS, SRC_BITS, DST_CHANNELS, DST_BITS    a picture with alpha marks its gaps there too
//   MAP_CHANNELS, MAP_BITS                            the format of `map`, whose alpha is ignored
#include "wide.h"

INLINE whole has_value(colour c, float value) { return (c.r == value) & (c.g == value) & (c.b == value); }
INLINE whole has_nan(colour c) { return (c.r != c.r) | (c.g != c.g) | (c.b != c.b); }

// A pixel is missing if `src` says so, or if `map` is `map_value` there. A NaN `map_value` leaves it to `src`.
// `dst_value` is what a missing pixel becomes, in the destination's units.
NO_AUTO_VECTORISE
kernel void mark_gaps(global const uchar *src, global const uchar *map, global uchar *dst, int width, int height,
                      float map_value, float dst_value)
{
    FOR_EACH_RUN(x, y, width, height) {
        const whole columns = x + LANE_INDICES, index = y * width + (columns < width ? columns : width - 1);
        colour c = load_colour(src, index, SRC_CHANNELS, SRC_BITS);
        whole is_missing = has_nan(c) | has_value(load_colour(map, index, MAP_CHANNELS, MAP_BITS), map_value);
        const bool keeps_alpha = SRC_CHANNELS % 2 == 0 && DST_CHANNELS % 2 == 0;
        // Where alpha is kept it holds a pixel's coverage, so only a pixel with none at all is missing.
        if (keeps_alpha) is_missing |= c.a <= 0.0f;
        else if (SRC_CHANNELS % 2 == 0) is_missing |= c.a < 0.5f * full_scale(SRC_BITS);

        const float scale = full_scale(DST_BITS) / full_scale(SRC_BITS);
        c = (colour){c.r * scale, c.g * scale, c.b * scale, keeps_alpha ? c.a * scale : (real)full_scale(DST_BITS)};
        if ((DST_CHANNELS % 2 == 1 || keeps_alpha) && DST_BITS < 32) {
            // A real pixel that would round to the no-data value moves one level off it.
            const int level = (int)dst_value;
            const whole clashes = (stored_bits(c.r, DST_BITS) == level) & (stored_bits(c.g, DST_BITS) == level) &
                                  (stored_bits(c.b, DST_BITS) == level);
            c.r = clashes ? (real)(level ? level - 1.0f : 1.0f) : c.r;
        }
        const real gap = (real)dst_value;
        c = (colour){is_missing ? gap : c.r, is_missing ? gap : c.g, is_missing ? gap : c.b, is_missing ? (real)0.0f : c.a};
        store_colour(dst, y * width + x, width - x, c, DST_CHANNELS, DST_BITS);
    }
}
