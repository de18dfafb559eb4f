// Colour planes, for kernels that work on one at a time.
#include "pixel.h"

kernel void take_plane(global const sample *src, global sample *plane, int width, int height, int lane)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x < width && y < height) plane[y * width + x] = src[(y * width + x) * LANES + lane];
}

// Alpha comes from `original`, stretched if the kernel has changed the picture's size.
kernel void merge_planes(global const sample *red, global const sample *green, global const sample *blue,
                         global const sample *original, int original_width, int original_height,
                         global sample *dst, int width, int height)
{
    const int x = get_global_id(0), y = get_global_id(1), i = y * width + x;
    if (x >= width || y >= height) return;
    const int from = (long)y * original_height / height * original_width + (long)x * original_width / width;
    dst[i * LANES] = red[i];
#if LANES == 4
    dst[i * LANES + 1] = green[i];
    dst[i * LANES + 2] = blue[i];
#endif
    dst[(i + 1) * LANES - 1] = original[(from + 1) * LANES - 1];
}
