// The mean of a square. Colour is weighted by alpha.
//
// @param size 3..101 odd pixels = 5: The square's side, in pixels.
// @reach (size - 1) / 2
// @menu Blur
// @tuned blur.box
#include "blur/average.h"

kernel void box(global const pixel *src, global pixel *dst, int width, int height, int size)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    dst[y * width + x] = from_rgba(mean_at(src, width, height, x, y, size / 2, 0.0f));
}
