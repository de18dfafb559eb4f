// @param width 1..9 = 2
kernel void f(global const uchar *src, global uchar *dst, int width)
{
    const int i = get_global_id(0);
    dst[i] = src[i] / width;
}
