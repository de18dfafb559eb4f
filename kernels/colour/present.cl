// The last stage: enlarges the resampled pixels, applies the display transform, and writes the screen's RGBA8.
// The result is finished and opaque, so GL only copies it: a shader over a whole window takes a compute
// card, or software GL, longer than all the kernels together.
//
// Defined by the host:
//   SRC_CHANNELS, SRC_BITS, and what display.h needs
//   IMAGE      the destination is an image object: the shared texture
#include "display.h"

enum { RESULT, SPLIT, DIFFERENCE };

INLINE colour over(colour c, real grey)
{
    const real a = within_unit(c.a), behind = grey * (1.0f - a);
    return (colour){within_unit(c.r) * a + behind, within_unit(c.g) * a + behind, within_unit(c.b) * a + behind, (real)1.0f};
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
    int4 marks;        // The checkerboard's offset (xy) and side (z, or 0 for black); whether pixels are outlined.
    int2 src_size;     // Also the size of `other`.
    int2 size;
    int mode;
    int split;         // `other` shows left of this column.
    float difference_gain;
    int shows_clipping;
    float white;       // The stored value from which a channel counts as clipped.
    display_settings display;
} job;

// Writes `size` pixels from dst's origin, bottom row first as GL has it.
NO_AUTO_VECTORISE
kernel void present(global const uchar *src, global const uchar *other, global const uchar *colormap,
                    global const uchar *tables, DESTINATION dst, job the)
{
    const float4 grid = the.grid;
    const int4 marks = the.marks;
    const int2 src_size = the.src_size, size = the.size;
    const int mode = the.mode, split = the.split;

    FOR_EACH_RUN(x, y, size.x, size.y) {
        const whole columns = x + LANE_INDICES;
        const whole column = cell(columns, grid.x, grid.z), row = cell((whole)y, grid.y, grid.w);
        const whole index = CLAMPED(row, (whole)0, (whole)(src_size.y - 1)) * src_size.x
                            + CLAMPED(column, (whole)0, (whole)(src_size.x - 1));

        colour c = load_colour(src, index, SRC_CHANNELS, SRC_BITS);
        if (mode == SPLIT) c = chosen(columns < split, load_colour(other, index, SRC_CHANNELS, SRC_BITS), c);
        if (mode == DIFFERENCE) {
            const colour o = load_colour(other, index, SRC_CHANNELS, SRC_BITS);
            const real gain = the.difference_gain / full_scale(SRC_BITS), alpha = magnitude(c.a - o.a) * gain;
            c = (colour){greater_of(magnitude(c.r - o.r) * gain, alpha), greater_of(magnitude(c.g - o.g) * gain, alpha),
                         greater_of(magnitude(c.b - o.b) * gain, alpha), (real)1.0f};
            c = one_channel(c, the.display.channel, 1.0f);
        } else {
            const colour stored = c;
            c = displayed(stored, SRC_BITS, the.display, colormap, tables);
            if (the.shows_clipping) {
                const real most = greater_of(stored.r, greater_of(stored.g, stored.b));
                const whole is_judged = (c.a > 0.0f) & (mode == SPLIT ? columns >= split : columns >= 0);
                c = chosen(is_judged & (most >= the.white), uniform_colour((float4)(1.0f, 0.0f, 0.0f, 1.0f)), c);
                c = chosen(is_judged & (most <= 0.0f), uniform_colour((float4)(0.0f, 96 / 255.0f, 1.0f, 1.0f)), c);
            }
        }
        if (SRC_CHANNELS % 2 == 0 || the.display.has_no_data) {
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
