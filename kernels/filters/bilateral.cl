// Smooths but keeps edges: a Gaussian blur, channel by channel, in which a neighbour counts for less the
// more its value differs. Colour is weighted by alpha, and alpha is left alone.
//
// The window ends at three sigmas. The tuned version's grid reads a little further.
//
// @param sigma 0.3..100 log pixels = 3: The standard deviation of distance, in pixels.
// @param range 0..1 = 0.1: The standard deviation of value: edges well above it are kept. White is 1.
// @reach ceil(4 * sigma)
// @menu Detail
// @tuned bilateral.run
#include "pixel.h"

kernel void bilateral(global const pixel *src, global pixel *dst, int width, int height, float sigma,
                      float range)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    const int radius = (int)(3.0f * sigma + 0.5f);
    const float4 own = to_rgba(src[y * width + x]);
    float3 sum = 0.0f, total = 0.0f;
    for (int j = -radius; j <= radius; j++)
        for (int i = -radius; i <= radius; i++) {
            const float4 c = rgba_at(src, width, height, x + i, y + j);
            const float3 difference = c.xyz - own.xyz, apart = difference / range;
            const float3 weight = c.w * exp(-0.5f * ((i * i + j * j) / (sigma * sigma) + apart * apart));
            // A weight that is not a number counts for nothing.
            sum += weight > 0.0f ? weight * difference : 0.0f;
            total += weight > 0.0f ? weight : 0.0f;
        }
    const float3 smooth = total > 0.0f ? own.xyz + sum / total : own.xyz;
    dst[y * width + x] = from_rgba(own.w == 0.0f ? own : (float4)(smooth, own.w));
}
