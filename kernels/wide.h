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
// A work-item takes a block of 128 x 64, whose source stays in the cache at any angle. See launch_runs.
#define FOR_EACH_RUN(x, y, width, height)                                                    \
    for (int y = get_global_id(1) * 64, y_end = y + 64; y < y_end && y < height; y++)        \
        for (int x = get_global_id(0) * 128, x_end = x + 128; x < x_end && x < width; x += RUN_WIDTH)

#endif

typedef WIDE(float) real;
typedef WIDE(int) whole;
typedef struct { real r, g, b, a; } colour;

#define AS_REAL(v) JOIN(as_, WIDE(float))(v)
#define AS_WHOLE(v) JOIN(as_, WIDE(int))(v)
#define CLAMPED(v, low, high) ((v) < (low) ? (low) : (v) > (high) ? (high) : (v))
#define FOR_EACH_LANE(lane) UNROLLED for (int lane = 0; lane < RUN_WIDTH; lane++)

// A hint, which is harmless beyond the array. OpenCL's own prefetch does nothing on PoCL.
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define PREFETCH(array, offset) __builtin_prefetch((const void *)((ulong)(array) + (offset)))
#else
#define PREFETCH(array, offset)
#endif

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

// The 4 bytes that start at each `offset`, which need not be aligned. For CPUs.
INLINE whole gather_loose(global const uchar *array, whole offset)
{
    const lanes at = {offset};
    lanes got;
    FOR_EACH_LANE(i) got.lane[i] = as_int(LOAD_VECTOR(4, array + at.lane[i]));
    return got.all;
}

// 2 or 4 words from each of the pixels at `index`, which have so many `bytes`.
// One load to a pixel, then shuffles, beats a gather to each word.
INLINE void gather_words(global const uchar *picture, whole index, int bytes, int count, whole *words)
{
    const lanes at = {index};
#define LOADED(n, i)                                                                    \
    (bytes == 4 * n ? ((global const int##n *)picture)[at.lane[i]]                      \
                    : LOAD_VECTOR(n, (global const int *)picture + at.lane[i] * (bytes / 4)))
#define PAIR(i) LOADED(2, i)
#define QUAD(i) LOADED(4, i)
#if RUN_WIDTH == 1
    const int4 all = count == 2 ? (int4)(PAIR(0), 0, 0) : QUAD(0);
    words[0] = all.x, words[1] = all.y, words[2] = all.z, words[3] = all.w;
#else
#if RUN_WIDTH == 16
#define QUARTER(load, n) load(4 * n), load(4 * n + 1), load(4 * n + 2), load(4 * n + 3)
#else
#define QUARTER(load, n) load(2 * n), load(2 * n + 1)
#endif
#define UNZIP(a, b, evens, odds) evens = (whole)(a.even, b.even), odds = (whole)(a.odd, b.odd)
    if (count == 2) {
        const whole a = (whole)(QUARTER(PAIR, 0), QUARTER(PAIR, 1)), b = (whole)(QUARTER(PAIR, 2), QUARTER(PAIR, 3));
        UNZIP(a, b, words[0], words[1]);
    } else {
        const whole a = (whole)(QUARTER(QUAD, 0)), b = (whole)(QUARTER(QUAD, 1));
        const whole c = (whole)(QUARTER(QUAD, 2)), d = (whole)(QUARTER(QUAD, 3));
        const whole UNZIP(a, b, first_02, first_13), UNZIP(c, d, second_02, second_13);
        UNZIP(first_02, second_02, words[0], words[2]);
        UNZIP(first_13, second_13, words[1], words[3]);
    }
#endif
}

// Sample number `n` of a pixel that has been read as 32-bit `words`.
INLINE real sample_of(const whole *words, int n, int bits)
{
    if (bits == 32) return AS_REAL(words[n]);
    return CAST(float, (words[n * bits / 32] >> (n * bits % 32)) & ((1 << bits) - 1));
}

INLINE colour colour_of(const whole *words, int channels, int bits)
{
    colour c;
    c.r = sample_of(words, 0, bits);
    c.g = channels <= 2 ? c.r : sample_of(words, 1, bits);
    c.b = channels <= 2 ? c.r : sample_of(words, 2, bits);
    c.a = channels % 2 ? (real)full_scale(bits) : sample_of(words, channels - 1, bits);
    return c;
}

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

// Writes `count` pixels from `index` on, rounded and clipped unless they are floats. Grey is taken from red.
INLINE void store_colour(global uchar *picture, int index, int count, colour c, int channels, int bits)
{
    const real samples[4] = {c.r, channels == 2 ? c.a : c.g, c.b, c.a};
    const int bytes = pixel_bytes(channels, bits);
    lanes words[4] = {{(whole)0}, {(whole)0}, {(whole)0}, {(whole)0}};
#pragma unroll
    for (int n = 0; n < 4; n++)
        if (n < channels) words[n * bits / 32].all |= stored_bits(samples[n], bits) << (n * bits % 32);

    global ushort *shorts = (global ushort *)picture;
    global int *ints = (global int *)picture;
    if (count >= RUN_WIDTH && bytes == 1) STORE_RUN(CAST(uchar, words[0].all), picture + index);
    else if (count >= RUN_WIDTH && bytes == 2) STORE_RUN(CAST(ushort, words[0].all), shorts + index);
    else if (count >= RUN_WIDTH && bytes == 4) STORE_RUN(words[0].all, ints + index);
#if RUN_WIDTH > 1
    else if (count >= RUN_WIDTH) {
        const int each = bytes / 4;
        whole zipped[4] = {words[0].all, words[1].all, words[2].all, words[3].all};
        // Each round interleaves the first half of the words with the second.
        UNROLLED for (int round = 1; round < each; round *= 2) {
            const whole before[4] = {zipped[0], zipped[1], zipped[2], zipped[3]};
            UNROLLED for (int n = 0; n < each / 2; n++) {
                const whole a = before[n], b = before[n + each / 2];
                zipped[2 * n].even = a.lo, zipped[2 * n].odd = b.lo;
                zipped[2 * n + 1].even = a.hi, zipped[2 * n + 1].odd = b.hi;
            }
        }
        UNROLLED for (int n = 0; n < each; n++) STORE_RUN(zipped[n], ints + index * each + n * RUN_WIDTH);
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

#endif
