// The lowest value in the square around each pixel, channel by channel. Dark areas grow.
//
// @param size 3..101 odd pixels = 3: The side of the square.
// @reach (size - 1) / 2
// @menu Shape
// @tuned morphology.erode
#include "pixel.h"

kernel void erode(global const pixel *src, global pixel *dst, int width, int height, int size)
{
    const int x = get_global_id(0), y = get_global_id(1), radius = size / 2;
    if (x >= width || y >= height) return;
    pixel lowest = src[y * width + x];
    for (int v = max(y - radius, 0); v <= min(y + radius, height - 1); v++)
        for (int u = max(x - radius, 0); u <= min(x + radius, width - 1); u++) {
            const pixel value = src[v * width + u];
            // NaN, which differs from itself, counts as the highest value.
            lowest = value < lowest || lowest != lowest ? value : lowest;
        }
    dst[y * width + x] = lowest;
}
