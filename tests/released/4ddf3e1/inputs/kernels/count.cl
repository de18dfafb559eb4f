kernel void f(global const uchar *src, global uchar *dst, int n)
{
    const int i = get_global_id(0);
    if (i < n) dst[i] = 255 - src[i];
}
