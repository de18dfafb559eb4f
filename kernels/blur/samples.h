// Neighbouring pixels of a row as one vector of floats, interleaved and scaled as they are stored.
//
// The host defines VECTOR, the samples to a vector: a register's worth on a CPU, and one pixel's on a GPU.
// As in wide.h, only operators and `?:` are used on vectors, which PoCL turns into single instructions.
#ifndef CLVIEW_SAMPLES_H
#define CLVIEW_SAMPLES_H

#include "pixel.h"

#define PIXELS (VECTOR / LANES)

#if VECTOR == 1
#define VECTOR_OF(type) type
#else
#define VECTOR_OF(type) JOIN(type, VECTOR)
#endif

#if defined(__clang__) && PIXELS > 1
#define CONVERTED(type, v) __builtin_convertvector(v, VECTOR_OF(type))
#else
#define CONVERTED(type, v) JOIN(convert_, VECTOR_OF(type))(v)
#endif

typedef VECTOR_OF(float) samples;
typedef VECTOR_OF(int) mask;
typedef VECTOR_OF(SAMPLE) stored;
typedef union { stored all; pixel each[PIXELS]; } stored_pixels;

// One pixel as floats.
#if LANES == 1
typedef float single;
#else
typedef JOIN(float, LANES) single;
#endif

// A vector that starts at any pixel. Use these through a pointer's `all`.
#if PIXELS == 1
typedef struct { stored all; } loose_stored;
#else
typedef struct __attribute__((packed, may_alias)) { stored all; } loose_stored;
typedef struct __attribute__((packed, may_alias)) { samples all; } loose_samples;
#endif

INLINE int lesser(int a, int b) { return a < b ? a : b; }
INLINE int greater(int a, int b) { return a > b ? a : b; }
INLINE int nearest_index(int i, int count) { return lesser(greater(i, 0), count - 1); }

INLINE mask lane_numbers(void)
{
    union { mask all; int each[VECTOR]; } numbers;
    UNROLLED for (int i = 0; i < VECTOR; i++) numbers.each[i] = i;
    return numbers.all;
}

#define IS_ALPHA ((lane_numbers() & (LANES - 1)) == (HAS_ALPHA ? LANES - 1 : -1))

// Each pixel's alpha, in all of its lanes.
INLINE samples alpha_of(samples v)
{
#if !HAS_ALPHA
    return FULL_SCALE;
#elif VECTOR == 2
    return v.s11;
#elif VECTOR == 4
    return v.s3333;
#elif VECTOR == 8
    return LANES == 2 ? v.s11335577 : v.s33337777;
#else
    return LANES == 2 ? v.s1133557799bbddff : v.s33337777bbbbffff;
#endif
}

INLINE bool any_lane(mask m)
{
    const union { mask all; int each[VECTOR]; } lanes = {m};
    int found = 0;
    UNROLLED for (int i = 0; i < VECTOR; i++) found |= lanes.each[i];
    return found != 0;
}

INLINE samples load(global const pixel *p)
{
    return CONVERTED(float, ((global const loose_stored *)p)->all);
}

// The vector at `x`, which may reach past either end of the row.
INLINE samples load_near(global const pixel *row, int x, int width)
{
    if (PIXELS == 1) return load(row + nearest_index(x, width));
    if (x >= 0 && x + PIXELS <= width) return load(row + x);
    stored_pixels v;
    for (int i = 0; i < PIXELS; i++) v.each[i] = row[nearest_index(x + i, width)];
    return CONVERTED(float, v.all);
}

// Writes the vector's first `count` pixels. Integers are rounded, and must be in range.
INLINE void store(global pixel *p, samples v, int count)
{
#if BITS == 32
    const stored all = v;
#else
    const stored all = CONVERTED(SAMPLE, CONVERTED(int, v + 0.5f));
#endif
    if (PIXELS == 1 || count >= PIXELS) {
        ((global loose_stored *)p)->all = all;
    } else {
        const stored_pixels part = {all};
        for (int i = 0; i < count; i++) p[i] = part.each[i];
    }
}

INLINE samples clipped(samples v)
{
    if (BITS == 32) return v;
    v = v > 0.0f ? v : 0.0f;
    return v < FULL_SCALE ? v : FULL_SCALE;
}

// As pixel.h's `weighted` and `unweighted`. ALREADY_WEIGHTED turns them off.
#if HAS_ALPHA && !defined(ALREADY_WEIGHTED)
INLINE samples times_alpha(samples v) { return IS_ALPHA ? v : v * alpha_of(v); }
INLINE samples over_alpha(samples v) { return IS_ALPHA ? v : alpha_of(v) == 0.0f ? 0.0f : v / alpha_of(v); }
#else
INLINE samples times_alpha(samples v) { return v; }
INLINE samples over_alpha(samples v) { return v; }
#endif

#endif
