// Keeps the first field of one plane, and rebuilds the rows of the second at the first's moment.
//
// Those rows were taken half a frame earlier, in the frame before, and half a frame later, in this frame.
// Where nothing moves, the mean of the two is exact. Elsewhere the rows are interpolated from the kept field,
// and may stray from that mean by as much as the picture has changed. Only rows are mixed, so the plane's
// components may be interleaved in any way.
//
// Defined by the host: BYTES, of a sample.
#include "yuv.h"

INLINE real larger(real a, real b) { return a > b ? a : b; }
INLINE real smaller(real a, real b) { return a < b ? a : b; }

// A run of row `y`. Past the top or the bottom, the nearest row of the same field stands in.
INLINE real field_row(component c, int x, int y, int2 size)
{
    y = y < 0 ? y & 1 : y >= size.y ? size.y - 1 - ((size.y - 1 - y) & 1) : y;
    return CAST(float, x + RUN_WIDTH <= size.x ? samples_from(c, x, y, BYTES)
                                               : samples_at(c, within(x + LANE_INDICES, size.x), (whole)y, BYTES));
}

// `size` is in samples, with at least two rows. Rows with the parity `kept` are copied.
NO_AUTO_VECTORISE
kernel void yuv_deinterlace(global const uchar *plane, global const uchar *previous_plane, int4 form,
                            global uchar *dst, int2 size, int kept, int has_previous, float top)
{
    const component now = component_in(plane, form), before = component_in(previous_plane, form);

    FOR_EACH_RUN_BY_ROWS(x, y, size.x, size.y) {
#define NOW(dy) field_row(now, x, y + (dy), size)
#define BEFORE(dy) field_row(before, x, y + (dy), size)
        real value = NOW(0);
        if ((y & 1) != kept) {
            const real later = value, above = NOW(-1), below = NOW(1);
            value = (9.0f * (above + below) - NOW(-3) - NOW(3)) * 0.0625f;
            if (has_previous) {
                const real earlier = BEFORE(0), mean = 0.5f * (earlier + later);
                const real change = 0.5f * larger(magnitude(earlier - later),
                                                  magnitude(BEFORE(-1) - above) + magnitude(BEFORE(1) - below));
                // Teeth of a comb: the mean, and a next row of its field, lie to one side of the kept rows.
                const real up = 0.5f * (BEFORE(-2) + NOW(-2)) - above, down = 0.5f * (BEFORE(2) + NOW(2)) - below;
                const real over = smaller(mean - larger(above, below), larger(up, down));
                const real under = smaller(smaller(above, below) - mean, -smaller(up, down));
                const real room = change > 0.0f ? larger(change, larger(over, under)) : (real)0.0f;
                value = CLAMPED(value, mean - room, mean + room);
            }
        }
        const whole codes = CAST(int, CLAMPED(value, (real)0.0f, (real)top) + 0.5f);
        store_samples(dst, (int4)(0, 1, form.x, form.y), x, y, size.x - x, codes, BYTES);
    }
}
