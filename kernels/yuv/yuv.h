// One of Y, U and V, wherever a layout keeps it. `bytes` is always a constant.
#ifndef CLVIEW_YUV_H
#define CLVIEW_YUV_H

#include "wide.h"

// These kernels stream, and a CPU prefetches whole rows far better than blocks. See launch_rows.
#if RUN_WIDTH == 1
#define FOR_EACH_RUN_BY_ROWS FOR_EACH_RUN
#else
#define FOR_EACH_RUN_BY_ROWS(x, y, width, height)                                   \
    for (int y = get_global_id(0) * 8, y_end = y + 8; y < y_end && y < height; y++) \
        for (int x = 0; x < width; x += RUN_WIDTH)
#endif

// A plane is read as rows of elements of 1, 2 or 4 bytes, each of which holds one sample of the component:
// NV12's V is the upper half of a 2-byte element, and YUY2's U the second quarter of a 4-byte one.
typedef struct { global const uchar *plane; int pitch, shift, mask; } component;

INLINE component component_in(global const uchar *plane, int4 form)
{
    return (component){plane, form.x, form.y, form.z};
}

INLINE whole samples_at(component c, whole x, whole y, int bytes)
{
    return (gather(c.plane, y * c.pitch + x, bytes) >> c.shift) & c.mask;
}

// The run that starts at `x`, which must lie within the row.
INLINE whole samples_from(component c, int x, int y, int bytes)
{
    const int index = y * c.pitch + x;
    const whole elements = bytes == 1   ? CAST(int, LOAD_RUN(c.plane + index))
                           : bytes == 2 ? CAST(int, LOAD_RUN((global const ushort *)c.plane + index))
                                        : LOAD_RUN((global const int *)c.plane + index);
    return (elements >> c.shift) & c.mask;
}

INLINE whole within(whole i, int length) { return CLAMPED(i, (whole)0, (whole)(length - 1)); }

// Writes `count` samples of `bytes` each. `place` is (first sample, step, pitch, bits to shift up by).
INLINE void store_samples(global uchar *frame, int4 place, int x, int y, int count, whole codes, int bytes)
{
    const int index = place.x + x * place.y + y * place.z;
    const lanes stored = {codes << place.w};
    global ushort *shorts = (global ushort *)frame;
    if (count >= RUN_WIDTH && place.y == 1) {
        if (bytes == 1) STORE_RUN(CAST(uchar, stored.all), frame + index);
        if (bytes == 2) STORE_RUN(CAST(ushort, stored.all), shorts + index);
    } else {
        FOR_EACH_LANE(i) {
            if (i < count && bytes == 1) frame[index + i * place.y] = stored.lane[i];
            if (i < count && bytes == 2) shorts[index + i * place.y] = stored.lane[i];
        }
    }
}

#endif
