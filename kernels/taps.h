// What resample.cl and perspective.cl share: reading the source past its edges, the filters, and the store.
//
// Defined by the host:
//   SRC_CHANNELS, SRC_BITS, DST_CHANNELS, DST_BITS
//   TAPS       the filter's width: 1 nearest, 2 linear, 4 Catmull-Rom, 6 Lanczos
//   WIDENED    the filter is stretched over the footprint of a destination pixel, for shrinking
//   IMAGE      the source is an image object
#include "wide.h"

enum { BORDER, EDGE, REPEAT, MIRROR };

// Colour counts by its alpha, or what is hidden under transparent pixels would show as a fringe.
#define WEIGHTED (DST_CHANNELS % 2 == 0 && TAPS > 1)

#if IMAGE
#define SOURCE read_only image2d_t
#define WHITE 1.0f
// Hardware filtering promises no precision, and could not weight by alpha.
constant sampler_t exact = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
#else
#define SOURCE global const uchar *
#define WHITE full_scale(SRC_BITS)
#endif

// One axis of the source: its length, and the part of it that is on the device.
typedef struct { int length, held_from, held_length; } axis;

// A tap's place along an axis.
typedef struct { whole held, is_beyond; } place;

INLINE whole modulo(whole i, int n)
{
    // Vectors have no integer division.
    i -= CAST(int, CAST(float, i) * (1.0f / n)) * n;
    i = i < 0 ? i + n : i;
    return i >= n ? i - n : i;
}

INLINE place locate(whole i, axis along, int edge, bool all_inside)
{
    if (all_inside) return (place){i - along.held_from, (whole)0};
    const int n = along.length;
    const whole is_beyond = edge == BORDER ? (i < 0) | (i >= n) : (whole)0;
    if (edge == MIRROR) {
        i = modulo(i, 2 * n);
        i = i < n ? i : 2 * n - 1 - i;
    }
    i -= along.held_from;
    if (edge == REPEAT) i = modulo(i, n);
    return (place){CLAMPED(i, (whole)0, (whole)(along.held_length - 1)), is_beyond};
}

INLINE colour fetch(SOURCE src, int pitch, place x, place y, float4 background, bool all_inside)
{
#if IMAGE
    const float4 texel = read_imagef(src, exact, (int2)(x.held, y.held));
    colour c = uniform_colour(SRC_CHANNELS == 1 ? texel.xxxw : SRC_CHANNELS == 2 ? texel.xxxy : texel);
    if (SRC_CHANNELS == 3) c.a = WHITE;
#else
    colour c = load_colour(src, y.held * pitch + x.held, SRC_CHANNELS, SRC_BITS);
#endif
    if (all_inside) return c;
    const whole beyond = x.is_beyond | y.is_beyond;
    return (colour){beyond ? (real)background.x : c.r, beyond ? (real)background.y : c.g,
                    beyond ? (real)background.z : c.b, beyond ? (real)background.w : c.a};
}

// How many pixels past its last tap `fetch_row` reads when told that all are inside.
#define OVERREAD (RUN_WIDTH > 1 && TAPS == 2 && SRC_CHANNELS * SRC_BITS == 8 ? 2 : 0)

// The taps of one row. Where they lie side by side, a CPU takes them in one load.
INLINE void fetch_row(SOURCE src, int pitch, const place *xs, place y, float4 background, bool all_inside, colour *row)
{
#if !IMAGE && (TAPS == 2 || TAPS == 4)
    if (all_inside && pixel_bytes(SRC_CHANNELS, SRC_BITS) == 4) {
        whole words[4];
        gather_words(src, y.held * pitch + xs[0].held, 4, TAPS, words);
        UNROLLED for (int i = 0; i < TAPS; i++) row[i] = colour_of(words + i, SRC_CHANNELS, SRC_BITS);
        return;
    }
#endif
#if RUN_WIDTH > 1 && (TAPS == 2 || TAPS == 4)
    const int bytes = pixel_bytes(SRC_CHANNELS, SRC_BITS);
    if (all_inside && bytes < 4) {
        UNROLLED for (int first = 0; first < TAPS; first += 4 / bytes) {
            const whole word = gather_loose(src, (y.held * pitch + xs[first].held) * bytes);
            UNROLLED for (int i = first; i < first + 4 / bytes && i < TAPS; i++) {
                const whole shifted = word >> (i - first) * bytes * 8;
                row[i] = colour_of(&shifted, SRC_CHANNELS, SRC_BITS);
            }
        }
        return;
    }
#endif
    UNROLLED for (int i = 0; i < TAPS; i++) row[i] = fetch(src, pitch, xs[i], y, background, all_inside);
}

