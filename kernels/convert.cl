// From any pixel format to any other. The formats are arguments, so that one build serves all 144 pairs.
#include "colour.h"

#define TO_LINEAR 1
#define TO_SRGB 2

static inline float load_sample(global const uchar *samples, int bytes, int i)
{
    if (bytes == 1) return samples[i] * (1.0f / 255.0f);
    if (bytes == 2) return ((global const ushort *)samples)[i] * (1.0f / 65535.0f);
    return ((global const float *)samples)[i];
}

static inline void store_sample(global uchar *samples, int bytes, int i, float value)
{
    if (bytes == 1) samples[i] = (uchar)QUANTISED(value * 255.0f, 255.0f);
    else if (bytes == 2) ((global ushort *)samples)[i] = (ushort)QUANTISED(value * 65535.0f, 65535.0f);
    else ((global float *)samples)[i] = value;
}

// `formats` holds the source's channels and bytes per sample, then the destination's.
kernel void convert(global const uchar *src, global uchar *dst, int width, int height, int4 formats, int curve)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;

    const int channels = formats.x, bytes = formats.y;
    const int from = (y * width + x) * (channels == 3 ? 4 : channels);
    float4 c = (float4)((float3)(load_sample(src, bytes, from)), 1.0f);
    if (channels >= 3) c.yz = (float2)(load_sample(src, bytes, from + 1), load_sample(src, bytes, from + 2));
    if (channels % 2 == 0) c.w = load_sample(src, bytes, from + channels - 1);

    if (curve == TO_LINEAR) c = (float4)(SRGB_TO_LINEAR(c).xyz, c.w);
    if (curve == TO_SRGB) c = (float4)(LINEAR_TO_SRGB(c).xyz, c.w);

    const int lanes = formats.z == 3 ? 4 : formats.z, to = (y * width + x) * lanes;
    store_sample(dst, formats.w, to, lanes <= 2 ? luma(c) : c.x);
    if (lanes == 4) store_sample(dst, formats.w, to + 1, c.y);
    if (lanes == 4) store_sample(dst, formats.w, to + 2, c.z);
    if (lanes > 1) store_sample(dst, formats.w, to + lanes - 1, c.w);
}
