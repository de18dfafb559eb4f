// Sobel and convolve for CPUs: the sums of their plain kernels, on a vector of samples at a time.
#include "samples.h"

// A work-item takes a row.
#define FOR_EACH_VECTOR(x, y) for (int y = get_global_id(0), x = 0; x < width; x += PIXELS)
#define AT(i, j) load_near(src + nearest_index(y + (j), height) * width, x + (i), width)

// For integers alone, whose squares cannot overflow.
NO_AUTO_VECTORISE
kernel void sobel(global const pixel *src, global pixel *dst, int width, int height, float scale)
{
    FOR_EACH_VECTOR(x, y) {
        const samples falling = AT(1, 1) - AT(-1, -1), rising = AT(1, -1) - AT(-1, 1);
        const samples across = falling + rising + 2.0f * (AT(1, 0) - AT(-1, 0));
        const samples down = falling - rising + 2.0f * (AT(0, 1) - AT(0, -1));
        const samples slope = clipped(scale * sqrt(across * across + down * down));
        store(dst + y * width + x, IS_ALPHA ? AT(0, 0) : slope, width - x);
    }
}

// `taps` are the weights that are not 0, each with the neighbour that it takes.
typedef struct { int i, j; float weight; } tap;

NO_AUTO_VECTORISE
kernel void convolve(global const pixel *src, global pixel *dst, int width, int height,
                     global const tap *taps, int count, float scale, float offset)
{
    FOR_EACH_VECTOR(x, y) {
        samples sum = 0.0f;
        for (int k = 0; k < count; k++) sum += taps[k].weight * AT(taps[k].i, taps[k].j);
        const samples result = clipped(scale * sum + offset * FULL_SCALE);
        store(dst + y * width + x, IS_ALPHA ? AT(0, 0) : result, width - x);
    }
}
