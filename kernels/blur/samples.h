// Neighbouring pixels of a row as one vector of floats, interleaved and scaled as they are stored.
//
// The host defines VECTOR, the samples to a vector: a register's worth on a CPU, and one pixel's on a GPU.
// With PACKED, on a CPU, RGB has no padding in memory, and gains a fourth lane only in a vector.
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

#if PACKED

typedef struct { sample r, g, b; } pixel_in_memory;

INLINE pixel pixel_at(global const pixel_in_memory *p) { return (pixel)(p->r, p->g, p->b, p->b); }
INLINE void set_pixel(global pixel_in_memory *p, pixel v) { p->r = v.x, p->g = v.y, p->b = v.z; }

// Two loads or stores, so that none reaches past the vector's last pixel.
INLINE stored stored_at(global const pixel_in_memory *p)
{
    global const sample *first = &p->r;
#if VECTOR == 16
    return ((stored)(LOAD_VECTOR(8, first), LOAD_VECTOR(8, first + 4))).s0122345567ccdeff;
#else
    return ((stored)(LOAD_VECTOR(4, first), LOAD_VECTOR(4, first + 2))).s01225677;
#endif
}

INLINE void set_stored(global pixel_in_memory *p, stored v)
{
    global sample *first = &p->r;
#if VECTOR == 16
    STORE_VECTOR(8, v.s01245689, first);
    STORE_VECTOR(4, v.sacde, first + 8);
#else
    STORE_VECTOR(4, v.s0124, first);
    STORE_VECTOR(2, v.s56, first + 4);
#endif
}

#else

typedef pixel pixel_in_memory;

INLINE pixel pixel_at(global const pixel *p) { return *p; }
INLINE void set_pixel(global pixel *p, pixel v) { *p = v; }
INLINE stored stored_at(global const pixel *p) { return ((global const loose_stored *)p)->all; }
INLINE void set_stored(global pixel *p, stored v) { ((global loose_stored *)p)->all = v; }

#endif

INLINE samples load(global const pixel_in_memory *p) { return CONVERTED(float, stored_at(p)); }

// The vector at `x`, which may reach past either end of the row.
INLINE samples load_near(global const pixel_in_memory *row, int x, int width)
{
    if (PIXELS == 1) return load(row + nearest_index(x, width));
    if (x >= 0 && x + PIXELS <= width) return load(row + x);
    stored_pixels v;
    for (int i = 0; i < PIXELS; i++) v.each[i] = pixel_at(row + nearest_index(x + i, width));
    return CONVERTED(float, v.all);
}

// Writes the vector's first `count` pixels. Integers are rounded, and must be in range.
INLINE void store(global pixel_in_memory *p, samples v, int count)
{
#if BITS == 32
    const stored all = v;
#else
    const stored all = CONVERTED(SAMPLE, CONVERTED(int, v + 0.5f));
#endif
    if (PIXELS == 1 || count >= PIXELS) {
        set_stored(p, all);
    } else {
        const stored_pixels part = {all};
        for (int i = 0; i < count; i++) set_pixel(p + i, part.each[i]);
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
