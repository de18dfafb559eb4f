// filters/curves.cl for floats, from cubics that the host has worked out. The host defines CHANNELS and BITS.
#include "tone/runs.h"

// A row of viewer/filters/tone.py's `curve_pieces`.
typedef struct { float x, width, y, rise, before, after; } piece;

INLINE real mapped(real value, global const piece *first, global const piece *end)
{
    real y = first->y;
    for (global const piece *p = first; p < end; p++) {
        real t = (value - p->x) * (1.0f / p->width);
        t = t < 1.0f ? t : 1.0f;
        y = t >= 0.0f ? p->y + t * (p->rise + (1.0f - t) * ((1.0f - t) * p->before - t * p->after)) : y;
    }
    return y + (value - (value > 0.0f ? (value < 1.0f ? value : 1.0f) : 0.0f));
}

// The pieces of the common curve come first, and then red's, green's and blue's. Each curve stops at its `ends`.
NO_AUTO_VECTORISE
kernel void curves(global const uchar *src, global uchar *dst, int width, int height, global const piece *pieces,
                   int4 ends)
{
#define MAPPED(value, from, to) mapped(mapped(value, pieces + from, pieces + to), pieces, pieces + ends.x)
    FOR_EACH_RUN(x, y, width, height) {
        colour c = load_run(src, y * width + x, width - x);
        c = (colour){MAPPED(c.r, ends.x, ends.y), MAPPED(c.g, ends.y, ends.z), MAPPED(c.b, ends.z, ends.w), c.a};
        if (CHANNELS <= 2) c.r = LUMA(c.r, c.g, c.b);
        store_colour(dst, y * width + x, width - x, c, CHANNELS, BITS);
    }
}
