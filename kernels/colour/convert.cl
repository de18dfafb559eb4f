// From any pixel format and colour space to any other.
//
// Defined by the host:
//   SRC_CHANNELS, SRC_BITS, DST_CHANNELS, DST_BITS
//   TRANSFORM    the colours go through the colour transform in `tables`
#include "colour_transform.h"

INLINE colour scaled(colour c, float by) { return (colour){c.r * by, c.g * by, c.b * by, c.a * by}; }

// `region` is the size of src, then the index of its first pixel in dst, and dst's pitch.
NO_AUTO_VECTORISE
kernel void convert(global const uchar *src, global const uchar *tables, global uchar *dst, int4 region)
{
    const int width = region.x, height = region.y;
    FOR_EACH_RUN(x, y, width, height) {
        const whole columns = x + LANE_INDICES;
        colour c = load_colour(src, y * width + (columns < width ? columns : width - 1), SRC_CHANNELS, SRC_BITS);
        c = scaled(c, 1.0f / full_scale(SRC_BITS));
        if (TRANSFORM) c = transformed(c, tables, 1.0f);
        if (DST_CHANNELS <= 2) c.r = LUMA(c.r, c.g, c.b);
        store_colour(dst, region.z + y * region.w + x, width - x, scaled(c, full_scale(DST_BITS)), DST_CHANNELS, DST_BITS);
    }
}
