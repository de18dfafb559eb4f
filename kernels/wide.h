// Write a kernel once, for one pixel; on a CPU each variable then holds a run of RUN_WIDTH pixels.
//
// Only operators and `?:` are used on runs. They mean the same for scalars and vectors, and PoCL turns
// them into single instructions, which it does not do for many built-in functions.
#ifndef CLVIEW_WIDE_H
#define CLVIEW_WIDE_H

#include "colour.h"
#include "macros.h"

#if RUN_WIDTH == 1

#define WIDE(type) type
#define CAST(type, v) ((type)(v))
#define LANE_INDICES 0
#define LOAD_RUN(p) (*(p))
#define STORE_RUN(v, p) (*(p) = (v))
// A work-item takes ROWS_EACH pixels of a column, a work-group's height apart. See launch_runs.
#define FOR_EACH_RUN(x, y, width, height)                                                               \
    for (int x = get_global_id(0), y = get_group_id(1) * get_local_size(1) * ROWS_EACH + get_local_id(1), \
             left = ROWS_EACH;                                                                          \
         left && x < width && y < height; left--, y += get_local_size(1))

#else

#define WIDE(type) JOIN(type, RUN_WIDTH)
#ifdef __clang__
#define CAST(type, v) __builtin_convertvector(v, WIDE(type))
#else
#define CAST(type, v) JOIN(convert_, WIDE(type))(v)
#endif
#if RUN_WIDTH == 16
#define LANE_INDICES (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
#else
#define LANE_INDICES (int8)(0, 1, 2, 3, 4, 5, 6, 7)
#endif
#define LOAD_RUN(p) LOAD_VECTOR(RUN_WIDTH, p)
#define STORE_RUN(v, p) STORE_VECTOR(RUN_WIDTH, v, p)
// A work-item takes a block whose source stays in the cache at any angle. See launch_runs.
#define ITEM_WIDTH 128
#define ITEM_HEIGHT 64
#define FOR_EACH_RUN(x, y, width, height)                                                               \
    for (int y = get_global_id(1) * ITEM_HEIGHT, y_end = y + ITEM_HEIGHT; y < y_end && y < height; y++) \
        for (int x = get_global_id(0) * ITEM_WIDTH, x_end = x + ITEM_WIDTH; x < x_end && x < width; x += RUN_WIDTH)

#endif

typedef WIDE(float) real;
typedef WIDE(int) whole;
typedef struct { real r, g, b, a; } colour;

#define AS_REAL(v) JOIN(as_, WIDE(float))(v)
#define AS_WHOLE(v) JOIN(as_, WIDE(int))(v)
#define CLAMPED(v, low, high) ((v) < (low) ? (low) : (v) > (high) ? (high) : (v))
#define FOR_EACH_LANE(lane) UNROLLED for (int lane = 0; lane < RUN_WIDTH; lane++)

// The same value, as a vector and lane by lane.
typedef union { whole all; int lane[RUN_WIDTH]; } lanes;

INLINE real magnitude(real v) { return AS_REAL(AS_WHOLE(v) & 0x7fffffff); }
INLINE colour uniform_colour(float4 c) { return (colour){(real)c.x, (real)c.y, (real)c.z, (real)c.w}; }
INLINE float full_scale(int bits) { return bits == 8 ? 255.0f : bits == 16 ? 65535.0f : 1.0f; }
INLINE int pixel_bytes(int channels, int bits) { return (channels == 3 ? 4 : channels) * bits / 8; }

// Element `index` of an array whose elements have 1, 2 or 4 `bytes`.
INLINE whole gather(global const uchar *array, whole index, int bytes)
{
#if RUN_WIDTH == 16 && defined(__AVX512F__)
    if (bytes == 4) return __builtin_ia32_gathersiv16si((whole)0, (const void *)(ulong)array, index, 0xffff, 4);
#elif RUN_WIDTH == 8 && defined(__AVX2__)
    if (bytes == 4) return __builtin_ia32_gatherd_d256((whole)0, (const int *)(ulong)array, index, (whole)-1, 4);
#endif
    const lanes at = {index};
    lanes got;
    FOR_EACH_LANE(i)
        got.lane[i] = bytes == 1   ? array[at.lane[i]]
                      : bytes == 2 ? ((global const ushort *)array)[at.lane[i]]
                                   : ((global const int *)array)[at.lane[i]];
    return got.all;
}

