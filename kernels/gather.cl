// Makes a picture of a program's own array, whatever its strides. Its samples are FROM, and ours are TO.

#ifdef IS_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#ifdef IS_HALF
#define LOAD(at) vload_half(0, (global const half *)(at))
#else
#define LOAD(at) (*(global const FROM *)(at))
#endif

// `steps` are the bytes to the first pixel, the next row and the next column; `offsets`, to each channel.
kernel void gather(global const uchar *src, global TO *dst, int width, int height, long4 steps, long4 offsets,
                   int lanes, float scale)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    src += steps.x + y * steps.y + x * steps.z;
    dst += (y * width + x) * lanes;
    dst[0] = (TO)((float)LOAD(src + offsets.x) * scale);
    if (lanes > 1) dst[1] = (TO)((float)LOAD(src + offsets.y) * scale);
    if (lanes > 2) dst[2] = (TO)((float)LOAD(src + offsets.z) * scale);
    if (lanes > 2) dst[3] = (TO)((float)LOAD(src + offsets.w) * scale);
}
