// Mixes the channels: the pixel (r, g, b, a) is a row vector, multiplied by a 4×4 matrix. A picture with no
// alpha has a = 1, and a grey one takes the result's luma.
//
// @param m = 1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1: The matrix, row by row. The first row is what red becomes.
// @reach 0
// @menu Colour
#include "pixel.h"

// A channel that is not used must not show, even if it is infinite.
static inline float4 share(float channel, float4 row)
{
    return BITS == 32 ? (row == 0.0f ? 0.0f : channel * row) : channel * row;
}

kernel void matrix(global const pixel *src, global pixel *dst, int width, int height, float16 m)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    const float4 c = to_rgba(src[y * width + x]);
    dst[y * width + x] =
        from_rgba(share(c.x, m.s0123) + share(c.y, m.s4567) + share(c.z, m.s89ab) + share(c.w, m.scdef));
}
