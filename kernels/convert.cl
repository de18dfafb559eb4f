// From any pixel format to any other.
//
// Defined by the host:
//   SRC_CHANNELS, SRC_BITS, DST_CHANNELS, DST_BITS
//   TO_LINEAR, TO_SRGB    colour is taken off the sRGB curve, or put on it
#include "wide.h"

INLINE colour scaled(colour c, float by) { return (colour){c.r * by, c.g * by, c.b * by, c.a * by}; }

NO_AUTO_VECTORISE
kernel void convert(global const uchar *src, global uchar *dst, int width, int height)
{
    FOR_EACH_RUN(x, y, width, height) {
        const whole columns = x + LANE_INDICES;
        colour c = load_colour(src, y * width + (columns < width ? columns : width - 1), SRC_CHANNELS, SRC_BITS);
        c = scaled(c, 1.0f / full_scale(SRC_BITS));
        if (TO_LINEAR) c = (colour){SRGB_TO_LINEAR(c.r), SRGB_TO_LINEAR(c.g), SRGB_TO_LINEAR(c.b), c.a};
        if (TO_SRGB) c = (colour){LINEAR_TO_SRGB(c.r), LINEAR_TO_SRGB(c.g), LINEAR_TO_SRGB(c.b), c.a};
        if (DST_CHANNELS <= 2) c.r = LUMA(c.r, c.g, c.b);
        store_colour(dst, y * width + x, width - x, scaled(c, full_scale(DST_BITS)), DST_CHANNELS, DST_BITS);
    }
}
