// A large median on a GPU. A work-item slides a window down one column of a job, and keeps its histogram in
// local memory: a step adds one row and removes another (Huang, Yang and Tang, 1979).
#include "planes.h"

// Two bins to a word, and each work-item in a bank of its own. Nothing else touches that word, but an atomic
// is one instruction that need not be waited for.
#define COUNT(bin) ((int)(own[(bin) / 2 * GROUP] >> (bin) % 2 * 16 & 0xffff))
#ifdef PLAIN
#define CHANGE(bin, by) own[(bin) / 2 * GROUP] += (uint)(by) << (bin) % 2 * 16
#else
#define CHANGE(bin, by) atomic_add(own + (bin) / 2 * GROUP, (uint)(by) << (bin) % 2 * 16)
#endif

kernel void find_medians(global const word *restrict src, global word *restrict dst, plan p,
                         global const uchar *restrict planes, global const sixteen_places *restrict places)
{
    local uint histograms[BINS / 2 * GROUP];
    local uint *own = histograms + get_local_id(0);
    const int number = get_global_id(0) / p.tile_width, x = get_global_id(0) % p.tile_width;
    const job j = job_of(p, number);
    if (number >= p.job_count || x >= j.width) return;

    for (int i = 0; i < BINS / 2; i++) own[i * GROUP] = 0;
    // The median has `skip` samples of the window between the start of `bin` and itself.
    uint bin = 0;
    int skip = p.size * p.size / 2;
    global const uchar *entering = planes + j.start + x, *leaving = entering;
    for (int y = 1 - p.size; y < j.height; y++, entering += j.pitch) {
        _Pragma("unroll 8") for (int i = 0; i < p.size; i++) {
            const uint v = entering[i];
            CHANGE(v, 1);
            skip -= v < bin;
        }
        if (y < 0) continue;
        while (skip < 0) {
            bin--;
            skip += COUNT(bin);
        }
        for (; skip >= COUNT(bin); bin++) skip -= COUNT(bin);
        store_median(src, dst, places, p, j, x, y, bin, skip);
        _Pragma("unroll 8") for (int i = 0; i < p.size; i++) {
            const uint v = leaving[i];
            CHANGE(v, -1);
            skip += v < bin;
        }
        leaving += j.pitch;
    }
}
