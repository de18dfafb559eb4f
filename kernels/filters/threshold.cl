// White where Rec. 709 luma reaches a level, and black elsewhere. Alpha is left alone.
// A level up to 1 is a share of full scale, and a larger one is in the samples' own units, such as 300.
// Floats have their own units throughout.
//
// @param level 0..1 soft = 0.5: The darkest value that becomes white.
// @reach 0
// @menu Tone
// @tuned tables.threshold
#include "pixel.h"

kernel void threshold(global const pixel *src, global pixel *dst, int width, int height, float level)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    const float4 c = to_rgba(src[y * width + x]);
    if (level > 1.0f) level /= FULL_SCALE;
    // Scaling an integer rounds it, which must not take a value at the level below it.
    const float slack = BITS < 32 ? 2e-7f : 0.0f;
    dst[y * width + x] = from_rgba((float4)((float3)(luma(c) >= level - slack ? 1.0f : 0.0f), c.w));
}
