// What the separable blurs share: the weights, the inner loop and the last step.
//
// Every sum takes its terms in an order that does not depend on the pixel's place, so tiles leave no seam,
// and takes none from outside its window, so a NaN goes no further. The host defines BLOCK.
#ifndef CLVIEW_SEPARABLE_H
#define CLVIEW_SEPARABLE_H

#include "average.h"
#include "samples.h"

#define MAX_RADIUS 400
#define MAX_TAPS (2 * MAX_RADIUS + 1)

// A `bell` is the weight at the centre and its falloff. A box's falloff is 0.
#define WEIGHT(bell, distance) ((bell).x * exp(-(bell).y * ((distance) * (distance))))

// sums[n] += WEIGHT_AT(k) × INPUT_AT(n + k), for n below BLOCK and k below `taps`.
// The inputs slide through registers, so each is fetched once and used BLOCK times.
#define CONVOLVE_BLOCK(sums, taps, WEIGHT_AT, INPUT_AT)                                \
    do {                                                                               \
        samples window[BLOCK];                                                         \
        UNROLLED for (int n = 1; n < BLOCK; n++) window[n] = INPUT_AT(n - 1);          \
        UNROLLED_BY(BLOCK) for (int k = 0; k < (taps); k++) {                          \
            UNROLLED for (int n = 1; n < BLOCK; n++) window[n - 1] = window[n];        \
            window[BLOCK - 1] = INPUT_AT(k + BLOCK - 1);                               \
            const float weight = WEIGHT_AT(k);                                         \
            UNROLLED for (int n = 0; n < BLOCK; n++) sums[n] += weight * window[n];    \
        }                                                                              \
    } while (0)
#define PRAGMA(text) _Pragma(#text)
#define UNROLLED_BY(count) PRAGMA(unroll count)

#define ZEROED(sums, count) \
    samples sums[count];    \
    UNROLLED for (int n = 0; n < count; n++) sums[n] = 0.0f

// From a weighted sum to the result at `x` of the source's `row`. `sharpen` is an unsharp mask's amount
// and threshold; with an amount of 0, the result is the blur itself.
INLINE samples finished(samples sum, global const pixel *row, int x, int width, int taps, float2 sharpen)
{
    samples mean = over_alpha(sum);
    if (BITS < 32 && sharpen.x == 0.0f) return mean;
    const samples own = load_near(row, x, width);
    mean = SETTLED(mean, own, taps);
    if (sharpen.x == 0.0f) return mean;
    const samples sharp = clipped(SHARPENED(own, mean, sharpen.x, sharpen.y * FULL_SCALE));
    return IS_ALPHA || alpha_of(own) == 0.0f ? own : sharp;
}

// What the coarse grid writes in every lane of a pixel that it leaves to the exact blur.
#define UNDECIDED 1.0f

#endif
