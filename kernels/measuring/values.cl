// The spread of a picture's colour samples: their extremes, and the counts from which percentiles are found.
//
// Each work-item takes `run` neighbouring pixels at a time: one on a GPU, so that reads coalesce, and many on a CPU.
#include "pixel.h"

#define COLOURS (CHANNELS <= 2 ? 1 : 3)
#define FOR_EACH_SAMPLE(v, samples, count, run)                                                \
    for (int first = get_global_id(0) * run; first < count; first += get_global_size(0) * run) \
        for (int i = first, end = first + run < count ? first + run : count; i < end; i++)     \
            UNROLLED for (int n = 0, v; n < COLOURS && (v = bits_of(samples[i * LANES + n]), true); n++)

#define INFINITE_BITS 0x7f800000
#define DIGITS 2048

// A sample as the bits of a float. Integer comparisons mean the same whatever a compiler assumes of NaN.
INLINE int bits_of(sample v) { return as_int((float)v); }
INLINE int is_nan(int bits) { return (bits & 0x7fffffff) > INFINITE_BITS; }
INLINE int is_infinite(int bits) { return (bits & 0x7fffffff) == INFINITE_BITS; }
INLINE int is_counted(int bits, int no_data) { return ((bits & 0x7fffffff) < INFINITE_BITS) & (bits != no_data); }
// Keys sort as their floats do.
INLINE uint key_of(int bits) { return bits ^ ((bits >> 31) | 0x80000000); }

// Writes, for each work-item: its least and greatest key, and its counts of NaN, infinite and no-data samples.
kernel void extremes(global const sample *samples, int count, int run, int no_data, global uint *found)
{
    uint least = UINT_MAX, greatest = 0, nans = 0, infinities = 0, missing = 0;
    FOR_EACH_SAMPLE(bits, samples, count, run) {
        const uint key = key_of(bits), counted = -is_counted(bits, no_data);
        least = (key | ~counted) < least ? key : least;
        greatest = (key & counted) > greatest ? key : greatest;
        nans += is_nan(bits);
        infinities += is_infinite(bits);
        missing += (bits == no_data) & !is_nan(bits) & !is_infinite(bits);
    }
    global uint *own = found + 5 * get_global_id(0);
    own[0] = least, own[1] = greatest, own[2] = nans, own[3] = infinities, own[4] = missing;
}

// One round of a radix selection, for two percentiles at once. Among the keys whose bits under `mask` are
// `prefixes.x`, it adds up how many have each digit at `shift`; then the same for `prefixes.y`.
kernel void count_digits(global const sample *samples, int count, int run, int no_data, uint2 prefixes, uint mask,
                         int shift, global uint *counts)
{
    local uint group_counts[2 * DIGITS];
    for (int i = get_local_id(0); i < 2 * DIGITS; i += get_local_size(0)) group_counts[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    FOR_EACH_SAMPLE(bits, samples, count, run) {
        const uint key = key_of(bits), prefix = key & mask;
        if (!is_counted(bits, no_data) || (prefix != prefixes.x && prefix != prefixes.y)) continue;
        local uint *counter = group_counts + (prefix == prefixes.x ? 0 : DIGITS) + ((key & ~mask) >> shift);
        // On a CPU a work-group is one work-item, and an atomic would take most of the time.
        if (ALONE) ++*counter;
        else atomic_inc(counter);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int i = get_local_id(0); i < 2 * DIGITS; i += get_local_size(0))
        if (group_counts[i]) atomic_add(counts + i, group_counts[i]);
}
