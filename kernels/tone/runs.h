// Reading a run of neighbouring pixels, and the powers that PoCL's own functions make slow on vectors.
#ifndef CLVIEW_RUNS_H
#define CLVIEW_RUNS_H

#include "wide.h"

// The pixels from `index` on, of which only `count` need exist. CHANNELS and BITS give their format.
INLINE colour load_run(global const uchar *picture, int index, int count)
{
    const int bytes = pixel_bytes(CHANNELS, BITS);
    if (count < RUN_WIDTH || bytes > 4)
        return load_colour(picture, index + (LANE_INDICES < count ? LANE_INDICES : (whole)0), CHANNELS, BITS);
    const whole word = bytes == 1   ? CAST(int, LOAD_RUN(picture + index))
                       : bytes == 2 ? CAST(int, LOAD_RUN((global const ushort *)picture + index))
                                    : LOAD_RUN((global const int *)picture + index);
    return colour_of(&word, CHANNELS, BITS);
}

// For `x` from -125 to 127, within 2e-7 of the result.
INLINE real power_of_two(real x)
{
    const whole n = CAST(int, x + 127.5f);
    const real f = x - CAST(float, n - 127);
    const real p = 1.0f + f * (0.69314718f + f * (0.24022651f + f * (0.05550411f + f * (0.00961813f +
                   f * (0.00133336f + f * 0.00015404f)))));
    return p * AS_REAL(n << 23);
}

// For a positive normal `x`. With the mantissa m near 1, log m = 2 atanh((m - 1) / (m + 1)).
INLINE real binary_log(real x)
{
    const whole exponent = (AS_WHOLE(x) - as_int(M_SQRT1_2_F)) >> 23;
    const real m = AS_REAL(AS_WHOLE(x) - exponent * (1 << 23)), t = (m - 1.0f) / (m + 1.0f), t2 = t * t;
    return CAST(float, exponent) + t * (2.88539008f + t2 * (0.96179669f + t2 * (0.57707802f + t2 * 0.41219858f)));
}

#endif
