// Takes colours from one colour space to another. viewer/picture/colour_steps.py describes the steps.
//
// The steps are chosen as the kernel runs, not as it is built. All pixels take the same branches, which cost
// next to nothing, and a picture in a new colour space then needs no new build.
#ifndef CLVIEW_COLOUR_TRANSFORM_H
#define CLVIEW_COLOUR_TRANSFORM_H

#include "wide.h"

#define CURVE_NODES (48 * 512 + 1)

enum { LAST_STEP, CURVES, MATRIX, CLIP, TETRAHEDRAL, TRILINEAR, GAIN, EXPOSURE, TONE_MAP };

// The buffer of tables starts with a list of these.
typedef struct {
    int kind;
    int place;        // Of the step's table, in floats from the start of the buffer.
    int sides[3];     // A cube's nodes along red, green and blue.
    float terms[12];  // A matrix's rows, each with an offset; or the weights of the luminance.
    int padding[3];
} colour_step;

INLINE real greater_of(real a, real b) { return a > b ? a : b; }
INLINE real lesser_of(real a, real b) { return a < b ? a : b; }
INLINE real within_unit(real v) { return lesser_of(greater_of(v, 0.0f), 1.0f); }
INLINE colour brightened(colour c, real gain) { return (colour){c.r * gain, c.g * gain, c.b * gain, c.a}; }
INLINE real weighed(colour c, global const float *by) { return by[0] * c.r + by[1] * c.g + by[2] * c.b; }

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

// Tetrahedral interpolation weighs only the four corners on one path from a cell's dark corner to its light one.
INLINE colour through_cube(global const uchar *tables, global const colour_step *step, colour c)
{
    const real values[3] = {c.r, c.g, c.b};
    real shares[3];
    whole dark = 0;
    UNROLLED for (int axis = 0; axis < 3; axis++) {
        const real last = (float)(step->sides[axis] - 1), position = within_unit(values[axis]) * last;
        const whole node = CAST(int, lesser_of(position, last - 1.0f));
        shares[axis] = position - CAST(float, node);
        dark = dark * step->sides[axis] + node;
    }
    colour sum = {(real)0.0f, (real)0.0f, (real)0.0f, c.a};
    for (int corner = 0; corner < 8; corner++) {
        real product = 1.0f, least_taken = 1.0f, most_left = 0.0f;
        int offset = 0;
        UNROLLED for (int axis = 0; axis < 3; axis++) {
            const int is_taken = corner >> axis & 1;
            offset = offset * step->sides[axis] + is_taken;
            if (is_taken) product *= shares[axis], least_taken = lesser_of(least_taken, shares[axis]);
            else product *= 1.0f - shares[axis], most_left = greater_of(most_left, shares[axis]);
        }
        const real weight = step->kind == TRILINEAR ? product : greater_of(least_taken - most_left, 0.0f);
        const colour entry = load_colour(tables, dark + (step->place / 4 + offset), 3, 32);
        sum = (colour){sum.r + weight * entry.r, sum.g + weight * entry.g, sum.b + weight * entry.b, c.a};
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
INLINE colour transformed(colour c, global const uchar *tables, float exposure)
{
    for (global const colour_step *step = (global const colour_step *)tables; step->kind != LAST_STEP; step++) {
        global const float *terms = step->terms;
        const int kind = step->kind;
        if (kind == CURVES) {
            c = through_curves(tables, step->place, c);
        } else if (kind == MATRIX) {
            c = (colour){weighed(c, terms) + terms[3], weighed(c, terms + 4) + terms[7], weighed(c, terms + 8) + terms[11], c.a};
        } else if (kind == CLIP) {
            c = (colour){within_unit(c.r), within_unit(c.g), within_unit(c.b), c.a};
        } else if (kind == EXPOSURE) {
            c = brightened(c, (real)exposure);
        } else if (kind == GAIN || kind == TONE_MAP) {
            real level = weighed(c, terms);
            if (kind == TONE_MAP) c = into_gamut(c, level), level = greater_of(c.r, greater_of(c.g, c.b));
            c = brightened(c, curve_at(tables, step->place, level));
        } else {
            c = through_cube(tables, step, c);
        }
    }
    return c;
}

#endif
