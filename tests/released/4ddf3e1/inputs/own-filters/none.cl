// Darkens.
//
// @param by 0..100 = 20: Levels taken away.
kernel void f(global const uchar *src, global uchar *dst, int by)
{
    const int i = get_global_id(0);
    dst[i] = max(src[i] - by, 0);
}
