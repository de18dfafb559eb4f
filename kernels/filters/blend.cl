// Combines the picture with a second one. Alpha is treated like any channel, except that a difference keeps
// the larger alpha, so that it can be seen.
//
// @param with: The second picture.
// @param mode add|difference|multiply|mix = mix: How the two are combined.
// @param amount 0..1 = 0.5: The second picture's share of a mix. The other modes take all of it.
// @reach 0
// @menu Combine
#include "pixel.h"

enum { ADD, DIFFERENCE, MULTIPLY, MIX };

kernel void blend(global const pixel *src, global pixel *dst, int width, int height, global const pixel *with,
                  int mode, float amount)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    const float4 a = to_rgba(src[y * width + x]), b = to_rgba(with[y * width + x]);
    float4 c;
    if (mode == ADD) c = a + b;
    else if (mode == DIFFERENCE) c = (float4)(fabs(a - b).xyz, a.w > b.w ? a.w : b.w);
    else if (mode == MULTIPLY) c = a * b;
    else c = amount == 0.0f ? a : amount == 1.0f ? b : a == b ? a : (1.0f - amount) * a + amount * b;
    dst[y * width + x] = from_rgba(c);
}
