// Spreads each channel's levels evenly, in three passes:  clview photo.jpg --filter examples/equalise.cl
//
// In the window, N plots `counts` as each pass has left it.
//
// @buffer counts 256
// @pass count
// @pass accumulate launch=1
// @pass spread

kernel void count(global const uchar *src, global uint *counts)
{
    atomic_inc(&counts[src[get_global_id(0)]]);
}

kernel void accumulate(global uint *counts)
{
    for (int level = 1; level < 256; level++) counts[level] += counts[level - 1];
}

kernel void spread(global const uchar *src, global uchar *dst, global const uint *counts)
{
    const int i = get_global_id(0);
    dst[i] = (255ul * counts[src[i]] + counts[255] / 2) / counts[255];
}
