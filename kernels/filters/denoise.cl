// Removes noise and keeps detail, by non-local means: each pixel becomes a mean of those nearby, which count for
// more the more alike the patches round them are. Colour is weighted by alpha, and alpha is left alone.
//
// The parameters are those of OpenCV's fastNlMeansDenoising: h, templateWindowSize and searchWindowSize.
//
// @param strength 0..50 soft = 8: About the noise's standard deviation, in 255ths of white.
// @param patch 3..9 odd = 7: The side of the patches that are compared.
// @param search 3..35 odd pixels = 21: The side of the square that is searched. Time grows with its area.
// @reach (patch + search) / 2 - 1
// @menu Detail
// @tuned denoise.run
#include "pixel.h"

kernel void denoise(global const pixel *src, global pixel *dst, int width, int height, float strength, int patch,
                    int search)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
#define AT(i, j) weighted(rgba_at(src, width, height, x + (i), y + (j)))
    const float h = strength / 255.0f;
    float4 sum = 0.0f;
    for (int v = -search / 2; v <= search / 2; v++)
        for (int u = -search / 2; u <= search / 2; u++) {
            float unlike = 0.0f;
            for (int j = -patch / 2; j <= patch / 2; j++)
                for (int i = -patch / 2; i <= patch / 2; i++) {
                    const float4 difference = AT(u + i, v + j) - AT(i, j);
                    unlike += dot(difference.xyz, difference.xyz);
                }
            // Hundreds of tiny weights would blur a rare detail, so they fall steeply to 0 at about 0.001.
            const float likeness = exp(-unlike / (3 * patch * patch * h * h));
            const float weight = fmin(likeness, 32.0f * likeness - 0.0315f);
            if (weight > 0.0f) sum += weight * AT(u, v);
        }
    const float4 own = to_rgba(src[y * width + x]);
    dst[y * width + x] = from_rgba(own.w != 0.0f && sum.w > 0.0f ? (float4)(sum.xyz / sum.w, own.w) : own);
}
