// Copies one component into another frame, of any layout: turned, flipped and cropped, with no value changed.
//
// Defined by the host: SRC_BYTES, of the source plane's elements (see yuv.h), and DST_BYTES, of a sample.
#include "yuv.h"

// `size` samples are written, of which those past `filled` repeat the last. The first comes from `origin`;
// `steps` move that by a column (xy) and by a row (zw), once in every 2 to the power `halvings`.
kernel void yuv_move(global const uchar *plane, int4 form, global uchar *frame, int4 place, int2 size, int2 filled,
                     int2 origin, int4 steps, int2 halvings)
{
    const component c = component_in(plane, form);

    FOR_EACH_RUN(x, y, size.x, size.y) {
        const int row = (y < filled.y ? y : filled.y - 1) >> halvings.y;
        const int from_x = origin.x + row * steps.z, from_y = origin.y + row * steps.w;
        whole codes;
        if (x + RUN_WIDTH > filled.x || halvings.x) {
            const whole column = within(x + LANE_INDICES, filled.x) >> halvings.x;
            codes = samples_at(c, from_x + column * steps.x, from_y + column * steps.y, SRC_BYTES);
        } else if (steps.x == 1) {
            codes = samples_from(c, from_x + x, from_y, SRC_BYTES);
        } else {
            // A pointer that steps on costs less than taking each address out of a vector.
            const int stride = (steps.x + steps.y * c.pitch) * SRC_BYTES;
            global const uchar *at = plane + (from_y * c.pitch + from_x) * SRC_BYTES + x * stride;
            lanes got;
            FOR_EACH_LANE(i) {
                got.lane[i] = SRC_BYTES == 1 ? *at : SRC_BYTES == 2 ? *(global const ushort *)at : *(global const int *)at;
                at += stride;
            }
            codes = (got.all >> c.shift) & c.mask;
        }
        store_samples(frame, place, x, y, size.x - x, codes, DST_BYTES);
    }
}
