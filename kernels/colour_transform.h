// Takes colours from one colour space to another. viewer/picture/colour_transform.py makes the tables.
//
// The steps are chosen as the kernel runs, not as it is built. All pixels take the same branches, which cost
// next to nothing, and a picture in a new colour space then needs no new build.
#ifndef CLVIEW_COLOUR_TRANSFORM_H
#define CLVIEW_COLOUR_TRANSFORM_H

#include "wide.h"

#define CURVE_NODES (48 * 512 + 1)

// The start of the buffer of tables. A table's place is counted in floats, and is 0 if its step is skipped.
typedef struct {
    float matrix[9];
    float source_luminance[3], result_luminance[3];
    int has_matrix;
    int source_cube, result_cube, decode, encode, source_gain, tone_gain, result_gain;
    int cube_side;
} colour_transform;

INLINE colour_transform transform_in(global const uchar *tables) { return *(global const colour_transform *)tables; }

INLINE real greater_of(real a, real b) { return a > b ? a : b; }
INLINE real lesser_of(real a, real b) { return a < b ? a : b; }
INLINE real within_unit(real v) { return lesser_of(greater_of(v, 0.0f), 1.0f); }
INLINE colour brightened(colour c, real gain) { return (colour){c.r * gain, c.g * gain, c.b * gain, c.a}; }
INLINE real weighed(colour c, const float *weights) { return weights[0] * c.r + weights[1] * c.g + weights[2] * c.b; }

// A curve's value at |v|. The float's exponent and 9 more bits pick the node, and its low 14 interpolate.
INLINE real curve_at(global const uchar *tables, int place, real v)
{
    const whole bits = AS_WHOLE(lesser_of(magnitude(v) + 0x1p-24f, 0x1.fffffep23f)) - (103 << 23);
    whole pair[4];
    gather_words(tables, place + (bits >> 14), 4, 2, pair);
    const real low = AS_REAL(pair[0]), high = AS_REAL(pair[1]);
    return low + (high - low) * (CAST(float, bits & 0x3fff) * 0x1p-14f);
}

// Negative values are mirrored, so floats keep colours outside the gamut; or are clipped, if the curve does not
// start at zero. NaN and infinity pass through.
INLINE real on_curve(global const uchar *tables, int place, real v)
{
    const real found = curve_at(tables, place, v);
    const float start = ((global const float *)tables)[place];
    return magnitude(v) < INFINITY ? (v < 0.0f ? (start > 0.0f ? (real)start : -found) : found) : v;
}

INLINE colour through_curves(global const uchar *tables, int place, colour c)
{
    return (colour){on_curve(tables, place, c.r), on_curve(tables, place + CURVE_NODES, c.g),
                    on_curve(tables, place + 2 * CURVE_NODES, c.b), c.a};
}

// Tetrahedral interpolation: four entries, on the path from a cell's dark corner to its light one.
INLINE colour through_cube(global const uchar *tables, int place, int side, colour c)
{
    const real last = (float)(side - 1);
    const real r = within_unit(c.r) * last, g = within_unit(c.g) * last, b = within_unit(c.b) * last;
    const whole ri = CAST(int, lesser_of(r, last - 1.0f)), gi = CAST(int, lesser_of(g, last - 1.0f));
    const whole bi = CAST(int, lesser_of(b, last - 1.0f));
    const real fr = r - CAST(float, ri), fg = g - CAST(float, gi), fb = b - CAST(float, bi);
    const real most = greater_of(fr, greater_of(fg, fb)), least = lesser_of(fr, lesser_of(fg, fb));
    const real middle = fr + fg + fb - most - least;

    // Oclgrind 21.10 would take a constant stride of 1 for 255.
    const whole along_r = min(side, 1), along_g = side, along_b = side * side;
    const whole dark = place / 4 + ri + gi * along_g + bi * along_b, light = dark + along_r + along_g + along_b;
    const whole corners[4] = {dark, dark + (fr == most ? along_r : fg == most ? along_g : along_b),
                              light - (fb == least ? along_b : fg == least ? along_g : along_r), light};
    const real weights[4] = {1.0f - most, most - middle, middle - least, least};
    colour sum = {(real)0.0f, (real)0.0f, (real)0.0f, c.a};
    UNROLLED for (int i = 0; i < 4; i++) {
        const colour entry = load_colour(tables, corners[i], 3, 32);
        sum.r += weights[i] * entry.r;
        sum.g += weights[i] * entry.g;
        sum.b += weights[i] * entry.b;
    }
    return sum;
}

// Moves a colour towards the grey of its own luminance, until no channel is negative.
INLINE colour into_gamut(colour c, real luminance)
{
    const real grey = greater_of(luminance, 0.0f), least = lesser_of(c.r, lesser_of(c.g, c.b));
    const real removed = least < 0.0f ? least / (least - grey) : 0.0f;
    return (colour){c.r + (grey - c.r) * removed, c.g + (grey - c.g) * removed, c.b + (grey - c.b) * removed, c.a};
}

// `c` has full scale at 1. `exposure` multiplies the light.
INLINE colour transformed(colour c, const colour_transform *steps, global const uchar *tables, float exposure)
{
    if (steps->decode) c = through_curves(tables, steps->decode, c);
    if (steps->source_cube) c = through_cube(tables, steps->source_cube, steps->cube_side, c);
    if (steps->source_gain) c = brightened(c, curve_at(tables, steps->source_gain, weighed(c, steps->source_luminance)));
    c = brightened(c, (real)exposure);
    if (steps->has_matrix)
        c = (colour){weighed(c, steps->matrix), weighed(c, steps->matrix + 3), weighed(c, steps->matrix + 6), c.a};
    if (steps->tone_gain) {
        c = into_gamut(c, weighed(c, steps->result_luminance));
        c = brightened(c, curve_at(tables, steps->tone_gain, greater_of(c.r, greater_of(c.g, c.b))));
    }
    if (steps->result_gain) c = brightened(c, curve_at(tables, steps->result_gain, weighed(c, steps->result_luminance)));
    if (steps->encode) c = through_curves(tables, steps->encode, c);
    if (steps->result_cube) c = through_cube(tables, steps->result_cube, steps->cube_side, c);
    return c;
}

#endif
