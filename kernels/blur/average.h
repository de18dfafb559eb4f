// What is done with a finished average. Macros, so that they serve scalars and vectors alike.
#ifndef CLVIEW_AVERAGE_H
#define CLVIEW_AVERAGE_H

#include "pixel.h"

// A float mean of `taps` a side that is within its own rounding error of the pixel's value is that value.
// So flat stays exactly flat, and opaque exactly opaque. Integers get there by being rounded.
#if BITS == 32
#define SETTLED(mean, own, taps) \
    (fabs((mean) - (own)) < fabs(own) * (((taps) < 120 ? (taps) + 8 : 128) * 0x1p-24f) ? (own) : (mean))
#else
#define SETTLED(mean, own, taps) (mean)
#endif

// The unsharp mask. Detail below `threshold` is left as it is.
#define SHARPENED(own, mean, amount, threshold) \
    (fabs((own) - (mean)) < (threshold) ? (own) : (own) + (amount) * ((own) - (mean)))

// The mean of a square whose weights fall as exp(-falloff × distance²), with colour weighted by alpha.
static inline float4 mean_at(global const pixel *picture, int width, int height, int x, int y, int radius,
                             float falloff)
{
    float4 sum = 0.0f;
    float total = 0.0f;
    for (int j = -radius; j <= radius; j++) {
        float4 row = 0.0f;
        for (int i = -radius; i <= radius; i++)
            row += exp(-falloff * (i * i)) * weighted(rgba_at(picture, width, height, x + i, y + j));
        const float weight = exp(-falloff * (j * j));
        sum += weight * row;
        total += weight;
    }
    const float4 mean = unweighted(sum / (total * total));
    return SETTLED(mean, to_rgba(picture[y * width + x]), 2 * radius + 1);
}

#endif
