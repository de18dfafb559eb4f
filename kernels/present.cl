// The last stage: enlarges the resampled pixels, applies the display transform, and writes the screen's RGBA8.
//
// Defined by the host:
//   SRC_CHANNELS, SRC_BITS
//   IMAGE      the destination is an image object: the shared texture
//   TO_SRGB    the values are linear light
//   PROFILE    they go through a table to sRGB
#include "wide.h"

enum { RESULT, SPLIT, DIFFERENCE };

INLINE colour chosen(whole condition, colour yes, colour no)
{
    return (colour){condition ? yes.r : no.r, condition ? yes.g : no.g, condition ? yes.b : no.b,
                    condition ? yes.a : no.a};
}

INLINE real larger(real a, real b) { return a > b ? a : b; }
INLINE real smaller(real a, real b) { return a < b ? a : b; }

// Tetrahedral interpolation: four entries, on the path from a cell's dark corner to its light one.
INLINE colour looked_up(colour c, global const uchar *table, int side)
{
    const real last = (float)(side - 1);
    const real r = smaller(larger(c.r, 0.0f) * last, last), g = smaller(larger(c.g, 0.0f) * last, last);
    const real b = smaller(larger(c.b, 0.0f) * last, last);
    const whole ri = CAST(int, smaller(r, last - 1.0f)), gi = CAST(int, smaller(g, last - 1.0f));
    const whole bi = CAST(int, smaller(b, last - 1.0f));
    const real fr = r - CAST(float, ri), fg = g - CAST(float, gi), fb = b - CAST(float, bi);
    const real most = larger(fr, larger(fg, fb)), least = smaller(fr, smaller(fg, fb));
    const real middle = fr + fg + fb - most - least;

    const whole along_r = 1, along_g = side, along_b = side * side;
    const whole dark = ri + gi * along_g + bi * along_b, light = dark + along_r + along_g + along_b;
    const whole corners[4] = {dark, dark + (fr == most ? along_r : fg == most ? along_g : along_b),
                              light - (fb == least ? along_b : fg == least ? along_g : along_r), light};
    const real weights[4] = {1.0f - most, most - middle, middle - least, least};
    colour sum = {(real)0.0f, (real)0.0f, (real)0.0f, c.a};
#pragma unroll
    for (int i = 0; i < 4; i++) {
        const colour entry = load_colour(table, corners[i], 3, 32);
        sum.r += weights[i] * entry.r;
        sum.g += weights[i] * entry.g;
        sum.b += weights[i] * entry.b;
    }
    return sum;
}

#if IMAGE
#define DESTINATION write_only image2d_t
#else
#define DESTINATION global uchar *
#endif

// Writes `size` pixels from dst's origin. Pixel (x, y) shows src's at floor((x, y) * grid.xy + grid.zw).
// `other` has the size of src. It shows left of column `split`, or is subtracted.
// A value becomes value * levels.x + levels.y, and a difference, difference * levels.z.
// `channel` is the one to show as grey, or -1.
kernel void present(global const uchar *src, global const uchar *other, int2 src_size, DESTINATION dst, int2 size,
                    float4 grid, int mode, int split, float4 levels, int channel,
                    global const uchar *table, int table_side)
{
    FOR_EACH_RUN(x, y, size.x, size.y) {
        const whole columns = x + LANE_INDICES;
        const whole column = CAST(int, CAST(float, columns) * grid.x + grid.z);
        const int row = y * grid.y + grid.w;
        const whole index = CLAMPED(row, 0, src_size.y - 1) * src_size.x
                            + CLAMPED(column, (whole)0, (whole)(src_size.x - 1));

        colour c = load_colour(src, index, SRC_CHANNELS, SRC_BITS);
        if (mode == SPLIT) c = chosen(columns < split, load_colour(other, index, SRC_CHANNELS, SRC_BITS), c);
        const float unit = 1.0f / full_scale(SRC_BITS);
        if (mode == DIFFERENCE) {
            const colour o = load_colour(other, index, SRC_CHANNELS, SRC_BITS);
            const real gain = levels.z * unit, alpha = magnitude(c.a - o.a) * gain;
            c = (colour){larger(magnitude(c.r - o.r) * gain, alpha), larger(magnitude(c.g - o.g) * gain, alpha),
                         larger(magnitude(c.b - o.b) * gain, alpha), (real)1.0f};
        } else {
            const float gain = levels.x * unit;
            c = (colour){c.r * gain + levels.y, c.g * gain + levels.y, c.b * gain + levels.y, c.a * unit};
            if (TO_SRGB) c = (colour){LINEAR_TO_SRGB(c.r), LINEAR_TO_SRGB(c.g), LINEAR_TO_SRGB(c.b), c.a};
            // A single channel is shown as it is stored.
            if (PROFILE && channel < 0) c = looked_up(c, table, table_side);
        }
        if (channel >= 0) {
            const real v = channel == 0 ? c.r : channel == 1 ? c.g : channel == 2 ? c.b : c.a;
            c = (colour){v, v, v, (real)1.0f};
        }
        c = (colour){c.r * 255.0f, c.g * 255.0f, c.b * 255.0f, c.a * 255.0f};

#if IMAGE
        // Rounded here, since a driver may be 0.6 of a level out, and the copy path must give the same pixels.
        const lanes r = {stored_bits(c.r, 8)}, g = {stored_bits(c.g, 8)}, b = {stored_bits(c.b, 8)};
        const lanes a = {stored_bits(c.a, 8)};
        for (int i = 0; i < RUN_WIDTH && x + i < size.x; i++)
            write_imagef(dst, (int2)(x + i, y), (float4)(r.lane[i], g.lane[i], b.lane[i], a.lane[i]) / 255.0f);
#else
        store_colour(dst, y * size.x + x, size.x - x, c, 4, 8);
#endif
    }
}
