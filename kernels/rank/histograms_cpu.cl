// A large median on a CPU, with a work-item to each job. Every column keeps a histogram of the window's rows,
// so a step to the right adds one column and removes another (Perreault and Hébert, 2007). These histograms
// are cumulative and updated whole, in vectors: the median's bin is then found by counting, with no search or
// branch.
#include "planes.h"
#include "vectors.h"

#define PARTS (BINS / VECTOR_BYTES)
#define FOR_EACH_PART(i) UNROLLED for (int i = 0; i < PARTS; i++)

typedef union { uchars bytes; ushorts pairs; shorts signed_pairs; ulong quads[VECTOR_BYTES / 8]; } view;
typedef struct __attribute__((packed, may_alias)) { uchars all; } loose_bytes;

// What one sample in `bin` adds to a cumulative histogram.
#define STAIR(bin, i) (((const loose_bytes *)(stairs + BINS - (bin)))[i].all)

// For each bin, the window's samples up to it, less the rank of the median. Odd and even bins are kept apart,
// since that is the cheapest way to widen bytes.
typedef struct { shorts even[PARTS], odd[PARTS]; } surplus;

INLINE void add_part(surplus *window, int i, uchars change)
{
    const view v = {change};
    window->even[i] += (v.signed_pairs << 8) >> 8;
    window->odd[i] += v.signed_pairs >> 8;
}

INLINE int count_negative(const surplus *window)
{
    view counts = {.signed_pairs = 0};
    FOR_EACH_PART(i) counts.signed_pairs -= (window->even[i] >> 15) + (window->odd[i] >> 15);
    ulong sums = 0;
    UNROLLED for (int i = 0; i < VECTOR_BYTES / 8; i++) sums += counts.quads[i];
    return sums * 0x0001000100010001 >> 48;
}

NO_AUTO_VECTORISE
kernel void find_medians(global const word *restrict src, global word *restrict dst, plan p,
                         global const uchar *restrict planes, global const sixteen_places *restrict places,
                         global uchars *restrict columns)
{
    const job j = job_of(p, get_global_id(0));
    const int rank = p.size * p.size / 2 + 1;
    global const uchar *plane = planes + j.start;
    uchar stairs[2 * BINS];
    for (int i = 0; i < 2 * BINS; i++) stairs[i] = i >= BINS;

    // An empty column stands before the first.
    columns += (get_global_id(0) * (p.tile_width + p.size) + 1) * PARTS;
    for (int x = -1; x < j.pitch; x++) {
        uchars sum[PARTS];
        FOR_EACH_PART(i) sum[i] = 0;
        for (int y = 0; x >= 0 && y < p.size - 1; y++)
            FOR_EACH_PART(i) sum[i] += STAIR(plane[y * j.pitch + x], i);
        FOR_EACH_PART(i) columns[x * PARTS + i] = sum[i];
    }

    for (int y = 0; y < j.height; y++) {
        global const uchar *entering = plane + (y + p.size - 1) * j.pitch;
        global const uchar *leaving = plane + (y - 1) * j.pitch;
        surplus window;
        FOR_EACH_PART(i) window.even[i] = window.odd[i] = (short)-rank;
        uchar bins[WIDEST_PLANE];
        short skips[WIDEST_PLANE];
        for (int right = 0, x = 1 - p.size; right < j.pitch; right++, x++) {
            const int added = entering[right], removed = y ? leaving[right] : BINS;
            global const uchars *dropped = columns + GREATER(x - 1, -1) * PARTS;
            FOR_EACH_PART(i) {
                const uchars column = columns[right * PARTS + i] += STAIR(added, i) - STAIR(removed, i);
                add_part(&window, i, column - dropped[i]);
            }
            if (x < 0) continue;
            const int bin = bins[x] = count_negative(&window);
#if BITS > 8
            const union { surplus all; short bins[2][BINS / 2]; } copy = {window};
            skips[x] = bin ? -1 - copy.bins[(bin - 1) & 1][(bin - 1) >> 1] : rank - 1;
#endif
        }
        for (int x = 0; x < j.width; x++)
            store_median(src, dst, places, p, j, x, y, bins[x], BITS > 8 ? skips[x] : 0);
    }
}
