// One component as a grey picture. Each sample fills its block, so that what is seen is what is stored.
//
// Defined by the host: BYTES, of the plane's elements (see yuv.h), and BITS, of the result.
#include "yuv.h"

// Fills `dst` with the rectangle `region`. A block's sides are 2 to the power `halvings`.
NO_AUTO_VECTORISE
kernel void yuv_to_grey(global const uchar *plane, int4 form, global uchar *dst, int4 region, int2 halvings,
                        float gain, float offset)
{
    const component c = component_in(plane, form);

    FOR_EACH_RUN_BY_ROWS(column, row, region.z, region.w) {
        const int x = region.x + column, y = (region.y + row) >> halvings.y, count = region.z - column;
        const whole xs = within(x + LANE_INDICES, x + count) >> halvings.x;
        const whole codes = count >= RUN_WIDTH && halvings.x == 0 ? samples_from(c, x, y, BYTES)
                                                                  : samples_at(c, xs, (whole)y, BYTES);
        const real grey = CAST(float, codes) * gain + offset;
        store_colour(dst, row * region.z + column, count, (colour){grey, grey, grey, grey}, 1, BITS);
    }
}
