// The middle value of the square around each pixel, channel by channel. Removes specks and keeps edges.
//
// @param size 3..101 odd pixels = 3: The side of the square.
// @reach (size - 1) / 2
// @menu Detail
// @tuned median.run
#include "pixel.h"

// Unsigned integers in the order of the samples, with NaN above all, and back.
#if BITS < 32
static inline uint to_key(sample value) { return value; }
static inline sample from_key(uint key) { return key; }
#else
static inline uint to_key(float value)
{
    return value != value ? ~0u : as_uint(value) ^ (as_int(value) < 0 ? ~0u : 1u << 31);
}
static inline float from_key(uint key) { return as_float(key ^ (key >> 31 ? 1u << 31 : ~0u)); }
#endif

// The median is the largest number with at most half of the square below it. It is found a bit at a time.
kernel void median(global const pixel *src, global pixel *dst, int width, int height, int size)
{
    const int x = get_global_id(0), y = get_global_id(1), radius = size / 2;
    if (x >= width || y >= height) return;
    for (int channel = 0; channel < CHANNELS; channel++) {
        global const sample *samples = (global const sample *)src + channel;
        uint found = 0;
        for (uint bit = 1u << (BITS - 1); bit; bit >>= 1) {
            int below = 0;
            for (int v = y - radius; v <= y + radius; v++)
                for (int u = x - radius; u <= x + radius; u++) {
                    const int index = clamp(v, 0, height - 1) * width + clamp(u, 0, width - 1);
                    below += to_key(samples[index * LANES]) < (found | bit);
                }
            if (below <= size * size / 2) found |= bit;
        }
        ((global sample *)dst)[(y * width + x) * LANES + channel] = from_key(found);
    }
}
