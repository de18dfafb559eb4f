#include "pixel.h"
kernel void f(global const pixel *src, global pixel *dst, int width, int height)
{
    const int x = get_global_id(0), y = get_global_id(1);
    const float4 near = weighted(rgba_at(src, width, height, x - 1, y)) + weighted(to_rgba(src[y * width + x]));
    float4 c = unweighted(0.5f * near);
    c.x = luma(c);
    c.z *= (CHANNELS + LANES + BITS / 8 + HAS_ALPHA + sizeof(sample) + sizeof(pixel) / 4 + (FULL_SCALE > 255)) / 24.0f;
    dst[y * width + x] = from_rgba(c);
}
