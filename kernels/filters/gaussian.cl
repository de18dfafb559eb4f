// A Gaussian blur, cut off at four sigmas. Colour is weighted by alpha.
//
// From a sigma of 7, the tuned version may work on a coarse grid, which reads a little further.
//
// @param sigma 0.3..100 log pixels = 2: The standard deviation, in pixels.
// @reach ceil(4 * sigma) + 16 * min(floor(sigma / 7), 1)
// @menu Blur
// @tuned blur.gaussian
#include "blur/average.h"

kernel void gaussian(global const pixel *src, global pixel *dst, int width, int height, float sigma)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    const int radius = (int)(4.0f * sigma + 0.5f);
    dst[y * width + x] = from_rgba(mean_at(src, width, height, x, y, radius, 0.5f / (sigma * sigma)));
}
