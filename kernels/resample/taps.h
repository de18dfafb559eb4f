// What resample.cl and perspective.cl share: reading the source past its edges, the filters, and the store.
//
// Defined by the host:
//   SRC_CHANNELS, SRC_BITS, DST_CHANNELS, DST_BITS
//   TAPS       the filter's width: 1 nearest, 2 linear, 4 Catmull-Rom, 6 Lanczos
//   WIDENED    the filter is stretched over the footprint of a destination pixel, for shrinking
//   IMAGE      the source is an image object
//   PACKED     on a CPU, both pictures are RGB with no padding, and the source has two pixels or more
#include "wide.h"

#define SRC_LANES (SRC_CHANNELS == 3 && !PACKED ? 4 : SRC_CHANNELS)
#define SRC_BYTES (SRC_LANES * SRC_BITS / 8)
#define DST_BYTES (PACKED ? SRC_BYTES : pixel_bytes(DST_CHANNELS, DST_BITS))
#if PACKED
#include "packed_rgb.h"
#endif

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
#elif PACKED
    colour c = load_packed_rgb(src, y.held * pitch + x.held);
#else
    colour c = load_colour(src, y.held * pitch + x.held, SRC_CHANNELS, SRC_BITS);
#endif
    if (all_inside) return c;
    const whole beyond = x.is_beyond | y.is_beyond;
    return (colour){beyond ? (real)background.x : c.r, beyond ? (real)background.y : c.g,
                    beyond ? (real)background.z : c.b, beyond ? (real)background.w : c.a};
}

// The taps of one row.
INLINE void fetch_row(SOURCE src, int pitch, const place *xs, place y, float4 background, bool all_inside, colour *row)
{
#if RUN_WIDTH == 1 && !IMAGE && (TAPS == 2 || TAPS == 4)
    if (all_inside && SRC_BYTES == 4) {
        whole words[4];
        gather_words(src, y.held * pitch + xs[0].held, 4, TAPS, words);
        UNROLLED for (int i = 0; i < TAPS; i++) row[i] = colour_of(words + i, SRC_CHANNELS, SRC_BITS);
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

INLINE void add_row(colour *sum, real *total, const colour *row, real fx, real row_weight)
{
    UNROLLED for (int i = 0; i < TAPS; i++) {
        const real weight = tap_weight(i, fx) * row_weight;
        *sum = added(*sum, row[i], weight);
        *total += weight;
    }
}

// Only Lanczos's weights fail to add up to 1.
INLINE colour normalised(colour sum, real total) { return averaged(sum, TAPS == 6 ? total : (real)1.0f); }

#if RUN_WIDTH > 1 && TAPS > 1

// A row's taps lie side by side, so a CPU reads them as a stream of words: in fours, and then 1, 2 or 4 more.
#define ROW_WORDS ((TAPS * SRC_BYTES + 3) / 4 + ((TAPS * SRC_BYTES + 3) / 4 % 4 == 3))
// How many pixels past its last tap `interpolated_inside` reads.
#define OVERREAD ((ROW_WORDS * 4 + SRC_BYTES - 1) / SRC_BYTES - TAPS)

// As `interpolated`, where every tap is on the device. The first taps are so many bytes into `src`.
INLINE colour interpolated_inside(SOURCE src, int pitch, const int *offsets, real fx, real fy)
{
    colour sum = uniform_colour((float4)(0.0f));
    real total = 0.0f;
    UNROLLED for (int j = 0; j < TAPS; j++) {
        whole words[ROW_WORDS];
        global const uchar *row = src + j * pitch * SRC_BYTES;
        UNROLLED for (int n = 0; n < ROW_WORDS; n += 4)
            gather_loose(row + 4 * n, offsets, ROW_WORDS - n < 4 ? ROW_WORDS - n : 4, words + n);
        colour taken[TAPS];
        UNROLLED for (int i = 0; i < TAPS; i++) taken[i] = colour_from(words, i * SRC_LANES, SRC_CHANNELS, SRC_BITS);
        add_row(&sum, &total, taken, fx, tap_weight(j, fy));
    }
    return normalised(sum, total);
}

#else
#define OVERREAD 0
#endif

// The filter at its own width, with its first tap at (column, row) and the position (fx, fy) further on.
INLINE colour interpolated(SOURCE src, axis across, axis down, whole column, whole row, real fx, real fy, int edge,
                           float4 background, bool all_inside)
{
    const int pitch = across.held_length;
#if TAPS == 1
    return fetch(src, pitch, locate(column, across, edge, all_inside), locate(row, down, edge, all_inside),
                 background, all_inside);
#else
#if RUN_WIDTH > 1
    if (all_inside) {
        const lanes offsets = {((row - down.held_from) * pitch + column - across.held_from) * SRC_BYTES};
        return interpolated_inside(src, pitch, offsets.lane, fx, fy);
    }
#endif
    colour sum = uniform_colour((float4)(0.0f));
    real total = 0.0f;
    place xs[TAPS];
    UNROLLED for (int i = 0; i < TAPS; i++) xs[i] = locate(column + i, across, edge, all_inside);
    UNROLLED for (int j = 0; j < TAPS; j++) {
        colour taken[TAPS];
        fetch_row(src, pitch, xs, locate(row + j, down, edge, all_inside), background, all_inside, taken);
        add_row(&sum, &total, taken, fx, tap_weight(j, fy));
    }
    return normalised(sum, total);
#endif
}

// `region` is, in dst: the width, the height, the index of the first pixel, and the pitch.
INLINE void store_pixels(global uchar *dst, int4 region, int x, int y, int count, colour c, bool is_in_range)
{
    const float scale = full_scale(DST_BITS) / WHITE;
    c = (colour){c.r * scale, c.g * scale, c.b * scale, c.a * scale};
    lanes words[4];
    words_of(c, DST_CHANNELS, DST_BITS, is_in_range, words);
#if PACKED
    store_packed_rgb(dst, region.z + y * region.w + x, count, words);
#else
    store_words(dst, region.z + y * region.w + x, count, words, DST_BYTES);
#endif
}

INLINE void store_result(global uchar *dst, int4 region, int x, int y, colour c)
{
    store_pixels(dst, region, x, y, region.x - x, c, false);
}
