// Finds edges: the length of each channel's gradient, by the 3×3 Sobel operator. Alpha is left alone.
//
// @param scale 0.01..100 log = 1: Multiplies the result. At 0.25, a step from black to white gives white.
// @reach 1
// @menu Detail
// @tuned stencils.sobel
#include "pixel.h"

kernel void sobel(global const pixel *src, global pixel *dst, int width, int height, float scale)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
#define AT(i, j) rgba_at(src, width, height, x + (i), y + (j))
    const float4 falling = AT(1, 1) - AT(-1, -1), rising = AT(1, -1) - AT(-1, 1);
    const float4 across = falling + rising + 2.0f * (AT(1, 0) - AT(-1, 0));
    const float4 down = falling - rising + 2.0f * (AT(0, 1) - AT(0, -1));
    // Only floats can be so large or small that their squares are lost.
    const float4 slope = BITS == 32 ? hypot(across, down) : sqrt(across * across + down * down);
    dst[y * width + x] = from_rgba((float4)(scale * slope.xyz, AT(0, 0).w));
}
