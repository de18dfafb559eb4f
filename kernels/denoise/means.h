// What the two tuned versions of filters/denoise.cl share. The host defines CHANNELS, BITS and PATCH.
//
// For one offset, neighbouring pixels' patches overlap, so each squared difference is found once. The squares
// are then summed down columns and along rows, always in one order, so that tiles match bit for bit.
#include "tone/runs.h"

#define HAS_ALPHA (CHANNELS % 2 == 0)
#define COLOURS (CHANNELS <= 2 ? 1 : 3)
#define RADIUS (PATCH / 2)

// NVIDIA's compiler fuses a product into a later sum for some of a block's rows and not others, so tiles would
// differ. An explicit fma leaves it no choice.
#if RUN_WIDTH == 1
#define MULTIPLY_ADD fma
#else
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#endif

INLINE colour premultiplied(colour c)
{
    if (!HAS_ALPHA) return (colour){c.r, c.g, c.b, (real)1.0f};
    const real a = c.a * (1.0f / full_scale(BITS));
    return (colour){MULTIPLY_ADD(c.r, a, 0.0f), MULTIPLY_ADD(c.g, a, 0.0f), MULTIPLY_ADD(c.b, a, 0.0f), a};
}

INLINE real squared_distance(colour a, colour b)
{
    const real r = a.r - b.r, g = a.g - b.g, blue = a.b - b.b;
    const real first = MULTIPLY_ADD(r, r, 0.0f);
    return COLOURS == 1 ? first : MULTIPLY_ADD(blue, blue, MULTIPLY_ADD(g, g, first));
}

// `sum` with `other` added, whose patch differs by `unlike`. `falloff` takes that to minus the weight's log2.
INLINE colour with_neighbour(colour sum, colour other, real unlike, float falloff)
{
    const real halvings = unlike * falloff;
#if RUN_WIDTH == 1
    const real w = fmax(fmin(native_exp2(-halvings), 32.0f * native_exp2(-halvings) - 0.0315f), 0.0f);
#else
    const real likeness = power_of_two(halvings < 11.0f ? -halvings : -11.0f), steep = 32.0f * likeness - 0.0315f;
    const real w = steep > 0.0f ? (steep < likeness ? steep : likeness) : 0.0f;
#endif
    if (BITS == 32) other = (colour){w > 0.0f ? other.r : 0.0f, w > 0.0f ? other.g : 0.0f, w > 0.0f ? other.b : 0.0f, other.a};
    return (colour){sum.r + w * other.r, sum.g + w * other.g, sum.b + w * other.b, sum.a + w * other.a};
}

INLINE void store_mean(global const uchar *src, global uchar *dst, int index, int count, colour sum)
{
    const colour own = load_run(src, index, count);
    const whole has_mean = (own.a != 0.0f) & (sum.a > 0.0f);
    const real over = 1.0f / sum.a;
    const colour c = {has_mean ? sum.r * over : own.r, has_mean ? sum.g * over : own.g, has_mean ? sum.b * over : own.b, own.a};
    store_colour(dst, index, count, c, CHANNELS, BITS);
}
