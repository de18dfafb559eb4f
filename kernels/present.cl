// The last stage: enlarges the resampled pixels, applies the display transform, and writes the screen's RGBA8.
// The result is finished and opaque, so GL only copies it: a shader over a whole window takes a compute
// card, or software GL, longer than all the kernels together.
//
// Defined by the host:
//   SRC_CHANNELS, SRC_BITS
//   IMAGE      the destination is an image object: the shared texture
//   TO_SRGB    the values are linear light
//   PROFILE    the values go through a 3D lookup table to sRGB
#include "wide.h"

enum { RESULT, SPLIT, DIFFERENCE };

INLINE colour chosen(whole condition, colour yes, colour no)
{
    return (colour){condition ? yes.r : no.r, condition ? yes.g : no.g, condition ? yes.b : no.b,
                    condition ? yes.a : no.a};
}

INLINE real larger(real a, real b) { return a > b ? a : b; }
INLINE real smaller(real a, real b) { return a < b ? a : b; }

INLINE real unit(real v) { return smaller(larger(v, 0.0f), 1.0f); }

INLINE colour over(colour c, real grey)
{
    const real a = unit(c.a), behind = grey * (1.0f - a);
    return (colour){unit(c.r) * a + behind, unit(c.g) * a + behind, unit(c.b) * a + behind, (real)1.0f};
}

// Tetrahedral interpolation: four entries, on the path from a cell's dark corner to its light one.
// `shape` holds the strides and the side. Oclgrind 21.10 would take a constant stride of 1 for 255.
INLINE colour looked_up(colour c, global const uchar *table, int4 shape)
{
    const real last = (float)(shape.w - 1);
    const real r = unit(c.r) * last, g = unit(c.g) * last, b = unit(c.b) * last;
    const whole ri = CAST(int, smaller(r, last - 1.0f)), gi = CAST(int, smaller(g, last - 1.0f));
    const whole bi = CAST(int, smaller(b, last - 1.0f));
    const real fr = r - CAST(float, ri), fg = g - CAST(float, gi), fb = b - CAST(float, bi);
    const real most = larger(fr, larger(fg, fb)), least = smaller(fr, smaller(fg, fb));
    const real middle = fr + fg + fb - most - least;

    const whole along_r = shape.x, along_g = shape.y, along_b = shape.z;
    const whole dark = ri * along_r + gi * along_g + bi * along_b, light = dark + along_r + along_g + along_b;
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

// floor(i * scale + offset), for results from -1 up.
INLINE whole cell(whole i, float scale, float offset) { return CAST(int, CAST(float, i) * scale + offset + 1.0f) - 1; }

// The scalar arguments, as one structure: setting each alone costs the host more than the launch.
typedef struct {
    float4 grid;       // From the top left, pixel (x, y) shows src's at floor((x, y) * grid.xy + grid.zw).
    float4 levels;     // A value becomes value * x + y, and a difference, difference * z.
    int4 marks;        // The checkerboard's offset (xy) and side (z, or 0 for black); whether pixels are outlined.
    int4 table_shape;
    int2 src_size;     // Also the size of `other`.
    int2 size;
    int mode;
    int split;         // `other` shows left of this column.
    int channel;       // The channel to show as grey, or -1.
} job;

// Writes `size` pixels from dst's origin, bottom row first as GL has it.
NO_AUTO_VECTORISE
kernel void present(global const uchar *src, global const uchar *other, global const uchar *table, DESTINATION dst,
                    job the)
{
    const float4 grid = the.grid, levels = the.levels;
    const int4 marks = the.marks, table_shape = the.table_shape;
    const int2 src_size = the.src_size, size = the.size;
    const int mode = the.mode, split = the.split, channel = the.channel;

    FOR_EACH_RUN(x, y, size.x, size.y) {
        const whole columns = x + LANE_INDICES;
        const whole column = cell(columns, grid.x, grid.z), row = cell((whole)y, grid.y, grid.w);
        const whole index = CLAMPED(row, (whole)0, (whole)(src_size.y - 1)) * src_size.x
                            + CLAMPED(column, (whole)0, (whole)(src_size.x - 1));

        colour c = load_colour(src, index, SRC_CHANNELS, SRC_BITS);
        if (mode == SPLIT) c = chosen(columns < split, load_colour(other, index, SRC_CHANNELS, SRC_BITS), c);
        const float scale = 1.0f / full_scale(SRC_BITS);
        if (mode == DIFFERENCE) {
            const colour o = load_colour(other, index, SRC_CHANNELS, SRC_BITS);
            const real gain = levels.z * scale, alpha = magnitude(c.a - o.a) * gain;
            c = (colour){larger(magnitude(c.r - o.r) * gain, alpha), larger(magnitude(c.g - o.g) * gain, alpha),
                         larger(magnitude(c.b - o.b) * gain, alpha), (real)1.0f};
        } else {
            const float gain = levels.x * scale;
            c = (colour){c.r * gain + levels.y, c.g * gain + levels.y, c.b * gain + levels.y, c.a * scale};
            if (TO_SRGB) c = (colour){LINEAR_TO_SRGB(c.r), LINEAR_TO_SRGB(c.g), LINEAR_TO_SRGB(c.b), c.a};
            // A single channel is shown as it is stored.
            if (PROFILE && channel < 0) c = looked_up(c, table, table_shape);
        }
        if (channel >= 0) {
            const real v = channel == 0 ? c.r : channel == 1 ? c.g : channel == 2 ? c.b : c.a;
            c = (colour){v, v, v, (real)1.0f};
        }
        if (SRC_CHANNELS % 2 == 0) {
            const float per_px = marks.z ? 1.0f / marks.z : 0.0f;
            const whole squares = cell(columns + marks.x, per_px, per_px / 2) + cell((whole)(y + marks.y), per_px, per_px / 2);
            c = over(c, marks.z ? ((squares & 1) == 0 ? (real)0.42f : (real)0.30f) : (real)0.0f);
        }
        if (marks.w) {
            const whole is_line = (column != cell(columns - 1, grid.x, grid.z)) | (row != cell((whole)(y - 1), grid.y, grid.w));
            c.a = is_line ? (real)0.82f : (real)1.0f;
            c = over(c, c.r + c.g + c.b > 0.75f ? (real)0.0f : (real)1.0f);
        }
        c = (colour){c.r * 255.0f, c.g * 255.0f, c.b * 255.0f, (real)255.0f};
        const int up = size.y - 1 - y;

#if IMAGE
        // Rounded here, since a driver may be 0.6 of a level out, and the copy path must give the same pixels.
        const lanes r = {stored_bits(c.r, 8)}, g = {stored_bits(c.g, 8)}, b = {stored_bits(c.b, 8)};
        for (int i = 0; i < RUN_WIDTH && x + i < size.x; i++)
            write_imagef(dst, (int2)(x + i, up), (float4)(r.lane[i], g.lane[i], b.lane[i], 255) / 255.0f);
#else
        store_colour(dst, up * size.x + x, size.x - x, c, 4, 8);
#endif
    }
}
