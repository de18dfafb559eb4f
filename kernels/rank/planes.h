// The first and last steps of a large median. `fill_planes` has a work-group of WORKERS to each job.
#include "tiles.h"

#if WORKERS == 1
#define MEET()
#else
#define MEET() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#endif

#if BITS == 8

NO_AUTO_VECTORISE
kernel void fill_planes(global const word *restrict src, plan p, global uchar *restrict planes,
                        global void *unused_places, global void *unused_entries)
{
    const job j = job_of(p, get_group_id(0));
    for (int y = 0; y < j.height + p.size - 1; y++)
        for (int x = get_local_id(0); x < j.pitch; x += WORKERS)
            planes[j.start + y * j.pitch + x] = sample_at(src, p, j, x, y);
}

#else

// A sample's key, then its row and its column in a byte each.
#if BITS == 16
#define ENTRY uint
#else
#define ENTRY ulong
#endif
typedef ENTRY entry;

// Entries are read eight at a time, since each worker of a GPU reads from a different place.
typedef union { JOIN(ENTRY, 8) all; entry each[8]; } batch;

#define DIGITS (1 << DIGIT_BITS)
// The gaps keep workers in different banks while they sum.
#define COUNTER(i) counters[(i) + (i) / DIGITS * 2]
#define OWN_COUNTER(e) COUNTER((uint)((e) >> shift) % DIGITS * WORKERS + worker)

// One pass of a radix sort. Each worker has a stretch of the batches, and its own counter for each digit.
INLINE void sort_by_digit(global const batch *from, global entry *to, int batch_count, int shift,
                          local ushort *counters, local ushort *totals)
{
    const uint worker = WORKERS > 1 ? get_local_id(0) : 0;
    const int stretch = (batch_count + WORKERS - 1) / WORKERS;
    const int first = worker * stretch, end = LESSER(first + stretch, batch_count);
    local ushort *summed = &COUNTER(worker * DIGITS);

    for (uint digit = 0; digit < DIGITS; digit++) COUNTER(digit * WORKERS + worker) = 0;
    for (int b = first; b < end; b++) {
        const batch read = {from[b].all};
        UNROLLED for (int i = 0; i < 8; i++) OWN_COUNTER(read.each[i])++;
    }
    MEET();
    ushort total = 0;
    for (int i = 0; i < DIGITS; i++) total += summed[i];
    totals[worker] = total;
    MEET();
    total = 0;
    for (uint i = 0; i < worker; i++) total += totals[i];
    for (int i = 0; i < DIGITS; i++) {
        const ushort counted = summed[i];
        summed[i] = total;
        total += counted;
    }
    MEET();
    for (int b = first; b < end; b++) {
        const batch read = {from[b].all};
        UNROLLED for (int i = 0; i < 8; i++) to[OWN_COUNTER(read.each[i])++] = read.each[i];
    }
    MEET();
}

// Sorts the job's samples, lists their `places` in that order, and deals them into bins of equal size.
NO_AUTO_VECTORISE
kernel void fill_planes(global const word *restrict src, plan p, global uchar *restrict planes,
                        global sixteen_places *restrict places, global entry *entries)
{
    local ushort counters[(DIGITS + 2) * WORKERS], totals[WORKERS];
    const job j = job_of(p, get_group_id(0));
    const int worker = get_local_id(0), batch_count = (j.count + 7) / 8;
    global entry *from = entries + 2 * j.start, *to = from + 8 * batch_count;

    for (int y = 0; y < j.height + p.size - 1; y++)
        for (int x = worker; x < j.pitch; x += WORKERS) {
            const word sample = sample_at(src, p, j, x, y);
            from[y * j.pitch + x] = (entry)TO_KEY(sample) << 16 | y << 8 | x;
        }
    // The sort is stable, so what fills up the last batch stays at the end.
    for (int i = j.count + worker; i < 8 * batch_count; i += WORKERS) from[i] = ~(entry)0;
    MEET();
    for (int shift = 16; shift < 16 + BITS; shift += DIGIT_BITS) {
        sort_by_digit((global const batch *)from, to, batch_count, shift, counters, totals);
        global entry *sorted = to;
        to = from;
        from = sorted;
    }
    places += j.start / 16;
    for (int bin = 0; bin < BINS; bin++) {
        const uint first = bin * p.bin_capacity, end = LESSER(first + p.bin_capacity, j.count);
        for (uint i = first + worker; i < end; i += WORKERS) {
            const uchar x = from[i], y = from[i] >> 8;
            places[i / 16].x[i % 16] = x;
            places[i / 16].y[i % 16] = y;
            planes[j.start + y * j.pitch + x] = bin;
        }
    }
}

#endif

// The last step. The median of the window whose corner is (x, y) lies in `bin`, after `skip` others of the
// window.
INLINE void store_median(global const word *src, global word *dst, global const sixteen_places *places,
                         plan p, job j, int x, int y, int bin, int skip)
{
#if BITS == 8
    const word median = bin;
#else
    const ulong ones = 0x0101010101010101;
    ulong low, high;
    for (places += (j.start + bin * p.bin_capacity) / 16;; places++) {
        // A place before the window wraps round, and so lies beyond it.
        const uchar16 across = *(global const uchar16 *)places->x - (uchar)x;
        const uchar16 down = *(global const uchar16 *)places->y - (uchar)y;
        const union { char16 bytes; ulong2 halves; } inside = {GREATER(across, down) < (uchar)p.size};
        // The product leaves in each byte the sum of the bytes up to it.
        low = (inside.halves.x & ones) * ones;
        high = ((inside.halves.y & ones) + (low >> 56)) * ones;
        if ((int)(high >> 56) > skip) break;
        skip -= high >> 56;
    }
    // The median's index is the number of sums that are at most `skip`: those leave the top bit of `limit`
    // set.
    const ulong limit = (0x80 + skip) * ones;
    const int index = ((((limit - low) >> 7 & ones) + ((limit - high) >> 7 & ones)) * ones) >> 56;
    const word median = sample_at(src, p, j, places->x[index], places->y[index]);
#endif
    dst[((j.top + y) * p.width + j.left + x) * p.lanes + j.channel] = median;
}
