// Sharpens, by adding each channel's difference from a Gaussian blur. Alpha is left alone.
//
// @param amount 0..10 = 1: How much of the difference is added.
// @param sigma 0.3..100 log pixels = 2: The blur's standard deviation, in pixels.
// @param threshold 0..1 = 0: Smaller differences are left alone, which spares noise. White is 1.
// @reach ceil(4 * sigma)
// @menu Detail
// @tuned blur.unsharp
#include "blur/average.h"

kernel void unsharp(global const pixel *src, global pixel *dst, int width, int height, float amount,
                    float sigma, float threshold)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    const int radius = (int)(4.0f * sigma + 0.5f);
    const float4 own = to_rgba(src[y * width + x]);
    const float4 mean = mean_at(src, width, height, x, y, radius, 0.5f / (sigma * sigma));
    const float3 sharp = SHARPENED(own.xyz, mean.xyz, amount, threshold);
    dst[y * width + x] = from_rgba(own.w == 0.0f || amount == 0.0f ? own : (float4)(sharp, own.w));
}
