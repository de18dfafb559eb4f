// Between a picture and a program's own array of any strides, whose samples are of the type FOREIGN.
//
// `steps` are the bytes to the array's first sample, and from there to the next row, column and channel.
#include "pixel.h"

#if defined(IS_FLOAT16)
#define LOAD(at) vload_half(0, (global const half *)(at))
#define STORE(v, at) vstore_half_rte((float)(v), 0, (global half *)(at))
#elif defined(IS_BFLOAT16)
#define LOAD(at) as_float((uint)*(global const ushort *)(at) << 16)
#define STORE(v, at) (*(global ushort *)(at) = to_bfloat16(v))
INLINE ushort to_bfloat16(float v)
{
    const uint bits = as_uint(v);
    return v != v ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;  // A tie goes to even.
}
#else
#ifdef IS_FLOAT64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#define LOAD(at) (*(global const FOREIGN *)(at))
#define STORE(v, at) (*(global FOREIGN *)(at) = (v))
#endif

typedef union { pixel all; sample lane[LANES]; } pixel_lanes;

// `channels` holds the bytes from a pixel's first sample to each channel, which BGRA images put out of order.
kernel void gather(global const uchar *src, global pixel *dst, int width, int height, long4 steps, long4 channels,
                   float scale)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    src += steps.x + y * steps.y + x * steps.z;
    const long offsets[4] = {channels.x, channels.y, channels.z, channels.w};
    pixel_lanes p;
    UNROLLED for (int n = 0; n < LANES; n++)
        p.lane[n] = (sample)(n < CHANNELS ? (float)LOAD(src + offsets[n]) * scale : FULL_SCALE);
    dst[y * width + x] = p.all;
}

kernel void scatter(global const pixel *src, global uchar *dst, int width, int height, long4 steps)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    dst += steps.x + y * steps.y + x * steps.z;
    const pixel_lanes p = {src[y * width + x]};
    UNROLLED for (int n = 0; n < CHANNELS; n++) STORE(p.lane[n], dst + n * steps.w);
}
