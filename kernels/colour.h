// Luma and the sRGB curve.
#ifndef CLVIEW_COLOUR_H
#define CLVIEW_COLOUR_H

// Rec. 709 luma. A grey pixel keeps its value exactly, even an infinite value.
#define LUMA(r, g, b) ((r) == (g) && (g) == (b) ? (g) : 0.2126f * (r) + 0.7152f * (g) + 0.0722f * (b))
static inline float luma(float4 c) { return LUMA(c.x, c.y, c.z); }

// Macros, so that they serve scalars and vectors alike.
#define SRGB_TO_LINEAR(v) ((v) <= 0.04045f ? (v) / 12.92f : exp2(2.4f * log2(((v) + 0.055f) / 1.055f)))
#define LINEAR_TO_SRGB(v) ((v) <= 0.0031308f ? (v) * 12.92f : 1.055f * exp2(log2(v) / 2.4f) - 0.055f)

// The nearest whole level, still as a float, with NaN taken for 0. A cast to an integer then stores the level.
#define QUANTISED(v, full) ((v) > 0.0f ? ((v) < (full) ? (v) + 0.5f : (full)) : 0.0f)

#endif
