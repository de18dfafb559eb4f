// The bilateral filter from `steps` neighbours each way: all of a small window, or an even sample of a large.
#include "bell.h"
#include "samples.h"

// `falloff` is 1 / (2 sigma²), and `closeness` 1 / (√2 range) in stored units. Floats within `done`, from its
// x to its y, have their results in `dst` already.
NO_AUTO_VECTORISE
kernel void bilateral_window(global const pixel *src, global pixel *dst, int width, int height, int steps,
                             float stride, float falloff, float closeness, float2 done)
{
    const int x = get_global_id(0) * PIXELS, y = get_global_id(1);
    if (x >= width || y >= height) return;
    const samples own = load_near(src + y * width, x, width);
    const mask is_colour = (lane_numbers() & (LANES - 1)) < (CHANNELS < 3 ? 1 : 3);
    const mask is_done = own >= done.x && own <= done.y;
    if (BITS == 32 && !any_lane(is_colour && !is_done)) return;

    // Each sample stands for stride² pixels, but the centre is like itself for one pixel only.
    samples sum = 0.0f, total = (1.0f / (stride * stride) - 1.0f) * (HAS_ALPHA ? alpha_of(own) : 1.0f);
    const int stride_64ths = (int)(64.0f * stride), span = steps * stride_64ths;
    closeness *= sqrt(BELL_SCALE);
    falloff *= BELL_SCALE;
    for (int down = -span; down <= span; down += stride_64ths) {
        const int j = (down + 32) >> 6;
        global const pixel *row = src + nearest_index(y + j, height) * width;
        for (int along = -span; along <= span; along += stride_64ths) {
            const int i = (along + 32) >> 6;
            const samples v = load_near(row, x + i, width);
            const samples difference = v - own, apart = difference * closeness;
            samples weight = falloff * (i * i + j * j) + apart * apart;
            TURN_TO_BELL(weight);
            if (HAS_ALPHA) weight *= alpha_of(v);
            if (BITS == 32) weight = weight > 0.0f ? weight : 0.0f;
            sum += weight * (BITS == 32 ? (weight > 0.0f ? difference : 0.0f) : difference);
            total += weight;
        }
    }
    samples result = is_colour && alpha_of(own) != 0.0f && total > 0.0f ? clipped(own + sum / total) : own;
    if (BITS == 32 && done.x <= done.y)
        result = is_colour && is_done ? load_near(dst + y * width, x, width) : result;
    store(dst + y * width + x, result, width - x);
}
