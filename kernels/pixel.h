// One kernel for every kind of picture. clview defines CHANNELS (1 to 4) and BITS (8, 16, or 32 for float).
//
//   sample, pixel          the stored types; a pixel is LANES samples, and RGB has a fourth that means nothing
//   to_rgba, from_rgba     to and from floats with white at 1, grey repeated and straight alpha
//   rgba_at                a neighbour, with the edge pixel repeated
//   weighted, unweighted   colour multiplied by alpha, as any average needs, and back
#ifndef CLVIEW_PIXEL_H
#define CLVIEW_PIXEL_H

#include "colour.h"
#include "macros.h"

#define HAS_ALPHA (CHANNELS == 2 || CHANNELS == 4)

#if BITS == 8
#define SAMPLE uchar
#define FULL_SCALE 255.0f
#elif BITS == 16
#define SAMPLE ushort
#define FULL_SCALE 65535.0f
#else
#define SAMPLE float
#define FULL_SCALE 1.0f
#endif

#if CHANNELS == 1
#define LANES 1
#define PIXEL SAMPLE
#elif CHANNELS == 2
#define LANES 2
#define PIXEL JOIN(SAMPLE, 2)
#else
#define LANES 4
#define PIXEL JOIN(SAMPLE, 4)
#endif

typedef SAMPLE sample;
typedef PIXEL pixel;

static inline float4 to_rgba(pixel p)
{
#if CHANNELS == 1
    float4 c = (float4)((float3)((float)p), FULL_SCALE);
#elif CHANNELS == 2
    float4 c = (float4)((float3)((float)p.x), (float)p.y);
#else
    float4 c = (float4)((float)p.x, (float)p.y, (float)p.z, CHANNELS == 4 ? (float)p.w : FULL_SCALE);
#endif
    return c * (1.0f / FULL_SCALE);
}

// Integers are rounded and clipped, floats never. A grey picture takes the luma.
static inline pixel from_rgba(float4 c)
{
#if CHANNELS <= 2
    c.x = luma(c);
#endif
#if BITS < 32
    c *= FULL_SCALE;
    c = QUANTISED(c, FULL_SCALE);
#endif
#if CHANNELS == 1
    return (sample)c.x;
#elif CHANNELS == 2
    return (pixel)((sample)c.x, (sample)c.w);
#else
    return (pixel)((sample)c.x, (sample)c.y, (sample)c.z, (sample)c.w);
#endif
}

static inline float4 rgba_at(global const pixel *picture, int width, int height, int x, int y)
{
    x = x < 0 ? 0 : x < width ? x : width - 1;
    y = y < 0 ? 0 : y < height ? y : height - 1;
    return to_rgba(picture[y * width + x]);
}

static inline float4 weighted(float4 c)
{
    return HAS_ALPHA ? (float4)(c.xyz * c.w, c.w) : c;
}

// Where nothing is visible, the colour is black.
static inline float4 unweighted(float4 c)
{
    return HAS_ALPHA ? (float4)(c.w == 0.0f ? (float3)(0.0f) : c.xyz / c.w, c.w) : c;
}

#endif
