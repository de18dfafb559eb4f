// @kernel second
// @param by 0..100 = 20
kernel void first(global const uchar *src, global uchar *dst)
{
    const int i = get_global_id(0);
    dst[i] = src[i] / 2;
}
kernel void second(global const uchar *src, global uchar *dst, int by)
{
    const int i = get_global_id(0);
    dst[i] = min(src[i] + by, 255);
}
