// A photograph's basic corrections, made together in linear light, with no rounding between them. A control
// at 0 changes nothing. Alpha is left alone.
//
// White balance and exposure scale each channel. The tone controls then scale all three alike, by their
// luminance, which keeps hue. Saturation comes last.
//
// @param exposure -5..5 = 0: In stops: 1 doubles the light.
// @param contrast -1..1 = 0: About 18% grey: 1 doubles each tone's distance from it in stops, and -1 halves it.
// @param highlights -1..1 = 0: Darkens or brightens the light tones, by up to 1.5 stops.
// @param shadows -1..1 = 0: Darkens or brightens the dark tones, by up to 2 stops.
// @param saturation -1..1 = 0: -1 is grey, and 1 doubles each colour's distance from grey.
// @param temperature -2..2 = 0: Above 0 is warmer: red gains this many stops, and blue loses them.
// @param tint -1..1 = 0: Above 0 is more magenta: green loses this many stops.
// @reach 0
// @menu Tone
// @tuned tone.adjust
#include "pixel.h"

kernel void adjust(global const pixel *src, global pixel *dst, int width, int height, int is_linear,
                   float exposure, float contrast, float highlights, float shadows, float saturation,
                   float temperature, float tint)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    const float4 own = to_rgba(src[y * width + x]);
    float4 c = is_linear ? own : SRGB_TO_LINEAR(own);

    // The balance is divided by its own luminance, so that grey keeps its brightness.
    const float4 balance = exp2((float4)(temperature, -tint, -temperature, 0.0f));
    c *= balance * (exp2(exposure) / luma(balance));

    if (contrast != 0.0f || highlights != 0.0f || shadows != 0.0f) {
        const float light = clamp(luma(fabs(c)), 1e-6f, 1e18f), stops = log2(light / 0.18f);
        const float in_shadow = 1.0f / (1.0f + light * light / (0.06f * 0.06f));
        const float in_highlight = light * light / (light * light + 0.5f * 0.5f);
        const float lifted = stops + 2.0f * shadows * in_shadow + 1.5f * highlights * in_highlight;
        c *= exp2(lifted * exp2(contrast) - stops);
    }
    c += saturation * (c - luma(c));

    const float4 result = (float4)((is_linear ? c : LINEAR_TO_SRGB(c)).xyz, own.w);
    dst[y * width + x] = from_rgba(BITS < 32 || all(isfinite(own.xyz)) ? result : own);
}
