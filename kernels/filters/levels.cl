// Stretches the values between two points to the full scale, then bends the midtones. Alpha is left alone.
// A value up to 1 is a share of full scale, and a larger one is in the samples' own units, such as 4095.
// Floats have their own units throughout.
//
// @param black 0..1 soft = 0: The value that becomes black.
// @param white 0..1 soft = 1: The value that becomes white.
// @param gamma 0.1..10 log = 1: Above 1 brightens the midtones, and below 1 darkens them.
// @reach 0
// @menu Tone
// @tuned tables.levels
#include "pixel.h"

kernel void levels(global const pixel *src, global pixel *dst, int width, int height, float black,
                   float white, float gamma)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    const float4 c = to_rgba(src[y * width + x]);
    // Beside a white point in the samples' own units, a black point of 1 is in those units too.
    if (black > 1.0f || (black == 1.0f && white > 1.0f)) black /= FULL_SCALE;
    if (white > 1.0f) white /= FULL_SCALE;
    float4 above = c - black;
    // Scaling an integer rounds it, and a steep curve would lift that error at the black point into view.
    if (BITS < 32) above = fabs(above) < 2e-7f ? 0.0f : above;
    float4 t = white == black ? step(0.0f, above) : above / (white - black);
    // Floats below black follow the curve's mirror image.
    if (gamma != 1.0f) t = copysign(exp2(log2(fabs(t)) / gamma), t);
    dst[y * width + x] = from_rgba((float4)(t.xyz, c.w));
}
