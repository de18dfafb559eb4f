// The negative. Alpha is left alone.
//
// @reach 0
// @menu Tone
#include "pixel.h"

kernel void invert(global const pixel *src, global pixel *dst, int width, int height)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    const float4 c = to_rgba(src[y * width + x]);
    dst[y * width + x] = from_rgba((float4)(1.0f - c.xyz, c.w));
}