#if RUN_WIDTH == 1

// 2 or 4 words from the pixel at `index`, which has so many `bytes`.
INLINE void gather_words(global const uchar *picture, int index, int bytes, int count, int *words)
{
#define LOADED(n) \
    (bytes == 4 * n ? ((global const int##n *)picture)[index] \
                    : LOAD_VECTOR(n, (global const int *)picture + index * (bytes / 4)))
    const int4 all = count == 2 ? (int4)(LOADED(2), 0, 0) : LOADED(4);
    words[0] = all.x, words[1] = all.y, words[2] = all.z, words[3] = all.w;
}

#else

#if RUN_WIDTH == 8 && defined(__AVX2__)
// Hides from the compiler how `v` was made. It would turn the broadcasts and blends into slower shuffles.
// PoCL 5 crashes on any assembly, so only the driver that comes with clview is given it.
INLINE whole opaque(whole v)
{
#if EMBEDDED_POCL
    __asm__("" : "+x"(v));
#endif
    return v;
}

// Two words from offsets 0, 1, 4 and 5: the order that AVX2 can unzip within each half of a register.
INLINE whole four_pairs(global const uchar *array, const int *offsets)
{
#define SPREAD(i) opaque(as_int8((long4)as_long(LOAD_VECTOR(8, array + offsets[i]))))
    return opaque((whole)(SPREAD(0).s01, SPREAD(1).s23, SPREAD(4).s45, SPREAD(5).s67));
}
#endif

// 1, 2 or 4 words from each of RUN_WIDTH `offsets` in bytes, which need not be aligned.
// One load to a lane, then shuffles, beats a gather to each word.
INLINE void gather_loose(global const uchar *array, const int *offsets, int count, whole *words)
{
#define PAIR(i) as_int2(LOAD_VECTOR(8, array + offsets[i]))
#define QUAD(i) as_int4(LOAD_VECTOR(16, array + offsets[i]))
#if RUN_WIDTH == 16
#define QUARTER(load, n) load(4 * n), load(4 * n + 1), load(4 * n + 2), load(4 * n + 3)
#else
#define QUARTER(load, n) load(2 * n), load(2 * n + 1)
#endif
#define UNZIP(a, b, evens, odds) evens = (whole)(a.even, b.even), odds = (whole)(a.odd, b.odd)
    if (count == 1) {
        lanes got;
        FOR_EACH_LANE(i) got.lane[i] = as_int(LOAD_VECTOR(4, array + offsets[i]));
        words[0] = got.all;
    } else if (count == 2) {
#if RUN_WIDTH == 8 && defined(__AVX2__)
        const whole a = four_pairs(array, offsets), b = four_pairs(array, offsets + 2);
        words[0] = (whole)(a.s02, b.s02, a.s46, b.s46), words[1] = (whole)(a.s13, b.s13, a.s57, b.s57);
#else
        const whole a = (whole)(QUARTER(PAIR, 0), QUARTER(PAIR, 1)), b = (whole)(QUARTER(PAIR, 2), QUARTER(PAIR, 3));
        UNZIP(a, b, words[0], words[1]);
#endif
    } else {
        const whole a = (whole)(QUARTER(QUAD, 0)), b = (whole)(QUARTER(QUAD, 1));
        const whole c = (whole)(QUARTER(QUAD, 2)), d = (whole)(QUARTER(QUAD, 3));
        const whole UNZIP(a, b, first_02, first_13), UNZIP(c, d, second_02, second_13);
        UNZIP(first_02, second_02, words[0], words[2]);
        UNZIP(first_13, second_13, words[1], words[3]);
    }
}

INLINE void gather_words(global const uchar *picture, whole index, int bytes, int count, whole *words)
{
    const lanes offsets = {index * bytes};
    gather_loose(picture, offsets.lane, count, words);
}

#endif

// Sample number `n` of a pixel that has been read as 32-bit `words`.
INLINE real sample_of(const whole *words, int n, int bits)
{
    if (bits == 32) return AS_REAL(words[n]);
    return CAST(float, (words[n * bits / 32] >> (n * bits % 32)) & ((1 << bits) - 1));
}

// The pixel that starts at sample number `first` of `words`.
INLINE colour colour_from(const whole *words, int first, int channels, int bits)
{
    colour c;
    c.r = sample_of(words, first, bits);
    c.g = channels <= 2 ? c.r : sample_of(words, first + 1, bits);
    c.b = channels <= 2 ? c.r : sample_of(words, first + 2, bits);
    c.a = channels % 2 ? (real)full_scale(bits) : sample_of(words, first + channels - 1, bits);
    return c;
}

INLINE colour colour_of(const whole *words, int channels, int bits) { return colour_from(words, 0, channels, bits); }

// The pixels at `index`, with white at full_scale(bits). `channels` and `bits` must be constants.
INLINE colour load_colour(global const uchar *picture, whole index, int channels, int bits)
{
    const int bytes = pixel_bytes(channels, bits);
    whole words[4] = {(whole)0, (whole)0, (whole)0, (whole)0};
    if (bytes <= 4) words[0] = gather(picture, index, bytes);
    else gather_words(picture, index, bytes, bytes / 4, words);
    return colour_of(words, channels, bits);
}

INLINE whole stored_bits(real v, int bits)
{
    if (bits == 32) return AS_WHOLE(v);
    v += 0.5f;
    v = v > 0.0f ? v : 0.0f;
    return CAST(int, v < full_scale(bits) ? v : full_scale(bits));
}

// The four `words` of each pixel, rounded and clipped unless they are floats. Grey is taken from red.
// A caller that knows `c` to be in range, and not to be floats, may spare the clipping.
INLINE void words_of(colour c, int channels, int bits, bool is_in_range, lanes *words)
{
    const real samples[4] = {c.r, channels == 2 ? c.a : c.g, c.b, c.a};
    UNROLLED for (int n = 0; n < 4; n++) words[n].all = 0;
    UNROLLED for (int n = 0; n < 4; n++)
        if (n < channels) {
            const whole stored = is_in_range ? CAST(int, samples[n] + 0.5f) : stored_bits(samples[n], bits);
            words[n * bits / 32].all |= stored << (n * bits % 32);
        }
}

#if RUN_WIDTH > 1
// Puts the first `count` of each pixel's `words` side by side, as they are stored.
INLINE void zip(lanes *words, int count)
{
    // Each round interleaves the first half of the words with the second.
    UNROLLED for (int round = 1; round < count; round *= 2) {
        const whole before[4] = {words[0].all, words[1].all, words[2].all, words[3].all};
        UNROLLED for (int n = 0; n < count / 2; n++) {
            const whole a = before[n], b = before[n + count / 2];
            words[2 * n].all.even = a.lo, words[2 * n].all.odd = b.lo;
            words[2 * n + 1].all.even = a.hi, words[2 * n + 1].all.odd = b.hi;
        }
    }
}
#endif

// Writes `count` pixels of so many `bytes`, from `index` on. `words` is left in any order.
INLINE void store_words(global uchar *picture, int index, int count, lanes *words, int bytes)
{
    global ushort *shorts = (global ushort *)picture;
    global int *ints = (global int *)picture;
    if (count >= RUN_WIDTH && bytes == 1) STORE_RUN(CAST(uchar, words[0].all), picture + index);
    else if (count >= RUN_WIDTH && bytes == 2) STORE_RUN(CAST(ushort, words[0].all), shorts + index);
    else if (count >= RUN_WIDTH && bytes == 4) STORE_RUN(words[0].all, ints + index);
#if RUN_WIDTH > 1
    else if (count >= RUN_WIDTH) {
        const int each = bytes / 4;
        zip(words, each);
        UNROLLED for (int n = 0; n < each; n++) STORE_RUN(words[n].all, ints + index * each + n * RUN_WIDTH);
    }
#endif
    else for (int i = 0; i < RUN_WIDTH && i < count; i++) {
        const int4 w = (int4)(words[0].lane[i], words[1].lane[i], words[2].lane[i], words[3].lane[i]);
        if (bytes == 1) picture[index + i] = w.x;
        if (bytes == 2) shorts[index + i] = w.x;
        if (bytes == 4) ints[index + i] = w.x;
        if (bytes == 8) ((global int2 *)picture)[index + i] = w.xy;
        if (bytes == 16) ((global int4 *)picture)[index + i] = w;
    }
}

INLINE void store_colour(global uchar *picture, int index, int count, colour c, int channels, int bits)
{
    lanes words[4];
    words_of(c, channels, bits, false, words);
    store_words(picture, index, count, words, pixel_bytes(channels, bits));
}

#endif
