// A sensor's Bayer mosaic to RGB, by Malvar, He and Cutler's gradient-corrected 5 x 5 filters.
//
// Defined by the host: BYTES, of a sample of the mosaic and of the result.
#include "yuv.h"

// Mirrored about the edge sample, which keeps every sample's colour.
#define MIRRORED(i, length) ((i) < 0 ? -(i) : (i) >= (length) ? 2 * ((length) - 1) - (i) : (i))

// A run of samples in the result's units. Clipping each colour at white keeps burnt-out highlights white.
INLINE real light(component c, int x, int y, int2 size, float black, real gain)
{
    // The second mirror is for a side of 2 or 3.
    y = MIRRORED(y, size.y);
    y = CLAMPED(MIRRORED(y, size.y), 0, size.y - 1);
    whole codes;
    if (x >= 0 && x + RUN_WIDTH <= size.x) {
        codes = samples_from(c, x, y, BYTES);
    } else {
        const whole columns = x + LANE_INDICES, once = MIRRORED(columns, size.x);
        codes = samples_at(c, within(MIRRORED(once, size.x), size.x), (whole)y, BYTES);
    }
    const real v = (CAST(float, codes) - black) * gain;
    return v < full_scale(8 * BYTES) ? v : (real)full_scale(8 * BYTES);
}

// Fills `dst` with the rectangle `region`. `red` is the red sample's place among the top left 2 x 2.
NO_AUTO_VECTORISE
kernel void demosaic(global const uchar *plane, int4 form, global uchar *dst, int4 region, int2 size, int2 red,
                     float black, float4 gains)
{
    const component c = component_in(plane, form);

    FOR_EACH_RUN_BY_ROWS(column, row, region.z, region.w) {
        const int x = region.x + column, y = region.y + row;
        // A row holds green and its own colour, red or blue. The other colour is in the next row.
        const bool is_red_row = ((y ^ red.y) & 1) == 0;
        const whole is_green = ((x + LANE_INDICES + y + red.x + red.y) & 1) != 0;
        const real green_gain = (real)gains.y;
        const real own_gain = (real)(is_red_row ? gains.x : gains.z), other_gain = (real)(is_red_row ? gains.z : gains.x);
        const real here = is_green ? green_gain : own_gain, beside = is_green ? own_gain : green_gain;
        const real above = is_green ? other_gain : green_gain, corner = is_green ? green_gain : other_gain;
#define PAIR_AT(dx, dy, gain) \
    (light(c, x + (dx), y + (dy), size, black, gain) + light(c, x - (dx), y - (dy), size, black, gain))
        const real centre = light(c, x, y, size, black, here);
        const real across = PAIR_AT(1, 0, beside), far_across = PAIR_AT(2, 0, here);
        const real down = PAIR_AT(0, 1, above), far_down = PAIR_AT(0, 2, here);
        const real corners = PAIR_AT(1, 1, corner) + PAIR_AT(1, -1, corner);

        const real green = (4.0f * centre + 2.0f * (across + down) - far_across - far_down) * 0.125f;
        const real from_row = (5.0f * centre + 4.0f * across - far_across - corners + 0.5f * far_down) * 0.125f;
        const real from_column = (5.0f * centre + 4.0f * down - far_down - corners + 0.5f * far_across) * 0.125f;
        const real from_corners = (6.0f * centre + 2.0f * corners - 1.5f * (far_across + far_down)) * 0.125f;
        const real own = is_green ? from_row : centre, other = is_green ? from_column : from_corners;
        const colour rgb = {is_red_row ? own : other, is_green ? centre : green, is_red_row ? other : own, (real)0.0f};
        store_colour(dst, row * region.z + column, region.z - column, rgb, 3, 8 * BYTES);
    }
}

// MIPI's packing to 16-bit samples: the high bytes of 2 to the power `halvings` samples, then their low bits.
NO_AUTO_VECTORISE
kernel void unpack_mipi(global const uchar *packed, int pitch, global uchar *dst, int2 size, int halvings)
{
    const int group = 1 << halvings, low_bits = 8 >> halvings;

    FOR_EACH_RUN_BY_ROWS(x, y, size.x, size.y) {
        const whole columns = within(x + LANE_INDICES, size.x), place = columns & (group - 1);
        const whole first = y * pitch + (columns >> halvings) * (group + 1);
        const whole low = (gather(packed, first + group, 1) >> (place * low_bits)) & ((1 << low_bits) - 1);
        const whole codes = gather(packed, first + place, 1) << low_bits | low;
        store_samples(dst, (int4)(0, 1, size.x, 0), x, y, size.x - x, codes, 2);
    }
}
