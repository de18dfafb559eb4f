// Makes one picture from several planes of a stack. The host launches a kernel for each plane in turn.
//
// Defined by the host:
//   CHANNELS, BITS    the format of a plane
#include "pixel.h"

// A projection treats every sample alike, so its kernels see a picture as rows of `width` samples.
#define SAMPLE_INDEX_OR_RETURN(i)                                      \
    if (get_global_id(0) >= width || get_global_id(1) >= height) return; \
    const int i = get_global_id(1) * width + get_global_id(0)

kernel void keep_maximum(global const sample *plane, global sample *maximum, int is_first, int width, int height)
{
    SAMPLE_INDEX_OR_RETURN(i);
#if BITS == 32
    maximum[i] = is_first ? plane[i] : fmax(maximum[i], plane[i]);  // fmax passes over NaN.
#else
    maximum[i] = is_first ? plane[i] : max(maximum[i], plane[i]);
#endif
}

// Integers add up exactly. A float sum keeps its rounding error in y, so long axes lose no precision.
#if BITS == 32
typedef float2 total;
#else
typedef ulong total;
#endif

kernel void add_to_sum(global const sample *plane, global total *sums, global uint *counts, int is_first,
                       int width, int height)
{
    SAMPLE_INDEX_OR_RETURN(i);
    total sum = is_first ? (total)(0) : sums[i];
    uint count = is_first ? 0 : counts[i];
    const sample value = plane[i];
#if BITS == 32
    if (!isnan(value)) {
        const float rounded = sum.x + value, added = rounded - sum.x;
        if (isfinite(rounded)) sum.y += (sum.x - (rounded - added)) + (value - added);
        sum.x = rounded;
        count++;
    }
#else
    sum += value;
    count++;
#endif
    sums[i] = sum;
    counts[i] = count;
}

// The mean of grey is float, in the planes' own units. The mean of colour is rounded to the planes' type.
#if CHANNELS == 1
typedef float mean;
#else
typedef sample mean;
#endif

kernel void divide_sum(global const total *sums, global const uint *counts, global mean *means, int width, int height)
{
    SAMPLE_INDEX_OR_RETURN(i);
#if BITS == 32
    means[i] = counts[i] ? (sums[i].x + sums[i].y) / (float)counts[i] : NAN;
#elif CHANNELS == 1
    means[i] = (float)(sums[i] / counts[i]) + (float)(sums[i] % counts[i]) / (float)counts[i];
#else
    means[i] = (sample)((sums[i] + counts[i] / 2) / counts[i]);
#endif
}

// Adds a grey plane to `rgb`: nothing at the stored value `low`, and all of `colour` at `high`. NaN adds nothing.
kernel void add_channel(global const sample *plane, global float4 *rgb, int is_first, float4 colour, float low,
                        float high, int width, int height)
{
    SAMPLE_INDEX_OR_RETURN(i);
    const float strength = fmin(fmax(((float)plane[i] - low) / (high - low), 0.0f), 1.0f);
    rgb[i] = fmin((is_first ? (float4)(0.0f) : rgb[i]) + strength * colour, 1.0f);
}
