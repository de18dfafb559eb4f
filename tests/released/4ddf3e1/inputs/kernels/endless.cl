kernel void f(global const uchar *src, global uchar *dst)
{
    const int i = get_global_id(0);
    while (((volatile global const uchar *)src)[0] < 256 + i) dst[i] = src[i];
}
