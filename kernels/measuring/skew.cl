// Finds the slope of a page's lines: summed along the right slope, their upper and lower edges add up.
#include "pixel.h"

// Brightness, as floats. Ink on a transparent page is laid over grey, so that it shows whatever its colour.
kernel void brightness(global const pixel *src, global float *dst, int width, int height)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    const float4 c = to_rgba(src[y * width + x]);
    dst[y * width + x] = luma(c) * c.w + 0.5f * (1.0f - c.w);
}

INLINE float total(float8 v) { return v.s0 + v.s1 + v.s2 + v.s3 + v.s4 + v.s5 + v.s6 + v.s7; }

// `strips` holds the page's vertical strips, each averaged across and stored as a run of `length` rows. They
// are grouped in bands, which are scored apart: the lines of two columns of text need not be in step.
//
// A work-item takes 8 rows of one band at one slope, which is in rows to a strip. The profile is the sum of the
// vertical gradient along the slope. The scores are sums over the rows: of the profile's magnitude, of its square
// where it rises and where it falls, and of the squares of the gradients themselves.
NO_AUTO_VECTORISE
kernel void score_slopes(global const float *strips, int length, int strips_to_band, int margin,
                         global const float *slopes, global float4 *scores, int blocks)
{
    const int block = get_global_id(0), band = get_global_id(1), slope = get_global_id(2);
    if (block >= blocks) return;
    float8 profile = 0.0f, power = 0.0f;
    for (int i = 0; i < strips_to_band; i++) {
        const float shifted = margin + (i - 0.5f * (strips_to_band - 1)) * slopes[slope];
        const int row = (int)shifted;
        global const float *at = strips + (band * strips_to_band + i) * length + 8 * block + row;
        // The derivative of a cubic B-spline. Sharper filters would favour the slope whose shifts are whole rows.
        const float f = shifted - row;
        const float8 a = vload8(0, at - 1), b = vload8(0, at), c = vload8(0, at + 1), d = vload8(0, at + 2);
        float8 gradient =
            0.5f * (1.0f - f) * (1.0f - f) * (b - a) + (0.5f + f - f * f) * (c - b) + 0.5f * f * f * (d - c);
        gradient = gradient * gradient < 1e30f ? gradient : 0.0f;  // NaN and infinity are no edge.
        profile += gradient;
        power += gradient * gradient;
    }
    const float8 rise = profile > 0.0f ? profile : 0.0f, fall = rise - profile;
    scores[(slope * get_global_size(1) + band) * blocks + block] =
        (float4)(total(rise + fall), total(rise * rise), total(fall * fall), total(power));
}
