// A large median on a GPU. A work-item slides a window down one column of a job, and keeps its histogram in
// local memory: a step adds one row and removes another (Huang, Yang and Tang, 1979).
#include "planes.h"

#define COUNT(bin) own[(bin) * GROUP]

NO_AUTO_VECTORISE
kernel void find_medians(global const word *restrict src, global word *restrict dst, plan p,
                         global const uchar *restrict planes, global const sixteen_places *restrict places)
{
    // Neighbouring work-items count in different 32-bit words, and so in different banks.
    local ushort histograms[BINS * GROUP];
    local ushort *own = histograms + 2 * get_local_id(0) % GROUP + 2 * get_local_id(0) / GROUP;
    const int number = get_global_id(0) / p.tile_width, x = get_global_id(0) % p.tile_width;
    const job j = job_of(p, number);
    if (number >= p.job_count || x >= j.width) return;

    for (int i = 0; i < BINS; i++) COUNT(i) = 0;
    global const uchar *entering = planes + j.start + x, *leaving = entering;
    for (int y = 0; y < p.size; y++, entering += j.pitch)
        _Pragma("unroll 4") for (int i = 0; i < p.size; i++) COUNT(entering[i])++;

    // The median has `skip` samples of the window between the start of `bin` and itself.
    int bin = 0, skip = p.size * p.size / 2;
    for (int y = 0;; entering += j.pitch, leaving += j.pitch) {
        while (skip < 0) skip += COUNT(--bin);
        for (; skip >= COUNT(bin); bin++) skip -= COUNT(bin);
        store_median(src, dst, places, p, j, x, y, bin, skip);
        if (++y == j.height) return;
        _Pragma("unroll 4") for (int i = 0; i < p.size; i++) {
            const int added = entering[i], removed = leaving[i];
            COUNT(added)++;
            COUNT(removed)--;
            skip += (removed < bin) - (added < bin);
        }
    }
}
