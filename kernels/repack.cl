// RGB has three samples to a pixel on the host, and four on the device. A work-item moves EACH pixels.
#include "pixel.h"

typedef JOIN(SAMPLE, 16) sample16;

NO_AUTO_VECTORISE
kernel void pad(global const sample *packed, global pixel *padded, int count)
{
    int i = get_global_id(0) * EACH;
    const int end = i + EACH < count ? i + EACH : count;
    // Four pixels at a time, while reading a little past them is safe.
    for (; i + 4 <= end && i + 6 <= count; i += 4)
        *(global sample16 *)(padded + i) = LOAD_VECTOR(16, packed + 3 * i).s0122345567889abb;
    for (; i < end; i++) padded[i] = (pixel)(vload3(i, packed), (sample)FULL_SCALE);
}

NO_AUTO_VECTORISE
kernel void unpad(global const pixel *padded, global sample *packed, int count)
{
    int i = get_global_id(0) * EACH;
    const int end = i + EACH < count ? i + EACH : count;
    // Each store runs on into the next two pixels, which this work-item writes afterwards.
    for (; i + 6 <= end; i += 4)
        STORE_VECTOR(16, (*(global const sample16 *)(padded + i)).s01245689acdeffff, packed + 3 * i);
    for (; i < end; i++) vstore3(padded[i].xyz, i, packed);
}