INLINE real cubic_near(real d) { return (1.5f * d - 2.5f) * d * d + 1.0f; }
INLINE real cubic_far(real d) { return ((2.5f - 0.5f * d) * d - 4.0f) * d + 2.0f; }

// sinc(d) sinc(d/3). With t = pi d/3 and q = sin(t)/t, the triple-angle formula leaves no division.
INLINE real lanczos(real d)
{
    const real t2 = d * d * (M_PI_F * M_PI_F / 9.0f);
    real q = 1.0f;
#pragma unroll
    for (int n = 16; n > 0; n -= 2) q = 1.0f - t2 * (1.0f / (n * (n + 1))) * q;
    return q * q * (1.0f - 4.0f / 3.0f * t2 * q * q);
}

INLINE real weight_at(real offset)
{
    const real d = magnitude(offset);
    const real w = TAPS == 2 ? 1.0f - d : TAPS == 6 ? lanczos(d) : d < 1.0f ? cubic_near(d) : cubic_far(d);
    return d < TAPS / 2.0f ? w : (real)0.0f;
}

// The weight of tap `i`, for a position `f` past the first of the two middle taps.
INLINE real tap_weight(int i, real f)
{
    const real d = i < TAPS / 2 ? f + (float)(TAPS / 2 - 1 - i) : (float)(i + 1 - TAPS / 2) - f;
    if (TAPS == 2) return i ? f : 1.0f - f;
    return TAPS == 6 ? lanczos(d) : i == 1 || i == 2 ? cubic_near(d) : cubic_far(d);
}

INLINE colour added(colour sum, colour c, real w)
{
    if (WEIGHTED) w *= c.a;
    return (colour){sum.r + w * c.r, sum.g + w * c.g, sum.b + w * c.b, sum.a + w};
}

// `total` is the sum of the weights.
INLINE colour averaged(colour sum, real total)
{
    const real over = WEIGHTED ? (sum.a != 0.0f ? 1.0f / sum.a : (real)0.0f) : 1.0f / total;
    return (colour){sum.r * over, sum.g * over, sum.b * over, sum.a / total};
}

// The filter at its own width, with its first tap at (column, row) and the position (fx, fy) further on.
INLINE colour interpolated(SOURCE src, axis across, axis down, whole column, whole row, real fx, real fy, int edge,
                           float4 background, bool all_inside)
{
    const int pitch = across.held_length;
#if TAPS == 1
    return fetch(src, pitch, locate(column, across, edge, all_inside), locate(row, down, edge, all_inside),
                 background, all_inside);
#else
    colour sum = uniform_colour((float4)(0.0f));
    real total = 0.0f;
    place xs[TAPS];
    real weights[TAPS];
#pragma unroll
    for (int i = 0; i < TAPS; i++) {
        xs[i] = locate(column + i, across, edge, all_inside);
        weights[i] = tap_weight(i, fx);
    }
#pragma unroll
    for (int j = 0; j < TAPS; j++) {
        const place y = locate(row + j, down, edge, all_inside);
        const real row_weight = tap_weight(j, fy);
        colour taken[TAPS];
        fetch_row(src, pitch, xs, y, background, all_inside, taken);
#pragma unroll
        for (int i = 0; i < TAPS; i++) {
            sum = added(sum, taken[i], weights[i] * row_weight);
            total += weights[i] * row_weight;
        }
    }
    // Only Lanczos's weights fail to add up to 1.
    return averaged(sum, TAPS == 6 ? total : (real)1.0f);
#endif
}

// `region` is, in dst: the width, the height, the index of the first pixel, and the pitch.
INLINE void store_result(global uchar *dst, int4 region, int x, int y, colour c)
{
    const float scale = full_scale(DST_BITS) / WHITE;
    c = (colour){c.r * scale, c.g * scale, c.b * scale, c.a * scale};
    store_colour(dst, region.z + y * region.w + x, region.x - x, c, DST_CHANNELS, DST_BITS);
}
